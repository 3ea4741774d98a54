"""Doors that are drawn without a swing: as a leaf, as sliding panels, or as anything so named."""

import numpy as np
import shapely

from ....sim.base.arrays import Bools, Ints
from ..drawing import Role
from ..geometry.gaps import WIDEST_DOORWAY_M, Gap, WallFaces
from ..geometry.primitives import Complexes, as_complex, box_sides_m, grow, polygons_of
from .strokes import LEAF_THICKNESS_M, TOUCH_M, Doorway, Strokes

_LEAF_M = (0.5, 1.6)
_LEAF_FIT = 0.15  # a leaf is as long as its share of the gap, give or take this share
_WHOLE = 0.9  # of a length
_PARALLEL = np.cos(np.radians(8))
_SQUARE = np.sin(np.radians(10))
_HINGE_REACH_M = 0.15  # from the face of the wall
_THICKEST_WALL_M = 0.5
_FREE_M = 0.02  # round the tip of a leaf
_PANEL_TIP_SHARES = (0.15, 0.85)  # of a gap's width; a window's frame ends nearer to the jambs
_FOLD_M = 0.5  # how far the leaves of a folding door stand out
_LEAST_COVER = 0.45  # of a gap's width, as by a sliding door that is half open
_COVER_PROBES = np.linspace(0.025, 0.975, 20)
_DEEPEST_SYMBOL_M = 0.5
_NEXT_TO_GAP_M = 0.3


def loose_leaves(strokes: Strokes) -> list[Ints]:
    """On the walls' layers, each line or thin rectangle of a leaf's length that has a free end."""
    shortest_m, longest_m = _LEAF_M
    fits = (strokes.lengths_m >= shortest_m) & (strokes.lengths_m <= longest_m)
    candidates = np.flatnonzero(strokes.is_chosen & fits)
    owner = candidates.repeat(2)
    tips = shapely.points(strokes.xy[candidates].reshape(-1, 2))
    tip, other = strokes.tree.query(tips, "dwithin", distance=_FREE_M)
    far_ends_m = shapely.distance(
        shapely.points(strokes.xy[other]), strokes.lines[owner[tip], None]
    )
    leads_away = strokes.is_chosen[other] & (far_ends_m.max(axis=1) > LEAF_THICKNESS_M)
    free = np.unique(np.delete(owner, tip[leads_away]))
    return [
        strokes.leaf_between(strokes.ends[index, 0], strokes.ends[index, 1], _WHOLE)
        for index in free
        if not _is_face(index, strokes)
    ]


def _is_face(index: int, strokes: Strokes) -> bool:
    """Whether a line has a twin beside it, as the face of a wall has even if its end is open."""
    others = strokes.along(strokes.lines[index], _THICKEST_WALL_M)
    start, end = strokes.ends[index]
    length_m = strokes.lengths_m[index]
    local: Complexes = np.sort((strokes.ends[others] - start) * length_m / (end - start))
    is_beside = np.abs(local.imag).min(axis=1) > LEAF_THICKNESS_M
    is_parallel = np.ptp(local.imag, axis=1) <= _FREE_M
    ends_alike = (np.abs(local.real - [0, length_m]) <= _FREE_M).all(axis=1)
    return bool((strokes.is_chosen[others] & is_beside & is_parallel & ends_alike).any())


class GapContents:
    """What is drawn in and about a gap.

    Args:
        gap: The gap.
        strokes: The drawing's lines.
        is_free: (strokes,) Which of them are not yet known to be a wall's or another door's.
    """

    def __init__(self, gap: Gap, strokes: Strokes, is_free: Bools) -> None:
        self._gap = gap
        self._strokes = strokes
        nearby = strokes.near(gap.line, gap.thickness_m / 2 + _FOLD_M)
        self._index = nearby[is_free[nearby]]
        self._ends = gap.to_local(strokes.ends[self._index])
        self._roles = strokes.roles[self._index]
        self._lengths_m = strokes.lengths_m[self._index]
        self._is_chosen = strokes.is_chosen[self._index]
        self._cosines = np.abs(np.diff(self._ends.real)[:, 0]) / self._lengths_m
        self._beside_wall_m = np.abs(self._ends.imag).max(axis=1) - gap.thickness_m / 2
        self._is_pane = (self._cosines >= _PARALLEL) & (self._beside_wall_m <= LEAF_THICKNESS_M)

    def is_glazed(self) -> bool:
        """Whether lines run from jamb to jamb, as those of a window, a sill or a lintel do."""
        return self._cover(self._is_pane) >= _WHOLE

    def door(self) -> Doorway | None:
        """The door that fills the gap, if one is drawn."""
        if self._gap.width_m < _LEAF_M[0] or not len(self._index):
            return None
        if self._cover(self._is_pane & (self._roles == Role.WINDOW)) >= _WHOLE:
            return None
        for find in (self._named, self._sliding_panels, self._open_leaves):
            if (found := find()).any():
                return Doorway(self._gap.start, self._gap.end, True, self._index[found])
        return None

    def _cover(self, which: Bools) -> float:
        """The share of the gap's width that these strokes lie beside."""
        low_m, high_m = np.sort(self._ends.real[which]).T[..., None]
        probes_m = _COVER_PROBES * self._gap.width_m
        return float(((low_m <= probes_m) & (probes_m <= high_m)).any(axis=0).mean())

    def _named(self) -> Bools:
        is_named = (self._roles == Role.DOOR) & (self._beside_wall_m <= _FOLD_M)
        touches_wall = np.abs(self._ends.imag).min(axis=1) <= self._gap.thickness_m / 2 + _FREE_M
        is_in_gap = (is_named & (touches_wall | self._is_pane)).any()
        return is_named & is_in_gap & (self._cover(is_named) >= _LEAST_COVER)

    def _sliding_panels(self) -> Bools:
        """Thin rectangles that end in mid-gap. A window's panes go on beyond a mullion."""
        is_panel = self._is_pane & (self._lengths_m >= _LEAF_M[0])
        is_edge = (self._cosines <= _SQUARE) & (self._lengths_m <= LEAF_THICKNESS_M)
        tips = self._ends[is_panel].ravel()
        owner = np.flatnonzero(is_panel).repeat(2)
        low_m, high_m = np.multiply(_PANEL_TIP_SHARES, self._gap.width_m)
        is_tip = (tips.real > low_m) & (tips.real < high_m)
        has_edge = (np.abs(tips[:, None] - self._ends[is_edge].ravel()) <= TOUCH_M).any(axis=1)
        is_tip &= has_edge
        in_line = np.abs(tips.imag[:, None] - tips.imag) <= TOUCH_M
        is_close = np.abs(tips[:, None] - tips) <= 2 * LEAF_THICKNESS_M
        outward = np.sign(2 * tips.real - self._ends.real[owner].sum(axis=1))
        faces_other = outward[:, None] != outward
        is_tip &= ~(in_line & is_close & faces_other).any(axis=1)
        # Among the walls, a single thin rectangle is as likely a screen of glass.
        least = 2 if self._is_chosen[owner[is_tip]].any() else 1
        found = np.zeros_like(is_panel)
        found[owner[has_edge]] = len(np.unique(outward[is_tip])) >= least
        return found

    def _open_leaves(self) -> Bools:
        """A line from a jamb that is as long as the gap is wide, or one of half that from each."""
        gap = self._gap
        is_open = (self._cosines < _PARALLEL) & (self._lengths_m >= _LEAF_M[0])
        is_open &= self._lengths_m <= _LEAF_M[1]
        if self.is_glazed():
            is_open &= self._roles == Role.DOOR
        if gap.thickness_m <= LEAF_THICKNESS_M:  # where walls are single lines, it may be one
            is_open &= ~self._is_chosen | (self._cosines > _SQUARE)
        reach_m = gap.thickness_m / 2 + _HINGE_REACH_M
        at_start, at_end = (
            is_open & (np.abs(self._ends - jamb).min(axis=1) <= reach_m)
            for jamb in (0, gap.width_m)
        )
        is_half = np.abs(2 * self._lengths_m / gap.width_m - 1) <= _LEAF_FIT
        if (at_start & is_half).any() and (at_end & is_half).any():
            return (at_start | at_end) & is_half
        return (at_start | at_end) & (np.abs(self._lengths_m / gap.width_m - 1) <= _LEAF_FIT)


def doors_over_walls(
    strokes: Strokes, is_free: Bools, faces: WallFaces, gaps: list[Gap]
) -> list[Doorway]:
    """Slender symbols, named as doors, that lie on a wall or reach from one wall to another.

    One that lies next to a gap of its own length is a sliding door, drawn open.
    """
    named = np.flatnonzero(is_free & (strokes.roles == Role.DOOR))
    symbols = polygons_of(shapely.union_all(grow(strokes.lines[named], _FREE_M)))
    depths_m, lengths_m = box_sides_m(symbols)
    fits = (depths_m <= _DEEPEST_SYMBOL_M) & (lengths_m >= _LEAF_M[0])
    fits &= lengths_m <= WIDEST_DOORWAY_M
    gap_tree = shapely.STRtree([gap.line for gap in gaps])
    doors = []
    for symbol, depth_m in zip(symbols[fits], depths_m[fits], strict=True):
        start, end = _long_axis(symbol)
        own = np.intersect1d(strokes.near(symbol, 0), named)
        beside = [
            gaps[index]
            for index in gap_tree.query(symbol, "dwithin", distance=_NEXT_TO_GAP_M)
            if _is_as_long(gaps[index], start, end)
        ]
        start_m, middle_m, end_m = faces.distance_m(start, (start + end) / 2, end)
        if beside:
            doors.append(Doorway(beside[0].start, beside[0].end, True, own))
        elif max(start_m, end_m) <= depth_m / 2 + LEAF_THICKNESS_M:
            doors.append(Doorway(start, end, middle_m > depth_m / 2 + LEAF_THICKNESS_M, own))
    return doors


def _is_as_long(gap: Gap, start: complex, end: complex) -> bool:
    along_m = float(np.ptp(gap.to_local(np.array([start, end])).real))
    return abs(along_m / gap.width_m - 1) <= 2 * _LEAF_FIT


def _long_axis(symbol: shapely.Polygon) -> tuple[complex, complex]:
    """Its ends, less what the symbol was grown by."""
    corners = as_complex(shapely.get_coordinates(shapely.oriented_envelope(symbol)))
    span = max(np.diff(corners[:3]), key=abs)
    half = span / 2 - _FREE_M * span / abs(span)
    middle = corners[:4].mean()
    return middle - half, middle + half
