"""The textbook model for the particle filter: a random walk, seen through independent Gaussians."""

from typing import NamedTuple

import numpy as np

from ...sim.base.arrays import Bools, Floats, Ints
from ...sim.base.kernels import inner_kernel, kernel
from ...sim.site.grid import cell_at
from .particle_filter import Schedule, add_to_cusum, run_filter, step_kernel
from .particles import Particles, Posterior, X, Y, cloud_at, draw_positions, log_mean_likelihood
from .region import Region

_RESAMPLE_BELOW_SHARE = 0.5
_SAMPLED_CELLS = 1000  # so many stand for the whole region in the test for a lost tag
# That test is costly, so it waits until even the best particle has a chi-squared above this line.
_CHI_SQUARED_PER_READING = 1.5
_CHI_SQUARED_ALLOWANCE = 2.0
_CUSUM_DECAY = 0.5  # after a scan that fits


class Likelihood(NamedTuple):
    """What a tag observes in each cell: independent Gaussians, in arrays of (cells, columns).

    Attributes:
        mean: In each column's unit.
        inverse_sd: 1 / the standard deviation.
        log_inverse_sd: Its logarithm.
    """

    mean: Floats
    inverse_sd: Floats
    log_inverse_sd: Floats

    @classmethod
    def gaussian(cls, mean: Floats, variance: Floats | float) -> "Likelihood":
        """From the `mean` (cells, columns), and a `variance` that broadcasts to it."""
        inverse_sd = np.broadcast_to(variance**-0.5, mean.shape)
        tables = (mean, inverse_sd, np.log(inverse_sd))
        return cls(*(np.array(table, np.float32, order="C") for table in tables))


class _Model(NamedTuple):
    """The arguments of `filter_random_walk`, and room for the steps to work in."""

    region: Region
    likelihood: Likelihood
    observed: Floats
    readings: Ints
    step_m: Floats
    all_cells: Ints
    sampled_cells: Ints
    particle_scores: Floats
    cell_scores: Floats


def filter_random_walk(
    region: Region,
    likelihood: Likelihood,
    observed: Floats,
    step_m: Floats,
    count: int,
    rng: np.random.Generator,
    starts: Bools | None = None,
) -> Posterior:
    """Tracks one tag. The radius is the cloud's own.

    Args:
        region: A step that would leave it is not taken. Its prior counts at every scan, since the
            error that would lure a tag off the surveyed ground is the same at every scan.
        likelihood: Tabulated on the region's cells.
        observed: (scans, the likelihood's columns), with NaN for what was not observed.
        step_m: (scans,): the standard deviation, along each axis, of the step before each scan.
        count: How many particles there are.
        rng: The source of all randomness.
        starts: (scans,): for several tracks end to end, the first scan of each, which must hold a
            reading.
    """
    observed = np.ascontiguousarray(observed, np.float32)
    readings = np.count_nonzero(~np.isnan(observed), axis=1)
    all_cells = np.arange(len(region.centres), dtype=np.uint32)
    model = _Model(
        region,
        likelihood,
        observed,
        readings,
        step_m,
        all_cells,
        sampled_cells=all_cells[:: len(all_cells) // _SAMPLED_CELLS + 1].copy(),
        particle_scores=np.empty(count, np.float32),
        cell_scores=np.empty(len(all_cells), np.float32),
    )
    schedule = Schedule(
        heard=readings > 0,
        stale=np.zeros(len(observed), bool) if starts is None else starts,
        resample_below=_RESAMPLE_BELOW_SHARE * count,
        lag=0,
    )
    posterior = Posterior.unknown(len(observed))
    _run(model, Particles.allocate(count, state_size=2, lag=0), schedule, posterior, rng)
    return posterior


@kernel
def _run(
    model: _Model,
    particles: Particles,
    schedule: Schedule,
    posterior: Posterior,
    rng: np.random.Generator,
) -> None:
    run_filter(
        _initialise,
        _predict,
        _log_likelihood,
        _test_lost,
        model,
        particles,
        schedule,
        posterior,
        rng,
    )


@step_kernel
def _initialise(model: _Model, particles: Particles, t: int, rng: np.random.Generator) -> None:
    _score(model, model.observed[t], model.all_cells, model.cell_scores)
    draw_positions(model.region, model.cell_scores, particles, t, rng)


@inner_kernel
def _predict(model: _Model, particles: Particles, t: int, rng: np.random.Generator) -> None:
    cloud = cloud_at(particles, t)
    step_m = model.step_m[t]
    grid = model.region.grid
    for p in range(len(cloud)):
        x = cloud[p, X] + step_m * rng.standard_normal()
        y = cloud[p, Y] + step_m * rng.standard_normal()
        cell = cell_at(grid, x, y)
        if cell >= 0:
            cloud[p, X] = x
            cloud[p, Y] = y
            particles.cell[p] = cell


@step_kernel
def _log_likelihood(model: _Model, particles: Particles, t: int) -> Floats:
    _score(model, model.observed[t], particles.cell, model.particle_scores)
    return model.particle_scores


@step_kernel
def _test_lost(
    model: _Model, particles: Particles, t: int, log_marginal: float, cusum: float
) -> float:
    if not model.readings[t]:
        return cusum
    scan = model.observed[t]
    best_cell = particles.cell[np.argmax(model.particle_scores)]
    acceptable = _CHI_SQUARED_PER_READING * model.readings[t] + _CHI_SQUARED_ALLOWANCE
    if _chi_squared(model.likelihood, scan, best_cell) <= acceptable:
        return cusum * _CUSUM_DECAY
    scores = model.cell_scores[: len(model.sampled_cells)]
    _score(model, scan, model.sampled_cells, scores)
    return add_to_cusum(cusum, log_mean_likelihood(scores) - log_marginal)


@inner_kernel
def _score(model: _Model, scan: Floats, cells: Ints, scores: Floats) -> None:
    """Fills `scores` with the scan's log-likelihood in each of `cells`, plus their log-prior."""
    mean, inverse_sd, log_inverse_sd = model.likelihood
    log_prior = model.region.log_prior
    for i in range(len(cells)):
        cell = cells[i]
        total = np.float32(0)
        for j in range(len(scan)):
            z = (scan[j] - mean[cell, j]) * inverse_sd[cell, j]
            term = log_inverse_sd[cell, j] - np.float32(0.5) * z * z
            total += np.float32(0) if np.isnan(scan[j]) else term
        scores[i] = total + log_prior[cell]


@inner_kernel
def _chi_squared(likelihood: Likelihood, scan: Floats, cell: int) -> float:
    total = 0.0
    for j in range(len(scan)):
        if not np.isnan(scan[j]):
            total += ((scan[j] - likelihood.mean[cell, j]) * likelihood.inverse_sd[cell, j]) ** 2
    return total
