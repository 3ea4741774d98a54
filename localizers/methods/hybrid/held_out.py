"""Learning how wrong the model is, from survey samples that it was fitted without.

Whole places or whole walks are held out. The terms' weights are those under which the held-out
samples' true places are likeliest. The radius is then scaled to hold 95 % of their errors.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ....sim.base.arrays import Floats, Ints
from ....sim.recording.site import Site
from ....sim.recording.survey import Survey
from ...fitting.validation import held_out_groups, node_folds
from .columns import RADIO_KINDS
from .likelihood import MATCHES, PRIOR, TERMS
from .observations import Observations
from .single_scan import ScanPosterior, Squares
from .site_model import SiteModel

_COVERAGE = 0.95
_FOLDS = 5
_ENOUGH_GROUPS = 30  # places or walks; once so many have been held out, no further fold is fitted
_FEWEST_GROUPS = 8  # with fewer, a fold's model would be nothing like the whole survey's
_MOST_TRIALS = 120
_TRIALS_PER_GROUP = 3
_MOST_SQUARES = 200  # in the quadrature of a trial's posterior

# Of a bivariate Student's t with 4 degrees of freedom, since a sample's place may be wrong.
_SCORE_EXPONENT = 3.0


class Calibration(NamedTuple):
    """What the held-out samples showed.

    Attributes:
        weights: (`TERMS`,): as in `SiteModel`.
        radius_factor: On the radius of one scan's posterior, for it to hold 95 % of them.
        error95_m: The error that 95 % of the held-out scans were within; 0 if it is unknown.
        usual_distance: The median of Sørensen's distance from one of them to its best match.
    """

    weights: Floats
    radius_factor: float = 1.0
    error95_m: float = 0.0
    usual_distance: float = 1.0


class _Fold(NamedTuple):
    """A model of part of the survey, and samples from the rest.

    Attributes:
        model: It has seen nothing of their places or walks.
        scans: The samples' readings.
        rows: (samples,): their rows of the survey.
    """

    model: SiteModel
    scans: Observations
    rows: Ints


class _Trials(NamedTuple):
    """The posteriors of held-out samples, each on its own squares. One trial lacks the first axis.

    Attributes:
        terms: (trials, `TERMS`, squares): of the log-density.
        per_weight: (trials, `TERMS`): each one's exponent, per unit of its weight.
        log_area: (trials, squares): -inf for a square that only fills the table.
        offset_m: (trials, squares, 2): from the true place.
    """

    terms: Floats
    per_weight: Floats
    log_area: Floats
    offset_m: Floats


def calibrate(
    model: SiteModel, site: Site, survey: Survey, rng: np.random.Generator
) -> Calibration:
    """Cross-validates a `model` of this survey. One that is too small keeps the prior weights."""
    group = held_out_groups(survey)
    folds = _fit_folds(model, site, survey, group, rng)
    if not folds:
        return Calibration(model.weights)
    rows = np.concatenate([fold.rows for fold in folds])
    each = [_tabulate(fold, t, survey) for fold in folds for t in range(len(fold.rows))]
    trials = _Trials(*map(np.array, zip(*each, strict=True)))
    weights = _best_weights(model, trials, groups=len(np.unique(group[rows])))

    fixes = []
    for fold in folds:
        weighted = replace(fold.model, weights=weights)
        for t, exponents in enumerate(weighted.exponents(fold.scans)):
            fixes.append(ScanPosterior(weighted, fold.scans, t, exponents).fix())
    error_m = np.hypot(*([fix.xy for fix in fixes] - survey.xy[rows]).T)
    radius_m = np.array([fix.radius95_m for fix in fixes])
    distance = np.concatenate([fold.scans.matches.distance for fold in folds])
    return Calibration(
        weights,
        float(np.quantile(error_m / radius_m, _COVERAGE)),
        float(np.quantile(error_m, _COVERAGE)),
        float(np.median(distance)),
    )


def _fit_folds(
    model: SiteModel, site: Site, survey: Survey, group: Ints, rng: np.random.Generator
) -> list[_Fold]:
    groups = int(group.max()) + 1
    if groups < _FEWEST_GROUPS:
        return []
    table = model.settings.columns.read(survey)
    is_heard = np.diff(table.starts) > 0
    level = np.broadcast_to(survey.level, len(survey))
    needed = min(int(np.ceil(_FOLDS * _ENOUGH_GROUPS / groups)), _FOLDS)
    most = min(_MOST_TRIALS // needed, _TRIALS_PER_GROUP * groups // _FOLDS)
    folds = []
    for _, (train, test) in zip(range(needed), node_folds(survey, _FOLDS, rng), strict=False):
        refitted = model.refit(site, survey.take(train), rng)
        rows = np.flatnonzero(test & is_heard & np.isin(level, list(refitted.levels)))
        rows = rng.permutation(rows)[:most]
        if len(rows):
            folds.append(_Fold(refitted, refitted.observe(table[rows], survey.height_m), rows))
    return folds


def _best_weights(model: SiteModel, trials: _Trials, groups: int) -> Floats:
    """The weights of least loss. Their prior is log-normal, and each group counts once.

    A trial's loss is the negative log-density, at the true place, of a Student's t with the
    posterior's mean and variance. So it rewards both a small error and an honest spread.
    """
    from scipy.optimize import minimize

    log_sd = model.constants.weight_log_sd
    share = groups / len(trials.terms)
    square_m2 = np.square(trials.offset_m).sum(axis=2) + np.exp(trials.log_area) / 6
    moments = np.dstack([trials.offset_m, square_m2])
    is_kind = np.arange(TERMS) < len(RADIO_KINDS)

    def loss_and_gradient(log_change: Floats) -> tuple[float, Floats]:
        exponents = model.weights * np.exp(log_change) * trials.per_weight
        is_capped = is_kind & (exponents > 1)
        exponents[is_capped] = 1
        log_mass = (exponents[:, None] @ trials.terms)[:, 0] + trials.log_area
        mass = np.exp(log_mass - log_mass.max(axis=1, keepdims=True))
        probability = mass / mass.sum(axis=1, keepdims=True)
        mean = (probability[:, None] @ moments)[:, 0]
        error_m2 = np.square(mean[:, :2]).sum(axis=1)
        variance_m2 = mean[:, 2] - error_m2
        spread_m2 = variance_m2 + error_m2
        loss = _SCORE_EXPONENT * np.log(spread_m2) - (_SCORE_EXPONENT - 1) * np.log(variance_m2)

        by_error = _SCORE_EXPONENT / spread_m2
        by_variance = by_error - (_SCORE_EXPONENT - 1) / variance_m2
        by_moment = np.column_stack(
            [2 * (by_error - by_variance)[:, None] * mean[:, :2], by_variance]
        )
        by_log_mass = probability * ((moments - mean[:, None]) @ by_moment[:, :, None])[:, :, 0]
        by_exponent = (trials.terms @ by_log_mass[:, :, None])[:, :, 0]
        gradient = (by_exponent * exponents * ~is_capped).sum(axis=0)
        total = log_change @ log_change / (2 * log_sd**2) + share * loss.sum()
        return float(total), log_change / log_sd**2 + share * gradient

    options = {"ftol": 1e-5}
    best = minimize(
        loss_and_gradient, np.zeros(TERMS), jac=True, method="L-BFGS-B", options=options
    )
    return model.weights * np.exp(best.x.round(2))


def _tabulate(fold: _Fold, t: int, survey: Survey) -> _Trials:
    """One trial's posterior on its true level, term by term."""
    row = fold.rows[t]
    level = fold.model.levels[int(np.broadcast_to(survey.level, len(survey))[row])]
    per_weight = np.ones(TERMS)
    per_weight[: len(RADIO_KINDS)] = 1 / np.sqrt(fold.scans.total_weight[t] + 1)
    exponents = np.minimum(fold.model.weights * per_weight, 1)
    posterior = ScanPosterior(fold.model, fold.scans, t, exponents)
    (cells,) = posterior.likely_cells([level])
    squares = Squares.of_cells(level, cells, stride=len(cells) // _MOST_SQUARES + 1)

    trial = _Trials(
        terms=np.zeros((TERMS, _MOST_SQUARES)),
        per_weight=per_weight,
        log_area=np.full(_MOST_SQUARES, -np.inf),
        offset_m=np.zeros((_MOST_SQUARES, 2)),
    )
    used = slice(len(squares.cell))
    trial.log_area[used] = 2 * np.log(squares.side_m)
    trial.offset_m[used] = squares.xy - survey.xy[row]
    for term in [*np.flatnonzero(fold.scans.total_weight[t]), MATCHES, PRIOR]:
        trial.terms[term, used] = posterior.log_density(level, squares, np.eye(TERMS)[term])
    return trial
