"""The paths within a scenario's data: of its plans, underlays, walks, base and code."""

import re
from collections.abc import Callable, Mapping
from os.path import relpath
from pathlib import Path
from typing import Any

from ...sim.base.references import plugin_file, short_name

_PLAN_KEY = re.compile(r"(levels\.(.+\.)?)?floor\.plan")
_UNDERLAY_KEY = re.compile(r"(levels\.(.+\.)?)?floor\.underlay\.file")
# In a change, the tag's name stands between. What a user's plugin calls its file is left alone.
_WALKS_KEY = re.compile(r"tags(\.(?!(motion|options|sensors)\.)[^.]+)?\.file")


def is_plan_key(key: str) -> bool:
    """Whether a dotted key is the `plan` of the floor, or of a level's."""
    return bool(_PLAN_KEY.fullmatch(key))


def make_paths_absolute(data: Any, folder: Path) -> Any:
    """A copy whose paths, written relative to `folder`, hold from any folder.

    `data` is a scenario's data, or changes to it by their dotted keys.
    """
    return _change_paths(data, lambda path: str((folder / path).resolve()))


def make_paths_relative(data: Any, folder: Path) -> Any:
    """A copy whose paths are relative to `folder`, so that a project can be moved as a whole."""
    base = folder.resolve()

    def relative(path: Path) -> str:
        return relpath(path, base) if path.drive == base.drive else str(path)

    return _change_paths(data, relative)


def _change_paths(value: Any, change: Callable[[Path], str], key: str = "") -> Any:
    """`key` is the dotted key of the value, without the indices of lists."""
    if isinstance(value, list | tuple):
        return [_change_paths(entry, change, key) for entry in value]
    if isinstance(value, Mapping):
        if key.endswith(".motion") and str(value.get("name")).strip().lower() == "replay":
            key = key.removesuffix(".motion")  # its file is the tag's
        return {
            name: _change_paths(inner, change, _key_within(key, str(name)))
            for name, inner in value.items()
        }
    if not isinstance(value, str | Path) or "\0" in str(value):
        return value
    names_base_file = key == "extends" and Path(value).suffix
    names_data_file = is_plan_key(key) or _UNDERLAY_KEY.fullmatch(key) or _WALKS_KEY.fullmatch(key)
    if names_data_file or names_base_file:
        return change(Path(value))
    if path := plugin_file(str(value)):
        return f"{change(path)}:{short_name(str(value))}"
    return value


def _key_within(block: str, name: str) -> str:
    """A sweep's cases, and what it varies, spell their keys from the top of the scenario."""
    if block == "sweep.cases":
        return ""
    return name if block in ("", "sweep.vary") else f"{block}.{name}"
