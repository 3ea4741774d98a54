"""Draws a row of offices along a corridor, in the many ways that drafters do."""

import ezdxf
import numpy as np
import shapely
from ezdxf.math import Matrix44

ROOM_M = 4
CORRIDOR_M = 2
DEPTH_M = 6


def xy(point):
    return point.real, point.imag


def leaf(space, hinge, tip, layer, thickness_m=0.0):
    side = 1j * (tip - hinge) / abs(tip - hinge) * thickness_m
    corners = [hinge, tip, tip + side, hinge + side, hinge] if thickness_m else [hinge, tip]
    space.add_lwpolyline(map(xy, corners), dxfattribs={"layer": layer})


def swing(space, hinge, span, open_deg, layer, curve="arc", leaf_m=0.0):
    """`span` is the shut leaf. It opens anticlockwise, or clockwise if the angle is negative."""
    on = {"dxfattribs": {"layer": layer}}
    points = hinge + span * np.exp(1j * np.radians(np.linspace(0, open_deg, 9)))
    angles_deg = sorted(np.angle(span, deg=True) + np.array([0, open_deg]))
    if curve == "arc":
        space.add_arc(xy(hinge), abs(span), *angles_deg, **on)
    elif curve == "ellipse":
        space.add_ellipse(xy(hinge), (abs(span), 0), 1, *np.radians(angles_deg), **on)
    elif curve == "bulge":
        bulge = np.tan(np.radians(open_deg) / 4)
        space.add_lwpolyline([(*xy(points[0]), bulge), (*xy(points[-1]), 0)], "xyb", **on)
    elif curve == "spline":
        space.add_arc(xy(hinge), abs(span), *angles_deg, **on).to_spline()
    elif curve == "strokes":
        for index in (3, 0, 7, 1, 5, 2, 6, 4):
            space.add_line(xy(points[index]), xy(points[index + 1]), **on)
    if leaf_m is not None:
        leaf(space, hinge, points[-1], layer, -np.sign(open_deg) * leaf_m)


def block(space, hinge, span, layer, name, draw, yscale=1):
    """A door one unit wide, scaled to the span."""
    if name not in space.doc.blocks:
        draw(space.doc.blocks.new(name))
    width = abs(span)
    placing = {"layer": layer, "xscale": width * np.sign(span.real), "yscale": width * yscale}
    space.add_blockref(name, xy(hinge), placing)


def double(space, start, span, layer, share=0.5, **keys):
    swing(space, start, span * share, 90, layer, **keys)
    swing(space, start + span, -span * (1 - share), -90, layer, **keys)


def sliding(space, start, span, layer):
    leaf(space, start + 0.005j, start + 0.55 * span + 0.005j, layer, 0.035)
    leaf(space, start + 0.45 * span - 0.04j, start + span - 0.04j, layer, 0.035)


def triangle(space, hinge, span, layer):
    corners = hinge + span * np.array([0, 1j, 1])
    space.add_lwpolyline(map(xy, corners), dxfattribs={"layer": layer})


def quarter(space):
    swing(space, 0j, 1 + 0j, 90, "0")


def panel(space):
    leaf(space, -0.02j, 1 - 0.02j, "0", 0.04)


# Each draws a door from `a` over the span `s`, on the layer `on`; and has this width.
DOORS = {
    "arc": (0.9, lambda m, a, s, on: swing(m, a, s, 90, on)),
    "ajar": (0.9, lambda m, a, s, on: swing(m, a, s, 20, on, leaf_m=0.04)),
    "wide open": (0.8, lambda m, a, s, on: swing(m, a + 0.12j, s, 170, on)),
    "outward": (1.0, lambda m, a, s, on: swing(m, a - 0.1j, s, -45, on, "bulge", 0.04)),
    "ellipse": (0.9, lambda m, a, s, on: swing(m, a + s, -s, -120, on, "ellipse")),
    "spline": (0.7, lambda m, a, s, on: swing(m, a, s, 60, on, "spline")),
    "strokes": (0.9, lambda m, a, s, on: swing(m, a + 0.1j, s, 90, on, "strokes")),
    "no leaf": (0.9, lambda m, a, s, on: swing(m, a, s, 90, on, leaf_m=None)),
    "double": (1.6, lambda m, a, s, on: double(m, a, s, on, leaf_m=0.04)),
    "unequal": (1.3, lambda m, a, s, on: double(m, a, s, on, 0.7, curve="bulge")),
    "mirrored": (0.9, lambda m, a, s, on: block(m, a + s, -s, on, "X1", quarter)),
    "stretched": (0.9, lambda m, a, s, on: block(m, a, s, on, "X1", quarter, -1.15)),
    "named block": (0.9, lambda m, a, s, on: block(m, a, s, on, "Tür 90", panel)),
    "triangle": (0.8, triangle),
    "leaf alone": (0.9, lambda m, a, s, on: leaf(m, a, a + s * np.exp(0.6j), on, 0.04)),
    "sliding": (1.8, sliding),
}


def offices(styles, layer="Doors", thickness_m=0.2, gaps=True, from_corner_m=1.0, rows=1):
    """The document, and each door's middle and width. Room i is named "Office i"."""
    document = ezdxf.new(units=6)
    space = document.modelspace()
    length_m = ROOM_M * len(styles)
    doors = []
    middles = []
    holes = []
    for bottom in DEPTH_M * np.arange(rows):
        y = bottom + CORRIDOR_M
        middles.append(shapely.box(0, bottom, length_m, bottom + DEPTH_M).exterior)
        middles.append(shapely.LineString([(0, y), (length_m, y)]))
        for index, style in enumerate(styles):
            width_m, draw = DOORS[style]
            x = ROOM_M * index
            start = x + from_corner_m
            middles.append(shapely.LineString([(x, y), (x, bottom + DEPTH_M)]))
            holes.append(shapely.box(start, y - 0.3, start + width_m, y + 0.3))
            draw(space, complex(start, y), complex(width_m), layer)
            doors.append((start + width_m / 2, y, width_m))
            text = {"layer": "Text", "insert": (x + 1.5, y + 2.5)}
            space.add_text(f"Office {len(doors)}", height=0.2, dxfattribs=text)
    walls = shapely.union_all(middles)
    if thickness_m:
        walls = walls.buffer(thickness_m / 2, cap_style="flat", join_style="mitre")
    if gaps:
        walls = walls.difference(shapely.union_all(holes))
    for line in shapely.get_parts(walls.boundary if thickness_m else walls):
        space.add_lwpolyline(line.coords, dxfattribs={"layer": "Walls"})
    return document, np.array(doors)


def turn(document, doors, angle_deg, units=6, per_metre=1):
    """Turns the drawing and changes its unit. Returns where the doors then are."""
    matrix = Matrix44.z_rotate(np.radians(angle_deg)) @ Matrix44.scale(per_metre)
    for entity in document.modelspace():
        entity.transform(matrix)
    document.units = units
    middles = (doors[:, 0] + 1j * doors[:, 1]) * np.exp(1j * np.radians(angle_deg))
    return np.column_stack([middles.real, middles.imag, doors[:, 2]])
