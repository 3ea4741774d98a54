"""The outline of a floor that has only walls to show for it."""

import numpy as np
import shapely
from shapely import Geometry, Polygon

from .drawing import as_lines, grown, largest, polygons_of, segments_of

_GAPS_M = (2.5, 6, 12, 24)  # a doorway, a garage door, an open side, a street
_HELD = 0.97  # of the walls' length; a fence or a porch's posts may stay outside
_THIN_M = 0.15
_SMALLEST_HOLE_M2 = 0.25
_POCKET_M2 = 1.0


def enclosure(walls: np.ndarray, areas: list[Polygon]) -> Polygon:
    """Bridges ever wider gaps until one area holds the walls; failing that, their convex hull."""
    lines = np.array([*walls, *shapely.get_exterior_ring(np.array(areas, object))], object)
    hull = largest(shapely.convex_hull(shapely.geometrycollections(lines)))
    if hull.is_empty:
        return hull
    pieces = as_lines(segments_of(shapely.segmentize(lines, 1.0))[0])
    xy, lengths_m = shapely.get_coordinates(shapely.centroid(pieces)), shapely.length(pieces)
    for gap_m in _GAPS_M:
        bridged = polygons_of(shapely.union_all(grown(lines, gap_m / 2)))
        filled = largest(shapely.polygons(shapely.get_exterior_ring(bridged)))
        # Shrinking too far and growing back sheds the walls that enclose nothing.
        inner = grown(largest(grown(filled, -gap_m / 2 - _THIN_M)), _THIN_M)
        held = shapely.contains_xy(grown(inner, 2 * _THIN_M), *xy.T)
        if lengths_m[held].sum() >= _HELD * lengths_m.sum():
            area = largest(inner.intersection(hull).simplify(0.005))
            return _without_notches(area, shapely.STRtree(pieces)) if area.area else hull
    return hull


def within(outline: Polygon, mapped: Geometry, least_share: float) -> Polygon:
    """The part of a map inside the outline, or all of it if that would leave too little."""
    whole = largest(mapped)
    inside = largest(grown(largest(grown(whole.intersection(outline), -_THIN_M)), _THIN_M))
    floor = inside if inside.area > least_share * whole.area else whole
    holes = [ring for ring in floor.interiors if Polygon(ring).area >= _SMALLEST_HOLE_M2]
    return Polygon(floor.exterior, holes)


def without_pockets(outline: Polygon, walkable: Geometry) -> Polygon:
    """Cuts out sealed nooks and shafts, in which a walker might otherwise start."""
    spaces = polygons_of(walkable)
    pockets = spaces[shapely.area(spaces) < _POCKET_M2]
    if not 0 < shapely.area(pockets).sum() < 0.05 * shapely.area(walkable):
        return outline
    return largest(outline.difference(shapely.union_all(grown(pockets, 0.01))))


def is_walled(outline: Polygon, walls: np.ndarray) -> bool:
    """Whether the drawn walls already run round most of it."""
    if outline.is_empty:
        return False
    probes = outline.exterior.interpolate(np.linspace(0, 1, 200), normalized=True)
    near = shapely.STRtree(walls).query(probes, "dwithin", distance=0.5)[0]
    return len(np.unique(near)) > len(probes) / 2


def _without_notches(area: Polygon, walls: shapely.STRtree) -> Polygon:
    """Shrinking leaves wedges that point into wide gaps. A true inner corner lies on a wall."""
    xy = shapely.get_coordinates(shapely.orient_polygons(area).exterior)[:-1]
    for _ in range(20):
        corners = xy.view(complex)[:, 0]
        turn = (np.roll(corners, -1) - corners) * (corners - np.roll(corners, 1)).conj()
        kept = np.imag(turn) >= 0
        kept[walls.query(shapely.points(xy), "dwithin", distance=2 * _THIN_M)[0]] = True
        xy = xy[kept]
    return Polygon(largest(shapely.make_valid(Polygon(xy))).exterior)
