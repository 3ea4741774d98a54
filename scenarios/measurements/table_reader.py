"""One table of measurements, as scans or as packets, each with its position."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import polars as pl

from ...sim.base.arrays import Bools
from ...sim.base.errors import InputError
from ...sim.base.tables import Table, name_key
from ...sim.recording import columns as usual
from ...sim.recording.checks.findings import Checker
from ...sim.recording.columns import Column
from ...sim.recording.kinds import RSSI, STEPS, Kind
from ...sim.recording.notes import Notes, list_names
from ...sim.recording.scan_table import ScanTable, line_index
from . import joins
from .anchor_names import AnchorNames
from .clocks import Clocks
from .column_roles import ColumnFinder, ReadingColumns
from .conversion import read_readings
from .coordinates import Coordinates
from .level_columns import read_level_names
from .numbered_columns import name_numbered_columns, unnamed_positions
from .options import ImportOptions
from .own_sensors import OWN_KINDS, read_own_sensors
from .packed_cells import unpack_lists
from .selection import select_rows
from .sources import Source, open_readings, open_table

_LOST_NOTE = "Rows whose position is unknown, not used"


class Measurements(NamedTuple):
    """What one table holds, or several that make one log.

    Attributes:
        name: Short and unique, as in `Source`.
        rows: Scans or, if it is a log, packets. A log's readings have one column, and its index
            has `anchor`, and `scan` if the table says which packets make one. The index has `t`,
            `tag` and `device` only if they are known.
    """

    name: str
    rows: ScanTable

    @property
    def is_log(self) -> bool:
        """Whether it has a row per packet."""
        return "anchor" in self.rows.index.columns

    @property
    def is_timed(self) -> bool:
        """Whether its rows have a clock."""
        return "t" in self.rows.index.columns


class PositionSource(NamedTuple):
    """A table of positions.

    Attributes:
        table: Where it is.
        is_borrowed: Whether it was given for the survey, so that a test may only look up labels.
    """

    table: Source
    is_borrowed: bool = False


class TableReader:
    """Reads the tables of one import.

    Attributes:
        coordinates: The frame that they share.
        anchor_names: The spellings that they share.
        scales: What was applied to each kind of reading, by its name.
    """

    def __init__(
        self, kinds: Sequence[Kind], options: ImportOptions, checker: Checker, notes: Notes
    ) -> None:
        self._finder = ColumnFinder()
        self.coordinates = Coordinates(self._finder, notes)
        self.anchor_names = AnchorNames(options)
        self.scales: dict[str, float] = {}
        self._kinds = [kind for kind in kinds if not any(kind is own for own in OWN_KINDS)]
        self._clocks = Clocks(self._finder, checker, notes)
        self._notes = notes

    def read(
        self,
        source: Source,
        positions: PositionSource | None,
        options: ImportOptions,
        is_survey: bool,
    ) -> Measurements:
        """Reads a table, with the positions that `positions` gives it, or else with its own."""
        own_options = _without_numbered_places(options) if positions else options

        def understand(table: Table) -> ReadingColumns:
            return self._finder.readings(table, own_options, self._kinds, positions is not None)

        table, readings = open_readings(source, options, understand, self._kinds)
        table.used |= {name for columns in readings.by_kind.values() for name in columns.values()}
        if positions and positions.is_borrowed and self.coordinates.columns(table, options):
            positions = None
        if positions:
            index = self._index_with_joined_positions(table, readings, positions, options)
        else:
            self._keep(table, select_rows(table, options.where))
            index = self._index(table, readings, options).hstack(self._places(table, options))

        rows = read_readings(table, index, readings, options)
        self.scales |= {kind.name: scale for kind, scale in readings.scales.items()}
        self.scales[STEPS.name] = options.walked_scale
        if readings.anchor:
            rows = self._with_anchors(rows, table, readings, options)
        else:
            spellings = self.anchor_names.respell(rows.anchors)
            if len(set(spellings.values())) == len(spellings):
                rows = replace(rows, anchors=tuple(map(spellings.__getitem__, rows.anchors)))
        if readings.is_guessed:
            self._notes.add(f"Read as RSSI: {list_names(readings.by_kind[RSSI].values())}.")
        if device := self._device_column(table, options):
            rows = rows.with_columns(device=table.names(device.name, required=False))
        if "t" in rows.index.columns:
            rows = replace(rows, index=self._clocks.running(rows.index, table, options))
        with np.errstate(over="ignore"):
            own = read_own_sensors(table, rows.index, self._finder, options)
        rows = rows.with_values({kind: own[kind] for kind in own if kind not in self._kinds})
        if is_survey and (walk := usual.WALK.find(table)):
            rows = self._clocks.with_walks(rows, table, walk, options)
        self._finish(table)
        return Measurements(source.name, self._without_lost(rows))

    def refuse_unknown_names(self) -> None:
        """Once all are read: raises InputError if an option named a column that none had."""
        self._finder.refuse_unknown_names()

    def _without_lost(self, rows: ScanTable) -> ScanTable:
        """Without the rows whose position `--missing-position` says is unknown."""
        is_lost = rows.index["x"].is_null().to_numpy()
        if not is_lost.any():
            return rows
        self._notes.count(_LOST_NOTE, np.count_nonzero(is_lost))
        if STEPS in rows.by_kind and "anchor" not in rows.index.columns:
            # The next scan's step no longer starts at the scan before it.
            tag = "tag" if "tag" in rows.index.columns else pl.lit(0)
            follows = pl.col("x").is_null().shift(fill_value=False).over(tag)
            rows[STEPS][rows.index.select(follows).to_series().to_numpy()] = np.nan
        return rows.take(~is_lost)

    def _index(
        self, table: Table, readings: ReadingColumns, options: ImportOptions, timed: bool = False
    ) -> pl.DataFrame:
        """Each row's line and, where they are known, its tag and time.

        Packets need a clock to become scans, but scans become a walk only if a user says so.
        """
        index = line_index(table)
        time = None
        if timed or options.time or _needs_clock(table, readings, options):
            time = self._finder.find(table, options, "time", usual.TIME)
        if time:
            index = index.with_columns(t=self._clocks.seconds(table, time, options))
        tag = self._finder.named(table, options, "tag")
        tag = tag or (usual.TAG.find(table) if time or readings.anchor or options.tag else None)
        return index.with_columns(tag=table.names(tag.name)) if tag else index

    def _device_column(self, table: Table, options: ImportOptions) -> Column | None:
        unread = (one for one in usual.DEVICE.all_in(table) if one.name not in table.used)
        return self._finder.named(table, options, "device") or next(unread, None)

    def _places(self, table: Table, options: ImportOptions) -> pl.DataFrame:
        """Each row's `x` and `y` in metres and, where they are given, `z_m` and `LEVEL_KEYS`."""
        levels = read_level_names(table, self._finder, options)
        columns = self.coordinates.columns(table, options) or unnamed_positions(table, options)
        x, y = self.coordinates.read(table, columns, options).T
        places = pl.DataFrame({"x": x, "y": y}, nan_to_null=True).with_columns(levels)
        # Beside pose.x, the height is pose.z and not acceleration.z.
        parent = columns[0].name.rpartition(".")[0]
        heights = [one for one in usual.HEIGHT.all_in(table) if one.name not in table.used]
        height = next((one for one in heights if one.name.rpartition(".")[0] == parent), None)
        if not height:
            return places
        scale = 1.0 if self.coordinates.origin_deg is not None else options.position_scale
        return places.with_columns(z_m=table.numbers(height.name) * height.scale(scale))

    def _index_with_joined_positions(
        self, table: Table, readings: ReadingColumns, source: PositionSource, options: ImportOptions
    ) -> pl.DataFrame:
        def understand(sheet: Table) -> Table:
            sheet = joins.stays_as_track(sheet)
            unpack_lists(sheet)
            name_numbered_columns(sheet, options)
            if not self.coordinates.columns(sheet, options):
                unnamed_positions(sheet, options)
            return sheet

        sheetless = replace(options, sheet=None)
        positions = open_table(source.table, sheetless, understand, header=None)
        theirs = {name: value for name, value in options.where.items() if positions.find(name)}
        own = {name: value for name, value in options.where.items() if name not in theirs}
        is_chosen = select_rows(positions, theirs)
        places = self._places(positions, options).with_columns(chosen=is_chosen.astype(float))
        if positions.find(joins.STAY_COLUMN):
            places = places.with_columns(stay=positions.numbers(joins.STAY_COLUMN))
        is_selected = select_rows(table, own)

        label = self._label_columns(table, positions, options)
        clocks = [self._finder.find(one, options, "time", usual.TIME) for one in (table, positions)]
        join = options.join or ("label" if label else "time" if all(clocks) else "row")
        if source.is_borrowed and join != "label":
            raise InputError(f"{table.name}: it has no positions. Give them as --test-positions.")
        if join == "row":
            places = joins.join_by_row(table, positions, places).filter(is_selected)
        self._keep(table, is_selected)
        index = self._index(table, readings, options, timed=join == "time")
        levels = pl.DataFrame(
            read_level_names(table, self._finder, _without_numbered_places(options))
        )
        if join == "label":
            if not label:
                raise InputError(f"{positions.name}: name the column of labels with --label.")
            places = joins.join_by_label(table, positions, places, label, levels, self._notes)
        elif join == "time":
            if not all(clocks):
                raise InputError(f"{positions.name}: name the clock of both tables with --time.")
            known = self._index(positions, readings, options, timed=True)
            index = self._clocks.on_one_run(index, table, readings, options)
            known, places = self._clocks.as_track(known, places, positions, options)
            index, known = joins.on_one_clock(index, known)
            places = joins.join_by_time(index, known, places, options.scan_length_s, self._notes)
        self._notes.add(f"Positions from {positions.file_name} were matched by {join}.")
        positions.keep(is_chosen)
        self._finish(positions)

        index = index.with_columns(levels).with_columns(places)
        is_placed = index["x"].is_not_null()
        self._notes.count(_LOST_NOTE, (~is_placed & index["chosen"].is_not_null()).sum())
        table.keep(is_placed.to_numpy())
        index = index.filter(is_placed)
        is_chosen = index["chosen"] == 1
        self._keep(table, is_chosen.to_numpy())
        return index.filter(is_chosen).drop("chosen", joins.STAY_COLUMN, strict=False)

    def _label_columns(
        self, table: Table, positions: Table, options: ImportOptions
    ) -> tuple[str, str] | None:
        if not options.label:
            return joins.shared_label(table, positions)
        own = self._finder.find(table, options, "label", usual.LABEL)
        theirs = self._finder.find(positions, options, "label", usual.LABEL)
        theirs = theirs or usual.NAME.find(positions)
        return (
            own.name if own else table.require(options.label),
            theirs.name if theirs else positions.require(options.label),
        )

    def _keep(self, table: Table, selected: Bools) -> None:
        if not selected.any():
            raise InputError(f"{table.name}: --where leaves no row that has a position.")
        if not selected.all():
            self._notes.count("Rows that --where leaves out", np.count_nonzero(~selected))
            table.keep(selected)

    def _with_anchors(
        self, packets: ScanTable, table: Table, readings: ReadingColumns, options: ImportOptions
    ) -> ScanTable:
        """With `anchor`, which is empty for a scan that heard nothing; and perhaps `scan`."""
        column = str(readings.anchor)
        anchor = table.names(column, required=False)
        nameless = (anchor == "").to_numpy() & packets.heard[:, 0]
        if nameless.any():
            line = table.line(nameless.argmax())
            raise InputError(f'{line}: "{column}" is empty. Fill it in, or drop the row.')
        if not options.anchor:
            names = [columns[""] for columns in readings.by_kind.values()]
            self._notes.add(f"Read as a log: {' and '.join(names)} of each {column}.")
        packets = packets.with_columns(anchor=anchor)
        for key in filter(packets.index.columns.__contains__, ("anchor", "reference")):
            spellings = self.anchor_names.respell(packets.index[key].unique(maintain_order=True))
            if any(name != spelling for name, spelling in spellings.items()):
                packets = packets.with_columns(**{key: pl.col(key).replace(spellings)})
        if "t" in packets.index.columns and options.scan_s:
            return packets
        if _has_scan_records(table, readings):
            return packets.with_columns(scan=table.lines)
        scan = usual.SCAN.find(table)
        if scan and "t" in packets.index.columns and not _numbers_scans(table, scan.name, column):
            scan = None
        return packets.with_columns(scan=table.names(scan.name)) if scan else packets

    def _finish(self, table: Table) -> None:
        """Names the columns that were not read."""
        if unused := table.unused():
            has_clock = any(name in usual.TIME or "time" in name_key(name) for name in unused)
            hint = " If one is the clock of a walk, pass it as --time." if has_clock else ""
            self._notes.add(f"Columns not used: {list_names(unused)}.{hint}")


def _without_numbered_places(options: ImportOptions) -> ImportOptions:
    """With a file of positions, --x 1 and --level 3 count that file's columns."""
    names = ("x", "y", "level", "building")
    return replace(options, **{n: None for n in names if str(getattr(options, n)).isdigit()})


def _needs_clock(table: Table, readings: ReadingColumns, options: ImportOptions) -> bool:
    return bool(readings.anchor and (options.scan_s or not _has_scan_records(table, readings)))


def _numbers_scans(table: Table, scan: str, anchor: str) -> bool:
    """Whether a column groups packets of several anchors, and never two of one."""
    pairs = pl.DataFrame({"scan": table.text(scan), "anchor": table.text(anchor)})
    return pairs.n_unique() == len(table) >= 2 * pairs["scan"].n_unique()


def _has_scan_records(table: Table, readings: ReadingColumns) -> bool:
    """Whether single lines of the file hold the packets of several anchors, as in JSON."""
    if table.lines.n_unique() == len(table):
        return False
    pairs = pl.DataFrame({"line": table.lines, "anchor": table.text(str(readings.anchor))})
    return pairs.n_unique() > table.lines.n_unique()
