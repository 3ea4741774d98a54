"""Time of arrival at anchors that share a clock, for positioning by time differences (TDoA).

    arrival = one-way range + the anchor's clock error + the time of sending

The range has the errors of a two-way range, which come from the same antennas and echoes. The tag's
clock is not the anchors', so the time of sending is unknown, and the same at every anchor.
"""

import numpy as np

from ..base.arrays import Floats
from ..base.randomness import keyed, normal
from ..channel.spec import ArrivalSpec, RadioSpec
from ..recording.kinds import ARRIVAL
from .draws import Draws
from .range import measure_range_m
from .sensor import Packets, Sensor

# So far beyond a building's size that no localizer gains by taking arrivals for ranges.
_LATEST_SENDING_M = 1000.0


class ArrivalSensor(Sensor):
    """Arrivals, with the errors that the radio's `arrival` block states."""

    kind = ARRIVAL
    thread_safe = True

    def works_with(self, radio: RadioSpec) -> bool:
        """Only an anchor whose radio has `arrival` times what it hears."""
        return radio.arrival is not None

    def measure(self, packets: Packets, draws: Draws, /) -> Floats:
        """(n,), in metres of flight since a moment that differs from scan to scan."""
        spec = packets.radio.arrival
        assert spec is not None
        of_scan = Draws(packets.scan_keys, draws.seed, draws.owner)
        sending_m = _LATEST_SENDING_M * of_scan.uniform("sending")
        return sending_m + measure_range_m(packets, spec, draws) + _clock_m(packets, spec, draws)


def _clock_m(packets: Packets, spec: ArrivalSpec, draws: Draws) -> Floats:
    """The error of the anchor's clock, which all tags meet alike at any one time."""
    links = packets.links
    rng = draws.rng("clock", links.anchor)
    bias_m = spec.clock_bias_m * rng.normal()
    synchronisation = np.floor(links.t_s / spec.sync_interval_s).astype(np.int64)
    keys = keyed(int(rng.integers(2**63)), synchronisation)
    return bias_m + spec.clock_sd_m * normal(keys)
