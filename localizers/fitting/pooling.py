"""Pooling a dense survey that has one sample a place, as a slow walk or a crowd gives.

Methods that learn from each node's mean would take every such sample for a node. Their few
neighbours would then lie within a step of each other, and average nothing away.
"""

from dataclasses import replace

import numpy as np

from ...sim.base.neighbours import TIE_DECIMALS
from ...sim.recording.kinds import RANGE
from ...sim.recording.survey import Survey, unique_points

_SQUARE_M = 1.0  # the usual spacing of a survey on a grid
_CROWDED_SPACING_M = 0.45  # just under that of the finest usual grid
_FEWEST_REPEATS = 3  # nodes with so many samples have means worth keeping


def pool_nodes(survey: Survey) -> Survey:
    """Moves the samples in each square metre to their centroid, if nodes are crowded and lone.

    Ranges tell places apart within a metre, so a survey that holds any is left as it is.

    Args:
        survey: Of one level.

    Returns:
        The same rows in the same order, or the survey itself if it needs no pooling.
    """
    if RANGE in survey.kinds or np.median(survey.samples) >= _FEWEST_REPEATS:
        return survey
    if survey.spacing_m > _CROWDED_SPACING_M:
        return survey
    return pool_places(survey, _SQUARE_M)


def pool_places(survey: Survey, square_m: float | None) -> Survey:
    """Moves the samples in each square of that side to their centroid. None moves nothing."""
    if not square_m:
        return survey
    corner = survey.xy.min(axis=0)
    offset_m = (survey.xy - corner).round(TIE_DECIMALS)
    _, square = unique_points(offset_m // square_m)
    totals_m = np.column_stack([np.bincount(square, along) for along in offset_m.T])
    return replace(survey, xy=corner + (totals_m / np.bincount(square)[:, None])[square])
