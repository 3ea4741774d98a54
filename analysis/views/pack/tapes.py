"""Two measurements from the walls by which an installer finds an anchor's place."""

from collections.abc import Iterator
from itertools import combinations
from typing import Literal, NamedTuple

import numpy as np
import shapely

from ....scenarios.plans.drawing import Drawing
from ....sim.base.arrays import Floats
from ....sim.site.floor import Floor, ends_of, lines_of
from ...placement.mounting import compass_point

_LEAST_SINE = np.sin(np.radians(50))  # between two tapes; over 45°, so their sides differ in name
_AGAINST_M = 0.15  # an antenna this near to a wall is that of a box which hangs on it
_SHORTEST_WALL_M = 0.3  # on less, nobody can tell what is square to it
_HALF_THICKEST_WALL_M = 0.3
_PARALLEL_SINE = 0.05
_TOUCH_M = 0.005  # a tape may come this near to its end, and lines this near to each other meet
_STRAIGHT_RAD = np.radians(15)  # a wall that bends by less has no corner there
_MOST_TRIED = 200  # of the nearest walls, and of the nearest corners
_WALLS_OF_A_CORNER = 2
_DIAGONALS = np.array([(1, 1), (-1, 1), (-1, -1), (1, -1)])

# What makes a tape less handy, as the length that one would rather measure.
_SETTING_UP_M = 1.0
_CORNER_M = 15.0
_NOT_AS_DRAWN_M = 20.0


class Tape(NamedTuple):
    """A straight, level measurement from an anchor.

    Attributes:
        to: A "wall", square to it; or a "corner", which may be a wall's end or a door's jamb.
        start: (2,) The anchor's place, in metres, brought out of the wall that it hangs on.
        direction: (2,) A unit vector.
        reach_m: From `start` to the wall's surface or to the corner.
        penalty_m: How much longer a tape without this one's drawbacks may be, and still be chosen.
    """

    to: Literal["wall", "corner"]
    start: Floats
    direction: Floats
    reach_m: float
    penalty_m: float = 0.0

    @property
    def end(self) -> Floats:
        """(2,) Where it touches the wall."""
        return self.start + self.reach_m * self.direction

    @property
    def length_m(self) -> float:
        """What the installer reads, to the centimetre; 0 for the wall that the anchor hangs on."""
        is_against = self.to == "wall" and self.reach_m <= _AGAINST_M
        return 0.0 if is_against else round(self.reach_m, 2)

    @property
    def name(self) -> str:
        """Such as "north wall": the one to the north of the anchor, where north is +y."""
        return f"{compass_point(self.direction)} {self.to}"


class TapeMeasure:
    """Measures on one level.

    Args:
        floor: Its walls are lines without thickness.
        drawing: The CAD drawing that it was read from, which shows the walls' surfaces.
    """

    def __init__(self, floor: Floor, drawing: Drawing | None = None) -> None:
        self._outline = floor.outline
        faces = floor.faces(frozenset(range(len(floor.spec.doors))))
        self._barriers = shapely.STRtree(lines_of(faces))
        self._tops_m = np.array([face.top_m for face in faces])
        walls = [face for face in faces if face.door < 0 and face.obstacle < 0]
        self._walls = shapely.STRtree(lines_of(walls))
        self._wall_ends = ends_of(walls)
        self._corners = np.unique(self._wall_ends.reshape(-1, 2), axis=0)
        self._drawn_ends = drawing.lines_m[drawing.materials != ""] if drawing else ends_of([])
        self._drawn = shapely.STRtree(np.asarray(shapely.linestrings(self._drawn_ends)))

    def locate(self, xy: Floats, height_m: float) -> list[Tape]:
        """The handiest two tapes that fix a place, shorter first; fewer if no two do.

        Neither passes a wall, a doorway, or an obstacle that reaches `height_m`. Short tapes, at
        right angles to each other, are preferred, and walls are preferred to corners.
        """
        start = self._clear_of_walls(np.asarray(xy, float), height_m)
        tapes = [*self._to_walls(start, height_m), *self._to_corners(start, height_m)]
        pairs = [pair for pair in combinations(tapes, 2) if _sine(*pair) >= _LEAST_SINE]
        if not pairs:
            return sorted(tapes, key=_effort_m)[:1]
        # The wall that an anchor hangs on must be named, however handy the others are.
        on_a_wall = [pair for pair in pairs if not all(tape.length_m for tape in pair)]
        best = min(on_a_wall or pairs, key=lambda pair: sum(map(_effort_m, pair)) / _sine(*pair))
        return sorted(best, key=lambda tape: tape.length_m)

    def _clear_of_walls(self, xy: Floats, height_m: float) -> Floats:
        """The place itself; or, if it lies on a wall's line or in its thickness, just before it."""
        if len(self._barriers.query(shapely.Point(xy), "dwithin", distance=_TOUCH_M)):
            aside = xy + 2 * _TOUCH_M * _DIAGONALS
            clearance_m = self._barriers.query_nearest(
                shapely.points(aside), return_distance=True, all_matches=False
            )[1]
            xy = aside[np.argmax(clearance_m + shapely.intersects_xy(self._outline, *aside.T))]
        for _ in range(_WALLS_OF_A_CORNER):
            deepest = min(self._to_walls(xy, height_m), key=lambda tape: tape.reach_m, default=None)
            if deepest is None or deepest.reach_m > _TOUCH_M:
                break
            xy = deepest.end - 2 * _TOUCH_M * deepest.direction
        return xy

    def _to_walls(self, start: Floats, height_m: float) -> Iterator[Tape]:
        origins = self._wall_ends[:, 0]
        spans = self._wall_ends[:, 1] - origins
        lengths_m = np.hypot(*spans.T)
        shares = np.einsum("ij,ij->i", start - origins, spans) / lengths_m**2
        feet = origins + shares[:, None] * spans
        is_opposite = (shares >= 0) & (shares <= 1) & (lengths_m >= _SHORTEST_WALL_M)
        for foot in self._in_sight(start, feet[is_opposite], height_m):
            tape = _tape_between("wall", start, foot)
            yield self._to_surface(tape) if len(self._drawn_ends) else tape

    def _to_surface(self, tape: Tape) -> Tape:
        """A tape to a wall's middle, shortened to the nearer face that the drawing shows."""
        depths_m = np.array([[_HALF_THICKEST_WALL_M], [-_TOUCH_M]])
        probe = shapely.LineString(tape.end - depths_m * tape.direction)
        ends = self._drawn_ends[self._drawn.query(probe, "intersects")]
        spans = ends[:, 1] - ends[:, 0]
        is_face = np.abs(spans @ tape.direction) < _PARALLEL_SINE * np.hypot(*spans.T)
        if not is_face.any():
            return tape._replace(penalty_m=_NOT_AS_DRAWN_M)
        crossings = shapely.intersection(shapely.linestrings(ends[is_face]), probe)
        reaches_m = (shapely.get_coordinates(crossings) - tape.start) @ tape.direction
        return self._check_against_drawing(tape._replace(reach_m=float(reaches_m.min())))

    def _to_corners(self, start: Floats, height_m: float) -> Iterator[Tape]:
        for corner in self._in_sight(start, self._corners, height_m):
            if not self._shows_as_corner(corner, start):
                continue
            near = self._drawn.query(shapely.Point(corner), "dwithin", _HALF_THICKEST_WALL_M)
            drawn = self._drawn_ends[near].reshape(-1, 2)
            drawn = drawn[np.hypot(*(drawn - corner).T) <= _HALF_THICKEST_WALL_M]
            end = drawn[np.hypot(*(drawn - start).T).argmin()] if len(drawn) else corner
            tape = _tape_between("corner", start, end)._replace(penalty_m=_CORNER_M)
            yield self._check_against_drawing(tape)

    def _shows_as_corner(self, corner: Floats, seen_from: Floats) -> bool:
        """False where a wall runs straight on, whatever joins it from behind."""
        meeting = self._walls.query(shapely.Point(corner), "dwithin", distance=_TOUCH_M)
        arms = self._wall_ends[meeting].reshape(-1, 2) @ (1, 1j) - complex(*corner)
        arms = arms[np.abs(arms) > _TOUCH_M]
        if not len(arms):
            return False
        turns_rad = np.angle(arms / complex(*(seen_from - corner))) % (2 * np.pi)
        opening_rad = turns_rad.min() + 2 * np.pi - turns_rad.max()
        return abs(opening_rad - np.pi) > _STRAIGHT_RAD

    def _check_against_drawing(self, tape: Tape) -> Tape:
        """It may run through the thickness of another wall, which the floor's lines lack."""
        path = shapely.LineString([tape.start, tape.end - _TOUCH_M * tape.direction])
        if tape.reach_m > _TOUCH_M and len(self._drawn.query(path, "intersects")):
            return tape._replace(penalty_m=tape.penalty_m + _NOT_AS_DRAWN_M)
        return tape

    def _in_sight(self, start: Floats, points: Floats, height_m: float) -> Floats:
        """Those of the nearest `points` (points, 2) before which nothing stands at this height."""
        nearest = points[np.argsort(np.hypot(*(points - start).T), kind="stable")[:_MOST_TRIED]]
        spans = nearest - start
        stops = nearest - _TOUCH_M * spans / np.maximum(np.hypot(*spans.T), _TOUCH_M)[:, None]
        paths = shapely.linestrings(np.stack(np.broadcast_arrays(start, stops), axis=1))
        path, barrier = self._barriers.query(paths, "intersects")
        return np.delete(nearest, path[self._tops_m[barrier] >= height_m], axis=0)


def _tape_between(to: Literal["wall", "corner"], start: Floats, end: Floats) -> Tape:
    angle_rad = np.angle(complex(*(end - start)))
    direction = np.array([np.cos(angle_rad), np.sin(angle_rad)])
    return Tape(to, start, direction, float(np.hypot(*(end - start))))


def _sine(one: Tape, other: Tape) -> float:
    return abs(one.direction[0] * other.direction[1] - one.direction[1] * other.direction[0])


def _effort_m(tape: Tape) -> float:
    return _SETTING_UP_M + tape.length_m + tape.penalty_m
