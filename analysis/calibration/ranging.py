"""The twin's `radio.ranging`: offset, scale, error by place, noise and wild readings."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...localizers.fitting.error_growth import fit_error_growth
from ...localizers.fitting.robust import robust_sd
from ...sim.base.arrays import Floats
from ...sim.channel.spec import RangingSpec
from ...sim.recording.kinds import RANGE
from ...sim.recording.survey import NodeStatistics, Survey
from .blocks import Block, plain_float
from .covariance import fit_covariance
from .propagation import Propagation, anchor_lines
from .receiver import has_repeats

_GROWTH_STANDARD_ERRORS = 3.0  # neighbours err together, so the usual two would find false growth
_LEAST_SHARE_AT_ANCHOR = 0.2  # of the mean error; a steep line would be negative there
_TINY = 1e-9  # for nodes that are all equally far, or ranges that fit exactly

_WILD_SDS = 3.5  # normal noise exceeds this once in 4,000 readings
_STEADY_QUANTILE = 0.75  # so many of the links, at least, have no wild readings
_CLIPPING_ROUNDS = 5  # each finds the wild readings that wilder ones hid
_LEAST_NOISE_M = 1e-4  # under the readings' precision; wild readings are measured in noises
_WILD_SCALE_BOUNDS = (3, 1000)  # a shorter tail cannot be told from the noise's own
_MOST_WILD_PROBABILITY = 0.2  # beyond it, the clipping has not found the noise

# What a scenario accepts.
_BIAS_BOUNDS_M = (-1000, 1000)
_SCALE_BOUNDS = (0.1, 10)
_MOST_SIGMA_M = 100
_MOST_SIGMA_PER_M = 1


class _Noise(NamedTuple):
    """The error that is new in each reading. The fields are those of `RangingSpec`."""

    noise_m: float
    wild_probability: float
    wild_scale: float


def fit_ranging(
    survey: Survey, fits: Sequence[Propagation], usual: RangingSpec
) -> tuple[Block, dict[int, Block]]:
    """The shared `ranging` block; and by its index, that of each anchor that has ranges.

    What the survey cannot show is taken from `usual`.
    """
    lines = anchor_lines(fits, RANGE)
    fits = list(map(_without_wild_nodes, fits))
    covariance = fit_covariance(
        fits, RANGE, usual_correlation_m=usual.correlation_m, has_nugget=False
    )
    share_at_anchor, share_per_m = _fit_growth(fits)
    sd_m = covariance.correlated_sd
    noise = _fit_noise(survey, usual)
    shared = {
        "sigma_m": plain_float(min(sd_m * share_at_anchor, _MOST_SIGMA_M), 3),
        "sigma_per_m": plain_float(min(sd_m * share_per_m, _MOST_SIGMA_PER_M), 4),
        "correlation_m": plain_float(covariance.correlation_m),
        "noise_m": plain_float(noise.noise_m, 3),
        "wall_bias_m": plain_float(_wall_bias_m(fits)),
        "wild_probability": plain_float(noise.wild_probability, 3),
        "wild_scale": plain_float(noise.wild_scale, 1),
    }

    biases_m = lines.intercept.clip(*_BIAS_BOUNDS_M)
    scales = lines.slope.clip(*_SCALE_BOUNDS)
    shared["bias_m"] = plain_float(np.median(biases_m))
    shared["scale"] = plain_float(np.median(scales), 3)
    own = {
        anchor: {"bias_m": plain_float(bias_m), "scale": plain_float(scale, 3)}
        for anchor, bias_m, scale in zip(lines.anchors, biases_m, scales, strict=True)
    }
    return shared, own


def _without_wild_nodes(fit: Propagation) -> Propagation:
    """With its residuals clipped: a few echoes, metres late, would pass for errors everywhere."""
    is_range = fit.trend.lines.columns.is_kind(RANGE)
    if not is_range.any():
        return fit
    most_m = _WILD_SDS * robust_sd(fit.residuals[:, is_range].ravel())
    clipped = fit.residuals.clip(-most_m, most_m)
    return fit._replace(residuals=np.where(is_range, clipped, fit.residuals))


def _wall_bias_m(fits: Sequence[Propagation]) -> float:
    """The mean over all crossings, since a scenario has one bias for every wall."""
    trends = [fit.trend for fit in fits if RANGE in fit.survey.kinds]
    crossings = np.concatenate([trend.crossings for trend in trends])
    if not crossings.any():
        return 0.0
    per_wall_m = np.concatenate([trend.wall_effect[RANGE] for trend in trends])
    return max(float(np.average(per_wall_m, weights=crossings)), 0.0)


def _fit_growth(fits: Sequence[Propagation]) -> tuple[float, float]:
    """The error by place as a line in distance: its intercept and slope, over its overall RMS."""
    distance_m, error_m = np.hstack([_distances_and_errors_m(fit) for fit in fits])
    slope, standard_error = fit_error_growth(distance_m - distance_m.mean(), error_m, _TINY)
    if slope < _GROWTH_STANDARD_ERRORS * standard_error + _TINY:
        return 1.0, 0.0
    intercept_m = error_m.mean() - slope * distance_m.mean()
    intercept_m = max(intercept_m, _LEAST_SHARE_AT_ANCHOR * error_m.mean())
    rms_m = np.sqrt(np.mean((intercept_m + slope * distance_m) ** 2))
    return intercept_m / rms_m, slope / rms_m


def _distances_and_errors_m(fit: Propagation) -> Floats:
    """(2, links): the length of each link that has a range, and the size of its residual."""
    lines = fit.trend.lines
    heard = lines.columns.is_kind(RANGE) & ~np.isnan(fit.residuals)
    distance_m = lines.anchor_distance_m(fit.survey.node_places)
    return np.stack([distance_m[heard], abs(fit.residuals[heard])])


def _pooled_sd_m(nodes: NodeStatistics) -> float:
    """Between repeats, without the links whose readings jump between two paths."""
    repeated = nodes.readings > 1
    readings = nodes.readings[repeated]
    squares_m2 = nodes.variance[repeated] * readings
    sds_m = np.sqrt(squares_m2 / (readings - 1))
    is_steady = sds_m <= _WILD_SDS * np.quantile(sds_m, _STEADY_QUANTILE)
    return float(np.sqrt(squares_m2[is_steady].sum() / (readings[is_steady] - 1).sum()))


def _fit_noise(survey: Survey, usual: RangingSpec) -> _Noise:
    """Sigma clipping of the repeats at each node, and an exponential tail for what it clips."""
    nodes = survey.by_node(survey.range_m)
    repeated = (nodes.readings[survey.node] > 1) & ~np.isnan(survey.range_m)
    if not has_repeats(survey, RANGE):
        return _Noise(usual.noise_m, 0.0, usual.wild_scale)
    deviation_m = np.zeros(repeated.shape)
    noise_m = 0.0
    for _ in range(_CLIPPING_ROUNDS):
        deviation_m = survey.range_m - nodes.mean[survey.node]
        noise_m = _pooled_sd_m(nodes) + _LEAST_NOISE_M
        nodes = survey.by_node(np.where(deviation_m > _WILD_SDS * noise_m, np.nan, survey.range_m))

    wild = repeated & (deviation_m > _WILD_SDS * noise_m)
    if not wild.any():
        return _Noise(noise_m, 0.0, usual.wild_scale)
    # An exponential tail has the same mean beyond any threshold, and a known share within it.
    excess = deviation_m[wild] / noise_m - _WILD_SDS
    scale = float(np.clip(excess.mean(), *_WILD_SCALE_BOUNDS))
    probability = wild.sum() / repeated.sum() * np.exp(_WILD_SDS / scale)
    return _Noise(noise_m, min(probability, _MOST_WILD_PROBABILITY), scale)
