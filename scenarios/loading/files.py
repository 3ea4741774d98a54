"""Scenario files: finding them, reading them, and laying each over the one that it extends."""

from copy import deepcopy
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from ...sim.base.errors import InputError, suggestion
from ...sim.base.settings import overlay
from ...sim.base.text import decode, read_bytes
from ...sim.base.yaml_file import Document, parse
from ...sim.world.survey.spec import EFFORT_KEYS
from ..schema.paths import make_paths_absolute
from ..schema.scenario import LEVEL_KEYS
from .migrations import migrate
from .overrides import ready_for_plan, with_conditions_block

MAX_SCENARIO_MB = 2
_MAX_ANCESTORS = 5
_SHIPPED = Path(__file__).parents[1]

_parse_once = lru_cache(_MAX_ANCESTORS + 1)(parse)  # each cell of a sweep reads its bases again


def built_in(kind: str = "builtin") -> dict[str, Path]:
    """The files that ship with floorwave, by name.

    Args:
        kind: "builtin" for the scenarios, or "studies".
    """
    files = sorted((_SHIPPED / kind).glob("*.yaml"), key=lambda path: path.stem)
    return {path.stem: path for path in files}


def summary_line(path: Path) -> str:
    """The comment with which a built-in file begins."""
    return path.read_text("utf-8").partition("\n")[0].removeprefix("# ")


def find(name: str | Path, kind: str = "builtin") -> Path:
    """The file of this name, or else the built-in one. An error suggests those of one `kind`."""
    if Path(name).is_file():
        return Path(name)
    known = built_in("studies") | built_in()
    if str(name).lower() not in known:
        hint = suggestion(str(name), built_in(kind))
        raise InputError(f"{name}: no such file or built-in. {hint}")
    return known[str(name).lower()]


def read_document(path: Path) -> tuple[Document, dict[str, Any]]:
    """The file as written; and its data, named after the file and with every path absolute."""
    name = path.name if path.is_relative_to(_SHIPPED) else str(path)
    text = decode(read_bytes(path, MAX_SCENARIO_MB), path)
    parsed = _parse_once(text, name)
    document = replace(parsed, data=deepcopy(parsed.data))
    if not isinstance(document.data, dict):
        raise InputError(f"{name}:1: a scenario has keys such as floor. See floorwave new.")
    data = migrate(document.data, text)
    return document, {"name": path.stem, **make_paths_absolute(data, path.parent)}


def merge_with_base(data: dict[str, Any]) -> dict[str, Any]:
    """The data laid over the scenario that it `extends`, if any, and so on upwards."""
    for _ in range(_MAX_ANCESTORS + 1):
        own = dict(data)
        base_name = own.pop("extends", None)
        if base_name is None:
            return own
        try:
            _, base = read_document(find(str(base_name)))
        except InputError as error:
            raise InputError(str(error), ("extends",)) from None
        survey = own.get("survey")
        if isinstance(survey, dict) and any(key in survey for key in EFFORT_KEYS):
            base = overlay(base, {"survey": dict.fromkeys(EFFORT_KEYS)})
        if isinstance(own.get("conditions"), dict):
            base = with_conditions_block(base)
        if own.get("levels"):
            base.pop("floor", None)
        elif own.get("floor"):
            base = {key: value for key, value in base.items() if key not in LEVEL_KEYS}
            if isinstance(own["floor"], dict) and "plan" in own["floor"]:
                base["floor"] = ready_for_plan(base.get("floor"))
        data = overlay(base, own)
    raise InputError(f"more than {_MAX_ANCESTORS} deep. Does a file extend itself?", ("extends",))
