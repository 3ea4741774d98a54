"""What a sweep gives: its tables, and its answer in words."""

from collections import defaultdict
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from ...scenarios.schema.sweep import StudySpec, SweepSpec
from ...sim.base.notebook import NotebookDisplay
from ..evaluation.metric import PENALTY_SENTENCE, Metric
from ..evaluation.metrics import (
    BATTERY_LIFE,
    DELIVERY,
    METRICS,
    RIGHT_LEVEL,
    UPDATE_RATE,
    Metrics,
    deciding_metric,
    deciding_target,
)
from ..evaluation.pickling import HoldsMetrics
from ..evaluation.scoring import localizer_title
from .axes import cell_axes, cell_title, failure_name
from .options import sweep_metrics
from .published import beside_published
from .verdicts import (
    CellSummary,
    cell_verdict,
    is_starved,
    mean_and_margin,
    overall_verdict,
    target_verdict,
)

_NOTABLE_DELIVERY_SPAN = 0.05
_NOTABLE_SHARE_OF_MOST = 0.05  # for the span of an update rate
_UNITS_IN_WORDS = {"m": "metres", "s": "seconds", "%": "per cent"}


@dataclass(frozen=True, eq=False, repr=False)
class Sweep(NotebookDisplay, HoldsMetrics):
    """Localizers' scores over a grid of settings and seeds. Its tables are Polars data frames.

    Each table begins with a column per axis.

    Attributes:
        name: Of the scenario or the recording.
        spec: What was varied, the number of seeds, the metric and the target.
        runs: A row per cell, seed and localizer, with every metric.
        summary: A row per cell and localizer: means, with 95 % intervals as `…_low` and `…_high`.
        differences: A row per cell and pair of localizers: the paired difference of the ranking
            metric, its interval, and the winner if there is one.
        study: The question and the published figures, if it is a study.
        failures: For each localizer that failed in a cell, the cause.
        notes: Warnings, and whatever was left out or reused.
        scenario_yaml: The scenario and the sweep, as a file that repeats it.
        metrics: By name, the built-in metrics and your own.
        on_shared_inputs: The cells whose localizers' inputs differ, run on the kinds of
            measurement that all of them read. None if there are no such cells.
        objects: The names of the plugins that were passed from Python as objects, and that
            `scenario_yaml` therefore cannot repeat.
    """

    name: str
    spec: SweepSpec
    runs: pl.DataFrame
    summary: pl.DataFrame
    differences: pl.DataFrame
    study: StudySpec | None = None
    failures: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    scenario_yaml: str = ""
    metrics: Metrics = field(default_factory=lambda: sweep_metrics(METRICS))
    on_shared_inputs: "Sweep | None" = None
    objects: list[str] = field(default_factory=list)

    @property
    def metric(self) -> Metric:
        """The metric that ranks the localizers: with several levels, the penalised form of any
        horizontal one."""
        return deciding_metric(self.spec.metric, self.metrics)

    @property
    def target(self) -> dict[str, float]:
        """The target's limits, by the metrics that decide them. These are penalised likewise."""
        return deciding_target(self.spec.target, self.metrics)

    @property
    def axes(self) -> list[str]:
        """The columns that name a cell: `case`, the varied keys, and what it is split by."""
        axes = cell_axes(self.spec)
        return [*axes, self.spec.split] if self.spec.split else axes

    @property
    def published(self) -> pl.DataFrame:
        """A study's published figures beside ours."""
        figures = self.study.published if self.study and not self.runs.is_empty() else []
        return beside_published(figures, self.runs, self.metrics)

    @property
    def delivery_varies(self) -> bool:
        """Whether the cells differ notably in the share of readings that arrived."""
        if self.summary.is_empty():
            return False
        return bool(np.ptp(self.summary[DELIVERY.name].to_numpy()) > _NOTABLE_DELIVERY_SPAN)

    @property
    def notable_tag_metrics(self) -> list[Metric]:
        """The update rate if it varies or falls short, and the battery life if there is one."""
        rows = [cell.rows[0] for cell in self._cells.values()]
        rates_hz = [rate for row in rows if (rate := row.get(UPDATE_RATE.name)) is not None]
        varies = bool(rates_hz) and np.ptp(rates_hz) > _NOTABLE_SHARE_OF_MOST * max(rates_hz)
        notable = [UPDATE_RATE] if varies or any(map(is_starved, rows)) else []
        if any(row.get(BATTERY_LIFE.name) for row in rows):
            notable.append(BATTERY_LIFE)
        return notable

    @property
    def caption(self) -> str:
        """What `overview` shows."""
        simulated = "survey_hours" in self.summary and not self.summary["survey_hours"].null_count()
        basis = f"over {self.spec.seeds} seeds" if simulated else "from resampling the tags"
        unit = self.metric.shown_unit
        in_unit = f" in {_UNITS_IN_WORDS.get(unit, unit)}" if unit else ""
        words = f"Each figure is {self.metric.phrase}{in_unit}, ± the 95 % interval {basis}."
        return f"{words} {PENALTY_SENTENCE}" if self.metric.is_penalised else words

    @property
    def overview(self) -> pl.DataFrame:
        """A row per cell, and a column per localizer: the metric, and its interval's half-width."""
        context = []
        if any(axis.startswith("survey.") for axis in self.axes):
            context += ["nodes", "survey_hours"]
        if "anchors_per_level" in self.axes:
            context.append("anchors")
        if self.delivery_varies:
            context.append(DELIVERY.name)
        context += [metric.name for metric in self.notable_tag_metrics]
        rows = []
        for cell in self._cells.values():
            row = cell.labels | {column: cell.rows[0][column] for column in context}
            for scores in cell.rows:
                title = localizer_title(scores["localizer"], scores["online"])
                row[title] = mean_and_margin(scores, self.metric)
            rows.append(row)
        return pl.DataFrame(rows, infer_schema_length=None)

    @property
    def verdicts(self) -> list[str]:
        """The best localizer of each cell and, where inputs differ, the best on equal ones."""
        return [f"{cell.title}: {self._verdict(key)}" for key, cell in self._cells.items()]

    @property
    def answer(self) -> str:
        """The cheapest cell that meets the target or, without one, who leads."""
        if not self._cells:
            return "No run gave a result."
        sentences = [self._findings()]
        deciding = self.target or [self.metric.name]
        if any(self.metrics[name].is_penalised for name in deciding):
            sentences.append(PENALTY_SENTENCE)
        if starved := sum(is_starved(cell.rows[0]) for cell in self._cells.values()):
            sentences.append(
                f"The air is overloaded in {starved:,} of {len(self._cells):,} cells, whose errors "
                "are those of the scans that were made."
            )
        return " ".join(sentences)

    def __repr__(self) -> str:
        return f"{self.answer}\n{self.overview}"

    def _findings(self) -> str:
        if len(self._cells) == 1 and not self.spec.target:
            return self._verdict(next(iter(self._cells)))
        words = self._conclusion(list(self._cells.values()))
        unequal = [key for key, cell in self._cells.items() if cell.inputs_differ]
        if not unequal:
            return words
        if not self._shared_cells.keys() >= set(unequal):
            return f"{words} The inputs differ: each cell's verdict compares like with like."
        equal_cells = [self._shared_cells.get(key, cell) for key, cell in self._cells.items()]
        shared = " or ".join(dict.fromkeys(cell.rows[0]["inputs"] for cell in equal_cells))
        on_shared = self._conclusion(equal_cells)
        return f"{words} The inputs differ. With all on {shared} alone: {on_shared}"

    def _verdict(self, key: tuple[Any, ...]) -> str:
        return cell_verdict(self._cells[key], self.metric, self._shared_cells.get(key))

    def _conclusion(self, cells: list[CellSummary]) -> str:
        if not self.spec.target:
            return overall_verdict(cells, self.metric)
        # Or a localizer that always answers one level would meet the target there.
        parts_levels = RIGHT_LEVEL.name in self.metrics and self.spec.split != "scan"
        in_every = self.spec.split if parts_levels else None
        return target_verdict(cells, self.target, self.metrics, in_every)

    @property
    def _shared_cells(self) -> dict[tuple[Any, ...], CellSummary]:
        return self.on_shared_inputs._cells if self.on_shared_inputs else {}

    @cached_property
    def _cells(self) -> dict[tuple[Any, ...], CellSummary]:
        """By their values on the axes."""
        axes = self.axes
        wins = defaultdict(set)
        for pair in self.differences.iter_rows(named=True):
            if winner := pair["winner"]:
                loser = pair["other"] if winner == pair["localizer"] else pair["localizer"]
                wins[tuple(pair[axis] for axis in axes)].add((winner, loser))
        cells: dict[tuple[Any, ...], CellSummary] = {}
        for row in self.summary.iter_rows(named=True):
            key = tuple(row[axis] for axis in axes)
            if key not in cells:
                cells[key] = CellSummary(dict(zip(axes, key, strict=True)), [], wins[key], set())
            cells[key].rows.append(row)
            unsplit_title = cell_title({axis: row[axis] for axis in cell_axes(self.spec)})
            if failure_name(row["localizer"], unsplit_title) in self.failures:
                cells[key].failed.add(row["localizer"])
        return cells
