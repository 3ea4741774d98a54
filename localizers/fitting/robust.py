"""Estimates of centre and spread that a few wild values do not move."""

import numpy as np

from ...sim.base.arrays import Floats

SD_PER_MEDIAN_SIZE = 1.4826
"""For a normal law."""


def median(values: Floats) -> Floats:
    """Along the first axis, skipping NaN. Unlike NumPy's, it is quick on many short columns."""
    ordered = np.sort(values, axis=0)  # NaN comes last
    count = len(values) - np.isnan(values).sum(axis=0)
    columns = np.indices(values.shape[1:], sparse=True)
    return (ordered[(count - 1) // 2, *columns] + ordered[count // 2, *columns]) / 2


def robust_sd(deviations: Floats) -> Floats:
    """The standard deviation about 0 along the first axis, from the median size. It skips NaN."""
    return SD_PER_MEDIAN_SIZE * median(np.abs(deviations))
