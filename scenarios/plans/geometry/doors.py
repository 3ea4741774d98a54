"""Doors: those that a plan marks, and those that its rooms need if anyone is to get in."""

from typing import Any, NamedTuple

import numpy as np
import shapely
from scipy.cluster.hierarchy import DisjointSet
from shapely import LineString

from ....sim.base.arrays import Floats, Ints
from ....sim.site.floor import Floor, ends_of
from ....sim.site.spaces import standing_room
from ..shapes import Part
from .primitives import QUARTER_TURN, as_lines, polygons_of

_REACH_M = 0.5  # how far from its wall a door may be marked
_REACH_PAST_END_M = 0.2  # further from a wall's end than this, it stands in a gap
_JAMB_REACH_M = 0.7  # past a side panel, or a short return that is no wall of its own
_STRAIGHT_M = 0.03
_SHORTEST_WALL_M = 0.9  # a door's width
_TRIAL_SPACING_M = 1.0  # a long wall may pass many rooms
_PROBE_ACROSS_M = 0.45  # well inside the space in which a walker fits
_PROBE_ALONG_M = 0.1  # to each side, so that a door never straddles a wall that joins


class _Candidates(NamedTuple):
    """Places on walls at which a door would join two spaces.

    Attributes:
        xy: (candidates, 2)
        share: (candidates,) How far along its wall each is, from 0 to 1.
        spaces: (candidates, 2) The space on each side.
    """

    xy: Floats
    share: Floats
    spaces: Ints


def snap_to_walls(doors: list[Part], walls: np.ndarray) -> list[Part]:
    """Moves each door onto its wall. One in a gap, or far from any wall, is open as it is."""
    points = np.array([door.geometry for door in doors], object)
    door, wall = shapely.STRtree(walls).query_nearest(points, _REACH_M, all_matches=False)
    share = shapely.line_locate_point(walls[wall], points[door], normalized=True)
    feet = shapely.line_interpolate_point(walls[wall], share, normalized=True)
    beside = ((share > 0) & (share < 1)) | shapely.dwithin(feet, points[door], _REACH_PAST_END_M)
    return [Part(foot, doors[i].keys) for i, foot in zip(door[beside], feet[beside], strict=True)]


def join_to_walls(lines: list[LineString], walls: np.ndarray) -> np.ndarray:
    """Lines across gaps, carried on from the jambs to the nearest of `walls` (LineStrings)."""
    if not lines or not len(walls):
        return np.empty(0, object)
    tree = shapely.STRtree(walls)
    jambs = shapely.get_coordinates(lines)
    points = np.asarray(shapely.points(jambs))
    to_wall = shapely.shortest_line(walls[tree.nearest(points)], points)
    feet = shapely.get_coordinates(to_wall)[::2]
    is_far = shapely.length(to_wall) > _JAMB_REACH_M
    feet[is_far] = jambs[is_far]
    corners = np.stack([feet[::2], jambs[::2], jambs[1::2], feet[1::2]], axis=1)
    return shapely.simplify(as_lines(corners), _STRAIGHT_M)


def missing_doors(floor: Floor) -> list[dict[str, Any]]:
    """Entries for the fewest doors that join all of a floor's spaces.

    They open onto the spaces with most neighbours, which are the corridors, and lie as near to the
    middle of a wall as they can.
    """
    spaces = polygons_of(standing_room(floor))
    candidates = _find_candidates(floor, spaces)
    adjacent = np.unique(np.sort(candidates.spaces), axis=0)
    neighbours = np.bincount(adjacent.ravel(), minlength=len(spaces))
    perimeters_m = shapely.length(spaces)
    rank = neighbours + perimeters_m / (1 + perimeters_m)  # the longer one wins a tie
    best_rank = rank[candidates.spaces].max(axis=1)
    connected = DisjointSet(range(len(spaces)))
    doors = []
    for i in np.lexsort([np.abs(candidates.share - 0.5), -best_rank]):
        if connected.merge(*candidates.spaces[i]):
            doors.append({"at": candidates.xy[i].round(3).tolist()})
    return doors


def _find_candidates(floor: Floor, spaces: np.ndarray) -> _Candidates:
    ends = ends_of([face for face in floor.faces(frozenset()) if face.obstacle < 0])
    spans = ends[:, 1] - ends[:, 0]
    lengths_m = np.linalg.norm(spans, axis=1)
    trials = np.maximum(lengths_m // _TRIAL_SPACING_M, 1).astype(int)
    trials[lengths_m < _SHORTEST_WALL_M] = 0
    wall = np.repeat(np.arange(len(ends)), trials)
    first_trial = np.cumsum(trials) - trials
    share = (np.arange(len(wall)) - first_trial[wall] + 0.5) / trials[wall]
    xy = ends[wall, 0] + share[:, None] * spans[wall]
    along = spans[wall] / lengths_m[wall, None]
    across = _PROBE_ACROSS_M * along @ QUARTER_TURN
    probes = [
        xy + side * across + shift_m * along
        for side in (1, -1)
        for shift_m in (-_PROBE_ALONG_M, _PROBE_ALONG_M)
    ]
    points = np.asarray(shapely.points(np.concatenate(probes)))
    space, probe = shapely.STRtree(points).query(spaces, "contains")
    space_of_probe = np.full(len(points), -1)
    space_of_probe[probe] = space
    left, also_left, right, also_right = space_of_probe.reshape(len(probes), -1)
    usable = (left == also_left) & (right == also_right)
    usable &= (left >= 0) & (right >= 0) & (left != right)
    return _Candidates(xy[usable], share[usable], np.column_stack([left, right])[usable])
