"""Straight lines of a reading on distance, for many anchors at once.

A few nodes cannot fix a slope or a variance, so both lean slightly on usual values.
"""

from typing import NamedTuple, Self

import numpy as np

from ...sim.base.arrays import Bools, Floats, Ints
from ...sim.recording.places import Places, distance_m
from .kind_models import KindModel
from .robust import SD_PER_MEDIAN_SIZE

FEWEST_NODES = 5
"""With fewer, a line says nothing about other places, and no node can be called wild."""

_WILD_SDS = 4.0
_MOST_TRIMMING_ROUNDS = 5

Prior = tuple[Floats, Floats]
"""A slope for each line, and its weight as in `SlopePrior`."""


class Links(NamedTuple):
    """Each pair of an anchor and a node that heard it, anchor by anchor. Arrays are (links,).

    Attributes:
        lines: How many anchors there are, heard or not.
        line: The anchor's index.
        node: The node's index.
        slant_m: The distance between the two.
        mean: The node's mean reading.
    """

    lines: int
    line: Ints
    node: Ints
    slant_m: Floats
    mean: Floats

    @classmethod
    def between(cls, anchors: Places, nodes: Places, means: Floats) -> Self:
        """From `means` (nodes, anchors), with NaN where unheard."""
        line, node = np.nonzero(~np.isnan(means.T))
        slant_m = distance_m(anchors.take(line), nodes.take(node))
        return cls(means.shape[1], line, node, slant_m, means[node, line])

    @property
    def counts(self) -> Ints:
        """(lines,): how many links each has."""
        return np.bincount(self.line, minlength=self.lines)

    def take(self, kept: Bools) -> Self:
        """Some of the links."""
        return self._make([self.lines, *(part[kept] for part in self[1:])])

    def total(self, values: Floats) -> Floats:
        """(lines,): the sum of `values` (links,) on each."""
        return np.bincount(self.line, values, self.lines).astype(float)

    def median(self, values: Floats) -> Floats:
        """(links,): the median of `values` (links,) on each one's line."""
        ordered = values[np.lexsort((values, self.line))]
        first = np.searchsorted(self.line, self.line)
        count = self.counts[self.line]
        return (ordered[first + (count - 1) // 2] + ordered[first + count // 2]) / 2


class Lines(NamedTuple):
    """Arrays with a value per line. The variance is that of a node's mean about it."""

    intercept: Floats
    slope: Floats
    variance: Floats


class Scatter(NamedTuple):
    """Sums over a line's nodes of the centred regressor x and the centred reading y."""

    nodes: Ints | int
    xx: Floats
    xy: Floats
    yy: Floats | float

    def solve(self, model: KindModel, prior: Prior | None = None) -> tuple[Floats, Floats]:
        """Each line's slope, and the variance about it. A `prior` replaces the model's."""
        prior_slope, weight = prior or (model.slope.mean, model.slope.weight)
        slope = ((self.xy + weight * prior_slope) / (self.xx + weight)).clip(*model.slope.bounds)
        residual_squares = self.yy + slope * (slope * self.xx - 2 * self.xy)
        return slope, (residual_squares + model.usual_variance) / np.maximum(self.nodes - 1, 1)


def fit_lines(model: KindModel, links: Links, prior: Prior | None = None) -> Lines:
    """Least squares. A line without links is NaN, and a `prior` replaces the model's."""
    counts = links.counts
    divisor = np.where(counts > 0, counts, np.nan)
    regressor = model.regressor(links.slant_m)
    mean_regressor = links.total(regressor) / divisor
    mean_reading = links.total(links.mean) / divisor
    x = regressor - mean_regressor[links.line]
    y = links.mean - mean_reading[links.line]
    scatter = Scatter(counts, links.total(x * x), links.total(x * y), links.total(y * y))
    slope, variance = scatter.solve(model, prior)
    slope[counts == 0] = np.nan
    return Lines(mean_reading - slope * mean_regressor, slope, variance)


def near_the_line(model: KindModel, links: Links) -> Bools:
    """(links,): which are not wild. It starts from the usual slope, which they cannot tilt."""
    has_few_nodes = links.counts[links.line] < FEWEST_NODES
    regressor = model.regressor(links.slant_m)
    residuals = links.mean - model.slope.mean * regressor
    kept = np.zeros(len(residuals), bool)
    for _ in range(_MOST_TRIMMING_ROUNDS):
        size = np.abs(residuals - links.median(residuals))
        sd = SD_PER_MEDIAN_SIZE * links.median(size)
        is_near = has_few_nodes | (size <= np.maximum(_WILD_SDS * sd, model.least_wild))
        if np.array_equal(is_near, kept):
            break
        kept = is_near
        residuals = links.mean - fit_lines(model, links.take(kept)).slope[links.line] * regressor
    return kept
