"""The gaps in walls: doorways, windows and passages. Points are complex numbers, in metres.

A jamb is the end of a wall, seen as a short side between two outer corners. A gap reaches from a
jamb straight on to whatever stands opposite.
"""

from typing import NamedTuple

import numpy as np
import shapely

from ....sim.base.arrays import Bools, Floats, Ints
from .primitives import Complexes, as_complex, as_lines, as_xy, line_through, segments_by_part
from .walls import PAD_M

WIDEST_DOORWAY_M = 2.6  # a double door; a wider gap needs a jamb on each side
_WIDEST_GAP_M = 12.0  # a row of windows, or a hangar's door
_THICKEST_JAMB_M = 0.85
_ROUGHNESS_M = 0.015  # of the walls' faces, where padded lines meet
_STRAIGHT_M = 0.003
_CORNER_TURN_RAD = np.radians([55, 125])
_OPPOSITE = np.cos(np.radians(25))
_THINNEST_PILASTER_M = 0.25
_CLEAR_OF_JAMB_M = 1e-3


class Gap(NamedTuple):
    """A gap in the line of a wall.

    Attributes:
        start: The middle of a jamb.
        end: Where the gap meets the opposite jamb, or the side of another wall.
        thickness_m: Of the wall at `start`.
        has_two_jambs: Whether `end` is on a jamb.
        is_between_pilasters: Its jambs may be no ends of walls, but the sides of piers or columns.
    """

    start: complex
    end: complex
    thickness_m: float
    has_two_jambs: bool
    is_between_pilasters: bool

    @property
    def width_m(self) -> float:
        """From one side to the other."""
        return abs(self.end - self.start)

    @property
    def line(self) -> shapely.LineString:
        """From `start` to `end`."""
        return line_through(self.start, self.end)

    def to_local(self, points: Complexes) -> Complexes:
        """The real part is then the distance from `start` along the gap, and the other across."""
        return (points - self.start) * self.width_m / (self.end - self.start)

    def point_at(self, along_m: float) -> complex:
        """The point so far from `start`."""
        return self.start + (self.end - self.start) * along_m / self.width_m


class WallFaces:
    """The faces that walls turn to the spaces between them.

    Args:
        spaces: Polygons that keep `PAD_M` clear of the walls, with one for the outside.
    """

    def __init__(self, spaces: np.ndarray) -> None:
        self._spaces = shapely.MultiPolygon(list(spaces))
        shapely.prepare(self._spaces)
        rings = shapely.get_rings(shapely.orient_polygons(spaces))  # walls are on their right
        rings = shapely.get_exterior_ring(shapely.simplify(shapely.polygons(rings), _ROUGHNESS_M))
        ends, self._ring = segments_by_part(_corners_only(np.asarray(rings)))
        self._starts = as_complex(ends[:, 0])
        self._spans = as_complex(ends[:, 1]) - self._starts
        self._tree = shapely.STRtree(as_lines(ends))

    def distance_m(self, *points: complex) -> Floats:
        """(points,) How far each is from a wall. It is zero within `PAD_M` of one."""
        xy = as_xy(np.array(points))
        distance_m = np.full(len(xy), np.inf)
        (point, _), found_m = self._tree.query_nearest(
            shapely.points(xy), return_distance=True, all_matches=False
        )
        distance_m[point] = found_m + PAD_M
        return np.where(shapely.contains_xy(self._spaces, *xy.T), distance_m, 0)

    def find_gaps(self) -> list[Gap]:
        """Every gap, the narrowest first."""
        is_jamb, is_pilaster = self._find_jambs()
        jambs = np.flatnonzero(is_jamb)
        starts = self._starts[jambs] + self._spans[jambs] / 2
        headings = 1j * self._spans[jambs] / np.abs(self._spans[jambs])
        gaps = []
        joined = set()
        for ray, face, reach_m in zip(*self._first_hits(starts, headings), strict=True):
            jamb = jambs[ray]
            turn = self._spans[face] / self._spans[jamb]
            has_two_jambs = bool(is_jamb[face] and -turn.real > _OPPOSITE * abs(turn))
            is_doubtful = is_pilaster[jamb] and (is_pilaster[face] or not has_two_jambs)
            gap = Gap(
                start=complex(starts[ray] - PAD_M * headings[ray]),
                end=starts[ray] + (reach_m + PAD_M) * headings[ray],
                thickness_m=float(abs(self._spans[jamb])) - 2 * PAD_M,
                has_two_jambs=has_two_jambs,
                is_between_pilasters=bool(is_doubtful),
            )
            is_narrow = gap.width_m <= WIDEST_DOORWAY_M
            is_new = (face, jamb) not in joined
            if is_new and (has_two_jambs or is_narrow):
                joined.add((jamb, face))
                gaps.append(gap)
        return sorted(gaps, key=lambda gap: gap.width_m)

    def _find_jambs(self) -> tuple[Bools, Bools]:
        """(faces,) Which may be jambs, and which are more likely the side of a pier."""
        neighbours = _neighbours(self._ring)
        before, after = self._spans[neighbours]
        right_turns_rad = -np.angle([self._spans / before, after / self._spans])
        least_rad, most_rad = _CORNER_TURN_RAD
        is_end = ((right_turns_rad > least_rad) & (right_turns_rad < most_rad)).all(axis=0)
        thickness_m = np.abs(self._spans) - 2 * PAD_M
        depth_m = np.maximum(np.abs(before), np.abs(after)) - 2 * PAD_M
        is_pilaster = thickness_m > np.maximum(depth_m - PAD_M, _THINNEST_PILASTER_M)
        is_narrower_end = is_end[neighbours] & (thickness_m[neighbours] < thickness_m - PAD_M)
        is_pilaster |= is_narrower_end.any(axis=0)  # it is the flank of a short return
        is_pilaster |= np.maximum(np.abs(before), np.abs(after)) < PAD_M  # a mullion, or a trim
        return is_end & (thickness_m <= _THICKEST_JAMB_M), is_pilaster

    def _first_hits(self, starts: Complexes, headings: Complexes) -> tuple[Ints, Ints, Floats]:
        """The rays that meet a face, the first face that each meets, and how far off it is."""
        ends = starts[:, None] + headings[:, None] * [_CLEAR_OF_JAMB_M, _WIDEST_GAP_M]
        ray, face = self._tree.query(as_lines(as_xy(ends)), "intersects")
        offsets = (self._starts[face] - starts[ray]) / self._spans[face]
        reach_m = offsets.imag / (headings[ray] / self._spans[face]).imag
        nearest_first = np.argsort(reach_m)
        nearest_first = nearest_first[np.isfinite(reach_m[nearest_first])]
        _, first = np.unique(ray[nearest_first], return_index=True)
        hits = nearest_first[first]
        return ray[hits], face[hits], reach_m[hits]


def _neighbours(ring: Ints) -> Ints:
    """(2, sides) The side before each one and the side after it, given the ring of each."""
    first = np.searchsorted(ring, ring)
    count = np.bincount(ring)[ring]
    return first + (np.arange(len(ring)) - first + np.array([[-1], [1]])) % count


def _corners_only(rings: np.ndarray) -> np.ndarray:
    """Simplifying may keep a point in the middle of a jamb, which would make two faces of it."""
    ends, ring = segments_by_part(rings)
    points = as_complex(ends[:, 0])
    before, after = points[_neighbours(ring)]
    off_chord_m = np.abs(((points - before) / (after - before)).imag * (after - before))
    is_corner = off_chord_m > _STRAIGHT_M
    is_corner |= np.bincount(ring, is_corner)[ring] < 3
    return np.asarray(shapely.linearrings(ends[is_corner, 0], indices=ring[is_corner]))
