"""GeoJSON plans: one level's features, each taken for what its properties say that it is."""

import json
import re
from collections import Counter, defaultdict
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import shapely
from pydantic import ValidationError
from shapely.errors import ShapelyError
from shapely.geometry import shape

from ...sim.data.text import decode
from ...sim.errors import InputError, check_limit
from ...sim.plan.geojson import from_geojson
from ...sim.plan.spec import DoorSpec, FloorSpec, ObstacleSpec, Surface
from ...sim.settings import Settings
from ..problems import problems
from .drawing import Drawing, Shape, as_lines, grown, largest, polygons_of, segments_of
from .layers import chosen, listing, material_in, obvious
from .spec import Doubt, PlanSpec
from .units import could_be_degrees, degrees_of_mercator, metres_per_degree, metres_per_unit
from .walls import check_complexity

MAX_FEATURES = 100_000
MAX_BRACKETS = 1_000_000
_MOST_DEGREES = 0.2  # no floor is this small in metres, or this large in degrees
_KIND_KEYS = ("kind", "indoor", "type", "feature_type", "category", "role", "class", "layer")
_KINDS = {
    word: kind
    for kind, words in {
        "outline": "outline level floor footprint building boundary",
        "wall": "wall partition window",
        "door": "door opening entrance",
        "room": "room unit space office",
        "area": "area corridor hallway walkway",
        "obstacle": "obstacle column pillar furniture fixture rack",
    }.items()
    for word in words.split()
}
_MALFORMED = (ShapelyError, ValueError, TypeError, LookupError, AttributeError, ArithmeticError)


class _Feature(NamedTuple):
    place: str
    geometry: Any
    tags: dict[str, Any]


def read_geojson(spec: PlanSpec, *content: bytes) -> Drawing | FloorSpec:
    document = _parsed(content[0], spec.plan)
    entries = document.get("features", [document])
    if not isinstance(entries, list):
        raise InputError(f'{spec.plan}: "features" is not a list. Export the file again.')
    check_limit(len(entries), MAX_FEATURES, f"features in {spec.plan}", "Export one floor.")
    features = [_feature(entry, f"{spec.plan}: feature {i + 1}") for i, entry in enumerate(entries)]
    features = [feature for feature in features if not feature.geometry.is_empty]
    if not features:
        raise InputError(f"{spec.plan}: there are no shapes in it. Export the floor's features.")
    everything = shapely.get_coordinates([feature.geometry for feature in features])
    if (own := _our_own(entries, spec)) and np.ptp(own.outline, axis=0).max() > _MOST_DEGREES:
        return own
    features = _on_layers(_on_level(features, spec), spec)
    if any("indoor" in feature.tags for feature in features):  # a map, with streets and benches
        features = [feature for feature in features if _kind(feature)] or features
    is_mercator = bool(re.search("3857|900913", str(document.get("crs"))))
    return _drawn(_in_metres(features, everything, is_mercator, spec), spec)


def _parsed(raw: bytes, name: str) -> dict[str, Any]:
    brackets = raw.count(b"[") + raw.count(b"{")  # parsed, each takes a hundred bytes
    check_limit(brackets, MAX_BRACKETS, f"corners and objects in {name}", "Export one floor.")
    text = decode(raw, Path(name))
    try:
        document = json.loads(text)
    except (ValueError, RecursionError) as error:
        line, cause = getattr(error, "lineno", 1), getattr(error, "msg", "too deep or too long")
        raise InputError(f"{name}:{line}: not valid JSON: {cause}. Export it again.") from error
    if not (isinstance(document, dict) and ("type" in document or "features" in document)):
        raise InputError(f"{name}: not GeoJSON. Export the plan as a FeatureCollection.")
    return document


def _feature(entry: Any, place: str) -> _Feature:
    try:
        given = entry.get("geometry", entry)
        geometry = shapely.force_2d(shape(given)) if given else shapely.Point()
        tags = entry.get("properties") or {}
        nested = tags["tags"] if isinstance(tags.get("tags"), dict) else {}  # as Overpass gives
        tags = {k.lower(): v for k, v in (tags | nested).items() if v is not None and v != ""}
    except (*_MALFORMED, RecursionError) as error:
        cause = str(error).partition("\n")[0][:100].rstrip(".")
        cause = f"it lacks {cause}" if isinstance(error, KeyError) else cause
        raise InputError(f"{place} is not valid GeoJSON ({cause}). Mend or remove it.") from error
    if not (np.abs(shapely.get_coordinates(geometry)) < 1e15).all():
        raise InputError(
            f"{place} has a coordinate that is not a usable number. Mend or remove it."
        )
    return _Feature(place, geometry, tags)


def _our_own(entries: list[Any], spec: PlanSpec) -> FloorSpec | None:
    """A recording's `floor.geojson` is a floor already, and is taken as it is."""
    if spec.unit in (None, "m") and not spec.layers:
        with suppress(*_MALFORMED):
            if list(entries[0]["properties"]) == ["kind", "material"]:
                return from_geojson(entries)
    return None


def _on_level(features: list[_Feature], spec: PlanSpec) -> list[_Feature]:
    levels = [_levels(feature.tags) for feature in features]
    counts = Counter(level for some in levels for level in some)
    if spec.level is None:
        if len(counts) > 1:
            cause = f"{spec.plan} has {len(counts)} levels: {listing(counts)}."
            raise Doubt(cause, "level", counts.most_common(1)[0][0])
        return features
    wanted = _level_name(spec.level)
    if wanted not in counts:
        hint = f"It has {listing(counts)}." if counts else "It has none: remove the key."
        raise InputError(f'{spec.plan} has no level "{spec.level}". {hint}', ("level",))
    return [
        feature
        for feature, some in zip(features, levels, strict=True)
        if wanted in some or (not some and _kind(feature) not in ("room", "area"))
    ]


def _levels(tags: dict[str, Any]) -> list[str]:
    """OpenStreetMap writes `0;1` or `0-2` for what spans levels."""
    levels = []
    for given in (
        tags.get("level", tags.get("floor", tags.get("level_id"))),
        tags.get("repeat_on"),
    ):
        words = given if isinstance(given, list) else [] if given is None else str(given).split(";")
        for word in words:
            span = re.fullmatch(r"(-?\d{1,2})-(-?\d{1,2})", str(word).strip())
            levels += range(int(span[1]), int(span[2]) + 1) if span else [word]
    return list(dict.fromkeys(map(_level_name, levels)))


def _level_name(level: Any) -> str:
    return str(level).strip().casefold().removesuffix(".0")


def _on_layers(features: list[_Feature], spec: PlanSpec) -> list[_Feature]:
    """A feature's layer is its `layer` property, or else its kind."""
    names = [str(f.tags.get("layer", _kind(f) or "0")) for f in features]
    if spec.layers:
        materials = chosen(spec, dict.fromkeys(names))
    else:
        # A converted drawing has named layers; in OpenStreetMap, a layer is a number.
        unexplained = (n for n, f in zip(names, features, strict=True) if not _kind(f))
        if all(re.fullmatch(r"-?\d+", name) for name in unexplained):
            return features
        materials = obvious(spec, Counter(names))
    kept = []
    for name, feature in zip(names, features, strict=True):
        if name in materials:
            stated = {} if materials[name] == "unknown" else {"material": materials[name]}
            kind = {"kind": _kind(feature) or "wall"}
            kept.append(feature._replace(tags=feature.tags | stated | kind))
        elif _kind(feature) in ("outline", "door"):
            kept.append(feature)
    return kept


def _kind(feature: _Feature) -> str | None:
    tags = feature.tags
    for key in _KIND_KEYS:
        if kind := _KINDS.get(str(tags.get(key)).strip().lower().removesuffix("s")):
            return kind
    if "door" in tags or "entrance" in tags:
        return "door" if shapely.area(feature.geometry) == 0 else None
    if tags.get("barrier") == "wall":
        return "wall"
    return "room" if "room" in tags else "outline" if "building" in tags else None


def _in_metres(
    features: list[_Feature], everything: np.ndarray, is_mercator: bool, spec: PlanSpec
) -> list[_Feature]:
    """Degrees count from the south-west corner of the whole file, so that its levels line up."""
    shapes = np.array([feature.geometry for feature in features], object)
    if is_mercator and not spec.unit:
        shapes = shapely.transform(shapes, degrees_of_mercator)
        everything = degrees_of_mercator(everything)
    xy = shapely.get_coordinates(shapes)
    is_small = could_be_degrees(xy) and np.ptp(xy, axis=0).max() < _MOST_DEGREES
    if spec.unit == "deg" or (is_small and not spec.unit):
        if not could_be_degrees(everything):
            cause = f"{spec.plan} has coordinates that are not a longitude and then a latitude."
            raise Doubt(cause, "unit", "m")
        origin, scale = everything.min(axis=0), metres_per_degree(xy[:, 1].mean())
        metres_per_unit((xy - origin) * scale, spec.model_copy(update={"unit": "m"}), None)
    else:
        origin, scale = 0, metres_per_unit(xy, spec, 1.0)
    shapes = shapely.transform(shapes, lambda xy: (xy - origin) * scale)
    return [f._replace(geometry=moved) for f, moved in zip(features, shapes, strict=True)]


def _drawn(features: list[_Feature], spec: PlanSpec) -> Drawing:
    try:  # before any polygon is mended
        check_complexity(np.concatenate([_sides(feature.geometry) for feature in features]))
    except InputError as error:
        raise InputError(f"{spec.plan}: {error}") from None
    drawing, outline = Drawing(), _outline(features)
    walls, implied, buildings = defaultdict(list), defaultdict(list), []
    for feature in features:
        kind, sides, areas = _kind(feature), _sides(feature.geometry), _areas(feature)
        if feature is outline:
            material = _surface(feature).material
            keys = {} if material == "unknown" else {"outline_material": material}
            drawing.outline = Shape(largest(areas), keys)
        elif kind == "door":
            drawing.doors.append(_door(feature))
        elif kind == "obstacle":
            keys = _keys(feature, ObstacleSpec, outline=[(0, 0)] * 3)
            drawing.obstacles += [Shape(area, keys) for area in areas]
        elif kind == "outline":
            buildings += areas
        elif kind == "wall" or (kind is None and _is_slender(areas, spec)):
            walls[_surface(feature)].append(sides)
        else:
            name = _name(feature.tags.get("name", feature.tags.get("ref", kind or "room")))
            drawing.rooms += [Shape(area, {"name": name or "room"}) for area in areas]
            drawing.areas += areas
            if kind != "area":
                implied[_surface(feature), "indoor" in feature.tags].append(sides)
    drawing.areas = drawing.areas or buildings  # beside rooms, they may be the neighbours
    # Beside drawn walls a room only names an area, except by OpenStreetMap's convention.
    has_walls = any(len(sides) for some in walls.values() for sides in some)
    for (surface, by_convention), sides in implied.items():
        if by_convention or not has_walls:
            walls[surface] += sides
            drawing.walls_implied = True
    for surface, sides in walls.items():
        if len(ends := np.concatenate(sides)):
            drawing.lines[surface] = shapely.multilinestrings(as_lines(ends))
    return drawing


def _outline(features: list[_Feature]) -> _Feature | None:
    """The polygon that holds nearly all else, preferably one that says it is the outline."""
    inner = [f.geometry for f in features if _kind(f) != "outline" and f.geometry.length]
    corners = shapely.get_coordinates(inner)
    for kind in ("outline", None):
        candidates = [f for f in features if _kind(f) == kind and f.geometry.area > 0]
        for feature in sorted(candidates, key=lambda f: -f.geometry.area)[:10]:
            if not (area := largest(_areas(feature))).is_empty:
                held = shapely.intersects_xy(grown(area, 0.5), *corners.T)
                if held.sum() >= (0.9 if kind else 1) * len(held):
                    return feature
    return None


def _sides(geometry: Any) -> np.ndarray:
    parts = shapely.get_parts(shapely.get_parts(geometry))
    return segments_of([*shapely.get_rings(parts), *parts[shapely.get_dimensions(parts) == 1]])[0]


def _areas(feature: _Feature) -> list[Any]:
    geometry = feature.geometry
    if geometry.geom_type == "LineString" and _kind(feature) not in (None, "wall"):
        geometry = shapely.Polygon(geometry.coords) if len(geometry.coords) > 3 else geometry
    return list(polygons_of(shapely.make_valid(geometry)))


def _is_slender(areas: list[Any], spec: PlanSpec) -> bool:
    return all(grown(area, -spec.max_thickness_m / 2).is_empty for area in areas)


def _door(feature: _Feature) -> Shape:
    keys = _keys(feature, DoorSpec, at=(0, 0))
    if span_m := 2 * shapely.minimum_bounding_radius(feature.geometry):
        keys.setdefault("width_m", round(float(np.clip(span_m, 0.1, 100)), 3))
    elif width := re.fullmatch(r"(\d{1,2}(\.\d+)?) ?m?", str(feature.tags.get("width"))):
        keys.setdefault("width_m", max(float(width[1]), 0.1))
    return Shape(feature.geometry.centroid, keys)


def _surface(feature: _Feature) -> Surface:
    return Surface(**_keys(feature, Surface))


def _keys(feature: _Feature, model: type[Settings], **shape: Any) -> dict[str, Any]:
    """The properties that are also keys of the floor's entry, checked as those are."""
    keys = {k: v for k, v in feature.tags.items() if k in model.model_fields and k not in shape}
    named = keys.pop("material", feature.tags.get("layer", ""))
    if (material := material_in(str(named))) != "unknown":
        keys["material"] = material
    try:
        return model(**keys, **shape).model_dump(include=set(keys))
    except ValidationError as error:
        key, text = problems(error, model)[0]
        raise InputError(f"{feature.place}: {key[0]}: {text}") from None


def _name(given: Any) -> str:
    return "".join(filter(str.isprintable, " ".join(str(given)[:80].split()))).strip()
