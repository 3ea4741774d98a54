"""A table of where the anchors are."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from ..base.errors import InputError, suggestion
from ..base.tables import Table, name_key
from ..site.levels import Levels
from .columns import ANCHOR, FACING, HEIGHT, LABEL, NAME, Column, X, Y
from .level_table import level_indices
from .notes import Notes, list_names
from .scan_table import line_index


def anchor_name_column(table: Table) -> Column | None:
    """The column that names the anchors, if it has a usual name."""
    return ANCHOR.find(table) or NAME.find(table) or LABEL.find(table)


def read_anchor_table(
    table: Table,
    anchors: Sequence[str],
    notes: Notes,
    scale: float = 1.0,
    levels: Levels | None = None,
) -> pl.DataFrame:
    """The rows that name any of `anchors`, in a table whose columns have their usual names.

    `scale` is the metres per unit of x, y and z, unless their names state a unit. Given `levels`,
    the table's column of levels is read too.

    Returns:
        Columns `anchor`, `x`, `y`, `height_m`, `origin` and `line`, and perhaps `level` and
        `facing_deg`; NaN where unknown.
    """
    name = anchor_name_column(table) or ANCHOR.require(table)
    columns = {"x": X.require(table), "y": Y.require(table), "height_m": HEIGHT.find(table)}
    values: dict[str, np.ndarray] = {"height_m": np.full(len(table), np.nan)}
    if levels:
        values["level"] = level_indices(table, levels, required=False)
    if facing := FACING.find(table):
        values["facing_deg"] = table.numbers(facing.name) * facing.scale()
    for key, column in columns.items():
        if column:
            values[key] = table.numbers(column.name) * column.scale(scale)
    rows = line_index(table).with_columns(anchor=table.names(name.name), **values)
    return rows[list(rows_by_name(table, name.name, anchors, "anchor", notes).values())]


def rows_by_name(
    table: Table, column: str, known: Sequence[str], what: str, notes: Notes
) -> dict[str, int]:
    """The row of each known name that a column lists. Others are noted.

    Raises:
        InputError: If a name is listed twice, or none is known. Messages call each a `what`.
    """
    spellings = {name_key(name): name for name in known}
    names = table.names(column).to_list()
    rows: dict[str, int] = {}
    unknown = []
    for row, name in enumerate(names):
        spelling = spellings.get(name_key(name))
        if spelling is None:
            unknown.append(name)
        elif rows.setdefault(spelling, row) != row:
            raise InputError(f'{table.line(row)}: "{name}" is listed twice. Keep one row.')
    if not rows:
        hint = suggestion(names[0], known)
        raise InputError(f'{table.line(0)}: the data has no {what} "{names[0]}". {hint}')
    if unknown:
        notes.add(f"{table.file_name} lists what the data lacks, not used: {list_names(unknown)}.")
    return rows
