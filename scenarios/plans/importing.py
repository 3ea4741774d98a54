"""From a `floor` block that names a plan to one that spells its geometry out."""

from collections.abc import Callable, Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import shapely
from pydantic import ValidationError
from shapely.errors import GEOSException

from ...sim.base.errors import InputError, suggestion
from ...sim.base.problems import problems
from ...sim.site.level_spec import MAX_LEVELS
from ...sim.site.spec import FloorSpec
from .drawing import Drawing
from .files import PlanFiles
from .formats import format_of
from .omissions import without_omitted
from .shapes import PlanReading, PlanStoreys
from .spec import AmbiguousPlanError, PlanSpec
from .typed_parts import give_way

Content = TypeVar("Content")

_LIST_KEYS = ("walls", "doors", "rooms", "obstacles", "holes")
_MOST_QUOTED = 160  # characters of a library's error


class ImportedFloor(dict[str, Any]):
    """Plain data for `FloorSpec`, which also tells what else the plan showed.

    Attributes:
        reading: See `PlanReading`.
    """

    def __init__(self, block: Mapping[str, Any], reading: PlanReading) -> None:
        super().__init__(block)
        self.reading = reading


def import_floor(floor: Mapping[str, Any], level: str | None = None) -> ImportedFloor:
    """Reads the plan that a `floor` block names.

    Args:
        floor: The keys of `PlanSpec`, and any of `FloorSpec`. Typed parts add to the plan's, and a
            typed outline replaces the plan's.
        level: The floor's name among several levels. It is the level that is read, if the plan
            has several and the block names none.

    Raises:
        InputError: With the key of the block that is at fault. It is an `AmbiguousPlanError` if a
            key would settle the matter.
    """
    typed = {key: value for key, value in floor.items() if key in FloorSpec.model_fields}
    spec = _plan_spec(floor)
    try:
        read, reading = _read(_floor_block, spec)
    except AmbiguousPlanError as error:
        if level is None or error.key != ("level",):
            raise
        read, reading = _read(_floor_block, spec.model_copy(update={"level": level}))
    if level is not None and "outline" in read:
        read = _open_atria(read)
    read = without_omitted(read, spec.omit)
    if reading.drawing:
        read, typed = give_way(read, typed, reading.doorways)
    if "outline" in typed:
        read = {**read, "holes": []}
        reading = reading._replace(outdoors=None)
    elif "outline" not in read:
        message = f"{spec.plan}: the walls enclose no area. Choose more layers, or type an outline."
        raise InputError(message, ("plan",))
    merged = {**read, **typed}
    for key in _LIST_KEYS:
        if isinstance(typed.get(key), list):  # first, so that an error's index finds its line
            merged[key] = [*typed[key], *read.get(key, [])]
    return ImportedFloor(merged, reading)


def read_drawing(floor: Mapping[str, Any]) -> Drawing | None:
    """What the DXF plan of a `floor` block shows, even if that makes no floor. None if not DXF.

    It is for looking at, so `layers` may be left out, and parts that cannot be read are.

    Raises:
        InputError: As `import_floor` does, if the file cannot be read or its unit is in doubt.
    """
    spec = _plan_spec(floor)
    if Path(spec.plan).suffix.lower() != ".dxf":
        return None
    spec = spec.model_copy(update={"layers": spec.layers or {"*": None}})
    while True:
        try:
            return _read(_drawing, spec)
        except AmbiguousPlanError as error:
            if error.key != ("ignore",) or error.guess == spec.ignore:
                raise
            spec = spec.model_copy(update={"ignore": error.guess})


def read_storeys(floor: Mapping[str, Any]) -> PlanStoreys:
    """The levels of the plan that a `floor` block names; none if it names one of them too."""
    spec = _plan_spec(floor)
    return PlanStoreys({}, []) if spec.level is not None else _read(_storeys, spec)


def _open_atria(block: dict[str, Any]) -> dict[str, Any]:
    """An obstacle of no height is open to the level below, so it becomes a hole in the slab."""
    atria = [entry for entry in block["obstacles"] if entry.get("height_m") == 0]
    if not atria:
        return block
    openings = shapely.union_all([shapely.Polygon(entry["outline"]) for entry in atria])
    slab = shapely.Polygon(block["outline"], block["holes"]).difference(openings)
    if not isinstance(slab, shapely.Polygon) or slab.is_empty:  # an outline is one piece
        return block
    outline, *holes = (
        shapely.get_coordinates(ring)[:-1].tolist() for ring in shapely.get_rings(slab)
    )
    obstacles = [entry for entry in block["obstacles"] if entry not in atria]
    return block | {"outline": outline, "holes": holes, "obstacles": obstacles}


def _plan_spec(floor: Mapping[str, Any]) -> PlanSpec:
    keys = {key: value for key, value in floor.items() if key not in FloorSpec.model_fields}
    for key in keys:
        if key not in PlanSpec.model_fields:
            hint = suggestion(str(key), [*PlanSpec.model_fields, *FloorSpec.model_fields])
            raise InputError(f'unknown key "{key}". {hint}', (str(key),))
    try:
        return PlanSpec.model_validate(keys)
    except ValidationError as error:
        first = problems(error, PlanSpec)[0]
        raise InputError(first.text, first.key) from None


def _read(reader: Callable[[PlanSpec, PlanFiles], Content], spec: PlanSpec) -> Content:
    """The result is shared between callers, who must not change it."""
    try:
        content, files = _read_once(reader, spec.model_dump_json())
        if files.have_changed():
            _read_once.cache_clear()
            content, _ = _read_once(reader, spec.model_dump_json())
    except InputError as error:
        # A layer's name may hold stray bytes, which cannot be printed.
        error.args = (str(error).encode(errors="replace").decode(),)
        error.key = error.key or ("plan",)
        raise
    return content


@lru_cache(maxsize=2 * MAX_LEVELS)  # a sweep builds its scenario once per run
def _read_once(
    reader: Callable[[PlanSpec, PlanFiles], Any], spec_json: str
) -> tuple[Any, PlanFiles]:
    spec = PlanSpec.model_validate_json(spec_json)
    files = PlanFiles()
    try:
        with np.errstate(all="ignore"):  # GEOS divides by zero on slivers, and copes
            return reader(spec, files), files
    except GEOSException as error:
        cause = str(error).partition("\n")[0][:_MOST_QUOTED].rstrip(".")
        message = f"{spec.plan}: its shapes are degenerate ({cause}). Mend or remove those there."
        raise InputError(message) from error


def _storeys(spec: PlanSpec, files: PlanFiles) -> PlanStoreys:
    return format_of(spec).read_storeys(spec, files)


def _drawing(spec: PlanSpec, files: PlanFiles) -> Drawing | None:
    shapes = format_of(spec).read(spec, files)
    return None if isinstance(shapes, FloorSpec) else shapes.drawing


def _floor_block(spec: PlanSpec, files: PlanFiles) -> tuple[dict[str, Any], PlanReading]:
    from .geometry.assembly import assemble

    shapes = format_of(spec).read(spec, files)
    if isinstance(shapes, FloorSpec):
        return shapes.model_dump(), PlanReading()
    try:
        return assemble(shapes, spec)
    except InputError as error:
        raise InputError(f"{spec.plan}: {error}") from None
