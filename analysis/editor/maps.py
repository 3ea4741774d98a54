"""Coverage and expected error over one level of a draft, quickly enough to follow a drag."""

from typing import Any

import numpy as np

from ...scenarios.schema.scenario import Scenario
from ...sim.base.arrays import Floats
from ...sim.base.errors import InputError
from ...sim.site.levels import Levels
from ..coverage.bounds import floor_maps
from ..coverage.floor_map import map_grid
from .draft import Draft
from .layout import Data
from .review import build_leniently

_LINKS = 100_000  # cells times anchors, which sets the time that a map takes
_FEWEST_CELLS = 1_000
_MOST_CELLS = 10_000
_DECIMALS = 2
_NO_FIX_M = 1e6  # JSON has no infinity


class LiveMaps:
    """Makes one draft's maps. While only anchors move, the walls are not indexed again."""

    def __init__(self, draft: Draft) -> None:
        self._draft = draft
        self._last: tuple[list[Any], Levels] | None = None

    def compute(self, layout: Data, level: int) -> Data | None:
        """The maps of the level with this index, or None if the draft cannot have any yet.

        Faulty parts are left out, so that the maps stay while one is being mended.

        Returns:
            The `low` and `high` corners in metres, the number of `columns`, and the cells' values
            row by row from the bottom, for `coverage` and `error`. They are None off the floor.
        """
        data = self._draft.spelt_out(layout)
        # None of these changes the building as it is surveyed.
        data |= {"events": [], "stairs": [], "lifts": [], "told": {}}
        scenario, _ = build_leniently(self._draft, data, self._mount_anchors)
        if scenario is None:
            return None
        if not 0 <= level < len(scenario.geometry):
            raise InputError("there is no such level.")
        cells = int(np.clip(_LINKS // len(scenario.anchors), _FEWEST_CELLS, _MOST_CELLS))
        cell_m = map_grid(scenario.geometry.floors[level], None, cells).cell_m
        coverage, error = floor_maps(scenario, cell_m, scenario.geometry[level].name)
        return {
            "low": [coverage.x[0] - cell_m / 2, coverage.y[0] - cell_m / 2],
            "high": [coverage.x[-1] + cell_m / 2, coverage.y[-1] + cell_m / 2],
            "columns": len(coverage.x),
            "coverage": _cells(coverage.values),
            "error": _cells(np.minimum(error.values, _NO_FIX_M)),
        }

    def _mount_anchors(self, scenario: Scenario) -> None:
        site = [scenario.floor, *scenario.levels]
        last = self._last
        if last and last[0] == site:
            scenario.take_geometry(last[1])
        self._last = (site, scenario.geometry)
        _ = scenario.surveyed


def _cells(values: Floats) -> list[float | None]:
    cells = values.round(_DECIMALS).astype(object)
    cells[np.isnan(values)] = None
    return cells.ravel().tolist()
