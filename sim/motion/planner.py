"""Ways across a floor whose doors open and close."""

from bisect import bisect_right
from collections.abc import Iterable
from functools import lru_cache
from math import inf
from typing import Any

import numpy as np
import shapely

from ..base.arrays import Floats
from ..base.errors import InputError, KeyPath
from ..base.settings import Point
from ..site.floor import Floor
from ..site.level_spec import LEAST_CLEARANCE_M
from ..site.walkways import Walkways

ClosedDoors = frozenset[int]
"""Indices into a floor's doors."""

_REMEMBERED_LEGS = 4096  # a route asks for the same ones on every lap


class PathPlanner:
    """Finds ways within one level, for all of a scenario's tags.

    Args:
        floor: The geometry.
        door_states: In order of time from 0 on: a time in seconds, and the doors closed from then.
    """

    def __init__(self, floor: Floor, door_states: Iterable[tuple[float, ClosedDoors]]) -> None:
        self.floor = floor
        self._starts_s: list[float] = []
        self._closed: list[ClosedDoors] = []
        self._is_free = lru_cache(_REMEMBERED_LEGS)(self._find_if_free)
        self._way = lru_cache(_REMEMBERED_LEGS)(self._find_way)
        for start_s, closed in door_states:
            if not self._closed or closed != self._closed[-1]:
                self._starts_s.append(start_s)
                self._closed.append(closed)
        self._ends_s = [*self._starts_s[1:], inf]
        self._never_open = frozenset.intersection(*self._closed)

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy starts without the remembered ways, which cannot be pickled."""
        return type(self), (self.floor, list(zip(self._starts_s, self._closed, strict=True)))

    def next_change_s(self, t_s: float) -> float:
        """When a door next opens or closes after this time; infinite if none does."""
        return self._ends_s[self._period(t_s)]

    def walkways(self, t_s: float) -> Walkways:
        """The walkable area, with the doors as they are at this time."""
        return self._walkways_with(self._closed[self._period(t_s)])

    def way(self, start: Floats, goal: Floats, t_s: float | None) -> Floats | None:
        """(corners, 2) from `start` to `goal`, or None if there is no way at this time.

        Without a time, the way may pass through any door that is ever open.
        """
        closed = self._never_open if t_s is None else self._closed[self._period(t_s)]
        way = self._way(closed, tuple(start.tolist()), tuple(goal.tolist()))
        return None if way is None else way.copy()

    def check_free(self, xy: Floats, key: KeyPath = ()) -> None:
        """Raises InputError, with this key, unless a tag can stand at this (2,) position."""
        if not self._is_free(tuple(xy.tolist())):
            cause = "is off the floor, on a wall or in an obstacle"
            raise InputError(f"{xy.tolist()} {cause}. Move it to where one can stand.", key)

    def _period(self, t_s: float) -> int:
        return bisect_right(self._starts_s, t_s) - 1

    def _walkways_with(self, closed: ClosedDoors) -> Walkways:
        return self.floor.cached(("walkways", closed), lambda: Walkways(self.floor, closed))

    def _find_if_free(self, point: Point) -> bool:
        return bool(self.floor.is_free(np.array([point]), LEAST_CLEARANCE_M)[0])

    def _find_way(self, closed: ClosedDoors, first: Point, last: Point) -> Floats | None:
        """A leg is walked straight where it can be, however near a wall it passes."""
        walkways = self._walkways_with(closed)
        leg = np.array([first, last])
        start, goal = leg
        # An outline with a door or with no wall blocks no sight, and yet must not be left.
        if walkways.in_sight(start, goal) and self.floor.outline.covers(shapely.linestrings(leg)):
            return leg
        return walkways.way(start, goal)
