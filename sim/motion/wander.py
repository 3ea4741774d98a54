"""The random waypoint model, with ways that lead round walls and through open doors."""

from math import inf
from typing import Annotated, ClassVar

import numpy as np
from pydantic import Field

from ..base.settings import Point, Settings
from .lift import Travel
from .motion import Motion
from .walker import Walker
from .waypoints import Waypoint

MeanPause = Annotated[float, Field(ge=0, le=1e6)]
MeanStay = Annotated[float, Field(ge=1, le=1e9)]
DEFAULT_PAUSE_S = 2.0
DEFAULT_LEVEL_STAY_S = 180.0  # assumed: several times as long as a trip between levels
_MOST_GOALS_TRIED = 10  # a goal on another level may lie in a room that is shut


class Wander(Settings, Motion):
    """Walks to one place after another, drawn evenly from the area that it can reach."""

    tag_keys: ClassVar[tuple[str, ...]] = ("at", "pause_s", "level_stay_s")

    at: Point | None = None
    """Where it starts. Without it, a random place."""
    pause_s: MeanPause = DEFAULT_PAUSE_S
    """The mean of its stop at each place, whose length is exponential."""
    level_stay_s: MeanStay = DEFAULT_LEVEL_STAY_S
    """The mean time for which it roams a level before it leaves for another; exponential."""

    def first_point(self) -> Waypoint | None:
        """Its `at`."""
        return self.at

    def check(self, walker: Walker) -> None:
        """Raises InputError if nobody can stand at the start."""
        if self.at:
            walker.planner.check_free(np.array(self.at), ("at",))

    def move(self, walker: Walker, rng: np.random.Generator) -> Travel:
        """Roams one level after another, and plans anew whenever a door opens or closes."""
        walker.start_at(self.at, rng)
        while not walker.is_done:
            others = walker.trips.joined_levels(walker.level, walker.takes)
            leave_s = walker.now_s + rng.exponential(self.level_stay_s) if others else inf
            while not walker.is_done and walker.now_s < leave_s:
                change_s = walker.planner.next_change_s(walker.now_s)
                self._roam(walker, min(change_s, leave_s, walker.duration_s), rng)
            if not walker.is_done:
                yield from self._leave(walker, others, rng)

    def _leave(self, walker: Walker, others: list[int], rng: np.random.Generator) -> Travel:
        """Sets out for a random place on the other levels, and gets as far as its landing."""
        for _ in range(_MOST_GOALS_TRIED):
            level = walker.trips.random_level(others, rng)
            goal = walker.trips.on_level[level].walkways(walker.now_s).random_point(rng)
            if trip := walker.find_trip(goal, level):
                yield from walker.take(trip)
                return

    def _roam(self, walker: Walker, until_s: float, rng: np.random.Generator) -> None:
        for way in walker.walkways.roam(walker.xy, rng):
            walker.walk_along(way, halts=True)
            walker.pause(rng.exponential(self.pause_s))
            if walker.now_s >= until_s:
                return
        walker.wait_until(until_s)  # it stands where there is no room to walk
