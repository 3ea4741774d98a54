"""A lift: one car, which tags compete for."""

from collections import defaultdict, deque
from collections.abc import Generator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any, NamedTuple

from simpy import Environment, Event, Resource

from ..base.errors import InputError
from ..site.level_spec import LiftSpec, StairsSpec
from ..site.levels import Connector, Levels

Travel = Generator[Event, Any, Any]
"""A SimPy process whose clock counts seconds."""


class Flight(NamedTuple):
    """A steady climb or descent from one level to another, which are given by index."""

    start_s: float
    end_s: float
    origin: int
    goal: int


@dataclass(eq=False)
class Ride:
    """One tag's use of a lift.

    Attributes:
        tag: Its name.
        origin: The index of the level at which it calls the lift.
        goal: That of the level at which it leaves.
        called_s: When it began to wait.
        arrival: Happens when it steps out.
        flights: The car's moves with the tag in it. There is none while it waits.
        left_s: When it stepped out.
    """

    tag: str
    origin: int
    goal: int
    called_s: float
    arrival: Event
    flights: list[Flight] = field(default_factory=list)
    left_s: float = float("nan")


class Lift:
    """The car answers the oldest call, and takes along whoever is going the same way and fits.

    It starts at its lowest level, and stays wherever its last rider leaves it.

    Attributes:
        env: The environment that it runs in.
        rides: All that have been asked for, in the order of the calls.
    """

    def __init__(
        self, env: Environment, spec: LiftSpec, connector: Connector, levels: Levels
    ) -> None:
        self.env = env
        self.rides: list[Ride] = []
        self._spec = spec
        self._landings = connector.levels
        self._elevation_m = levels.elevation_m
        self._car = Resource(env, capacity=1)
        self._level = self._landings[0]
        self._queues: dict[tuple[int, bool], deque[Ride]] = defaultdict(deque)

    def call(self, tag: str, origin: int, goal: int) -> Ride:
        """Puts a tag in the queue at its level, now."""
        ride = Ride(tag, origin, goal, self.env.now, self.env.event())
        goes_up = self._landings.index(goal) > self._landings.index(origin)
        self.rides.append(ride)
        self._queues[origin, goes_up].append(ride)
        self.env.process(self._answer(ride, goes_up))
        return ride

    def _answer(self, ride: Ride, goes_up: bool) -> Travel:
        with self._car.request() as turn:
            yield turn
            if not ride.flights:  # or else an earlier run took it along
                yield from self._drive_to(ride.origin, riders=[])
                yield from self._run(goes_up)

    def _run(self, goes_up: bool) -> Travel:
        """From landing to landing in one direction, until the car is empty."""
        landings = self._landings if goes_up else self._landings[::-1]
        ahead = landings[landings.index(self._level) :]
        riders: list[Ride] = []
        for level, next_level in pairwise([*ahead, None]):
            leaving = [ride for ride in riders if ride.goal == level]
            riders = [ride for ride in riders if ride.goal != level]
            queue = self._queues[self._level, goes_up]
            if leaving or (queue and len(riders) < self._spec.capacity):
                yield self.env.timeout(self._spec.door_s)
            for ride in leaving:
                ride.left_s = self.env.now
                ride.arrival.succeed()
            while queue and len(riders) < self._spec.capacity:
                riders.append(queue.popleft())
            if not riders or next_level is None:
                return
            yield from self._drive_to(next_level, riders)

    def _drive_to(self, level: int, riders: list[Ride]) -> Travel:
        start_s = self.env.now
        rise_m = abs(self._elevation_m[level] - self._elevation_m[self._level])
        yield self.env.timeout(float(rise_m) / self._spec.speed_mps)
        for ride in riders:
            ride.flights.append(Flight(start_s, self.env.now, self._level, level))
        self._level = level


def build_lifts(
    env: Environment, specs: Sequence[StairsSpec | LiftSpec], levels: Levels
) -> dict[int, Lift]:
    """The lifts among the site's connectors, whose `specs` these are, by their index there."""
    return {
        index: Lift(env, spec, levels.connectors[index], levels)
        for index, spec in enumerate(specs)
        if isinstance(spec, LiftSpec)
    }


def run_travels(env: Environment) -> None:
    """Runs every process to its end, and raises the very InputError that one of them raised."""
    try:
        env.run()
    except InputError as copy:  # SimPy raises a copy, which lacks the key
        raise copy.__cause__ or copy from None
