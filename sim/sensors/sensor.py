"""The interface of a sensor, and what one is given to measure."""

from collections.abc import Callable
from typing import Any, ClassVar, NamedTuple, Protocol

from ..base.arrays import Floats
from ..base.randomness import Keys
from ..base.settings import Settings
from ..channel.channel import Signal
from ..channel.effects.ranges import RangesSpec
from ..channel.links import Links
from ..channel.spec import RadioSpec
from ..recording.kinds import Kind
from ..recording.places import Places
from .draws import Draws


class Packets(Protocol):
    """What a sensor of a kind with a column per anchor sees: n packets of one anchor.

    They may belong to several tags. Readings of packets that turn out to be lost are dropped.
    """

    def __len__(self) -> int: ...

    @property
    def radio(self) -> RadioSpec:
        """The anchor's radio."""
        ...

    @property
    def links(self) -> Links:
        """Each packet's link: both places, both headings, the tag and the time."""
        ...

    @property
    def signal(self) -> Signal:
        """What the channel delivers over each link: its power, path length and walls crossed."""
        ...

    @property
    def received_dbm(self) -> Floats:
        """(n,), that power with the tag's gain and the receiver's noise."""
        ...

    @property
    def rssi_slope(self) -> Floats:
        """(n,), the `rssi_slope` of each packet's tag."""
        ...

    @property
    def body_shadow(self) -> Floats:
        """(n,), from 0 in the clear to 1 where the direct path runs through somebody's body."""
        ...

    @property
    def range_effects(self) -> RangesSpec:
        """The scenario's `conditions.ranges`."""
        ...

    @property
    def scan_keys(self) -> Keys:
        """(n,), for `Draws` of what all anchors share: each stands for its packet's scan."""
        ...

    def persist(self, error: Floats, name: str) -> Floats:
        """(n,) standard normal errors, of which a share now lasts as `conditions.noise` says.

        Each link has a lasting error of its own under each name.
        """
        ...

    def by_place(self, function: Callable[[Links, Signal], Floats]) -> Floats:
        """(n,), `function(links, signal)`, worked out only once while a tag stands still.

        The function must depend on place alone.
        """
        ...


class Poses(NamedTuple):
    """What a sensor of a kind that belongs to the tag sees: all n scans of one tag, in order.

    Attributes:
        tag: Its name. During the survey it is "surveyor".
        t_s: (n,), when each scan ended.
        places: Where the tag was then.
        heading_deg: (n,), the way that it faced, anticlockwise from +x.
    """

    tag: str
    t_s: Floats
    places: Places
    heading_deg: Floats


class Sensor:
    """The base of every sensor. A class that has `kind` and `measure` need not derive from it.

    Attributes:
        kind: What it measures. This also says whether it reads each anchor, or the tag alone.
        can_be_surveyed: Whether the surveyor carries it too, so that localizers can learn its map.
        thread_safe: Whether it may measure several anchors at once.
    """

    kind: Kind
    can_be_surveyed: bool = True
    thread_safe: bool = False

    def works_with(self, radio: RadioSpec) -> bool:
        """Whether it reads an anchor that has this radio."""
        return True

    def measure(self, seen: Any, draws: Draws, /) -> Floats:
        """(n,), a reading in the kind's unit for each packet or scan, and NaN for none.

        A kind with parts gives (n, parts).

        Args:
            seen: `Packets` if the kind has a column per anchor, and otherwise `Poses`.
            draws: Random values for those n readings.
        """
        raise NotImplementedError("a sensor needs measure(seen, draws)")


class RelativeSensor(Settings, Sensor):
    """A tag's sensor of how it has moved, which no survey can map. Its fields are parameters."""

    # As class variables, these are not taken for parameters.
    kind: ClassVar[Kind]  # pyright: ignore[reportIncompatibleVariableOverride]
    can_be_surveyed: ClassVar[bool] = False  # pyright: ignore[reportIncompatibleVariableOverride]
    thread_safe: ClassVar[bool] = False  # pyright: ignore[reportIncompatibleVariableOverride]
