"""hybrid-pf and hybrid-smoother. docs/hybrid.md has their equations."""

from dataclasses import replace
from itertools import pairwise
from typing import Annotated, ClassVar, Literal

import numpy as np
from pydantic import Field

from ....sim.base.arrays import Bools, Floats, Ints
from ....sim.base.settings import Spread
from ....sim.recording.kinds import KINDS
from ....sim.recording.readings import Scans
from ....sim.recording.site import UNKNOWN_LEVEL, Site
from ....sim.recording.sparse_rows import SparseRows
from ....sim.recording.survey import Survey
from ...filtering.particles import Posterior
from ...protocol import Inputs, Method, Track
from .columns import RSSI_KIND
from .common_errors import device_gains_db, without_device_gains
from .constants import Constants
from .held_out import Calibration, calibrate
from .journey import Entry, Path, prepare_journey
from .levels import decide_levels
from .likelihood import MATCHES
from .motion import MotionParameters
from .observations import Observations
from .radio_map import with_lasting_error
from .single_scan import ScanPosterior
from .site_model import SiteModel
from .standing import average_stays
from .visibility import VisibilityMap, map_visibility
from .walking import track_walking

Part = Literal[
    "wall-losses",
    "gaussian-process",
    "heavy-tails",
    "silence",
    "gain",
    "memory",
    "aims",
    "wall-blocking",
    "fingerprints",
    "independence",
    "devices",
    "held-out",
]

_BUILDING_SIDE_M = 35.0  # the motion's lengths suit a floor up to this size, and grow with a larger
_STALE_AFTER_M = 40.0  # after going this far unheard, a tag could be anywhere
_AIMLESS_GOAL_CHANGE_PER_M = 100.0
_SMOOTHED_LASTING_SHARE = 0.7  # both sides of a scan average more of the map's errors away
_LAG_M = 7.0
_LAG_LIMITS = (3, 60)  # in scans
_WIDENING_LIMITS = (1.0, 2.0)  # a close match may be chance, and a poor one still says something


class HybridPF(Method):
    """Our own filter: a radio map and fingerprint matching, weighed on the held-out survey."""

    particles: Annotated[int, Field(ge=50, le=200_000)] = 600
    """Size of a moving tag's cloud. A still tag's posterior is exact."""
    gain_sd_db: Spread = 2.0
    """How far a usual tag's radio is from the surveyor's. An odd one may be much further."""
    without: list[Part] = Field(default=[])
    """Parts to leave out, to see what each is worth."""

    answers_level: ClassVar = True
    libraries: ClassVar = ("scipy.linalg", "scipy.spatial", "scipy.optimize")
    constants: ClassVar = Constants()

    _model: SiteModel
    _calibration: Calibration
    _device_gains_db: dict[str, float]
    _is_walked: bool
    _elevation_m: Floats
    _scale: dict[int, float]
    _visibility: dict[int, VisibilityMap]

    @property
    def inputs(self) -> Inputs:
        """Every built-in kind."""
        return tuple(KINDS)

    def fit(self, site: Site, survey: Survey, rng: np.random.Generator) -> None:
        """Maps each level, and learns from held-out parts of the survey how wrong the maps are."""
        without = frozenset(self.without)
        self._device_gains_db = {} if "devices" in without else device_gains_db(survey)
        survey = without_device_gains(survey, self._device_gains_db)
        model = SiteModel.fit(site, survey, self.constants, without, self.gain_sd_db**2, rng)
        self._calibration = Calibration(model.weights)
        if "held-out" not in without:
            self._calibration = calibrate(model, site, survey, rng)
        self._model = replace(
            model,
            weights=self._calibration.weights,
            usual_distance=self._calibration.usual_distance,
        )
        self._elevation_m = np.asarray(site.levels.elevation_m)[list(model.levels)]
        self._is_walked = survey.walk is not None
        self._scale = {}
        self._visibility = {}
        for index, level in model.levels.items():
            region = level.cells.region
            side_m = region.grid.cell_m * np.sqrt((region.log_prior == 0).sum())
            self._scale[index] = scale = max(float(side_m) / _BUILDING_SIDE_M, 1.0)
            floor = None if "wall-blocking" in without else site.levels[index].floor
            self._visibility[index] = map_visibility(region, floor, scale, rng)

    def track(self, scans: Scans, rng: np.random.Generator) -> Track:
        """Filters a moving tag, and gives a still one its exact posterior."""
        table = self._read(scans)
        if not scans.speed_mps or len(scans) == 1:
            return self._track_standing(table, scans)
        return self._track_moving(table, scans, rng)

    def _read(self, scans: Scans) -> SparseRows:
        """(scans, columns), as the survey's usual device would have read them."""
        columns = self._model.settings.columns
        table = columns.read(scans)
        gain_db = self._device_gains_db.get(scans.device, 0.0)
        is_rssi = columns.kind[table.columns] == RSSI_KIND
        return replace(table, values=np.where(is_rssi, table.values - gain_db, table.values))

    def _track_standing(self, table: SparseRows, scans: Scans) -> Track:
        averages = average_stays(self._model, table, self.online)
        observations = self._model.observe(
            averages.table, scans.height_m, averages.samples, averages.share_heard
        )
        posterior, probability = self._locate_each(observations)
        level = np.array(list(self._model.levels))[probability.argmax(axis=1)]
        row = averages.of_scan  # -1 takes the row that is appended
        return Track(
            np.vstack([posterior.xy, [np.nan, np.nan]])[row],
            np.append(posterior.radius95_m, np.nan)[row],
            np.append(level, UNKNOWN_LEVEL)[row],
        )

    def _locate_each(self, scans: Observations) -> tuple[Posterior, Floats]:
        """Each scan's own posterior, and its probability of each level (scans, levels)."""
        posterior = Posterior.unknown(len(scans.total_weight))
        probability = np.zeros((len(scans.total_weight), len(self._model.levels)))
        exponents = self._model.exponents(scans)
        for t in np.flatnonzero(scans.total_weight.any(axis=1)).tolist():
            fix = ScanPosterior(self._model, scans, t, exponents[t]).fix()
            posterior.xy[t], posterior.radius95_m[t], probability[t] = fix
        # A scan that is less like the survey than its own held-out samples were errs more.
        unlikeness = scans.matches.distance / self._model.usual_distance
        widening = np.where(exponents[:, MATCHES] > 0, unlikeness.clip(*_WIDENING_LIMITS), 1)
        factor = max(self._calibration.radius_factor, self.constants.least_radius_factor)
        return Posterior(posterior.xy, factor * widening * posterior.radius95_m), probability

    def _track_moving(self, table: SparseRows, scans: Scans, rng: np.random.Generator) -> Track:
        level = self._decide_levels(table, scans)
        posterior = self._follow(Path.of(self._model, table, scans), level, scans, rng)
        constants = self.constants
        share = constants.lasting_radius_share
        if self._is_walked:
            share = constants.walked_lasting_radius_share
        if not self.online:
            share *= _SMOOTHED_LASTING_SHARE
        lasting_m = share * self._calibration.error95_m
        radius_m = np.hypot(constants.cloud_radius_share * posterior.radius95_m, lasting_m)
        if self.online:  # the first scan has no past, so its exact posterior is the best there is
            first = self._track_standing(table[:1], scans)
            posterior.xy[:1] = first.xy
            radius_m[:1] = np.asarray(first.radius95_m)
            level[:1] = np.asarray(first.level)
        return Track(posterior.xy, radius_m, level)

    def _decide_levels(self, table: SparseRows, scans: Scans) -> Ints:
        levels = np.array(list(self._model.levels))
        if len(levels) == 1:
            return np.full(len(scans), levels[0])
        _, probability = self._locate_each(self._model.observe(table, scans.height_m))
        has_vote = probability.sum(axis=1) > 0
        return decide_levels(levels, self._elevation_m, probability, has_vote, scans, self.online)

    def _follow(self, path: Path, level: Ints, scans: Scans, rng: np.random.Generator) -> Posterior:
        """Filters each visit to a level. It begins near where the last ended, as stairs do."""
        posterior = Posterior.unknown(len(level))
        entry = None
        changes = np.flatnonzero(np.diff(level)) + 1
        for first, last in pairwise([0, *changes.tolist(), len(level)]):
            if level[first] != UNKNOWN_LEVEL:
                rows = slice(first, last)
                visit = self._follow_visit(path.take(rows), int(level[first]), entry, scans, rng)
                posterior.xy[rows], posterior.radius95_m[rows] = visit
                if not np.isnan(visit.radius95_m[-1]):
                    entry = Entry(
                        visit.xy[-1], visit.radius95_m[-1] + self._model.settings.resolution_m
                    )
        return posterior

    def _follow_visit(
        self, path: Path, index: int, entry: Entry | None, scans: Scans, rng: np.random.Generator
    ) -> Posterior:
        level = self._model.levels[index]
        unsurveyed_db2 = self.constants.unsurveyed_sd_db**2
        radio = with_lasting_error(level.radio, self._model.settings.columns, unsurveyed_db2)
        level = level._replace(radio=radio)
        scale = self._scale[index]
        motion = MotionParameters(float(scans.speed_mps), scans.speed_is_stated).at_scale(scale)
        if "aims" in self.without:
            motion = motion._replace(goal_change_per_m=_AIMLESS_GOAL_CHANGE_PER_M)
        journey = prepare_journey(self._model, level, path, scans, entry)
        stale = _is_stale(path, scale * _STALE_AFTER_M / scans.speed_mps)
        lag = self._lag(path, scale * _LAG_M / scans.speed_mps)
        visibility = self._visibility[index]
        return track_walking(level, visibility, motion, journey, stale, self.particles, lag, rng)

    def _lag(self, path: Path, lag_s: float) -> int:
        """How many later scans an estimate waits for."""
        return 0


class HybridSmoother(HybridPF):
    """The same, offline: each estimate also uses later scans."""

    online: ClassVar = False

    particles: Annotated[int, Field(ge=50, le=200_000)] = 1200
    """Size of a moving tag's cloud, in each direction of time."""

    def _follow(self, path: Path, level: Ints, scans: Scans, rng: np.random.Generator) -> Posterior:
        """Smooths in both directions of time, and averages the two."""
        forward = super()._follow(path, level, scans, rng)
        backward = (
            super()._follow(path.reverse(), level[::-1], scans, rng).take(slice(None, None, -1))
        )
        return _average(_fill_gaps(forward, backward), _fill_gaps(backward, forward))

    def _lag(self, path: Path, lag_s: float) -> int:
        interval_s = np.ptp(path.t_s) / max(len(path.t_s) - 1, 1)
        return int(np.clip(lag_s / max(interval_s, 1e-3), *_LAG_LIMITS))


def _is_stale(path: Path, after_s: float) -> Bools:
    """(scans,): whether each is the first to hear anything for so long."""
    is_heard = np.diff(path.table.starts) > 0
    heard_s = path.t_s[is_heard]
    stale = np.zeros(len(is_heard), bool)
    stale[is_heard] = np.diff(heard_s, prepend=heard_s[:1]) > after_s
    return stale


def _fill_gaps(posterior: Posterior, other: Posterior) -> Posterior:
    pairs = zip(posterior, other, strict=True)
    return Posterior(*(np.where(np.isnan(own), others, own) for own, others in pairs))


def _average(forward: Posterior, backward: Posterior) -> Posterior:
    """The two are one posterior, sampled twice, so their gap belongs in its spread."""
    gap_m = np.hypot(*(forward.xy - backward.xy).T)
    mean_square_m2 = (forward.radius95_m**2 + backward.radius95_m**2) / 2
    return Posterior((forward.xy + backward.xy) / 2, np.sqrt(mean_square_m2 + 0.75 * gap_m**2))
