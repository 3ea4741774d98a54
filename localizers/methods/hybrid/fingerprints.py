"""What fingerprint matching knows: the survey nodes whose samples are most like a scan.

A map averages a place's samples, and so forgets which readings came together. A match does not.
"""

from typing import NamedTuple

import numpy as np

from ....sim.base.arrays import Floats, Ints
from ....sim.base.kernels import inner_kernel
from ....sim.recording.kinds import RSSI
from ....sim.recording.readings import Readings
from ....sim.recording.sparse_rows import SparseRows
from ....sim.recording.survey import Survey
from ...filtering.particles import X, Y
from ...fitting.sorensen import SorensenIndex
from .columns import RSSI_KIND, SiteColumns
from .vector_log import log

_MATCHES = 12
_POWER = 2.0  # of the RSSI above the weakest; the yardstick's e leans harder on the strongest
_SHARPNESS = 4.0  # a match weighs the odds of its similarity to this power
_DISTANCE_LIMITS = (1e-3, 1 - 1e-3)
_LEAST_DENSITY = 1e-7  # a scan may match nothing, and matches may all be wrong
_SAMPLES_PER_NODE = 24  # further ones only cost time
_ERROR_PER_RESOLUTION = 3.0


class Matches(NamedTuple):
    """The nodes that are most like each of some scans.

    Attributes:
        xy: (scans, matches, 2)
        level: (scans, matches)
        share: (scans, matches): of the scan's weight. All are 0 if nothing matched.
        distance: (scans,): Sørensen's, to the best; 1 if nothing matched.
    """

    xy: Floats
    level: Ints
    share: Floats
    distance: Floats


class Matcher:
    """Matches scans by their RSSI. Of a survey without any, it matches nothing.

    Args:
        survey: Of the whole site.
        columns: Those in which scans will come.
        rng: It chooses among the samples of a node that has many.
    """

    def __init__(self, survey: Survey, columns: SiteColumns, rng: np.random.Generator) -> None:
        self._columns = columns
        self._index = None
        if RSSI in survey.kinds:
            self._survey = survey.take(survey.first_rows(_SAMPLES_PER_NODE, rng))
            self._level = np.broadcast_to(self._survey.level, len(self._survey))
            self._index = SorensenIndex(self._survey, RSSI, _MATCHES, _POWER, one_per_node=True)
            anchor = np.where(columns.kind == RSSI_KIND, columns.anchor, -1)
            self._anchor_of_column = anchor.astype(np.int32)

    def match(self, table: SparseRows) -> Matches:
        """The matches of each row of `table` (scans, columns)."""
        if self._index is None:
            none = np.zeros((len(table), 0))
            return Matches(np.zeros((*none.shape, 2)), none.astype(int), none, np.ones(len(table)))
        rssi = table.with_columns_at(self._anchor_of_column, self._survey.shape[1])
        sample, distance = self._index.nearest(Readings({RSSI: rssi}))
        bounded = distance.clip(*_DISTANCE_LIMITS)
        weight = ((1 - bounded) / bounded) ** _SHARPNESS
        share = np.where(distance < 1, weight / weight.sum(axis=1, keepdims=True), 0)
        least = np.maximum(distance.min(axis=1), _DISTANCE_LIMITS[0])
        return Matches(self._survey.xy[sample], self._level[sample], share, least)

    def resolution_m(self, rng: np.random.Generator) -> float | None:
        """A third of the mean error of matching held-out samples, or None if it cannot be told.

        It is the site's own unit of length, in which the hybrid's widths are stated.
        """
        if self._index is None:
            return None
        sample, _, neighbours = self._index.held_out(self._survey, rng)
        if not len(sample):
            return None
        xy, _ = neighbours.locate(self._survey.places)
        error_m = np.hypot(*(xy - self._survey.xy[sample]).T)
        return float(error_m.mean()) / _ERROR_PER_RESOLUTION


@inner_kernel
def add_match_density(
    match_xy: Floats,
    share: Floats,
    width_m: float,
    exponent: float,
    xy: Floats,
    total: Floats,
    spare: Floats,
) -> None:
    """Adds to `total` (places,) the log-density at `xy` of a heavy-tailed bump on each match.

    Args:
        match_xy: (matches, 2)
        share: (matches,): the height of each bump.
        width_m: Of a bump.
        exponent: Multiplies the log-density.
        xy: (places, 2)
        total: (places,)
        spare: (places,): room to work in.
    """
    one = np.float32(1)
    per_m2 = np.float32(1 / width_m**2)
    for p in range(len(xy)):
        spare[p] = _LEAST_DENSITY
    for match in range(len(share)):
        height = np.float32(share[match])
        x = match_xy[match, X]
        y = match_xy[match, Y]
        for p in range(len(xy)):
            falloff = one + per_m2 * np.float32((xy[p, X] - x) ** 2 + (xy[p, Y] - y) ** 2)
            spare[p] += height / (falloff * falloff)
    for p in range(len(xy)):
        total[p] += np.float32(exponent) * log(spare[p])
