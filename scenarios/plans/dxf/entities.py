"""The types of DXF entity, and the straight segments of those that are lines."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from ezdxf import path as paths
from ezdxf.lldxf.const import VTX_SPLINE_FRAME_CONTROL_POINT

from ....sim.base.arrays import Floats
from ....sim.base.errors import InputError, check_limit

MAX_SPLINE_POINTS = 1_000
MAX_COORDINATE = 1e15
_SAG = 5e-4  # of a flattened curve, as a share of its size
_LEAST_SAG = 1e-9  # as a share of its distance from the origin, below which rounding takes over

LINEWORK = {
    *("LINE", "LWPOLYLINE", "POLYLINE", "MLINE", "ARC", "CIRCLE", "ELLIPSE", "SPLINE"),
    *("HATCH", "MPOLYGON", "SOLID", "TRACE"),
}
"""What is read: lines, and the boundaries of fills."""

ANNOTATIONS = {
    *("RTEXT", "ARCALIGNEDTEXT", "ATTDEF", "TOLERANCE", "ACAD_TABLE"),
    *("DIMENSION", "ARC_DIMENSION", "LARGE_RADIAL_DIMENSION", "LEADER", "MLEADER", "MULTILEADER"),
    *("POINT", "RAY", "XLINE", "SHAPE", "VIEWPORT", "OLEFRAME", "OLE2FRAME", "LIGHT", "SEQEND"),
}
"""What is passed over. Any other type, such as a 3D solid, may be a wall that cannot be read."""


def type_of(entity: Any) -> str:
    """An entity's DXF type. A mesh that is stored as a polyline is a MESH."""
    dxf_type = entity.dxftype()
    if dxf_type == "POLYLINE" and not (entity.is_2d_polyline or entity.is_3d_polyline):
        return "MESH"
    return dxf_type


def flatten(entity: Any) -> Iterator[Floats]:
    """The corners (corners, 3) of each line of an entity in `LINEWORK`, in its block's frame."""
    dxf_type = entity.dxftype()
    if dxf_type == "LINE":
        yield check_finite([entity.dxf.start.xyz, entity.dxf.end.xyz], entity)
        return
    numbers = [value for value in entity.dxfattribs().values() if isinstance(value, float)]
    check_finite(numbers, entity)
    if dxf_type == "SPLINE":
        points = max(entity.fit_point_count(), entity.control_point_count())
        what = f"points in {_place(entity)}"
        check_limit(points, MAX_SPLINE_POINTS, what, "Convert it to a polyline.")
    for whole in _paths(entity):
        for curve in filter(len, whole.sub_paths()):
            corners = check_finite([corner.xyz for corner in curve.control_vertices()], entity)
            if curve.has_curves:
                least_sag = _LEAST_SAG * max(np.abs(corners).max(), 1)
                sag = max(_SAG * np.ptp(corners, axis=0).max(), least_sag)
                corners = np.array([corner.xyz for corner in curve.flattening(sag)])
            yield corners


def check_finite(numbers: Any, entity: Any) -> Floats:
    """`numbers` as an array. Raises InputError, naming the entity, if one cannot be worked with."""
    numbers = np.asarray(numbers, float)
    if not (np.abs(numbers) < MAX_COORDINATE).all():
        raise InputError(
            f"{_place(entity)} has a coordinate that is not a number, or is over the "
            f"limit of {MAX_COORDINATE:g}. Delete or redraw it."
        )
    return numbers


def _paths(entity: Any) -> Iterator[paths.Path]:
    dxf_type = entity.dxftype()
    if dxf_type == "HATCH":
        return paths.from_hatch(entity)
    if dxf_type == "MLINE":
        return map(paths.make_path, entity.virtual_entities())
    if dxf_type == "POLYLINE":  # one that is fitted to a spline also stores the spline's frame
        entity.vertices[:] = [
            vertex
            for vertex in entity.vertices
            if not vertex.dxf.flags & VTX_SPLINE_FRAME_CONTROL_POINT
        ]
    return iter([paths.make_path(entity)])


def _place(entity: Any) -> str:
    return (
        f"{entity.doc.filename}: the {entity.dxftype()} with handle {entity.dxf.handle} "
        f'on layer "{entity.dxf.layer}"'
    )
