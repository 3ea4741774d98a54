"""The places that a crowd marks on the map."""

import numpy as np
import shapely

from ...base.arrays import Floats
from ...base.errors import InputError
from ...base.randomness import stream
from ...recording.places import Places
from ...recording.recording import POSITION_DECIMALS
from ...site.floor import Floor
from ...site.levels import Levels
from ...site.spaces import standing_room
from .grid import grid_nodes, places_on_levels
from .spec import HOUR_S, SurveySpec

_DRAWS_AT_ONCE = 4096


def crowd_nodes(spec: SurveySpec, levels: Levels, seed: int) -> Places:
    """Places drawn evenly from wherever one can stand. A larger crowd adds to a smaller one's.

    Raises:
        InputError: If there are too many, or fewer than levels.
    """
    if spec.hours:
        scans = int(spec.hours * HOUR_S / spec.node_time_s)
        spec.check_node_count(scans)
        if scans < len(levels):
            least_hours = len(levels) * spec.node_time_s / HOUR_S
            message = f"one scan on each level takes {least_hours:.2g} hours. Allow more."
            raise InputError(message, spec.effort_key)
        # Each level gets one scan, and its share of the rest.
        areas_m2 = np.cumsum([0, *(floor.outline.area for floor in levels.floors)])
        counts = 1 + np.diff(np.rint((scans - len(levels)) * areas_m2 / areas_m2[-1])).astype(int)
    else:
        counts = np.bincount(grid_nodes(spec, levels).level)
    parts = [
        _random_places(floor, count, stream(seed, "crowd", level.name))
        for level, floor, count in zip(levels, levels.floors, counts, strict=True)
    ]
    return places_on_levels(parts, range(len(levels)), spec.height_m, levels)


def _random_places(floor: Floor, count: int, rng: np.random.Generator) -> Floats:
    """(count, 2), in metres."""
    room = standing_room(floor)
    if room.is_empty:
        raise InputError("there is no room to stand. Is the plan in metres?", ("floor",))
    low, high = np.reshape(room.bounds, (2, 2))
    batches = []
    missing = count
    while missing > 0:
        xy = rng.uniform(low, high, (_DRAWS_AT_ONCE, 2)).round(POSITION_DECIMALS)
        batches.append(xy[shapely.contains_xy(room, *xy.T)])
        missing -= len(batches[-1])
    return np.concatenate(batches)[:count]
