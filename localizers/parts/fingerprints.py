"""Readings as one table of the columns that the survey heard."""

import numpy as np

from ...sim.data.recording import Readings, Survey
from ...sim.settings import Floats

DB_PER_METRE = 4.0
"""How much RSSI counts for as much as a metre of range."""


class Columns:
    """RSSI columns come first, then ranges."""

    def __init__(self, survey: Survey) -> None:
        self.rssi_anchors = np.flatnonzero(~np.isnan(survey.rssi_dbm).all(axis=0))
        self.range_anchors = np.flatnonzero(~np.isnan(survey.range_m).all(axis=0))
        self.anchor = np.concatenate([self.rssi_anchors, self.range_anchors])
        if not len(self.anchor):
            raise ValueError("the survey holds no reading that this localizer can use")
        self.is_range = np.arange(len(self.anchor)) >= len(self.rssi_anchors)
        self.unit = np.where(self.is_range, 1.0, DB_PER_METRE)
        """Per column, what counts as one metre."""
        self.nodes = survey.by_node(self.of(survey))
        weakest_dbm = np.nanmin(self.nodes.mean[:, ~self.is_range], initial=0)
        longest_m = np.nanmax(self.nodes.mean, axis=0)
        self.out_of_reach = np.where(self.is_range, longest_m + 1, weakest_dbm - 3)
        """Per column, a value that stands for "too far to hear"."""

    def of(self, readings: Readings) -> Floats:
        parts = readings.rssi_dbm[:, self.rssi_anchors], readings.range_m[:, self.range_anchors]
        return np.concatenate(parts, axis=1, dtype=float)

    def filled(self, values: Floats) -> Floats:
        return np.where(np.isnan(values), self.out_of_reach, values)
