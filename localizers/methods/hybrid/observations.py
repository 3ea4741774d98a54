"""A tag's scans, prepared for the kernels."""

from typing import NamedTuple

import numpy as np

from ....sim.base.arrays import Floats, Ints
from ....sim.recording.sparse_rows import SparseRows
from .columns import ARRIVAL_KIND, RADIO_KINDS, SiteColumns
from .common_errors import values_in_cells_of
from .fingerprints import Matches


class Observations(NamedTuple):
    """Some scans' readings, scan by scan and kind by kind.

    Attributes:
        first: (scans, kinds + 1): a kind's readings run from its own value up to the next one's.
        column: (readings,)
        value: (readings,)
        previous: (readings,): the same column's value in the scan before, or NaN.
        weight: (readings,): under 1 if the anchor errs with others, or was heard only at times.
        samples: (readings,): how many were averaged into `value`.
        total_weight: (scans, kinds): the sum of the weights.
        height_m: Of the tag.
        matches: The survey nodes that are most like each scan.
    """

    first: Ints
    column: Ints
    value: Floats
    previous: Floats
    weight: Floats
    samples: Floats
    total_weight: Floats
    height_m: float
    matches: Matches


def observe(
    table: SparseRows,
    columns: SiteColumns,
    weight: Floats,
    samples: Floats,
    height_m: float,
    matches: Matches,
) -> Observations:
    """Arranges a `table` (scans, columns), with a weight and a number of samples per reading."""
    kinds = len(RADIO_KINDS)
    kind = columns.kind[table.columns]
    group = table.rows * kinds + kind
    first = np.searchsorted(group, kinds * np.arange(len(table))[:, None] + np.arange(kinds + 1))
    previous = previous_values(table)
    previous[kind == ARRIVAL_KIND] = np.nan  # its offset was another
    return Observations(
        first=first,
        column=table.columns,
        value=table.values.astype(np.float32),
        previous=previous,
        weight=weight.astype(np.float32),
        samples=samples.astype(np.float32),
        total_weight=np.bincount(group, weight, len(table) * kinds)
        .reshape(-1, kinds)
        .astype(float),
        height_m=float(height_m),
        matches=matches,
    )


def previous_values(table: SparseRows) -> Floats:
    """(readings,): what the row before holds in the same column, or NaN."""
    previous = np.full(len(table.values), np.nan, np.float32)
    if len(table) > 1:
        previous[table.starts[1] :] = values_in_cells_of(table[1:], table[:-1])
    return previous
