"""The quickest trips between levels, by stairs and lifts."""

import heapq
from collections.abc import Collection, Iterator, Sequence
from itertools import count
from math import dist
from typing import Literal, NamedTuple

import numpy as np

from ..base.arrays import Floats
from ..base.settings import Point
from ..recording.recording import POSITION_DECIMALS
from ..site.level_spec import LiftSpec, StairsSpec
from ..site.levels import Levels
from .planner import ClosedDoors, PathPlanner

Means = Literal["stairs", "lifts"]
"""A way of changing level, as the scenario's key spells it."""
ALL_MEANS: tuple[Means, ...] = ("stairs", "lifts")

# The mean distance between two places drawn evenly from a line is a third of its length.
_MEAN_APPROACH_SHARE = 1 / 3


class Spot(NamedTuple):
    """A position in metres, on the level with this index."""

    xy: Point
    level: int


def spot_at(xy: Floats, level: int) -> Spot:
    """The spot at a (2,) position."""
    return Spot(tuple(xy.tolist()), level)


class Stage(NamedTuple):
    """A walk to the stairs or the lift with this index among the connectors, and on to a level."""

    connector: int
    level: int


class Trip(NamedTuple):
    """The stages before the last walk, and how long it all takes if no lift has a queue."""

    stages: tuple[Stage, ...]
    duration_s: float


class _Step(NamedTuple):
    """An entry of the search's frontier. A walk is measured only if its straight line is best."""

    least_s: float
    order: int
    spot: Spot
    trip: Trip
    walk_from: Spot | None


class TripPlanner:
    """Finds trips through the whole site, for all of a scenario's tags.

    Args:
        levels: The geometry.
        specs: Those of `levels.connectors`, in their order.
        door_states: In order of time from 0 on: a time in seconds, and each level's closed doors.

    Attributes:
        on_level: What finds the ways within each level.
    """

    def __init__(
        self,
        levels: Levels,
        specs: Sequence[StairsSpec | LiftSpec],
        door_states: Sequence[tuple[float, Sequence[ClosedDoors]]],
    ) -> None:
        self.levels = levels
        self.specs = specs
        self.on_level = [
            PathPlanner(floor, [(start_s, closed[level]) for start_s, closed in door_states])
            for level, floor in enumerate(levels.floors)
        ]
        self._areas_m2 = np.array([floor.outline.area for floor in levels.floors])
        self._connectors_at: list[list[int]] = [[] for _ in levels]
        for index, connector in enumerate(levels.connectors):
            for level in connector.levels:
                self._connectors_at[level].append(index)

    def next_change_s(self, t_s: float) -> float:
        """When a door on any level next opens or closes after this time; infinite if none does."""
        return min(planner.next_change_s(t_s) for planner in self.on_level)

    def describe(self, spot: Spot) -> str:
        """A spot as an error's message gives it."""
        xy = np.round(spot.xy, POSITION_DECIMALS).tolist()
        return (
            f'{xy} on level "{self.levels[spot.level].name}"' if len(self.levels) > 1 else f"{xy}"
        )

    def joined_levels(self, level: int, takes: Collection[Means]) -> list[int]:
        """The other levels to which these means lead from a level, whatever the walls."""
        joined = [level]
        for reached in joined:
            for index in self._usable(reached, takes):
                joined += [new for new in self.levels.connectors[index].levels if new not in joined]
        return sorted(joined[1:])

    def random_level(self, among: Sequence[int], rng: np.random.Generator) -> int:
        """One of these levels, with chances in proportion to their areas."""
        areas_m2 = self._areas_m2[list(among)]
        return int(rng.choice(among, p=areas_m2 / areas_m2.sum()))

    def quickest(
        self, start: Spot, goal: Spot, takes: Collection[Means], speed_mps: float, t_s: float | None
    ) -> Trip | None:
        """The quickest trip, by Dijkstra's search over the landings; None if there is none.

        Args:
            start: Where it begins.
            goal: Where it ends.
            takes: The means that may be used.
            speed_mps: Of walking.
            t_s: The doors are as at this time. With None, all that ever open are open.
        """
        order = count()
        frontier = [_Step(0.0, next(order), start, Trip((), 0.0), None)]
        settled = set()
        while frontier:
            step = heapq.heappop(frontier)
            if step.spot in settled:
                continue
            if step.walk_from:
                length_m = self._way_length_m(step.walk_from, step.spot, t_s)
                if length_m is not None:
                    trip = Trip(step.trip.stages, step.trip.duration_s + length_m / speed_mps)
                    measured = _Step(trip.duration_s, next(order), step.spot, trip, None)
                    heapq.heappush(frontier, measured)
                continue
            if step.spot == goal:
                return step.trip
            settled.add(step.spot)
            for spot in self._walks_from(step.spot, goal, takes):
                least_s = step.least_s + dist(step.spot.xy, spot.xy) / speed_mps
                heapq.heappush(frontier, _Step(least_s, next(order), spot, step.trip, step.spot))
            for stage, climb_s in self._climbs_from(step.spot, takes):
                trip = Trip((*step.trip.stages, stage), step.least_s + climb_s)
                spot = Spot(step.spot.xy, stage.level)
                heapq.heappush(frontier, _Step(trip.duration_s, next(order), spot, trip, None))
        return None

    def _usable(self, level: int, takes: Collection[Means]) -> Iterator[int]:
        for index in self._connectors_at[level]:
            if ("lifts" if isinstance(self.specs[index], LiftSpec) else "stairs") in takes:
                yield index

    def _walks_from(self, spot: Spot, goal: Spot, takes: Collection[Means]) -> Iterator[Spot]:
        if spot.level == goal.level:
            yield goal
        for index in self._usable(spot.level, takes):
            yield Spot(self.levels.connectors[index].xy, spot.level)

    def _climbs_from(self, spot: Spot, takes: Collection[Means]) -> Iterator[tuple[Stage, float]]:
        """Each stage that begins at this very spot, and the seconds that a tag expects of it."""
        elevation_m = self.levels.elevation_m
        for index in self._usable(spot.level, takes):
            connector = self.levels.connectors[index]
            if connector.xy != spot.xy:
                continue
            spec = self.specs[index]
            delay_s = 0.0
            if isinstance(spec, LiftSpec):
                shaft_m = elevation_m[connector.levels[-1]] - elevation_m[connector.levels[0]]
                delay_s = 2 * spec.door_s + _MEAN_APPROACH_SHARE * shaft_m / spec.speed_mps
            for level in connector.levels:
                rise_m = abs(elevation_m[level] - elevation_m[spot.level])
                yield Stage(index, level), float(delay_s + rise_m / spec.speed_mps)

    def _way_length_m(self, start: Spot, goal: Spot, t_s: float | None) -> float | None:
        way = self.on_level[start.level].way(np.array(start.xy), np.array(goal.xy), t_s)
        return None if way is None else float(np.hypot(*np.diff(way, axis=0).T).sum())
