"""The lines of a drawing, indexed by place. Points are complex numbers, in metres."""

from typing import Any, NamedTuple

import numpy as np
import shapely

from ....sim.base.arrays import Ints
from ..drawing import Drawing, Role
from ..geometry.primitives import as_complex, as_lines, line_through

LEAF_THICKNESS_M = 0.075  # the most that a leaf is drawn thick, or beside its hinge
TOUCH_M = 0.005


class Doorway(NamedTuple):
    """A door that a drawing shows.

    Attributes:
        start: One side of its opening.
        end: The other side.
        is_in_gap: False if the wall is drawn right through it.
        strokes: The indices of the lines that draw it.
    """

    start: complex
    end: complex
    is_in_gap: bool
    strokes: Ints

    @property
    def line(self) -> shapely.LineString:
        """From `start` to `end`."""
        return line_through(self.start, self.end)


class Strokes:
    """A drawing's segments, less those that are known to be furniture or notes.

    Attributes:
        index: (strokes,) Which of the drawing's lines each is.
        xy: (strokes, 2 ends, 2 coordinates)
        ends: (strokes, 2) The same as complex numbers.
        lines: (strokes,) The same as LineStrings.
        lengths_m: (strokes,)
        roles: (strokes,) The `Role` of each.
        is_chosen: (strokes,) Which are on the walls' layers.
        tree: Of `lines`.
    """

    def __init__(self, drawing: Drawing) -> None:
        is_chosen = drawing.materials != ""
        has_length = (drawing.lines_m[:, 0] != drawing.lines_m[:, 1]).any(axis=1)
        may_matter = is_chosen | ~np.isin(drawing.roles, [Role.OTHER, Role.NOTE])
        self.index = np.flatnonzero(has_length & may_matter)
        self.xy = drawing.lines_m[self.index]
        self.ends = as_complex(self.xy)
        self.lines = as_lines(self.xy)
        self.lengths_m = np.abs(self.ends[:, 1] - self.ends[:, 0])
        self.roles = drawing.roles[self.index]
        self.is_chosen = is_chosen[self.index]
        self.tree = shapely.STRtree(self.lines)

    def near(self, shape: Any, reach_m: float) -> Ints:
        """Those that come within reach of a shape."""
        return self.tree.query(shape, "dwithin", distance=reach_m)

    def along(self, shape: Any, reach_m: float) -> Ints:
        """Those that stay within reach of a shape."""
        return self.tree.query(shape.buffer(reach_m, cap_style="square"), "contains")

    def leaf_between(self, start: complex, end: complex, least_share: float) -> Ints:
        """The line or thin rectangle that reaches over this share of the way, if there is one."""
        found = self.along(line_through(start, end), LEAF_THICKNESS_M)
        sides = found[self.lengths_m[found] >= least_share * abs(end - start)]
        if not len(sides):
            return sides
        to_corners_m = np.abs(self.ends[found][..., None] - self.ends[sides].ravel())
        return found[(to_corners_m.min(axis=2) <= TOUCH_M).all(axis=1)]
