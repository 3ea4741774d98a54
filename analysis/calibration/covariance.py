"""How the residuals about the mean propagation vary from place to place.

The model is an exponential correlation plus a nugget, the same for all anchors. It is fitted
by restricted maximum likelihood (REML; Patterson and Thompson, Biometrika, 1971), which allows for
the part of the shadowing that the fitted trend has absorbed.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.linalg import cholesky, orth, solve_triangular
from scipy.optimize import minimize
from scipy.spatial.distance import cdist

from ...localizers.fitting.gaussian_process import exponential_correlation, profile_log_likelihood
from ...localizers.fitting.kind_models import KIND_MODELS
from ...sim.base.arrays import Floats
from ...sim.base.errors import InputError
from ...sim.base.tiles import blocks
from ...sim.recording.kinds import RANGE, Kind
from ...sim.recording.places import distance_m
from .propagation import Propagation

# The cost is cubic in a patch's nodes, so the survey is read as so many independent patches.
_PATCH_NODES = 200
_MOST_PATCHES = 30
_FEWEST_DEGREES_OF_FREEDOM = 10  # for three parameters
_LOG_LENGTH_PRIOR_SD = 0.7  # a factor of two: a survey fixes the correlation length poorly
_LOG_LENGTH_BOUNDS = (-3, 4.5)  # 5 cm to 90 m
_LEAST_NUGGET_SHARE = 1e-3  # keeps the correlation matrix invertible
_MOST_NUGGET_SHARE = 0.97  # without a correlated part, the length would mean nothing
_TOLERANCE = 1e-6  # of the likelihood; the results are rounded to two decimals
_RANK_TOLERANCE = 1e-6  # nodes in a row make some of the trend's terms redundant
_LEAST_DISTANCE_M = 1e-3  # for a node right at an anchor
_LEAST_SUM = 1e-9  # keeps the logarithm finite if the trend fits exactly


class Covariance(NamedTuple):
    """The residuals' covariance. Standard deviations are in the readings' unit.

    Attributes:
        correlated_sd: Of the part that nearby places share, such as shadowing.
        correlation_m: Places d apart correlate in that part by exp(-d / correlation_m).
        nugget_sd: Of the part that changes within centimetres, such as multipath fading.
    """

    correlated_sd: float
    correlation_m: float
    nugget_sd: float


@dataclass(frozen=True)
class _Patch:
    """Neighbouring nodes that heard one column.

    Attributes:
        xy: (nodes, 2), in metres.
        design: (nodes, terms): an orthonormal basis of what the trend could have fitted.
        residuals: (nodes,)
    """

    xy: Floats
    design: Floats
    residuals: Floats

    @cached_property
    def apart_m(self) -> Floats:
        """(nodes, nodes). Only the patches that are chosen pay for it."""
        return cdist(self.xy, self.xy)

    @property
    def degrees_of_freedom(self) -> int:
        nodes, terms = self.design.shape
        return nodes - terms


def fit_covariance(
    fits: Sequence[Propagation], kind: Kind, *, usual_correlation_m: float, has_nugget: bool
) -> Covariance:
    """The covariance that the columns of one kind share.

    Args:
        fits: Each level's residuals. Those of different levels are independent.
        kind: Of the readings to fit.
        usual_correlation_m: The centre of a loose prior on the correlation length.
        has_nugget: False holds the nugget at next to nothing.

    Raises:
        InputError: If the survey is too small to show the covariance.
    """
    patches = [
        patch
        for fit in fits
        for column in np.flatnonzero(fit.trend.lines.columns.is_kind(kind)).tolist()
        for patch in _patches(fit, column)
    ]
    patches = patches[:: len(patches) // _MOST_PATCHES + 1]
    if sum(patch.degrees_of_freedom for patch in patches) < _FEWEST_DEGREES_OF_FREEDOM:
        raise InputError(
            f"too few of the survey's nodes hold {kind.title} readings to show how those vary "
            "from place to place, which decides a twin's errors. Survey more nodes."
        )
    prior_log_length = np.log(usual_correlation_m)

    def cost(parameters: Floats) -> float:
        log_length, nugget_share = parameters
        log_likelihood, _ = _restricted_likelihood(patches, np.exp(log_length), nugget_share)
        log_prior = -0.5 * ((log_length - prior_log_length) / _LOG_LENGTH_PRIOR_SD) ** 2
        return -(log_likelihood + log_prior)

    most_share = _MOST_NUGGET_SHARE if has_nugget else _LEAST_NUGGET_SHARE
    share_bounds = (_LEAST_NUGGET_SHARE, most_share)
    log_length, nugget_share = minimize(
        cost,
        [prior_log_length, np.mean(share_bounds)],
        bounds=[_LOG_LENGTH_BOUNDS, share_bounds],
        options={"ftol": _TOLERANCE},
    ).x
    correlation_m = float(np.exp(log_length))
    _, variance = _restricted_likelihood(patches, correlation_m, nugget_share)
    return Covariance(
        correlated_sd=float(np.sqrt((1 - nugget_share) * variance)),
        correlation_m=correlation_m,
        nugget_sd=float(np.sqrt(nugget_share * variance)),
    )


def _restricted_likelihood(
    patches: list[_Patch], correlation_m: float, nugget_share: float
) -> tuple[float, float]:
    """The restricted log-likelihood at the best total variance, and that variance."""
    squares = _LEAST_SUM
    log_determinant = _LEAST_SUM
    triangles: dict[bytes, Floats] = {}  # anchors that the same nodes heard share one
    for patch in patches:
        nodes = patch.xy.tobytes()
        if nodes not in triangles:
            correlation = exponential_correlation(patch.apart_m, correlation_m, nugget_share)
            triangles[nodes] = cholesky(correlation, lower=True, check_finite=False)
        triangle = triangles[nodes]
        both = np.column_stack([patch.design, patch.residuals])
        whitened = solve_triangular(triangle, both, lower=True, check_finite=False)
        gram = whitened.T @ whitened
        design_gram = gram[:-1, :-1]
        explained = gram[-1, :-1] @ np.linalg.solve(design_gram, gram[:-1, -1])
        squares += gram[-1, -1] - explained
        log_determinant += (
            2 * np.log(np.diag(triangle)).sum() + np.linalg.slogdet(design_gram).logabsdet
        )
    freedom = sum(patch.degrees_of_freedom for patch in patches)
    return float(profile_log_likelihood(squares, log_determinant, freedom)), squares / freedom


def _patches(fit: Propagation, column: int) -> list[_Patch]:
    lines = fit.trend.lines
    heard = ~np.isnan(fit.residuals[:, column])
    residuals = fit.residuals[heard, column]
    nodes = fit.survey.node_places.take(heard)
    anchor = lines.anchors.take(column)
    offset_m = nodes.xy - anchor.xy
    slant_m = distance_m(nodes, anchor) + _LEAST_DISTANCE_M

    kind = lines.columns.kinds[column]
    design = np.column_stack([np.ones(len(residuals)), KIND_MODELS[kind].regressor(slant_m)])
    position_was_fitted = np.isnan(fit.site.anchor_xy[lines.columns.anchor[column], 0])
    if position_was_fitted:
        # The gradient, by that position, of the distance or of its logarithm.
        gradient = offset_m / slant_m[:, None] ** (1 if kind == RANGE else 2)
        design = np.column_stack([design, gradient])

    terms = design.shape[1]
    groups = [rows for rows in blocks(offset_m, _PATCH_NODES) if len(rows) > terms + 1]
    return [
        _Patch(nodes.xy[rows], orth(design[rows], _RANK_TOLERANCE), residuals[rows])
        for rows in groups[:: len(groups) // _MOST_PATCHES + 1]
    ]
