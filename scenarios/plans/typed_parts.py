"""Where a scenario types a door, a wall or a room, it takes the place of the one that was read."""

from collections.abc import Mapping
from itertools import count
from typing import Any

import numpy as np
import shapely
from pydantic import ValidationError

from ...sim.site.spec import DoorSpec, FloorSpec

Block = dict[str, Any]

_ON_WALL_M = 0.25  # as near as a door must be typed
_SWING_REACH_M = 1.5  # from the middle of a door to the far side of its swing
_MOST_OVERLAP = 0.25  # of the smaller of two rooms; they may be drawn to different faces of a wall
_ANY_OUTLINE = [(0, 0), (1, 0), (0, 1)]


def give_way(read: Block, typed: Block, doorways: Mapping[str, Block]) -> tuple[Block, Block]:
    """What was read of a drawing and what was typed beside it, without what both of them have.

    Args:
        read: The `floor` block that the drawing gave.
        typed: The keys of `FloorSpec` that the scenario has.
        doorways: By the name of a door that was read, the wall that was added to hold it.
    """
    if not any(typed.get(key) for key in ("walls", "doors", "rooms")):
        return read, typed
    try:
        spec = FloorSpec.model_validate({"outline": _ANY_OUTLINE, **typed})
    except ValidationError:  # it is reported with the rest of the scenario
        return read, typed
    typed_walls = shapely.STRtree([shapely.LineString(wall.points) for wall in spec.walls])
    walls, doors = _without_walled_up(read, doorways, typed_walls)

    lines = [shapely.LineString(wall["points"]) for wall in walls]
    if typed.get("outline_material") and "outline" in typed:
        lines.append(shapely.LinearRing(spec.outline))
    read_walls = shapely.STRtree(lines)
    typed_doors = list(typed.get("doors", []))
    for index, door in enumerate(spec.doors):
        is_placed = _is_on(door.at, read_walls) or _is_on(door.at, typed_walls)
        same = _same_door(door.at, is_placed, doors, doorways)
        if same is None:
            continue
        doors.remove(same)
        if same.get("name") in doorways or not is_placed:  # or a part of the gap would be walled up
            stated = door.model_dump(exclude_unset=True)
            typed_doors[index] = {"width_m": _width_m(same), **stated, "at": same["at"]}

    rooms = _rooms_elsewhere(read["rooms"], [room.outline for room in spec.rooms])
    read = read | {
        "walls": walls,
        "doors": _rename(doors, [door.name for door in spec.doors if door.name]),
        "rooms": _rename(rooms, [room.name for room in spec.rooms]),
    }
    return read, typed | {"doors": typed_doors}


def _without_walled_up(
    read: Block, doorways: Mapping[str, Block], typed_walls: shapely.STRtree
) -> tuple[list[Block], list[Block]]:
    """The walls and doors, less each doorway that a typed wall closes, and its door.

    If `omit` has taken the doorway's own wall away, the typed one holds the door instead.
    """
    walls = {id(wall): wall for wall in read["walls"]}
    doors = []
    for door in read["doors"]:
        holder = id(doorways.get(door.get("name", "")))
        if holder in walls and _is_on(door["at"], typed_walls):
            del walls[holder]
        else:
            doors.append(door)
    return list(walls.values()), doors


def _is_on(at: Any, walls: shapely.STRtree) -> bool:
    return bool(len(walls.query(shapely.Point(at), "dwithin", distance=_ON_WALL_M)))


def _same_door(
    at: Any, is_placed: bool, doors: list[Block], doorways: Mapping[str, Block]
) -> Block | None:
    """The door in whose opening a point lies or, if it is on no wall, in whose swing."""
    if not doors:
        return None
    away_m = np.linalg.norm(np.subtract([door["at"] for door in doors], at), axis=1)
    nearest = doors[away_m.argmin()]
    if not is_placed:
        return nearest if away_m.min() <= _SWING_REACH_M else None
    holder = doorways.get(nearest.get("name", ""))
    if holder and not shapely.LineString(holder["points"]).dwithin(shapely.Point(at), _ON_WALL_M):
        return None
    return nearest if away_m.min() <= _width_m(nearest) / 2 else None


def _width_m(door: Block) -> float:
    """A door that `add_doors` guessed has the usual width, and no name."""
    return DoorSpec(**door).width_m


def _rooms_elsewhere(rooms: list[Block], typed_outlines: list[Any]) -> list[Block]:
    areas = np.array([shapely.Polygon(room["outline"]) for room in rooms], object)
    typed = shapely.make_valid(np.array(list(map(shapely.Polygon, typed_outlines)), object))
    own, other = shapely.STRtree(typed).query(areas, "intersects")
    common_m2 = shapely.area(shapely.intersection(areas[own], typed[other]))
    smaller_m2 = np.minimum(shapely.area(areas[own]), shapely.area(typed[other]))
    replaced = set(own[common_m2 > _MOST_OVERLAP * smaller_m2].tolist())
    return [room for index, room in enumerate(rooms) if index not in replaced]


def _rename(entries: list[Block], typed_names: list[str]) -> list[Block]:
    """Copies, numbered where a name of theirs is typed."""
    typed = {name.casefold() for name in typed_names}
    taken = typed | {entry.get("name", "").casefold() for entry in entries}
    copies = []
    for entry in entries:
        name = entry.get("name", "")
        if name.casefold() in typed:
            number = next(n for n in count(2) if f"{name} {n}".casefold() not in taken)
            name = f"{name} {number}"
            taken.add(name.casefold())
        copies.append(entry | {"name": name} if name else entry)
    return copies
