"""How well a scan fits each of many hypotheses on one level.

A reading's residual from the map follows a skewed Student's t. A scan's RSSIs share an offset, the
tag's gain, and so do its arrivals. The part of a residual that belongs to the place comes again in
the next scan, so only its innovation counts. docs/hybrid.md has the equations.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from ....sim.base.arrays import Floats, Ints
from ....sim.base.kernels import inner_kernel, kernel
from ...filtering.particles import X, Y
from .cells import Cells
from .columns import ARRIVAL_KIND, AZIMUTH_KIND, RADIO_KINDS, RSSI_KIND
from .fingerprints import add_match_density
from .observations import Observations
from .radio_map import TILE_BITS, TILE_CELLS, RadioMap
from .vector_log import log

_F = np.float32
_KINDS = len(RADIO_KINDS)
MATCHES, PRIOR = range(_KINDS, _KINDS + 2)
TERMS = PRIOR + 1
"""A log-posterior is a weighted sum of terms: one for each kind, the matches' and the prior."""

_HEIGHT = 2  # in `RadioMap.anchor_xyz`
_SKEW_SIGN = (1.0, -1.0, -1.0, 0.0)  # by kind: fades dig deep holes, and ranges read long
_MODE_PER_SKEW = 1.5  # in standard deviations above the mean
_OFFSET_REWEIGHTINGS = (1, 0, 4, 0)  # by kind; one late arrival can be very far off
_FADING_LENGTH_M = 0.05  # multipath changes within this
_DEGREES_PER_RADIAN = 180 / np.pi


class LevelModel(NamedTuple):
    """All that scores a scan on one level.

    Attributes:
        level: Its index on the site.
        cells: Where a tag can be.
        radio: What it reads there.
        degrees_of_freedom: Of Student's t.
        skew: How much wider the long side of the residuals is than a symmetric law's.
        has_gain: Whether a scan's RSSIs share an offset.
        match_width_m: Of the bump round a fingerprint match.
        other_level_share: What a match on another level counts for.
    """

    level: int
    cells: Cells
    radio: RadioMap
    degrees_of_freedom: float
    skew: float
    has_gain: bool
    match_width_m: float
    other_level_share: float


class Hypotheses(NamedTuple):
    """States that a tag may be in, in arrays of (hypotheses,) unless they say otherwise.

    Attributes:
        xy: (hypotheses, 2)
        cell: The one that holds `xy`.
        side_m: Of the square round `xy` that each stands for.
        gain_db: How high the tag reads. Scoring updates it.
        previous_xy: (hypotheses, 2): where it was at the scan before; no rows if that is unknown.
        previous_cell: Likewise.
    """

    xy: Floats
    cell: Ints
    side_m: Floats
    gain_db: Floats
    previous_xy: Floats
    previous_cell: Ints


class _Workspace(NamedTuple):
    """Room for scoring one kind, in arrays of (hypotheses,) unless they say otherwise.

    Attributes:
        innovation: (readings, hypotheses): what is new in each residual, in standard deviations.
        jacobian: (readings, hypotheses): how much of that one unit of offset explains.
        correlation: Of a residual with the one before.
        offset: The one that fits the innovations best.
        information: The Fisher information on it.
        spare: For passing values.
        score: The kind's log-likelihood.
        row_of_tile: (tiles,): of the map's tables, for the column at hand.
    """

    innovation: Floats
    jacobian: Floats
    correlation: Floats
    offset: Floats
    information: Floats
    spare: Floats
    score: Floats
    row_of_tile: Ints


# It is large and has several callers, so it is not pasted into them.
@partial(kernel, forceinline=False)
def log_posterior(
    model: LevelModel,
    scans: Observations,
    t: int,
    exponents: Floats,
    gain_variance_db2: float,
    hypotheses: Hypotheses,
) -> Floats:
    """(hypotheses,): the log-density of each, less a constant that all levels share.

    Args:
        model: Of the level.
        scans: The tag's.
        t: The index of the scan to score.
        exponents: (`TERMS`,): the weight of each term.
        gain_variance_db2: Of the tag's gain about each hypothesis's.
        hypotheses: Their gains are updated.
    """
    count = len(hypotheses.cell)
    readings = scans.first[t, _KINDS] - scans.first[t, 0]
    room = np.empty((2 * readings + 6, count), _F)
    total = room[-1]
    work = _Workspace(
        room[:readings],
        room[readings : 2 * readings],
        room[-2],
        room[-3],
        room[-4],
        room[-5],
        room[-6],
        np.empty(len(model.radio.log_silence) >> TILE_BITS, np.uint32),
    )
    for p in range(count):
        total[p] = exponents[PRIOR] * model.cells.log_density[hypotheses.cell[p]]

    silence_is_due = True
    for kind in range(_KINDS):
        first = scans.first[t, kind]
        last = scans.first[t, kind + 1]
        if last == first:
            continue
        for p in range(count):
            work.score[p] = model.radio.log_silence[hypotheses.cell[p]] if silence_is_due else 0
        silence_is_due = False
        if exponents[kind] > 0:
            _score_kind(model, scans, kind, first, last, gain_variance_db2, hypotheses, work)
            for p in range(count):
                total[p] += _F(exponents[kind]) * work.score[p]

    if exponents[MATCHES] > 0:
        matches = scans.matches
        share = np.empty(matches.share.shape[1])
        for match in range(len(share)):
            is_here = matches.level[t, match] == model.level
            share[match] = matches.share[t, match] * (1.0 if is_here else model.other_level_share)
        add_match_density(
            matches.xy[t],
            share,
            model.match_width_m,
            exponents[MATCHES],
            hypotheses.xy,
            total,
            work.spare,
        )
    return total


@inner_kernel
def _score_kind(
    model: LevelModel,
    scans: Observations,
    kind: int,
    first: int,
    last: int,
    gain_variance_db2: float,
    hypotheses: Hypotheses,
    work: _Workspace,
) -> None:
    """Adds to `work.score` the log-likelihood of the readings from `first` up to `last`."""
    count = len(hypotheses.cell)
    _correlate(model.radio, kind, hypotheses, work.correlation)
    for reading in range(first, last):
        _innovate(model.radio, scans, kind, reading, reading - first, hypotheses, work)

    for p in range(count):
        work.offset[p] = 0
    inverse_scale = _F(1 / (model.degrees_of_freedom - 2))
    exponent = _F((model.degrees_of_freedom + 1) / 2)
    has_gain = kind == RSSI_KIND and model.has_gain
    if has_gain or kind == ARRIVAL_KIND:
        for round_ in range(1 + _OFFSET_REWEIGHTINGS[kind]):
            _refit_offset(scans.weight[first:last], inverse_scale if round_ else _F(0), work)
    if has_gain:
        _update_gain(hypotheses.gain_db, _F(gain_variance_db2), inverse_scale, exponent, work)

    skew = _F(model.skew * _SKEW_SIGN[kind])
    for reading in range(first, last):
        innovation = work.innovation[reading - first]
        jacobian = work.jacobian[reading - first]
        weight = exponent * scans.weight[reading]
        for p in range(count):
            z = innovation[p] - jacobian[p] * work.offset[p] - _F(_MODE_PER_SKEW) * skew
            z *= _F(1) + skew if z > 0 else _F(1) - skew
            work.score[p] -= weight * log(_F(1) + inverse_scale * z * z)


@inner_kernel
def _correlate(radio: RadioMap, kind: int, hypotheses: Hypotheses, correlation: Floats) -> None:
    """Fills in each hypothesis's AR(1) coefficient, which falls with the way that it has come."""
    fading = _F(radio.memory.fading_share[kind])
    shadowing = _F(radio.memory.shadowing_share[kind])
    lasting = _F(radio.memory.lasting_share[kind])
    per_m = _F(1 / radio.memory.length_m[kind])
    for p in range(len(hypotheses.previous_xy)):
        dx = hypotheses.xy[p, X] - hypotheses.previous_xy[p, X]
        dy = hypotheses.xy[p, Y] - hypotheses.previous_xy[p, Y]
        moved_m = np.sqrt(_F(dx * dx + dy * dy))
        correlation[p] = lasting + shadowing * _decay(per_m * moved_m)
        correlation[p] += fading * _decay(_F(1 / _FADING_LENGTH_M) * moved_m)


@inner_kernel
def _decay(x: np.float32) -> np.float32:
    """About exp(-x) for x ≥ 0, in vector instructions."""
    return _F(1) / (_F(1) + x * (_F(1) + x * (_F(1 / 2) + x * _F(1 / 4))))


@inner_kernel
def _innovate(
    radio: RadioMap,
    scans: Observations,
    kind: int,
    reading: int,
    slot: int,
    hypotheses: Hypotheses,
    work: _Workspace,
) -> None:
    """Fills a `slot` of the innovations and the Jacobian, and scores all but the innovation."""
    column = scans.column[reading]
    row_of_tile = work.row_of_tile
    for tile in range(len(row_of_tile)):
        row_of_tile[tile] = kind
    for row in range(radio.first_row[column], radio.first_row[column + 1]):
        row_of_tile[radio.tile[row]] = row

    # Lookups come first and apart, so that the arithmetic runs in vector instructions. Each result
    # then overwrites the value that it came from.
    residual = innovation = work.innovation[slot]
    variance = jacobian = work.jacobian[slot]
    previous_residual = work.spare
    weight = scans.weight[reading]
    count = len(hypotheses.cell)
    for p in range(count):
        cell = hypotheses.cell[p]
        row = row_of_tile[cell >> np.uint32(TILE_BITS)]
        place = cell & np.uint32(TILE_CELLS - 1)
        residual[p] = scans.value[reading] - radio.mean[row, place]
        variance[p] = radio.variance[row, place]
        work.score[p] += weight * radio.log_detection[row, place]
    anchor = radio.anchor_xyz[column]
    _subtract_geometry(kind, anchor, scans.height_m, hypotheses.xy, hypotheses.gain_db, residual)
    _blur(kind, anchor, hypotheses, variance)

    remembers = len(hypotheses.previous_xy) > 0 and not np.isnan(scans.previous[reading])
    if remembers:
        for p in range(count):
            cell = hypotheses.previous_cell[p]
            row = row_of_tile[cell >> np.uint32(TILE_BITS)]
            place = cell & np.uint32(TILE_CELLS - 1)
            previous_residual[p] = scans.previous[reading] - radio.mean[row, place]
        _subtract_geometry(
            kind,
            anchor,
            scans.height_m,
            hypotheses.previous_xy,
            hypotheses.gain_db,
            previous_residual,
        )

    noise_variance = radio.noise_variance[column] / scans.samples[reading]
    for p in range(count):
        ar = work.correlation[p] if remembers else _F(0)
        expected = ar * previous_residual[p] if remembers else _F(0)
        inverse_sd = _F(1) / np.sqrt((variance[p] + noise_variance) * (_F(1) - ar * ar))
        innovation[p] = (residual[p] - expected) * inverse_sd
        jacobian[p] = (_F(1) - ar) * inverse_sd
        work.score[p] += weight * log(inverse_sd)


@inner_kernel
def _subtract_geometry(
    kind: int, anchor: Floats, height_m: float, xy: Floats, gain_db: Floats, residual: Floats
) -> None:
    """Takes from each residual what the map does not hold: a gain, a bearing or a distance."""
    x = anchor[X]
    y = anchor[Y]
    if kind == RSSI_KIND:
        for p in range(len(xy)):
            residual[p] -= gain_db[p]
    elif kind == AZIMUTH_KIND:
        for p in range(len(xy)):
            turn_deg = residual[p] - _DEGREES_PER_RADIAN * np.arctan2(xy[p, Y] - y, xy[p, X] - x)
            residual[p] = turn_deg - 360 * np.rint(turn_deg / 360)
    else:
        rise_m2 = (anchor[_HEIGHT] - height_m) ** 2
        for p in range(len(xy)):
            residual[p] -= np.sqrt((xy[p, X] - x) ** 2 + (xy[p, Y] - y) ** 2 + rise_m2)


@inner_kernel
def _blur(kind: int, anchor: Floats, hypotheses: Hypotheses, variance: Floats) -> None:
    """Adds the variance of the geometric part over the square that each hypothesis stands for."""
    xy = hypotheses.xy
    if kind == AZIMUTH_KIND:
        for p in range(len(xy)):
            across_m2 = hypotheses.side_m[p] ** 2 / 12
            away_m2 = (xy[p, X] - anchor[X]) ** 2 + (xy[p, Y] - anchor[Y]) ** 2
            variance[p] += _DEGREES_PER_RADIAN**2 * across_m2 / (away_m2 + across_m2 + 1e-9)
    elif kind != RSSI_KIND:
        for p in range(len(xy)):
            variance[p] += hypotheses.side_m[p] * hypotheses.side_m[p] * _F(1 / 12)


@inner_kernel
def _refit_offset(weight: Floats, inverse_scale: np.float32, work: _Workspace) -> None:
    """One round of reweighted least squares. An `inverse_scale` of 0 is plain least squares."""
    gradient = work.spare
    for p in range(len(gradient)):
        gradient[p] = work.information[p] = 0
    for slot in range(len(weight)):
        innovation = work.innovation[slot]
        jacobian = work.jacobian[slot]
        for p in range(len(gradient)):
            z = innovation[p] - jacobian[p] * work.offset[p]
            trusted = weight[slot] * jacobian[p] / (_F(1) + inverse_scale * z * z)
            gradient[p] += trusted * z
            work.information[p] += trusted * jacobian[p]
    for p in range(len(gradient)):
        work.offset[p] += gradient[p] / work.information[p]


@inner_kernel
def _update_gain(
    gain_db: Floats,
    variance_db2: np.float32,
    inverse_scale: np.float32,
    exponent: np.float32,
    work: _Workspace,
) -> None:
    """Scores each offset as one more residual, and makes a Kalman step of the gain towards it."""
    for p in range(len(gain_db)):
        noise_db2 = _F(1) / work.information[p]
        surprise = _F(1) + inverse_scale * work.offset[p] ** 2 / (variance_db2 + noise_db2)
        work.score[p] -= exponent * log(surprise)
        prior_db2 = variance_db2 * surprise  # a radio of another make may be very far off
        gain_db[p] += work.offset[p] * prior_db2 / (prior_db2 + noise_db2)
