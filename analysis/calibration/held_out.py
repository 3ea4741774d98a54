"""The twin's test of itself: how much localizers err on held-out parts of a survey.

The measured survey and a simulated one are cut alike, into whole nodes or whole walks, so their
errors can be set side by side. No tag's scan plays a part.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...localizers.fitting.validation import held_out_groups, node_folds
from ...scenarios.schema.lineup import LocalizerSpec
from ...scenarios.schema.scenario import Scenario
from ...sim.base.arrays import Bools, Floats, Ints
from ...sim.base.randomness import stream
from ...sim.recording.kinds import ARRIVAL, AZIMUTH, RANGE, RSSI, Kind
from ...sim.recording.readings import Scans
from ...sim.recording.recording import Recording, TagRecord
from ...sim.recording.survey import Survey
from ...sim.world.surveying import take_survey
from ..evaluation.scoring import score_localizer

_MOST_CELLS = 2_000_000  # samples times anchors, to which each node's samples are cut down
_MOST_SAMPLES = 10  # of a node; further ones change little
_MOST_TESTED = 600  # samples; their errors are then steadier than the choice of nodes
_UNRELATED_S = 1e5  # between held-out samples, so that no localizer joins them into a walk
_CLIPPED_QUANTILE = 0.98  # or the luck of a few gross errors would decide an RMSE
_SEED = 0


class Trial(NamedTuple):
    """One way to localize held-out samples.

    Attributes:
        localizer: Its name.
        kind: The one kind of reading that it is given.
        folds: Into how many parts the survey is cut.
        is_sparse: Whether it learns from one part and is tested on the rest, and not the reverse.
    """

    localizer: str
    kind: Kind
    folds: int
    is_sparse: bool = False

    @property
    def share(self) -> float:
        """Of the survey, that it learns from."""
        return 1 / self.folds if self.is_sparse else 1 - 1 / self.folds


RSSI_FINGERPRINTS = Trial("sorensen-knn", RSSI, folds=4)
SPARSE_RSSI_FINGERPRINTS = Trial("sorensen-knn", RSSI, folds=4, is_sparse=True)
RANGE_FINGERPRINTS = Trial("wknn", RANGE, folds=4)
GEOMETRY = {kind: Trial("trilateration", kind, folds=2) for kind in (RSSI, RANGE, ARRIVAL, AZIMUTH)}
_TRIALS = (RSSI_FINGERPRINTS, SPARSE_RSSI_FINGERPRINTS, RANGE_FINGERPRINTS, *GEOMETRY.values())


class HeldOutError(NamedTuple):
    """A clipped RMSE, and the standard error of its logarithm from the choice of nodes or walks."""

    rmse_m: float
    log_se: float


class HeldOutTest:
    """Cuts a measured survey, and scores it or a twin's survey on those cuts.

    Args:
        measured: Its survey has the twin's nodes, anchors and kinds of reading.

    Attributes:
        survey: The samples that are used.
        guess_m: The RMSE of answering the middle of the level, whatever is read.
    """

    def __init__(self, measured: Recording) -> None:
        survey = measured.survey
        affordable = _MOST_CELLS // (len(survey.node_xy) * survey.shape[1])
        self._samples = int(np.clip(affordable, 1, min(np.median(survey.samples), _MOST_SAMPLES)))
        self.survey = survey = survey.take(survey.first_rows(self._samples))
        self._measured = measured
        self._group = held_out_groups(survey)
        level = np.broadcast_to(survey.level, len(survey))
        self._guess_errors_m = np.empty(len(survey))
        for rows in (level == one for one in np.unique(level)):
            self._guess_errors_m[rows] = np.hypot(*(survey.xy[rows] - survey.xy[rows].mean(0)).T)
        self.guess_m = float(np.sqrt(np.mean(self._guess_errors_m**2)))

    def simulate(self, twin: Scenario, seed: int) -> Survey:
        """The twin's readings, in the rows of `survey`. The twin visits its nodes in order."""
        spec = twin.survey.model_copy(update={"samples": self._samples})
        simulated, _ = take_survey(twin.model_copy(update={"survey": spec, "seed": seed}))
        node = self.survey.node  # sorted, as `first_rows` leaves it
        rank = np.arange(len(node)) - np.searchsorted(node, node)
        readings = simulated.of_rows(node * self._samples + rank)
        return replace(self.survey, by_kind=readings.by_kind)

    def errors(self, survey: Survey) -> dict[Trial, HeldOutError]:
        """Of each trial that can be run on the measured kinds. `survey` has the usual rows."""
        errors = {}
        for trial in _TRIALS:
            if trial.kind in self.survey.kinds:
                folds = [
                    (rows, self._errors_m(trial, survey, train, rows))
                    for train, rows in self._cuts(trial)
                ]
                if folds and all(errors_m is not None for _, errors_m in folds):
                    errors[trial] = self._summary(*map(np.concatenate, zip(*folds, strict=True)))
        return errors

    def _cuts(self, trial: Trial) -> Iterator[tuple[Bools, Ints]]:
        """For each fold, the mask to learn from, and the rows to test."""
        rng = stream(_SEED, "held out")
        for train, test in node_folds(self.survey, trial.folds, rng):
            if trial.is_sparse:
                train, test = test, train
            yield train, rng.permutation(np.flatnonzero(test))[: _MOST_TESTED // trial.folds]

    def _errors_m(self, trial: Trial, survey: Survey, train: Bools, rows: Ints) -> Floats | None:
        """A sample without an estimate gets the guess. None if the localizer reads no such kind."""
        learnt = survey.take(train)
        if trial.kind not in learnt.kinds:
            return self._guess_errors_m[rows]
        tested = survey.take(rows)
        t_s = _UNRELATED_S * np.arange(len(rows))
        scans = Scans(tested.by_kind, t_s, height_m=survey.height_m)
        tag = TagRecord("held out", scans, tested.xy, tested.level)
        recording = replace(self._measured, survey=learnt, tags=[tag])
        spec = LocalizerSpec(name=trial.localizer)
        score = score_localizer(spec, recording, (trial.kind.name,), _SEED)
        if score is None:
            return None
        return np.where(score.estimated, score.error_m, self._guess_errors_m[rows])

    def _summary(self, rows: Ints, errors_m: Floats) -> HeldOutError:
        """The standard error is by the delta method, with each node or walk as one cluster."""
        errors_m = np.minimum(errors_m, np.quantile(errors_m, _CLIPPED_QUANTILE))
        squares_m2 = errors_m**2 + np.finfo(np.float32).eps
        mean_m2 = squares_m2.mean()
        by_group_m2 = np.bincount(self._group[rows], squares_m2 - mean_m2)
        log_se = np.linalg.norm(by_group_m2) / squares_m2.sum() / 2
        return HeldOutError(float(np.sqrt(mean_m2)), float(log_se))
