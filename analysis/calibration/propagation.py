"""The mean path: anchors' places, powers and exponents, and the walls' losses."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...localizers.parts.fingerprints import Columns
from ...localizers.parts.trend import fit_trend
from ...localizers.parts.wall_trend import WallTrend, fit_walls
from ...sim.data.recording import Site, Survey
from ...sim.settings import Floats
from .receiver import Receiver

_ROUNDS = 12
_ROUNDS_PER_SEARCH = 4
_VARIETY = 3.0  # each anchor's exponent is reported, so it leans on the site's only lightly
_DOWN_SIGMAS = 3.5  # silence this far above the sensitivity is an outage, not weakness


class Propagation(NamedTuple):
    trend: WallTrend
    residuals: Floats
    """(nodes, columns); NaN where the node is unheard, or so weak that it might have been."""


def fit_propagation(site: Site, survey: Survey, receiver: Receiver) -> Propagation:
    """Expectation-maximisation: an unheard node counts as some level under the sensitivity."""
    from scipy.special import ndtr

    rssi_dbm = receiver.uncensored(survey.by_node(survey.rssi_dbm), survey.samples)
    nodes = Survey(rssi_dbm, survey.by_node(survey.range_m).mean, survey.node_xy, survey.height_m)
    columns = Columns(nodes)
    known, rssi = columns.nodes.mean, ~columns.is_range
    trend = fit_walls(site, nodes, fit_trend(site, nodes, columns), _VARIETY)
    expected, floor_dbm = trend.at(nodes.xy, nodes.height_m), receiver.sensitivity_dbm
    if floor_dbm is None:
        return Propagation(trend, known - expected)

    silent = np.isnan(known[:, rssi])
    by_chance = receiver.dropout ** survey.samples[:, None].astype(float) + ndtr(-_DOWN_SIGMAS)
    sigma_db = max(float(np.nanstd((known - expected)[:, rssi])), 0.5)
    for round_ in range(_ROUNDS):
        z = np.clip((floor_dbm - expected[:, rssi]) / sigma_db, -7, 30)
        hazard, weak = (
            np.exp(-(z**2) / 2) / np.sqrt(2 * np.pi) / ndtr(z),
            ndtr(z) / (ndtr(z) + by_chance * ndtr(-z)),
        )
        filled = rssi_dbm.copy()
        filled[:, columns.rssi_anchors] = np.where(
            silent, expected[:, rssi] - sigma_db * hazard * weak, known[:, rssi]
        )
        squares = np.where(
            silent, sigma_db**2 * (1 - weak * z * hazard), (known - expected)[:, rssi] ** 2
        )
        sigma_db = max(float(np.sqrt(squares[z < 2].mean())), 0.5) if (z < 2).any() else sigma_db
        whole = replace(nodes, rssi_dbm=filled)
        lines = (
            fit_trend(site, whole, Columns(whole))
            if round_ % _ROUNDS_PER_SEARCH == 1
            else replace(trend.lines, columns=Columns(whole))
        )
        lines = replace(lines, variance=np.where(rssi, sigma_db**2, lines.variance))
        trend = fit_walls(site, whole, lines, _VARIETY)
        expected = trend.at(nodes.xy, nodes.height_m)
    safe_dbm = min(floor_dbm + 1.5 * sigma_db, np.median(expected[:, rssi][~silent]))
    return Propagation(trend, np.where(rssi & (expected < safe_dbm), np.nan, known - expected))
