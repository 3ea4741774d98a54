"""The sensors that each tag and the surveyor carry, and the kinds that they record."""

from collections.abc import Sequence
from dataclasses import astuple

from pydantic import ValidationError

from ..base.errors import InputError, NestedError
from ..channel.spec import RadioSpec
from ..recording.kinds import KINDS, Kind
from ..sensors.registry import RADIO_SENSORS, SENSORS, SensorSpec
from ..sensors.sensor import Sensor
from .tags import TagSpec


class Equipment:
    """Builds and checks a scenario's sensors. This runs the user's code.

    Args:
        tags: The scenario's entries.
        radios: That of each anchor in use.

    Attributes:
        of_tags: By the name of an entry, the sensors that its tags share.
        of_surveyor: Of each kind that can be surveyed, the first sensor that a tag carries.
        kinds: All that is measured, in the order of the columns.

    Raises:
        InputError: If a sensor cannot be built, reads no anchor, or clashes with another.
    """

    def __init__(self, tags: Sequence[TagSpec], radios: Sequence[RadioSpec]) -> None:
        self._radios = radios
        built_in = (SENSORS.build(name, {}) for name in RADIO_SENSORS)
        of_radio = tuple(sensor for sensor in built_in if self._is_usable(sensor))
        self._kinds = {sensor.kind.name: sensor.kind for sensor in of_radio}
        self.of_tags: dict[str, tuple[Sensor, ...]] = {}
        for tag_index, tag in enumerate(tags):
            carried = of_radio
            for index, spec in enumerate(tag.sensors):
                key = ("tags", tag_index, "sensors", index)
                try:
                    carried += (self._add(spec, carried),)
                except InputError as error:
                    raise InputError(str(error), key) from error
                except ValidationError as error:
                    raise NestedError(error, SENSORS.load(spec.name), key) from error
            self.of_tags[tag.name] = carried

        surveyed: dict[Kind, Sensor] = {}
        for sensors in self.of_tags.values():
            for sensor in sensors:
                if sensor.can_be_surveyed:
                    surveyed.setdefault(sensor.kind, sensor)
        self.of_surveyor = tuple(surveyed.values())
        self.kinds = tuple(self._kinds.values())

    def _add(self, spec: SensorSpec, carried: Sequence[Sensor]) -> Sensor:
        """Builds one more sensor for a tag, and notes its kind."""
        if spec.name in RADIO_SENSORS:
            remedy = "Remove it; radio.ranging, radio.arrival and radio.azimuth turn such kinds on."
            raise InputError(f'"{spec.name}" comes with the radio. {remedy}')
        sensor = spec.build()
        kind = sensor.kind
        if any(other.kind == kind for other in carried):
            raise InputError(
                f'the tag measures "{kind.name}" already. '
                f"Remove {spec.short_name}, or give its kind another name."
            )
        known = KINDS.get(kind.name) or self._kinds.get(kind.name, kind)
        if astuple(known) != astuple(kind):
            raise InputError(
                f'the kind "{kind.name}" is defined in two ways. '
                f"Let {spec.short_name} use the same Kind, or give its own another name."
            )
        if not self._is_usable(sensor):
            raise InputError(f"{spec.short_name} works with no anchor's radio. Remove it.")
        self._kinds[kind.name] = kind
        return sensor

    def _is_usable(self, sensor: Sensor) -> bool:
        return not sensor.kind.per_anchor or any(map(sensor.works_with, self._radios))
