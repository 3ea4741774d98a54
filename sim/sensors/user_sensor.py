"""A user's sensor, held to what the built-in ones promise."""

from typing import Any

import numpy as np

from ..base.arrays import Floats
from ..base.errors import InputError
from ..channel.spec import RadioSpec
from ..recording.kinds import Kind
from .draws import Draws
from .sensor import Sensor

_LARGEST_READING = float(np.finfo(np.float32).max)  # readings are stored in single precision


class UserSensor(Sensor):
    """Runs a user's sensor, and raises InputError if it fails or returns what is no reading.

    Args:
        sensor: Any object that has `kind` and `measure`.
    """

    def __init__(self, sensor: Any) -> None:
        self._sensor = sensor
        self._name = type(sensor).__name__
        if not isinstance(getattr(sensor, "kind", None), Kind):
            raise self._error('has no kind. Give it one, such as kind = Kind("light", "lx").')
        if not callable(getattr(sensor, "measure", None)):
            raise self._error("cannot measure. Give it a method measure(seen, draws).")
        self.kind = sensor.kind
        self.can_be_surveyed = getattr(sensor, "can_be_surveyed", Sensor.can_be_surveyed)
        self.thread_safe = getattr(sensor, "thread_safe", Sensor.thread_safe)

    def works_with(self, radio: RadioSpec) -> bool:
        """As the sensor says, if it does."""
        return not hasattr(self._sensor, "works_with") or self._sensor.works_with(radio)

    def measure(self, seen: Any, draws: Draws, /) -> Floats:
        """The sensor's readings, once they are checked."""
        try:
            given = self._sensor.measure(seen, draws)
            values = np.asarray(given)
        except Exception as error:
            raise self._error(f"failed: {type(error).__name__}: {error}") from error
        if not np.isdtype(values.dtype, ("bool", "integral", "real floating")):
            raise self._error(f"returned {given!r:.60}. Return an array of real numbers.")
        parts = len(self.kind.parts)
        shape = (len(draws.keys), parts) if parts else draws.keys.shape
        if values.shape != shape:
            what = "packet" if self.kind.per_anchor else "scan"
            raise self._error(
                f"returned shape {values.shape}, and not {shape}. "
                f"Return one {'row' if parts else 'number'} for each {what}."
            )
        readings = values.astype(float)
        if (abs(readings) > _LARGEST_READING).any():
            raise self._error("returned an infinite reading. Return NaN where there is none.")
        return readings

    def _error(self, complaint: str) -> InputError:
        return InputError(f"the sensor {self._name} {complaint}")
