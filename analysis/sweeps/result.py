"""What a sweep gives: its tables, and its answer in words."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import polars as pl

from ...scenarios.sweep_spec import StudySpec, SweepSpec
from ..display import HEADINGS
from ..scoring import titled
from .grid import cell_title
from .published import beside_published

Row = dict[str, Any]


@dataclass(frozen=True, eq=False, repr=False)
class Sweep:
    name: str
    spec: SweepSpec
    runs: pl.DataFrame
    """A row per cell, seed and localizer."""
    summary: pl.DataFrame
    """A row per cell and localizer: means, with 95 % intervals as `…_low` and `…_high`."""
    differences: pl.DataFrame
    """A row per cell and pair of localizers: the paired difference, and the winner if any."""
    study: StudySpec | None = None
    failures: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    scenario_yaml: str = ""
    """The scenario and the sweep, spelt out."""

    @property
    def axes(self) -> list[str]:
        return ["case"] * bool(self.spec.cases) + [
            *self.spec.vary,
            *filter(None, [self.spec.split]),
        ]

    @property
    def published(self) -> pl.DataFrame:
        """A study's published figures beside ours."""
        figures = self.study.published if self.study and not self.runs.is_empty() else []
        return beside_published(figures, self.runs)

    @property
    def delivery_varies(self) -> bool:
        return len(self.summary) > 0 and bool(np.ptp(self.summary["delivery"].to_numpy()) > 0.05)

    @property
    def caption(self) -> str:
        """What `overview` shows."""
        simulated = "survey_hours" in self.summary and not self.summary["survey_hours"].null_count()
        units = f"over {self.spec.seeds} seeds" if simulated else "from resampling the tags"
        return f"Each figure is {self._metric_name} in metres, ± the 95 % interval {units}."

    @property
    def overview(self) -> pl.DataFrame:
        """A row per cell, and a column per localizer: the metric, and its interval's half-width."""
        surveys = any(axis.startswith("survey.") for axis in self.axes)
        effort = ["nodes", "survey_hours"] * surveys + ["delivery"] * self.delivery_varies
        rows = []
        for values, entries in self._cells():
            row = values | {name: entries[0][name] for name in effort}
            scores = {titled(e["localizer"], e["online"]): self._figure(e) for e in entries}
            rows.append(row | scores)
        return pl.DataFrame(rows, infer_schema_length=None)

    @property
    def verdicts(self) -> list[str]:
        """The best localizer of each cell."""
        pairs = (
            self.differences.partition_by(self.axes or "metric", as_dict=True)
            if len(self.differences)
            else {}
        )
        lines = []
        for values, entries in self._cells():
            paired = pairs.get(tuple(values.values()) or (self.spec.metric,))
            lines.append(f"{cell_title(values)}: {self._verdict(entries, paired)}")
        return lines

    @property
    def answer(self) -> str:
        if self.summary.is_empty():
            return "No run gave a result."
        if self.spec.target:
            return self._cheapest()
        cells = [_online(entries) for _, entries in self._cells()]
        if len(cells) == 1:
            return self.verdicts[0].partition(": ")[2]
        leaders = pl.Series([min(entries, key=self._mean)["localizer"] for entries in cells])
        leader = leaders.mode().sort()[0]
        means = self.summary.filter(localizer=leader)[self.spec.metric]
        return (
            f"{leader} has the lowest {self._metric_name} in {(leaders == leader).sum()} of "
            f"{len(cells)} cells; its own runs from {means.min():.2f} to {means.max():.2f} m."
        )

    def __repr__(self) -> str:
        return f"{self.answer}\n{self.overview}"

    def _repr_html_(self) -> str:
        from ..report.of_sweeps import sweep_html

        return sweep_html(self)

    @property
    def _metric_name(self) -> str:
        name = HEADINGS[self.spec.metric]
        return f"{name} error" if name in ("mean", "median") else name

    def _mean(self, entry: Row) -> float:
        return entry[self.spec.metric]

    def _figure(self, entry: Row) -> str:
        mean, high = self._mean(entry), entry[f"{self.spec.metric}_high"]
        return f"{mean:.2f}" if high is None else f"{mean:.2f} ± {high - mean:.2f}"

    def _cells(self) -> list[tuple[Row, list[Row]]]:
        cells: dict[tuple[Any, ...], list[Row]] = {}
        for row in self.summary.iter_rows(named=True):
            cells.setdefault(tuple(row[axis] for axis in self.axes), []).append(row)
        return [(dict(zip(self.axes, key, strict=True)), rows) for key, rows in cells.items()]

    def _verdict(self, entries: list[Row], paired: pl.DataFrame | None) -> str:
        best, *others = sorted(_online(entries), key=self._mean)
        name, figure = best["localizer"], f"{self._metric_name} {self._figure(best)} m"
        won = (
            paired.filter(pl.col("winner").cast(pl.String) == name) if paired is not None else None
        )
        beaten = set() if won is None else {*won["localizer"], *won["other"]}
        level = [other["localizer"] for other in others if other["localizer"] not in beaten]
        if not others:
            words = f"{name} has {figure}."
        elif level:
            words = f"no clear winner; {name} ({figure}) cannot be told from {', '.join(level)}."
        else:
            words = f"{name} is best, with {figure}."
        if (overall := min(entries, key=self._mean)) is not best:
            words += f" Offline, {overall['localizer']} has {self._figure(overall)} m."
        if len({entry["inputs"] for entry in entries}) > 1:
            words += f" The inputs differ ({name} reads {best['inputs']})."
        return words

    def _cheapest(self) -> str:
        """A target is met by the upper end of the interval, and by an online localizer."""
        target = self.spec.target
        wanted = " and ".join(f"{metric} ≤ {limit:g}" for metric, limit in target.items())

        def excess(entry: Row) -> float:
            return max((entry[f"{m}_high"] or entry[m]) / limit for m, limit in target.items())

        def cost(entry: Row) -> tuple[float, ...]:
            return (
                round(entry["survey_hours"] or entry["samples"], 2),
                entry["anchors"],
                excess(entry),
            )

        entries = _online(self.summary.to_dicts())
        meeting = [entry for entry in entries if excess(entry) <= 1]
        entry = min(meeting, key=cost) if meeting else min(entries, key=excess)
        hours = f", {entry['survey_hours']:.1f} survey hours" if entry["survey_hours"] else ""
        figures = ", ".join(
            f"{m} {entry[m]:.2f} (up to {entry[f'{m}_high'] or entry[m]:.2f})" for m in target
        )
        found = (
            f"{cell_title({axis: entry[axis] for axis in self.axes})} with {entry['localizer']}: "
            f"{figures}; {entry['nodes']:,} nodes{hours}, {entry['anchors']} anchors."
        )
        if meeting:
            return f"The cheapest cell that meets {wanted} is {found}"
        return f"None of the cells meets {wanted}. The nearest is {found}"


def _online(entries: list[Row]) -> list[Row]:
    return [entry for entry in entries if entry["online"]] or entries
