"""Each level as the channel meets it during one stretch of time."""

from functools import cached_property

from ..base.caching import Caching
from ..site.floor import Face
from ..site.stack import LevelStack


class FloorState(Caching):
    """One level, with each door open or closed, and the seed that decides its random fields.

    Attributes:
        level: The index of that level.
        floor: Its geometry.
        seed: The scenario's.
        closed_doors: Indices into the floor's doors.
        after_survey: False while the survey is taken, and true while the tags move.
    """

    def __init__(
        self,
        stack: LevelStack,
        level: int,
        seed: int,
        closed_doors: frozenset[int],
        after_survey: bool,
    ) -> None:
        self._stack = stack
        self.level = level
        self.floor = stack.levels.floors[level]
        self.seed = seed
        self.closed_doors = closed_doors
        self.after_survey = after_survey

    @cached_property
    def faces(self) -> list[Face]:
        """Every straight piece of wall, closed door and obstacle."""
        return self._stack.faces(self.level, self.closed_doors)
