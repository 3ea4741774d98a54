"""The kernels of lateration: the best of some coarse cells, refined by Gauss-Newton steps.

The cost is twice a negative log-posterior. An error of z standard deviations costs z² up to a knee,
and then levels off, so that a wild reading costs a fixed amount and pulls nowhere. Such a cost has
several minima, as have anchors on one line, so the search starts from each cell that could win.

The offset that a scan's arrivals share is fitted anew at each position, and so is no unknown of the
steps.
"""

from typing import NamedTuple

import numpy as np

from ...sim.base.arrays import Floats, Ints
from ...sim.base.kernels import inner_kernel, kernel
from ...sim.site.grid import Grid
from ..filtering.region import OUTSIDE_LOG_ODDS

LINEAR_RSSI, LOG_RSSI, RANGE, ARRIVAL, AZIMUTH = range(5)
"""What a term compares: a distance from RSSI, which is never wild; its logarithm, taken as at least
1 m; a range; an arrival; and a bearing in radians."""

_KNEE_SDS = 2.5  # loses under 1 % of the efficiency on normal errors
_WILD_COST = 3 * _KNEE_SDS**2  # the level that the loss approaches
_OUTSIDE_COST = 2 * OUTSIDE_LOG_ODDS

# A tag may range worse than the surveyor did: it is held at another height, or has another delay.
# So each fit is made with this much more error first, and the likelier of the two is kept.
_LOOSE_M = 0.5

_SHARP, _LOOSE, _PLAIN = range(3)
"""The costs that a descent may follow: with the survey's errors; with loose ranges and arrivals;
and with those, nothing but RSSI wild, and no prior."""

_MOST_STARTS = 4
_START_APART_CELLS = 2.5  # nearer cells lead to the same minimum
_START_COST_MARGIN = 6.0  # a cell that costs so much more than the best is not tried
_CELL_SD = 0.35  # of a distance within a cell, in sides: a little over a uniform law's 0.29
_CELL_SD_RAD = _CELL_SD / 4  # of a bearing, four cells from its anchor
_PARTNERS = 3  # in a cell, each arrival is compared with so many others, to cancel the offset
_OFFSET_CANDIDATES = 6  # one of so many arrivals is sure to be sound
_OFFSET_REWEIGHTINGS = 2
_CELL_RADIUS = 0.5**0.5  # in sides

_MOST_STEPS = 30
_MOST_HALVINGS = 5
_LEAST_DISTANCE_M = 1e-3  # a tag exactly on an anchor has no direction from it
_FINEST_STEP_SDS = 0.02  # a step this small beside the fix's own error gains nothing
_DAMPING = 1e-4  # of the normal equations' trace; anchors on one line make them singular


class Terms(NamedTuple):
    """The terms of the cost, in arrays with a row per column of the scans.

    Attributes:
        anchor_xy: (columns, 2), in metres.
        rise_m: Of the anchor above the tag.
        sd: Of the term's error: in metres, the natural logarithm of metres, or radians.
        form: What it compares, such as `RANGE`.
    """

    anchor_xy: Floats
    rise_m: Floats
    sd: Floats
    form: Ints


class Prior(NamedTuple):
    """It costs nothing to be in one of some cells, and up to a fixed amount to be elsewhere.

    Attributes:
        grid: Each of its squares holds the number of the nearest cell.
        centres: (cells, 2), in metres.
        ramp_m: Being so far beyond the nearest cell costs 1.
        farthest_m: Only ranges may place a tag farther beyond. Bearings that nearly agree, like
            the arms of a hyperbola, would lead anywhere.
    """

    grid: Grid
    centres: Floats
    ramp_m: float
    farthest_m: float


class _Problem(NamedTuple):
    """One scan to locate.

    Attributes:
        scan: (columns,): what it measured.
        heard: The indices of the columns heard, apart from arrivals.
        arrivals: Those of the arrivals heard.
        errors_m: (columns,): room for the arrivals' errors.
        farthest_m: How far beyond the prior's cells it may lie.
    """

    terms: Terms
    prior: Prior
    scan: Floats
    heard: Ints
    arrivals: Ints
    errors_m: Floats
    farthest_m: float


class _Point(NamedTuple):
    """A position, its cost, and the normal equations of the step from it."""

    x: float
    y: float
    cost: float
    xx: float
    xy: float
    yy: float
    gradient_x: float
    gradient_y: float


@kernel
def minimise(
    terms: Terms, prior: Prior, at_cells: Floats, measured: Floats
) -> tuple[Floats, Floats]:
    """Finds the position of least cost for each scan.

    Args:
        terms: How each column is compared.
        prior: Its cells are where the search starts.
        at_cells: (columns, cells): what each term would measure there.
        measured: (scans, columns), on the same scales; NaN where unheard.

    Returns:
        The positions (scans, 2), NaN where nothing was measured; and how far each is from the
        prior's cells (scans,). Both are in metres.
    """
    beyond_m = np.zeros(len(measured))
    xy = np.full((len(measured), 2), np.nan)
    cell_cost = np.empty(len(prior.centres), np.float32)
    errors_m = np.empty(len(terms.form))
    by_form = np.empty(len(terms.form), np.int64)
    for s in range(len(measured)):
        problem = _pose(terms, prior, measured[s], by_form, errors_m)
        if len(problem.heard) or len(problem.arrivals):
            _score_cells(problem, at_cells, cell_cost)
            best = _search(problem, cell_cost)
            xy[s, 0] = best.x
            xy[s, 1] = best.y
            beyond_m[s] = _beyond_cells(prior, best.x, best.y)[0]
    return xy, beyond_m


@kernel
def _pose(terms: Terms, prior: Prior, scan: Floats, indices: Ints, errors_m: Floats) -> _Problem:
    """Sorts the columns heard into `indices`: arrivals from its end, and others from its start."""
    others = 0
    first_arrival = len(scan)
    farthest_m = prior.farthest_m
    for j in range(len(scan)):
        if np.isnan(scan[j]):
            continue
        if terms.form[j] == ARRIVAL:
            first_arrival -= 1
            indices[first_arrival] = j
        else:
            indices[others] = j
            others += 1
        if terms.form[j] == RANGE:
            farthest_m = np.inf
    heard = indices[:others]
    return _Problem(terms, prior, scan, heard, indices[first_arrival:], errors_m, farthest_m)


@inner_kernel
def _score_cells(problem: _Problem, at_cells: Floats, cell_cost: Floats) -> None:
    """Fills `cell_cost` with a quick likeness of the cost, blurred by the size of a cell."""
    terms = problem.terms
    blur_m2 = (_CELL_SD * problem.prior.grid.cell_m) ** 2
    cell_cost[:] = 0
    for j in problem.heard:
        form = terms.form[j]
        blur = 0.0 if form == LOG_RSSI else blur_m2
        turn = np.float32(np.inf)
        if form == AZIMUTH:
            blur = _CELL_SD_RAD**2
            turn = np.float32(2 * np.pi)
        weight = np.float32(1 / (terms.sd[j] ** 2 + blur))
        value = np.float32(problem.scan[j])
        cap = np.float32(np.inf if form == LINEAR_RSSI else _WILD_COST)
        for cell in range(len(cell_cost)):
            error = abs(at_cells[j, cell] - value)
            error = min(error, turn - error)
            cell_cost[cell] += min(weight * error * error, cap)

    arrivals = problem.arrivals
    partners = min(_PARTNERS, len(arrivals) - 1)
    for first, j in enumerate(arrivals):
        for step in range(1, partners + 1):
            k = arrivals[(first + step) % len(arrivals)]
            variance_m2 = terms.sd[j] ** 2 + terms.sd[k] ** 2 + 2 * blur_m2
            weight = np.float32(1 / (partners * variance_m2))
            value = np.float32(problem.scan[j] - problem.scan[k])
            cap = np.float32(_WILD_COST / (2 * partners))  # an arrival is in so many pairs
            for cell in range(len(cell_cost)):
                error = at_cells[j, cell] - at_cells[k, cell] - value
                cell_cost[cell] += min(weight * error * error, cap)


@inner_kernel
def _search(problem: _Problem, cell_cost: Floats) -> _Point:
    """Tries each promising start. It overwrites `cell_cost`."""
    prior = problem.prior
    rssi_terms = 0
    for j in problem.heard:
        rssi_terms += problem.terms.form[j] in (LINEAR_RSSI, LOG_RSSI)
    is_rssi_alone = rssi_terms == len(problem.heard) + len(problem.arrivals)
    start = _cheapest(cell_cost)
    affordable = cell_cost[start] + _START_COST_MARGIN
    best = _fit(problem, prior.centres[start, 0], prior.centres[start, 1])

    # With RSSI alone the cost is smooth, and the cells have found its least.
    for _ in range(0 if is_rssi_alone else _MOST_STARTS - 1):
        _rule_out_around(prior, start, cell_cost)
        start = _cheapest(cell_cost)
        if cell_cost[start] > affordable:
            break
        other = _fit(problem, prior.centres[start, 0], prior.centres[start, 1])
        best = other if other.cost < best.cost else best

    # A poor fit may mean that the tag is far from every cell. Each RSSI costs about 1 anywhere.
    if best.cost > _OUTSIDE_COST + rssi_terms:
        plain = _descend(problem, best.x, best.y, _PLAIN)
        other = _fit(problem, plain.x, plain.y)
        best = other if other.cost < best.cost else best
    return best


@inner_kernel
def _cheapest(cell_cost: Floats) -> int:
    best = 0
    least = cell_cost[0]
    for cell in range(len(cell_cost)):
        if cell_cost[cell] < least:
            best = cell
            least = cell_cost[cell]
    return best


@inner_kernel
def _rule_out_around(prior: Prior, start: int, cell_cost: Floats) -> None:
    centres = prior.centres
    x = centres[start, 0]
    y = centres[start, 1]
    apart_m2 = (_START_APART_CELLS * prior.grid.cell_m) ** 2
    for cell in range(len(cell_cost)):
        if (centres[cell, 0] - x) ** 2 + (centres[cell, 1] - y) ** 2 < apart_m2:
            cell_cost[cell] = np.inf


@inner_kernel
def _fit(problem: _Problem, x: float, y: float) -> _Point:
    """The likelier of the minima near a start, with loose ranges and with the survey's own."""
    loose = _descend(problem, x, y, _LOOSE)
    widening_cost = 0.0
    for j in problem.heard:
        if problem.terms.form[j] == RANGE:
            widening_cost += float(np.log1p((_LOOSE_M / problem.terms.sd[j]) ** 2))
    for n in range(1, len(problem.arrivals)):  # the offset takes up one
        widening_cost += float(np.log1p((_LOOSE_M / problem.terms.sd[problem.arrivals[n]]) ** 2))
    if not widening_cost:
        return loose
    sharp = _descend(problem, loose.x, loose.y, _SHARP)
    loose = _add_term(loose, widening_cost, 0.0, 0.0, 0.0, 0.0)
    return sharp if sharp.cost <= loose.cost else loose


@inner_kernel
def _descend(problem: _Problem, x: float, y: float, stage: int) -> _Point:
    """Gauss-Newton steps, each halved until it lowers the cost."""
    point = _evaluate(problem, x, y, stage)
    for _ in range(_MOST_STEPS):
        damping = _DAMPING * (point.xx + point.yy)
        xx = point.xx + damping
        yy = point.yy + damping
        determinant = xx * yy - point.xy**2
        if not determinant > 0:
            break
        dx = (point.xy * point.gradient_y - yy * point.gradient_x) / determinant
        dy = (point.xy * point.gradient_x - xx * point.gradient_y) / determinant
        step_sds2 = -dx * point.gradient_x - dy * point.gradient_y
        if step_sds2 < _FINEST_STEP_SDS**2:
            break
        tried = point
        for _ in range(_MOST_HALVINGS):
            tried = _evaluate(problem, point.x + dx, point.y + dy, stage)
            if tried.cost < point.cost:
                break
            dx /= 2
            dy /= 2
        if not tried.cost < point.cost:
            break
        point = tried
    return point


@inner_kernel
def _evaluate(problem: _Problem, x: float, y: float, stage: int) -> _Point:
    terms = problem.terms
    point = _Point(x, y, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0)
    for j in problem.heard:
        form = int(terms.form[j])
        error, per_x, per_y = _error(terms, j, float(problem.scan[j]), x, y)
        cost, weight = _loss(error, float(terms.sd[j]), form, stage)
        point = _add_term(point, cost, weight, error, per_x, per_y)
    if len(problem.arrivals):
        point = _add_arrivals(point, problem, stage)
    return point if stage == _PLAIN else _add_prior(point, problem)


@inner_kernel
def _error(terms: Terms, j: int, measured: float, x: float, y: float) -> tuple[float, float, float]:
    """What term `j` would measure at a position less what it did, and the two derivatives."""
    dx = x - terms.anchor_xy[j, 0]
    dy = y - terms.anchor_xy[j, 1]
    across_m2 = dx * dx + dy * dy + _LEAST_DISTANCE_M**2
    if terms.form[j] == AZIMUTH:
        error = (np.arctan2(dy, dx) - measured + np.pi) % (2 * np.pi) - np.pi
        return error, -dy / across_m2, dx / across_m2
    slant_m2 = across_m2 + terms.rise_m[j] ** 2
    if terms.form[j] == LOG_RSSI:
        per_m = 1 / slant_m2 if slant_m2 > 1 else 0.0
        return np.log(max(slant_m2, 1.0)) / 2 - measured, per_m * dx, per_m * dy
    slant_m = np.sqrt(slant_m2)
    return slant_m - measured, dx / slant_m, dy / slant_m


@inner_kernel
def _loss(error: float, sd: float, form: int, stage: int) -> tuple[float, float]:
    """An error's cost, and its weight in the next step."""
    is_loose = stage != _SHARP and form in (RANGE, ARRIVAL)
    weight = 1 / (sd**2 + (_LOOSE_M**2 if is_loose else 0.0))
    cost = weight * error * error
    has_knee = form == LOG_RSSI or (form != LINEAR_RSSI and stage != _PLAIN)
    if has_knee and cost > _KNEE_SDS**2:
        share = _KNEE_SDS / np.sqrt(cost)
        return _WILD_COST - 2 * _KNEE_SDS**2 * share, weight * share**3
    return cost, weight


@inner_kernel
def _add_arrivals(point: _Point, problem: _Problem, stage: int) -> _Point:
    """Adds the arrivals, less the part of a step that their offset would take up."""
    terms = problem.terms
    for j in problem.arrivals:
        problem.errors_m[j] = _error(terms, j, float(problem.scan[j]), point.x, point.y)[0]
    offset_m = _best_offset_m(problem, stage)
    total_weight = 0.0
    total_x = 0.0
    total_y = 0.0
    for j in problem.arrivals:
        error_m, per_x, per_y = _error(
            terms, j, float(problem.scan[j]) + offset_m, point.x, point.y
        )
        cost, weight = _loss(error_m, float(terms.sd[j]), ARRIVAL, stage)
        point = _add_term(point, cost, weight, error_m, per_x, per_y)
        total_weight += weight
        total_x += weight * per_x
        total_y += weight * per_y
    return _add_term(point, 0.0, -1 / total_weight, 0.0, total_x, total_y)


@inner_kernel
def _best_offset_m(problem: _Problem, stage: int) -> float:
    """The centre of the arrivals' errors: the one that most agree with, then reweighted means."""
    arrivals = problem.arrivals
    offset_m = 0.0
    least_cost = np.inf
    for n in range(min(len(arrivals), _OFFSET_CANDIDATES)):
        cost, mean_m = _about_offset(problem, float(problem.errors_m[arrivals[n]]), stage)
        if cost < least_cost:
            least_cost = cost
            offset_m = mean_m
    for _ in range(_OFFSET_REWEIGHTINGS):
        offset_m = _about_offset(problem, offset_m, stage)[1]
    return offset_m


@inner_kernel
def _about_offset(problem: _Problem, offset_m: float, stage: int) -> tuple[float, float]:
    """The arrivals' cost with this offset, and the mean of their errors with its weights."""
    total_cost = 0.0
    total_weight = 0.0
    total_m = 0.0
    for j in problem.arrivals:
        error_m = float(problem.errors_m[j])
        cost, weight = _loss(error_m - offset_m, float(problem.terms.sd[j]), ARRIVAL, stage)
        total_cost += cost
        total_weight += weight
        total_m += weight * error_m
    return total_cost, total_m / total_weight


@inner_kernel
def _beyond_cells(prior: Prior, x: float, y: float) -> tuple[float, float, float]:
    """How far a point is from the nearest cell in metres, and that distance's two derivatives."""
    grid = prior.grid
    column = min(max((x - grid.left) / grid.cell_m, 0), grid.cell.shape[0] - 1)
    row = min(max((y - grid.bottom) / grid.cell_m, 0), grid.cell.shape[1] - 1)
    cell = grid.cell[int(column), int(row)]
    dx = x - prior.centres[cell, 0]
    dy = y - prior.centres[cell, 1]
    away_m = np.sqrt(dx * dx + dy * dy)
    beyond_m = away_m - _CELL_RADIUS * grid.cell_m
    if beyond_m <= 0:
        return 0.0, 0.0, 0.0
    return beyond_m, dx / away_m, dy / away_m


@inner_kernel
def _add_prior(point: _Point, problem: _Problem) -> _Point:
    prior = problem.prior
    beyond_m, per_x, per_y = _beyond_cells(prior, point.x, point.y)
    if not beyond_m:
        return point
    if beyond_m > problem.farthest_m:
        return _add_term(point, np.inf, 0.0, 0.0, 0.0, 0.0)
    weight = prior.ramp_m**-2
    cost = weight * beyond_m**2
    if cost > _OUTSIDE_COST:
        return _add_term(point, _OUTSIDE_COST, 0.0, 0.0, 0.0, 0.0)
    return _add_term(point, cost, weight, beyond_m, per_x, per_y)


@inner_kernel
def _add_term(
    point: _Point, cost: float, weight: float, error: float, per_x: float, per_y: float
) -> _Point:
    """Adds one weighted `error`, whose derivatives are `per_x` and `per_y`."""
    return _Point(
        point.x,
        point.y,
        point.cost + cost,
        point.xx + weight * per_x * per_x,
        point.xy + weight * per_x * per_y,
        point.yy + weight * per_y * per_y,
        point.gradient_x + weight * error * per_x,
        point.gradient_y + weight * error * per_y,
    )
