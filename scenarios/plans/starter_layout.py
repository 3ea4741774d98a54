"""Anchors, a survey and a walker that suit a floor, so that a new scenario runs at once."""

from typing import Any

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from ...sim.base.arrays import Floats
from ...sim.base.errors import InputError
from ...sim.base.subsampling import farthest_point_order
from ...sim.site.floor import Floor
from ...sim.site.grid import Grid, free_nodes
from ...sim.site.levels import Levels
from ...sim.site.spaces import standing_room
from .geometry.primitives import largest

_LEAST_ROOM_M2 = 0.5
_AREA_PER_ANCHOR_M2 = 80
_FEWEST_ANCHORS = 4  # one more than fixes a position
_MOST_ANCHORS = 40
_CANDIDATES = 4000
_MOST_CELLS_ACROSS = 2000  # width and depth together, for a floor that is mostly empty box
_FEWEST_NODES = 12
_MOST_NODES = 500
_SMALL_FLOOR_M2 = 25
_SPACING_STEP_M = 0.5
_USUAL_SPACING_M = 1.0
_SAMPLES = 20
_START_TOLERANCE_M = 0.1


def starter_layout(levels: Levels) -> dict[str, Any]:
    """The `anchors`, `survey` and `tags` of a scenario, as plain data: a walker on each level."""
    anchors = []
    tags = []
    for level, floor in zip(levels, levels.floors, strict=True):
        area = standing_room(floor)
        if area.area < _LEAST_ROOM_M2:
            raise InputError("the plan leaves no room to walk. Check --layers and --unit.")
        where = {"level": level.name} if len(levels) > 1 else {}
        for at in _spread_anchors(floor, area):
            anchors.append({"name": f"ap{len(anchors) + 1}", "at": at, **where})
        # The largest space, since a walker that starts in a sealed one would stay there.
        start = shapely.maximum_inscribed_circle(largest(area), _START_TOLERANCE_M).coords[0]
        name = " ".join(["walker", *where.values()])
        tags.append({"name": name, "motion": "wander", "at": np.round(start, 2).tolist(), **where})
    widest = max(levels.floors, key=_floor_area_m2)
    survey = {"spacing_m": _survey_spacing_m(widest), "samples": _SAMPLES}
    return {"anchors": anchors, "survey": survey, "tags": tags}


def _floor_area_m2(floor: Floor) -> float:
    """Less the obstacles of no height, which stand for the outdoors or for an atrium."""
    pairs = zip(floor.obstacles, floor.spec.obstacles, strict=True)
    return floor.outline.area - sum(area.area for area, spec in pairs if not spec.height_m)


def _spread_anchors(floor: Floor, area: BaseGeometry) -> list[list[float]]:
    count = int(
        np.clip(_floor_area_m2(floor) // _AREA_PER_ANCHOR_M2, _FEWEST_ANCHORS, _MOST_ANCHORS)
    )
    candidates = _anchor_candidates(area)
    return sorted(candidates[farthest_point_order(candidates, count)].tolist())


def _anchor_candidates(area: BaseGeometry) -> Floats:
    """Points of a grid over the area, and one in each of its pieces, however narrow."""
    low, high = np.reshape(area.bounds, (2, 2))
    cell_m = max(np.sqrt(area.area / _CANDIDATES), (high - low).sum() / _MOST_CELLS_ACROSS)
    centres = Grid.covering(low, high, cell_m).centres
    one_per_piece = shapely.get_coordinates(shapely.point_on_surface(shapely.get_parts(area)))
    xy = np.concatenate([centres[shapely.contains_xy(area, *centres.T)], one_per_piece])
    return np.unique(xy.round(2), axis=0)


def _survey_spacing_m(floor: Floor) -> float:
    if _floor_area_m2(floor) < _SMALL_FLOOR_M2:
        spacing_m = _SPACING_STEP_M
    else:
        steps = np.ceil(np.sqrt(_floor_area_m2(floor) / _MOST_NODES) / _SPACING_STEP_M)
        spacing_m = max(float(steps * _SPACING_STEP_M), _USUAL_SPACING_M)
    while len(free_nodes(floor, spacing_m)) < _FEWEST_NODES:  # it may miss narrow corridors
        spacing_m /= 2
    return spacing_m
