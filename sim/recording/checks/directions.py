"""How well two sets of directions agree."""

import numpy as np
from numpy.typing import NDArray

from ...base.arrays import Floats, Ints

Vectors = NDArray[np.complexfloating]
"""x + iy."""

TURN_RAD = 2 * np.pi + 0.01  # with room for rounding
FAIR_MISFIT = 0.1  # that of an error of 26°
POOR_MISFIT = 0.4  # 53°
BETTER_RATIO = 0.4
"""Another convention is the likelier one if its misfit is under this share of the given one's."""


def misfit(errors_deg: Floats) -> float:
    """The mean of 1 - cos(error), which is 1 for a guess. An unknown error is as bad as can be."""
    return float(np.mean(1 - np.nan_to_num(np.cos(np.radians(errors_deg)), nan=-1)))


def typical_deg(errors_deg: Floats) -> float:
    """The median size of an error."""
    return float(np.median(np.abs(np.angle(unit_vectors(errors_deg), deg=True))))


def unit_vectors(direction_deg: Floats) -> Vectors:
    """Those that point these ways."""
    return np.exp(1j * np.radians(direction_deg))


def sums_by(group: Ints, vectors: Vectors) -> Vectors:
    """The sum of each group, by its number."""
    return np.bincount(group, vectors.real) + 1j * np.bincount(group, vectors.imag)
