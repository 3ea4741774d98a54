"""The interface of what turns a planned way into movement: a person's gait, a vehicle's drive."""

from typing import NamedTuple, Protocol

from ..base.arrays import Bools, Floats
from ..site.crossings import SegmentIndex


class Course(NamedTuple):
    """A way as it is travelled.

    Attributes:
        t_s: (corners,), never falling.
        xy: (corners, 2), in metres.
        reverses: (corners - 1,), on which legs the tag goes backwards; None if it cannot.
    """

    t_s: Floats
    xy: Floats
    reverses: Bools | None = None


class Passage(NamedTuple):
    """A way that is about to be travelled.

    Attributes:
        way: (corners, 2), C-contiguous. Its straight legs pass through no wall.
        fence: What a tag that leaves those legs must not cross, from `Walkways.fence`.
        speed_mps: The tag's typed speed.
        start_s: When it sets out.
        until_s: The course may be left unfinished after this time.
        halts: Whether the tag stops at the end, or goes straight on to another way.
        before: Its last course, if it has had one.
    """

    way: Floats
    fence: SegmentIndex
    speed_mps: float
    start_s: float
    until_s: float
    halts: bool
    before: Course | None


class Locomotion(Protocol):
    """How one tag gets along its ways."""

    @property
    def pace(self) -> float:
        """Its own speed, as a multiple of the typed one."""
        ...

    def course(self, passage: Passage) -> Course:
        """From the way's first corner to its last."""
        ...
