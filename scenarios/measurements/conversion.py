"""A table's readings, in the units and conventions of a recording."""

import numpy as np
import polars as pl

from ...sim.base.arrays import Floats
from ...sim.base.tables import Table
from ...sim.recording.kinds import ARRIVAL, AZIMUTH, Kind
from ...sim.recording.scan_table import ScanTable, read_scans
from .angles import on_plan_deg
from .arrivals import with_packet_arrivals, with_scan_arrivals, without_reference
from .column_roles import ReadingColumns
from .options import ImportOptions


def read_readings(
    table: Table, index: pl.DataFrame, readings: ReadingColumns, options: ImportOptions
) -> ScanTable:
    """A row for each of the table's, with this index and each kind in its own unit."""

    def convert(kind: Kind, values: Floats) -> Floats:
        scaled = values * readings.scales[kind]
        scaled[np.isin(values, options.missing)] = np.nan
        if kind == AZIMUTH:
            scaled = on_plan_deg(scaled, options.azimuth_from, options)
        return scaled if readings.anchor else scaled.round(kind.decimals)

    columns = dict(readings.by_kind)
    if ARRIVAL in columns and not readings.anchor:
        columns[ARRIVAL] = without_reference(columns[ARRIVAL], options)
    with np.errstate(over="ignore", invalid="ignore"):
        rows = read_scans(table, index, columns, convert)
        if ARRIVAL not in columns:
            return rows
        scale = readings.scales[ARRIVAL]
        if readings.anchor:
            return with_packet_arrivals(rows, table, columns[ARRIVAL][""], scale, options)
        return with_scan_arrivals(rows, table, columns[ARRIVAL], scale, options)
