"""The plan on a level's page: the anchors and their tapes, over the client's drawing."""

from typing import NamedTuple

import numpy as np
from markupsafe import Markup

from ....sim.base.arrays import Floats
from ....sim.recording.site import Site
from ....sim.site.floor import Floor
from ..plan.layers import INK, site_plan
from ..plan.shapes import Dots, Labels, Layer, Lines, Symbols
from ..plan.svg import UNITS_PER_PIXEL, plan_svg
from ..plan.view_box import ViewBox
from .sheets import Fitting, Sheet

_DRAWING_COLOUR = "#7d848e"
_KEEP_OUT_COLOUR = "#0072B2"
_TAPE_COLOUR = "#c22a00"
_WALL_OVER_BACKDROP_PX = 0.5  # the client's own walls are to be seen, and so are those typed since

# For setting texts clear of each other, in pixels of the plan.
_LETTER_WIDTH_PX = 7
_LINE_HEIGHT_PX = 13
_SYMBOL_RADIUS_PX = 8
_NAME_DIRECTIONS = np.array([(1, 1), (-1, 1), (1, -1), (-1, -1), (0, 1), (0, -1), (1, 0), (-1, 0)])


class SheetPlan(NamedTuple):
    """The parts of an `<svg>`.

    Attributes:
        box: Its view box.
        scan_box: The left, top, width and height of any picture beneath, in the box's units.
        content: Its elements.
    """

    box: ViewBox
    scan_box: list[int]
    content: Markup


def sheet_plan(sheet: Sheet, site: Site, level: int) -> SheetPlan:
    """The plan of a sheet, whose level has this index in the placed site."""
    assert sheet.level.floor
    anchor_xy = np.reshape([fitting.xy for fitting in sheet.fittings], (-1, 2))
    box = ViewBox.around(np.array(sheet.level.floor.spec.outline), anchor_xy)
    pixel_m = UNITS_PER_PIXEL / box.units_per_m
    drawing, scan, _ = sheet.backdrop

    layers: list[Layer] = []
    if drawing:
        layers.append(Lines(_lines_in_view(drawing.lines_m, box), _DRAWING_COLOUR, width_px=0.6))
    *below, anchors = site_plan(site, [level], names=True)
    assert isinstance(anchors, Symbols)
    for layer in below:
        is_over_backdrop = isinstance(layer, Lines) and (drawing or scan)
        layers.append(
            layer._replace(width_px=_WALL_OVER_BACKDROP_PX) if is_over_backdrop else layer
        )
    layers += _keep_out_layers(sheet.level.floor)
    layers += _tape_layers(sheet.fittings)
    texts = [layer for layer in layers if isinstance(layer, Labels)]
    layers.append(anchors._replace(show_names=False))
    layers.append(_anchor_names(sheet.fittings, texts, box, pixel_m))

    scan_box = []
    if scan:
        scan_box = [*box.points(scan.top_left_m).tolist(), *box.lengths(scan.size_m).tolist()]
    return SheetPlan(box, scan_box, plan_svg(layers, box))


def _lines_in_view(lines_m: Floats, box: ViewBox) -> Floats:
    """Those of (segments, 2, 2) that do not lie wholly to one side of the box."""
    ends = box.points(lines_m)
    is_aside = (ends.max(axis=1) < 0) | (ends.min(axis=1) > (box.width, box.height))
    return lines_m[~is_aside.any(axis=1)]


def _keep_out_layers(floor: Floor) -> list[Layer]:
    rings = [np.array(zone.exterior.coords) for zone in floor.keep_out]
    tops = np.reshape([(zone.centroid.x, zone.bounds[3]) for zone in floor.keep_out], (-1, 2))
    return [
        Lines(rings, _KEEP_OUT_COLOUR, width_px=1, dashes_px=(4, 3)),
        Labels("room", tops, ["no anchors"] * len(tops), _KEEP_OUT_COLOUR),
    ]


def _tape_layers(fittings: list[Fitting]) -> list[Layer]:
    """Their lengths are in the table alone, where no line can run through a number."""
    tapes = [tape for fitting in fittings for tape in fitting.tapes if tape.length_m]
    ends = np.reshape([(tape.start, tape.end) for tape in tapes], (-1, 2, 2))
    return [Lines(ends, _TAPE_COLOUR, width_px=1.3), Dots(ends[:, 1], _TAPE_COLOUR, diameter_px=5)]


def _anchor_names(
    fittings: list[Fitting], texts: list[Labels], box: ViewBox, pixel_m: float
) -> Labels:
    """Each name beside its anchor, on the page, covering least, and best on its side of a wall."""
    symbol_m = np.full(2, _SYMBOL_RADIUS_PX * pixel_m)
    taken = [(fitting.xy, symbol_m) for fitting in fittings]
    for labels in texts:
        for xy, text in zip(labels.xy, labels.texts, strict=True):
            taken.append((xy, _half_size_m(text, pixel_m)))
    page_m = np.array([box.width, box.height]) / box.units_per_m
    middle_m = box.origin_m + page_m * (1, -1) / 2

    places = []
    for fitting in fittings:
        half_m = _half_size_m(fitting.name, pixel_m)
        options = fitting.xy + _NAME_DIRECTIONS * (half_m + symbol_m / 2)
        centres, halves = map(np.array, zip(*taken, strict=True))
        overlap_m = np.clip(half_m + halves - np.abs(options[:, None] - centres), 0, 2 * half_m)
        is_cut_off = (np.abs(options - middle_m) + half_m > page_m / 2).any(axis=1)
        own_walls = [tape.direction for tape in fitting.tapes if not tape.length_m]
        towards_walls = (_NAME_DIRECTIONS @ np.reshape(own_walls, (-1, 2)).T).sum(axis=1)
        best = np.lexsort((towards_walls, overlap_m.prod(axis=2).sum(axis=1), is_cut_off))[0]
        places.append(options[best])
        taken.append((options[best], half_m))
    names = [fitting.name for fitting in fittings]
    return Labels("name", np.reshape(places, (-1, 2)), names, INK)


def _half_size_m(text: str, pixel_m: float) -> Floats:
    return np.array([len(text) * _LETTER_WIDTH_PX, _LINE_HEIGHT_PX]) * pixel_m / 2
