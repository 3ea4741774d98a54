"""The nodes of a survey on a grid or at listed points, and the time to get from one to the next."""

from collections.abc import Sequence

import numpy as np

from ...base.arrays import Floats
from ...base.errors import InputError
from ...motion.trips import ALL_MEANS, Spot, TripPlanner
from ...motion.waypoints import levels_of
from ...recording.pace import step_lengths_m
from ...recording.places import FIRST_LEVEL, Places
from ...recording.recording import POSITION_DECIMALS
from ...site.grid import free_nodes
from ...site.level_spec import STAIRS_SPEED_MPS
from ...site.levels import Levels
from .budget import finest_spacing_m, widest_spacing_m
from .spec import HOUR_S, SurveySpec

SPEED_BETWEEN_NODES_MPS = 1.0


def listed_nodes(spec: SurveySpec, levels: Levels) -> Places:
    """The survey's `points`, in their order."""
    assert spec.points is not None
    first_level = FIRST_LEVEL if len(levels) == 1 else None
    level = np.array(levels_of(spec.points, levels, first_level, ("survey", "points")))
    xy = np.array([point[:2] for point in spec.points]).round(POSITION_DECIMALS)
    return Places(xy, spec.height_m, level, levels.elevation_m[level])


def grid_nodes(spec: SurveySpec, levels: Levels) -> Places:
    """The nodes of each level's grid, in the order of the visit.

    Raises:
        InputError: If there are too many, or a level has none.
    """

    def duration_s(spacing_m: float) -> float:
        xy = np.concatenate(_grids(spec, levels, spacing_m))
        return len(xy) * spec.node_time_s + step_lengths_m(xy).sum() / SPEED_BETWEEN_NODES_MPS

    if spec.hours:
        spec.check_node_count(spec.hours * HOUR_S / spec.node_time_s)
        spacing_m = finest_spacing_m(duration_s, spec.hours * HOUR_S, widest_spacing_m(levels))
        remedy = "Allow more hours, or take fewer samples."
    else:
        assert spec.spacing_m is not None
        spacing_m = spec.spacing_m
        remedy = "Narrow the spacing."
    grids = _grids(spec, levels, spacing_m)
    for level, grid in zip(levels, grids, strict=True):
        if not len(grid):
            where = f'level "{level.name}"' if len(levels) > 1 else "the floor"
            raise InputError(f"no node of this grid falls on {where}. {remedy}", spec.effort_key)
    return places_on_levels(grids, range(len(levels)), spec.height_m, levels)


def places_on_levels(
    parts: Sequence[Floats], part_level: Sequence[int], height_m: float, levels: Levels
) -> Places:
    """Arrays of (points, 2), each on the level with its own index, one after another."""
    level = np.repeat(part_level, list(map(len, parts)))
    return Places(np.concatenate(parts), height_m, level, levels.elevation_m[level])


def walking_times_s(stands: Places, trips: TripPlanner) -> Floats:
    """(nodes,), how long the surveyor takes to reach each place from the one before.

    Within a level that is the straight line. To another it is the quickest trip or, where no
    stairs or lift lead there, the straight line and a climb at the speed of stairs.
    """
    level = np.asarray(stands.level)
    walks_s = np.append(0.0, step_lengths_m(stands.xy)) / SPEED_BETWEEN_NODES_MPS
    for row in np.flatnonzero(np.diff(level)) + 1:
        start, goal = (Spot(tuple(stands.xy[i].tolist()), int(level[i])) for i in (row - 1, row))
        if trip := trips.quickest(start, goal, ALL_MEANS, SPEED_BETWEEN_NODES_MPS, t_s=0.0):
            walks_s[row] = trip.duration_s
        else:
            rise_m = trips.levels[goal.level].elevation_m - trips.levels[start.level].elevation_m
            walks_s[row] += abs(rise_m) / STAIRS_SPEED_MPS
    return walks_s


def _grids(spec: SurveySpec, levels: Levels, spacing_m: float) -> list[Floats]:
    """Each level's (nodes, 2)."""
    if not spec.hours:  # hours have been checked, and their search may overshoot
        spec.check_node_count(sum(floor.outline.area for floor in levels.floors) / spacing_m**2)
    return [free_nodes(floor, spacing_m) for floor in levels.floors]
