"""A sweep's tables and settings, as files."""

import json
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

import polars as pl

from ...scenarios.schema.sweep import StudySpec, SweepSpec
from ...sim.base.errors import InputError
from ...sim.base.tables import read_own_csv, write_csv
from ...sim.base.text import read_bytes
from ..evaluation.metric import Metric
from ..evaluation.metrics import RIGHT_LEVEL, Metrics, metric_table, own_metrics
from .options import sweep_metrics
from .result import Sweep
from .tables import interval_columns

FORMAT_VERSION = 2
"""Format 2 added levels, a user's metrics, the notes, and the tables on shared inputs."""

_MOST_ABOUT_MB = 100
_TABLES = ("summary", "runs", "differences")
_SHARED_PREFIX = "shared-inputs-"
_PUBLISHED = "published.csv"
_ABOUT = "sweep.json"
_SCENARIO = "scenario.yaml"


def _table_files(prefix: str = "") -> dict[str, str]:
    return {table: f"{prefix}{table}.csv" for table in _TABLES}


SWEEP_TABLES = (
    *_table_files().values(),
    *_table_files(_SHARED_PREFIX).values(),
    _PUBLISHED,
    _ABOUT,
    _SCENARIO,
)
"""What `write_sweep_tables` may write."""


def write_sweep_tables(sweep: Sweep, folder: Path) -> None:
    """Writes all that `read_sweep` needs. A table without rows gets no file."""
    shared = sweep.on_shared_inputs
    tables = {file: getattr(sweep, table) for table, file in _table_files().items()}
    tables[_PUBLISHED] = sweep.published
    if shared:
        tables |= {file: getattr(shared, t) for t, file in _table_files(_SHARED_PREFIX).items()}
    for file, table in tables.items():
        if not table.is_empty():
            write_csv(table, folder / file)
    about = {
        "format_version": FORMAT_VERSION,
        "name": sweep.name,
        "sweep": sweep.spec.model_dump(mode="json"),
        "study": sweep.study.model_dump(mode="json") if sweep.study else None,
        "metrics": [_describe_metric(metric) for metric in own_metrics(sweep.metrics)],
        "several_levels": RIGHT_LEVEL.name in sweep.metrics,
        "failures": sweep.failures,
        "shared_inputs_failures": shared.failures if shared else None,
        "notes": sweep.notes,
        "objects": sweep.objects,
        "text_columns": [column.name for column in sweep.summary if column.dtype == pl.String],
    }
    (folder / _ABOUT).write_text(json.dumps(about, indent=1) + "\n", "utf-8")
    (folder / _SCENARIO).write_text(sweep.scenario_yaml, "utf-8")


def read_sweep(folder: str | Path) -> Sweep:
    """Opens a finished sweep or study. It runs nothing, and needs none of your code.

    Args:
        folder: What `sweep` or `study` was given as `out`.

    Raises:
        InputError: If the folder holds no sweep, or one from a later floorwave.
    """
    folder = Path(folder)
    raw = read_bytes(folder / _ABOUT, _MOST_ABOUT_MB)
    try:
        return _read(folder, json.loads(raw))
    except (ValueError, LookupError, TypeError, pl.exceptions.PolarsError) as error:
        raise InputError(f"{folder}: not a sweep that this floorwave can read: {error}") from error


def _read(folder: Path, about: dict[str, Any]) -> Sweep:
    if about["format_version"] > FORMAT_VERSION:
        raise ValueError("a later floorwave wrote it")
    own = [Metric(function=None, **entry) for entry in about.get("metrics", [])]
    metrics = sweep_metrics(metric_table(own, about.get("several_levels", False)))
    # A sweep from an earlier release lacks the metrics that have been added since.
    stored = _read_table(folder / _table_files()["summary"], about["text_columns"], metrics).columns
    metrics = {name: metric for name, metric in metrics.items() if name in stored or not stored}
    text_columns = [*about["text_columns"], "other", "winner"]

    def read_tables(prefix: str = "") -> dict[str, Any]:
        return {
            table: _read_table(folder / file, text_columns, metrics)
            for table, file in _table_files(prefix).items()
        }

    sweep = Sweep(
        name=about["name"],
        spec=SweepSpec.model_validate(about["sweep"]),
        failures=about["failures"],
        scenario_yaml=(folder / _SCENARIO).read_text("utf-8"),
        metrics=metrics,
        **read_tables(),
    )
    shared_failures = about.get("shared_inputs_failures")
    on_shared_inputs = None
    if shared_failures is not None:
        on_shared_inputs = replace(sweep, failures=shared_failures, **read_tables(_SHARED_PREFIX))
    return replace(
        sweep,
        study=StudySpec.model_validate(about["study"]) if about["study"] else None,
        notes=about.get("notes", []),
        on_shared_inputs=on_shared_inputs,
        objects=about.get("objects", []),
    )


def _read_table(path: Path, text_columns: list[str], metrics: Metrics) -> pl.DataFrame:
    if not path.exists():
        return pl.DataFrame()
    table = read_own_csv(path, text_columns)
    # A column without any value would be read as text.
    numbers = {*interval_columns(metrics), "survey_hours", "low", "high"}
    return table.cast({column: pl.Float64 for column in table.columns if column in numbers})


def _describe_metric(metric: Metric) -> dict[str, Any]:
    return {
        part.name: getattr(metric, part.name) for part in fields(metric) if part.name != "function"
    }
