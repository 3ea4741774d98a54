"""The localizers that a scenario or a recording is scored with."""

from collections.abc import Iterator
from typing import Annotated, Any, Literal

from pydantic import Field, ValidationError, model_validator

from ..localizers.registry import BUILT_IN, built_in_class, make_localizer
from ..sim.errors import InputError, NestedError, refuse_repeats
from ..sim.plugins import PluginSpec, names_code
from ..sim.settings import AnyCase, Name, Settings

_USUAL = ("pf", "gp-pf", "kelm-pf", "fpl", "pso-rf-fpl", "hybrid-pf", "hybrid-smoother")


class LocalizerSpec(PluginSpec):
    """A localizer, and its parameters: every key besides `name` and `label`."""

    name: str
    """A built-in or installed localizer, `file.py:Class` or `package.module:Class`."""
    label: Name | None = None
    """What the results call it. Without it, its name or class."""

    @model_validator(mode="before")
    @classmethod
    def _from_name(cls, given: Any) -> Any:
        given = {"name": given} if isinstance(given, str) else given
        if isinstance(given, dict) and str(given.get("name")).strip().lower() in BUILT_IN:
            return {**given, "name": given["name"].strip().lower()}
        return given

    @property
    def kind(self) -> str:
        """The name without the file that it is in."""
        return self.name.rpartition(":")[2]

    @property
    def title(self) -> str:
        return self.label or self.kind

    def build(self) -> Any:
        return make_localizer(self.name, **self.parameters)

    def spelt_out(self) -> dict[str, Any]:
        defaults = self.build().model_dump() if self.name in BUILT_IN else {}
        return {**self.model_dump(exclude={"label"} if self.label is None else None), **defaults}


class Lineup(Settings):
    localizers: list[LocalizerSpec] = Field(
        default=[LocalizerSpec(name=name) for name in _USUAL], min_length=1, max_length=200
    )
    """The methods to compare."""
    features: Annotated[Literal["rssi", "range", "rssi-range"], AnyCase] = "rssi-range"
    """The most that any localizer is given. `rssi` levels them."""

    def code(self) -> Iterator[tuple[tuple[str | int, ...], str]]:
        """Each key that names code, and what it names."""
        for i, spec in enumerate(self.localizers):
            if names_code(spec.name):
                yield ("localizers", i), spec.name

    def check_changes(self, paths: list[str]) -> None:
        """Raises if setting one of these keys cannot have had any effect."""

    def check(self) -> None:
        refuse_repeats(("localizers",), ([spec.title] for spec in self.localizers), "label")
        for i, spec in enumerate(self.localizers):
            try:
                spec.build()
            except ValidationError as error:
                raise NestedError(error, built_in_class(spec.name), ("localizers", i)) from error
            except InputError as error:
                raise InputError(str(error), ("localizers", i)) from error
            except Exception:  # a fault in the user's class, which the run reports by name
                continue
