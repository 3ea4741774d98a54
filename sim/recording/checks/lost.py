"""Signs that a position such as (0, 0) or (-1, -1) is a tracker's way to say that it has none."""

from collections.abc import Callable, Iterator

import numpy as np

from ...base.arrays import Bools, Floats, Ints
from ..pace import step_lengths_m
from ..readings import Readings
from ..recording import POSITION_DECIMALS, Recording
from .findings import Check, Finding, Lines
from .matching import Matcher, evenly, one_per_place

_NINES = 10.0 ** np.arange(2, 7) - 1
_CODES = np.array([0, -1, -100, -1000, *_NINES, *-_NINES])
_SLACK_M = 1.0
_LEAP_STEPS = 3  # times nearly the longest of the other steps
_FEWEST_STEPS = 3
_FEWEST_INTERRUPTIONS = 3
_RESUMED_RATIO = 4  # of the way to the code, to that between the rows before and after it
_MOST_JUDGED = 200
_FEWEST_PLACES = 10
_ERROR_MARGIN = 1.5  # a corner is harder to match than other places
_LEAST_SITE_SHARE = 0.3  # of its diagonal
# Many rows must be matched worse than nearly all other places are, or a few worse than any is:
# a real node may lie at (0, 0) as well.
_FAR_SHARES = {95: 0.6, 100: 0.2}


def is_code(xy: Floats, scale: float = 1.0) -> Bools:
    """(rows,): where x and y were one number, of those that are written for "unknown"."""
    x, y = xy.T
    is_same = x == y
    codes = (_CODES * scale).round(POSITION_DECIMALS)
    is_same[is_same] = np.isin(x[is_same].round(POSITION_DECIMALS), codes)
    return is_same


def lost_findings(recording: Recording, lines: Lines, scale: float) -> Iterator[Finding]:
    """Judges each such position by the way to it, by the other positions, and by its readings."""
    survey = recording.survey
    in_survey = is_code(survey.xy, scale)
    true_xy = recording.true_xy
    in_tests = is_code(true_xy, scale)
    if not (in_survey.any() or in_tests.any()) or in_survey.all():
        return
    first = 0
    for tag in recording.tags:
        scans = slice(first, first + len(tag.scans))
        row = leap_to_code(tag.true_xy, tag.scans.t_s, scale) if in_tests[scans].any() else None
        if row is not None:
            yield leap_finding(tag.true_xy[row], lines.truth(first + row), scale)
        first = scans.stop

    lowest = np.vstack([survey.xy[~in_survey], true_xy[~in_tests]]).min()
    matcher = Matcher.of(survey, ~in_survey)
    parts: list[tuple[Floats, Readings, Bools, Callable[[int], str]]]
    parts = [(survey.xy, survey, in_survey, lines.sample)]
    if in_tests.any():
        parts.append((true_xy, recording.all_scans(), in_tests, lines.truth))
    for xy, readings, is_coded, line in parts:
        for code in np.unique(xy[is_coded, 0]):
            rows = evenly(np.flatnonzero(is_coded & (xy[:, 0] == code)), _MOST_JUDGED)
            if code < 0 <= lowest:
                yield _finding(code, scale, line(int(rows[0])), "no other position is negative")
            elif (row := _interruption(xy, code)) is not None:
                yield _finding(
                    code, scale, line(row), "it keeps interrupting the rows of other places"
                )
            elif (is_far := _are_made_elsewhere(readings.of_rows(rows), code, matcher)).any():
                sign = "its readings are those of places far from there"
                yield _finding(code, scale, line(int(rows[is_far][0])), sign)


def leap_to_code(xy: Floats, t_s: Floats, scale: float) -> int | None:
    """The first row at which a path of (rows, 2) has leapt to such a position, to leap back later.

    At the very start or end of the path, one leap is enough.
    """
    is_coded = is_code(xy, scale)
    step_m = step_lengths_m(xy)
    is_ordinary = ~is_coded[:-1] & ~is_coded[1:] & (step_m > 0)
    if not is_coded.any() or is_ordinary.sum() < _FEWEST_STEPS:
        return None
    step_s = np.diff(t_s)
    usual_s = np.median(step_s[is_ordinary])
    usual_steps = np.maximum(step_s / usual_s, 1) if usual_s > 0 else 1
    reach_m = _SLACK_M + _LEAP_STEPS * np.percentile(step_m[is_ordinary], 90) * usual_steps
    leaps_to = np.concatenate([[True], step_m > reach_m, [True]])
    starts, ends = _runs(is_coded)
    lost = starts[leaps_to[starts] & leaps_to[ends]]
    return int(lost[0]) if len(lost) else None


def leap_finding(xy: Floats, line: str, scale: float) -> Finding:
    """For the (2,) position of the row that `leap_to_code` gave."""
    return _finding(xy[0], scale, line, "the path leaps there from far away")


def _interruption(xy: Floats, code: float) -> int | None:
    """The first row at (code, code) amid those of a far place, if that happens time and again."""
    is_coded = (xy == code).all(axis=1)
    starts, ends = _runs(is_coded)
    is_amid = (starts > 0) & (ends < len(xy))
    before = xy[starts[is_amid] - 1]
    after = xy[ends[is_amid]]
    away_m = np.hypot(*(before - code).T)
    resumes = away_m > _SLACK_M + _RESUMED_RATIO * np.hypot(*(after - before).T)
    if resumes.sum() < max(_FEWEST_INTERRUPTIONS, len(resumes) / 2):
        return None
    return int(starts[is_amid][resumes][0])


def _runs(flags: Bools) -> tuple[Ints, Ints]:
    """The first row of each run of marked rows, and the row after its last."""
    starts, ends = np.flatnonzero(np.diff(flags, prepend=False, append=False)).reshape(-1, 2).T
    return starts, ends


def _are_made_elsewhere(scans: Readings, code: float, matcher: Matcher) -> Bools:
    """(scans,): which match places further from (code, code) than a poor match would explain."""
    known = one_per_place(np.arange(len(matcher.rows)), matcher.xy, _MOST_JUDGED)
    own_place = (matcher.xy[known, None] == matcher.xy).all(axis=2)
    matched = matcher.locate(matcher.readings.of_rows(known), barred=own_place)
    errors_m = np.hypot(*(matched - matcher.xy[known]).T)
    errors_m = errors_m[~np.isnan(errors_m)]
    least_m = _LEAST_SITE_SHARE * np.hypot(*np.ptp(matcher.xy, axis=0))
    if len(errors_m) >= _FEWEST_PLACES and np.median(errors_m) < least_m / 2:
        away_m = np.hypot(*(matcher.locate(scans) - code).T)
        for percentile, least_share in _FAR_SHARES.items():
            is_far = away_m > max(_ERROR_MARGIN * np.percentile(errors_m, percentile), least_m)
            if is_far.mean() >= least_share:
                return is_far
    return np.zeros(len(scans), bool)


def _finding(code: float, scale: float, line: str, sign: str) -> Finding:
    written = f"{round(code / scale) + 0:d}"
    problem = (
        f"the position ({written}, {written}) seems to stand for an unknown one, as when a tracker "
        f"loses its tag: {sign}. Such rows have to be dropped."
    )
    return Finding(Check.LOST_POSITION, line, problem, f"--missing-position={written}")
