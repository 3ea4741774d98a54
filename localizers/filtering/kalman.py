"""Kalman filters of position fixes: with white-noise acceleration, and with dead reckoning."""

import numpy as np
from numpy.typing import NDArray

from ...sim.base.arrays import Floats
from ...sim.base.kernels import kernel

Complexes = NDArray[np.complex128]

_FIRST_GAIN_SD = 0.15  # a phone's heading is off by about 10°, and its stride by a tenth
_GAIN_VARIANCE_PER_M = _FIRST_GAIN_SD**2 / 200  # as much again in a long walk through a building


@kernel
def filter_constant_velocity(
    fix_xy: Floats, fix_variance_m2: Floats, t_s: Floats, velocity_variance: float, turn_s: float
) -> tuple[Floats, Floats]:
    """Filters both axes. They are independent, and share one covariance of position and velocity.

    Args:
        fix_xy: (scans, 2), in metres; NaN where there is no fix.
        fix_variance_m2: (scans,), along each axis.
        t_s: (scans,)
        velocity_variance: Along each axis at the first fix, in (m/s)².
        turn_s: The time in which the velocity gains that much variance again.

    Returns:
        The positions (scans, 2) and their variance along each axis (scans,), both NaN where there
        is no fix.
    """
    xy = np.full((len(t_s), 2), np.nan)
    variance_m2 = np.full(len(t_s), np.nan)
    density = velocity_variance / turn_s  # of the acceleration, in m²/s³
    velocity = np.zeros(2)
    covariance = 0.0  # of position and velocity
    last = -1
    for s in range(len(t_s)):
        if np.isnan(fix_xy[s, 0]):
            continue
        if last < 0:
            for axis in range(2):
                xy[s, axis] = fix_xy[s, axis]
            variance_m2[s] = fix_variance_m2[s]
            last = s
            continue

        dt = t_s[s] - t_s[last]
        predicted_m2 = variance_m2[last] + 2 * dt * covariance + dt**2 * velocity_variance
        predicted_m2 += density * dt**3 / 3
        covariance += dt * velocity_variance + density * dt**2 / 2
        velocity_variance += density * dt

        position_gain = predicted_m2 / (predicted_m2 + fix_variance_m2[s])
        velocity_gain = covariance / (predicted_m2 + fix_variance_m2[s])
        for axis in range(2):
            predicted = xy[last, axis] + dt * velocity[axis]
            innovation = fix_xy[s, axis] - predicted
            xy[s, axis] = predicted + position_gain * innovation
            velocity[axis] += velocity_gain * innovation
        variance_m2[s] = (1 - position_gain) * predicted_m2
        velocity_variance -= velocity_gain * covariance
        covariance *= 1 - position_gain
        last = s
    return xy, variance_m2


@kernel
def filter_steps(
    fix: Complexes, fix_variance_m2: Floats, step: Complexes, step_variance_m2: Floats
) -> tuple[Complexes, Floats]:
    """Filters fixes, with dead reckoning between them. Positions and steps are x + iy, in metres.

    The tag truly moves by a complex gain times its step. That gain is the second part of the state,
    so a compass that is off, or a stride that is too long, is learnt from the fixes.

    Args:
        fix: (scans,); NaN where there is none.
        fix_variance_m2: (scans,), along each axis.
        step: (scans,): the displacement since the scan before, with no NaN.
        step_variance_m2: (scans,): of the step's own error, along each axis.

    Returns:
        The positions (scans,) and their variance along each axis, both NaN before the first fix.
    """
    position = np.full(len(fix), complex(np.nan, np.nan))
    variance_m2 = np.full(len(fix), np.nan)
    gain = 1 + 0j
    gain_variance = _FIRST_GAIN_SD**2
    covariance = 0j  # of position and gain
    for s in range(len(fix)):
        if s == 0 or np.isnan(variance_m2[s - 1]):
            if not np.isnan(fix[s].real):
                position[s] = fix[s]
                variance_m2[s] = fix_variance_m2[s]
            continue

        position[s] = position[s - 1] + gain * step[s]
        variance_m2[s] = variance_m2[s - 1] + step_variance_m2[s]
        variance_m2[s] += 2 * (step[s].conjugate() * covariance).real
        variance_m2[s] += abs(step[s]) ** 2 * gain_variance
        covariance += step[s] * gain_variance
        gain_variance += _GAIN_VARIANCE_PER_M * abs(step[s])
        if np.isnan(fix[s].real):
            continue

        innovation_m2 = variance_m2[s] + fix_variance_m2[s]
        innovation = fix[s] - position[s]
        position_weight = variance_m2[s] / innovation_m2
        position[s] += position_weight * innovation
        gain += covariance.conjugate() / innovation_m2 * innovation
        gain_variance -= abs(covariance) ** 2 / innovation_m2
        covariance *= 1 - position_weight
        variance_m2[s] *= 1 - position_weight
    return position, variance_m2
