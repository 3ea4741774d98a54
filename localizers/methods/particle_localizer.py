"""What PF, GP-PF and KELM-PF share: all but the likelihood of a particle filter.

The radius is scaled on trials, in which held-out survey samples pass for tags. To tabulate a map
for each fold would multiply the time. So each trial observes what the whole survey's map expects,
plus the residual that a model without its node or walk leaves.
"""

from abc import abstractmethod
from typing import Annotated, ClassVar, NamedTuple

import numpy as np
from pydantic import Field

from ...sim.base.arrays import Bools, Floats, Ints
from ...sim.recording.places import Places
from ...sim.recording.readings import Scans
from ...sim.recording.site import Site
from ...sim.recording.survey import Survey
from ..filtering.random_walk import Likelihood, filter_random_walk
from ..filtering.region import Region, search_region, with_surroundings
from ..fitting.novelty import Novelty
from ..fitting.radius import RadiusScale
from ..fitting.validation import node_folds, trial_rows
from ..protocol import Inputs, Method, Track

_STEP_PER_STRIDE = 1.5  # a walker keeps its heading, so it outruns a random walk of its own stride
_CELL_M = 0.125  # far finer than any error that RSSI allows

_FOLDS = 5
_TRIALS = 80  # so that four lie beyond the 95th percentile
_TRIAL_SCANS = 8  # by then a cloud has shrunk about as far as it will
_MOST_TRIAL_PARTICLES = 100
_WALKING_STRIDE_M = 1.0


class _Trials(NamedTuple):
    """The scans of all trials, end to end: whose each is, where it was, and what it observed."""

    trial: Ints
    true_xy: Floats
    observed: Floats


class ParticleLocalizer(Method):
    """A particle filter on RSSI. A subclass says what is observed, and how likely that is."""

    particles: Annotated[int, Field(ge=2, le=1_000_000)] = 300
    """Size of the cloud."""
    least_step_m: Annotated[float, Field(ge=0, le=100)] = 0.1
    """Random walk per scan of a still tag, so that its cloud does not collapse."""

    extrapolates: ClassVar = True
    """Whether its likelihood means anything beyond the survey."""

    _region: Region
    _likelihood: Likelihood
    _still_radius: RadiusScale
    _moving_radius: RadiusScale
    _novelty: Novelty

    @property
    def inputs(self) -> Inputs:
        """RSSI alone, as published."""
        return ("rssi",)

    @abstractmethod
    def tabulate(
        self, site: Site, survey: Survey, cells: Places, rng: np.random.Generator
    ) -> Likelihood:
        """Learns from the survey what a tag would observe in each of `cells`."""

    @abstractmethod
    def observe(self, scans: Scans) -> Floats:
        """(scans, the likelihood's columns), with NaN for what was not observed."""

    @abstractmethod
    def held_out_residuals(self, site: Site, survey: Survey, train: Bools, rows: Ints) -> Floats:
        """(rows, the likelihood's columns): what those samples observe, less what is expected.

        Args:
            site: As in `tabulate`.
            survey: As in `tabulate`.
            train: (samples,): a part of the survey without the `rows`, to learn from.
            rows: The samples to test.
        """

    def fit(self, site: Site, survey: Survey, rng: np.random.Generator) -> None:
        """Tabulates the likelihood over the region, and scales the radius.

        Wild readings stay in the survey: a Gaussian must be wide enough for those of the scans.
        """
        self._region = search_region(site, survey, _CELL_M)
        if self.extrapolates:
            self._region = with_surroundings(self._region, site, survey)
        cells = Places(self._region.centres, survey.height_m)
        self._likelihood = self.tabulate(site, survey, cells, rng)
        trials = self._hold_out(site, survey, rng)
        self._still_radius = self._scale_radius(trials, 0.0, rng)
        self._moving_radius = self._scale_radius(trials, _WALKING_STRIDE_M, rng)
        self._novelty = Novelty.fit(survey, rng)

    def track(self, scans: Scans, rng: np.random.Generator) -> Track:
        """Filters with steps that follow the tag's nominal speed and the time between scans."""
        elapsed_s = np.diff(scans.t_s, prepend=scans.t_s[:1])
        step_m = self._step_m(scans.speed_mps * elapsed_s)
        posterior = filter_random_walk(
            self._region, self._likelihood, self.observe(scans), step_m, self.particles, rng
        )
        scale = self._moving_radius if scans.speed_mps else self._still_radius
        radius_m = scale.apply(posterior.radius95_m) * self._novelty.widening(scans)
        return Track(posterior.xy, radius_m)

    def _step_m(self, stride_m: Floats) -> Floats:
        return np.maximum(_STEP_PER_STRIDE * stride_m, self.least_step_m)

    def _hold_out(self, site: Site, survey: Survey, rng: np.random.Generator) -> _Trials:
        chosen: list[Ints] = []
        residuals = [self._likelihood.mean[:0]]
        for train, test in node_folds(survey, _FOLDS, rng):
            of_fold = trial_rows(survey, test, _TRIALS - len(chosen), _TRIAL_SCANS, rng)
            if of_fold:
                chosen += of_fold
                residuals.append(self.held_out_residuals(site, survey, train, np.hstack(of_fold)))
        trial = np.repeat(np.arange(len(chosen)), [len(rows) for rows in chosen])
        true_xy = survey.xy[[row for rows in chosen for row in rows]]
        cell = self._region.grid.cell_of(true_xy)
        observed = self._likelihood.mean[cell] + np.vstack(residuals)
        usable = (cell >= 0) & ~np.isnan(observed).all(axis=1)
        return _Trials(trial[usable], true_xy[usable], observed[usable])

    def _scale_radius(
        self, trials: _Trials, standing_stride_m: float, rng: np.random.Generator
    ) -> RadiusScale:
        """Where a trial stands, the filter is told that it strides `standing_stride_m`."""
        trial, true_xy, observed = trials
        stride_m = np.hypot(*np.diff(true_xy, axis=0, prepend=true_xy[:1]).T)
        posterior = filter_random_walk(
            self._region,
            self._likelihood,
            observed,
            self._step_m(np.where(stride_m > 0, stride_m, standing_stride_m)),
            min(self.particles, _MOST_TRIAL_PARTICLES),
            rng,
            starts=np.diff(trial, prepend=-1) > 0,
        )
        return RadiusScale.fit(np.hypot(*(posterior.xy - true_xy).T), posterior.radius95_m, trial)
