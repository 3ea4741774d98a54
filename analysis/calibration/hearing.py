"""The twin's dead spots and dropout, fitted together so that it hears as much as the survey did.

A reading is heard if its place is not dead, it is above the sensitivity, and it is not dropped.
Each of the three, if fitted alone, would take the blame for the others' silence too.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.optimize import minimize
from scipy.special import ndtr, ndtri

from ...sim.base.arrays import Floats
from ...sim.recording.kinds import RSSI
from .propagation import LIMIT_BOUNDS_DBM, STRAY_CHANCE, Propagation
from .receiver import HearingLimit, Receiver

_SPREAD_BOUNDS_DB = (1, 40)  # from one step of RSSI to half of its range
_DROPOUT_BOUNDS = (0, 0.9)
_DEVIATES = ndtri(np.linspace(0.5, 40.5, 41) / 41)  # equally likely values of a standard normal


def fit_hearing(receiver: Receiver, fits: Sequence[Propagation], place_sd_db: float) -> Receiver:
    """The receiver with its `dead_spots` and their `dropout`, if it has dead spots.

    Args:
        receiver: As the repeats show it.
        fits: Those of the levels.
        place_sd_db: The twin's shadowing and fading together.
    """
    starts = [fit.dead_spots for fit in fits if fit.dead_spots]
    if not starts:
        return receiver
    assert receiver.sensitivity_dbm is not None
    expected_dbm, heard, lost = _heard_by_power(fits)
    power_dbm = expected_dbm[:, None] + place_sd_db * _DEVIATES
    is_strong = ndtr(receiver.scores(power_dbm))

    def cost(parameters: Floats) -> float:
        limit_dbm, spread_db, dropout = parameters
        is_alive = ndtr((power_dbm - limit_dbm) / spread_db)
        chance = (1 - dropout) * (is_alive * is_strong).mean(axis=1)
        chance = chance.clip(STRAY_CHANCE, 1 - STRAY_CHANCE)
        return -float(heard @ np.log(chance) + lost @ np.log(1 - chance))

    start = [*np.median(starts, axis=0), min(receiver.dropout, max(_DROPOUT_BOUNDS))]
    bounds = [LIMIT_BOUNDS_DBM, _SPREAD_BOUNDS_DB, _DROPOUT_BOUNDS]
    limit_dbm, spread_db, dropout = minimize(cost, start, bounds=bounds).x
    return replace(receiver, dead_spots=HearingLimit(limit_dbm, spread_db), dropout=dropout)


def _heard_by_power(fits: Sequence[Propagation]) -> tuple[Floats, Floats, Floats]:
    """Each whole dBm that the trend expects, with the number of its links heard and lost.

    A link counts by the share of its samples.
    """
    expected_dbm = []
    share_heard = []
    for fit in fits:
        columns = fit.trend.lines.columns
        expected_dbm.append(fit.trend.predict(fit.survey.node_places)[:, columns.is_kind(RSSI)])
        readings = fit.survey.heard_by_node(RSSI).readings.to_dense()
        share = np.nan_to_num(readings) / fit.survey.samples[:, None]
        share_heard.append(share[:, columns.anchors_with(RSSI)])
    powers_dbm, power = np.unique(np.concatenate(expected_dbm, None).round(), return_inverse=True)
    heard = np.bincount(power, np.concatenate(share_heard, None)).astype(float)
    return powers_dbm, heard, np.bincount(power).astype(float) - heard
