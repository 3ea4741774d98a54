"""A level's anchors as a DXF file that lies over the client's drawing."""

from pathlib import Path

import numpy as np
from ezdxf.colors import RED
from ezdxf.filemanagement import new
from ezdxf.units import M

from .sheets import Fitting, Sheet

LAYER = "FLOORWAVE-ANCHORS"
"""The layer that holds everything."""

_VERSION = "R2010"  # its text is UTF-8
_RADIUS_M = 0.15
_POINTER_M = 0.5
_TEXT_HEIGHT_M = 0.2
_TEXT_OFFSET_M = 0.2
_VIEW_MARGIN = 1.2


def write_cad_layer(sheet: Sheet, path: Path) -> None:
    """Writes a point, a circle and a text for each anchor, and a line for its direction.

    The header states the unit that the drawing's does, even a wrong one, so that a CAD program
    inserts the one into the other without scaling it.
    """
    drawing = sheet.backdrop.drawing
    units_per_m = 1 / drawing.metres_per_unit if drawing else 1.0
    document = new(_VERSION, units=drawing.unit_code if drawing else M)
    document.layers.add(LAYER, color=RED)
    space = document.modelspace()
    on_layer = {"layer": LAYER}
    for fitting in sheet.fittings:
        centre = sheet.in_plan(fitting.xy)
        space.add_point(centre, on_layer)
        space.add_circle(centre, _RADIUS_M * units_per_m, on_layer)
        text = space.add_text(_caption(fitting), height=_TEXT_HEIGHT_M * units_per_m)
        text.dxf.layer = LAYER
        text.set_placement(sheet.in_plan(fitting.xy + _TEXT_OFFSET_M))
        if fitting.facing_deg is not None:
            facing_rad = np.radians(fitting.facing_deg)
            tip = fitting.xy + _POINTER_M * np.array([np.cos(facing_rad), np.sin(facing_rad)])
            space.add_line(centre, sheet.in_plan(tip), on_layer)

    assert sheet.level.floor
    corners = sheet.in_plan(np.reshape(sheet.level.floor.outline.bounds, (2, 2)))
    document.set_modelspace_vport(
        _VIEW_MARGIN * np.ptp(corners, axis=0).max(), corners.mean(axis=0)
    )
    document.saveas(path)


def _caption(fitting: Fitting) -> str:
    """In a DXF text, "^", "%%" and "\\U+" begin codes."""
    name = fitting.name.replace("^", "^ ").replace("%%", "%%%%%%").replace("\\", "\\U+005C")
    return f"{name} ({fitting.mount}, {fitting.height_m:.2f} m)"
