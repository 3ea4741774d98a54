"""The table of plan formats. A new format is a package with a reader, and one entry here."""

from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any

from ...sim.base.errors import InputError
from ...sim.site.spec import FloorSpec
from .files import PlanFiles
from .shapes import PlanShapes, PlanStoreys
from .spec import ARCHIVE_SUFFIXES, PlanSpec


@dataclass(frozen=True)
class PlanFormat:
    """One kind of plan file.

    Attributes:
        name: What messages call it.
        suffixes: The endings of its file names, in lower case.
        keys: The keys of `PlanSpec` that it takes, besides those that every format does.
        reader: `module:function`, within this package. It is imported on first use, since the
            formats' libraries are slow to load. `read` gives its signature.
        companions: The other files that its reader may open, in words; or "" if there are none.
        storeys_reader: Like `reader`, for `read_storeys`; None if a file holds one level.
    """

    name: str
    suffixes: tuple[str, ...]
    keys: tuple[str, ...]
    reader: str
    companions: str = ""
    storeys_reader: str | None = None

    def read(self, spec: PlanSpec, files: PlanFiles) -> PlanShapes | FloorSpec:
        """The shapes in `spec.plan`, or a finished floor. Every file is opened through `files`."""
        return _load(self.reader)(spec, files)

    def read_storeys(self, spec: PlanSpec, files: PlanFiles) -> PlanStoreys:
        """The levels in `spec.plan`, and the stairs and lifts between them."""
        return (
            _load(self.storeys_reader)(spec, files) if self.storeys_reader else PlanStoreys({}, [])
        )

    def describe(self) -> str:
        """Such as "ROS map (.yaml or .yml, with its image)"."""
        companions = f", with {self.companions}" if self.companions else ""
        return f"{self.name} ({' or '.join(self.suffixes)}{companions})"


FORMATS = (
    PlanFormat(
        name="DXF drawing",
        suffixes=(".dxf",),
        keys=("layers", "ignore", "unit", "crop", "origin", "read_doors", "read_rooms", "outdoors"),
        reader="dxf.reader:read_dxf",
        companions="its external references",
    ),
    PlanFormat(
        name="GeoJSON or IMDF plan",
        suffixes=(".geojson", ".json", *ARCHIVE_SUFFIXES),
        keys=("layers", "ignore", "unit", "level", "room_walls", "outdoors"),
        reader="geojson.reader:read_geojson",
        companions="the other files of an IMDF venue",
        storeys_reader="geojson.reader:read_geojson_storeys",
    ),
    PlanFormat(
        name="ROS map",
        suffixes=(".yaml", ".yml"),
        keys=(),
        reader="ros.reader:read_ros",
        companions="its image",
    ),
)
_COMMON_KEYS = ("plan", "max_thickness_m", "add_doors")


def format_of(spec: PlanSpec) -> PlanFormat:
    """The format of `spec.plan`, by its suffix.

    Raises:
        InputError: No format has that suffix, or `spec` sets a key that the format does not take.
    """
    suffix = Path(spec.plan).suffix.lower()
    found = next((entry for entry in FORMATS if suffix in entry.suffixes), None)
    if found is None:
        known = ", ".join(entry.describe() for entry in FORMATS)
        raise InputError(f"{spec.plan}: not a kind of plan that is read. Export it as: {known}.")
    for key in spec.model_dump(exclude_defaults=True):
        if key not in (*_COMMON_KEYS, *found.keys):
            message = f"{spec.plan} is a {found.name}, which takes no {key}. Remove it."
            raise InputError(message, (key,))
    return found


def _load(reader: str) -> Callable[[PlanSpec, PlanFiles], Any]:
    module, _, function = reader.partition(":")
    return getattr(import_module(f".{module}", __package__), function)
