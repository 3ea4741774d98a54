"""Points that may name their level: [x, y] or [x, y, level]."""

from collections.abc import Sequence
from functools import cache
from typing import Annotated, Any

from pydantic import Field, TypeAdapter, ValidatorFunctionWrapHandler, WrapValidator

from ..base.errors import InputError, KeyPath
from ..base.settings import Coordinate, Point, Settings
from ..site.levels import Levels
from .trips import Spot

_PointOnLevel = tuple[Coordinate, Coordinate, Annotated[str, Field(min_length=1)]]


@cache
def _adapter(names_level: bool) -> TypeAdapter[Any]:
    return TypeAdapter(_PointOnLevel if names_level else Point, config=Settings.model_config)


def _read_waypoint(given: Any, _: ValidatorFunctionWrapHandler) -> Any:
    """Its length decides its form, so that a mistake gets one message and not one for each."""
    return _adapter(isinstance(given, list | tuple) and len(given) > 2).validate_python(given)


Waypoint = Annotated[Point | _PointOnLevel, WrapValidator(_read_waypoint)]


def level_name(point: Waypoint) -> str | None:
    """The level that a point names, if any."""
    return point[2] if len(point) == 3 else None


def levels_of(
    points: Sequence[Waypoint], levels: Levels, first_level: int | None, key: KeyPath
) -> list[int]:
    """The index of each point's level. One that names none is on that of the point before.

    Args:
        points: In order.
        levels: The site's.
        first_level: That of the points before any names one; None if the first must name one.
        key: Of the list, for errors.

    Raises:
        InputError: If a level is unknown or missing.
    """
    current = first_level
    indices = []
    for index, point in enumerate(points):
        if name := level_name(point):
            current = levels.index_of(name, (*key, index))
        if current is None:
            remedy = f'Add one, as in [{point[0]:g}, {point[1]:g}, "{levels[0].name}"].'
            raise InputError(f"the first point needs a level. {remedy}", (*key, index))
        indices.append(current)
    return indices


def spots_of(points: Sequence[Waypoint], levels: Levels, first_level: int) -> list[Spot]:
    """A tag's `points`, each with its level as `levels_of` finds it."""
    indices = levels_of(points, levels, first_level, ("points",))
    return [Spot(point[:2], level) for point, level in zip(points, indices, strict=True)]
