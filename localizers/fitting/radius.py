"""Scaling a localizer's 95 % radius, so that it holds 95 % of its errors on held-out survey data.

A filter takes its scans as independent, and its model as right. The error that belongs to a place
comes again at every scan, so a radius that is too small is made up by a part that never shrinks.
"""

from typing import NamedTuple, Self

import numpy as np

from ...sim.base.arrays import Floats, Ints

_COVERAGE = 0.95
_FEWEST_TRIALS = 5  # fewer say less than the localizer's own model does
_LEAST_FACTOR = 0.5  # a survey agrees with itself better than with a tag
_LEAST_RADIUS_M = 1e-3


class RadiusScale(NamedTuple):
    """Turns a localizer's own radius r into `sqrt((factor * r)² + lasting_m²)`.

    Attributes:
        factor: On the localizer's own radius.
        lasting_m: The part that no number of scans removes.
    """

    factor: float = 1.0
    lasting_m: float = 0.0

    @classmethod
    def fit(cls, error_m: Floats, radius_m: Floats, trial: Ints) -> Self:
        """From estimates of held-out samples. With under five trials, it changes nothing.

        Args:
            error_m: (scans,): each one's distance from the truth; NaN where there is no estimate.
            radius_m: (scans,): the radius that the localizer stated.
            trial: (scans,): from 0 up, the node or the piece of a walk that each belongs to.
        """
        is_estimate = np.isfinite(error_m + radius_m)
        trials = len(np.unique(trial[is_estimate]))
        if trials < _FEWEST_TRIALS:
            return cls()
        error_m = error_m[is_estimate]
        radius_m = np.maximum(radius_m[is_estimate], _LEAST_RADIUS_M)
        # As in conformal prediction: a new tag is one more trial, and may be the worst.
        share = min(_COVERAGE * (trials + 1) / trials, 1.0)
        factor = float(np.quantile(error_m / radius_m, share))
        if factor <= 1:
            return cls(max(factor, _LEAST_FACTOR))
        lacking_m2 = np.quantile(error_m**2 - radius_m**2, share)
        return cls(lasting_m=float(np.sqrt(max(lacking_m2, 0))))

    def apply(self, radius_m: Floats) -> Floats:
        """The radius to state, from the localizer's own."""
        return np.hypot(self.factor * radius_m, self.lasting_m)
