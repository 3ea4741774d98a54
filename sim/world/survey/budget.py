"""The densest survey that fits into some hours."""

from collections.abc import Callable
from math import sqrt

import numpy as np

from ...base.errors import InputError
from ...site.levels import Levels
from .spec import HOUR_S

_BISECTIONS = 6  # these find the spacing to about 1 %


def widest_spacing_m(levels: Levels) -> float:
    """A spacing beyond which no survey gets any shorter."""
    corners = np.reshape([floor.outline.bounds for floor in levels.floors], (-1, 2, 2))
    return float(np.ptp(corners, axis=1).max())


def finest_spacing_m(
    duration_s: Callable[[float], float], budget_s: float, widest_m: float, finest_m: float = 0.0
) -> float:
    """About the finest spacing, between two bounds, whose survey fits into the budget.

    Args:
        duration_s: Gives the length of the survey at a spacing. It mostly grows as that narrows.
        budget_s: The time that there is.
        widest_m: Where the search starts, since sparse surveys are the quickest to plan.
        finest_m: Where it ends at the latest.

    Raises:
        InputError: If not even the widest spacing fits.
    """
    least_s = duration_s(widest_m)
    if least_s > budget_s:
        message = f"the sparsest such survey takes {least_s / HOUR_S:.2g} hours. Allow more."
        raise InputError(message, ("survey", "hours"))
    fitting_m = widest_m
    while duration_s(trial_m := max(fitting_m / 2, finest_m)) <= budget_s:
        if trial_m == finest_m:
            return finest_m
        fitting_m = trial_m
    too_fine_m = trial_m
    for _ in range(_BISECTIONS):
        trial_m = sqrt(fitting_m * too_fine_m)
        if duration_s(trial_m) <= budget_s:
            fitting_m = trial_m
        else:
            too_fine_m = trial_m
    return fitting_m
