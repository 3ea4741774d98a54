"""Prepares a moving tag's visit to one level for the particle filter, forwards or backwards."""

from typing import NamedTuple, Self

import numpy as np

from ....sim.base.arrays import Bools, Floats, Ints
from ....sim.recording.kinds import STEPS
from ....sim.recording.readings import Scans
from ....sim.recording.sparse_rows import SparseRows
from .columns import RSSI_KIND
from .fingerprints import Matches
from .likelihood import LevelModel
from .observations import previous_values
from .site_model import SiteModel
from .walking import Journey

# Fewer of a scan's readings than this may repeat by chance.
_FEWEST_STALE = 3
_LEAST_STALE_SHARE = 1 / 3
_STANDING_CHANGE_DB = 2.5
_REPEATS_PER_SMALL_CHANGE = 2  # fresh readings change a little more often than not at all

_UNLIKE_DISTANCE_RATIO = 2.0  # to a held-out scan's distance from its best match
_TEST_EVERY = 3  # scans between tests for a lost tag, while all seems well
_LEAP_RESOLUTIONS = 12.0  # four times the mean error of a match
_GAIN_LEARNT_SCANS = 2.0  # the gain's variance has halved after so many
_LASTING_GAIN_SHARE = 0.03  # of that variance, which stays: a body shades all anchors at times


class Path(NamedTuple):
    """What a moving tag reported, in the order in which it is filtered.

    Attributes:
        table: (scans, columns), without stale readings.
        matches: Of each scan.
        t_s: (scans,): rising.
        step_m: (scans, 2): the dead-reckoned displacement since the scan before, or NaN.
    """

    table: SparseRows
    matches: Matches
    t_s: Floats
    step_m: Floats

    @classmethod
    def of(cls, model: SiteModel, table: SparseRows, scans: Scans) -> Self:
        """From a tag's scans, and their radio readings as a `table`."""
        walked_m, heading_deg = scans[STEPS].astype(float).T
        heading_rad = np.radians(np.where(walked_m == 0, 0, heading_deg))
        step_m = walked_m[:, None] * np.column_stack([np.cos(heading_rad), np.sin(heading_rad)])
        is_rssi = model.settings.columns.kind[table.columns] == RSSI_KIND
        fresh = _without_stale_readings(table, is_rssi)
        return cls(fresh, model.matcher.match(table), np.array(scans.t_s, float), step_m)

    def take(self, rows: Ints | slice) -> Self:
        """Some of the scans."""
        matches = Matches._make(part[rows] for part in self.matches)
        return type(self)(self.table[rows], matches, self.t_s[rows], self.step_m[rows])

    def reverse(self) -> Self:
        """The same path, walked from its end."""
        path = self.take(np.arange(len(self.t_s))[::-1])
        return path._replace(t_s=-path.t_s, step_m=-np.roll(path.step_m, 1, axis=0))


class Entry(NamedTuple):
    """Where a visit begins, as far as the visit before tells.

    Attributes:
        xy: (2,): the last estimate on the level that the tag left.
        radius_m: How far from there it may be.
    """

    xy: Floats
    radius_m: float


def prepare_journey(
    model: SiteModel, level: LevelModel, path: Path, scans: Scans, entry: Entry | None
) -> Journey:
    """Weighs each scan of a `path`. The tag's `scans` give its height and its nominal speed."""
    observations = model.observe(path.table, scans.height_m, matches=path.matches)
    elapsed_s = np.diff(path.t_s, prepend=path.t_s[0])
    first_exponents = model.exponents(observations)
    # Once anchors have failed, say, the matches go wrong in the same way at every scan.
    exponents = model.exponents(observations, _UNLIKE_DISTANCE_RATIO)
    # What anchors share mostly lasts, so their innovations are less alike than their residuals.
    boosted = model.constants.innovation_weight * exponents[:, RSSI_KIND]
    exponents[:, RSSI_KIND] = np.minimum(boosted, 1)

    is_fresh = np.diff(path.table.starts) > 0
    is_test_due = np.arange(len(is_fresh)) % _TEST_EVERY == 0
    is_test_due[1:] |= ~is_fresh[:-1] | _best_match_leaps(model, path.matches)

    learnt = 1 + np.arange(len(elapsed_s)) / _GAIN_LEARNT_SCANS
    entry_log_prior = np.zeros(len(level.cells.side_m))
    if entry:
        away_m2 = np.square(level.cells.region.centres - entry.xy).sum(axis=1)
        entry_log_prior = -2 * np.log1p(away_m2 / entry.radius_m**2)
    return Journey(
        observations,
        elapsed_s,
        path.step_m,
        is_fresh,
        is_test_due,
        first_exponents,
        exponents,
        model.constants.renewal_length * model.settings.resolution_m,
        model.gain_variance_db2 * np.maximum(1 / learnt, _LASTING_GAIN_SHARE),
        entry_log_prior,
        remembers="memory" not in model.without,
    )


def _best_match_leaps(model: SiteModel, matches: Matches) -> Bools:
    """(scans - 1,): whether each scan's best match is far from that of the one before."""
    leap_m = np.linalg.norm(np.diff(matches.xy[:, :1], axis=0), axis=2)
    return (leap_m > _LEAP_RESOLUTIONS * model.settings.resolution_m).any(axis=1)


def _without_stale_readings(table: SparseRows, is_rssi: Bools) -> SparseRows:
    """A phone repeats its last results until it may scan again, for one radio or for all."""
    change_db = np.where(is_rssi, np.abs(table.values - previous_values(table)), np.nan)
    is_repeat = change_db == 0
    has_changed = change_db > 0
    repeats = np.bincount(table.rows[is_repeat], minlength=len(table))
    readings = np.bincount(table.rows[is_rssi], minlength=len(table))
    # One scan of a few anchors cannot tell a repeat from chance, but the tag's past scans can.
    is_small = has_changed & (change_db < _STANDING_CHANGE_DB)
    small_changes = np.bincount(table.rows[is_small], minlength=len(table))
    is_habit = np.cumsum(repeats - _REPEATS_PER_SMALL_CHANGE * small_changes) >= _FEWEST_STALE
    is_stale = (is_habit | (repeats >= _FEWEST_STALE)) & (repeats >= _LEAST_STALE_SHARE * readings)
    # Where the others hardly changed, the tag stands, and its repeats are real.
    excess_db = change_db[has_changed] - _STANDING_CHANGE_DB
    is_standing = np.bincount(table.rows[has_changed], excess_db, len(table)) < 0
    return table.where(~(is_repeat & (is_stale & ~is_standing)[table.rows]))
