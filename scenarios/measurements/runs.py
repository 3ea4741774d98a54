"""Walks that follow each other in one file, each with a clock that starts afresh."""

import numpy as np
import polars as pl

from ...sim.base.arrays import Ints
from ...sim.recording.notes import Notes
from ...sim.recording.scan_table import ScanTable

_MOST_RESTART_SHARE = 0.1  # if more rows step back, the file is simply not in order
_ROWS_AFTER_RESTART = 3  # fewer that lie in the past are a glitch


def split_runs(rows: ScanTable, notes: Notes) -> ScanTable:
    """With a tag for each run, if a file's clock goes over the same times again."""
    index = rows.index
    if "t" not in index.columns or index["origin"].n_unique() > 1:
        return rows
    has_tags = "tag" in index.columns
    run = number_runs(index)
    if run.max() == 1:
        return rows
    notes.add("The clock starts afresh within a file, so each run became a tag.")
    name = "run" + pl.lit(pl.Series(run)).cast(pl.String)
    return rows.with_columns(tag=pl.col("tag") + "/" + name if has_tags else name)


def number_runs(index: pl.DataFrame) -> Ints:
    """(rows,): from 1, the run of its tag and device that each row of a timed index is in."""
    carriers = [key for key in ("tag", "device") if key in index.columns]
    numbered = index.with_row_index("row")
    run = np.ones(len(index), int)
    for own in numbered.partition_by(carriers) if carriers else [numbered]:
        run[own["row"]] = _own_runs(own)
    return run


def _own_runs(index: pl.DataFrame) -> Ints:
    """(rows,), from 1. A log that goes anchor by anchor restarts its clock within one run."""
    t_s = index["t"].to_numpy()
    run = np.ones(len(t_s), int)
    steps_back = np.flatnonzero(np.diff(t_s) < 0) + 1
    if len(steps_back) > _MOST_RESTART_SHARE * len(t_s):
        return run
    midway_s = (t_s[steps_back - 1] + t_s.min()) / 2
    restarts = [
        row
        for row, limit_s in zip(steps_back, midway_s, strict=True)
        if np.count_nonzero(t_s[row : row + _ROWS_AFTER_RESTART] < limit_s) == _ROWS_AFTER_RESTART
    ]
    anchor = index.get_column("anchor", default=pl.repeat("", len(index), eager=True))
    heard: set[str] = set()
    first_s = np.inf
    for rows in np.split(np.arange(len(t_s)), restarts):
        own = set(anchor.gather(rows).unique())
        if own & heard and t_s[rows].max() > first_s:
            run[rows[0] :] += 1
            heard.clear()
            first_s = np.inf
        heard |= own
        first_s = min(first_s, t_s[rows].min())
    return run
