"""A LoRa modem's settings, and the time on air and sensitivity that follow from them.

The time on air is that of Semtech's SWL2001 drivers. The length of a ranging exchange and the
SX1280's sensitivities are from that chip's data sheet, as others quote it.
"""

from math import ceil, log10
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from ..base.errors import InputError
from ..base.settings import AnyCase, Settings

SPREADING_FACTORS = range(5, 13)
SpreadingFactor = Annotated[int, Field(ge=SPREADING_FACTORS[0], le=SPREADING_FACTORS[-1])]

# The parts of a packet.
_CRC_BITS = 16
_HEADER_BITS = 20
_FIRST_BLOCK_SYMBOLS = 8
_SYNC_SYMBOLS = 4.25
# SF5 and SF6 have a longer synchronisation word, and a first block that holds more.
_FAST_FACTORS = (5, 6)
_FAST_SYNC_SYMBOLS = 6.25
_FIRST_BLOCK_LOST_BITS = 8
# Low-data-rate optimisation drops two bits of every symbol, to bear a drifting clock.
_LOW_RATE_LOST_BITS = 2
_LOW_RATE_SYMBOL_S = 0.016
_SX1280_LOW_RATE_FACTORS = (11, 12)

_RANGING_FACTORS = range(5, 11)
_RANGING_BANDWIDTHS_KHZ = (406.25, 812.5, 1625.0)
_RANGING_SYMBOLS = 15  # in the request, and again in the response
_RANGING_OVERHEAD_SYMBOLS = 22.25  # synchronisation, the header, and two silent symbols

_THERMAL_NOISE_DBM_PER_HZ = -174
_NOISE_FIGURE_DB = 0.5  # gives the sensitivities of the gateway in ns-3's lorawan module
_REQUIRED_SNR_DB = (-2.5, -5.0, -7.5, -10.0, -12.5, -15.0, -17.5, -20.0)  # SF5 to SF12
_SX1280_SENSITIVITY_DBM = {  # by bandwidth in kHz, SF5 to SF12
    203.125: (-109, -111, -115, -118, -121, -124, -127, -130),
    406.25: (-107, -110, -113, -116, -119, -122, -125, -128),
    812.5: (-105, -108, -112, -115, -117, -120, -123, -126),
    1625.0: (-99, -103, -106, -109, -111, -114, -117, -120),
}


class LoraModem(Settings):
    """The physical layer of LoRa."""

    model: Literal["lora"] = "lora"
    chip: Annotated[Literal["sub-ghz", "sx1280"], AnyCase] = "sub-ghz"
    """An `sx1280` with `ranging` polls each gateway; otherwise one uplink reaches them all."""
    spreading_factor: SpreadingFactor | Annotated[list[SpreadingFactor], Field(min_length=1)] = 7
    """One for all, or a list from which each tag draws its own."""
    bandwidth_khz: Annotated[float, Field(ge=7, le=2000)] = 125.0
    """An `sx1280` has 203.125, 406.25, 812.5 and 1625."""
    payload_bytes: Annotated[int, Field(ge=0, le=255)] = 20
    """Length of an uplink."""
    coding_rate: Annotated[int, Field(ge=5, le=8)] = 5
    """5 to 8, for rates 4/5 to 4/8."""
    preamble_symbols: Annotated[int, Field(ge=2, le=65535)] = 8
    """Length of the preamble."""
    explicit_header: bool = True
    """Whether an uplink has a header."""
    crc: bool = True
    """Whether an uplink has a checksum."""

    @model_validator(mode="after")
    def _bandwidth_fits_chip(self) -> Self:
        if self.chip == "sx1280" and self.bandwidth_khz not in _SX1280_SENSITIVITY_DBM:
            raise ValueError(f"an sx1280 has bandwidth_khz {list(_SX1280_SENSITIVITY_DBM)}")
        return self

    @property
    def spreading_factors(self) -> list[int]:
        """Those from which a tag draws its own."""
        stated = self.spreading_factor
        return stated if isinstance(stated, list) else [stated]

    def symbol_s(self, spreading_factor: int) -> float:
        """The length of one chirp."""
        return 2**spreading_factor / (1e3 * self.bandwidth_khz)

    def time_on_air_s(self, spreading_factor: int) -> float:
        """The length of one uplink."""
        bits = 8 * self.payload_bytes
        bits += _CRC_BITS if self.crc else 0
        bits += _HEADER_BITS if self.explicit_header else 0

        # The coder takes blocks of four symbols, each of which holds `spreading_factor` bits.
        is_fast = spreading_factor in _FAST_FACTORS
        first_block_bits = 4 * spreading_factor - (0 if is_fast else _FIRST_BLOCK_LOST_BITS)
        lost_bits = _LOW_RATE_LOST_BITS if self._is_low_rate(spreading_factor) else 0
        block_bits = 4 * (spreading_factor - lost_bits)
        later_blocks = ceil(max(bits - first_block_bits, 0) / block_bits)

        symbols = self.preamble_symbols + (_FAST_SYNC_SYMBOLS if is_fast else _SYNC_SYMBOLS)
        symbols += _FIRST_BLOCK_SYMBOLS + self.coding_rate * later_blocks
        return symbols * self.symbol_s(spreading_factor)

    def check_ranging(self) -> None:
        """Raises InputError unless an SX1280 can range at these settings, as RadioLib has them."""
        if not set(self.spreading_factors) <= set(_RANGING_FACTORS):
            key = "spreading_factor"
            allowed = "5 to 10"
        elif self.bandwidth_khz not in _RANGING_BANDWIDTHS_KHZ:
            key = "bandwidth_khz"
            allowed = "406.25, 812.5 or 1625"
        else:
            return
        message = f"an sx1280 ranges only with {key} {allowed}. Change it, or set ranging: null."
        raise InputError(message, ("radio", "access", key))

    def exchange_s(self, spreading_factor: int) -> float:
        """The length of one SX1280 ranging request, the pause, and the response."""
        symbols = self.preamble_symbols + 2 * _RANGING_SYMBOLS + _RANGING_OVERHEAD_SYMBOLS
        return symbols * self.symbol_s(spreading_factor)

    def sensitivity_at_dbm(self, spreading_factor: int) -> float:
        """The weakest power that a gateway decodes at this spreading factor."""
        index = SPREADING_FACTORS.index(spreading_factor)
        if self.chip == "sx1280":
            return _SX1280_SENSITIVITY_DBM[self.bandwidth_khz][index]
        noise_dbm = _THERMAL_NOISE_DBM_PER_HZ + 10 * log10(1e3 * self.bandwidth_khz)
        return noise_dbm + _NOISE_FIGURE_DB + _REQUIRED_SNR_DB[index]

    def _is_low_rate(self, spreading_factor: int) -> bool:
        if self.chip == "sx1280":
            return spreading_factor in _SX1280_LOW_RATE_FACTORS
        return self.symbol_s(spreading_factor) > _LOW_RATE_SYMBOL_S
