"""What the client gave of a level, on which its page is drawn."""

from dataclasses import replace
from io import BytesIO
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image

from ....scenarios.plans.drawing import Drawing
from ....scenarios.plans.files import MAX_PLAN_MB
from ....sim.base.arrays import Floats
from ....sim.base.errors import InputError
from ....sim.base.text import read_bytes
from ....sim.site.floor import Floor
from ....sim.site.spec import UnderlaySpec
from ..plan.underlay_files import open_sheet, trace_drawing
from ..report.pictures import data_uri

_MARGIN = 0.15  # of a picture that is kept round the floor, as a share of the floor's length
_LONGEST_SIDE_PX = 2200  # 300 dots an inch across A4
_JPEG_QUALITY = 85


class Scan(NamedTuple):
    """A picture of a floor.

    Attributes:
        uri: Its data.
        top_left_m: (2,) Where that corner lies on the floor.
        size_m: (2,) Its width and depth.
    """

    uri: str
    top_left_m: Floats
    size_m: Floats


class Backdrop(NamedTuple):
    """A CAD drawing, a picture, or neither.

    Attributes:
        drawing: The floor's plan, or else its underlay, if that is a DXF file.
        scan: Its underlay, if that is a picture or a PDF.
        note: Why the underlay is not shown, if it is not.
    """

    drawing: Drawing | None = None
    scan: Scan | None = None
    note: str = ""


def backdrop_of(floor: Floor, plan: Drawing | None) -> Backdrop:
    """The drawing that the floor was read from, or else its underlay.

    An underlay that cannot be read gives a note, since a placement must not be lost for it.
    """
    underlay = floor.spec.underlay
    if plan or not underlay:
        return Backdrop(plan)
    try:
        if Path(underlay.file).suffix.lower() == ".dxf":
            return Backdrop(_fit_drawing(underlay))
        return Backdrop(scan=_crop_scan(underlay, floor))
    except InputError as error:
        return Backdrop(note=f"The underlay is not shown. {error}")


def _fit_drawing(underlay: UnderlaySpec) -> Drawing:
    """The drawing, scaled and moved to where the underlay lies."""
    drawing, _ = trace_drawing(Path(underlay.file))
    ends_m = drawing.lines_m.reshape(-1, 2)
    if not len(ends_m) or not np.ptp(ends_m[:, 0]):
        raise InputError(f"{drawing.path.name} shows no plan.")
    corner_m = ends_m.min(axis=0)
    scale = underlay.width_m / np.ptp(ends_m[:, 0])
    return replace(
        drawing,
        metres_per_unit=drawing.metres_per_unit * scale,
        origin=tuple(drawing.to_drawing(corner_m - np.divide(underlay.at, scale))),
        lines_m=(drawing.lines_m - corner_m) * scale + underlay.at,
        labels=[],
    )


def _crop_scan(underlay: UnderlaySpec, floor: Floor) -> Scan:
    """The part of the picture round the floor, so that a large sheet stays sharp in print."""
    path = Path(underlay.file)
    picture, _ = open_sheet(read_bytes(path, MAX_PLAN_MB), path.name, underlay.page)
    pixel_m = underlay.width_m / picture.width
    step_m = pixel_m * np.array([1, -1])
    top_left_m = np.add(underlay.at, (0, picture.height * pixel_m))
    bounds_px = (np.reshape(floor.outline.bounds, (2, 2)) - top_left_m) / step_m
    margin_px = _MARGIN * np.ptp(bounds_px, axis=0).max()
    first_px = np.clip(np.floor(bounds_px.min(axis=0) - margin_px), 0, picture.size)
    stop_px = np.clip(np.ceil(bounds_px.max(axis=0) + margin_px), 0, picture.size)
    if (stop_px <= first_px).any():
        raise InputError(f"{path.name} does not lie under the floor. Move it in the editor.")

    part = picture.crop((*first_px, *stop_px)).convert("RGBA")
    part.thumbnail((_LONGEST_SIDE_PX, _LONGEST_SIDE_PX))
    on_paper = Image.alpha_composite(Image.new("RGBA", part.size, "white"), part).convert("RGB")
    jpeg = BytesIO()
    on_paper.save(jpeg, "jpeg", quality=_JPEG_QUALITY)
    uri = data_uri(jpeg.getvalue(), "jpeg")
    return Scan(uri, top_left_m + first_px * step_m, (stop_px - first_px) * pixel_m)
