"""Some of the survey's readings, each with its own position and its anchor's."""

from typing import NamedTuple

import numpy as np

from ...base.arrays import Floats, Ints
from ..kinds import Kind
from ..readings import Readings
from ..recording import Recording
from .impossible import is_impossible
from .matching import evenly

_MOST_ROWS = 2000
_MOST_PAIRS = 30_000


class Pairs(NamedTuple):
    """n readings of anchors whose positions are known, and that are on the reading's level.

    Attributes:
        values: (n,), in their kind's unit.
        row: (n,), of the survey or of all the tags' scans.
        anchor: (n,), indices.
        xy: (n, 2), where each was read.
        anchor_xy: (n, 2).
    """

    values: Floats
    row: Ints
    anchor: Ints
    xy: Floats
    anchor_xy: Floats


def paired_readings(recording: Recording, kind: Kind, of_tags: bool = False) -> Pairs:
    """An even sample of the survey's possible readings of a kind or, instead, of the tags'."""
    site = recording.site
    is_placed = ~np.isnan(site.anchor_xy[:, 0])
    xy = recording.true_xy if of_tags else recording.survey.xy
    level = recording.true_level if of_tags else recording.survey.level
    readings: Readings = recording.all_scans() if of_tags else recording.survey
    most_rows = min(_MOST_ROWS, _MOST_PAIRS // max(int(is_placed.sum()), 1) + 1)
    rows = evenly(np.arange(len(xy) if is_placed.any() else 0), max(most_rows, _MOST_ROWS // 10))
    heard = readings.of_rows(rows).heard_values(kind)
    row = rows[heard.rows]
    anchor_level = np.broadcast_to(site.anchor_level, len(is_placed))[heard.columns]
    is_paired = is_placed[heard.columns] & (np.broadcast_to(level, len(xy))[row] == anchor_level)
    is_paired &= ~is_impossible(kind, heard.values)
    row = row[is_paired]
    anchor = heard.columns[is_paired]
    values = heard.values[is_paired].astype(float)
    return Pairs(values, row, anchor, xy[row], site.anchor_xy[anchor])
