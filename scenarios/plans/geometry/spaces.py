"""The spaces within an outline, and which of them are outdoors if the outline is a guess."""

from typing import Any, NamedTuple

import numpy as np
import shapely
from shapely import Polygon

from .gaps import WIDEST_DOORWAY_M
from .primitives import as_lines, grow, polygons_of, segments_of

_CRACK_M = 0.04  # half the width of a crack that does not join two spaces
_STRAIGHT_M = 0.01
_ON_WALL_M = 0.3  # an outline that is so near to a wall follows it
_WIDEST_FRONT_M = 12.0  # of glass or a gate that is not drawn
_NARROWS_M = 1.5
_SMALLEST_OUTDOORS_M2 = 2.0


class Spaces(NamedTuple):
    """The parts into which walls divide an outline, up to the walls' centre lines.

    Attributes:
        indoors: Polygons.
        outdoors: The polygons that are open to the outside.
    """

    indoors: np.ndarray
    outdoors: np.ndarray


def find_spaces(outline: Polygon, walls: np.ndarray, thresholds: np.ndarray) -> Spaces:
    """Divides an outline along walls, and along the thresholds in their gaps (both LineStrings).

    A space is outdoors if its side of the outline is more open than walled, as that of a yard is.
    An opening that begins at the free end of a wall counts as walled: it is a window or a gate.
    """
    barriers = as_lines(segments_of(np.concatenate([walls, thresholds])))
    cores = polygons_of(outline.difference(shapely.union_all(grow(barriers, _CRACK_M))))
    open_sides = _open_sides(outline, barriers, as_lines(segments_of(walls)))
    is_outdoors = np.zeros(len(cores), bool)
    for index in np.flatnonzero(shapely.dwithin(cores, open_sides, _CRACK_M)):
        reach = grow(cores[index], _ON_WALL_M)
        open_m = open_sides.intersection(reach).length
        is_outdoors[index] = open_m > outline.exterior.intersection(reach).length / 2
    sheltered = _behind_narrows(cores[is_outdoors], open_sides)
    indoors = _up_to_walls(np.concatenate([cores[~is_outdoors], sheltered]), outline)
    outdoors = shapely.difference(cores[is_outdoors], shapely.union_all(sheltered))
    outdoors = polygons_of(outdoors)
    outdoors = outdoors[shapely.dwithin(outdoors, open_sides, _CRACK_M)]
    if shapely.area(outdoors).max(initial=0) < _SMALLEST_OUTDOORS_M2:
        return Spaces(indoors, np.empty(0, object))
    return Spaces(indoors, _up_to_walls(outdoors, outline))


def without_holes(area: Any) -> list[Polygon]:
    """An area as polygons that have no holes. It is cut from north to south through each hole."""
    whole = []
    parts = list(polygons_of(area))
    while parts:
        part = parts.pop()
        if not part.interiors:
            whole.append(part)
            continue
        x = Polygon(part.interiors[0]).representative_point().x
        left, bottom, right, top = part.bounds
        halves = shapely.box([left, x], bottom, [x, right], top)
        parts += list(polygons_of(shapely.intersection(part, halves)))
    return whole


def _up_to_walls(cores: np.ndarray, outline: Polygon) -> np.ndarray:
    """Spaces that keep `_CRACK_M` from the walls, grown back to them."""
    spaces = polygons_of(shapely.intersection(grow(cores, _CRACK_M), outline))
    return shapely.simplify(spaces, _STRAIGHT_M)


def _behind_narrows(spaces: np.ndarray, open_sides: Any) -> np.ndarray:
    """The parts of outdoor spaces that only a doorway leads to, though it has no clear jambs."""
    cores = polygons_of(grow(spaces, -_NARROWS_M / 2))
    parts = grow(cores[shapely.area(cores) >= _SMALLEST_OUTDOORS_M2], _NARROWS_M / 2)
    parts = parts[~shapely.dwithin(parts, open_sides, _CRACK_M)]
    return polygons_of(shapely.intersection(parts, shapely.union_all(spaces)))


def _open_sides(outline: Polygon, barriers: np.ndarray, walls: np.ndarray) -> Any:
    """The stretches of the outline that no wall stands for, as one shape."""
    rim = outline.exterior
    _, near_rim = shapely.STRtree(barriers).query(
        as_lines(segments_of(rim)), "dwithin", distance=_ON_WALL_M
    )
    walled = shapely.union_all(shapely.buffer(barriers[np.unique(near_rim)], _ON_WALL_M))
    stretches = shapely.get_parts(shapely.line_merge(rim.difference(walled)))
    tips = np.asarray(shapely.points(shapely.get_coordinates(walls)))
    tip, _ = shapely.STRtree(walls).query(tips, "dwithin", distance=_CRACK_M)
    free_ends = shapely.multipoints(tips[np.bincount(tip, minlength=len(tips)) == 1])
    is_front = shapely.dwithin(shapely.boundary(stretches), free_ends, 2 * _ON_WALL_M)
    is_front &= shapely.length(stretches) <= _WIDEST_FRONT_M
    is_doorway = shapely.length(stretches) <= WIDEST_DOORWAY_M
    return shapely.multilinestrings(stretches[~is_front & ~is_doorway])
