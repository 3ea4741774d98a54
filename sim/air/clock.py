"""The simulation's clock. It counts whole nanoseconds, so that long runs gather no rounding."""

from collections.abc import Generator
from typing import Any

from simpy import Event

SECOND_NS = 10**9
BEGINNING_NS = -(10**6) * SECOND_NS
"""When the clock starts: early enough for a scan of any length to end just after 0."""

Process = Generator[Event, Any, Any]
"""A SimPy process."""


def nanoseconds(seconds: float) -> int:
    """A time in the clock's unit."""
    return round(float(seconds) * SECOND_NS)
