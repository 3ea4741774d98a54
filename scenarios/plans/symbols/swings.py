"""Doors that are drawn with a swing: an arc about the hinge, from the shut leaf to the open one."""

from typing import NamedTuple

import numpy as np
import shapely
from scipy.spatial import KDTree

from ....sim.base.arrays import Ints
from ..drawing import Role
from ..geometry.gaps import Gap, WallFaces
from ..geometry.primitives import as_xy, line_through
from .arcs import USUAL_LEAF_M, Arc, find_arcs, find_chords
from .strokes import LEAF_THICKNESS_M, TOUCH_M, Doorway, Strokes

_LEAF_SHARE = 0.75  # of the radius
_NARROWEST_DOOR_M = 0.5
_CONCENTRIC_M = 0.03
_WALL_THICKNESS_M = (0.06, 0.6)  # between the two faces of a curved wall
_BOTH_WAYS_RAD = np.radians(150)  # so wide a swing may be shut in its middle
_TIPS_MEET_M = 0.12
_IN_LINE = np.cos(np.radians(15))
_FRAME_M = 0.2  # from a hinge or a shut leaf's tip to the wall, with a frame between
_SIDE_PANEL_M = 0.6  # the same, if the name of its layer or block says that it is a door
_ON_WALL_M = 0.15
_RIGHT_ANGLE_RAD = np.radians([85, 95])


class Swing(NamedTuple):
    """An arc that may be a door's, with the lines from its centre to its ends.

    Attributes:
        arc: Its centre is the hinge.
        strokes: The indices of the arc's lines, and of those of its leaves.
        has_leaf: Whether there is a leaf at the first end, and at the last.
        is_named: Its layer or block is named as a door's.
    """

    arc: Arc
    strokes: Ints
    has_leaf: tuple[bool, bool]
    is_named: bool


class _Position(NamedTuple):
    """Where a swing's leaf may be when it is shut."""

    swing: Swing
    tip: complex
    has_leaf_elsewhere: bool


def find_swings(strokes: Strokes) -> list[Swing]:
    """The arcs of a door's size, but for those of windows and the faces of curved walls."""
    on_walls = _without_concentric(find_arcs(strokes.xy[strokes.is_chosen]))
    elsewhere = find_arcs(strokes.xy[~strokes.is_chosen & (strokes.roles != Role.WINDOW)])
    chords = find_chords(strokes.xy[strokes.roles != Role.WINDOW])
    swings = []
    for arc in [*on_walls, *elsewhere, *chords]:
        curve = strokes.along(line_through(*arc.points), TOUCH_M)
        first, last = (
            strokes.leaf_between(arc.centre, tip, _LEAF_SHARE) for tip in arc.points[[0, -1]]
        )
        is_named = bool((strokes.roles[curve] == Role.DOOR).any())
        has_leaf = (bool(len(first)), bool(len(last)))
        if arc.is_chord and all(has_leaf) and not is_named:
            continue  # a triangle, such as a wall across a corner
        swings.append(Swing(arc, np.concatenate([curve, first, last]), has_leaf, is_named))
    return swings


def swing_doors(swings: list[Swing], faces: WallFaces, gaps: list[Gap]) -> list[Doorway]:
    """The doors of those swings whose leaf, when shut, fills a gap or lies in a wall."""
    gap_tree = shapely.STRtree([gap.line for gap in gaps])
    in_gaps: dict[Gap, list[_Position]] = {}
    others = []
    for swing in swings:
        hinge = shapely.Point(as_xy(swing.arc.centre))
        nearby = np.sort(gap_tree.query(hinge, "dwithin", distance=_SIDE_PANEL_M))
        fits = [
            (position, gaps[index])
            for position in _positions(swing)
            for index in nearby
            if _fills(position, gaps[index])
        ]
        if fits:
            position, gap = max(fits, key=lambda fit: fit[0].has_leaf_elsewhere)
            in_gaps.setdefault(gap, []).append(position)
        elif swing.is_named or not swing.arc.is_chord:
            others.append(swing)
    doors = [door for gap, shut in in_gaps.items() for door in _doors_in_gap(gap, shut)]
    doors += _doors_without_gaps(others, faces)
    return [door for door in doors if abs(door.end - door.start) >= _NARROWEST_DOOR_M]


def _without_concentric(arcs: list[Arc]) -> list[Arc]:
    centres = as_xy(np.array([arc.centre for arc in arcs], complex))
    thinnest_m, thickest_m = _WALL_THICKNESS_M
    faces = set()
    for i, j in KDTree(centres).query_pairs(_CONCENTRIC_M):
        if thinnest_m <= abs(arcs[i].radius_m - arcs[j].radius_m) <= thickest_m:
            faces |= {i, j}
    return [arc for i, arc in enumerate(arcs) if i not in faces]


def _positions(swing: Swing) -> list[_Position]:
    arc = swing.arc
    at_first, at_last = swing.has_leaf
    positions = [
        _Position(swing, arc.points[0], at_last),
        _Position(swing, arc.points[-1], at_first),
    ]
    if arc.sweep_rad >= _BOTH_WAYS_RAD:
        outward = (arc.points - arc.centre).mean()
        middle = arc.centre + arc.radius_m * outward / abs(outward)
        positions.append(_Position(swing, middle, at_first or at_last))
    return positions


def _fills(position: _Position, gap: Gap) -> bool:
    """Whether the shut leaf lies in the gap. A nameless arc must also look like a door there."""
    swing = position.swing
    hinge, tip = local = gap.to_local(np.array([swing.arc.centre, position.tip]))
    is_in_line = abs((tip - hinge).real) >= _IN_LINE * abs(tip - hinge)
    is_in_wall = np.abs(local.imag).max() <= gap.thickness_m / 2 + _FRAME_M
    is_within = local.real.min() >= -_FRAME_M and local.real.max() <= gap.width_m + _FRAME_M
    if not (is_in_line and is_in_wall and is_within):
        return False
    hangs_on_jamb = min(hinge.real, gap.width_m - hinge.real) <= _FRAME_M
    leaves_to_fill = gap.width_m / swing.arc.radius_m
    is_whole_or_half = abs(leaves_to_fill - min(round(leaves_to_fill), 2)) <= 1 - _LEAF_SHARE
    return swing.is_named or position.has_leaf_elsewhere or (hangs_on_jamb and is_whole_or_half)


def _doors_in_gap(gap: Gap, shut: list[_Position]) -> list[Doorway]:
    """Leaves that meet are one door, and it takes in any frame up to the jambs."""
    stretches = [
        np.sort(gap.to_local(np.array([each.swing.arc.centre, each.tip])).real) for each in shut
    ]
    doors = []
    reached_m = -np.inf
    for index in np.argsort([low_m for low_m, _ in stretches]):
        low_m, high_m = stretches[index]
        start = gap.point_at(low_m if low_m > _FRAME_M else 0)
        strokes = shut[index].swing.strokes
        if low_m <= reached_m + _TIPS_MEET_M:
            start = doors[-1].start
            strokes = np.append(doors.pop().strokes, strokes)
        reached_m = max(reached_m, high_m)
        end = gap.point_at(reached_m if reached_m < gap.width_m - _FRAME_M else gap.width_m)
        doors.append(Doorway(start, end, True, strokes))
    return doors


def _doors_without_gaps(swings: list[Swing], faces: WallFaces) -> list[Doorway]:
    """Doors across a passage, and doors over a wall that is drawn unbroken."""
    positions = [position for swing in swings for position in _positions(swing)[:2]]
    tips = as_xy(np.array([position.tip for position in positions], complex))
    meeting = KDTree(tips).query_ball_point(tips, _TIPS_MEET_M)
    doors = []
    for first in range(0, len(positions), 2):
        found = []
        for index in (first, first + 1):
            position = positions[index]
            partners = [positions[other] for other in meeting[index]]
            if door := _door_at(position, partners, faces):
                found.append((door, position.has_leaf_elsewhere))
        if len(found) > 1:  # in a corner; if both ends look alike, it is a shower or a niche
            found = [(door, True) for door, has_leaf in found if has_leaf]
        if len(found) > 1:
            found = [(door, True) for door, _ in found if door.is_in_gap]
        if len(found) == 1:
            doors.append(found[0][0])
    return doors


def _is_usual(arc: Arc) -> bool:
    """Whether it is a quarter circle of a door's width."""
    is_quarter = _RIGHT_ANGLE_RAD[0] <= arc.sweep_rad <= _RIGHT_ANGLE_RAD[1]
    return is_quarter and USUAL_LEAF_M[0] <= arc.radius_m <= USUAL_LEAF_M[1]


def _door_at(position: _Position, others: list[_Position], faces: WallFaces) -> Doorway | None:
    """The door that is shut in this position, with the other leaf if it is a double door."""
    swing = position.swing
    hinge = swing.arc.centre
    end = position.tip
    for other in others:
        turn = (other.swing.arc.centre - other.tip) / (position.tip - hinge)
        if turn.real >= _IN_LINE * abs(turn):
            end = other.swing.arc.centre
    hinge_m, middle_m, end_m = faces.distance_m(hinge, (hinge + end) / 2, end)
    is_on_wall = max(hinge_m, middle_m, end_m) <= _ON_WALL_M
    if not (swing.is_named or position.has_leaf_elsewhere or (is_on_wall and _is_usual(swing.arc))):
        return None
    if is_on_wall:
        return Doorway(hinge, end, False, swing.strokes)
    reach_m = _SIDE_PANEL_M if swing.is_named else _FRAME_M
    is_across = middle_m > max(hinge_m, end_m) + LEAF_THICKNESS_M
    if is_across and max(hinge_m, end_m) <= reach_m:
        return Doorway(hinge, end, True, swing.strokes)
    return None
