"""A pump, a tool or a pallet: it lies still, and now and then somebody carries it elsewhere."""

from contextlib import suppress
from typing import Annotated, ClassVar

import numpy as np
import shapely
from pydantic import Field

from ..base.arrays import Floats
from ..base.errors import InputError, KeyPath
from ..base.settings import TAG_HEIGHT_M, Point, Probability, Settings
from ..site.floor import Floor
from .lift import Travel
from .motion import Motion
from .route import Waypoints
from .trips import Spot, spot_at
from .walker import NoWayError, Walker
from .waypoints import Waypoint, spots_of

# These are assumed.
_HANDLING_S = 3.0  # to take it up, or to put it down
_SHELF_DEPTH_M = 0.3  # how far within a rack a random place lies
_TALLEST_RACK_FOR_ITS_AREA = 5.0  # in metres for each m²: a more slender obstacle is a column

_MOST_PLACES_TRIED = 10  # one may lie in a room that is shut


class Asset(Settings, Motion):
    """Lies at the tag's height, in the open or within an obstacle, between its moves."""

    tag_keys: ClassVar[tuple[str, ...]] = ("at", "points")

    at: Point | None = None
    """Where it lies at first. Without it, one of its points, or else a random place."""
    points: Waypoints = Field(default=[])
    """The places where it may be put down. Without them, anywhere."""
    rest_s: Annotated[float, Field(ge=1, le=1e9)] = 300.0
    """The mean time for which it lies between two moves; exponential."""
    rack_share: Probability = 0.5
    """The share of its random places that are within an obstacle, on a level that has any."""

    def first_point(self) -> Waypoint | None:
        """Its `at`, or else its first point."""
        return self.at or next(iter(self.points), None)

    def check(self, walker: Walker) -> None:
        """Raises InputError if one of its places is off the floor, or out of everybody's reach."""
        if self.at:
            _check_place(walker, Spot(self.at, walker.level), ("at",))
        for index, spot in enumerate(self._spots(walker)):
            _check_place(walker, spot, ("points", index))

    def move(self, walker: Walker, rng: np.random.Generator) -> Travel:
        """Rests and is carried by turns. If no other place can be reached, it stays."""
        spots = self._spots(walker)
        if self.at:
            start = Spot(self.at, walker.level)
        else:
            start = self._random_spot(walker, spots, walker.level, rng)
        walker.level = start.level
        walker.start_at(start.xy)
        is_by_hand = bool(walker.trail.handovers_s)
        handovers_s: list[float] = []
        walker.trail.handovers_s = handovers_s if is_by_hand else ()

        due_s = rng.exponential(self.rest_s)
        while due_s < walker.duration_s and not walker.is_done:
            walker.wait_until(due_s)
            if carry := self._plan_carry(walker, spots, rng):
                handovers_s.append(walker.now_s)
                yield from _carry(walker, *carry)
                handovers_s.append(walker.now_s)
            due_s = walker.now_s + rng.exponential(self.rest_s)

    def _spots(self, walker: Walker) -> list[Spot]:
        return spots_of(self.points, walker.trips.levels, walker.level)

    def _plan_carry(
        self, walker: Walker, spots: list[Spot], rng: np.random.Generator
    ) -> tuple[Floats, Floats, Spot] | None:
        """Where the carrier stands to take it and to put it down, and its next place."""
        trips = walker.trips
        here = spot_at(walker.xy, walker.level)
        others = [spot for spot in spots if spot != here]
        first = walker.walkways.access_to(walker.xy)
        if first is None or (spots and not others):
            return None
        levels = [walker.level, *trips.joined_levels(walker.level, walker.takes)]
        start = spot_at(first, walker.level)
        for _ in range(_MOST_PLACES_TRIED):
            goal = self._random_spot(walker, others, trips.random_level(levels, rng), rng)
            last = trips.on_level[goal.level].walkways(walker.now_s).access_to(np.array(goal.xy))
            if last is None:
                continue
            end = spot_at(last, goal.level)
            if trips.quickest(start, end, walker.takes, walker.speed_mps, walker.now_s):
                return first, last, goal
        return None

    def _random_spot(
        self, walker: Walker, spots: list[Spot], level: int, rng: np.random.Generator
    ) -> Spot:
        """One of these spots or, if there is none, any place on this level."""
        if spots:
            return spots[rng.integers(len(spots))]
        planner = walker.trips.on_level[level]
        shelves = planner.floor.cached("shelves", lambda: _shelves(planner.floor))
        if rng.random() < self.rack_share and not shelves.is_empty:
            place = shelves.interpolate(rng.random(), normalized=True)
            return Spot((place.x, place.y), level)
        return spot_at(planner.walkways(walker.now_s).random_point(rng), level)


def _carry(walker: Walker, first: Floats, last: Floats, goal: Spot) -> Travel:
    """Takes it up, walks from `first` to `last`, and puts it down at its goal."""
    rise_m = TAG_HEIGHT_M - walker.height_m
    _handle(walker, first, 0.0, rise_m)
    with suppress(NoWayError):  # a door has closed for good, so it is left on the way
        yield from walker.travel_to(last, goal.level, halts=True)
    has_arrived = walker.level == goal.level and np.allclose(walker.xy, last, rtol=0)
    _handle(walker, np.array(goal.xy) if has_arrived else walker.xy, rise_m, 0.0)


def _handle(walker: Walker, xy: Floats, from_rise_m: float, to_rise_m: float) -> None:
    """Moves it straight to a position nearby, and from one height to another."""
    start_s = walker.now_s
    reach_s = float(np.hypot(*(xy - walker.xy))) / walker.speed_mps
    walker.extend(np.array([start_s + max(_HANDLING_S, reach_s)]), xy[None])
    if from_rise_m != to_rise_m:
        walker.trail.rises_m += [(start_s, from_rise_m), (walker.now_s, to_rise_m)]


def _shelves(floor: Floor) -> shapely.MultiLineString:
    """Lines a little within the floor's racks, or along the middle of a shallow one."""
    lines = []
    for footprint, spec in zip(floor.obstacles, floor.spec.obstacles, strict=True):
        if spec.height_m <= _TALLEST_RACK_FOR_ITS_AREA * footprint.area:
            depth_m = min(_SHELF_DEPTH_M, footprint.area / footprint.length)
            line = footprint.buffer(-depth_m).boundary.intersection(floor.outline)
            lines += [part for part in shapely.get_parts(line) if part.length]
    return shapely.MultiLineString(lines)


def _check_place(walker: Walker, spot: Spot, key: KeyPath) -> None:
    planner = walker.trips.on_level[spot.level]
    xy = np.array(spot.xy)
    if not planner.floor.covers(xy[None])[0]:
        raise InputError(f"{list(spot.xy)} is off the floor. Move it within the outline.", key)
    if planner.walkways(walker.now_s).access_to(xy) is None:
        raise InputError(f"nobody can reach {list(spot.xy)} for walls. Move it.", key)
