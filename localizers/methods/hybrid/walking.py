"""A tag that moves on one level: the hybrid's motion and likelihood, as the filter's steps."""

from functools import partial
from typing import NamedTuple

import numpy as np

from ....sim.base.arrays import Bools, Floats, Ints
from ....sim.base.kernels import inner_kernel, kernel
from ...filtering.particle_filter import Schedule, add_to_cusum, run_filter, step_kernel
from ...filtering.particles import (
    Particles,
    Posterior,
    X,
    Y,
    cloud_at,
    draw_positions,
    log_mean_likelihood,
    systematic_resample,
)
from .likelihood import MATCHES, PRIOR, Hypotheses, LevelModel, log_posterior
from .motion import GAIN, STATE_SIZE, MotionParameters, RandomPool, follow_steps, set_off, walk
from .observations import Observations
from .visibility import VisibilityMap

_RESAMPLE_BELOW_SHARE = 0.7
_BLUR = 4.0  # in a step, the cloud spreads over a square of about so many nominal steps

# The test for a lost tag.
_TEST_SHARPNESS = 2.0  # it undoes the tempering, which would make the test slow
_SAMPLED_CELLS = 250  # so many stand for the whole region
_SAMPLED_PARTICLES = 32  # and so many for the cloud

# Numba compiles a callee again with each kernel that calls it. Pasted, the steps are one kernel.
_pasted_step = partial(kernel, inline="always")


class Journey(NamedTuple):
    """One visit of a tag to a level, in arrays of (scans,) unless they say otherwise.

    Attributes:
        scans: Its readings.
        elapsed_s: Since the scan before.
        step_m: (scans, 2): the dead-reckoned displacement since then, or NaN.
        is_fresh: False if nothing was heard, or if a phone repeated its last results.
        is_test_due: Whether to test for a lost tag, even if all has seemed well.
        first_exponents: (scans, `TERMS`): the terms' weights, for a cloud that starts at the scan.
        exponents: Likewise, for a cloud that has seen the scans before.
        renewal_m: The way after which the matches and the prior have counted once more.
        gain_variance_db2: Of the tag's gain about a particle's.
        entry_log_prior: (cells,): where the visit begins, as far as the one before tells.
        remembers: Whether a residual is correlated with the one before.
    """

    scans: Observations
    elapsed_s: Floats
    step_m: Floats
    is_fresh: Bools
    is_test_due: Bools
    first_exponents: Floats
    exponents: Floats
    renewal_m: float
    gain_variance_db2: Floats
    entry_log_prior: Floats
    remembers: bool


class _Model(NamedTuple):
    """The arguments of `track_walking`, and its random numbers."""

    level: LevelModel
    visibility: VisibilityMap
    motion: MotionParameters
    journey: Journey
    pool: RandomPool


def track_walking(
    level: LevelModel,
    visibility: VisibilityMap,
    motion: MotionParameters,
    journey: Journey,
    stale: Bools,
    count: int,
    lag: int,
    rng: np.random.Generator,
) -> Posterior:
    """Tracks a tag with `count` particles, and starts afresh at each scan that is `stale`.

    Each estimate uses `lag` later scans, or more.
    """
    model = _Model(level, visibility, motion, journey, RandomPool.draw(rng))
    heard = journey.scans.total_weight.sum(axis=1) > 0
    schedule = Schedule(heard, stale, _RESAMPLE_BELOW_SHARE * count, lag)
    posterior = Posterior.unknown(len(heard))
    _run(model, Particles.allocate(count, STATE_SIZE, lag), schedule, posterior, rng)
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


@_pasted_step
def _initialise(model: _Model, particles: Particles, t: int, rng: np.random.Generator) -> None:
    cells = model.level.cells
    anywhere = _allocate(len(cells.side_m), False)
    for cell in range(len(cells.side_m)):
        _place_in_cell(model.level, anywhere, cell, cell, 1)
    log_mass = _score_afresh(model, t, anywhere)
    for cell in range(len(log_mass)):
        log_mass[cell] += 2 * np.log(cells.side_m[cell])
        if t == 0:
            log_mass[cell] += model.journey.entry_log_prior[cell]
    draw_positions(cells.region, log_mass, particles, t, rng)
    cloud = cloud_at(particles, t)
    for p in range(len(cloud)):
        cloud[p, GAIN] = anywhere.gain_db[particles.cell[p]]
    set_off(model.visibility, model.motion, cloud, particles.cell, model.pool)


@inner_kernel
def _predict(model: _Model, particles: Particles, t: int, rng: np.random.Generator) -> None:
    cloud = cloud_at(particles, t)
    step_m = model.journey.step_m[t]
    if np.isnan(step_m[X]):
        elapsed_s = model.journey.elapsed_s[t]
        walk(model.visibility, model.motion, cloud, particles.cell, elapsed_s, model.pool, rng)
    else:
        follow_steps(
            model.visibility, cloud, particles.cell, particles.weight, step_m, model.pool, rng
        )


@_pasted_step
def _log_likelihood(model: _Model, particles: Particles, t: int) -> Floats:
    """It also updates each particle's gain."""
    cloud = cloud_at(particles, t)
    if not model.journey.is_fresh[t]:
        return np.zeros(len(cloud), np.float32)
    previous_cloud = cloud_at(particles, t - 1)
    parents = particles.parents[t % len(particles.parents)]
    hypotheses = _allocate(len(cloud), model.journey.remembers)
    # A few hundred particles leave gaps, which a precise range must not fall between.
    side_m = _BLUR * model.motion.speed_mps * model.journey.elapsed_s[t] / np.sqrt(len(cloud))
    for p in range(len(cloud)):
        _place_at_particle(hypotheses, p, cloud, particles.cell, p, side_m)
    way_m = 0.0
    for p in range(len(cloud)):
        dx = cloud[p, X] - previous_cloud[parents[p], X]
        dy = cloud[p, Y] - previous_cloud[parents[p], Y]
        way_m += particles.weight[p] * np.sqrt(dx * dx + dy * dy)
    for p in range(len(hypotheses.previous_cell)):
        hypotheses.previous_xy[p, X] = previous_cloud[parents[p], X]
        hypotheses.previous_xy[p, Y] = previous_cloud[parents[p], Y]
        hypotheses.previous_cell[p] = particles.previous_cell[p]

    # A place misleads the matches and the prior in the same way until the tag has left it.
    journey = model.journey
    exponents = journey.exponents[t].copy()
    for term in (MATCHES, PRIOR):
        exponents[term] *= min(way_m / journey.renewal_m, 1.0)
    gain_variance_db2 = journey.gain_variance_db2[t]
    log_likelihood = log_posterior(
        model.level, journey.scans, t, exponents, gain_variance_db2, hypotheses
    )
    for p in range(len(cloud)):
        cloud[p, GAIN] = hypotheses.gain_db[p]
    return log_likelihood


@_pasted_step
def _test_lost(
    model: _Model, particles: Particles, t: int, log_marginal: float, cusum: float
) -> float:
    """The cloud is scored again without its history, as the rest of the region must be."""
    is_due = cusum > 0 or model.journey.is_test_due[t]
    if not (is_due and model.journey.is_fresh[t]):
        return cusum
    sampled = np.empty(_SAMPLED_PARTICLES, np.int32)
    systematic_resample(particles.weight, 0.5, sampled)
    cells = len(model.level.cells.side_m)
    stride = cells // _SAMPLED_CELLS + 1
    hypotheses = _allocate(_SAMPLED_PARTICLES + cells // stride, False)
    cloud = cloud_at(particles, t)
    for i in range(_SAMPLED_PARTICLES):
        _place_at_particle(hypotheses, i, cloud, particles.cell, sampled[i], 0.0)
    for i in range(cells // stride):
        _place_in_cell(model.level, hypotheses, _SAMPLED_PARTICLES + i, i * stride, stride)
    hypotheses.gain_db[:] = 0
    log_density = _score_afresh(model, t, hypotheses)
    for i in range(len(log_density)):
        log_density[i] *= _TEST_SHARPNESS
    in_cloud = log_mean_likelihood(log_density[:_SAMPLED_PARTICLES])
    anywhere = log_mean_likelihood(log_density[_SAMPLED_PARTICLES:])
    return add_to_cusum(cusum, anywhere - in_cloud)


@_pasted_step
def _score_afresh(model: _Model, t: int, hypotheses: Hypotheses) -> Floats:
    """As if the scan were the tag's first."""
    journey = model.journey
    exponents = journey.first_exponents[t]
    gain_variance_db2 = journey.gain_variance_db2[0]
    return log_posterior(model.level, journey.scans, t, exponents, gain_variance_db2, hypotheses)


@step_kernel
def _allocate(count: int, with_history: bool) -> Hypotheses:
    remembered = count if with_history else 0
    return Hypotheses(
        np.empty((count, 2)),
        np.empty(count, np.uint32),
        np.empty(count, np.float32),
        np.empty(count, np.float32),
        np.empty((remembered, 2)),
        np.empty(remembered, np.uint32),
    )


@inner_kernel
def _place_in_cell(
    level: LevelModel, hypotheses: Hypotheses, i: int, cell: int, cells: int
) -> None:
    """Puts hypothesis `i` at the centre of `cell`, to stand for so many `cells`."""
    hypotheses.xy[i, X] = level.cells.region.centres[cell, X]
    hypotheses.xy[i, Y] = level.cells.region.centres[cell, Y]
    hypotheses.cell[i] = cell
    hypotheses.side_m[i] = level.cells.side_m[cell] * np.sqrt(cells)
    hypotheses.gain_db[i] = 0


@inner_kernel
def _place_at_particle(
    hypotheses: Hypotheses, i: int, cloud: Floats, cell: Ints, p: int, side_m: float
) -> None:
    hypotheses.xy[i, X] = cloud[p, X]
    hypotheses.xy[i, Y] = cloud[p, Y]
    hypotheses.cell[i] = cell[p]
    hypotheses.side_m[i] = side_m
    hypotheses.gain_db[i] = cloud[p, GAIN]
