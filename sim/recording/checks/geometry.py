"""Signs that positions, anchors and ranges do not describe one site in metres."""

from collections.abc import Callable, Iterator
from typing import NamedTuple, Self

import numpy as np

from ...base.arrays import Bools, Floats, Ints
from ..kinds import RANGE, RSSI
from ..places import distance_m
from ..recording import Recording
from ..survey import unique_points
from .findings import Check, Finding, Lines, Scales
from .values import sample_rows

LEAST_EXTENT_M = 0.05  # as degrees, this is several kilometres
_GREATEST_EXTENT_M = 2000.0
_GREATEST_DEGREES = 180
# Over so wide a site and between such sparse nodes, no indoor radio is strong nearly everywhere.
_WIDE_M = 300.0
_SPARSE_M = 25.0
_STRONG_DBM = -75.0
_MOSTLY = 0.8

_FAR_POSITION_RADII = 5
_FAR_POSITION_M = 50.0
_WIDEST_TESTS = 2  # times the survey's extent
_SMALLER_UNITS_M = np.geomspace(0.001, 1 / _WIDEST_TESTS, 100)
_MOST_TESTS_JUDGED = 1000
_FAR_ANCHOR_RADII = 10
_FAR_ANCHOR_M = 200.0
_HIGHEST_ANCHOR_M = 50.0

_LEAST_ROOM_M = 5.0
_LONGEST_RANGE_EXTENTS = 8
_SHORTEST_RANGE_EXTENTS = 0.01
_GREATEST_RANGE_RATIO = 2.5  # walls and offsets stay under this; feet are 3.3 times as many
_FEWEST_TO_CORRELATE = 50
_LEAST_CORRELATION = 0.1  # of ranks; even ranges whose noise is as wide as the room have more
_UNITS = {"millimetres": 0.001, "centimetres": 0.01, "decimetres": 0.1, "feet": 0.3048}


class _Bulk(NamedTuple):
    """The circle that holds nine tenths of the surveyed ground."""

    centre: Floats
    radius_m: float

    @classmethod
    def of(cls, node_xy: Floats) -> Self:
        """That of nodes (nodes, 2), in whole metres so that a stay in one place counts once."""
        ground = unique_points(node_xy.round())[0]
        centre = np.median(ground, axis=0)
        return cls(centre, float(np.percentile(np.hypot(*(ground - centre).T), 90, method="lower")))

    def farthest_beyond(
        self, xy: Floats, among: Bools, radii: float, margin_m: float
    ) -> tuple[int, float] | None:
        """Of the points marked, the farthest one's row and distance if it is beyond both limits."""
        away_m = np.where(among, np.nan_to_num(np.hypot(*(xy - self.centre).T)), 0)
        if away_m.max(initial=0) <= max(radii * self.radius_m, self.radius_m + margin_m):
            return None
        return int(away_m.argmax()), float(away_m.max())


def geometry_findings(recording: Recording, lines: Lines, scales: Scales) -> Iterator[Finding]:
    """Judges the survey's extent, then each building's positions and anchors, then the ranges."""
    survey = recording.survey
    yield from extent_findings(survey.xy, lines.sample(0))
    for building in np.unique(recording.site.levels.building[survey.level]):
        yield from _building_findings(recording, building, lines, scales.get("position", 1.0))
    extent_m = float(np.ptp(survey.xy, axis=0).max())
    yield from _high_anchors(recording, extent_m, lines)
    yield from _range_findings(recording, extent_m, lines, scales.get(RANGE.name, 1.0))


def _building_findings(
    recording: Recording, building: int, lines: Lines, scale: float
) -> Iterator[Finding]:
    """The levels of a building lie above each other, but buildings may stand far apart."""
    site = recording.site
    survey = recording.survey
    own_levels = np.flatnonzero(site.levels.building == building)

    def is_inside(level: Ints | int, count: int) -> Bools:
        return np.broadcast_to(np.isin(level, own_levels), count)

    nodes = survey.node_places
    node_xy = nodes.xy[is_inside(nodes.level, len(nodes.xy))]
    extent_m = float(np.ptp(node_xy, axis=0).max())
    bulk = _Bulk.of(node_xy)
    samples = is_inside(survey.level, len(survey))
    yield from _far_positions(survey.xy, samples, bulk, lines.sample)
    if extent_m > _GREATEST_EXTENT_M or (extent_m > _WIDE_M and _is_strong_everywhere(recording)):
        yield _large_site(extent_m, lines.sample(int(samples.argmax())), scale)
    scans = is_inside(recording.true_level, len(recording.true_xy))
    yield from _far_positions(recording.true_xy, scans, bulk, lines.truth)
    yield from _wide_tests(recording.true_xy, scans, node_xy, lines)

    anchors = is_inside(site.anchor_level, len(site.anchors))
    if far := bulk.farthest_beyond(site.anchor_xy, anchors, _FAR_ANCHOR_RADII, _FAR_ANCHOR_M):
        anchor, away_m = far
        yield Finding(
            Check.FAR_ANCHOR,
            lines.anchor(anchor),
            f'anchor "{site.anchors[anchor]}" is {away_m:,.0f} m from a survey {extent_m:,.0f} m '
            "across. Give the anchors the survey's unit and origin.",
        )


def _high_anchors(recording: Recording, extent_m: float, lines: Lines) -> Iterator[Finding]:
    site = recording.site
    above_m = np.nan_to_num(site.anchor_height_m - recording.survey.height_m)
    above_m[np.isnan(site.anchor_xy[:, 0])] = 0
    anchor = int(np.abs(above_m).argmax())
    if abs(above_m[anchor]) > max(_HIGHEST_ANCHOR_M, extent_m):
        yield Finding(
            Check.FAR_ANCHOR,
            lines.anchor(anchor),
            f'anchor "{site.anchors[anchor]}" has a height of {site.anchor_height_m[anchor]:,.0f} '
            f"m, and the survey of {recording.survey.height_m:g} m. Give both in metres above the "
            "floor.",
        )


def extent_findings(xy: Floats, line: str) -> Iterator[Finding]:
    """Judges whether a survey's positions (samples, 2) span a site at all."""
    extent_m = float(np.ptp(xy, axis=0).max())
    if extent_m >= LEAST_EXTENT_M:
        return
    problem = f"the survey spans {extent_m:.2g} m."
    if np.abs(xy).max() <= _GREATEST_DEGREES and (xy != xy.round()).any():
        problem += " Its positions seem to be degrees."
        yield Finding(Check.SMALL_SITE, line, problem, "--degrees, with the longitude as --x")
    else:
        problem += " It needs more than one place: check the columns of its positions."
        yield Finding(Check.SMALL_SITE, line, problem)


def _large_site(extent_m: float, line: str, scale: float) -> Finding:
    return Finding(
        Check.LARGE_SITE,
        line,
        f"the survey spans {extent_m:,.0f} m, so its positions seem not to be metres.",
        f"--position-scale {scale / 1000:g} for millimetres, or {scale / 100:g} for centimetres",
    )


def _is_strong_everywhere(recording: Recording) -> bool:
    survey = recording.survey
    if survey.heard_per_scan(RSSI).mean() < _MOSTLY * survey.shape[1]:
        return False
    if np.median(sample_rows([survey.table(RSSI)]).values) < _STRONG_DBM:
        return False
    return survey.spacing_m > _SPARSE_M


def _far_positions(
    xy: Floats, among: Bools, bulk: _Bulk, line: Callable[[int], str]
) -> Iterator[Finding]:
    if far := bulk.farthest_beyond(xy, among, _FAR_POSITION_RADII, _FAR_POSITION_M):
        row, away_m = far
        yield Finding(
            Check.FAR_POSITION,
            line(row),
            f"({xy[row, 0]:.10g}, {xy[row, 1]:.10g}) is {away_m:,.0f} m from the middle of the "
            f"survey, most of which lies within {bulk.radius_m:,.0f} m. It seems mistyped, or to "
            "have another unit or origin: mend it, or drop the row.",
        )


def _wide_tests(xy: Floats, among: Bools, node_xy: Floats, lines: Lines) -> Iterator[Finding]:
    """Tests in feet beside a survey in metres are too near for any one of them to stand out."""
    low = node_xy.min(axis=0)
    high = node_xy.max(axis=0)
    is_outside = among & ((xy < low) | (xy > high)).any(axis=1)
    if is_outside.sum() <= among.sum() / 2:
        return
    survey_m = max(float((high - low).max()), _LEAST_ROOM_M)
    tests_m = float(np.ptp(xy[among], axis=0).max())
    if tests_m <= _WIDEST_TESTS * survey_m:
        return
    # Tests that no unit would bring into the survey really did go further than it.
    some = xy[among][:: among.sum() // _MOST_TESTS_JUDGED + 1]
    scaled = np.multiply.outer(_SMALLER_UNITS_M, some)
    if ((scaled >= low) & (scaled <= high)).all(axis=2).mean(axis=1).max() > 1 / 2:
        yield Finding(
            Check.FAR_POSITION,
            lines.truth(int(is_outside.argmax())),
            f"the tests span {tests_m:,.0f} m, mostly outside a survey that spans "
            f"{(high - low).max():,.0f} m. They seem to have another unit: give both in metres.",
        )


def _range_findings(
    recording: Recording, extent_m: float, lines: Lines, scale: float
) -> Iterator[Finding]:
    """Compares ranges with the distances to known anchors or, failing those, with the site."""
    survey = recording.survey
    if RANGE not in survey.by_kind:
        return
    range_m, rows, columns = sample_rows([survey.table(RANGE)])
    anchors = recording.site.anchor_places._replace(height_m=survey.height_m)
    samples = recording.site.places(survey.xy, survey.height_m, survey.level)
    true_m = distance_m(samples.take(rows), anchors.take(columns))
    measured = range_m > 0
    comparable = measured & (true_m > 0)
    if comparable.any():
        ratio = float(np.median(range_m[comparable] / true_m[comparable]))
        # An offset, or an anchor's height, changes the ranges but not how much they vary.
        spread_ratio = _spread(range_m[comparable]) / _spread(true_m[comparable])
        too_long = min(ratio, spread_ratio) > _GREATEST_RANGE_RATIO
        too_short = max(ratio, spread_ratio) < 1 / _GREATEST_RANGE_RATIO
        problem = f"the ranges are {ratio:,.3g} times the distances to their anchors."
    elif measured.any():
        typical_m = float(np.median(range_m[measured]))
        extents = typical_m / max(extent_m, _LEAST_ROOM_M)
        ratio = 2 * extents  # a typical anchor is half the site away
        too_long = extents > _LONGEST_RANGE_EXTENTS
        too_short = extents < _SHORTEST_RANGE_EXTENTS
        problem = f"a typical range is {typical_m:,.4g} m, on a site {extent_m:,.0f} m across."
    else:
        return
    line = lines.sample(int(rows[measured.argmax()]))
    if too_long:
        unit = min(_UNITS, key=lambda unit: abs(np.log(ratio * _UNITS[unit])))
        problem += f" They seem to be {unit}, unless the positions are not metres."
        yield Finding(Check.READING_UNIT, line, problem, f"--range-scale {scale * _UNITS[unit]:g}")
    elif too_short:
        problem += " The ranges and the positions seem to differ in unit."
        yield Finding(Check.READING_UNIT, line, problem, "--position-scale or --range-scale")
    elif _are_unrelated(range_m[comparable], true_m[comparable]):
        yield Finding(
            Check.FAR_ANCHOR,
            lines.anchor(int(columns[comparable.argmax()])),
            "the ranges do not grow with the distances to their anchors. Check that each anchor "
            "has its own name, and the survey's axes and origin.",
        )


def _are_unrelated(range_m: Floats, true_m: Floats) -> bool:
    if len(range_m) < _FEWEST_TO_CORRELATE or np.ptp(true_m) < _LEAST_ROOM_M:
        return False
    ranks = [values.argsort().argsort() for values in (range_m, true_m)]
    return bool(np.min(np.corrcoef(ranks)) < _LEAST_CORRELATION)  # its diagonal is 1


def _spread(values: Floats) -> float:
    """The interquartile range, and never 0."""
    return float(np.ptp(np.percentile(values, [25, 75]))) + LEAST_EXTENT_M
