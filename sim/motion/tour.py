"""One person's walk through given places, on their own: a surveyor's, for example."""

from collections.abc import Sequence
from math import inf
from typing import NamedTuple

import numpy as np
from simpy import Environment

from ..base.arrays import Floats
from .gait import Gait, GaitSpec
from .lift import Travel, build_lifts, run_travels
from .trajectory import Trajectory
from .trips import ALL_MEANS, Spot, TripPlanner
from .walker import Walker


class Tour(NamedTuple):
    """A walk through n places.

    Attributes:
        trajectory: It begins at time 0, and ends at the last place.
        arrivals_s: (n,), when the person is at each place.
    """

    trajectory: Trajectory
    arrivals_s: Floats


def walk_tour(
    spots: Sequence[Spot],
    trips: TripPlanner,
    speed_mps: float,
    height_m: float,
    gait: GaitSpec,
    rng: np.random.Generator,
) -> Tour:
    """Walks from each spot to the next without a pause, by stairs and lifts where need be.

    Args:
        spots: One or more.
        trips: Finds the ways.
        speed_mps: The typed walking speed, above 0.
        height_m: Of the tag, above the floor.
        gait: The scenario's `conditions.walking`.
        rng: Decides the person's pace, curves, dawdles and stops.

    Raises:
        NoWayError: If a spot cannot be reached from the one before.
        InputError: If nobody can stand at one.
    """
    env = Environment()
    key = int(rng.integers(np.iinfo(np.int64).max))
    walker = Walker(
        name="tour",
        trips=trips,
        lifts=build_lifts(env, trips.specs, trips.levels),
        takes=ALL_MEANS,
        level=spots[0].level,
        speed_mps=speed_mps,
        height_m=height_m,
        duration_s=inf,
        locomotion=None if gait.is_steady else Gait(gait, key, inf),
    )
    arrivals_s = []

    def visit() -> Travel:
        walker.start_at(spots[0].xy)
        for spot in spots:
            yield from walker.travel_to(spot.xy, spot.level)
            arrivals_s.append(walker.now_s)

    env.process(visit())
    run_travels(env)
    return Tour(walker.trajectory(), np.array(arrivals_s))
