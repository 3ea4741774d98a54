"""Signs that arrivals are not metres, or have the wrong sign."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from ...base.arrays import Floats, Ints
from ..kinds import ARRIVAL
from ..recording import Recording
from .findings import Check, Finding, Lines
from .pairing import paired_readings
from .values import sample_rows

_FEWEST_READINGS = 20
_LEAST_SITE_M = 5.0
_GREATEST_RATIO = 2.0  # nanoseconds are 3.3 times as many as metres
_LEAST_SITE_SHARE = 0.01
_CLEAR_CORRELATION = 0.5
_UNITS = "--arrival-unit with ns, ps, us, s, ticks, mm or cm"


def arrival_findings(recording: Recording, lines: Lines) -> Iterator[Finding]:
    """Compares how the survey's arrivals change with how distances do or, failing those, could."""
    if ARRIVAL not in recording.survey.kinds:
        return
    values, rows, columns = sample_rows([recording.survey.table(ARRIVAL)])
    if len(values) < _FEWEST_READINGS:
        return
    line = lines.sample(int(rows[0]))
    site_m = max(float(np.hypot(*np.ptp(recording.survey.xy, axis=0))), _LEAST_SITE_M)
    spread_m = _spread(_without_offsets(values, rows, columns))
    pairs = paired_readings(recording, ARRIVAL)
    if len(pairs.values) < _FEWEST_READINGS:
        # As the tag crosses the site, no anchor's distance changes by more than that.
        if not _LEAST_SITE_SHARE * site_m < spread_m < site_m / _GREATEST_RATIO:
            problem = f"the arrivals vary by {spread_m:,.3g} m on a site {site_m:,.0f} m across."
            yield Finding(
                Check.READING_UNIT, line, f"{problem} They seem not to be metres.", _UNITS
            )
        return

    def changes_m(anchor_xy: Floats) -> Floats:
        return _without_offsets(np.hypot(*(pairs.xy - anchor_xy).T), pairs.row, pairs.anchor)

    read_m = _without_offsets(pairs.values, pairs.row, pairs.anchor)
    true_m = changes_m(pairs.anchor_xy)
    if not _spread(true_m):
        return
    ratio = _spread(read_m) / _spread(true_m)
    given = _correlation(read_m, true_m)
    swapped = _correlation(read_m, changes_m(pairs.anchor_xy[:, ::-1]))
    if swapped > _CLEAR_CORRELATION and 1 - swapped < (1 - given) / _GREATEST_RATIO**2:
        problem = "the arrivals fit the anchors far better with their x and y swapped."
        yield Finding(Check.AXES, lines.anchor(int(pairs.anchor[0])), problem, "--swap-xy anchors")
    elif given < -_CLEAR_CORRELATION:
        problem = (
            "the arrivals fall as the distances grow. Differences seem to be the reference's time "
            "less the anchor's."
        )
        yield Finding(Check.READING_UNIT, line, problem, "--arrival-scale=-1")
    elif ratio < 1 / _GREATEST_RATIO or (ratio > _GREATEST_RATIO and given > _CLEAR_CORRELATION):
        problem = f"the arrivals vary {ratio:,.3g} times as much as the distances to their anchors."
        yield Finding(Check.READING_UNIT, line, f"{problem} They seem not to be metres.", _UNITS)
    elif spread_m > site_m:
        problem = (
            f"the arrivals vary by {spread_m:,.3g} m on a site {site_m:,.0f} m across. Those of a "
            "scan seem not to be of one blink on one clock."
        )
        yield Finding(Check.READING_UNIT, line, problem)


def _without_offsets(values: Floats, row: Ints, anchor: Ints) -> Floats:
    """Less what each scan's readings share, and what each anchor's do, such as a cable's delay."""
    value = pl.col("value")
    readings = pl.DataFrame({"value": values.astype(float), "row": row, "anchor": anchor})
    readings = readings.with_columns(value - value.mean().over("row"))
    readings = readings.with_columns(value - value.median().over("anchor"))
    return readings.select(value - value.mean().over("row")).to_series().to_numpy()


def _spread(values: Floats) -> float:
    return float(np.percentile(np.abs(values), 75))


def _correlation(a: Floats, b: Floats) -> float:
    """Of ranks, and NaN if either never changes."""
    return pl.DataFrame({"a": a, "b": b}).select(pl.corr("a", "b", method="spearman")).item()
