"""Telling a drawing's doors from its walls, and finding where else one room ends at another.

A door may be drawn on the walls' own layer, and only the walls can show whether a symbol is a
door. So whatever may be a door is first lifted off the walls. What then proves to be none, such as
a curved wall, is put back.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import shapely

from ....sim.base.arrays import Bools, Ints
from ..drawing import Drawing, Role
from ..geometry.gaps import WIDEST_DOORWAY_M, Gap, WallFaces
from ..geometry.primitives import as_xy
from ..geometry.walls import Masonry, find_masonry
from ..shapes import PlanShapes, wall_lines
from .leaves import GapContents, doors_over_walls, loose_leaves
from .strokes import Doorway, Strokes
from .swings import Swing, find_swings, swing_doors

_DOORWAY_M = (0.55, 1.3)  # a bare gap of such a width is made for a door
_WIDEST_PAIR_M = 1.9  # between two jambs, for a pair of doors
_SAME_DOOR_M = 0.3  # between the middle of one and the line of another
_SYMBOL_REACH_M = 1.3  # from a doorway to the farthest line of its symbol
_JAMB_REACH_M = 0.3
_NO_STROKES = np.empty(0, int)


class Openings(NamedTuple):
    """A drawing's walls, and the ways through them.

    Attributes:
        masonry: The walls, without the symbols of doors.
        doors: The doors.
        thresholds: Lines across the gaps at which a room ends: windows, doorways and arches.
    """

    masonry: Masonry
    doors: list[Doorway]
    thresholds: list[shapely.LineString]


def find_openings(
    shapes: PlanShapes, drawing: Drawing, max_thickness_m: float, read_doors: bool
) -> Openings:
    """Sorts the lines of a drawing. Without `read_doors`, all on the chosen layers are walls."""
    strokes = Strokes(drawing)

    def masonry_without(is_door: Bools) -> Masonry:
        is_wall = np.zeros(len(drawing.lines_m), bool)
        is_wall[strokes.index] = strokes.is_chosen & ~is_door
        return find_masonry(replace(shapes, lines=wall_lines(drawing, is_wall)), max_thickness_m)

    is_lifted = np.zeros(len(strokes.index), bool)
    if not read_doors:
        masonry = masonry_without(is_lifted)
        gaps = WallFaces(masonry.spaces).find_gaps()
        return Openings(masonry, [], _thresholds(gaps, [], strokes))

    swings = find_swings(strokes)
    leaves = _away_from_swings(loose_leaves(strokes), swings, strokes)
    is_named = (strokes.roles == Role.DOOR) & (strokes.lengths_m <= WIDEST_DOORWAY_M)
    is_lifted = _mark([*leaves, *(swing.strokes for swing in swings)], strokes) | is_named
    is_lifted &= strokes.is_chosen
    masonry = masonry_without(is_lifted)
    doors, gaps = _find_doors(masonry, is_lifted, swings, strokes)

    is_door = _mark([door.strokes for door in doors], strokes)
    is_door |= _mark([leaf for leaf in leaves if is_door[leaf].any()], strokes)
    is_door |= is_named & _is_near(doors, strokes)
    if (is_lifted & ~is_door).any():
        is_lifted &= is_door
        masonry = masonry_without(is_lifted)
        swings = [
            swing
            for swing in swings
            if (is_lifted | ~strokes.is_chosen)[swing.strokes[0]]  # else it is a wall again
        ]
        doors, gaps = _find_doors(masonry, is_lifted, swings, strokes)
    doors = doors or _bare_doorways(gaps, strokes)
    return Openings(masonry, doors, _thresholds(gaps, doors, strokes))


def _find_doors(
    masonry: Masonry, is_lifted: Bools, swings: list[Swing], strokes: Strokes
) -> tuple[list[Doorway], list[Gap]]:
    """A swing says most about a door, so other symbols count only where there is none."""
    faces = WallFaces(masonry.spaces)
    gaps = faces.find_gaps()
    doors = swing_doors(swings, faces, gaps)
    is_free = (is_lifted | ~strokes.is_chosen) & ~_mark([door.strokes for door in doors], strokes)
    empty = [
        gap for gap, has_door in zip(gaps, _has_door(gaps, doors), strict=True) if not has_door
    ]
    doors += filter(None, (GapContents(gap, strokes, is_free).door() for gap in empty))
    is_free &= ~_is_near(doors, strokes, _JAMB_REACH_M)
    doors += doors_over_walls(strokes, is_free, faces, empty)
    return _merge_repeats(doors), gaps


def _merge_repeats(doors: list[Doorway]) -> list[Doorway]:
    """Each leaf of a double door gives it, and so do both swings of one that opens both ways."""
    lines = np.array([door.line for door in doors], object)
    later, earlier = shapely.STRtree(lines).query(
        shapely.centroid(lines), "dwithin", distance=_SAME_DOOR_M / 2
    )
    kept = dict(enumerate(doors))
    for repeat, first in zip(later.tolist(), earlier.tolist(), strict=True):
        if first < repeat and first in kept and repeat in kept:
            strokes = np.append(kept[first].strokes, kept.pop(repeat).strokes)
            kept[first] = kept[first]._replace(strokes=strokes)
    return list(kept.values())


def _away_from_swings(leaves: list[Ints], swings: list[Swing], strokes: Strokes) -> list[Ints]:
    """The short wall on which a swing hangs looks like a leaf, but the swing needs it there."""
    points = [(swing.arc.centre, *swing.arc.points[[0, -1]]) for swing in swings]
    corners = shapely.points(as_xy(np.array(points, complex).ravel()))
    _, nearby = strokes.tree.query(corners, "dwithin", distance=_JAMB_REACH_M)
    is_nearby = _mark([nearby], strokes)
    return [leaf for leaf in leaves if not is_nearby[leaf].any()]


def _bare_doorways(gaps: list[Gap], strokes: Strokes) -> list[Doorway]:
    """In a drawing that shows no door at all, each empty gap of a door's width has one."""
    return [
        Doorway(gap.start, gap.end, True, _NO_STROKES)
        for gap in gaps
        if gap.width_m >= _DOORWAY_M[0] and _is_doorway(gap) and not _is_glazed(gap, strokes)
    ]


def _thresholds(
    gaps: list[Gap], doors: list[Doorway], strokes: Strokes
) -> list[shapely.LineString]:
    return [
        gap.line
        for gap, has_door in zip(gaps, _has_door(gaps, doors), strict=True)
        if has_door or _is_doorway(gap) or (gap.has_two_jambs and _is_glazed(gap, strokes))
    ]


def _is_doorway(gap: Gap) -> bool:
    widest_m = _WIDEST_PAIR_M if gap.has_two_jambs else _DOORWAY_M[1]
    return gap.width_m <= widest_m and not gap.is_between_pilasters


def _is_glazed(gap: Gap, strokes: Strokes) -> bool:
    return GapContents(gap, strokes, ~strokes.is_chosen).is_glazed()


def _has_door(gaps: list[Gap], doors: list[Doorway]) -> Bools:
    middles = shapely.centroid(np.array([door.line for door in doors], object))
    tree = shapely.STRtree([gap.line for gap in gaps])
    _, filled = tree.query(middles, "dwithin", distance=_SAME_DOOR_M / 2)
    return np.isin(np.arange(len(gaps)), filled)


def _is_near(doors: list[Doorway], strokes: Strokes, reach_m: float = _SYMBOL_REACH_M) -> Bools:
    lines = np.array([door.line for door in doors], object)
    _, nearby = strokes.tree.query(lines, "dwithin", distance=reach_m)
    return _mark([nearby], strokes)


def _mark(groups: list[Ints], strokes: Strokes) -> Bools:
    """(strokes,) Which are in any of the groups."""
    is_member = np.zeros(len(strokes.index), bool)
    is_member[np.concatenate([_NO_STROKES, *groups])] = True
    return is_member
