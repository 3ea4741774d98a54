"""The hybrid's model of a whole site: a map for each level, and how far each term is trusted."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ....sim.base.arrays import Floats
from ....sim.recording.places import FIRST_LEVEL
from ....sim.recording.site import Site
from ....sim.recording.sparse_rows import SparseRows
from ....sim.recording.survey import Survey
from ...fitting.pooling import pool_places
from .cells import lay_cells, stray_m
from .columns import RADIO_KINDS, RSSI_KIND, SiteColumns
from .common_errors import independence
from .constants import Constants
from .fingerprints import Matcher, Matches
from .likelihood import MATCHES, PRIOR, TERMS, LevelModel
from .observations import Observations, observe
from .radio_map import MapSettings, fit_radio_map
from .residual_field import Covariance

_FEWEST_FOR_FIX = 2.5  # three ranges or angles, less a few losses; matches could only spoil them
_UNLIKE_RATIO = 3.0  # another day or device alone seldom makes a match this much worse
_SKEW = 0.2
_NEARLY_NORMAL_DEGREES = 300.0
_FINEST_RESOLUTION_M = 0.25
_CROWDED_SPACING = 0.4  # in resolutions; nodes that are nearer than this are pooled
_REFIT_COARSENESS = 2.0


@dataclass(frozen=True)
class SiteModel:
    """What was learnt from a survey.

    Attributes:
        constants: Those that it was fitted with.
        without: The parts that are left out.
        gain_variance_db2: Of a tag's gain, before any scan.
        settings: What the levels' maps share.
        stray_m: How far from the survey's nodes tags are expected.
        matcher: It finds the survey nodes that are most like a scan.
        levels: Of each level whose survey heard anything, by its index.
        weights: (`TERMS`,): see `exponents`.
        usual_distance: Sørensen's, from a held-out scan to its best match.
    """

    constants: Constants
    without: frozenset[str]
    gain_variance_db2: float
    settings: MapSettings
    stray_m: float
    matcher: Matcher
    levels: dict[int, LevelModel]
    weights: Floats
    usual_distance: float = 1.0

    @classmethod
    def fit(
        cls,
        site: Site,
        survey: Survey,
        constants: Constants,
        without: frozenset[str],
        gain_variance_db2: float,
        rng: np.random.Generator,
    ) -> Self:
        """Fits the maps. The weights are the constants' until `held_out.py` has learnt them."""
        columns = SiteColumns(survey)
        matcher = Matcher(survey, columns, rng)
        resolution_m = matcher.resolution_m(rng) or survey.spacing_m / 2
        resolution_m = round(max(resolution_m, _FINEST_RESOLUTION_M), 3)
        square_m = None
        if survey.spacing_m < _CROWDED_SPACING * resolution_m:
            square_m = resolution_m
            matcher = Matcher(pool_places(survey, square_m), columns, rng)
        usual_readings = max(float(survey.heard_per_scan().mean()), 1.0)
        silence_weight = constants.silence_weight / np.sqrt(usual_readings)
        settings = MapSettings(
            columns,
            np.ones(len(columns)) if "independence" in without else independence(survey, columns),
            resolution_m,
            square_m,
            silence_weight=None if "silence" in without else float(silence_weight),
            gaussian_process="gaussian-process" not in without,
        )
        weights = np.full(TERMS, constants.geometric_weight)
        weights[RSSI_KIND] = constants.rssi_weight
        weights[MATCHES] = 0 if "fingerprints" in without else constants.fingerprint_weight
        weights[PRIOR] = constants.prior_weight
        model = cls(
            constants, without, gain_variance_db2, settings, stray_m(survey), matcher, {}, weights
        )
        return replace(model, levels=model._fit_levels(site, survey, coarseness=1.0))

    def refit(self, site: Site, survey: Survey, rng: np.random.Generator) -> Self:
        """The model that part of the survey would have given, on coarser cells."""
        levels = self._fit_levels(site, survey, _REFIT_COARSENESS)
        matcher = Matcher(pool_places(survey, self.settings.square_m), self.settings.columns, rng)
        return replace(self, matcher=matcher, levels=levels)

    def observe(
        self,
        table: SparseRows,
        height_m: float,
        samples: Floats | None = None,
        share_heard: Floats | float = 1.0,
        matches: Matches | None = None,
    ) -> Observations:
        """Prepares a `table` of (scans, columns).

        Args:
            table: The readings.
            height_m: Of the tag.
            samples: (readings,): how many were averaged into each. None is one.
            share_heard: (readings,): the share of the averaged scans that held each.
            matches: The scans', if they have been found already.
        """
        weight = share_heard * self.settings.independence[table.columns]
        samples = np.ones(len(weight)) if samples is None else samples
        matches = matches or self.matcher.match(table)
        return observe(table, self.settings.columns, weight, samples, height_m, matches)

    def exponents(self, scans: Observations, unlike_ratio: float = _UNLIKE_RATIO) -> Floats:
        """(scans, `TERMS`): the weight of each term in each scan's log-posterior.

        Anchors err together, so n readings of a kind count as b √n, where b is the kind's weight.
        Matches count for less once the best is `unlike_ratio` times as distant as is usual: the tag
        may then be where the survey never went.
        """
        exponents = np.tile(self.weights, (len(scans.total_weight), 1))
        kinds = slice(len(RADIO_KINDS))
        exponents[:, kinds] = np.minimum(self.weights[kinds] / np.sqrt(scans.total_weight + 1), 1)
        is_geometric_fix = scans.total_weight[:, RSSI_KIND + 1 :].sum(axis=1) >= _FEWEST_FOR_FIX
        exponents[is_geometric_fix | (scans.matches.distance >= 1), MATCHES] = 0
        likeness = unlike_ratio * self.usual_distance / scans.matches.distance
        exponents[:, MATCHES] *= np.minimum(likeness, 1) ** 2
        return exponents

    def _fit_levels(self, site: Site, survey: Survey, coarseness: float) -> dict[int, LevelModel]:
        sample_level = np.broadcast_to(survey.level, len(survey))
        is_heard = np.diff(self.settings.columns.read(survey).starts) > 0
        levels = {}
        for level in np.unique(sample_level[is_heard]).tolist():
            level_survey = replace(survey.take(sample_level == level), level=FIRST_LEVEL)
            # A refit keeps the covariance, whose few numbers hardly depend on any one place.
            covariance = self.levels[level].radio.covariance if self.levels else None
            levels[level] = self._fit_level(
                level, site.on_level(level), level_survey, coarseness, covariance
            )
        return levels

    def _fit_level(
        self,
        level: int,
        site: Site,
        survey: Survey,
        coarseness: float,
        covariance: Covariance | None,
    ) -> LevelModel:
        constants = self.constants
        resolution_m = self.settings.resolution_m
        ground_m = constants.ground_width * self.stray_m
        cells = lay_cells(site, survey, ground_m, resolution_m, coarseness)
        radio_site = site.without_plans() if "wall-losses" in self.without else site
        radio = fit_radio_map(radio_site, survey, cells.region.centres, self.settings, covariance)
        is_normal = "heavy-tails" in self.without
        return LevelModel(
            level,
            cells,
            radio,
            degrees_of_freedom=_NEARLY_NORMAL_DEGREES
            if is_normal
            else constants.degrees_of_freedom,
            skew=0.0 if is_normal else _SKEW,
            has_gain="gain" not in self.without,
            match_width_m=constants.match_width * resolution_m,
            other_level_share=constants.other_level_share,
        )
