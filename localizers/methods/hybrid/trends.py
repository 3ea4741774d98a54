"""What physics expects of each column of one level, and what the survey leaves unexplained.

A range, an arrival and an azimuth are each a geometric part, the distance or the bearing from the
anchor, plus a bias. Only the bias is tabulated, so that cells do not limit their precision. RSSI
has no geometric part.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ....sim.base.arrays import Bools, Floats, Ints
from ....sim.base.tiles import blocks
from ....sim.recording.kinds import ARRIVAL, AZIMUTH, RANGE, RSSI, Kind
from ....sim.recording.places import Places, distance_m
from ....sim.recording.site import Site
from ....sim.recording.survey import Survey
from ...fitting.arrivals import Arrivals
from ...fitting.bearings import Bearings, bearing_rad
from ...fitting.columns import Columns
from ...fitting.lines import FEWEST_NODES
from ...fitting.robust import median
from ...fitting.trend import fit_trend
from ...fitting.wall_trend import fit_walls
from ...fitting.wild_readings import mend_wild_readings
from .columns import SiteColumns

_BATCH_ANCHORS = 128  # the fits' tables are dense, so many anchors are fitted some at a time
_MOST_ECHO_SDS = 4.0  # an azimuth that is further off is an echo, and counts as only this far
_WEAK_PERCENTILE = 25
_LINE_PARAMETERS = 2  # an intercept and a slope


class Trends(NamedTuple):
    """Some columns of one level.

    Attributes:
        column: (columns,): each one's number among the site's.
        anchors: (columns,): where their anchors are, as known or as estimated.
        predict: Maps places to (places, columns): the readings less their geometric part.
        survey: The samples that heard any of them.
        residual: (samples, columns): those samples' readings less all that is expected.
    """

    column: Ints
    anchors: Places
    predict: Callable[[Places], Floats]
    survey: Survey
    residual: Floats


def fit_trends(site: Site, survey: Survey, columns: SiteColumns) -> list[Trends]:
    """Fits every column that the survey of one level heard."""
    trends = []
    for anchors in _batches(survey):
        part = survey.of_anchors(anchors).only([RSSI.name, RANGE.name])
        trends.append(_fit_lines(site.of_anchors(anchors), part, anchors, columns))
    trends += _fit_weak_anchors(site, survey, columns)
    for kind, fit in ((ARRIVAL, _fit_arrivals), (AZIMUTH, _fit_azimuths)):
        anchors = np.flatnonzero(survey.heard_per_anchor(kind))
        if len(anchors):
            part = survey.of_anchors(anchors).only([kind.name])
            trends += fit(site.of_anchors(anchors), part, anchors, columns)
    return trends


def weak_rssi_dbm(survey: Survey) -> float:
    """What an anchor reads where it is seldom heard."""
    heard_dbm = survey.heard_values(RSSI).values
    return float(np.percentile(heard_dbm, _WEAK_PERCENTILE)) if len(heard_dbm) else 0.0


def _has_line(survey: Survey) -> Bools:
    """(anchors,): whether each gave a range, or RSSI at enough nodes to show where it is."""
    nodes = np.bincount(survey.heard_by_node(RSSI).mean.columns, minlength=survey.shape[1])
    is_enough = nodes >= min(FEWEST_NODES, len(survey.node_xy))
    return is_enough | (survey.heard_per_anchor(RANGE) > 0)


def _batches(survey: Survey, anchors: Ints | None = None) -> Iterator[Ints]:
    """Groups of anchors that are heard near each other. The default is those that have a line."""
    anchors = np.flatnonzero(_has_line(survey)) if anchors is None else anchors
    heard_at = np.zeros((survey.shape[1], 2))
    for kind in (RSSI, RANGE):
        heard = survey.heard_values(kind)
        heard_at[heard.columns] = survey.xy[heard.rows]
    if len(anchors):
        for block in blocks(heard_at[anchors], _BATCH_ANCHORS):
            yield np.sort(anchors[block])


def _fit_lines(
    site: Site, survey: Survey, anchors: Ints, columns: SiteColumns, as_kind: Kind | None = None
) -> Trends:
    """The multi-wall trend of RSSI and ranges. `site` and `survey` hold only these `anchors`."""
    survey = mend_wild_readings(survey.take(survey.heard_per_scan() > 0))
    own = Columns(survey)
    walls = fit_walls(site, survey, fit_trend(site, survey, own))
    is_range = own.is_kind(RANGE)

    def fitted(places: Places) -> Floats:
        expected = walls.predict(places)
        if is_range.any():
            expected -= is_range * walls.lines.anchor_distance_m(places)
        return expected

    residual = own.read_all(survey) - walls.predict(survey.node_places)[survey.node]
    trust = np.ones(len(is_range))
    if is_range.any():
        bias_m = fitted(survey.node_places)[:, is_range]
        misfit_m = survey.by_node(residual[:, is_range]).mean
        trust[is_range] = _real_share(bias_m, misfit_m)
        residual[:, is_range] += (1 - trust[is_range]) * bias_m[survey.node]

    def predict(places: Places) -> Floats:
        return trust * fitted(places)

    column = [columns.of(as_kind or kind, anchors[own.anchors_with(kind)]) for kind in own.by_kind]
    return Trends(np.concatenate(column), walls.lines.anchors, predict, survey, residual)


def _real_share(bias_m: Floats, misfit_m: Floats) -> float:
    """The share of the ranges' fitted biases that chance does not explain, by empirical Bayes.

    A line through unbiased ranges fits their noise, which grows as it is carried beyond the nodes.

    Args:
        bias_m: (nodes, columns): as fitted.
        misfit_m: (nodes, columns): what that leaves of each node's mean, or NaN.
    """
    is_heard = ~np.isnan(misfit_m)
    parameters = _LINE_PARAMETERS * bias_m.shape[1]
    freedom = is_heard.sum() - parameters
    found_m2 = np.square(bias_m[is_heard]).sum()
    if freedom <= 0 or found_m2 == 0:
        return 1.0
    by_chance_m2 = parameters * np.square(misfit_m[is_heard]).sum() / freedom
    return max(1 - float(by_chance_m2 / found_m2), 0.0)


def _fit_weak_anchors(site: Site, survey: Survey, columns: SiteColumns) -> list[Trends]:
    """An anchor that few nodes heard is expected to be weak everywhere."""
    weak_dbm = weak_rssi_dbm(survey)

    def fit(anchors: Ints) -> Trends:
        def predict(places: Places) -> Floats:
            return np.full((len(places.xy), len(anchors)), weak_dbm)

        part = survey.of_anchors(anchors)
        part = part.take(part.heard_per_scan(RSSI) > 0)
        nowhere = Places(np.zeros((len(anchors), 2)), 0.0)
        return Trends(columns.of(RSSI, anchors), nowhere, predict, part, part[RSSI] - weak_dbm)

    is_weak = (survey.heard_per_anchor(RSSI) > 0) & ~_has_line(survey)
    return list(map(fit, _batches(survey, np.flatnonzero(is_weak))))


def _fit_arrivals(site: Site, survey: Survey, anchors: Ints, columns: SiteColumns) -> list[Trends]:
    """Less each sample's own offset, arrivals are ranges."""
    arrivals = Arrivals.fit(site, survey)
    if not len(arrivals.anchor):
        return []
    survey = survey.take(survey.heard_per_scan(ARRIVAL) > 1)
    excess_m = arrivals.read(survey) - distance_m(survey.places.as_column(), arrivals.places)
    range_m = arrivals.read(survey) + arrivals.delay_m - median(excess_m.T)[:, None]
    site = replace(
        site.of_anchors(arrivals.anchor),
        anchor_xy=arrivals.places.xy,
        anchor_height_m=arrivals.places.height_m,
    )
    survey = replace(survey, by_kind={RANGE: range_m})
    return [_fit_lines(site, survey, anchors[arrivals.anchor], columns, as_kind=ARRIVAL)]


def _fit_azimuths(site: Site, survey: Survey, anchors: Ints, columns: SiteColumns) -> list[Trends]:
    survey = survey.take(survey.heard_per_scan() > 0)
    bearings = Bearings.fit(site, survey)

    def predict(places: Places) -> Floats:
        true_rad = bearing_rad(bearings.places.xy, places.xy[:, None])
        constant, of_cosine, of_sine = bearings.bias_rad.T
        return np.degrees(constant + of_cosine * np.cos(true_rad) + of_sine * np.sin(true_rad))

    true_deg = np.degrees(bearing_rad(bearings.places.xy, survey.xy[:, None]))
    residual_deg = (survey[AZIMUTH] - true_deg - predict(survey.places) + 180) % 360 - 180
    limit_deg = _MOST_ECHO_SDS * np.degrees(bearings.sd_rad)
    residual_deg = residual_deg.clip(-limit_deg, limit_deg)
    return [Trends(columns.of(AZIMUTH, anchors), bearings.places, predict, survey, residual_deg)]
