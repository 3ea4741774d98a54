"""A fixed route, walked again and again."""

from contextlib import suppress
from itertools import cycle
from typing import Annotated, ClassVar

import numpy as np
from pydantic import Field

from ..base.errors import InputError
from ..base.settings import Settings
from .lift import Travel
from .motion import Motion, Stop, visit_stops
from .walker import NoWayError, Walker
from .waypoints import Waypoint, spots_of

Waypoints = Annotated[list[Waypoint], Field(max_length=100_000)]


class Route(Settings, Motion):
    """Walks its waypoints there and back, or round and round if it ends where it began."""

    tag_keys: ClassVar[tuple[str, ...]] = ("points",)

    points: Waypoints = Field(default=[])
    """The waypoints, in order."""

    def first_point(self) -> Waypoint | None:
        """The first waypoint."""
        return self.points[0] if self.points else None

    def check(self, walker: Walker) -> None:
        """Raises InputError if a waypoint is off the floor, or can never be reached."""
        if len(self.points) < 2:
            raise InputError("a route needs two or more points.", ("points",))
        trips = walker.trips
        spots = spots_of(self.points, trips.levels, walker.level)
        for index, spot in enumerate(spots):
            trips.on_level[spot.level].check_free(np.array(spot.xy), ("points", index))
            before = spots[max(index - 1, 0)]
            if not trips.quickest(before, spot, walker.takes, speed_mps=1.0, t_s=None):
                message = f"{trips.describe(spot)} cannot be reached from {trips.describe(before)}."
                is_joined = spot.level in trips.joined_levels(before.level, walker.takes)
                is_walled_off = is_joined or spot.level == before.level
                missing = "a door" if is_walled_off else "stairs or a lift that the tag takes"
                raise InputError(f"{message} Add {missing}, or move the point.", ("points", index))

    def move(self, walker: Walker, rng: np.random.Generator) -> Travel:
        """One lap after another, with no pauses. If events shut the route, the tag stands."""
        levels = walker.trips.levels
        spots = spots_of(self.points, levels, walker.level)
        stops = [Stop((*spot.xy, levels[spot.level].name)) for spot in spots]
        is_loop = stops[0] == stops[-1]
        lap = stops[:-1] if is_loop else stops + stops[-2:0:-1]
        with suppress(NoWayError):
            yield from visit_stops(walker, cycle(lap))
