"""Whole figures, of one panel or several, and their files."""

import warnings
from collections.abc import Callable, Sequence
from math import ceil
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine

from ....sim.base.arrays import Floats
from ....sim.base.progress import with_progress
from .formats import FigureFormat

Panel = Callable[[Axes], object]
"""Draws one plot on the axes that it is given."""

MOST_PANELS = 12
"""More would be too small to read."""

# Aspects are height over width.
_CHART_ASPECT = 0.62
_FLATTEST_ASPECT = 0.08
_TALLEST_ASPECT = 1.3
_STRIP_ASPECT = 0.25  # a flatter panel, such as a corridor's, takes a whole row
_SQUARISH_ASPECT = 0.75  # taller panels fit three to a row

_PAPER_COLUMN_IN = 3.5
_PAPER_PAGE_IN = 7.16  # across both columns

_FEW_PANELS = 4
_TITLE_LINE_SHARE = 0.35  # of the height that a row's labels usually take
_PLOT_SHARE = 0.85  # of a panel's width; the rest is for ticks and a colour bar


class FigureSpec(NamedTuple):
    """A figure that is yet to be drawn.

    Attributes:
        name: Of its files, without a suffix.
        caption: What a page says under it.
        panels: Its plots, row by row.
        aspect: Height over width of one panel.
        columns: How many panels make a row. Without it, as many as suit their aspect.
        title_lines: For how many lines of title each row needs room, beyond the usual.
        width_in: On the screen, if it needs more than the usual.
    """

    name: str
    caption: str
    panels: Sequence[Panel]
    aspect: float = _CHART_ASPECT
    columns: int | None = None
    title_lines: int = 0
    width_in: float | None = None


class _Layout(NamedTuple):
    columns: int
    width_in: float
    labels_height_in: float
    """What each row needs for its titles and ticks."""
    style: dict[Any, Any]


def floor_aspect(xy: Floats) -> float:
    """The aspect of a panel that shows a floor with these (points, 2)."""
    width_m, depth_m = np.ptp(xy, axis=0) + 1  # points in a line still get a panel
    return float(np.clip(depth_m / width_m, _FLATTEST_ASPECT, _TALLEST_ASPECT))


def save_figures(
    figures: Sequence[FigureSpec], folder: Path, paper_format: FigureFormat = "png"
) -> None:
    """Saves PNGs for the screen and, for `pdf` or `svg`, the same figures at a column's width."""
    with warnings.catch_warnings():
        # A user's names may be long, or in a script that the font lacks.
        warnings.filterwarnings("ignore", "Glyph .* missing|constrained_layout not applied")
        for figure in with_progress(figures, "drawing"):
            _save(figure, _screen_layout(figure), folder / f"{figure.name}.png")
            if paper_format != "png":
                _save(figure, _paper_layout(figure), folder / f"{figure.name}.{paper_format}")


def _screen_layout(spec: FigureSpec) -> _Layout:
    count = len(spec.panels)
    if spec.columns:
        columns = spec.columns
    elif count == 1 or spec.aspect < _STRIP_ASPECT:
        columns = 1
    elif count > _FEW_PANELS and spec.aspect > _SQUARISH_ASPECT:
        columns = 3
    else:
        columns = 2
    style = {"font.size": 10, "axes.titlesize": 10, "figure.dpi": 110}
    width_in = 7.5 if 1 in (count, spec.columns) else 11
    return _Layout(columns, spec.width_in or width_in, labels_height_in=0.65, style=style)


def _paper_layout(spec: FigureSpec) -> _Layout:
    in_pairs = len(spec.panels) > _FEW_PANELS and spec.aspect >= _STRIP_ASPECT
    style = {
        "font.size": 7,
        "axes.titlesize": 7,
        "figure.dpi": 300,
        "lines.linewidth": 1,
        "pdf.fonttype": 42,  # TrueType, since publishers refuse Type 3 fonts
        "svg.hashsalt": "floorwave",  # or the file's ids are random
    }
    columns = spec.columns or (2 if in_pairs else 1)
    is_wide = columns > 1 and (spec.columns or spec.title_lines)
    width_in = _PAPER_PAGE_IN if is_wide else _PAPER_COLUMN_IN
    return _Layout(columns, width_in, labels_height_in=0.45, style=style)


def _save(spec: FigureSpec, layout: _Layout, path: Path) -> None:
    rows = ceil(len(spec.panels) / layout.columns)
    plot_width_in = _PLOT_SHARE * layout.width_in / layout.columns
    labels_height_in = layout.labels_height_in * (1 + _TITLE_LINE_SHARE * spec.title_lines)
    height_in = rows * (spec.aspect * plot_width_in + labels_height_in)
    with rc_context(layout.style):
        engine = ConstrainedLayoutEngine()
        figure = Figure((layout.width_in, height_in), layout=engine)
        FigureCanvasAgg(figure)
        for number, draw in enumerate(spec.panels, start=1):
            draw(figure.add_subplot(rows, layout.columns, number))
        # Left with its engine, a figure is drawn twice: once for the layout, and once for the file.
        engine.execute(figure)
        figure.set_layout_engine(None)
        figure.savefig(path, dpi="figure")
