"""The covariance of what the trends leave, which a Gaussian process then maps."""

from typing import NamedTuple

import numpy as np

from ....sim.base.arrays import Floats, Ints
from ....sim.recording.kinds import RSSI
from ....sim.recording.survey import NodeStatistics
from ...fitting.gaussian_process import marginal_likelihood
from ...fitting.pooling import pool_places
from .columns import RADIO_KINDS, SiteColumns
from .trends import Trends

_COLUMNS_CONSULTED = 8  # anchors in one building have much the same shadowing
_POOLING = 100.0
_USUAL_VARIANCE = np.array([4.0, 0.5, 0.5, 10.0]) ** 2  # by kind, for a survey that cannot tell
_LEAST_VARIANCE = np.array([0.3, 0.005, 0.005, 0.3]) ** 2
_PRIOR_NODES = np.array([20, 1, 1, 1])  # so many nodes' worth of belief that a column is typical
_GREATEST_NUGGET_SHARE = 0.99
_HIDDEN_NOISE_SHARE = 0.3  # of the nugget, where no node has two samples


class Residuals(NamedTuple):
    """The residuals of some `Trends`, by place.

    Attributes:
        xy: (places, 2)
        statistics: Of the samples at each.
    """

    xy: Floats
    statistics: NodeStatistics


class Covariance(NamedTuple):
    """Of one level's residuals, in arrays of (kinds,).

    Attributes:
        length_m: The correlation length of the part that is smooth.
        nugget_share: The share of `variance` that changes within centimetres.
        variance: Of a place's mean, for a typical anchor.
        mean_square: Of the places' means, likewise.
        noise_variance: Between samples at one place.
    """

    length_m: Floats
    nugget_share: Floats
    variance: Floats
    mean_square: Floats
    noise_variance: Floats

    def of_columns(self, kind: Ints, residuals: Residuals) -> tuple[Floats, Floats]:
        """Each column's own `variance` and `noise_variance`, shrunk towards its kind's."""
        readings, mean, variance = residuals.statistics
        prior = _PRIOR_NODES[kind]
        squares = np.nansum(mean**2, axis=0) / self.mean_square[kind]
        share = (squares + prior) / ((readings > 0).sum(axis=0) + prior)
        repeats = np.maximum(readings - 1, 0).sum(axis=0)
        noise = np.nansum(variance * readings, axis=0) + prior * self.noise_variance[kind]
        return share * self.variance[kind], noise / (repeats + prior)


def pool_residuals(trends: Trends, square_m: float | None) -> Residuals:
    """Averages the residuals at each node or, given `square_m`, in each square of that side."""
    survey = pool_places(trends.survey, square_m)
    return Residuals(survey.node_xy, survey.by_node(trends.residual))


def fit_covariance(
    trends: list[Trends], residuals: list[Residuals], columns: SiteColumns, unit_m: float
) -> Covariance:
    """Maximises the marginal likelihood of each kind's most heard columns.

    Args:
        trends: Of one level.
        residuals: Of each of those.
        columns: The site's.
        unit_m: The candidate lengths are multiples of this.
    """
    fitted = Covariance(
        length_m=np.ones(len(RADIO_KINDS)),
        nugget_share=np.ones(len(RADIO_KINDS)),
        variance=_USUAL_VARIANCE.copy(),
        mean_square=_USUAL_VARIANCE.copy(),
        noise_variance=_HIDDEN_NOISE_SHARE * _USUAL_VARIANCE,
    )
    for kind in np.unique(np.concatenate([columns.kind[part.column] for part in trends])):
        # The batch that heard the kind most stands for all.
        masks = [columns.kind[part.column] == kind for part in trends]
        counts = [
            (p.statistics.readings > 0).sum(axis=0) * m
            for p, m in zip(residuals, masks, strict=True)
        ]
        best = np.argmax([count.sum() for count in counts])
        chosen = np.argsort(-counts[best], kind="stable")[: masks[best].sum()]
        chosen = chosen[:: len(chosen) // (2 * _COLUMNS_CONSULTED) + 1][:_COLUMNS_CONSULTED]
        xy, statistics = residuals[best]
        readings, mean, variance = (part[:, chosen] for part in statistics)

        # A line through a few nodes fits them too well, so the usual variance has a say.
        prior_share = 1 / (1 + len(xy)) ** 2
        mean_square = np.nanmean(mean**2) + prior_share * _USUAL_VARIANCE[kind]
        mean_square = max(mean_square, _LEAST_VARIANCE[kind])
        own_square = np.maximum(np.nanmean(mean**2, axis=0), mean_square / 10)
        found = marginal_likelihood(xy / unit_m, mean, own_square).posterior_mean(_POOLING)
        fitted.length_m[kind] = unit_m * np.median(found.length_m)
        fitted.nugget_share[kind] = np.median(found.nugget_share)
        fitted.mean_square[kind] = mean_square
        fitted.variance[kind] = mean_square * found.variance.sum() / own_square.sum()

        repeats = np.maximum(readings - 1, 0).sum()
        if repeats and RADIO_KINDS[kind] != RSSI:
            # A precise radio's residuals may be no more than the noise of the nodes' own means.
            of_mean = np.nansum(variance * readings) / repeats * np.mean(1 / readings[readings > 0])
            noise_share = of_mean / max(np.nanmean(mean**2), _LEAST_VARIANCE[kind])
            least_share = min(noise_share, _GREATEST_NUGGET_SHARE)
            fitted.nugget_share[kind] = max(fitted.nugget_share[kind], least_share)
        hidden = _HIDDEN_NOISE_SHARE * fitted.nugget_share[kind] * fitted.variance[kind]
        noise_variance = (np.nansum(variance * readings) + hidden) / (repeats + 1)
        fitted.noise_variance[kind] = max(noise_variance, _LEAST_VARIANCE[kind])
    return fitted
