"""Where scans seem to have been made, to judge by the survey's most similar samples."""

from typing import NamedTuple, Self

import numpy as np

from ...base.arrays import Bools, Floats, Ints
from ..kinds import ARRIVAL, AZIMUTH, RANGE, RSSI, Kind
from ..readings import Readings
from ..sparse_rows import SparseRows
from ..survey import Survey, unique_points
from .impossible import is_impossible

_MOST_SAMPLES = 1500
_MOST_ANCHORS = 300
_NEIGHBOURS = 3
_BY_SHARPNESS = (RANGE, AZIMUTH, RSSI, ARRIVAL)


def evenly(rows: Ints, most: int) -> Ints:
    """At most so many of these rows, evenly spread."""
    return rows[:: len(rows) // (most + 1) + 1]


def one_per_place(rows: Ints, xy: Floats, most: int) -> Ints:
    """At most so many of these rows of `xy`, of which no two have the same position."""
    rows = evenly(rows, _MOST_SAMPLES * _NEIGHBOURS)
    _, first = np.unique(unique_points(xy[rows])[1], return_index=True)
    return evenly(rows[first], most)


class Matcher(NamedTuple):
    """A crude nearest-neighbour localizer, which is enough to tell one end of a site from another.

    Attributes:
        rows: The survey's that it knows.
        xy: (rows, 2), their positions.
        readings: Theirs.
    """

    rows: Ints
    xy: Floats
    readings: Readings

    @classmethod
    def of(cls, survey: Survey, usable: Bools | None = None) -> Self:
        """From some of a survey's samples, among those marked."""
        rows = np.arange(len(survey)) if usable is None else np.flatnonzero(usable)
        rows = evenly(rows, _MOST_SAMPLES)
        return cls(rows, survey.xy[rows], survey.of_rows(rows))

    def locate(self, scans: Readings, barred: Bools | None = None) -> Floats:
        """(scans, 2), with NaN for a scan that cannot be compared.

        Args:
            scans: A few hundred at most.
            barred: (scans, rows): the samples that each must not be matched with.
        """
        xy = np.full((len(scans), 2), np.nan)
        shared = [kind for kind in _BY_SHARPNESS if kind in scans.kinds]
        kind = next((kind for kind in shared if kind in self.readings.kinds), None)
        if kind is None or len(self.rows) < _NEIGHBOURS:
            return xy
        counts = scans.heard_per_anchor(kind) * (self.readings.heard_per_anchor(kind) > 0)
        columns = np.argsort(-counts, kind="stable")[: min(_MOST_ANCHORS, np.count_nonzero(counts))]
        own = _features(kind, scans.heard_values(kind), columns)
        known = _features(kind, self.readings.heard_values(kind), columns)
        is_heard = ~np.isnan(own)
        if np.isnan(known).all():
            return xy
        unheard = {RSSI: np.nanmin(known), RANGE: np.nanmax(known)}.get(kind, 0.0)
        known = np.nan_to_num(known, nan=float(unheard))
        # The squared distance over the anchors that the scan heard, less what all samples share.
        distance = is_heard @ (known**2).T - 2 * np.nan_to_num(own) @ known.T
        if barred is not None:
            distance[barred] = np.inf
        nearest = np.argpartition(distance, _NEIGHBOURS - 1)[:, :_NEIGHBOURS]
        is_matched = np.isfinite(np.take_along_axis(distance, nearest, 1)).all(axis=1)
        is_matched &= is_heard.sum(axis=1) >= min(_NEIGHBOURS, len(columns))
        xy[is_matched] = np.median(self.xy[nearest[is_matched]], axis=1)
        return xy


def _features(kind: Kind, heard: SparseRows, columns: Ints) -> Floats:
    """(rows, features) of these anchors, which are alike at places that are near each other."""
    targets = np.full(heard.width, -1, np.int32)
    targets[columns] = np.arange(len(columns))
    possible = heard.where(~is_impossible(kind, heard.values))
    values = possible.with_columns_at(targets, len(columns)).to_dense().astype(float)
    if kind == AZIMUTH:
        return np.hstack([np.cos(np.radians(values)), np.sin(np.radians(values))])
    if kind == ARRIVAL:
        counts = np.count_nonzero(~np.isnan(values), axis=1).clip(1)
        return values - (np.nansum(values, axis=1) / counts)[:, None]
    return values
