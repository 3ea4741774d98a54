"""What a tag's antenna and its holder add to the power that the building lets through."""

from typing import NamedTuple

import numpy as np

from ..base.arrays import Floats, Ints
from ..channel.effects.antennas import beam_gain_db, directions, pattern_gain_db
from ..channel.links import Links
from ..channel.terms.sway import sway_gain_db
from .tag_table import TagTable


class TagGains(NamedTuple):
    """Each field is (n,).

    Attributes:
        gain_db: Added to the power.
        holder_shadow: From 0 to 1, how deep the direct path lies in the holder's shadow.
    """

    gain_db: Floats
    holder_shadow: Floats


def tag_gains(links: Links, link: Ints, tags: TagTable, tag: Ints, row: Ints) -> TagGains:
    """The gains of n packets of one anchor.

    Args:
        links: To the places where they are read.
        link: (n,), each packet's index among those.
        tags: The run's tags.
        tag: (n,), each packet's index among those.
        row: (n,), that of its scan in the table of all scans.
    """
    bodies = tags.conditions.bodies
    states = tags.scan_states
    bearing = -directions(links.offset_m)[link] * states.facing[row].conj()
    shadow = bodies.holder_shadow(bearing.real) * states.is_held[row]
    gain_db = bodies.holder_gain_db(shadow) + states.grip_db[row]
    gain_db += pattern_gain_db(bearing, tags.lobes_db.take(tag, axis=1))
    if tags.beams is not None:
        gain_db += beam_gain_db(bearing, *tags.beams.take(tag, axis=1))
    if links.radio.multipath.model == "rician":
        swaying = np.flatnonzero(states.sway_m[:, 0][row])
        if len(swaying):
            sway_m = states.sway_m.take(row[swaying], axis=0)
            gain_db[swaying] += sway_gain_db(links, link[swaying], sway_m)
    return TagGains(gain_db, shadow)
