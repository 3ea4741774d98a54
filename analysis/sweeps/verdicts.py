"""A sweep's findings, in sentences."""

from collections import Counter
from collections.abc import Mapping
from typing import Any, NamedTuple

from ..evaluation.inputs import inputs_differ, parse_inputs, shared_inputs
from ..evaluation.metric import Metric
from ..evaluation.metrics import RIGHT_LEVEL, SERVED, UPDATE_RATE, Metrics
from ..evaluation.summary import Row
from ..evaluation.usage import STARVED_BELOW
from .axes import cell_title

_HOURS_DECIMALS = 2  # surveys that differ by less than a minute cost the same


class CellSummary(NamedTuple):
    """What the localizers achieved in one cell.

    Attributes:
        labels: By axis, the cell's value.
        rows: Its rows of the sweep's summary, one per localizer.
        wins: The pairs of labels, winner first, whose paired difference leaves out zero.
        failed: The labels of the localizers that failed at some seed. Their means lack what may
            be the hardest runs, so they cannot win or meet a target.
    """

    labels: dict[str, Any]
    rows: list[Row]
    wins: set[tuple[str, str]]
    failed: set[str]

    @property
    def title(self) -> str:
        """Such as "survey.spacing_m=2"."""
        return cell_title(self.labels)

    @property
    def inputs_differ(self) -> bool:
        """Whether some of its localizers read what others do not."""
        return inputs_differ([parse_inputs(row["inputs"]) for row in self.rows])

    @property
    def shares_inputs(self) -> bool:
        """Whether there is a kind of measurement that all of its localizers read."""
        return bool(shared_inputs([parse_inputs(row["inputs"]) for row in self.rows]))

    def complete_rows(self, *metrics: Metric) -> list[Row]:
        """Of the localizers that never failed, and have a value of each of these metrics."""
        return [
            row
            for row in self.rows
            if row["localizer"] not in self.failed
            and all(row[metric.name] is not None for metric in metrics)
        ]

    def contenders(self, *metrics: Metric) -> list[Row]:
        """Those of them that can win: the online ones, if there are any."""
        rows = self.complete_rows(*metrics)
        return [row for row in rows if row["online"]] or rows


def mean_and_margin(row: Row, metric: Metric) -> str:
    """Such as "1.23 ± 0.05", without the unit. Empty if the metric has no value."""
    mean = row[metric.name]
    low = row[f"{metric.name}_low"]
    high = row[f"{metric.name}_high"]
    if mean is None:
        return ""
    if high is None:
        return metric.number(mean)
    margin = max(high - mean, mean - low)  # a bound may have cut off one end
    return f"{metric.number(mean)} ± {metric.number(margin)}"


def is_starved(row: Row) -> bool:
    """Whether, in this row of a sweep's summary, the air denied some tag many of its scans."""
    served = row.get(SERVED.name)
    return served is not None and served < STARVED_BELOW


def cell_verdict(cell: CellSummary, metric: Metric, on_shared: CellSummary | None) -> str:
    """The best localizer of a cell and, if their inputs differ, the best on equal ones.

    Args:
        cell: Its results.
        metric: What ranks them.
        on_shared: The same cell on the inputs that all share, if it was run so.
    """
    words = _ranking(cell, metric)
    if not cell.inputs_differ:
        return words
    if on_shared is not None:
        words += f" The inputs differ. With all on {on_shared.rows[0]['inputs']} alone: "
        words += _ranking(on_shared, metric)
        ran = {row["localizer"] for row in on_shared.rows}
        if missing := [row["localizer"] for row in cell.rows if row["localizer"] not in ran]:
            words += f" Failed on those: {', '.join(missing)}."
        return words
    reason = "they were not compared on shared ones" if cell.shares_inputs else "all share none"
    words += f" The inputs differ, and {reason}."
    for inputs in dict.fromkeys(row["inputs"] for row in cell.rows):
        alike = cell._replace(rows=[row for row in cell.rows if row["inputs"] == inputs])
        words += f" Of those on {inputs}: {_ranking(alike, metric)}"
    return words


def overall_verdict(cells: list[CellSummary], metric: Metric) -> str:
    """Who leads most often, and in which cells it does best and worst."""
    if not any(cell.contenders(metric) for cell in cells):
        return _no_value(metric)
    leads = Counter(filter(None, (_sole_leader(cell, metric) for cell in cells)))
    if not leads:
        return f"The best localizers have the same {metric.phrase} in every cell."
    leader = max(sorted(leads), key=lambda label: leads[label])
    own = [
        row | {"cell": cell.title}
        for cell in cells
        for row in cell.complete_rows(metric)
        if row["localizer"] == leader
    ]
    least = min(own, key=lambda row: row[metric.name])
    most = max(own, key=lambda row: row[metric.name])
    span = " to ".join(f"{_figure(row, metric)} with {row['cell']}" for row in (least, most))
    extent = f"is {_figure(least, metric)}" if least is most else f"runs from {span}"
    if all(len(cell.rows) == 1 for cell in cells) and len(leads) == 1:
        return f"{leader}'s {metric.phrase} {extent}."
    extreme = "highest" if metric.higher_is_better else "lowest"
    has_offline = any(cell.contenders(metric) != cell.complete_rows(metric) for cell in cells)
    among = " of the online localizers" if has_offline else ""
    return (
        f"{leader} has the {extreme} {metric.phrase}{among} in {leads[leader]} of {len(cells)} "
        f"cells. It {extent}."
    )


def target_verdict(
    cells: list[CellSummary], target: Mapping[str, float], metrics: Metrics, in_every: str | None
) -> str:
    """The cheapest cell in which the worse end of each metric's interval meets its limit.

    Args:
        cells: Their results.
        target: The limits, by the name of their metric.
        metrics: By name.
        in_every: An axis, such as "level", on all of whose values the target must be met.
    """
    limits = [(metrics[name], limit) for name, limit in target.items()]
    wanted = " and ".join(metric.target_text(limit) for metric, limit in limits)
    candidates = [
        row | {"cell": cell.title}
        for cell in cells
        for row in cell.contenders(*(metric for metric, _ in limits))
    ]
    if not candidates:
        return f"{wanted} cannot be judged: no localizer has a value from every run."

    def shortfall(row: Row) -> float:
        """By what share of its limit the worst metric misses it; at most 0 if all are met."""
        return max(
            metric.loss(_cautious_value(row, metric) - limit) / (abs(limit) or 1)
            for metric, limit in limits
        )

    def cost(row: Row) -> tuple[float, ...]:
        survey_effort = row["survey_hours"] or row["samples"]
        return round(survey_effort, _HOURS_DECIMALS), row["anchors"], shortfall(row)

    if in_every:
        others = ["localizer", *(axis for axis in cells[0].labels if axis != in_every)]
        by_shortfall = sorted(candidates, key=shortfall)
        worst = {tuple(row[column] for column in others): row for row in by_shortfall}
        candidates = list(worst.values())
        wanted += f" for every {in_every}"
    meeting = [row for row in candidates if shortfall(row) <= 0]
    chosen = min(meeting, key=cost) if meeting else min(candidates, key=shortfall)
    figures = ", ".join(_value_and_worse_end(chosen, metric) for metric, _ in limits)
    if RIGHT_LEVEL.name not in target:
        figures += _on_right_level(chosen)
    figures += _on_overloaded_air(chosen)
    hours = f", {chosen['survey_hours']:.2f} survey hours" if chosen["survey_hours"] else ""
    at_worst = f" (its worst {in_every})" if in_every else ""
    found = (
        f"{chosen['cell']}{at_worst} with {chosen['localizer']}: {figures}; "
        f"{chosen['nodes']:,} nodes{hours}, {chosen['anchors']} anchors."
    )
    if not meeting:
        return f"None of the cells meets {wanted}. The nearest is {found}"
    if any(chosen[metric.worse_end] is None for metric, _ in limits):
        unit = "tag" if chosen["survey_hours"] is None else "seed"
        return (
            f"One {unit} gives no interval, so {wanted} is not confirmed. The cheapest is {found}"
        )
    return f"The cheapest cell that meets {wanted} is {found}"


def _ranking(cell: CellSummary, metric: Metric) -> str:
    """A localizer is best only if its paired difference from every other leaves out zero."""
    contenders = cell.contenders(metric)
    if not contenders:
        return _no_value(metric)
    best = _best(contenders, metric)
    label = best["localizer"]
    figure = f"{metric.phrase} {_figure(best, metric)}"
    if metric is not RIGHT_LEVEL:
        figure += _on_right_level(best)
    figure += _on_overloaded_air(best)
    rivals = sorted(contenders, key=lambda row: metric.loss(row[metric.name]))[1:]
    unbeaten = [row["localizer"] for row in rivals if (label, row["localizer"]) not in cell.wins]
    if not rivals:
        words = f"{label} has {figure}."
    elif unbeaten:
        words = f"no clear winner; {label} ({figure}) cannot be told from {', '.join(unbeaten)}."
    else:
        words = f"{label} is best, with {figure}."
    best_of_all = _best(cell.complete_rows(metric), metric)
    if best_of_all is not best:
        words += f" Offline, {best_of_all['localizer']} has {_figure(best_of_all, metric)}."
    unranked = [row["localizer"] for row in cell.rows if row["localizer"] in cell.failed]
    if unranked:
        words += f" Not ranked, as some runs failed: {', '.join(unranked)}."
    return words


def _sole_leader(cell: CellSummary, metric: Metric) -> str | None:
    """None for a tie, which is common once a share reaches 1."""
    contenders = cell.contenders(metric)
    if not contenders:
        return None
    best = _best(contenders, metric)
    equals = sum(row[metric.name] == best[metric.name] for row in contenders)
    return best["localizer"] if equals == 1 else None


def _best(rows: list[Row], metric: Metric) -> Row:
    return min(rows, key=lambda row: metric.loss(row[metric.name]))


def _figure(row: Row, metric: Metric) -> str:
    return f"{mean_and_margin(row, metric)} {metric.shown_unit}".rstrip()


def _on_right_level(row: Row) -> str:
    share = row.get(RIGHT_LEVEL.name)
    return "" if share is None else f", {RIGHT_LEVEL.text(share)} on the right level"


def _on_overloaded_air(row: Row) -> str:
    if not is_starved(row):
        return ""
    return f", but overloaded air leaves {UPDATE_RATE.text(row[UPDATE_RATE.name])} a tag"


def _no_value(metric: Metric) -> str:
    return f"No localizer has a value of {metric.name} from every run."


def _cautious_value(row: Row, metric: Metric) -> float:
    worse_end = row[metric.worse_end]
    return row[metric.name] if worse_end is None else worse_end


def _value_and_worse_end(row: Row, metric: Metric) -> str:
    """A column's name carries its unit, so only a share needs one."""
    show = metric.text if metric.share else metric.number
    words = f"{metric.name} {show(row[metric.name])}"
    if row[metric.worse_end] is None:
        return words
    direction = "down" if metric.higher_is_better else "up"
    return f"{words} ({direction} to {show(row[metric.worse_end])})"
