"""The table of sensors."""

from ..base.plugins import PluginSpec, PluginTable
from .sensor import Sensor
from .user_sensor import UserSensor

SENSORS = PluginTable(
    "sensor",
    "floorwave.sensors",
    __package__,
    {
        "rssi": ".rssi:RssiSensor",
        "range": ".range:RangeSensor",
        "arrival": ".arrival:ArrivalSensor",
        "azimuth": ".azimuth:AzimuthSensor",
        "steps": ".steps:StepsSensor",
        "barometer": ".barometer:Barometer",
    },
)

RADIO_SENSORS = ("rssi", "range", "arrival", "azimuth")
"""Those that every tag has without naming them, wherever an anchor's radio supports them."""


class SensorSpec(PluginSpec):
    """A sensor, and its parameters: every key besides `name`."""

    table = SENSORS

    def build(self) -> Sensor:
        """A new sensor. Unless it is built in, this runs the user's code."""
        sensor = super().build()
        return sensor if self.is_built_in else UserSensor(sensor)
