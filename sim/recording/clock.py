"""A clock that wraps round or is set back while a tag goes on."""

import numpy as np
import polars as pl

from ..base.arrays import Floats, Ints
from .notes import Notes
from .pace import step_lengths_m

# Counters of so many bits, and the seconds or milliseconds of a minute, an hour or a day.
_PERIODS = np.array([*2.0 ** np.array([8, 15, 16, 24, 31, 32, 40]), 60, 1000, 3600, 60e3, 86.4e3])
_LATER_UNITS = (1.0, 1e-3, 1e-6)  # a logger may have turned its counts into seconds already
_FEWEST_STEPS_PER_PERIOD = 5
_GAP_MARGIN = 2  # the step across a wrap may be this much longer than any other, in time and place
_MOST_BACKWARD_SHARE = 0.05  # of the clock's span; rows that step back further are in no order
_BLOCKED_SHARE = 0.9  # of rows that follow one of their own anchor
_ROWS_AFTER_STEP = 3  # fewer that lie in the past are a glitch


def with_running_clock(index: pl.DataFrame, notes: Notes, scale: float = 1.0) -> pl.DataFrame:
    """The index with a `t` that goes on where the clock wraps round, as a 16-bit counter does.

    A tag that is somewhere else after the step began a new run, and its clock is left as it is.

    Args:
        index: Rows in the order of their file, with `t` in seconds. `x` and `y`, `tag`, `device`
            and `anchor` are heeded if they are there.
        notes: Count the wraps.
        scale: Seconds per count of the clock.
    """
    keys = [key for key in ("tag", "device") if key in index.columns]
    if "anchor" in index.columns and _goes_anchor_by_anchor(index["anchor"]):
        keys.append("anchor")
    rows = index.select(pl.col("^(t|x|y)$"), *keys).with_row_index("row")
    steps_back = (pl.col("t").diff() < 0).any()
    rows = rows.filter(steps_back.over(keys) if keys else steps_back)
    if rows.is_empty():
        return index

    t_s = index["t"].to_numpy(writable=True)
    for own in rows.partition_by(keys) if keys else [rows]:
        xy = own.select("x", "y").to_numpy() if "x" in own.columns else None
        offsets_s = _offsets_s(own["t"].to_numpy(), xy, scale)
        t_s[own["row"]] += offsets_s
        notes.count("Times that the clock wraps round, and was carried on", _wraps(offsets_s))
    return index.with_columns(t=t_s)


def _goes_anchor_by_anchor(anchor: pl.Series) -> bool:
    return (anchor == anchor.shift()).sum() > _BLOCKED_SHARE * len(anchor)


def _wraps(offsets_s: Floats) -> int:
    return len(np.unique(offsets_s)) - 1


def _offsets_s(t_s: Floats, xy: Floats | None, scale: float) -> Floats:
    """(rows,): what to add to one tag's times."""
    step_s = np.diff(t_s)
    # Packets of several anchors may cross a wrap back and forth.
    is_crossing = np.abs(step_s) > np.ptp(t_s) / 2
    forward_s = step_s[~is_crossing & (step_s > 0)]
    crossings = np.flatnonzero(is_crossing)
    jumps_s = np.zeros(len(t_s))
    if not len(forward_s) or not (step_s[crossings] < 0).any() or _moves_at(crossings, xy):
        return jumps_s

    usual_s = float(np.median(forward_s))
    period_s = _usual_period_s(t_s, np.abs(step_s[crossings]), forward_s, scale)
    if period_s is None and xy is not None and _starts_midway(t_s, crossings, usual_s):
        period_s = np.ptp(t_s) + usual_s
    if period_s is not None:
        jumps_s[crossings + 1] = -period_s * np.sign(step_s[crossings])
    offsets_s = jumps_s.cumsum()
    is_shuffled = np.diff(t_s + offsets_s).min() < -_MOST_BACKWARD_SHARE * np.ptp(t_s)
    return np.zeros(len(t_s)) if is_shuffled else offsets_s


def _moves_at(crossings: Ints, xy: Floats | None) -> bool:
    """Whether the tag goes further at any of these steps than it does at the others."""
    if xy is None:
        return False
    step_m = np.nan_to_num(step_lengths_m(xy))
    return bool(step_m[crossings].max() > _GAP_MARGIN * np.delete(step_m, crossings).max())


def _usual_period_s(t_s: Floats, leaps_s: Floats, forward_s: Floats, scale: float) -> float | None:
    """The shortest period that counters have, and that leaves an ordinary step at each leap."""
    periods_s = np.sort(np.outer(_PERIODS * scale, _LATER_UNITS).ravel())
    longest_s = np.minimum(_GAP_MARGIN * forward_s.max(), periods_s / _FEWEST_STEPS_PER_PERIOD)
    holds_all = (periods_s > np.ptp(t_s)) & (periods_s > np.abs(t_s).max())
    fits = holds_all & (periods_s - leaps_s.min() <= longest_s)
    return float(periods_s[fits][0]) if fits.any() else None


def _starts_midway(t_s: Floats, crossings: Ints, usual_s: float) -> bool:
    """Whether the clock falls, for good, to far under where it began. Runs all begin alike."""
    after_s = t_s[crossings[0] + 1 :][:_ROWS_AFTER_STEP]
    falls_for_good = len(after_s) == _ROWS_AFTER_STEP and after_s.max() < t_s[0]
    is_one_way = (t_s[crossings + 1] < t_s[crossings]).all()
    return bool(falls_for_good and is_one_way and t_s[0] - t_s.min() > _ROWS_AFTER_STEP * usual_s)
