"""The walker, whom a motion steers, and whose steps become a trajectory."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from math import inf

import numpy as np
from numpy.typing import ArrayLike

from ..base.arrays import Floats
from ..base.errors import InputError, check_limit
from ..base.settings import Point
from ..site.floor import Floor
from ..site.walkways import Walkways
from .climbs import profile_of
from .lift import Flight, Lift, Travel
from .planner import PathPlanner
from .trajectory import ALWAYS, Trajectory
from .trips import Means, Spot, Stage, Trip, TripPlanner

MAX_STOPS = 200_000
_LEAST_STOP_INTERVAL_S = 0.01  # so that time passes even where every stop is at one place


class NoWayError(InputError):
    """A walker's goal cannot be reached, and no door that will open changes that."""


@dataclass(eq=False, kw_only=True)
class Walker:
    """One tag on its way. After the last thing that it is told to do, it stands.

    It runs ahead of SimPy's clock, and waits for that only at a lift, where tags meet.

    Attributes:
        name: The tag's.
        trips: Finds its ways through the site.
        lifts: By their index among the site's connectors.
        takes: The means by which it may change level.
        level: The index of the level that it is on.
        speed_mps: Its walking speed, which a motion may change from one way to the next.
        height_m: Of the tag, above the floor.
        duration_s: The length of the run.
        handovers_s: When, by turns, a person picks the tag up and puts it down.
        now_s: The time that it has reached.
    """

    name: str
    trips: TripPlanner
    lifts: Mapping[int, Lift]
    takes: Collection[Means]
    level: int
    speed_mps: float
    height_m: float
    duration_s: float
    handovers_s: Sequence[float] = ALWAYS
    now_s: float = 0.0
    _times_s: list[Floats] = field(default_factory=list)
    _corners: list[Floats] = field(default_factory=list)
    _flights: list[tuple[Point, Flight]] = field(default_factory=list)
    _last_stop_s: float = -inf

    @property
    def planner(self) -> PathPlanner:
        """Finds its ways within its level."""
        return self.trips.on_level[self.level]

    @property
    def floor(self) -> Floor:
        """The geometry of its level."""
        return self.planner.floor

    @property
    def walkways(self) -> Walkways:
        """The walkable area, with the doors as they are now."""
        return self.planner.walkways(self.now_s)

    @property
    def xy(self) -> Floats:
        """(2,), where it is now, in metres."""
        self._check_started()
        return self._corners[-1][-1]

    @property
    def is_done(self) -> bool:
        """Whether the run is over for it, or it has no speed to move with."""
        return self.now_s >= self.duration_s or self.speed_mps <= 0

    def start_at(self, xy: ArrayLike | None = None, rng: np.random.Generator | None = None) -> None:
        """Puts it at a position or, given only `rng`, anywhere in the walkable area."""
        if self._corners:
            raise InputError("the walker has started already. Call start_at once, first.")
        if xy is None and rng is not None:
            start = self.walkways.random_point(rng)
        else:
            start = _read_position(xy)
        self._extend(np.zeros(1), start[None])

    def walk_to(self, xy: ArrayLike) -> None:
        """Walks to a position on its level. If closed doors bar every way, it waits for one.

        Raises:
            NoWayError: If it would wait for ever.
            InputError: If nobody can stand there.
        """
        goal = _read_position(xy)
        self.planner.check_free(goal)
        while not self.is_done:
            way = self.planner.way(self.xy, goal, self.now_s)
            if way is None:
                self._wait_for_doors(_spot(goal, self.level), takes=())
            elif self.follow(way):
                return

    def travel_to(self, xy: ArrayLike, level: int) -> Travel:
        """As `walk_to`, to the level with this index. Call it with `yield from`."""
        goal = _read_position(xy)
        self.trips.on_level[level].check_free(goal)
        while not self.is_done:
            way = self.planner.way(self.xy, goal, self.now_s) if level == self.level else None
            if way is not None:
                if self.follow(way):
                    return
            elif trip := self.find_trip(goal, level):
                yield from self.take(trip)
            else:
                self._wait_for_doors(_spot(goal, level), self.takes)

    def find_trip(self, xy: Floats, level: int) -> Trip | None:
        """The quickest trip to a (2,) position on a level, with the doors as they are now."""
        here = _spot(self.xy, self.level)
        return self.trips.quickest(here, _spot(xy, level), self.takes, self.speed_mps, self.now_s)

    def take(self, trip: Trip) -> Travel:
        """Goes as far as a trip's last landing, unless a door opens or closes on the way."""
        for stage in trip.stages:
            landing = np.array(self.trips.levels.connectors[stage.connector].xy)
            way = self.planner.way(self.xy, landing, self.now_s)
            if way is None or not self.follow(way) or self.is_done:
                return
            yield from self._change_level(stage)

    def follow(self, way: Floats) -> bool:
        """Walks straight from corner to corner, and halts if a door opens or closes meanwhile.

        Args:
            way: (corners, 2), beginning where the walker is, as `walkways` gives one.

        Returns:
            Whether it reached the end.
        """
        way = np.ascontiguousarray(way, float)
        points = way.view(complex)[:, 0]
        walked_m = np.zeros(len(way))
        walked_m[1:] = abs(points[1:] - points[:-1]).cumsum()
        t_s = self.now_s + walked_m / self.speed_mps
        halt_s = self.planner.next_change_s(self.now_s)
        if t_s[-1] <= halt_s:
            self._extend(t_s, way)
            return True
        passed = t_s < halt_s
        halt = Trajectory(t_s, way, self.height_m).xy_at(np.array([halt_s]))
        self._extend(np.append(t_s[passed], halt_s), np.vstack([way[passed], halt]))
        return False

    def pause(self, duration_s: float) -> None:
        """Makes a stop of this length."""
        if not duration_s >= 0:
            raise InputError(f"a pause lasts 0 seconds or more, not {duration_s}.")
        least_s = self._last_stop_s + _LEAST_STOP_INTERVAL_S - self.now_s
        self.wait_until(self.now_s + max(duration_s, least_s))
        self._last_stop_s = self.now_s

    def wait_until(self, t_s: float) -> None:
        """Stands until this time, unless it has passed."""
        self._extend(np.array([max(t_s, self.now_s)]), self.xy[None])

    def trajectory(self) -> Trajectory:
        """Everything that it has done."""
        self._check_started()
        levels = self.trips.levels
        profile = profile_of(self._flights, levels) if self._flights else None
        level = int(profile.level[0]) if profile else self.level
        t_s = np.concatenate(self._times_s)
        xy = np.concatenate(self._corners)
        elevation_m = levels[level].elevation_m
        return Trajectory(t_s, xy, self.height_m, level, elevation_m, profile, self.handovers_s)

    def _change_level(self, stage: Stage) -> Travel:
        levels = self.trips.levels
        if lift := self.lifts.get(stage.connector):
            yield lift.env.timeout(max(self.now_s - lift.env.now, 0))
            ride = lift.call(self.name, self.level, stage.level)
            yield ride.arrival
            flights = ride.flights
            end_s = ride.left_s
        else:
            rise_m = abs(levels[stage.level].elevation_m - levels[self.level].elevation_m)
            end_s = self.now_s + rise_m / self.trips.specs[stage.connector].speed_mps
            flights = [Flight(self.now_s, end_s, self.level, stage.level)]
        self._flights += [(levels.connectors[stage.connector].xy, flight) for flight in flights]
        self.level = stage.level
        self.wait_until(end_s)

    def _wait_for_doors(self, goal: Spot, takes: Collection[Means]) -> None:
        """Stands until the doors first leave a way to the goal."""
        here = _spot(self.xy, self.level)
        t_s = self.now_s
        while (t_s := self.trips.next_change_s(t_s)) < inf:
            if self.trips.quickest(here, goal, takes, self.speed_mps, t_s):
                self.wait_until(t_s)
                return
        raise NoWayError(
            f"{self.trips.describe(goal)} cannot be reached from {self.trips.describe(here)} "
            f"at {self.now_s:.1f} s or later. Add or open a door, or move the stop."
        )

    def _check_started(self) -> None:
        if not self._corners:
            raise InputError("the tag has no place to start. Call walker.start_at first.")

    def _extend(self, t_s: Floats, corners: Floats) -> None:
        self._times_s.append(t_s)
        self._corners.append(corners)
        self.now_s = float(t_s[-1])
        stops = len(self._times_s) / 2  # each is a way and a pause
        check_limit(stops, MAX_STOPS, "stops by one tag", "Shorten duration_s.", ("tags",))


def _spot(xy: Floats, level: int) -> Spot:
    return Spot(tuple(xy.tolist()), level)


def _read_position(given: object) -> Floats:
    try:
        xy = np.array(given, float)
    except (TypeError, ValueError):
        xy = np.zeros(0)
    if xy.shape != (2,) or not np.isfinite(xy).all():
        raise InputError(f"a position is two numbers, (x, y), not {given!r:.60}.")
    return xy
