"""Angles as people write them, in degrees anticlockwise from +x."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from ...sim.base.angles import wrap_deg
from ...sim.base.arrays import Floats
from ...sim.base.errors import InputError
from ...sim.base.tables import name_key
from ...sim.recording.columns import DEGREES
from ...sim.recording.kinds import AZIMUTH
from ...sim.recording.notes import list_names
from ...sim.recording.scan_table import ScanTable, line_of
from ...sim.recording.sparse_rows import table_of_entries
from .options import ImportOptions


def degrees_per_unit(options: ImportOptions, angle: str, stated: float | None) -> float:
    """Of "azimuth", "heading" or "facing", given the scale that its columns' names state."""
    return DEGREES["rad"] if angle in options.radians else stated or 1.0


def on_plan_deg(angle_deg: Floats, zero: str, options: ImportOptions) -> Floats:
    """Angles that count from this zero, anticlockwise from +x or from their anchor's boresight."""
    if zero in ("x", "boresight"):
        return angle_deg
    sign = -1 if zero in ("north", "boresight-clockwise") else 1
    return _turned_deg(sign * angle_deg, options.north_deg if zero.startswith("north") else 0.0)


def from_boresights(
    scans: ScanTable, anchors: Sequence[pl.DataFrame], options: ImportOptions
) -> ScanTable:
    """The scans with each anchor's facing added to its azimuths, if they count from that.

    Args:
        scans: Of the survey or of the test.
        anchors: Tables as `read_anchor_table` gives. The first to give a facing counts.
        options: Those of these scans.

    Raises:
        InputError: If an anchor that gives azimuths has no facing.
    """
    if not options.azimuth_from.startswith("boresight") or AZIMUTH not in scans.by_kind:
        return scans
    known = {
        name_key(name): facing_deg
        for table in reversed(anchors)
        if "facing_deg" in table.columns
        for name, facing_deg in table.select("anchor", "facing_deg").drop_nans().rows()
    }
    facing_deg = np.array([known.get(name_key(name), np.nan) for name in scans.anchors])
    heard = scans.heard_values(AZIMUTH)
    is_unknown = np.isnan(facing_deg) & (scans.heard_per_anchor(AZIMUTH) > 0)
    if is_unknown.any():
        raise InputError(
            f"{line_of(scans.index, 0)}: the azimuths count from boresights, but nothing says "
            f"which way {list_names(np.array(scans.anchors)[is_unknown])} face. Give --anchors a "
            "column facing_deg."
        )
    azimuth_deg = _turned_deg(heard.values, facing_deg[heard.columns]).round(AZIMUTH.decimals)
    table = table_of_entries(heard.shape, heard.rows, heard.columns, azimuth_deg.astype(np.float32))
    return scans.with_values({AZIMUTH: table})


def _turned_deg(angle_deg: Floats, by_deg: Floats | float) -> Floats:
    """A code such as 999 stays as it is, so that the checks still find it."""
    is_angle = np.abs(angle_deg) < AZIMUTH.plausible[1]
    return np.where(is_angle, wrap_deg(angle_deg + by_deg), np.abs(angle_deg))
