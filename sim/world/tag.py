"""A simulated tag: its radio, its sensors, its way through the building and its scans."""

from dataclasses import dataclass, field

import numpy as np

from ..air.air import Scanner
from ..air.clock import SECOND_NS
from ..base.arrays import Floats
from ..channel.effects.antennas import AntennaSpec
from ..motion.trajectory import Trajectory
from ..recording.readings import Readings, Scans
from ..recording.recording import POSITION_DECIMALS, TIME_DECIMALS, TagRecord
from ..sensors.sensor import Poses, Sensor
from .devices import Device


@dataclass(eq=False, kw_only=True)
class Tag(Scanner):
    """One tag, or the surveyor, during a run. Its other attributes are a `Scanner`'s.

    Attributes:
        sensors: All that it measures with, its radio's sensors first.
        speed_hint_mps: The speed that localizers are told.
        device: Its radio.
        antenna: Its directional antenna, if it has one.
        skipped_scans: How many scans fell due that it could not make.
        stale_scans: How many of those that it made only repeated earlier results.
        trajectory: Where it goes. The surveyor's is known only after the survey.
    """

    sensors: tuple[Sensor, ...]
    speed_hint_mps: float = 0.0
    device: Device = field(default_factory=Device)
    antenna: AntennaSpec | None = None
    skipped_scans: int = 0
    stale_scans: int = 0
    trajectory: Trajectory = field(init=False)

    @property
    def scan_ends_s(self) -> Floats:
        """(scans,), when each of its scans ended."""
        return np.frombuffer(self.scan_ends_ns, np.int64) / SECOND_NS

    def poses(self) -> Poses:
        """Its place and heading at each scan."""
        t_s = self.scan_ends_s
        places = self.trajectory.places_at(t_s)
        return Poses(self.name, t_s, places, self.trajectory.heading_deg_at(t_s))

    def record(self, readings: Readings) -> TagRecord:
        """Its part of a recording, given a row of readings for each of its scans."""
        t_s = self.scan_ends_s.round(TIME_DECIMALS)
        places = self.trajectory.places_at(t_s)
        height_m = self.trajectory.height_m
        scans = Scans(readings.by_kind, t_s, self.speed_hint_mps, height_m, device=self.device.name)
        return TagRecord(self.name, scans, places.xy.round(POSITION_DECIMALS), places.level)
