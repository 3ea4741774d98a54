"""Runs of rows that share a value, which then need be worked out only once for each run."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from ...base.arrays import Bools, Floats, Ints
from ...base.randomness import Keys, keyed

_PHASE_STEPS = 2**16


class Runs:
    """The runs among n rows.

    Args:
        is_first: (n,), whether each row begins a run. The first row does.

    Attributes:
        first: Picks the first row of each run from n rows.
        of_row: Picks n rows from a value for each run.
    """

    def __init__(self, is_first: Bools) -> None:
        self.is_first = is_first
        self.first: Ints | slice = slice(None)
        self.of_row: Ints | slice = slice(None)
        if not is_first.all():
            self.first = np.flatnonzero(is_first)
            self.of_row = np.cumsum(is_first) - 1


def changes(*columns: NDArray) -> Bools:
    """Which of n rows differ from the one before in any of these (n,) columns. The first does."""
    differs = np.zeros(len(columns[0]), bool)
    differs[:1] = True
    for column in columns:
        differs[1:] |= column[1:] != column[:-1]
    return differs


def draw_by_spell(
    draw: Callable[[Keys], NDArray], keys: Keys, t_s: Floats, spell_s: float
) -> NDArray:
    """(n,), a random value that holds for a spell of time, and is then drawn anew.

    Values that are Δ apart in time correlate by 1 - Δ / spell_s. Each depends on its own key and
    time alone, so that no batch changes it.

    Args:
        draw: Gives one value for each key.
        keys: (n,), whose value each is. The spells of each key begin at times of their own.
        t_s: (n,), when each is asked.
        spell_s: How long a value holds.
    """
    phase = keys.astype(np.uint16) / _PHASE_STEPS
    spell = np.floor(t_s / spell_s + phase).astype(np.int64)
    runs = Runs(changes(keys, spell))
    return draw(keyed(keys[runs.first], spell[runs.first]))[runs.of_row]
