"""Antennas' patterns round the horizon: those that a scenario states, and a small radio's own."""

from typing import Annotated

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from ...base.arrays import Floats
from ...base.effects import Amount, Effects
from ...base.randomness import Keys, keyed, uniform
from ...base.settings import Settings, Spread

Directions = NDArray[np.complexfloating]
"""Horizontal unit vectors, as x + iy."""

_LOSS_AT_BEAMWIDTH_DB = 12  # a parabola that is 3 dB down at half the beamwidth
_LOBE_STREAMS = (11, 12)  # of a device's key; the first few draw its gain and the like


class AntennaSpec(Settings):
    """A directional antenna. It loses nothing straight ahead, so state its peak in `gain_db`."""

    beamwidth_deg: Annotated[float, Field(ge=1, le=360)]
    """Between the two directions in which it is 3 dB down."""
    front_to_back_db: Spread = 20.0
    """The most that it loses in any direction."""


def beam_gain_db(
    bearing: Directions, beamwidth_deg: Floats | float, front_to_back_db: Floats | float
) -> Floats:
    """(n,), the gain of an `AntennaSpec` in directions of which 1 is straight ahead."""
    beamwidths = np.angle(bearing, deg=True) / beamwidth_deg
    return -np.minimum(_LOSS_AT_BEAMWIDTH_DB * beamwidths**2, front_to_back_db)


def directions(offset_m: Floats) -> Directions:
    """(n,), of (n, 2) offsets; 0 for one of no length."""
    offset = np.ascontiguousarray(offset_m, np.float32).view(np.complex64)[:, 0]
    length_m = np.sqrt(offset.real**2 + offset.imag**2)
    return offset * (1 / np.maximum(length_m, np.finfo(np.float32).tiny))


class AntennasSpec(Effects):
    """The `conditions.antennas` block."""

    tag_pattern_db: Amount = 1.6
    """Standard deviation of a tag's gain round the horizon. Each device has its own pattern."""

    def lobes_db(self, device_keys: Keys) -> NDArray[np.complexfloating]:
        """(2, devices): the amplitude and phase of each pattern's first two harmonics."""
        turns = np.array([uniform(keyed(device_keys, stream)) for stream in _LOBE_STREAMS])
        return (self.tag_pattern_db * np.exp(2j * np.pi * turns)).astype(np.complex64)


def pattern_gain_db(bearing: Directions, lobes_db: NDArray[np.complexfloating]) -> Floats:
    """(n,), the gain of patterns with (2, n) lobes, in directions of which 1 is straight ahead."""
    first, second = lobes_db
    return ((first + second * bearing) * bearing).real
