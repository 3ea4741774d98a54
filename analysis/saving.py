"""The files of a run or an evaluation."""

from pathlib import Path
from typing import Literal

from ..sim.data.tables import write_csv
from ..sim.data.writing import RECORDING_FILES
from .result import Result

FigureFormat = Literal["png", "pdf", "svg"]


def figure_files(*names: str) -> list[str]:
    return [f"{name}.{suffix}" for name in names for suffix in ("png", "pdf", "svg")]


CHECK_FILES = figure_files("plan", "radio-map", "coverage", "bound")
RESULT_FILES = [
    *("summary.csv", "summary.md", "summary.tex", "estimates.csv", "rooms.csv", "report.html"),
    *figure_files("cdf", "error-map", "tracks", "error-over-time"),
    *CHECK_FILES,
]
RUN_FILES = [
    *RESULT_FILES,
    "scenario.yaml",
    "events.csv",
    *(f"recording/{f}" for f in RECORDING_FILES),
]


def write_result(result: Result, folder: Path, figures: FigureFormat) -> None:
    from .figures.of_results import result_sheets
    from .figures.sheets import save_sheets
    from .report.of_results import write_result_report

    write_csv(result.summary, folder / "summary.csv")
    if result.scores:
        write_csv(result.estimates_by_localizer(), folder / "estimates.csv")
    if not result.rooms.is_empty():
        write_csv(result.rooms, folder / "rooms.csv")
    sheets = result_sheets(result)
    save_sheets(sheets, folder, figures)
    write_result_report(result, sheets, folder)
