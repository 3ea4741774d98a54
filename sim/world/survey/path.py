"""A surveyor's true path."""

import numpy as np

from ...base.arrays import Floats
from ...motion.trajectory import ALWAYS, NEVER, Profile, Trajectory
from ...recording.places import Places


def trajectory_through(t_s: Floats, corners: Places, is_held: bool) -> Trajectory:
    """Through n places with an array of levels, each at its time."""
    level = np.asarray(corners.level)
    elevation_m = np.asarray(corners.elevation_m)
    profile = Profile(t_s, elevation_m, level, elevation_m) if np.ptp(level) else None
    height_m = float(corners.height_m)
    handovers_s = ALWAYS if is_held else NEVER
    first_elevation_m = float(elevation_m[0])
    return Trajectory(
        t_s, corners.xy, height_m, int(level[0]), first_elevation_m, profile, handovers_s
    )


def trajectory_of_stays(stays_s: Floats, stands: Places, is_held: bool) -> Trajectory:
    """Given the start and the end of a stay at each of n places, as (2 n,)."""
    return trajectory_through(stays_s, stands.take(np.arange(len(stays_s)) // 2), is_held)
