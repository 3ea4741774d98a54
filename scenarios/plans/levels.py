"""From a scenario that names plans to one that spells out the geometry of every level."""

from collections.abc import Callable, Mapping
from typing import Any

import shapely

from ...sim.base.errors import InputError, KeyPath
from ...sim.site.floor import Floor
from ...sim.site.level_spec import copy_like_floors
from ...sim.site.levels import MAIN_BUILDING, STOREY_HEIGHT_M
from ...sim.site.spaces import standing_room
from ...sim.site.spec import FloorSpec
from .geometry.primitives import largest
from .importing import ImportedFloor, import_floor, read_storeys
from .shapes import ConnectorShape, PlanReading, PlanStoreys

Data = dict[str, Any]

_BLOCK_OF_KIND = {"stairs": "stairs", "lift": "lifts"}
_LANDING_REACH_M = 1.0  # a lift is often drawn as a point, and stairs as a line, on a wall
_DECIMALS = 2


def import_plans(scenario: Data) -> Data:
    """A scenario's data, with geometry in place of each plan that it names.

    A `floor` whose plan has several levels, and that names none, becomes `levels`, with the plan's
    `stairs` and `lifts` after any that are typed.

    Raises:
        InputError: With the scenario's key that is at fault.
    """
    if _names_plan(scenario.get("floor")):
        return _within(("floor",), _import_whole_plan, scenario)
    levels = _within(("levels",), copy_like_floors, scenario.get("levels"))
    if not isinstance(levels, list):
        return scenario
    imported = [
        _within(("levels", index, "floor"), _import_level, level)
        for index, level in enumerate(levels)
    ]
    for index, level in enumerate(levels):
        if _has_plan(level) and level["floor"].get("crop"):
            _check_lined_up(imported, index)
    return scenario | {"levels": imported}


def plan_readings(imported: Data) -> list[PlanReading]:
    """One for each level of a valid scenario that `import_plans` gave; none if it has no plan."""
    levels = imported.get("levels") or [imported]
    floors = [level.get("floor") if isinstance(level, Mapping) else None for level in levels]
    if not any(isinstance(floor, ImportedFloor) for floor in floors):
        return []
    return [
        floor.reading if isinstance(floor, ImportedFloor) else PlanReading() for floor in floors
    ]


def _within(key: KeyPath, step: Callable[[Any], Any], data: Any) -> Any:
    """`step(data)`, whose errors are of keys below this one."""
    try:
        return step(data)
    except InputError as error:
        error.key = (*key, *error.key)
        raise


def _names_plan(floor: Any) -> bool:
    return isinstance(floor, Mapping) and "plan" in floor


def _has_plan(level: Any) -> bool:
    return isinstance(level, Mapping) and _names_plan(level.get("floor"))


def _import_level(level: Any) -> Any:
    """Of a plan with several levels, it reads the one of its own name unless it says which."""
    if not _has_plan(level):
        return level
    return {**level, "floor": import_floor(level["floor"], str(level.get("name")))}


def _import_whole_plan(scenario: Data) -> Data:
    floor = scenario["floor"]
    plan = read_storeys(floor)
    if not plan.numbers or scenario.get("levels"):
        return scenario | {"floor": import_floor(floor)}
    if typed := floor.keys() & (FloorSpec.model_fields.keys() - {"outline_material"}):
        raise InputError(
            f"the plan has the levels {', '.join(plan.numbers)}, and this could be on any. List "
            "them under levels, each with this plan, or choose one with level.",
            (min(typed),),
        )
    floors = {name: import_floor(floor, name) for name in plan.numbers}
    levels = [
        {"name": name, "elevation_m": number * STOREY_HEIGHT_M, "floor": floors[name]}
        for name, number in plan.numbers.items()
    ]
    whole = scenario | {"floor": None, "levels": levels}
    for kind, entry in _connectors(plan, floors):
        earlier = whole.get(_BLOCK_OF_KIND[kind]) or []
        if isinstance(earlier, list):
            whole[_BLOCK_OF_KIND[kind]] = [*earlier, entry]
    return whole


def _connectors(plan: PlanStoreys, floors: Mapping[str, Data]) -> list[tuple[str, Data]]:
    """Each staircase and lift that has a place to stand on two levels or more."""
    if not plan.connectors:
        return []
    room = {name: standing_room(Floor(FloorSpec(**floor))) for name, floor in floors.items()}
    entries = []
    for shaft in _join_shafts(plan.connectors):
        landing = shaft.geometry.buffer(_LANDING_REACH_M)
        served = []
        for name in plan.numbers:
            common = landing.intersection(room[name]) if name in shaft.levels else shapely.Polygon()
            if common.area:
                landing = common
                served.append(name)
        if len(served) > 1:
            inside = largest(landing.intersection(shaft.geometry))
            at = (inside if inside.area else largest(landing)).representative_point()
            xy = [round(at.x, _DECIMALS), round(at.y, _DECIMALS)]
            entries.append((shaft.kind, {"at": xy, "levels": served}))
    return entries


def _join_shafts(shapes: list[ConnectorShape]) -> list[ConnectorShape]:
    """Some plans draw a staircase once, and others once on each of its levels."""
    from scipy.cluster.hierarchy import DisjointSet

    geometries = shapely.make_valid([shape.geometry for shape in shapes])
    groups = DisjointSet(range(len(shapes)))
    for one, other in shapely.STRtree(geometries).query(geometries, "intersects").T.tolist():
        if shapes[one].kind == shapes[other].kind:
            groups.merge(one, other)
    return [
        ConnectorShape(
            kind=shapes[min(group)].kind,
            geometry=shapely.union_all(geometries[sorted(group)]),
            levels=[name for index in group for name in shapes[index].levels],
        )
        for group in groups.subsets()
    ]


def _check_lined_up(levels: list[Any], index: int) -> None:
    """Storeys that are drawn side by side must end up above each other."""
    building = levels[index].get("building", MAIN_BUILDING)
    others = [
        level
        for level in levels[:index]
        if isinstance(level, Mapping) and level.get("building", MAIN_BUILDING) == building
    ]
    try:
        own, *earlier = (
            shapely.Polygon(one["floor"]["outline"]) for one in (levels[index], *others)
        )
    except (ValueError, TypeError, LookupError):  # validation words what is wrong with them
        return
    if earlier and not any(own.envelope.intersection(other.envelope).area for other in earlier):
        raise InputError(
            "this level lies above no earlier one of its building. Set its origin to the point of "
            "the drawing that is above theirs.",
            ("levels", index, "floor", "origin"),
        )
