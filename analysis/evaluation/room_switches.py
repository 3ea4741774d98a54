"""Changes of room along a track: those that an estimate invents, and how late it sees true ones.

Being in no named room counts as being in one more room.
"""

from typing import NamedTuple, Self

import numpy as np

from ...sim.base.arrays import Bools, Floats, Ints

GRACE_S = 5.0
"""An estimate may enter a room this long before the tag does, or after the tag has left it. That
is a few metres of walking, by which any estimate may lead or lag."""


class _Stays(NamedTuple):
    """The unbroken runs of one tag's scans in one room, in order.

    Attributes:
        first: (stays,): the index of each one's first scan.
        stop: (stays,): the index after its last.
        is_switch: (stays,): False for the stay with which a track begins.
    """

    first: Ints
    stop: Ints
    is_switch: Bools

    @classmethod
    def of(cls, tag: Ints, room: Ints) -> Self:
        begins_track = _differs_from_previous(tag)
        first = np.flatnonzero(begins_track | _differs_from_previous(room))
        return cls(first, np.append(first[1:], len(tag)), ~begins_track[first])

    def end_s(self, t_s: Floats) -> Floats:
        """(stays,): when the tag is first seen in another room, or else when its track ends."""
        is_followed = np.append(self.is_switch[1:], False)
        return t_s[np.where(is_followed, self.stop, self.stop - 1)]


def scan_intervals_s(tag: Ints, t_s: Floats) -> Floats:
    """(scans,): the time since the tag's previous scan; 0 for its first."""
    return np.where(_differs_from_previous(tag), 0.0, np.diff(t_s, prepend=t_s[0]))


def switch_delays_s(tag: Ints, t_s: Floats, room: Ints, true_room: Ints) -> Floats:
    """(scans,): where the tag has just changed room, how long until the estimate is there too.

    If the estimate misses the stay, it is the whole stay. At every other scan it is NaN.
    """
    stays = _Stays.of(tag, true_room)
    right_at_s = np.where(room == true_room, t_s, np.inf)
    seen_s = np.minimum(np.minimum.reduceat(right_at_s, stays.first), stays.end_s(t_s))
    switches = stays.first[stays.is_switch]
    delay_s = np.full(len(tag), np.nan)
    delay_s[switches] = seen_s[stays.is_switch] - t_s[switches]
    return delay_s


def false_switches(tag: Ints, t_s: Floats, room: Ints, true_room: Ints) -> Bools:
    """(scans,): whether the estimate has just changed room, and no true change accounts for it.

    Each time that a tag enters a room accounts for one entry of its estimate into that room: the
    first that falls within the stay, give or take `GRACE_S`.
    """
    estimated = _Stays.of(tag, room)
    entries = estimated.first[estimated.is_switch]
    stays = _Stays.of(tag, true_room)
    true_entries = stays.first[stays.is_switch]

    # Each pair of a tag and a room gets a stretch of its own on one time line, for one search.
    stretch_s = np.ptp(t_s) + 4 * GRACE_S
    room_count = np.ptp(np.concatenate([room, true_room])) + 1
    entry_s = t_s[entries] + stretch_s * (tag[entries] * room_count + room[entries])
    shift_s = stretch_s * (tag[true_entries] * room_count + true_room[true_entries])
    opens_s = np.sort(t_s[true_entries] + shift_s) - GRACE_S
    closes_s = np.sort(stays.end_s(t_s)[stays.is_switch] + shift_s) + GRACE_S

    order = np.argsort(entry_s, kind="stable")
    earliest = np.searchsorted(entry_s[order], opens_s)
    too_late = np.searchsorted(entry_s[order], closes_s, side="right")
    is_false = np.zeros(len(tag), bool)
    is_false[entries] = True
    is_false[entries[order[_claim_one_each(earliest, too_late)]]] = False
    return is_false


def _claim_one_each(starts: Ints, stops: Ints) -> Ints:
    """For each of some ascending ranges in turn, its first index that is still free, if any is."""
    claimed = []
    first_free = 0
    for start, stop in zip(starts.tolist(), stops.tolist(), strict=True):
        index = max(start, first_free)
        if index < stop:
            claimed.append(index)
            first_free = index + 1
    return np.array(claimed, int)


def _differs_from_previous(values: Ints) -> Bools:
    return np.append(True, values[1:] != values[:-1])
