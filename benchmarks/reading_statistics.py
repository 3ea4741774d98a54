"""Statistics of a recording's readings, by which a simulated one is held against a real one."""

import numpy as np
from scipy.spatial import KDTree

from floorwave.sim import Recording
from floorwave.sim.base.arrays import Floats
from floorwave.sim.recording.kinds import Kind
from floorwave.sim.recording.readings import Readings

MAP_RADIUS_M = 1.0
WILD_RANGE_M = 2.0
ROBUST_SD_PER_MAD = 1.4826


def reading_statistics(recording: Recording) -> dict[str, float]:
    """By name, figures for each kind. The site must have one level, and known anchors."""
    return {
        f"{kind.name}: {name}": float(value)
        for kind in recording.kinds
        for name, value in _of_kind(recording, kind).items()
    }


def _of_kind(recording: Recording, kind: Kind) -> dict[str, float]:
    survey = recording.survey
    scans = recording.all_scans()
    surveyed = _errors(recording, kind, survey, survey.xy)
    later = _errors(recording, kind, scans, recording.true_xy)
    figures = {"unheard, %": 100 * np.isnan(later).mean()}
    if kind.name == "rssi":
        decades = np.log10(_apart_m(recording, survey.xy))
        x = decades - decades.mean(axis=0)
        slope = np.nansum(x * (surveyed - np.nanmean(surveyed, 0))) / np.sum(
            x * x * np.isfinite(surveyed)
        )
        surveyed = surveyed - slope * decades
        later = later - slope * np.log10(_apart_m(recording, recording.true_xy))
        figures["exponent"] = -slope / 10
    if kind.name == "range":
        figures["wild, %"] = 100 * (np.abs(later) > WILD_RANGE_M).mean()
    offsets = np.nanmedian(surveyed, axis=0)
    nearest_m = KDTree(survey.xy).query(recording.true_xy)[0]
    near = KDTree(survey.xy).query_ball_point(recording.true_xy, nearest_m + MAP_RADIUS_M / 2)
    surveyed = np.where(np.isnan(surveyed), offsets, surveyed)
    off_map = later - np.array([np.median(surveyed[rows], axis=0) for rows in near])
    return figures | {
        "anchors' offsets": offsets.std(ddof=1),
        "about the trend": _spread(later - offsets),
        "about the survey": _spread(off_map),
        "drift of anchors": np.nanmedian(off_map, axis=0).std(ddof=1),
        "between scans": _spread(off_map[1:] - off_map[:-1]) / np.sqrt(2),
        "over 5 scans": _spread(off_map[5:] - off_map[:-5]) / np.sqrt(2),
    }


def _errors(recording: Recording, kind: Kind, readings: Readings, xy: Floats) -> Floats:
    """(rows, anchors): the readings, less what geometry alone says of a range or an angle."""
    table = np.asarray(readings.table(kind), float)
    if kind.name == "range":
        return table - _apart_m(recording, xy)
    if kind.name == "azimuth":
        true_deg = np.angle((xy[:, None] - recording.site.anchor_xy) @ [1, 1j], deg=True)
        return (table - true_deg + 180) % 360 - 180
    return table


def _apart_m(recording: Recording, xy: Floats) -> Floats:
    site = recording.site
    above_m = np.nan_to_num(site.anchor_height_m - recording.survey.height_m)
    return np.hypot(np.linalg.norm(xy[:, None] - site.anchor_xy, axis=2), above_m)


def _spread(values: Floats) -> float:
    """A standard deviation that wild readings do not move."""
    return ROBUST_SD_PER_MAD * float(np.nanmedian(np.abs(values)))
