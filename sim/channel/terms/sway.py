"""The fades that a standing holder's hand moves a tag through."""

from ...base.arrays import Floats
from ..links import Links
from .rician import RicianFading


def sway_gain_db(links: Links, sway_m: Floats) -> Floats:
    """(n,), how the fading changes when the tag on each link is off its place by (n, 2) metres."""
    fading = RicianFading()
    return fading(links.with_changes(offset_m=links.offset_m + sway_m)) - fading(links)
