"""Signs that one table's axes are not those of the others, or that anchors are misplaced."""

from collections.abc import Callable, Iterator
from pathlib import PurePath

import numpy as np
import polars as pl

from ...base.arrays import Floats, Ints
from ..kinds import RANGE, RSSI
from ..notes import list_names
from ..readings import Readings
from ..recording import Recording
from .findings import Check, Finding, Lines
from .lost import is_code
from .matching import Matcher, one_per_place
from .pairing import paired_readings

_MOST_JUDGED = 100  # places of one file
_MOST_FILES = 20
_FEWEST_PLACES = 3
# Either every place fits far better the other way round or, of many, most fit better.
_CLEAR_RATIO = 0.35
_MANY_PLACES = 8
_MOSTLY = 0.8
_LIKELY_RATIO = 0.65
_CHANCE_RATIO = 0.6  # of the error of a guess; a match that is no better says nothing

_FEWEST_PAIRS = 8  # of places and an anchor
_LEAST_GAIN = 0.1  # in rank correlation
_GAIN_SDS = 3
_CLEAR_CORRELATION = 0.6
_NEAREST_SHARE = 0.1


def _other_axes(survey_xy: Floats) -> dict[str, Callable[[Floats], Floats]]:
    """The usual mix-ups of axes, by what a message says of them. Each is its own inverse."""
    top_m = survey_xy[:, 1].min() + survey_xy[:, 1].max()
    return {
        "x and y seem to be swapped": lambda xy: xy[:, ::-1],
        "y seems to run the other way, as in a picture": lambda xy: (0, top_m) + xy * (1, -1),
        "y seems to have the other sign": lambda xy: xy * (1, -1),
    }


def table_axes_findings(recording: Recording, lines: Lines) -> Iterator[Finding]:
    """Judges each file of the test against the survey, and each of the survey against the rest."""
    survey = recording.survey
    matcher = Matcher.of(survey)
    if lines.sample_file is not None and np.ptp(lines.sample_file):
        for rows in _places_by_file(survey.xy, lines.sample_file):
            is_other = lines.sample_file != lines.sample_file[rows[0]]
            others = Matcher.of(survey, is_other)
            line = lines.sample(int(rows.min()))
            yield from _file_findings(survey.of_rows(rows), survey.xy[rows], others, line)

    true_xy = recording.true_xy
    scan_file = np.zeros(len(true_xy), int) if lines.scan_file is None else lines.scan_file
    files = _places_by_file(true_xy, scan_file)
    scans = recording.all_scans() if files else survey
    for rows in files:
        line = lines.truth(int((scan_file == scan_file[rows[0]]).argmax()))
        yield from _file_findings(scans.of_rows(rows), true_xy[rows], matcher, line)


def _places_by_file(xy: Floats, file: Ints) -> list[Ints]:
    """For the largest files that hold several places, a row of each of some of those."""
    sizes = np.bincount(file)
    largest = np.sort(
        np.argsort(-sizes, kind="stable")[: min(_MOST_FILES, np.count_nonzero(sizes))]
    )
    places = (one_per_place(np.flatnonzero(file == one), xy, _MOST_JUDGED) for one in largest)
    return [rows for rows in places if len(rows) >= _FEWEST_PLACES]


def _file_findings(scans: Readings, xy: Floats, matcher: Matcher, line: str) -> Iterator[Finding]:
    matched = matcher.locate(scans)
    is_matched = ~np.isnan(matched[:, 0])
    if is_matched.sum() < _FEWEST_PLACES:
        return
    xy = xy[is_matched]
    matched = matched[is_matched]
    guess_m = np.median(np.hypot(*(matcher.xy - np.median(matcher.xy, axis=0)).T))
    # A file that covers ground of its own is matched with the others' nearest edge.
    to_survey_m = np.hypot(*(xy[:, None] - matcher.xy).T).min(axis=0)
    error_m = np.hypot(*(matched - xy).T)
    if np.median(error_m) < _CHANCE_RATIO * guess_m / 2:
        return
    for mix_up, turn in _other_axes(matcher.xy).items():
        # Only places that the mix-up moves far can tell.
        moved_m = np.hypot(*(turn(xy) - xy).T)
        telling = moved_m >= min(np.median(moved_m), np.sort(moved_m)[-_FEWEST_PLACES])
        given_m = error_m[telling]
        other_m = np.hypot(*(matched - turn(xy)).T)[telling]
        is_clear = (other_m < _CLEAR_RATIO * given_m).all()
        is_likely = (
            len(given_m) >= _MANY_PLACES
            and np.mean(other_m < given_m) >= _MOSTLY
            and np.median(other_m) < _LIKELY_RATIO * np.median(given_m)
        )
        is_edge = np.median(given_m - to_survey_m[telling]) < np.median(other_m)
        follows = _follows(matched, turn(xy))
        if (is_clear or is_likely) and np.median(other_m) < guess_m and (follows or not is_edge):
            problem = (
                f"{mix_up}, here or in the survey. The readings match places "
                f"{np.median(given_m):,.1f} m from these positions, and otherwise "
                f"{np.median(other_m):,.1f} m. Give all tables the same axes."
            )
            yield Finding(Check.AXES, line, problem, _swap_option(mix_up, line))
            return


def _follows(matched: Floats, xy: Floats) -> bool:
    """Whether the matches (places, 2) move as these positions do, in both directions."""
    moves = [one - one.mean(axis=0) for one in (matched, xy)]
    products = (moves[0] * moves[1]).sum(axis=0)
    norms = np.sqrt((moves[0] ** 2).sum(axis=0) * (moves[1] ** 2).sum(axis=0))
    return bool((products > _CLEAR_CORRELATION * norms).all())


def _swap_option(mix_up: str, line: str) -> str:
    if "swapped" not in mix_up:
        return ""
    table = PurePath(line.rpartition(":")[0] or line.partition(",")[0]).name
    return f"--swap-xy {table} (or --swap-xy survey)"


def anchor_axes_findings(recording: Recording, lines: Lines, scale: float) -> Iterator[Finding]:
    """Judges the anchors' positions by how the survey's readings change with the distance."""
    kinds = recording.survey.kinds
    kind = RANGE if RANGE in kinds else RSSI
    pairs = paired_readings(recording, kind)
    if not len(pairs.values):
        return
    farness = pairs.values if kind == RANGE else -pairs.values
    readings = pl.DataFrame({"anchor": pairs.anchor, "farness": farness, "xy": pairs.xy})
    nearest = pl.col("farness") <= pl.col("farness").quantile(_NEAREST_SHARE)
    peak = [pl.col("xy").arr.get(axis).filter(nearest).mean().over("anchor") for axis in (0, 1)]
    peak_xy = readings.select(x=peak[0], y=peak[1]).to_numpy()
    mix_ups = {name: turn(pairs.anchor_xy) for name, turn in _other_axes(pairs.xy).items()}

    # For each anchor and each place that it might be at, how well farness follows the distance.
    places = {"given": pairs.anchor_xy, "peak": peak_xy} | mix_ups
    readings = readings.with_columns(
        **{name: np.hypot(*(pairs.xy - xy).T) for name, xy in places.items()}
    )
    fits = readings.group_by("anchor").agg(
        *(pl.corr("farness", name, method="spearman").alias(name) for name in places),
        places=pl.col("given").n_unique(),
    )
    fits = fits.filter(pl.col("places") >= _FEWEST_PAIRS).drop_nans().sort("anchor")
    if fits.is_empty():
        return
    anchors = fits["anchor"].to_numpy()
    is_misplaced = ((fits["given"] < 0) & (fits["peak"] > _CLEAR_CORRELATION)).to_numpy()
    is_lost = is_misplaced & is_code(recording.site.anchor_xy[anchors], scale)

    mean = fits.mean().row(0, named=True)
    mix_up = max(mix_ups, key=mean.__getitem__)
    least_gain = max(_LEAST_GAIN, _GAIN_SDS / np.sqrt(fits["places"].to_numpy().sum()))
    fits_better = 1 - mean[mix_up] < _LIKELY_RATIO * (1 - mean["given"])
    fits_well = mean[mix_up] > _MOSTLY * mean["peak"]
    gains = fits[mix_up] - fits["given"]
    is_shared = (gains > least_gain).sum() >= min(2, len(anchors))
    if fits_better and fits_well and is_shared and gains.to_numpy().mean() > least_gain:
        problem = (
            f"{mix_up}, here or in the survey: the {kind.title} readings follow the distances to "
            "the anchors far better otherwise. Give all tables the same axes."
        )
        line = lines.anchor(int(anchors[0]))
        yield Finding(Check.AXES, line, problem, _swap_option(mix_up, "anchors,"))
    elif is_lost.any() and np.array_equal(is_lost, is_misplaced):
        anchor = int(anchors[is_lost][0])
        written = round(recording.site.anchor_xy[anchor, 0] / scale)
        problem = (
            f'anchor "{recording.site.anchors[anchor]}" is heard best far from ({written}, '
            f"{written}), which seems to stand for an unknown position. Empty cells say that."
        )
        option = f"--missing-position={written}"
        yield Finding(Check.LOST_POSITION, lines.anchor(anchor), problem, option)
    elif 2 * is_misplaced.sum() > len(anchors):
        names = list_names(recording.site.anchors[anchor] for anchor in anchors[is_misplaced])
        trend = "ranges do not grow" if kind == RANGE else "RSSI does not fall"
        problem = (
            f"the {trend} with the distances to {names}. Check that each "
            "anchor has its own name, and the survey's axes and origin."
        )
        yield Finding(Check.FAR_ANCHOR, lines.anchor(int(anchors[is_misplaced][0])), problem)
