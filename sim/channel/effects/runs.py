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
        is_first: As given.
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


def spells(keys: Keys, t_s: Floats, spell_s: float) -> Ints:
    """(n,), the number of the spell of time into which each of n moments falls.

    A value that is drawn anew for each spell correlates by 1 - Δ / spell_s over a time Δ.

    Args:
        keys: (n,), whose moment each is. The spells of each key begin at times of their own.
        t_s: (n,), the moments.
        spell_s: How long a spell lasts.
    """
    # In place, since fresh memory costs more than this arithmetic.
    spell = keys.astype(np.uint16) * (1 / _PHASE_STEPS)
    spell += t_s * (1 / spell_s)
    return np.floor(spell, out=spell).astype(np.int64)


def draw_by_spell(
    draw: Callable[[Keys], NDArray], keys: Keys, t_s: Floats, spell_s: float
) -> NDArray:
    """(n,), what `draw` gives for each key and its spell, as `spells` finds it.

    Each value depends on its own key and time alone, so that no batch changes it.
    """
    spell = spells(keys, t_s, spell_s)
    first = np.flatnonzero(changes(keys, spell))
    lengths = np.diff(first, append=len(keys))
    return draw(keyed(keys[first], spell[first])).repeat(lengths, axis=0)
