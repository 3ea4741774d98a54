"""Keeping tags and survey points on their levels, when those are named or renamed."""

from typing import Any

from .layout import Data

_LEVEL_COLUMN = 2  # of a waypoint, [x, y, level]


def follow_level_names(data: Data, names: dict[str | None, str | None]) -> Data:
    """Those of a scenario's `tags` and `survey` that must change, as they must become.

    Args:
        data: The scenario's.
        names: Each level's new name by its old one. That of a lone `floor` is None.
    """
    new_names = {_spelling(old): new for old, new in names.items() if old != new}
    if not new_names:
        return {}
    followed = {}
    if isinstance(data.get("tags"), list):
        followed["tags"] = [_follow_tag(tag, new_names) for tag in data["tags"]]
    survey = data.get("survey")
    if isinstance(survey, dict) and isinstance(survey.get("points"), list):
        points = _follow_points(survey["points"], new_names)
        if None in new_names and points:
            points[0] = [*points[0][:_LEVEL_COLUMN], new_names[None]]
        followed["survey"] = survey | {"points": points}
    return {key: value for key, value in followed.items() if value != data[key]}


def _follow_tag(tag: Any, names: dict[str | None, str | None]) -> Any:
    if not isinstance(tag, dict):
        return tag
    followed = dict(tag)
    has_place = tag.keys() & {"level", "at", "points", "file"}
    if has_place and _spelling(tag.get("level")) in names:
        followed["level"] = names[_spelling(tag.get("level"))]
    if isinstance(tag.get("points"), list):
        followed["points"] = _follow_points(tag["points"], names)
    return followed


def _follow_points(points: list[Any], names: dict[str | None, str | None]) -> list[Any]:
    followed = []
    for point in points:
        match point:
            case [x, y, level] if _spelling(level) in names:
                followed.append([x, y, names[_spelling(level)]])
            case _:
                followed.append(point)
    return followed


def _spelling(name: Any) -> str | None:
    return None if name is None else str(name).casefold()
