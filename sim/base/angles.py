"""Arithmetic on directions."""

from .arrays import Floats


def wrap_deg(angle_deg: Floats) -> Floats:
    """The same directions, from -180 to 180."""
    return (angle_deg + 180) % 360 - 180
