"""The fades that a standing holder's hand moves a tag through."""

from ...base.arrays import Floats, Ints
from ..effects.runs import Runs, changes
from ..links import Links
from .rician import RicianFading


def sway_gain_db(links: Links, link: Ints, sway_m: Floats) -> Floats:
    """(n,), how the fading changes when tags are off their places.

    Args:
        links: To those places.
        link: (n,), the index of each tag's.
        sway_m: (n, 2), how far off each is.
    """
    fading = RicianFading()
    stays = Runs(changes(link))
    in_place_db = fading(_to_offsets(links, link[stays.first], 0.0))[stays.of_row]
    return fading(_to_offsets(links, link, sway_m)) - in_place_db


def _to_offsets(links: Links, link: Ints, sway_m: Floats | float) -> Links:
    """Only what a field reads of some links, which is quicker than `Links.take`."""
    offset_m = links.offset_m.take(link, axis=0) + sway_m
    return links.with_changes(places=links.places.take(link), offset_m=offset_m)
