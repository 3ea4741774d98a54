"""The table of metrics. Files, terminal, sweeps and reports all follow from its entries."""

from collections.abc import Callable, Iterable, Mapping
from functools import partial

import numpy as np

from ...scenarios.schema.lineup import Lineup, MetricSpec
from ...scenarios.schema.scenario import Scenario
from ...sim.base.arrays import Bools, Floats
from ...sim.base.errors import InputError, suggestion
from .metric import PENALISED, Metric
from .rooms import NO_ROOM
from .scored_scans import BUILDING_PENALTY_M, FLOOR_PENALTY_M, ScoredScans
from .usage import RATE_DECIMALS

Metrics = Mapping[str, Metric]
"""By name, in the order of their columns."""

_EVAAL_FLOOR_PENALTY_M = 4.0
_IPIN_PERCENT = 75
_HOUR_S = 3600

_error_metric = partial(Metric, unit="m", bounds=(0.0, None), thinnable=True)
_share_metric = partial(Metric, share=True, higher_is_better=True, thinnable=True, horizontal=False)


def _percentile(percent: int) -> Callable[[ScoredScans], float]:
    return lambda scans: scans.percentiles_m[percent]


def _share_among(hits: Bools, counted: Bools) -> float | None:
    total = np.count_nonzero(counted)
    return np.count_nonzero(hits & counted) / total if total else None


def _within_radius(scans: ScoredScans) -> float | None:
    is_within = (scans.error_m <= scans.radius95_m) & scans.right_level
    return _share_among(is_within, ~np.isnan(scans.radius95_m))


def _right_room(scans: ScoredScans) -> float | None:
    return _share_among(scans.room == scans.true_room, scans.true_room != NO_ROOM)


def _false_switches_per_h(scans: ScoredScans) -> float | None:
    if scans.interval_s is None or scans.is_false_switch is None:
        return None
    hours = scans.interval_s.sum() / _HOUR_S
    return np.count_nonzero(scans.is_false_switch) / hours if hours else None


def _switch_delay_s(scans: ScoredScans) -> float | None:
    if scans.switch_delay_s is None:
        return None
    delays_s = scans.switch_delay_s[~np.isnan(scans.switch_delay_s)]
    return delays_s.mean() if len(delays_s) else None


def _ipin_m(scans: ScoredScans) -> float:
    """The competition's script is in MATLAB, whose percentiles are Hazen's."""
    error_m = scans.error_with_m(FLOOR_PENALTY_M, building_m=0)
    return float(np.percentile(error_m, _IPIN_PERCENT, method="hazen"))


def _update_rate_hz(scans: ScoredScans) -> float | None:
    """Each tag counts alike, however many scans it made."""
    if scans.usage is None:
        return None
    made = np.bincount(scans.tag)
    updates = np.bincount(scans.tag, scans.heard_share > 0)
    tags = np.flatnonzero(made)
    rates_hz = scans.usage.fresh_rate_hz[tags] * updates[tags] / made[tags]
    known_hz = rates_hz[~np.isnan(rates_hz)]
    return round(float(known_hz.mean()), RATE_DECIMALS) if len(known_hz) else None


def _least(by_tag: Floats, scans: ScoredScans) -> float:
    """Over the tags that made these scans. NaN if none has a value."""
    return float(np.fmin.reduce(by_tag[scans.tag]))


_BUILT_IN = (
    _share_metric(
        "availability",
        lambda scans: scans.estimated.mean(),
        meaning="Share of scans that got an estimate.",
        iso_name="availability",
    ),
    _error_metric(
        "mean_m",
        lambda scans: scans.error_m.mean(),
        heading="mean",
        meaning="Mean horizontal error.",
        iso_name="mean of the horizontal error",
    ),
    _error_metric(
        "sd_m",
        lambda scans: scans.error_m.std(),
        heading="SD",
        meaning="Standard deviation of the error.",
        iso_name="root of its variance",
        in_terminal=False,
    ),
    _error_metric(
        "rmse_m",
        lambda scans: np.sqrt((scans.error_m**2).mean()),
        heading="RMSE",
        meaning="Root mean square of the error.",
        iso_name="RMS of the horizontal error",
    ),
    _error_metric(
        "median_m",
        _percentile(50),
        heading="median",
        meaning="Half of the scans are within this error.",
        iso_name="CEP, circular error probable",
    ),
    _error_metric(
        "p75_m",
        _percentile(75),
        heading="p75",
        meaning="75 % of the scans are within this error. IPIN competitions rank by it.",
        in_terminal=False,
    ),
    _error_metric(
        "p90_m",
        _percentile(90),
        heading="p90",
        meaning="90 % of the scans are within this error.",
    ),
    _error_metric(
        "p95_m",
        _percentile(95),
        heading="p95",
        meaning="95 % of the scans are within this error.",
        iso_name="CE95, circular error 95 %",
        in_terminal=False,
    ),
    _share_metric(
        "within_radius",
        _within_radius,
        heading="in radius",
        meaning="Share of scans within the localizer's own 95 % radius, where it states one.",
        in_terminal=False,
    ),
    _share_metric(
        "right_room",
        _right_room,
        heading="right room",
        meaning="Share of the scans made in a named room that were placed in that room.",
        iso_name="zone detection probability",
        in_terminal=False,
    ),
)

_switch_metric = partial(
    Metric, bounds=(0.0, None), thinnable=True, decimals=1, in_terminal=False, horizontal=False
)

_OF_SWITCHES = (
    _switch_metric(
        "false_switches_per_h",
        _false_switches_per_h,
        heading="false switches",
        meaning="Changes of the estimated room that the tag did not make, per tag and hour.",
        unit="per h",
    ),
    _switch_metric(
        "switch_delay_s",
        _switch_delay_s,
        heading="switch delay",
        meaning="Mean time from a tag's change of room until its estimate is in the new room.",
        unit="s",
    ),
)

_tag_metric = partial(
    Metric,
    higher_is_better=True,
    bounds=(0.0, None),
    thinnable=True,
    in_terminal=False,
    horizontal=False,
)

UPDATE_RATE = _tag_metric(
    "update_rate_hz",
    _update_rate_hz,
    heading="update rate",
    meaning="Fresh scans a second that heard any anchor, in the mean over the tags.",
    unit="Hz",
    decimals=3,
)
BATTERY_LIFE = _tag_metric(
    "battery_days",
    lambda scans: scans.usage and _least(scans.usage.battery_days, scans),
    heading="battery life",
    meaning="Time until the first tag's battery is empty, of the tags that state battery_mah.",
    unit="days",
    decimals=1,
)
TAG_METRICS = (UPDATE_RATE, BATTERY_LIFE)
"""The metrics of a run that are the same for every localizer."""

METRICS: Metrics = {metric.name: metric for metric in (*_BUILT_IN, *_OF_SWITCHES, *TAG_METRICS)}
"""The built-in metrics of every run."""

RMSE = METRICS["rmse_m"]
"""It ranks a run, and by default a sweep; with several levels, in its penalised form."""

_OF_LEVELS = (
    _share_metric(
        "right_level",
        lambda scans: scans.right_level.mean(),
        heading="right level",
        meaning="Share of scans that were placed on their true level, in their true building.",
        iso_name="floor detection probability",
    ),
    _share_metric(
        "right_building",
        lambda scans: scans.right_building.mean(),
        heading="right building",
        meaning="Share of scans that were placed in their true building.",
        in_terminal=False,
    ),
    _error_metric(
        "mean_3d_m",
        lambda scans: np.hypot(scans.error_m, scans.vertical_error_m).mean(),
        heading="mean 3D",
        meaning="Mean error in three dimensions, with the height between the two levels.",
        in_terminal=False,
        horizontal=False,
    ),
    _error_metric(
        "evaal_m",
        lambda scans: scans.error_with_m(_EVAAL_FLOOR_PENALTY_M, BUILDING_PENALTY_M).mean(),
        heading="EvAAL",
        meaning="Mean error, with 4 m added for each floor out and 50 m for a wrong building.",
        horizontal=False,
    ),
    _error_metric(
        "ipin_m",
        _ipin_m,
        heading="IPIN",
        meaning="75th percentile of the error, with 15 m added for each floor out.",
        horizontal=False,
    ),
)

LEVEL_METRICS: Metrics = {metric.name: metric for metric in _OF_LEVELS}
"""The built-in metrics that a site with several levels adds."""

RIGHT_LEVEL = LEVEL_METRICS["right_level"]
"""A table of metrics has it if, and only if, it is one for several levels."""

DELIVERY = _share_metric(
    "delivery",
    lambda scans: scans.heard_share.mean(),
    meaning="Share of the tags' readings that arrived. It is the same for every localizer.",
)
"""A metric of sweeps alone, since only a change of the world can move it."""

SERVED = _share_metric(
    "served",
    lambda scans: scans.usage and _least(scans.usage.served, scans),
    meaning="Share of its scans that the air let the worst served tag make.",
)
"""Likewise."""

SWEEP_METRICS: Metrics = {metric.name: metric for metric in (DELIVERY, SERVED)}
"""The built-in metrics that a sweep adds."""

OTHER_COLUMNS = frozenset(
    {"localizer", "inputs", "scans", "fit_s", "track_s", "online"}
    | {"seed", "seeds", "nodes", "survey_hours", "anchors", "samples"}
    | {"case", "room", "level", "tag", "scan", "recording", "ratio"}
)
"""The columns that stand beside the metrics in the tables of runs and sweeps."""


def metrics_of(lineup: Lineup, several_levels: bool | None = None) -> Metrics:
    """The built-in metrics, and those that the settings name. This runs the user's code.

    Args:
        lineup: A scenario, or the settings of an evaluation.
        several_levels: Whether the site has them. A scenario knows that itself.

    Raises:
        InputError: If one cannot be loaded, is no `Metric`, or has a name that is taken.
    """
    own: dict[str, Metric] = {}
    for spec in lineup.metrics:
        metric = _build(spec)
        names = [*METRICS, *LEVEL_METRICS, *SWEEP_METRICS, *own]
        clashes = OTHER_COLUMNS.union(*map(_columns, names)).intersection(_columns(metric.name))
        if metric.is_penalised:
            raise InputError(f'metrics: "{PENALISED}" is reserved. Rename "{metric.name}".')
        if clashes:
            raise InputError(
                f'metrics: the results already have a column "{min(clashes)}". '
                f'Give the metric "{metric.name}" another name.'
            )
        own[metric.name] = metric
    if several_levels is None:
        several_levels = isinstance(lineup, Scenario) and len(lineup.geometry) > 1
    return metric_table(own.values(), several_levels)


def metric_table(own: Iterable[Metric], several_levels: bool) -> Metrics:
    """The built-in metrics and a user's; with several levels, also their penalised forms."""
    if not several_levels:
        return {metric.name: metric for metric in (*_BUILT_IN, *own, *_OF_SWITCHES, *TAG_METRICS)}
    plain = [*_BUILT_IN, *_OF_LEVELS, *own]
    penalised = [metric.with_penalty(metric is RMSE) for metric in plain if metric.horizontal]
    return {metric.name: metric for metric in (*plain, *penalised, *_OF_SWITCHES, *TAG_METRICS)}


def own_metrics(metrics: Metrics) -> list[Metric]:
    """Those of a table that a user wrote."""
    built_in = {*METRICS, *LEVEL_METRICS, *SWEEP_METRICS}
    return [one for one in metrics.values() if not (one.name in built_in or one.is_penalised)]


def deciding_metric(name: str, metrics: Metrics) -> Metric:
    """What decides a ranking or a target that names this metric.

    A small horizontal error must not hide a wrong level, so it is the metric's penalised form
    wherever the table has one.

    Raises:
        InputError: With a suggestion, if there is no such metric.
    """
    return metrics.get(PENALISED + name) or find_metric(name, metrics)


def deciding_target(target: Mapping[str, float], metrics: Metrics) -> dict[str, float]:
    """A target's limits, by the names of the metrics that decide them."""
    limits: dict[str, float] = {}
    for name, limit in target.items():
        metric = deciding_metric(name, metrics)
        limits[metric.name] = min(limit, limits.get(metric.name, limit), key=metric.loss)
    return limits


def find_metric(name: str, metrics: Metrics) -> Metric:
    """The metric of that name.

    Raises:
        InputError: With a suggestion, if there is none.
    """
    if name not in metrics and name in metric_table([], several_levels=True):
        raise InputError(f'the metric "{name}" needs several levels. {suggestion(name, metrics)}')
    if name not in metrics:
        raise InputError(f'unknown metric "{name}". {suggestion(name, metrics)}')
    return metrics[name]


def _columns(name: str) -> tuple[str, ...]:
    return name, f"{name}_low", f"{name}_high"


def _build(spec: MetricSpec) -> Metric:
    remedy = 'Name a Metric, such as worst = Metric("worst_m", function), or what makes one.'
    try:
        built = spec.build()
    except InputError as error:
        raise InputError(f"metrics: {str(error).rstrip('.')}. {remedy}") from error
    if not isinstance(built, Metric):
        raise InputError(f"metrics: {spec.short_name} is a {type(built).__name__}. {remedy}")
    return built
