"""From the flights that a tag has made to its height and level at each moment."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from ..base.arrays import Floats
from ..base.settings import Point
from ..site.levels import Levels
from .lift import Flight
from .trajectory import Profile


def profile_of(flights: Sequence[tuple[Point, Flight]], levels: Levels) -> Profile:
    """The profile of one or more flights, each given with its position, in order of time."""
    _, first = flights[0]
    corners = [(0.0, levels[first.origin].elevation_m, first.origin)]
    for xy, flight in flights:
        corners += _corners(xy, flight, levels)
    t_s, z_m, level = map(np.array, zip(*corners, strict=True))
    return Profile(t_s, z_m, level, levels.elevation_m[level])


def with_lifting(profile: Profile, t_s: Floats, rise_m: Floats) -> Profile:
    """The profile of a tag that is also lifted or lowered: by each of n rises at its time."""
    every_s = np.union1d(profile.t_s, t_s)
    z_m = np.interp(every_s, profile.t_s, profile.z_m) + np.interp(every_s, t_s, rise_m)
    corner = np.searchsorted(profile.t_s[1:], every_s, side="right")
    return Profile(every_s, z_m, profile.level[corner], profile.elevation_m[corner])


def _corners(xy: Point, flight: Flight, levels: Levels) -> Iterator[tuple[float, float, int]]:
    """The time, height and level at each end, and halfway between the levels that it passes."""
    elevation_m = levels.elevation_m
    start_m = elevation_m[flight.origin]
    end_m = elevation_m[flight.goal]
    is_between = (elevation_m - start_m) * (elevation_m - end_m) < 0
    passed = [
        level
        for level in np.flatnonzero(is_between).tolist()
        if levels.floors[level].covers(np.array([xy]))[0]
    ]
    passed.sort(key=lambda level: abs(elevation_m[level] - start_m))

    yield flight.start_s, start_m, flight.origin
    for left, reached in pairwise([flight.origin, *passed, flight.goal]):
        halfway_m = (elevation_m[left] + elevation_m[reached]) / 2
        share = (halfway_m - start_m) / (end_m - start_m) if end_m != start_m else 0.0
        yield flight.start_s + share * (flight.end_s - flight.start_s), halfway_m, reached
    yield flight.end_s, end_m, flight.goal
