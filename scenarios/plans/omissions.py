"""Leaving single parts of a plan out, so that a wrong one is mended without touching the file."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import shapely

from ...sim.base.errors import InputError
from .spec import OmissionSpec

_TOLERANCE_M = 0.01  # parts are read to a millimetre, and may be typed to a centimetre


def corners_of(part: Mapping[str, Any]) -> list[Any]:
    """The points of a wall, the corners of an area, or the middle of a door alone."""
    return part.get("points") or part.get("outline") or [part["at"]]


def find_omitted(floor: Mapping[str, Any], omissions: Sequence[OmissionSpec]) -> list[int | None]:
    """For each omission, the index of its part in the floor's list of that kind, or None."""
    trees = {
        kind: shapely.STRtree([shapely.Point(corners_of(part)[0]) for part in floor.get(kind, [])])
        for kind in {omission.kind for omission in omissions}
    }
    taken = set()
    found = []
    for omission in omissions:
        start = shapely.Point(omission.points[0])
        nearby = trees[omission.kind].query(start, "dwithin", distance=_TOLERANCE_M)
        matches = (
            index
            for index in sorted(nearby.tolist())
            if (omission.kind, index) not in taken
            and _coincide(corners_of(floor[omission.kind][index]), omission.points)
        )
        found.append(next(matches, None))
        taken.add((omission.kind, found[-1]))
    return found


def without_omitted(floor: dict[str, Any], omissions: Sequence[OmissionSpec]) -> dict[str, Any]:
    """A floor as it was read from a plan, less the parts that `omit` lists.

    Raises:
        InputError: If one of them is not there, as when the plan has been revised.
    """
    found = find_omitted(floor, omissions)
    if None in found:
        message = "the plan has no such part. If the plan has changed, remove this entry."
        raise InputError(message, ("omit", found.index(None)))
    omitted = {(omission.kind, index) for omission, index in zip(omissions, found, strict=True)}
    return floor | {
        kind: [part for index, part in enumerate(floor[kind]) if (kind, index) not in omitted]
        for kind in {omission.kind for omission in omissions}
    }


def _coincide(corners: Sequence[Any], others: Sequence[Any]) -> bool:
    return len(corners) == len(others) and np.allclose(corners, others, rtol=0, atol=_TOLERANCE_M)
