"""The interface of a motion: what decides where a tag goes."""

from collections.abc import Iterable
from numbers import Real
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..base.errors import InputError
from ..site.floor import Floor
from .lift import Travel
from .trips import ALL_MEANS, Means
from .walker import Walker
from .waypoints import Waypoint


class Stop(NamedTuple):
    """A position to go to, and how long to stay there.

    Attributes:
        xy: (x, y) in metres, on the level of the stop before; or (x, y, the name of a level).
        pause_s: The length of the stay.
    """

    xy: ArrayLike | Waypoint
    pause_s: float = 0.0


class Motion:
    """The base of every motion. Each tag gets a new one.

    Write `stops` to name places and leave the rest to floorwave, or `move` to steer the walker.
    A class that has `stops` need not derive from this one.

    Attributes:
        tag_keys: Those of a tag's keys, such as `at`, `points` and `pause_s`, that its
            constructor takes.
        stands_still: Whether the tag never moves, so that localizers are told a speed of 0.
        is_held: Whether a person holds the tag, if it moves. It then has their gait, and their
            body shadows it.
        may_take: The means by which it can change level, if the tag `takes` them.
    """

    tag_keys: ClassVar[tuple[str, ...]] = ()
    stands_still: ClassVar[bool] = False
    is_held: ClassVar[bool] = True
    may_take: ClassVar[tuple[Means, ...]] = ALL_MEANS

    def first_point(self) -> Waypoint | None:
        """Where the tag starts, if the motion's parameters say."""
        return None

    def check(self, walker: Walker) -> None:
        """Raises InputError, with a parameter's key, unless it suits a walker yet to start."""

    def stops(self, floor: Floor, rng: np.random.Generator) -> Iterable[Stop]:
        """The stops in order, without end if need be. The tag starts at the first."""
        return ()

    def move(self, walker: Walker, rng: np.random.Generator) -> Travel | None:
        """Steers the walker until it `is_done`, or has nothing more to do.

        One that changes level is a generator, with `yield from walker.travel_to(xy, level)`.
        """
        return visit_stops(walker, self.stops(walker.floor, rng))


def visit_stops(walker: Walker, stops: Iterable[Any]) -> Travel:
    """Starts a walker at the first stop, and takes it to each of the others in turn.

    Raises:
        InputError: If there is no stop, or one is malformed or out of reach.
    """
    if not isinstance(stops, Iterable):
        raise InputError(f"stops() returned {stops!r:.60}. Yield stops, or return a list of them.")
    remaining = map(_read_stop, stops)
    first = next(remaining, None)
    if first is None:
        raise InputError("it names no stop. Yield at least one, as ((x, y), pause_s).")
    xy, walker.level = _split_level(first.xy, walker)
    walker.start_at(xy)
    walker.planner.check_free(walker.xy)
    walker.wait_until(first.pause_s)
    while not walker.is_done and (stop := next(remaining, None)):
        yield from walker.travel_to(*_split_level(stop.xy, walker), halts=stop.pause_s > 0)
        walker.pause(stop.pause_s)


def _split_level(position: Any, walker: Walker) -> tuple[Any, int]:
    """A stop's (x, y), and the index of its level."""
    if isinstance(position, tuple | list) and len(position) == 3:
        *xy, name = position
        if isinstance(name, str) or len(walker.trips.levels) > 1:
            return xy, walker.trips.levels.index_of(str(name))
    return position, walker.level


def _read_stop(given: Any) -> Stop:
    is_pair = isinstance(given, tuple | list) and len(given) in (1, 2)
    stop = Stop(*given) if is_pair else None
    if stop is None or isinstance(stop.xy, Real) or not isinstance(stop.pause_s, Real):
        raise InputError(f"a stop is ((x, y), pause_s), not {given!r:.60}.")
    if not stop.pause_s >= 0:
        raise InputError(f"a pause lasts 0 seconds or more, not {stop.pause_s}.")
    return stop
