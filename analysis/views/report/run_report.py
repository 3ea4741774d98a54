"""The report of a run or an evaluation."""

from collections.abc import Sequence
from pathlib import Path

import polars as pl

from ....scenarios.schema.scenario import Scenario
from ...display import TextTable, metric_text
from ...evaluation.description import describe_conditions, describe_recording
from ...evaluation.metric import Metric
from ...evaluation.metrics import RIGHT_LEVEL, RMSE, TAG_METRICS, deciding_metric, own_metrics
from ...evaluation.result import Result
from ...evaluation.summary import TIME_COLUMNS
from ..figures.formats import FigureFormat, figure_files
from ..figures.run_figures import ERROR_FIGURES, SITE_FIGURES, error_figures, site_figures
from ..figures.saving import FigureSpec, save_figures
from .air import air_section
from .glossary import glossary_section, metric_definition, summary_caption
from .legend import LegendSymbol, legend_symbols
from .notes import warning_lines, warning_sections
from .page import Section, notebook_html, write_page
from .paper_tables import PAPER_TABLE_FILES, SHARED_INPUTS_HEADING, write_paper_tables
from .readings import kinds_table, losses_section
from .replay import replay_section
from .reproduction import result_reproduction

_MOST_USERS_ROOM_TABLES = 4  # rooms.csv has every metric

RESULT_FILES = ["report.html", *PAPER_TABLE_FILES, *figure_files(*ERROR_FIGURES, *SITE_FIGURES)]


def write_result(result: Result, folder: Path, figures: FigureFormat) -> None:
    """Writes the figures, the report and the tables for papers: some of the `RESULT_FILES`."""
    specs = [*error_figures(result), *site_figures(result)]
    save_figures(specs, folder, figures)
    write_result_report(result, specs, folder)


def write_result_report(result: Result, figures: Sequence[FigureSpec], folder: Path) -> None:
    """Writes the report and the tables for papers, given the figures already in the folder."""
    recording = result.recording
    legend = _legend(result)
    rankings = _rankings(result)
    work = "Evaluation of a recording"
    conditions = []
    if isinstance(result.settings, Scenario):
        work = f"Simulated run · {result.settings.conditions.model} conditions"
        conditions.append(describe_conditions(result.settings.conditions))
    sections = [*warning_sections(result.failures, result.notes), *rankings]
    if rankings:
        sections.append(glossary_section(result.metrics, ["inputs", *TIME_COLUMNS]))
    sections += [
        Section("Error distribution", figures=_named(figures, "cdf")),
        *_level_sections(result, _named(figures, "level-confusion")),
        Section("Error over the floor", figures=_named(figures, "error-map")),
        replay_section(result, legend),
        *_room_sections(result),
        air_section(result),
        losses_section(result),
        Section("Tracks and time", figures=_named(figures, "tracks", "error-over-time")),
        Section(
            "Site and survey",
            [*describe_recording(recording), *conditions],
            kinds_table(recording),
            _named(figures, *SITE_FIGURES),
        ),
        *result_reproduction(result, folder),
    ]
    write_page(
        folder / "report.html",
        recording.name,
        result.answer,
        sections,
        subtitle=f"{work} · {len(recording.true_xy):,} scans · seed {result.settings.seed}",
        legend=legend,
        saved_in=folder,
    )
    write_paper_tables(rankings, folder)


def result_html(result: Result) -> str:
    """For a notebook: the answer, any warnings, the rankings and the distribution of errors."""
    sections = [
        Section("", warning_lines(result.failures, result.notes)),
        *_rankings(result),
        Section("", figures=_named(error_figures(result), "cdf")),
    ]
    return notebook_html(result.answer, sections, _legend(result))


def _named(figures: Sequence[FigureSpec], *names: str) -> list[FigureSpec]:
    return [figure for figure in figures if figure.name in names]


def _legend(result: Result) -> dict[str, LegendSymbol]:
    return legend_symbols({score.label: score.online for score in result.scores})


def _rankings(result: Result) -> list[Section]:
    """The ranked table and, where the localizers' inputs differ, the same on equal ones."""
    if not result.scores:
        return []
    caption = f"Lowest {result.metric.phrase} first. {summary_caption(result.metrics)}"
    sections = [Section("Ranking", [caption], _ranked_table(result))]
    if shared := result.on_shared_inputs:
        inputs = " and ".join(result.shared_inputs)
        line = f"The inputs above differ. Here, every localizer reads {inputs} alone."
        sections.append(Section(SHARED_INPUTS_HEADING, [line], _ranked_table(shared)))
    return sections


def _ranked_table(result: Result) -> TextTable:
    """What ranks comes first, where a phone shows it; then the user's own metrics.

    Of the built-in penalised forms it has only the one that ranks. summary.csv has them all.
    """
    metrics = result.metrics
    first = ["localizer", "inputs", result.metric.name, RIGHT_LEVEL.name, RMSE.name]
    for metric in own_metrics(metrics):
        first += [deciding_metric(metric.name, metrics).name, metric.name]
    first = [name for name in dict.fromkeys(first) if name in result.summary]
    last = ["availability", *TIME_COLUMNS]
    left_out = ["scans", *(name for name, metric in metrics.items() if metric.is_penalised)]
    left_out += [metric.name for metric in TAG_METRICS]  # they have a section of their own
    if not result.recording.site.levels.building.any():
        left_out.append("right_building")
    ranked = result.summary.sort(result.metric.name, maintain_order=True)
    in_order = ranked.select(*first, pl.exclude(*left_out, *first, *last), *last)
    return TextTable.of(in_order, metrics)


def _level_sections(result: Result, figures: Sequence[FigureSpec]) -> list[Section]:
    if RIGHT_LEVEL.name not in result.metrics or not result.scores:
        return []
    right = _by_place("Right level", result, result.levels, RIGHT_LEVEL)
    accuracy = _by_place("Accuracy by level", result, result.levels, result.metric)
    return [right._replace(figures=figures), accuracy._replace(folded=True)]


def _room_sections(result: Result) -> list[Section]:
    if result.rooms.is_empty():
        return []
    folded = {"Right room": result.metrics["right_room"]}
    for metric in own_metrics(result.metrics)[:_MOST_USERS_ROOM_TABLES]:
        folded[f"By room: {metric.heading}"] = deciding_metric(metric.name, result.metrics)
    sections = [_by_place("Accuracy by room", result, result.rooms, result.metric)]
    for heading, metric in folded.items():
        sections.append(_by_place(heading, result, result.rooms, metric)._replace(folded=True))
    return sections


def _by_place(heading: str, result: Result, table: pl.DataFrame, metric: Metric) -> Section:
    """One metric of `result.rooms` or `result.levels`: a row per place, a column per localizer."""
    ranked = result.ranked
    place_columns = [column for column in ("room", "level") if column in table]
    rows = []
    for place, of_place in table.group_by(place_columns, maintain_order=True):
        values = dict(of_place.select("localizer", metric.name).rows())
        cells = [metric_text(metric, values[score.label]) for score in ranked]
        rows.append([*place, f"{of_place['scans'][0]:,}", *cells])
    headings = [*place_columns, "scans", *(score.title for score in ranked)]
    numeric = [column >= len(place_columns) for column in range(len(headings))]
    lines = [f"By the tag's true {place_columns[0]}.", metric_definition(metric)]
    return Section(heading, lines, TextTable(headings, rows, numeric))
