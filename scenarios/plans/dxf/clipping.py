"""What hides a part of a line: a block reference's clipping boundary (XCLIP), or a wipeout.

`ends` are segments in a block's frame: (segments, 2 ends, 3 coordinates).
"""

from typing import Any, NamedTuple

import numpy as np
import shapely
from ezdxf.xclip import XClip

from ....sim.base.arrays import Floats, Ints
from .entities import check_finite

_EDGE = 1e-6  # as a share of an area's size: a line that runs along its edge is still shown


class Clip(NamedTuple):
    """The part of a block that one reference shows.

    Attributes:
        area: In the block's frame.
        is_inverted: What is shown lies outside the area.
    """

    area: Any
    is_inverted: bool

    def apply(self, shapes: np.ndarray) -> np.ndarray:
        """What is shown of each shape."""
        keep = shapely.difference if self.is_inverted else shapely.intersection
        return keep(shapes, self.area)

    def apply_to_segments(self, ends: Floats) -> Floats:
        """What is shown of these segments."""
        lines = np.asarray(shapely.linestrings(ends))
        shapely.prepare(self.area)
        touches = shapely.intersects(self.area, lines)
        is_cut = touches & ~shapely.contains(self.area, lines)
        is_whole = touches != self.is_inverted
        lines[is_cut] = self.apply(lines[is_cut])
        return _ends_of(lines[is_cut | is_whole])


def clip_of(insert: Any) -> Clip | None:
    """A block reference's clipping, if it has any that is switched on."""
    xclip = XClip(insert)
    if not (xclip.has_clipping_path and xclip.is_clipping_enabled):
        return None
    boundary = xclip.get_block_clipping_path()
    is_inverted = xclip.is_inverted_clip
    corners = boundary.inner_polygon() if is_inverted else boundary.vertices
    xy = check_finite([(corner.x, corner.y) for corner in corners], insert)
    return Clip(_area(xy, -_EDGE if is_inverted else _EDGE), is_inverted)


def clip_to(corners: Floats) -> Clip:
    """What shows only the rectangle between two opposite corners (2, 2)."""
    return Clip(_area(corners, _EDGE), is_inverted=False)


def mask_of(wipeout: Any) -> Any:
    """The area that a wipeout blanks out."""
    xy = check_finite([(corner.x, corner.y) for corner in wipeout.boundary_path_wcs()], wipeout)
    return _area(xy, -_EDGE)


def erase_masked(ends: Floats, order: Ints, masks: shapely.STRtree, mask_order: Ints) -> Floats:
    """The segments, less what lies under masks that come later in the order of drawing."""
    lines = np.asarray(shapely.linestrings(ends))
    line, mask = masks.query(lines, "intersects")
    covers = mask_order[mask] > order[line]
    for i, j in zip(line[covers], mask[covers], strict=True):
        lines[i] = shapely.difference(lines[i], masks.geometries[j])
    return _ends_of(lines)


def _area(xy: Floats, margin: float) -> Any:
    """Two corners stand for a rectangle."""
    polygon = shapely.MultiPoint(xy).envelope if len(xy) == 2 else shapely.Polygon(xy)
    size = np.ptp(xy, axis=0).max()
    return shapely.make_valid(polygon).buffer(margin * size, join_style="mitre")


def _ends_of(lines: np.ndarray) -> Floats:
    xyz, part = shapely.get_coordinates(shapely.get_parts(lines), include_z=True, return_index=True)
    return np.nan_to_num(np.stack([xyz[:-1], xyz[1:]], axis=1)[part[:-1] == part[1:]])
