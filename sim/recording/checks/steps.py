"""Signs that the tags' dead reckoning is in another unit or convention."""

from collections.abc import Iterator
from typing import NamedTuple, Self

import numpy as np

from ...base.arrays import Floats, Ints
from ..kinds import STEPS
from ..recording import Recording
from .directions import (
    BETTER_RATIO,
    FAIR_MISFIT,
    POOR_MISFIT,
    TURN_RAD,
    Vectors,
    misfit,
    sums_by,
    typical_deg,
    unit_vectors,
)
from .findings import Check, Finding, Lines

_STRETCH_M = 2.0  # over less, the jitter of the truth would decide the direction
_FEWEST_STRETCHES = 3
_GREATEST_LENGTH_RATIO = 2.5
_RISING_SHARE = 0.95


class _Steps(NamedTuple):
    """n scans' steps, each with the true one.

    Attributes:
        rows: (n,), among all the tags' scans.
        walked_m: (n,).
        heading_deg: (n,).
        true_m: (n,), the true displacement since the last scan.
        stretch: (n,), numbers the stretches of the true paths.
    """

    rows: Ints
    walked_m: Floats
    heading_deg: Floats
    true_m: Vectors
    stretch: Ints

    @classmethod
    def of(cls, recording: Recording) -> Self:
        """Those in stretches on which a tag really got somewhere."""
        steps = np.vstack([tag.scans[STEPS] for tag in recording.tags]).astype(float)
        paths = (tag.true_xy @ (1, 1j) for tag in recording.tags)
        true_m = np.concatenate([np.diff(path, prepend=np.nan) for path in paths])
        rows = np.flatnonzero(~np.isnan(true_m) & ~np.isnan(steps).any(axis=1))
        stretch = (np.abs(true_m[rows]).cumsum() // _STRETCH_M).astype(int)
        is_clear = (np.abs(sums_by(stretch, true_m[rows])) > _STRETCH_M / 2)[stretch]
        rows = rows[is_clear]
        stretch = np.unique(stretch[is_clear], return_inverse=True)[1]
        return cls(rows, steps[rows, 0], steps[rows, 1], true_m[rows], stretch)

    def errors_deg(self, factor: float = 1.0) -> Floats:
        """(stretches,): how far each heads off the truth, with the headings times this factor."""
        reckoned_m = sums_by(self.stretch, self.walked_m * unit_vectors(factor * self.heading_deg))
        return np.angle(reckoned_m * sums_by(self.stretch, self.true_m).conj(), deg=True)


def step_findings(recording: Recording, lines: Lines, scale: float) -> Iterator[Finding]:
    """Judges the steps' lengths and then their headings against the true paths."""
    if not any(STEPS in tag.scans.kinds for tag in recording.tags):
        return
    steps = _Steps.of(recording)
    if steps.stretch.max(initial=0) + 1 < _FEWEST_STRETCHES:
        return
    line = lines.scan(int(steps.rows[0]))
    reckoned_m = np.bincount(steps.stretch, np.abs(steps.walked_m))
    ratio = float(np.median(reckoned_m / np.bincount(steps.stretch, np.abs(steps.true_m))))
    if not 1 / _GREATEST_LENGTH_RATIO < ratio < _GREATEST_LENGTH_RATIO:
        yield _length_finding(steps.walked_m, ratio, line, scale)
    elif option := _heading_option(steps):
        problem = (
            f"the steps head {typical_deg(steps.errors_deg()):.0f}° away from the true path. "
            "They seem not to be degrees anticlockwise from +x."
        )
        yield Finding(Check.ANGLES, line, problem, option)


def _length_finding(walked_m: Floats, ratio: float, line: str, scale: float) -> Finding:
    problem = f"the steps are {ratio:,.3g} times as long as the true path."
    rises_m = np.diff(walked_m)
    if ratio > 1 and np.mean(rises_m >= 0) > _RISING_SHARE and np.median(rises_m) > 0:
        problem += " They seem to be a running total."
        return Finding(Check.READING_UNIT, line, problem, "--walked-total")
    problem += " They seem to be in another unit, or not to count from one scan to the next."
    unit_m = 10.0 ** -round(np.log10(ratio)) if ratio else 1.0
    option = f"--walked-scale {scale * unit_m:g}" if unit_m != 1 else "--walked-scale"
    return Finding(Check.READING_UNIT, line, problem, f"{option}, the metres in one unit")


def _heading_option(steps: _Steps) -> str:
    """The options under which the headings fit far better, or "". Plain conventions go first."""
    units_deg = {"": 1.0}
    if np.abs(steps.heading_deg).max() <= TURN_RAD:
        units_deg["--radians heading"] = np.degrees(1)
    plain = {}
    turned = {}
    for unit, unit_deg in units_deg.items():
        plain[unit] = misfit(steps.errors_deg(unit_deg))
        for sign, zero in ((-1, "north"), (1, "north-anticlockwise")):
            option = f"{unit} --heading-from {zero}".strip()
            errors_deg = steps.errors_deg(sign * unit_deg)
            plain[option] = misfit(errors_deg + 90)
            north_deg = -np.angle(unit_vectors(errors_deg).sum(), deg=True) % 360
            turned[f"{option} --north-deg {north_deg:.0f}"] = misfit(errors_deg + north_deg)

    given = plain[""]
    # A compass indoors may well be off by an angle, so a mere turn has to be a large one.
    for misfits, least in ((plain, 2 * FAIR_MISFIT), (turned, POOR_MISFIT)):
        option = min(misfits, key=misfits.__getitem__)
        if given > least and misfits[option] < BETTER_RATIO * given:
            return option
    return ""
