"""One table of measurements, as scans or as packets, each with its position."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import polars as pl

from ...sim.base.arrays import Bools, Floats
from ...sim.base.errors import InputError
from ...sim.base.tables import Table, name_key
from ...sim.recording import columns as usual
from ...sim.recording.checks.findings import Check, Checker, Finding
from ...sim.recording.checks.lost import leap_finding, leap_to_code
from ...sim.recording.checks.walks import clock_findings
from ...sim.recording.clock import with_running_clock
from ...sim.recording.columns import Column
from ...sim.recording.kinds import ARRIVAL, AZIMUTH, RSSI, STEPS, Kind
from ...sim.recording.notes import Notes, list_names
from ...sim.recording.recording import TIME_DECIMALS
from ...sim.recording.scan_table import ScanTable, line_index, line_of, read_scans
from . import joins
from .anchor_names import AnchorNames
from .angles import on_plan_deg
from .arrivals import with_packet_arrivals, with_scan_arrivals, without_reference
from .column_roles import ColumnFinder, ReadingColumns
from .coordinates import Coordinates
from .level_columns import read_level_names
from .numbered_columns import name_numbered_columns, unnamed_positions
from .options import ImportOptions
from .own_sensors import OWN_KINDS, read_own_sensors
from .packed_cells import unpack_lists
from .runs import number_runs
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
        self._checker = checker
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

        rows = self._read_readings(table, index, readings, options)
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
            rows = replace(rows, index=self._with_running_clock(rows.index, table, options))
        with np.errstate(over="ignore"):
            own = read_own_sensors(table, rows.index, self._finder, options)
        rows = rows.with_values({kind: own[kind] for kind in own if kind not in self._kinds})
        if is_survey and (walk := usual.WALK.find(table)):
            rows = self._with_walks(rows, table, walk, options)
        self._finish(table)
        return Measurements(source.name, self._without_lost(rows))

    def refuse_unknown_names(self) -> None:
        """Once all are read: raises InputError if an option named a column that none had."""
        self._finder.refuse_unknown_names()

    def _read_readings(
        self, table: Table, index: pl.DataFrame, readings: ReadingColumns, options: ImportOptions
    ) -> ScanTable:
        """Each kind in its own unit and convention."""

        def convert(kind: Kind, values: Floats) -> Floats:
            scaled = values * readings.scales[kind]
            scaled[np.isin(values, options.missing)] = np.nan
            if kind == AZIMUTH:
                scaled = on_plan_deg(scaled, options.azimuth_from, options)
            return scaled if readings.anchor else scaled.round(kind.decimals)

        self.scales |= {kind.name: scale for kind, scale in readings.scales.items()}
        self.scales[STEPS.name] = options.walked_scale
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

    def _with_running_clock(
        self, index: pl.DataFrame, table: Table, options: ImportOptions
    ) -> pl.DataFrame:
        time = self._finder.find(table, options, "time", usual.TIME)
        scale = time.scale(options.time_scale) if time else 1.0
        return with_running_clock(index, self._notes, scale)

    def _with_walks(
        self, rows: ScanTable, table: Table, walk: Column, options: ImportOptions
    ) -> ScanTable:
        """A survey's rows with `walk` and `walk_t`, so that tuning can hold out whole walks."""
        rows = rows.with_columns(walk=table.names(walk.name, required=False))
        if "t" in rows.index.columns:
            walk_t = pl.col("t")
        elif table.find("t"):  # as a recording's own survey has it
            walk_t = pl.lit(pl.Series(table.seconds("t", options.time_scale, required=False)))
        else:
            return rows
        return rows.with_columns(walk_t=(walk_t - walk_t.min().over("walk")).round(TIME_DECIMALS))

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
            index = index.with_columns(t=self._seconds(table, time, options))
        tag = self._finder.named(table, options, "tag")
        tag = tag or (usual.TAG.find(table) if time or readings.anchor or options.tag else None)
        return index.with_columns(tag=table.names(tag.name)) if tag else index

    def _seconds(self, table: Table, time: Column, options: ImportOptions) -> Floats:
        scale = time.scale(options.time_scale)
        t_s = table.seconds(time.name, scale, options.time_format)
        if fraction := _nanosecond_column(table, time.name):
            t_s = t_s + table.numbers(fraction, required=True) / 1e9
        self._checker.judge(clock_findings(t_s, table.line(0), scale), self._notes)
        return t_s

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
            index = self._on_one_run(index, table, readings, options)
            known, places = self._as_track(known, places, positions, options)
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

    def _on_one_run(
        self, index: pl.DataFrame, table: Table, readings: ReadingColumns, options: ImportOptions
    ) -> pl.DataFrame:
        """The index of readings that are to be matched by time, which must then never repeat."""
        anchor = {"anchor": table.text(readings.anchor)} if readings.anchor else {}
        rows = self._with_running_clock(index.with_columns(**anchor), table, options)
        is_later_run = number_runs(rows) > 1
        if is_later_run.any():
            problem = (
                "the clock starts afresh, so these rows would get the positions of earlier ones. "
                "Give each run its own file, and its own positions."
            )
            finding = Finding(Check.CLOCK, table.line(is_later_run.argmax()), problem)
            self._checker.judge([finding], self._notes)
        return index.with_columns(rows["t"])

    def _as_track(
        self, index: pl.DataFrame, places: pl.DataFrame, table: Table, options: ImportOptions
    ) -> tuple[pl.DataFrame, pl.DataFrame]:
        """Both for a table of timed positions, checked before interpolation hides any lost one."""
        is_known = places["x"].is_not_null()
        self._notes.count(f"Unknown positions in {table.file_name}, not used", (~is_known).sum())
        places = places.filter(is_known)
        index = index.filter(is_known).with_columns(places["x"], places["y"])
        index = self._with_running_clock(index, table, options)
        for track in index.partition_by("tag") if "tag" in index.columns else [index]:
            xy = track.select("x", "y").to_numpy()
            if (row := leap_to_code(xy, track["t"].to_numpy(), options.position_scale)) is not None:
                finding = leap_finding(xy[row], line_of(track, row), options.position_scale)
                self._checker.judge([finding], self._notes)
        return index, places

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


def _nanosecond_column(table: Table, seconds: str) -> str | None:
    """ROS writes a time in two columns, such as stamp.sec and stamp.nanosec."""
    stem = re.sub("(?i)secs?$", "", seconds)
    found = (table.find(stem + ending) for ending in ("nsec", "nsecs", "nanosec"))
    return next(filter(None, found), None) if stem != seconds else None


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
