"""Adjusting a twin until localizers err as much on its survey as on the measured one.

A likelihood fits the readings, but real errors also have heavy tails and are shared between
anchors, and that decides how well a tag can be found. So a few of the fitted spreads are scaled by
the method of simulated moments. The moments are the logarithms of the held-out errors, and of the
share of readings heard. The steps are Gauss-Newton's, with Broyden's update of the slopes.
"""

from collections.abc import Callable, Mapping
from copy import deepcopy
from dataclasses import dataclass
from math import ceil
from typing import NamedTuple

import numpy as np
import polars as pl

from ...scenarios.schema.scenario import Scenario
from ...sim.base.arrays import Floats
from ...sim.base.progress import with_progress
from ...sim.recording.kinds import ARRIVAL, AZIMUTH, RANGE, RSSI
from ...sim.recording.survey import Survey
from .blocks import Block, plain_float
from .held_out import (
    GEOMETRY,
    RANGE_FINGERPRINTS,
    RSSI_FINGERPRINTS,
    SPARSE_RSSI_FINGERPRINTS,
    HeldOutError,
    HeldOutTest,
    Trial,
)
from .rssi import scale_fine_scatter

MOST_MISMATCH = 1.5
"""A twin whose held-out error is off by more than this factor, beyond chance, is no twin."""

_HEARD = "share heard"
_MOST_ROUNDS = 5
_ANCHOR_DRAWS = 24  # each seed draws new fields, and so many anchors' fields make a steady mean
_MOST_SEEDS = 4
_LEAST_LOG_SE = 0.05  # no moment is matched more closely than the twin's own seeds agree
_LOG_SCALE_PRIOR_SD = 0.7  # a factor of two about the likelihood's value
_MOST_LOG_SCALE = np.log(5)
_MOST_STEP = np.log(2)
_LEAST_GAIN = 2.0  # in the cost, a chi-square: a smaller one is what chance offers anyway
_LIMIT_DB_PER_LOG = 10.0  # so that the prior on a limit of hearing is 7 dB wide

Moment = Trial | str


class _Knob(NamedTuple):
    """Something that is scaled.

    Attributes:
        is_in: Whether a `radio` block has it.
        apply: Multiplies it by a factor, within a `radio` block.
        slopes: Roughly how the logarithm of each moment follows that of the factor, to start from.
    """

    is_in: Callable[[Block], bool]
    apply: Callable[[Block, float], None]
    slopes: Mapping[Moment, float]


def _having(key: str) -> Callable[[Block], bool]:
    return lambda radio: bool(radio.get(key))


def _scaling(key: str, spreads: Mapping[str, float], slopes: Mapping[Moment, float]) -> _Knob:
    """The knob that multiplies some spreads of one block, each up to what a scenario accepts."""

    def apply(radio: Block, factor: float) -> None:
        for name, most in spreads.items():
            radio[key][name] = plain_float(min(radio[key][name] * factor, most), 3)

    return _Knob(_having(key), apply, slopes)


def _has_assumed_sensitivity(radio: Block) -> bool:
    """Without RSSI, only the share heard shows how far the radio reaches."""
    return "noise_db" not in radio and radio["sensitivity_dbm"] is not None


def _raise_sensitivity(radio: Block, factor: float) -> None:
    limit_dbm = radio["sensitivity_dbm"] + _LIMIT_DB_PER_LOG * np.log(factor)
    radio["sensitivity_dbm"] = plain_float(limit_dbm, 1)


def _raise_dead_spots(radio: Block, factor: float) -> None:
    limit_dbm = radio["dead_spots"]["below_dbm"] + _LIMIT_DB_PER_LOG * np.log(factor)
    radio["dead_spots"]["below_dbm"] = plain_float(limit_dbm, 1)


_RANGE_ERRORS = {"sigma_m": 100, "sigma_per_m": 1, "wild_probability": 0.2}
_KNOBS = (
    _scaling("shadowing", {"sigma_db": 100}, {SPARSE_RSSI_FINGERPRINTS: 0.1, GEOMETRY[RSSI]: 0.5}),
    _Knob(
        _having("multipath"),
        scale_fine_scatter,
        {RSSI_FINGERPRINTS: 0.6, SPARSE_RSSI_FINGERPRINTS: 0.4, GEOMETRY[RSSI]: 0.4},
    ),
    _Knob(_having("dead_spots"), _raise_dead_spots, {_HEARD: -0.5}),
    _Knob(_has_assumed_sensitivity, _raise_sensitivity, {_HEARD: -0.5}),
    _scaling("ranging", _RANGE_ERRORS, {RANGE_FINGERPRINTS: 0.4, GEOMETRY[RANGE]: 0.9}),
    _scaling("arrival", _RANGE_ERRORS, {GEOMETRY[ARRIVAL]: 0.9}),
    _scaling("azimuth", {"sigma_deg": 180, "noise_deg": 180}, {GEOMETRY[AZIMUTH]: 0.9}),
)


@dataclass(frozen=True)
class Match:
    """How a twin's survey compares with the measured one.

    Attributes:
        measured: The held-out error of each trial on the measured survey.
        simulated_m: Its RMSE on the twin's.
        heard: The share of readings that were heard, measured and then simulated.
    """

    measured: dict[Trial, HeldOutError]
    simulated_m: dict[Trial, float]
    heard: tuple[float, float]

    @property
    def moments(self) -> list[Moment]:
        """What `log_misses` and `log_ses` are of."""
        return [*self.measured, _HEARD]

    @property
    def log_misses(self) -> Floats:
        """(moments,): the logarithm of each simulated figure over the measured one."""
        ratios = [self.simulated_m[trial] / real.rmse_m for trial, real in self.measured.items()]
        return np.log([*ratios, self.heard[1] / self.heard[0]])

    @property
    def log_ses(self) -> Floats:
        """(moments,): how much of such a miss may be chance."""
        return np.hypot([*(real.log_se for real in self.measured.values()), 0], _LEAST_LOG_SE)

    @property
    def failures(self) -> list[str]:
        """A phrase for each figure that the twin misses by too much."""
        phrases = [
            f"{trial.localizer} on {trial.kind.title} errs by {self.simulated_m[trial]:.2f} m in "
            f"the twin and {real.rmse_m:.2f} m on the site"
            for trial, real in self.measured.items()
        ]
        phrases.append(f"the twin hears {self.heard[1]:.1%}, and the site {self.heard[0]:.1%}")
        is_too_far = abs(self.log_misses) - self.log_ses > np.log(MOST_MISMATCH)
        return [phrase for phrase, fails in zip(phrases, is_too_far, strict=True) if fails]

    @property
    def table(self) -> pl.DataFrame:
        """A row per trial, as `Twin.check` describes it."""
        return pl.DataFrame(
            {
                "localizer": trial.localizer,
                "inputs": trial.kind.name,
                "survey_share": trial.share,
                "measured_m": round(real.rmse_m, 3),
                "simulated_m": round(self.simulated_m[trial], 3),
            }
            for trial, real in self.measured.items()
        )


def match_survey(data: Block, test: HeldOutTest) -> tuple[Block, Match]:
    """The scenario with the `radio` that matches the measured survey best, and how well."""
    knobs = [knob for knob in _KNOBS if knob.is_in(data["radio"])]
    measured = test.errors(test.survey)

    def attempt(log_scales: Floats) -> _Attempt:
        radio = deepcopy(data["radio"])
        for knob, log_scale in zip(knobs, log_scales, strict=True):
            if log_scale:
                knob.apply(radio, float(np.exp(log_scale)))
        scaled = data | {"radio": radio}
        return _Attempt(log_scales, scaled, _compare(scaled, test, measured))

    best = attempt(np.zeros(len(knobs)))
    moments = best.match.moments
    slopes = np.array([[knob.slopes.get(moment, 0.0) for knob in knobs] for moment in moments])
    longest = _MOST_STEP
    for _ in with_progress(range(_MOST_ROUNDS), "matching the survey"):
        step = _step(best, slopes, longest)
        if step is None:
            break
        tried = attempt(best.log_scales + step)
        surprise = tried.match.log_misses - best.match.log_misses - slopes @ step
        slopes += np.outer(surprise, step) / (step @ step)
        if tried.cost < best.cost:
            best = tried
        else:
            longest = abs(step).max() / 2
    return best.data, best.match


class _Attempt(NamedTuple):
    """The logarithm of each knob's factor, the scenario with them, and how that matches."""

    log_scales: Floats
    data: Block
    match: Match

    @property
    def residuals(self) -> Floats:
        """The misses and then the knobs, each in its own standard deviations."""
        misses = self.match.log_misses / self.match.log_ses
        return np.concatenate([misses, self.log_scales / _LOG_SCALE_PRIOR_SD])

    @property
    def cost(self) -> float:
        return float(self.residuals @ self.residuals)


def _step(start: _Attempt, slopes: Floats, longest: float) -> Floats | None:
    """The change in the logarithms of the factors, unless it promises too little."""
    prior = np.eye(len(start.log_scales)) / _LOG_SCALE_PRIOR_SD
    jacobian = np.vstack([slopes / start.match.log_ses[:, None], prior])
    step = np.linalg.lstsq(jacobian, -start.residuals)[0]
    step /= max(abs(step).max() / longest, 1)
    step = (start.log_scales + step).clip(-_MOST_LOG_SCALE, _MOST_LOG_SCALE) - start.log_scales
    promised = start.residuals + jacobian @ step
    return step if start.cost - promised @ promised > _LEAST_GAIN else None


def _compare(data: Block, test: HeldOutTest, measured: dict[Trial, HeldOutError]) -> Match:
    """Every attempt has the same seeds, so that only the knobs differ between them."""
    twin = Scenario.model_validate(data)
    boxes = len({(anchor.level, anchor.at) for anchor in twin.anchors})
    seeds = min(ceil(_ANCHOR_DRAWS / boxes), _MOST_SEEDS)
    surveys = [test.simulate(twin, seed) for seed in range(seeds)]
    errors = list(map(test.errors, surveys))
    simulated_m = {
        trial: float(np.mean([of_seed[trial].rmse_m for of_seed in errors])) for trial in measured
    }
    heard = float(np.mean(list(map(_share_heard, surveys))))
    return Match(measured, simulated_m, (_share_heard(test.survey), heard))


def _share_heard(survey: Survey) -> float:
    return float(survey.heard_per_scan().mean() / survey.shape[1])
