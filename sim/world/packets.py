"""Packets between one anchor and the tags, sent through the channel."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from ..base.arrays import Bools, Floats, Ints
from ..base.randomness import Keys, keyed
from ..channel.anchor import Anchor
from ..channel.channel import Channel, Signal
from ..channel.links import Carrier, Links
from ..recording.places import Places
from .tag_table import TagTable


class PacketBatch:
    """n packets that share an anchor, a state of the building and a carrier.

    It is what sensors know as `Packets`, which documents their part of it.

    Args:
        channel: Of that state of the building.
        anchor: As it is in that state.
        carrier: The one that the packets are on.
        tags: The run's tags.
        tag: (n,), each packet's index among them.
        scan: (n,), the number of that tag's scan.
        t_s: (n,), when each packet is read.
        noise_db: (n,), what the receiver adds to each.

    Attributes:
        power_dbm: (n,), the power of each packet with its tag's gain, and without noise.
    """

    def __init__(
        self,
        channel: Channel,
        anchor: Anchor,
        carrier: Carrier,
        tags: TagTable,
        tag: Ints,
        scan: Ints,
        t_s: Floats,
        noise_db: Floats,
    ) -> None:
        self._channel = channel
        self._anchor = anchor
        self._carrier = carrier
        self._tags = tags
        self._tag = tag
        self._scan = scan
        self._t_s = t_s
        self._places = tags.places_at(tag, t_s)

        # In a static channel, a tag that stands still meets the same signal again.
        is_new = _has_moved(self._places) if anchor.is_static else np.ones(len(tag), bool)
        if is_new.all():
            self._distinct_row = slice(None)
            distinct_places = self._places
        else:
            self._distinct_row = np.cumsum(is_new) - 1
            distinct_places = self._places.take(np.flatnonzero(is_new))
        states = None if anchor.is_static else tags.states_at(tag, t_s)
        self._distinct_links = channel.links(anchor, distinct_places, carrier, states)
        self._distinct_signal = channel.propagate(self._distinct_links)

        self.radio = anchor.radio
        gain_db = tags.responses(anchor.radio).gain_db[tag]
        self.power_dbm = self._distinct_signal.power_dbm[self._distinct_row] + gain_db
        self.received_dbm = self.power_dbm + noise_db

    def __len__(self) -> int:
        return len(self._tag)

    @cached_property
    def links(self) -> Links:
        """As in `Packets`."""
        states = self._tags.states_at(self._tag, self._t_s)
        return self._channel.links(self._anchor, self._places, self._carrier, states)

    @cached_property
    def signal(self) -> Signal:
        """As in `Packets`."""
        return Signal._make(field[self._distinct_row] for field in self._distinct_signal)

    @property
    def rssi_slope(self) -> Floats:
        """As in `Packets`."""
        return self._tags.responses(self.radio).rssi_slope[self._tag]

    @property
    def body_shadow(self) -> Floats:
        """As in `Packets`."""
        return np.zeros(len(self))

    @property
    def scan_keys(self) -> Keys:
        """As in `Packets`."""
        return keyed(self._tags.keys[self._tag], self._scan)

    def by_place(self, function: Callable[[Links, Signal], Floats]) -> Floats:
        """As in `Packets`."""
        return function(self._distinct_links, self._distinct_signal)[self._distinct_row]


def _has_moved(places: Places) -> Bools:
    """Which of n places differ from the one before. The first does."""
    xy, *other_fields = places
    points = xy.view(complex)[:, 0]
    differs = points[1:] != points[:-1]
    for field in other_fields:
        if isinstance(field, np.ndarray):
            differs |= field[1:] != field[:-1]
    return np.append(True, differs)
