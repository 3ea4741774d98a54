"""The report of a placement."""

from pathlib import Path
from urllib.parse import quote

from markupsafe import Markup

from ...display import TextTable
from ...placement.result import Placement
from ...sweeps.tables import interval_columns
from ..figures.formats import FIGURE_SUFFIXES, FigureFormat
from ..figures.placement_figures import count_figure, count_metrics, placement_figure
from ..figures.saving import save_figures
from .notes import warning_sections
from .page import Section, write_page
from .reproduction import scenario_section

PLACEMENT_SUFFIXES = (*FIGURE_SUFFIXES, *(f"count.{kind}" for kind in FIGURE_SUFFIXES), "html")
_PACK_LINK = Markup('<p><a href="{}">The pack</a> has a page to print for each level.</p>')


def write_placement(placement: Placement, path: Path, figures: FigureFormat) -> None:
    """Writes figures and a report beside the scenario at `path`, with `PLACEMENT_SUFFIXES`."""
    confirmation = placement.confirmation
    seeds = confirmation.runs["seed"]
    caption = f"Errors in metres, on seeds {seeds.min()} to {seeds.max()}, unseen by the search."
    sections = [
        *warning_sections({}, placement.notes),  # the notes name any rival that failed
        *_count_sections(placement, f"{path.stem}.count"),
        Section("Layouts", [caption], TextTable.of(placement.layouts, confirmation.metrics)),
        *_robustness_sections(placement),
        Section(
            "Where to mount",
            ["Positions are in metres. On a wall, the side is the one that the anchor hangs on."],
            TextTable.of(placement.anchors),
            [placement_figure(placement, path.stem)],
        ),
        Section("For the installer", html=_PACK_LINK.format(quote(f"{path.stem}.pack.html"))),
        scenario_section(placement.scenario),
    ]
    save_figures([figure for part in sections for figure in part.figures], path.parent, figures)
    write_page(
        path.with_suffix(".html"),
        placement.scenario.name,
        placement.answer,
        sections,
        subtitle="Placement of anchors",
        saved_in=path.parent,
    )


def _robustness_sections(placement: Placement) -> list[Section]:
    if placement.robustness.is_empty():
        return []
    line = "The placed layout on the same seeds, with one thing changed. Errors are in metres."
    table = TextTable.of(placement.robustness, placement.confirmation.metrics)
    return [Section("If things are not as planned", [line], table)]


def _count_sections(placement: Placement, figure_name: str) -> list[Section]:
    if placement.by_count.is_empty():
        return []
    metrics = placement.confirmation.metrics
    shown = {name: metrics[name] for name in count_metrics(placement)}
    rows = placement.by_count.select("anchors", *interval_columns(shown)).sort("anchors")
    line = "One layout for each number that the search tried. Errors are in metres."
    figure = count_figure(placement, figure_name)
    return [Section("How many anchors", [line], TextTable.of(rows, metrics), [figure])]
