"""A walk through every room of a floor: along parallel lanes, and by the shortest ways between."""

from math import inf

import numpy as np
import shapely
from shapely import Polygon

from ...base.arrays import Bools, Floats, Ints
from ...base.errors import InputError
from ...motion.planner import PathPlanner
from ...recording.pace import step_lengths_m
from ...site.floor import Floor
from ...site.spaces import WALKER_CLEARANCE_M, standing_room

# With a walker's own clearance, lanes keep 0.5 m from walls, and pass no opening under 1 m wide.
_EXTRA_CLEARANCE_M = 0.3
_LEAST_AISLE_M2 = 1.0  # a narrow space that is smaller is a doorway or a corner
_NEAREST_ENDS = 8  # of lanes, to which the way is measured
_DECIMALS = 6  # so that rounding decides no tie


class LanePlanner:
    """Plans walks over one floor, whose doors the surveyor opens as needed.

    Raises:
        InputError: If there is nowhere to walk.
    """

    def __init__(self, planner: PathPlanner) -> None:
        self._planner = planner
        self._rooms = _rooms(planner.floor)
        if not self._rooms:
            raise InputError("there is no room to walk. Is the plan in metres?", ("floor",))
        spaces = shapely.STRtree(shapely.get_parts(standing_room(planner.floor)))
        self._space = spaces.nearest(shapely.point_on_surface(self._rooms))

    def routes(self, spacing_m: float) -> list[Floats]:
        """(corners, 2) for each sealed space. However wide the spacing, each room has a lane."""
        lanes_by_space: dict[int, list[Floats]] = {}
        for room, space in zip(self._rooms, self._space, strict=True):
            lanes_by_space.setdefault(space, []).append(_lanes(room, spacing_m))
        return [self._route(np.concatenate(lanes)) for lanes in lanes_by_space.values()]

    def _route(self, lanes: Floats) -> Floats:
        """From the end of each of (lanes, 2 ends, 2), on to the one that is the shortest walk."""
        from scipy.spatial import KDTree

        ends = lanes.reshape(-1, 2)  # a lane's other end has the index `end ^ 1`
        tree = KDTree(ends)
        is_left = np.ones(len(ends), bool)

        def nearest_left(xy: Floats) -> Ints:
            count = _NEAREST_ENDS
            while True:
                count *= 4
                near = tree.query(xy, min(count, len(ends)))[1]
                near = np.asarray(near)[is_left[near]]
                if len(near) >= _NEAREST_ENDS or count >= len(ends):
                    return near[:_NEAREST_ENDS]

        end = int(ends.sum(axis=1).round(_DECIMALS).argmin())
        parts = [ends[[end]]]
        for _ in range(len(lanes) - 1):
            is_left[[end, end ^ 1]] = False
            here = ends[end ^ 1]
            near = nearest_left(here)
            choice, way = self._shortest_way(here, ends[near])
            end = int(near[choice])
            parts.append(way)
        return np.concatenate([*parts, ends[[end ^ 1]]])

    def _shortest_way(self, start: Floats, goals: Floats) -> tuple[int, Floats]:
        """Of (goals, 2), nearest first: the index of the one with the shortest way, and that."""
        best_m = inf
        best = None
        for index, goal in enumerate(goals):
            if np.hypot(*(goal - start)) >= best_m:
                break
            way = self._planner.way(start, goal, t_s=None)
            assert way is not None, "the lanes of one space are connected"
            if (length_m := step_lengths_m(way).sum()) < best_m:
                best_m = length_m
                best = (index, way)
        assert best is not None
        return best


def _rooms(floor: Floor) -> list[Polygon]:
    """The walkable area, cut at doors, narrow openings and the borders of named rooms."""
    every_door = frozenset(range(len(floor.spec.doors)))
    area = floor.walkable(WALKER_CLEARANCE_M, every_door)
    wide = area.buffer(-_EXTRA_CLEARANCE_M, join_style="mitre")
    # A hair more than was taken off, so that no sliver is left along the walls.
    narrow = area.difference(wide.buffer(1.01 * _EXTRA_CLEARANCE_M, join_style="mitre"))
    aisles = [part for part in shapely.get_parts(narrow) if part.area >= _LEAST_AISLE_M2]
    parts = shapely.get_parts([wide, *aisles])
    if floor.rooms:
        named = np.array(list(floor.rooms.values()))
        part, room = shapely.STRtree(named).query(parts, "intersects")
        within = shapely.intersection(parts[part], named[room])
        parts = shapely.get_parts([*within, *shapely.difference(parts, shapely.union_all(named))])
    is_area: Bools = shapely.area(parts).round(_DECIMALS) > 0
    return list(parts[is_area])


def _lanes(room: Polygon, spacing_m: float) -> Floats:
    """(lanes, 2 ends, 2): evenly spread across a room, along its longer side."""
    corner, first, _, second = shapely.get_coordinates(shapely.oriented_envelope(room))[:4]
    across, along = sorted([first - corner, second - corner], key=lambda side: np.hypot(*side))
    width_m = np.hypot(*across) + 2 * (WALKER_CLEARANCE_M + _EXTRA_CLEARANCE_M)
    count = max(round(width_m / spacing_m), 1)
    starts = corner + np.outer((np.arange(count) + 0.5) / count, across)
    lines = shapely.linestrings(np.stack([starts, starts + along], axis=1))
    lanes = shapely.get_parts(shapely.intersection(lines, room))
    lanes = lanes[shapely.length(lanes) > 0]
    ends = [shapely.get_coordinates(shapely.get_point(lanes, end)) for end in (0, -1)]
    return np.stack(ends, axis=1)
