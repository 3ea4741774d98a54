"""The space that walls enclose round a point, from which a room is made with one click."""

import shapely

from ...sim.base.errors import InputError
from ...sim.base.settings import Point
from ...sim.site.floor import Floor
from ...sim.site.spec import FloorSpec
from .layout import Data

_CLEARANCE_M = 0.05  # closes the gaps, up to twice as wide, that a hand leaves between walls
_TOLERANCE_M = 0.01
_DECIMALS = 3


def enclosure(floor: Data, xy: Point) -> list[list[float]]:
    """The corners of the space round `xy`, with every door closed.

    Raises:
        InputError: If the floor has no outline, or the point is off it or on a wall.
    """
    if not floor["outline"]:
        raise InputError("draw the floor's outline first.")
    walls_only = Floor(FloorSpec(**{key: floor[key] for key in ("outline", "holes", "walls")}))
    for space in shapely.get_parts(walls_only.walkable(_CLEARANCE_M)):
        if shapely.contains_xy(space, *xy):
            grown = shapely.Polygon(space.exterior).buffer(_CLEARANCE_M, join_style="mitre")
            ring = shapely.get_exterior_ring(grown.simplify(_TOLERANCE_M))
            return shapely.get_coordinates(ring)[:-1].round(_DECIMALS).tolist()
    raise InputError("that is off the floor, or on a wall. Click inside a space.")
