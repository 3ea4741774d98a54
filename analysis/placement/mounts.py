"""The places where an anchor may go, and the layouts that a rule of thumb would give."""

from collections.abc import Callable, Sequence

import numpy as np
import shapely

from ...sim.base.arrays import Floats, Ints
from ...sim.base.errors import InputError
from ...sim.base.subsampling import farthest_point_order
from ...sim.channel.anchor import Anchor
from ...sim.site.floor import Floor, lines_of
from ...sim.site.grid import free_nodes

_MOUNTS = 700  # on the walls of one level, and as many in the open; the surrogate tabulates each
_FEWEST_ON_WALLS = 8  # however small a level is
_MOST_GROWTH = 3.0  # of a table's side; its memory and time grow as the square
_OFF_WALL_M = 0.1  # an antenna's distance from the wall, which decides the side that it is on
_MOST_OFF_WALL_M = 0.5  # for a position that somebody has typed, or an anchor on a bracket
_LEAST_STEP_M = 0.25  # along a wall; nobody mounts more exactly
_DECIMALS = 2  # positions are given to the centimetre
_LEAST_LENGTH_M = 1e-9  # for a wall with a repeated corner

Pattern = Callable[[shapely.Polygon, int], Floats]
"""From a level's outline and a number of anchors, to their positions (anchors, 2)."""


class Mounts:
    """Candidate places for anchors. A layout is an array of indices among them.

    Args:
        floors: Each level's walls and open floor.
        on_walls: Whether to leave out the open floor, where an anchor hangs from the ceiling.

    Attributes:
        xy: (mounts, 2), in metres.
        level: (mounts,), in ascending order.
    """

    def __init__(self, floors: Sequence[Floor], on_walls: bool) -> None:
        from scipy.spatial import KDTree

        self._outlines = [floor.outline for floor in floors]
        area_each_m2 = area_per_point_m2(floors, _MOUNTS)
        by_level = [_mounts_on(floor, area_each_m2, on_walls) for floor in floors]
        self.xy = np.vstack(by_level)
        self.level = np.repeat(np.arange(len(floors)), [len(xy) for xy in by_level])
        self._trees = [KDTree(xy) for xy in by_level]

    def nearest(self, xy: Floats, level: Ints) -> Ints:
        """For points of (..., anchors, 2), the nearest mount on each one's `level` (anchors,)."""
        index = np.empty(xy.shape[:-1], int)
        for own in map(int, np.unique(level)):
            _, within_level = self._trees[own].query(xy[..., level == own, :])
            index[..., level == own] = np.searchsorted(self.level, own) + within_level
        return index

    def spread(self, pattern: Pattern, count: int, fixed_levels: Sequence[int] = ()) -> Ints:
        """The layout of so many anchors by a rule of thumb, which is applied to each level.

        Each level gets one anchor, and each further one goes where they have most floor to serve.

        Args:
            pattern: One of `RULES_OF_THUMB`.
            count: How many to place.
            fixed_levels: The level of each anchor that is there already.
        """
        areas_m2 = shapely.area(self._outlines)
        fixed = np.bincount(np.array(fixed_levels, int), minlength=len(areas_m2))
        added = np.zeros_like(fixed)
        for _ in range(count):
            total = fixed + added
            served_m2 = areas_m2 / np.maximum(total, 1)
            added[np.lexsort((-served_m2, total > 0))[0]] += 1
        xy = [pattern(self._outlines[level], added[level]) for level in np.flatnonzero(added)]
        return self.nearest(np.vstack(xy), np.repeat(np.arange(len(added)), added))


def are_on_walls(anchors: Sequence[Anchor], floors: Sequence[Floor]) -> bool:
    """Whether each of some anchors hangs on a wall of its level."""
    walls = [shapely.GeometryCollection(_wall_lines(floor)) for floor in floors]
    return all(
        walls[int(anchor.place.level)].distance(shapely.Point(anchor.xy)) <= _MOST_OFF_WALL_M
        for anchor in anchors
    )


def area_per_point_m2(floors: Sequence[Floor], points_on_one_level: int) -> float:
    """The floor that each of a table's points stands for.

    The points of all levels grow as the root of their number, so a table of every point against
    every other grows in proportion to it.
    """
    growth = min(np.sqrt(len(floors)), _MOST_GROWTH)
    return float(sum(floor.outline.area for floor in floors) / (points_on_one_level * growth))


def _cell_centres(outline: shapely.Polygon, count: int) -> Floats:
    """The centres of so many equal cells, in rows."""
    low, high = np.reshape(outline.bounds, (2, 2))
    width_m, depth_m = high - low
    rows = int(np.clip(round(np.sqrt(count * depth_m / width_m)), 1, count))
    shares = [
        ((column + 0.5) / len(cells), (row + 0.5) / rows)
        for row, cells in enumerate(np.array_split(np.arange(count), rows))
        for column in range(len(cells))
    ]
    return low + np.array(shares) * (high - low)


def _round_the_outline(outline: shapely.Polygon, count: int) -> Floats:
    """So many points, equally far apart."""
    shares = np.arange(count) / count
    points = shapely.line_interpolate_point(outline.exterior, shares, normalized=True)
    return shapely.get_coordinates(points)


RULES_OF_THUMB: dict[str, Pattern] = {
    "even grid": _cell_centres,
    "perimeter ring": _round_the_outline,
}
"""By name, how one would lay out a level without a search."""


def _mounts_on(floor: Floor, area_each_m2: float, on_walls: bool) -> Floats:
    xy = _beside_walls(floor, max(round(floor.outline.area / area_each_m2), _FEWEST_ON_WALLS))
    if not on_walls:
        xy = np.vstack([xy, free_nodes(floor, np.sqrt(area_each_m2))])
    if not len(xy):
        raise InputError("there is nowhere to mount an anchor. Is the plan in metres?")
    return xy.round(_DECIMALS)


def _wall_lines(floor: Floor) -> list[shapely.LineString]:
    return [*lines_of(floor.faces(frozenset())), *shapely.get_rings(floor.outline)]


def _beside_walls(floor: Floor, count: int) -> Floats:
    """Up to so many well-spread points just off each side of the walls and the outline."""
    lines = _wall_lines(floor)
    step_m = max(shapely.length(lines).sum() / (2 * count), _LEAST_STEP_M)
    corners, line = shapely.get_coordinates(shapely.segmentize(lines, step_m), return_index=True)
    same_line = line[:-1] == line[1:]
    start = corners[:-1][same_line]
    end = corners[1:][same_line]

    dx, dy = (end - start).T
    length_m = np.hypot(dx, dy) + _LEAST_LENGTH_M
    aside = _OFF_WALL_M * np.column_stack([-dy, dx]) / length_m[:, None]
    middle = (start + end) / 2
    points = np.vstack([middle + aside, middle - aside])
    points = np.unique(points[floor.is_free(points, _OFF_WALL_M / 2)].round(_DECIMALS), axis=0)
    return points[farthest_point_order(points, count)] if len(points) else points
