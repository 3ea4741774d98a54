"""A tag that stands in one place."""

from typing import ClassVar

import numpy as np

from ..base.settings import Point, Settings
from .motion import Motion
from .walker import Walker


class Static(Settings, Motion):
    """A test point, or a thing that nobody moves."""

    tag_keys: ClassVar[tuple[str, ...]] = ("at",)
    stands_still: ClassVar[bool] = True

    at: Point | None = None
    """Where it stands. Without it, a random place."""

    def first_point(self) -> Point | None:
        """Its `at`."""
        return self.at

    def check(self, walker: Walker) -> None:
        """Raises InputError if nobody can stand there."""
        if self.at:
            walker.planner.check_free(np.array(self.at), ("at",))

    def move(self, walker: Walker, rng: np.random.Generator) -> None:
        """Puts the walker in its place."""
        walker.start_at(self.at, rng)
