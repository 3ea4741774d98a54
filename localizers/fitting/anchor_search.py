"""Finding an anchor whose position is unknown: on a grid, and then on ever finer ones."""

from collections.abc import Callable

import numpy as np

from ...sim.base.arrays import Floats
from ...sim.base.subsampling import farthest_point_order
from ...sim.recording.places import Places
from ...sim.recording.site import Site
from ...sim.recording.survey import Survey
from .kind_models import KindModel
from .lines import Scatter

SEARCH_NODES = 200
"""More would only cost time."""

_UNKNOWN_RISE_M = 1.8  # a ceiling is about this far above the surveyor's radio
_GRID_SIDES = (21, 7, 7, 7, 7, 7)  # positions tried along each axis, round by round
_UNIT_STEPS = {side: np.linspace(-1, 1, side) for side in _GRID_SIDES}
_OVERLAP_STEPS = 1.25  # each grid reaches this many of the last one's steps from the best
_TIE_BREAK_PER_M = 1e-5  # among positions that fit alike, the nearest to the origin wins


def anchors_with_heights(site: Site, survey: Survey) -> Places:
    """A copy of the site's anchors, with a guess for each height that is unknown."""
    unknown = np.isnan(site.anchor_xy[:, 0])
    guess_m = np.where(unknown, survey.height_m + _UNKNOWN_RISE_M, survey.height_m)
    height_m = np.where(np.isnan(site.anchor_height_m), guess_m, site.anchor_height_m)
    return site.anchor_places._replace(xy=site.anchor_xy.copy(), height_m=height_m)


def search_position(model: KindModel, rise_m: float, node_xy: Floats, means: Floats) -> Floats:
    """The position (2,) that gives an anchor the best line.

    Args:
        model: Of the readings' kind.
        rise_m: Of the anchor above the nodes.
        node_xy: (nodes, 2), in metres.
        means: (nodes,): their mean readings; NaN where unheard.
    """
    heard = ~np.isnan(means)
    node_xy = node_xy[heard]
    means = means[heard]
    falls_with_distance = model.slope.mean < 0
    strongest = means.argmax() if falls_with_distance else means.argmin()
    # Measured from that node and rounded, the search is the same wherever the origin is.
    origin = node_xy[strongest]
    node_xy = (node_xy - origin).round(6)
    some = farthest_point_order(node_xy, SEARCH_NODES)
    node_x, node_y = node_xy[some].T
    centred = means[some] - means[some].mean()
    ones_and_readings = np.column_stack([np.ones(len(some)), centred])
    reading_squares = float(centred @ centred)

    def variance(x: Floats, y: Floats) -> Floats:
        across_m2 = (x[:, None] - node_x) ** 2 + rise_m**2
        slant_m = ((y[:, None, None] - node_y) ** 2 + across_m2).reshape(-1, len(some))
        regressor = model.regressor(np.sqrt(slant_m, out=slant_m))
        total, products = (regressor @ ones_and_readings).T
        squares = np.einsum("pn,pn->p", regressor, regressor) - total**2 / len(some)
        return Scatter(len(some), squares, products, reading_squares).solve(model)[1]

    return origin + search_grids(variance, node_xy, model.search_margin_m(means))


def search_grids(
    misfit: Callable[[Floats, Floats], Floats], node_xy: Floats, margin_m: float
) -> Floats:
    """The position (2,) of least misfit.

    Args:
        misfit: Maps a grid's values of x and of y to a positive number for each of its points,
            with x running fastest.
        node_xy: (nodes, 2): the first grid covers these.
        margin_m: And reaches so far beyond them.
    """
    best = (node_xy.min(axis=0) + node_xy.max(axis=0)) / 2
    half_size_m = np.ptp(node_xy, axis=0) / 2 + margin_m
    for side in _GRID_SIDES:
        x, y = best[:, None] + half_size_m[:, None] * _UNIT_STEPS[side]
        tie_break = 1 + _TIE_BREAK_PER_M * np.hypot(x, y[:, None]).ravel()
        row, column = divmod(int((misfit(x, y) * tie_break).argmin()), side)
        best = np.array([x[column], y[row]])
        half_size_m = half_size_m * (2 * _OVERLAP_STEPS / (side - 1))
    return best
