"""What was understood of a CAD drawing, over the drawing itself."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import shapely
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from ....scenarios.plans.geometry.spaces import without_holes
from ....scenarios.plans.shapes import PlanReading
from ....scenarios.schema.scenario import Scenario
from ....sim.site.floor import Floor, ends_of
from ..labels import levels_title, literal_text
from ..plan.axes import draw_plan
from ..plan.layers import INK
from ..plan.shapes import Areas, Layer, Lines
from .saving import MOST_PANELS, FigureSpec, floor_aspect

_ORIGINAL_COLOUR = "#8d949e"
_DOOR_COLOUR = "#D55E00"
_OUTLINE_COLOUR = "#0072B2"
_OUTDOORS_COLOUR = "#CC79A7"
_ROOM_COLOURS = colormaps["Set3"]
_ROOM_OPACITY = 0.45
_OUTDOORS_HATCH = "///"
_MARGIN = 0.06  # round the floor, as a share of its length
_WIDTH_IN = 16  # the lines of a drawing are fine
_MOST_NAMES = 300
_NAME_SIZES_PT = (3, 9)
_NAME_SIZE_PT = 60  # if one room took up the whole floor
_MOST_BOLD_WALLS = 1000


def drawing_figures(scenario: Scenario) -> list[FigureSpec]:
    """The figure "drawing", with a panel for each level that has one; or none, if no level has."""
    levels = [index for index, drawing in enumerate(scenario.drawings) if drawing][:MOST_PANELS]
    if not levels:
        return []
    floors = scenario.geometry.floors
    aspect = max(floor_aspect(np.array(floors[index].spec.outline)) for index in levels)
    panels = [partial(_draw_level, scenario, index) for index in levels]
    caption = "The walls, doors and rooms that were read, over the drawing. Axes are in metres."
    return [FigureSpec("drawing", caption, panels, aspect, columns=1, width_in=_WIDTH_IN)]


def _draw_level(scenario: Scenario, level: int, ax: Axes) -> None:
    floor = scenario.geometry.floors[level]
    reading = scenario.plan_readings[level]
    _draw_rooms(ax, floor)
    if reading.outdoors:
        rings = [shapely.get_coordinates(part) for part in without_holes(reading.outdoors)]
        style = {"facecolors": "none", "edgecolors": _OUTDOORS_COLOUR, "linewidths": 0}
        ax.add_collection(PolyCollection(rings, hatch=_OUTDOORS_HATCH, **style))
    draw_plan(ax, _layers(floor, reading))
    low, high = np.reshape(floor.outline.bounds, (2, 2))
    margin_m = _MARGIN * (high - low).max()
    ax.set_xlim(low[0] - margin_m, high[0] + margin_m)
    ax.set_ylim(low[1] - margin_m, high[1] + margin_m)
    ax.set_title(literal_text(levels_title(scenario.geometry, [level])), loc="left")
    keys = _legend_keys(bool(reading.outdoors))
    ax.legend(
        handles=keys, loc="lower right", bbox_to_anchor=(1, 1), ncols=len(keys), frameon=False
    )


def _layers(floor: Floor, reading: PlanReading) -> list[Layer]:
    faces = floor.faces(frozenset(range(len(floor.spec.doors))))
    walls = [face for face in faces if face.door < 0 and face.obstacle < 0]
    doors = [face for face in faces if face.door >= 0]
    columns = [np.array(each.outline) for each in floor.spec.obstacles if each.height_m]
    width_px = 2 if len(walls) <= _MOST_BOLD_WALLS else 0.8
    original = reading.drawing.lines_m if reading.drawing else np.empty((0, 2, 2))
    # As one path with breaks, since Matplotlib spends time on each path.
    breaks = np.full((len(original), 1, 2), np.nan)
    return [
        Lines([np.hstack([original, breaks]).reshape(-1, 2)], _ORIGINAL_COLOUR, width_px=0.6),
        Lines([np.array(floor.outline.exterior.coords)], _OUTLINE_COLOUR, 1.2, dashes_px=(5, 4)),
        Areas(columns, INK, INK, edge_width_px=0.5),
        Lines(ends_of(walls), INK, width_px),
        Lines(ends_of(doors), _DOOR_COLOUR, 2 * width_px),
    ]


def _draw_rooms(ax: Axes, floor: Floor) -> None:
    """The last comes first, since a room that lies within another is listed before it."""
    rooms = list(floor.rooms.items())[::-1]
    colours = _ROOM_COLOURS(np.arange(len(rooms)) % _ROOM_COLOURS.N)
    outlines = [shapely.get_coordinates(area) for _, area in rooms]
    ax.add_collection(PolyCollection(outlines, facecolors=colours, alpha=_ROOM_OPACITY))
    if not 0 < len(rooms) <= _MOST_NAMES:
        return
    size_pt = np.clip(_NAME_SIZE_PT / np.sqrt(len(rooms)), *_NAME_SIZES_PT)
    for name, area in rooms:
        middle = area.centroid if area.contains(area.centroid) else area.representative_point()
        x, y = middle.coords[0]
        ax.text(x, y, literal_text(name), size=size_pt, color=INK, ha="center", va="center")


def _legend_keys(has_outdoors: bool) -> Sequence[Line2D | Patch]:
    keys: list[Line2D | Patch] = [
        Line2D([], [], color=_ORIGINAL_COLOUR, linewidth=0.6, label="drawing"),
        Line2D([], [], color=INK, label="wall"),
        Line2D([], [], color=_DOOR_COLOUR, linewidth=3, label="door"),
        Line2D([], [], color=_OUTLINE_COLOUR, linestyle="dashed", linewidth=1, label="outline"),
        Patch(color=_ROOM_COLOURS(0), alpha=_ROOM_OPACITY, label="room"),
    ]
    if has_outdoors:
        keys.append(
            Patch(fill=False, color=_OUTDOORS_COLOUR, hatch=_OUTDOORS_HATCH, label="outdoors")
        )
    return keys
