"""The sections that say what a recording holds, and what its tags failed to hear."""

from collections.abc import Sequence

import numpy as np

from ....sim.base.arrays import Floats
from ....sim.recording.kinds import Kind
from ....sim.recording.readings import Readings
from ....sim.recording.recording import Cause, Recording
from ....sim.recording.sparse_rows import SparseRows, count_heard
from ...display import TextTable
from ...evaluation.result import Result
from ...evaluation.simulation import FAILED_RANGE
from ..survey_maps import split_parts
from .page import Section

_CAUSES = {
    Cause.TOO_WEAK.label: "It arrived below the receiver's sensitivity.",
    Cause.COLLISION.label: "Another transmission overlapped it.",
    Cause.OUTAGE.label: "The anchor was down.",
    Cause.DROPOUT.label: "It was lost at random.",
    Cause.DUTY_CYCLE.label: "The sender had used up its airtime.",
    Cause.MISSED.label: "No beacon or advert came while the tag listened.",
    Cause.NOT_ASKED.label: "The tag ranged to nearer anchors only.",
    Cause.GATEWAY_BUSY.label: "Every demodulator of the gateway was in use.",
    FAILED_RANGE: "The packet arrived, but its range came out impossible.",
}


def kinds_table(recording: Recording) -> TextTable:
    """A row for each kind of measurement that the survey or any tag has read."""
    survey = split_parts(recording.survey)
    scans = [split_parts(tag.scans) for tag in recording.tags]
    kinds = dict.fromkeys(kind for readings in (survey, *scans) for kind in readings.kinds)
    rows = [_kind_row(kind, survey, scans) for kind in kinds]
    headings = ["measurement", "unit", "one per", "in the survey", "by tags", "lowest", "highest"]
    return TextTable(headings, rows, numeric=[False, False, False, True, True, True, True])


def losses_section(result: Result) -> Section:
    """How many readings the tags lost: by cause, where the recording knows it."""
    heading = "Lost readings"
    recording = result.recording
    readings = len(recording.true_xy) * len(recording.site.anchors)
    if not result.losses.is_empty():
        rows = [
            [cause, f"{count:,}", _per_cent(share), _CAUSES.get(cause, "")]
            for cause, count, share in result.losses.select("cause", "count", "share").rows()
        ]
        headings = ["cause", "readings", "share", "meaning"]
        table = TextTable(headings, rows, numeric=[False, True, True, False])
        return Section(heading, [f"Of {readings:,} readings: one per scan and anchor."], table)
    lost = readings - sum(int(tag.scans.heard_per_scan().sum()) for tag in recording.tags)
    if not lost:
        return Section(heading, ["The tags lost no reading."])
    line = (
        f"{lost:,} of the tags' {readings:,} readings ({_per_cent(lost / readings)}) are missing. "
        "The recording does not say why."
    )
    return Section(heading, [line])


def _kind_row(kind: Kind, survey: Readings, scans: Sequence[Readings]) -> list[str]:
    holding = [_values(kind, readings) for readings in (survey, *scans) if kind in readings.kinds]
    lowest = min(np.nanmin(values) for values in holding)
    highest = max(np.nanmax(values) for values in holding)
    return [
        kind.title,
        kind.unit,
        "anchor" if kind.per_anchor else "scan",
        f"{_count(kind, survey):,}",
        f"{sum(_count(kind, own) for own in scans):,}",
        f"{lowest:.{kind.decimals}f}",
        f"{highest:.{kind.decimals}f}",
    ]


def _values(kind: Kind, readings: Readings) -> Floats:
    """Every reading of a kind, perhaps among NaN. A sparse table stays sparse."""
    table = readings.table(kind)
    return table.values if isinstance(table, SparseRows) else table


def _count(kind: Kind, readings: Readings) -> int:
    return count_heard(readings.table(kind)) if kind in readings.kinds else 0


def _per_cent(share: float) -> str:
    return f"{100 * share:.1f} %"
