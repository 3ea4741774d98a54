"""A sweep's settings: those of its file, with the options laid over them."""

from typing import Any

from pydantic import ValidationError

from ...scenarios.schema.sweep import SweepSpec
from ...sim.base.errors import InputError
from ...sim.base.problems import problems
from ..evaluation.metrics import SWEEP_METRICS, Metrics, find_metric


def sweep_metrics(metrics: Metrics) -> Metrics:
    """A run's metrics, and those that only a sweep has."""
    return {**metrics, **SWEEP_METRICS}


def sweep_spec(written: SweepSpec | None, metrics: Metrics, **options: Any) -> SweepSpec:
    """The checked settings.

    Args:
        written: The scenario's `sweep` block, if it has one.
        metrics: Those that may rank the sweep or be its target.
        options: Keys of that block. One that is None or empty leaves the block's.

    Raises:
        InputError: If an option is invalid, a metric is unknown, or a target is impossible.
    """
    spec = merge_options(written, **options)
    check_metrics(spec, metrics)
    return spec


def merge_options(written: SweepSpec | None, **options: Any) -> SweepSpec:
    """As `sweep_spec`, for when the metrics are not known yet."""
    changes = {key: value for key, value in options.items() if value not in (None, {})}
    try:
        return SweepSpec.model_validate(dict(written or SweepSpec()) | changes)
    except ValidationError as error:
        key, text = problems(error, SweepSpec)[0]
        raise InputError(f"--{' '.join(map(str, key))}: {text}") from None


def check_metrics(spec: SweepSpec, metrics: Metrics) -> None:
    """Raises InputError if a metric that the sweep names is unknown, or a target out of bounds."""
    find_metric(spec.metric, metrics)
    for name, limit in spec.target.items():
        metric = find_metric(name, metrics)
        if metric.clip(limit) == limit:
            continue
        if metric.share:
            remedy = "It is a share, from 0 to 1: write 95 % as 0.95."
        else:
            remedy = f"It cannot pass {metric.clip(limit):g}."
        raise InputError(f"the target {name}={limit:g} is out of range. {remedy}")
