"""Multipath from the geometry: the direct path and its reflections, summed over the band."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ..jit import inner_kernel, kernel
from ..plan.crossings import Grid, crossed, scratch_for
from ..plan.floor import Face, barriers_of, ends_of
from ..settings import Floats
from ..threads import thread_count
from .beams import FAINTEST, Beams, Mirrors, beams_from, bounce
from .fields import cos_turns
from .materials import slab_coefficients
from .path_loss import LIGHT_SPEED_MPS
from .spec import RadioSpec

_COSINES = np.linspace(0, 1, 257)
_MOST_PATHS = 512
_BEAMS_AT_ONCE = 64


class Rays(NamedTuple):
    """A row per link."""

    gain_db: Floats
    """Against the direct path with no walls."""
    length_m: Floats
    """Of the path that a ranging receiver locks on to."""
    walls: Floats
    """How many that path crosses."""
    paths: Floats


class Tracer:
    def __init__(self, faces: Sequence[Face], radio: RadioSpec) -> None:
        self._radio = radio
        kinds = {(f.surface.material, f.surface.loss_db): f.surface for f in faces}
        tables = np.array([slab_coefficients(s, radio, _COSINES) for s in kinds.values()])
        reflection, transmission = (
            tables.reshape(-1, 2, len(_COSINES)).astype(complex).swapaxes(0, 1).copy()
        )
        number = {kind: i for i, kind in enumerate(kinds)}
        kind = np.array([number[f.surface.material, f.surface.loss_db] for f in faces], int)
        most_reflected, most_passed = abs(reflection).max(axis=1), abs(transmission).max(axis=1)
        order = np.argsort(most_passed[kind], kind="stable")  # of coincident walls, the lossier
        faces = [faces[i] for i in order]
        ends = ends_of(faces)
        along = ends[:, 1] - ends[:, 0]
        normal = along[:, ::-1] * (-1, 1) / np.hypot(*along.T)[:, None]
        self._grid = barriers_of(faces).grid
        self._mirrors = Mirrors(
            ends.reshape(-1, 4),
            np.ascontiguousarray(normal),
            kind[order],
            reflection,
            transmission,
            most_reflected,
            most_passed,
        )
        self._beams = lru_cache(2 * thread_count())(
            lambda x, y: beams_from(
                self._grid, self._mirrors, np.array([x, y]), radio.multipath.order
            )
        )

    def trace(
        self,
        source: Floats,
        source_height_m: float,
        xy: Floats,
        height_m: Floats | float,
        offset_mhz: float = 0,
    ) -> Rays:
        radio, spec = self._radio, self._radio.multipath
        ends = np.column_stack([xy, np.broadcast_to(height_m, len(xy))])
        start = float(source[0]), float(source[1]), float(source_height_m)
        band = (
            1e6 * (radio.frequency_mhz + offset_mhz) / LIGHT_SPEED_MPS,
            1e6 * radio.bandwidth_mhz / LIGHT_SPEED_MPS,
        )
        shares = 10 ** (-spec.dynamic_range_db / 20), 10 ** (-spec.first_path_db / 20)
        beams, decay = self._beams(*start[:2]), radio.path_loss.exponent / 2
        power, *rest = _trace(self._grid, self._mirrors, beams, start, ends, decay, *band, *shares)
        return Rays(10 * np.log10(np.maximum(power, FAINTEST**2)), *rest)


@kernel
def _trace(
    grid: Grid,
    mirrors: Mirrors,
    beams: Beams,
    start: tuple[float, float, float],
    ends: Floats,
    decay: float,
    carrier_per_m: float,
    band_per_m: float,
    kept_share: float,
    locked_share: float,
) -> Floats:
    """Rows of power, length, walls and paths. `decay` is the exponent of amplitude."""
    found = np.empty((4, len(ends)))
    at_m, hits = scratch_for(grid)
    amplitude, beam_of = np.empty(_MOST_PATHS, np.complex128), np.empty(_MOST_PATHS, np.int64)
    length_m, walls = np.empty(_MOST_PATHS), np.empty(_MOST_PATHS)
    corner, inside = np.empty((4, 3)), np.empty(_BEAMS_AT_ONCE, np.bool_)
    bound, beam_walls, images, sides = beams
    sx, sy, sz = start
    for link in range(len(ends)):
        x, y, z = ends[link, 0], ends[link, 1], ends[link, 2]
        direct_m = np.sqrt((x - sx) ** 2 + (y - sy) ** 2 + (z - sz) ** 2)
        paths, floor, strongest, beam = 0, FAINTEST, 0.0, -1
        while beam < len(bound) and paths < _MOST_PATHS and (beam < 0 or bound[beam] >= floor):
            # The corners from the receiver back to the source, which is how images unfold.
            corner[0, 0], corner[0, 1], corner[0, 2] = x, y, z
            gain, legs, total_m, crossings = 1 + 0j, 1, direct_m, 0
            if beam >= 0:
                dx, dy = x - images[beam, 2], y - images[beam, 3]
                total_m = np.sqrt(dx * dx + dy * dy + (z - sz) ** 2)
                for k in (1, 0):
                    wall = beam_walls[beam, k]
                    if wall >= 0:
                        ix, iy = images[beam, 2 * k], images[beam, 2 * k + 1]
                        px, py, pz = corner[legs - 1, 0], corner[legs - 1, 1], corner[legs - 1, 2]
                        share, corner[legs, 0], corner[legs, 1] = bounce(
                            mirrors, wall, ix, iy, px, py
                        )
                        corner[legs, 2] = sz + share * (pz - sz)
                        gain *= _at_angle(mirrors.reflection, mirrors, wall, px - ix, py - iy)
                        gain *= corner[legs, 2] < grid.top_m[wall]
                        legs += 1
                for earlier in range(paths):  # a wall drawn twice, or a joint, reflects once
                    if beam_of[earlier] >= 0 and abs(length_m[earlier] - total_m) < 1e-6:
                        twin = beam_of[earlier]
                        gain *= (
                            abs(images[twin, 2] - images[beam, 2])
                            + abs(images[twin, 3] - images[beam, 3])
                            > 1e-6
                        )
            corner[legs, 0], corner[legs, 1], corner[legs, 2] = sx, sy, sz
            for leg in range(legs):
                if gain.real**2 + gain.imag**2 < floor**2:
                    break
                ax, ay, az = corner[leg, 0], corner[leg, 1], corner[leg, 2]
                bx, by, bz = corner[leg + 1, 0], corner[leg + 1, 1], corner[leg + 1, 2]
                for h in range(crossed(grid, ax, ay, az, bx, by, bz, at_m, hits)):
                    gain *= _at_angle(mirrors.transmission, mirrors, hits[h], bx - ax, by - ay)
                    crossings += 1
            if gain.real**2 + gain.imag**2 >= floor**2:
                if beam >= 0:
                    gain *= (max(direct_m, 1e-3) / total_m) ** decay
                amplitude[paths], length_m[paths] = gain, total_m
                walls[paths], beam_of[paths] = crossings, beam
                paths += 1
                strongest = max(strongest, np.sqrt(gain.real**2 + gain.imag**2))
                floor = max(floor, kept_share * strongest)

            beam += 1
            while (
                beam < len(bound) and bound[beam] >= floor
            ):  # on to the next that holds the receiver
                if beam % _BEAMS_AT_ONCE == 0:
                    _holding(sides, beam, x - sx, y - sy, inside)
                if inside[beam % _BEAMS_AT_ONCE]:
                    break
                beam += 1

        kept, locked_m, locked_walls = 0, np.inf, 0.0
        for p in range(paths):
            power = amplitude[p].real ** 2 + amplitude[p].imag ** 2
            if power >= (locked_share * strongest) ** 2 and length_m[p] < locked_m:
                locked_m, locked_walls = length_m[p], walls[p]
            if power >= floor**2:
                amplitude[kept], length_m[kept] = amplitude[p], length_m[p]
                kept += 1
        found[0, link] = _band_power(amplitude, length_m, kept, carrier_per_m, band_per_m)
        found[1, link], found[2, link], found[3, link] = (
            locked_m if paths else direct_m,
            locked_walls,
            kept,
        )
    return found


@inner_kernel
def _holding(sides: Floats, first: int, x: float, y: float, inside: np.ndarray) -> None:
    for i in range(min(len(inside), sides.shape[2] - first)):
        beam, held = np.uint64(first + i), True
        for k in range(3):
            held &= sides[k, 0, beam] * x + sides[k, 1, beam] * y + sides[k, 2, beam] >= 0
        inside[i] = held


@inner_kernel
def _at_angle(table: np.ndarray, mirrors: Mirrors, wall: int, dx: float, dy: float) -> complex:
    cosine = abs(dx * mirrors.normal[wall, 0] + dy * mirrors.normal[wall, 1]) / np.sqrt(
        dx * dx + dy * dy
    )
    place = cosine * (table.shape[1] - 1)
    below, kind = min(int(place), table.shape[1] - 2), mirrors.kind[wall]
    return table[kind, below] + (place - below) * (table[kind, below + 1] - table[kind, below])


@inner_kernel
def _band_power(
    amplitude: np.ndarray, length_m: Floats, paths: int, carrier_per_m: float, band_per_m: float
) -> float:
    """The mean of |Σ a·exp(-2πj·f·length/c)|² over a flat band, in closed form."""
    power = 0.0
    for p in range(paths):
        turns = np.float32((length_m[p] - length_m[0]) * carrier_per_m % 1)
        amplitude[p] *= complex(cos_turns(turns), cos_turns(turns + np.float32(0.25)))
        a = amplitude[p]
        power += a.real**2 + a.imag**2
        for q in range(p):
            half_turns = abs(length_m[p] - length_m[q]) * band_per_m / 2
            angle = 2 * np.pi * half_turns
            sinc = (
                1 - angle**2 / 6
                if angle < 0.2
                else cos_turns(np.float32(half_turns - 0.25)) / angle
            )
            power += 2 * sinc * (a.real * amplitude[q].real + a.imag * amplitude[q].imag)
    return power
