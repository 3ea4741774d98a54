"""The options of `floorwave import` and `import_tables`, declared once.

The command line is built from this module, so it imports nothing heavy.
"""

from dataclasses import dataclass, field
from typing import Annotated, Literal, NamedTuple

from annotated_types import Ge, Gt, Le, Lt


class Help(NamedTuple):
    """What `--help` and the manual say of an option, and what they call its value."""

    text: str
    metavar: str | None = None


Compass = Literal["x", "north", "north-anticlockwise"]
"""How directions on the plan count: anticlockwise from +x, or else clockwise from north."""


@dataclass(frozen=True)
class ImportOptions:
    """How measured tables are to be read. A column that is not named is found by its usual name."""

    x: Annotated[str | None, Help("Position east. Default: x, or the like.", "COLUMN")] = None
    y: Annotated[str | None, Help("Position north. Default: y, or the like.", "COLUMN")] = None
    position_scale: Annotated[float, Gt(0), Help("Metres per unit of position.")] = 1.0
    degrees: Annotated[bool, Help("The positions are longitude and latitude.")] = False
    swap_xy: Annotated[
        list[str], Help("Swap x and y in survey, test, anchors or a file. Repeatable.", "TABLE")
    ] = field(default_factory=list)
    missing_position: Annotated[
        list[float], Help("As both x and y, means an unknown position. Repeatable.", "VALUE")
    ] = field(default_factory=list)
    level: Annotated[
        str | None, Help("Names a row's level. Default: floor, or the like.", "COLUMN")
    ] = None
    building: Annotated[str | None, Help("Names its building, likewise.", "COLUMN")] = None
    device: Annotated[str | None, Help("Names its phone or radio, likewise.", "COLUMN")] = None
    rssi: Annotated[
        str | None,
        Help("RSSI columns: a list, or * for the anchor's name. Default: rssi_*.", "COLUMN"),
    ] = None
    rssi_scale: Annotated[float, Help("dBm per unit; -1 restores a missing sign.")] = 1.0
    range: Annotated[str | None, Help("Range columns, likewise.", "COLUMN")] = None
    range_scale: Annotated[float, Gt(0), Help("Metres per unit of range.")] = 1.0
    arrival: Annotated[
        str | None, Help("Columns of times of arrival, or of their differences.", "COLUMN")
    ] = None
    arrival_unit: Annotated[
        Literal["m", "cm", "mm", "s", "us", "ns", "ps", "ticks"] | None,
        Help("m, cm, mm, s, us, ns, ps or ticks. Default: as their names say, or m.", "UNIT"),
    ] = None
    arrival_scale: Annotated[float, Help("Multiplies them further; -1 turns differences.")] = 1.0
    reference: Annotated[
        str | None, Help("The anchor that differences are against, or a column of those.", "NAME")
    ] = None
    azimuth: Annotated[str | None, Help("Columns of angles of arrival.", "COLUMN")] = None
    azimuth_from: Annotated[
        Literal[Compass, "boresight", "boresight-clockwise"],
        Help("x, north, north-anticlockwise, boresight or boresight-clockwise.", "ZERO"),
    ] = "x"
    facing_from: Annotated[
        Compass, Help("x, north or north-anticlockwise, for the anchors' facing.", "ZERO")
    ] = "x"
    walked: Annotated[str | None, Help("The distance since the last row.", "COLUMN")] = None
    walked_scale: Annotated[float, Gt(0), Help("Metres per unit of it, or per step.")] = 1.0
    walked_total: Annotated[bool, Help("It is a running total, as a step counter's.")] = False
    heading: Annotated[str | None, Help("The direction of that distance.", "COLUMN")] = None
    heading_from: Annotated[
        Compass | None,
        Help("x, north or north-anticlockwise. Default: x, or north for `compass`.", "ZERO"),
    ] = None
    north_deg: Annotated[float, Help("Where north lies, anticlockwise from +x.")] = 90.0
    radians: Annotated[
        list[str], Help("azimuth, heading or facing is in radians. Repeatable.", "ANGLE")
    ] = field(default_factory=list)
    pressure: Annotated[str | None, Help("Air pressure in hPa, Pa or kPa.", "COLUMN")] = None
    missing: Annotated[list[float], Help("Means unheard, before scaling. Repeatable.", "VALUE")] = (
        field(default_factory=list)
    )
    tag: Annotated[str | None, Help("Names the tag of a row.", "COLUMN")] = None
    time: Annotated[str | None, Help("Its time: a number, or a date and time.", "COLUMN")] = None
    time_scale: Annotated[float, Gt(0), Help("Seconds per unit of time.")] = 1.0
    time_format: Annotated[
        str | None, Help("The form of its dates, such as '%d/%m/%Y %H:%M:%S'.", "FORMAT")
    ] = None
    anchor: Annotated[
        str | None, Help("For a log with a packet per row: names its anchor.", "COLUMN")
    ] = None
    scan_s: Annotated[
        Annotated[float, Ge(0.001)] | None,
        Help("Length of a scan: bins a log, or spaces untimed rows. Default: 1."),
    ] = None
    label: Annotated[
        str | None, Help("Names a row's point, here and in --positions.", "COLUMN")
    ] = None
    join: Annotated[
        Literal["label", "time", "row"] | None,
        Help("Match --positions by label, time or row. Default: the first that fits.", "KEY"),
    ] = None
    where: Annotated[dict[str, str], Help("Keep only these rows. Repeatable.", "COLUMN=VALUE")] = (
        field(default_factory=dict)
    )
    header: Annotated[bool, Help("Without a header, columns are named 1, 2, 3…")] = True
    separator: Annotated[
        str | None, Help("Between cells: a character, tab or space. Default: found.", "MARK")
    ] = None
    sheet: Annotated[str | None, Help("The workbook's sheet.", "NAME")] = None
    file_pattern: Annotated[
        str | None, Help("Columns that files' names hold, as in 'rp_{x}_{y}'.", "PATTERN")
    ] = None
    for_test: Annotated[
        dict[str, str], Help("An option that differs for --test. Repeatable.", "OPTION=VALUE")
    ] = field(default_factory=dict)
    max_scans: Annotated[
        Annotated[int, Gt(0)] | None, Help("Keep each tag's first scans.", "N")
    ] = None
    single_scans: Annotated[bool, Help("Make each test scan a tag of its own.")] = False
    speed_mps: Annotated[
        Annotated[float, Ge(0), Le(50)] | None,
        Help("The speed that localizers are told; 0 for still points. Default: 1 for walks."),
    ] = None
    holdout: Annotated[
        float, Gt(0), Lt(1), Help("Share of the survey to hold out, without --test.")
    ] = 0.2
    seed: Annotated[int, Ge(0), Help("Chooses what to hold out.", "N")] = 1
    accept: Annotated[list[str], Help("What this check finds is meant. Repeatable.", "CHECK")] = (
        field(default_factory=list)
    )

    @property
    def scan_length_s(self) -> float:
        """`scan_s`, or its default."""
        return self.scan_s or 1.0

    @property
    def named_columns(self) -> list[str]:
        """The columns that these options name, other than those of readings."""
        places = [self.x, self.y, self.level, self.building, self.label]
        sensors = [self.walked, self.heading, self.pressure]
        names = [*places, *sensors, self.device, self.tag, self.time, self.anchor, *self.where]
        return [name for name in names if name]

    @property
    def named_readings(self) -> list[str]:
        """The names and patterns that these options give for the columns of anchors' readings."""
        return [text for text in (self.rssi, self.range, self.arrival, self.azimuth) if text]


def option_flag(name: str) -> str:
    """An option as the command line spells it."""
    return f"--{name.replace('_', '-')}"
