"""Gaussian-process regression of a zero-mean field, with an exponential covariance and a nugget.

Two nodes d metres apart have the covariance `variance * (1 - nugget_share) * exp(-d / length_m)`.
The nugget is the part of a node's variance that it shares with no other, however near.
"""

from collections import defaultdict
from collections.abc import Iterator
from math import ceil
from typing import NamedTuple

import numpy as np

from ...sim.base.arrays import Floats, Ints
from ...sim.base.neighbours import nearest
from ...sim.base.threads import in_threads
from ...sim.base.tiles import blocks, tiles

# The candidates. The likelihood is flat enough in both that a finer grid gains nothing.
_LENGTHS_M = (1.0, 2.0, 4.0, 8.0, 16.0)
_NUGGET_SHARES = np.array([0.02, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.97])

_PRIOR_NODES = 2  # this many nodes' worth of the usual variance keeps a constant column sane
_TEMPERATURE = 5.0  # the trend was fitted to the same nodes, so their likelihood is discounted

# The cost is cubic in the nodes, so a large survey is read in parts.
_BLOCK_NODES = 170
_MOST_BLOCKS = 4
_TILE_NODES = 24
_HORIZON_LENGTHS = 5  # beyond this the correlation is under 1 %


class Hyperparameters(NamedTuple):
    """Each column's covariance, in arrays of (columns,).

    Attributes:
        length_m: The correlation length.
        nugget_share: The share of `variance` that is the nugget.
        variance: Of a node's value, in the column's unit squared.
    """

    length_m: Floats
    nugget_share: Floats
    variance: Floats


class LikelihoodGrid(NamedTuple):
    """Every candidate covariance, scored. Arrays are (lengths, nugget shares, columns).

    Attributes:
        log_likelihood: The marginal likelihood, with the variance at its best.
        variance: That best variance.
    """

    log_likelihood: Floats
    variance: Floats

    def maximum(self) -> Hyperparameters:
        """For each column, its likeliest candidate."""
        *candidates, columns = self.variance.shape
        best = self.log_likelihood.reshape(-1, columns).argmax(axis=0)
        return self._candidate(*np.unravel_index(best, candidates))

    def posterior_mean(self, pooling: float) -> Hyperparameters:
        """For each column, the candidate nearest to the mean of a tempered posterior.

        Args:
            pooling: How many times the columns' mean log-likelihood is added to each one's own.
        """
        pooled = self.log_likelihood + pooling * self.log_likelihood.mean(axis=2, keepdims=True)
        weight = np.exp((pooled - pooled.max(axis=(0, 1))) / _TEMPERATURE)
        posterior = weight / weight.sum(axis=(0, 1))
        mean_indices = np.einsum("ils,lsc->ic", np.indices(pooled.shape[:2]), posterior)
        return self._candidate(*mean_indices.round().astype(int))

    def _candidate(self, length: Ints, share: Ints) -> Hyperparameters:
        variance = self.variance[length, share, np.arange(len(length))]
        return Hyperparameters(np.take(_LENGTHS_M, length), _NUGGET_SHARES[share], variance)


def exponential_correlation(apart_m: Floats, length_m: float, nugget_share: float) -> Floats:
    """The correlation matrix of nodes, from the distances between them (nodes, nodes)."""
    return (1 - nugget_share) * np.exp(-apart_m / length_m) + nugget_share * np.eye(len(apart_m))


def profile_log_likelihood(
    squares: Floats | float, log_det: Floats | float, freedom: Ints | int
) -> Floats:
    """A Gaussian log-likelihood, less a constant, at its best variance: `squares / freedom`.

    Args:
        squares: yᵀ R⁻¹ y, for values y with the correlation matrix R.
        log_det: The logarithm of R's determinant.
        freedom: The degrees of freedom of y.
    """
    return -0.5 * (freedom * np.log(squares / freedom) + log_det)


def marginal_likelihood(nodes: Floats, values: Floats, usual_variance: Floats) -> LikelihoodGrid:
    """Scores every candidate covariance. One eigendecomposition per length serves all nuggets.

    Args:
        nodes: (nodes, 2), in metres.
        values: (nodes, columns), with a mean of about 0; NaN where unheard.
        usual_variance: (columns,): what each variance leans on.
    """
    shape = (len(_LENGTHS_M), len(_NUGGET_SHARES), values.shape[1])
    squares = np.full(shape, _PRIOR_NODES * usual_variance)
    log_det = np.zeros(shape)
    freedom = np.full(values.shape[1], _PRIOR_NODES)
    for heard, columns in _columns_by_nodes_heard(values):
        all_blocks = blocks(nodes[heard], _BLOCK_NODES)
        for block in all_blocks[:: ceil(len(all_blocks) / _MOST_BLOCKS)]:
            rows = heard[block]
            apart_m = _distances_m(nodes[rows], nodes[rows])
            freedom[columns] += len(rows)
            for i, length_m in enumerate(_LENGTHS_M):
                correlation = exponential_correlation(apart_m, length_m, nugget_share=0.0)
                eigenvalues, eigenvectors = np.linalg.eigh(correlation)
                # A nugget shifts the eigenvalues and keeps the eigenvectors.
                spectra = np.outer(1 - _NUGGET_SHARES, eigenvalues) + _NUGGET_SHARES[:, None]
                projections = eigenvectors.T @ values[rows][:, columns]
                squares[i][:, columns] += (1 / spectra) @ projections**2
                log_det[i][:, columns] += np.log(spectra).sum(axis=1, keepdims=True)
    return LikelihoodGrid(profile_log_likelihood(squares, log_det, freedom), squares / freedom)


def predict(
    nodes: Floats, values: Floats, hyperparameters: Hyperparameters, points: Floats
) -> tuple[Floats, Floats]:
    """The posterior of each column at each point. A large survey is solved in overlapping tiles.

    Args:
        nodes: (nodes, 2), in metres.
        values: (nodes, columns); NaN where unheard.
        hyperparameters: Each column's covariance.
        points: (points, 2), in metres.

    Returns:
        The mean, and the variance with the nugget, each (points, columns).
    """
    from scipy.linalg import get_lapack_funcs

    (invert_triangle,) = get_lapack_funcs(["trtri"])  # pyright: ignore[reportGeneralTypeIssues]
    prior_variance = hyperparameters.variance
    mean = np.zeros((len(points), values.shape[1]), np.float32)
    variance = np.tile(prior_variance.astype(np.float32), (len(points), 1))

    def solve_tile(tile: tuple[Ints, Ints, Ints]) -> None:
        rows, inside, columns = tile
        among_m = _distances_m(nodes[rows], nodes[rows])
        across_m = _distances_m(nodes[rows], points[inside]).astype(np.float32)
        for length_m, nugget_share, alike in _columns_by_correlation(hyperparameters, columns):
            correlation = exponential_correlation(among_m, length_m, nugget_share)
            whiten = invert_triangle(np.linalg.cholesky(correlation), lower=True)[0]
            scaled_whiten = ((1 - nugget_share) * whiten).astype(np.float32)
            white_across = scaled_whiten @ np.exp(across_m / -length_m)
            white_values = (whiten @ values[np.ix_(rows, alike)]).astype(np.float32)
            mean[inside[:, None], alike] = white_across.T @ white_values
            unexplained = 1 - np.einsum("np,np->p", white_across, white_across)
            variance[inside[:, None], alike] = np.outer(unexplained, prior_variance[alike])

    for heard, columns in _columns_by_nodes_heard(values):
        # Far from every node that heard a column, its field keeps the prior.
        horizon_m = _HORIZON_LENGTHS * hyperparameters.length_m[columns].max()
        to_node_m, _ = nearest(nodes[heard], points, within_m=horizon_m)
        reached = np.flatnonzero(np.isfinite(to_node_m))
        pieces = tiles(nodes[heard], points[reached], _TILE_NODES)
        work = [(heard[near], reached[inside], columns) for near, inside in pieces]
        list(in_threads(solve_tile, work))
    return mean, variance


def _columns_by_nodes_heard(values: Floats) -> Iterator[tuple[Ints, Ints]]:
    """Pairs of (nodes, columns). Columns that were heard at the same nodes share their algebra."""
    by_pattern = defaultdict(list)
    for j in range(values.shape[1]):
        by_pattern[np.isnan(values[:, j]).tobytes()].append(j)
    for columns in by_pattern.values():
        heard = np.flatnonzero(~np.isnan(values[:, columns[0]]))
        if len(heard):
            yield heard, np.array(columns)


def _columns_by_correlation(
    hyperparameters: Hyperparameters, columns: Ints
) -> Iterator[tuple[float, float, Ints]]:
    """Each length and nugget share, with those of `columns` that have it."""
    by_correlation = defaultdict(list)
    for j in columns:
        key = (float(hyperparameters.length_m[j]), float(hyperparameters.nugget_share[j]))
        by_correlation[key].append(j)
    for (length_m, nugget_share), alike in by_correlation.items():
        yield length_m, nugget_share, np.array(alike)


def _distances_m(a: Floats, b: Floats) -> Floats:
    """Measured from one of the points and rounded, so that the origin does not matter."""
    from scipy.spatial.distance import cdist

    return cdist((a - a[0]).round(6), (b - a[0]).round(6))
