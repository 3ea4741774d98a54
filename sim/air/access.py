"""The table of media, and the `access` block of a radio, which chooses one."""

import operator
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property, reduce
from typing import TYPE_CHECKING, Annotated, Any

from pydantic import Field, SerializationInfo, WrapSerializer, WrapValidator

from ..base.errors import InputError
from ..base.plugins import PluginSpec, PluginTable
from ..base.references import names_code
from .medium import Medium

MEDIA = PluginTable(
    "medium",
    "floorwave.media",
    __package__,
    {
        "wifi": ".wifi:WifiMedium",
        "ble": ".ble:BleMedium",
        "ble-tag": ".beacons:BleTagMedium",
        "lora": ".lora:LoraMedium",
        "uwb": ".uwb:UwbMedium",
        "uwb-blink": ".beacons:UwbBlinkMedium",
        "ideal": ".ideal:IdealMedium",
    },
)
_BUILT_IN_MEDIA = tuple(map(MEDIA.load, MEDIA.built_in))


class MediumSpec(PluginSpec):
    """A medium of your own, and its parameters: every key besides `model`."""

    table = MEDIA

    name: str = Field(alias="model")
    """An installed medium, `file.py:Class` or `package.module:Class`."""

    @cached_property
    def medium(self) -> Medium:
        """The medium itself. The first use runs the user's code."""
        medium = self.build()
        if not isinstance(medium, Medium):
            remedy = "Derive it from floorwave.sim.Medium."
            raise InputError(f"{self.short_name} is not a medium. {remedy}")
        return medium

    @property
    def carrier_offsets_mhz(self) -> tuple[float, ...]:
        """As in `Medium`."""
        return self.medium.carrier_offsets_mhz

    @property
    def sensitivity_dbm(self) -> float:
        """As in `Medium`."""
        return self.medium.sensitivity_dbm

    @property
    def tags_contend(self) -> bool:
        """As in `Medium`."""
        return self.medium.tags_contend


def medium_of(access: Medium | MediumSpec) -> Medium:
    """The medium that an `access` block chooses. A built-in one is its own block."""
    return access.medium if isinstance(access, MediumSpec) else access


@contextmanager
def reporting_user_media(blocks: Iterable[Medium | MediumSpec]) -> Iterator[None]:
    """Within it a failure becomes an InputError, if any of these `access` blocks is a user's.

    A medium's mistake often shows only later, in SimPy or in the arrays that it returned. So the
    whole run is guarded, and not each call. Other plugins report their own failures.
    """
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        names = dict.fromkeys(block.short_name for block in blocks if isinstance(block, MediumSpec))
        if not names:
            raise
        message = f"the medium {' or '.join(names)} failed: {type(error).__name__}: {error}"
        raise InputError(message) from error


def _read_access(given: Any, read_built_in: Callable[[Any], Any]) -> Any:
    block = {"model": given} if isinstance(given, str) else given
    model = block.get("model") if isinstance(block, Mapping) else block
    if isinstance(model, str):
        is_users = model not in MEDIA.built_in and (names_code(model) or model in MEDIA.names())
    else:
        is_code = isinstance(model, Medium | MediumSpec | type)
        is_users = is_code and type(block) not in _BUILT_IN_MEDIA
    return MediumSpec.model_validate(block) if is_users else read_built_in(block)


def _write_access(
    access: Any, write_built_in: Callable[[Any], Any], info: SerializationInfo
) -> Any:
    if isinstance(access, MediumSpec):
        return access.model_dump(mode=info.mode, by_alias=True)
    return write_built_in(access)


# The built-in media are a union of settings, so that the schema and the manual list their keys.
if TYPE_CHECKING:
    Access = Medium | MediumSpec
else:
    Access = Annotated[
        reduce(operator.or_, _BUILT_IN_MEDIA),
        Field(discriminator="model"),
        WrapValidator(_read_access),
        WrapSerializer(_write_access),
    ]
