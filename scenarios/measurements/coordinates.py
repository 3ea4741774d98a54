"""A table's positions, in metres."""

import numpy as np

from ...sim.base.arrays import Bools, Floats
from ...sim.base.errors import InputError
from ...sim.base.tables import Table
from ...sim.recording.checks.geometry import LEAST_EXTENT_M
from ...sim.recording.columns import LATITUDE, LONGITUDE, Column, X, Y
from ...sim.recording.notes import Notes
from ...sim.site.geodesy import could_be_degrees, local_metres
from .column_roles import ColumnFinder
from .options import ImportOptions

_FARTHEST_M = 1e9  # beyond any map's coordinates, and far short of overflowing
_MERCATOR_RADIUS_M = 6_378_137.0
_LEAST_TELLING_SCALE = 0.99


class Coordinates:
    """Reads the positions of one import's tables into one frame.

    Attributes:
        origin_deg: If the positions are degrees, the longitude and latitude that became (0, 0).
    """

    def __init__(self, finder: ColumnFinder, notes: Notes) -> None:
        self.origin_deg: Floats | None = None
        self._finder = finder
        self._notes = notes
        self._has_metres = False

    def columns(self, table: Table, options: ImportOptions) -> tuple[Column, Column] | None:
        """The columns of x and y, if the table has both."""
        x = self._finder.find(table, options, "x", X)
        y = self._finder.find(table, options, "y", Y)
        return (x, y) if x and y else None

    def read(self, table: Table, columns: tuple[Column, Column], options: ImportOptions) -> Floats:
        """(rows, 2), in metres; NaN where `--missing-position` says that it is unknown."""
        xy = np.column_stack([table.numbers(column.name, required=True) for column in columns])
        is_known = ~is_missing_position(xy, options)
        if not is_known.any():
            raise InputError(f"{table.name}: --missing-position leaves no row.")
        too_far = is_known & (np.abs(xy) * options.position_scale > _FARTHEST_M).any(axis=1)
        if too_far.any():
            raise InputError(f"{table.line(too_far.argmax())}: no place is so far. Mend the row.")
        xy *= [column.scale(options.position_scale) for column in columns]
        xy = xy[:, ::-1] if options.swap_xy else xy
        xy[is_known] = self._in_metres(xy[is_known], columns, table.name, options)
        xy[~is_known] = np.nan
        return xy

    def _in_metres(
        self, scaled: Floats, columns: tuple[Column, Column], name: str, options: ImportOptions
    ) -> Floats:
        x, y = columns
        if x.name in LATITUDE and y.name in LONGITUDE:
            degrees = scaled[:, ::-1]
        elif options.degrees or (x.name in LONGITUDE and y.name in LATITUDE):
            degrees = scaled
        else:
            degrees = None
        if degrees is not None and (options.degrees or self._are_degrees(degrees)):
            return self.project(degrees, name)
        self._has_metres = True
        if degrees is not None and not could_be_degrees(degrees) and options.position_scale == 1:
            self._notes.add(_not_degrees_note(degrees))
        return scaled

    def project(self, lon_lat_deg: Floats, name: str) -> Floats:
        """(rows, 2): metres east and north of the south-west corner of the first table."""
        if not could_be_degrees(np.nan_to_num(lon_lat_deg)):
            raise InputError(
                f"{name}: the positions are not all longitudes and latitudes. "
                "Check that --x names the longitude, and that every table is in degrees."
            )
        origin_deg = lon_lat_deg.min(axis=0) if self.origin_deg is None else self.origin_deg
        self.origin_deg = origin_deg
        xy = local_metres(lon_lat_deg, origin_deg)
        return np.nan_to_num(xy, nan=np.nan, posinf=_FARTHEST_M, neginf=-_FARTHEST_M)

    def _are_degrees(self, values: Floats) -> bool:
        """Columns named longitude and latitude often hold metres, which span far more."""
        if self.origin_deg is not None or self._has_metres:
            return self.origin_deg is not None
        low, high = np.percentile(values, [10, 90], axis=0, method="nearest")
        is_fractional = (values != values.round(2)).any()
        return could_be_degrees(values) and is_fractional and (high - low).max() < LEAST_EXTENT_M


def is_missing_position(xy: Floats, options: ImportOptions) -> Bools:
    """(rows,): where both numbers of (rows, 2), as they are written, mean "unknown"."""
    return (xy[:, 0] == xy[:, 1]) & np.isin(xy[:, 0], options.missing_position)


def _not_degrees_note(xy: Floats) -> str:
    """Web Mercator stretches the ground by cosh(y / R), which is 1 / cos(latitude)."""
    note = "The longitudes and latitudes are not degrees, so they are taken as metres."
    scale = 1 / np.cosh(np.median(xy[:, 1]) / _MERCATOR_RADIUS_M)
    if scale > _LEAST_TELLING_SCALE:
        return note
    return (
        f"{note} If they are Web Mercator units, in which papers often report errors, "
        f"--position-scale {scale:.3f} gives metres on the ground."
    )
