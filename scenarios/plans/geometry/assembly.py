"""A plan's shapes understood as a floor: its walls, outline, doors, rooms and obstacles."""

from collections import Counter
from typing import Any

import numpy as np
import shapely
from shapely import LineString, Polygon

from ....sim.base.errors import check_limit
from ....sim.site.floor import Floor
from ....sim.site.spaces import standing_room
from ....sim.site.spec import MAX_WALLS, FloorSpec
from ..shapes import Part, PlanReading, PlanShapes
from ..spec import PlanSpec
from ..symbols.openings import Openings, find_openings
from ..symbols.rooms import find_rooms
from ..symbols.strokes import Doorway
from .doors import join_to_walls, missing_doors, snap_to_walls
from .outline import cut_out_pockets, enclosure, is_walled, limit_to_map
from .primitives import as_lines, grow, largest, polygons_of, reading_order, segments_of
from .spaces import Spaces, find_spaces, without_holes
from .walls import find_masonry, thin_walls

Entry = dict[str, Any]

_DECIMALS = 3  # millimetres
_SLIVER_M = 0.1  # half the width of what is left between the outdoors and the outline
_LONGEST_STEM = 90  # of a name, which leaves room for a number


def assemble(shapes: PlanShapes, spec: PlanSpec) -> tuple[dict[str, Any], PlanReading]:
    """A `floor` block as plain data, and what else was learnt of the plan.

    The block lacks an outline if nothing encloses an area.
    """
    drawing = shapes.drawing
    if drawing:
        openings = find_openings(shapes, drawing, spec.max_thickness_m, spec.read_doors)
    else:
        openings = Openings(find_masonry(shapes, spec.max_thickness_m), [], [])
    walls = thin_walls(openings.masonry)
    wall_entries = [
        {"points": _corners(line), **surface.model_dump(exclude_defaults=True)}
        for surface, some in walls.lines.items()
        for line in shapely.get_parts(some)
    ]
    lines = shapely.get_parts(np.array(list(walls.lines.values()), object))
    segments = as_lines(segments_of(lines))
    obstacles = _area_entries([*shapes.obstacles, *walls.columns])
    count = len(segments) + sum(len(obstacle["outline"]) for obstacle in obstacles)
    check_limit(count, MAX_WALLS, "wall segments", "Choose fewer layers, or crop the plan.")
    marked = [{"at": _corners(at)[0], **keys} for at, keys in snap_to_walls(shapes.doors, segments)]
    drawn, doorways = _drawn_doors(openings.doors, lines, wall_entries)
    block = {
        "outline_material": None,
        "walls": [*wall_entries, *doorways.values()],
        "doors": _number_repeats([*marked, *drawn]),
        "rooms": _number_repeats(_area_entries(shapes.rooms)),
        "obstacles": obstacles,
    }
    lines = np.array([*lines, *(LineString(wall["points"]) for wall in doorways.values())], object)
    reading = PlanReading(drawing, doorways=doorways)

    if shapes.outline and not is_walled(shapes.outline.geometry, segments):
        block |= {"outline_material": "brick", **shapes.outline.keys}
    outline = _round(_find_outline(shapes, lines, segments))
    if outline.is_empty:
        return block, reading

    if not shapes.outline and shapes.mapped_area is None:
        spaces = _find_spaces(outline, lines, walls.columns, openings, shapes)
        if drawing and spec.read_rooms:
            doors = [door.line for door in openings.doors]
            rooms = find_rooms(spaces.indoors, drawing.labels, doors)
            block["rooms"] = _number_repeats(_area_entries(rooms))
        if len(spaces.outdoors):
            outdoors = shapely.union_all(spaces.outdoors)
            reading = reading._replace(outdoors=outdoors, outdoors_is_floor=spec.outdoors)
            if not spec.outdoors:
                outline, ground = _leave_out(outline, outdoors)
                block["obstacles"] = [*obstacles, *ground]
    block |= _outline_keys(outline)

    add_doors = shapes.walls_implied if spec.add_doors is None else spec.add_doors
    if add_doors:
        block["doors"] += missing_doors(Floor(FloorSpec.model_validate(block)))
    if not shapes.outline:
        walkable = standing_room(Floor(FloorSpec.model_validate(block)))
        block |= _outline_keys(_round(cut_out_pockets(outline, walkable)))
    return block, reading


def _find_outline(shapes: PlanShapes, lines: np.ndarray, segments: np.ndarray) -> Polygon:
    if shapes.outline:
        return shapes.outline.geometry
    outline = enclosure(lines, shapes.floor_areas)
    if shapes.mapped_area is None:
        return outline
    return limit_to_map(outline, segments, shapes.mapped_area, shapes.blank_to_frame)


def _find_spaces(
    outline: Polygon, lines: np.ndarray, columns: list[Part], openings: Openings, shapes: PlanShapes
) -> Spaces:
    """A space ends at a wall, a threshold, a column, or the side of an area known to be floor."""
    column_rims = [column.geometry.exterior for column in columns]
    floor_rims = [area.exterior for area in shapes.floor_areas]
    thresholds = join_to_walls(openings.thresholds, np.array([*lines, *column_rims], object))
    limits = np.array([*thresholds, *column_rims, *floor_rims], object)
    return find_spaces(outline, lines, limits)


def _drawn_doors(
    doors: list[Doorway], lines: np.ndarray, walls: list[Entry]
) -> tuple[list[Entry], dict[str, Entry]]:
    """The doors, named from the top left; and by those names, the walls that hold some of them.

    A door is cut into a wall, so one in a gap gets a wall of its own, like the wall next to it.
    """
    doors = sorted(doors, key=lambda door: reading_order(door.line))
    if not len(lines):
        return [], {}
    holders = join_to_walls([door.line for door in doors], lines)
    tree = shapely.STRtree(lines)
    entries = []
    doorways = {}
    for door, holder in zip(doors, holders, strict=True):
        name = f"door {len(entries) + 1}"
        middle = door.line.centroid
        wall = tree.nearest(middle)
        if door.is_in_gap:
            doorways[name] = walls[wall] | {"points": _corners(holder)}
        elif lines[wall].dwithin(middle, door.line.length):
            holder = lines[wall]
        else:  # it lies on a column
            continue
        at = holder.interpolate(holder.project(middle))
        width_m = round(door.line.length, _DECIMALS)
        entries.append({"name": name, "at": _corners(at)[0], "width_m": width_m})
    return entries, doorways


def _leave_out(outline: Polygon, outdoors: Any) -> tuple[Polygon, list[Entry]]:
    """The outline less the outdoors. It must be one piece, so obstacles fill any between buildings.

    Those have no height: nobody walks there, and they block no link.
    """
    indoors = polygons_of(grow(grow(outline.difference(outdoors), -_SLIVER_M), _SLIVER_M))
    if len(indoors) <= 1:
        return _round(largest(indoors)) or outline, []
    ground = [Part(area, {"height_m": 0}) for area in without_holes(outdoors)]
    return outline, _area_entries(ground)


def _outline_keys(outline: Polygon) -> dict[str, Any]:
    outer, *holes = (_corners(ring)[:-1] for ring in shapely.get_rings(outline))
    return {"outline": outer, "holes": holes}


def _area_entries(parts: list[Part]) -> list[dict[str, Any]]:
    """Rooms or obstacles, which have no holes. Those that round to nothing are left out."""
    entries = []
    for part in parts:
        area = _round(Polygon(part.geometry.exterior))
        if area.area:
            entries.append({"outline": _corners(area.exterior)[:-1], **part.keys})
    return entries


def _number_repeats(entries: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Numbers the names that repeat, such as a mall's many "Toilets"."""
    taken = set()
    repeats = Counter()
    for entry in entries:
        if not entry.get("name"):
            continue
        stem = entry["name"][:_LONGEST_STEM]
        while entry["name"].casefold() in taken:
            repeats[stem] += 1
            entry["name"] = f"{stem} {repeats[stem] + 1}"
        taken.add(entry["name"].casefold())
    return entries


def _round(area: Polygon) -> Polygon:
    """To millimetres, and still a valid polygon."""
    return largest(shapely.set_precision(shapely.make_valid(area), 10**-_DECIMALS))


def _corners(geometry: Any) -> list[list[float]]:
    xy = shapely.get_coordinates(geometry).round(_DECIMALS)
    return (xy + 0.0).tolist()  # adding zero turns -0.0 into 0.0
