"""Our rays against those of Sionna RT, an independent 3-D tracer, in the same rooms.

    uv run --group peers python benchmarks/sionna_rays.py

On a CPU, Sionna needs LLVM: set DRJIT_LIBLLVM_PATH to the library. Version 19 works.

The first cases give both tracers the same physics, so any difference is a fault. The others let
Sionna trace what we leave out, and so measure what that costs.
"""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np
import polars as pl
import shapely
from sionna import rt

from floorwave.analysis.display import TextTable
from floorwave.sim.channel.constants import LIGHT_SPEED_MPS
from floorwave.sim.channel.materials import MATERIALS
from floorwave.sim.channel.rays.tracer import Tracer
from floorwave.sim.channel.spec import RadioSpec
from floorwave.sim.recording.places import Places
from floorwave.sim.site.floor import Floor
from floorwave.sim.site.spec import FloorSpec

RECEIVERS = 100
OFF_WALL_M = 0.1  # nearer is inside a real wall, and within 1 cm Sionna loses paths
RAYS = 300_000  # that Sionna shoots to find its paths
BAND_POINTS = 201
SOURCE_XY = np.array([2.3, 3.1])
RECEIVER_HEIGHT_M = 1.2
CEILING_M = 3.0
MOST_CROSSINGS = 6  # on a path that matters; Sionna's depth counts them with its reflections

OUTLINE = [[0, 0], [14, 0], [14, 9], [0, 9]]
PARTITIONS = [
    ("brick", [[5, 0], [5, 5.5]]),
    ("drywall", [[9.5, 2], [9.5, 9]]),
    ("glass", [[0, 6.5], [4, 6.5]]),
    ("wood", [[6, 3], [8.5, 6]]),
]
ITU_NAMES = {"drywall": "plasterboard"}


class Case(NamedTuple):
    """A scene, and how much of it Sionna traces.

    Attributes:
        partitions: Whether the concrete room has walls within it.
        technology: Gives the frequency and the band.
        source_height_m: Receivers are at 1.2 m.
        reflections: The most on one of Sionna's paths. Ours have at most 2.
        slabs: Whether Sionna's room has a concrete floor and ceiling.
        dynamic_range_db: Ours. The largest leaves no path out.
    """

    partitions: bool = True
    technology: str = "wifi"
    source_height_m: float = RECEIVER_HEIGHT_M
    reflections: int = 2
    slabs: bool = False
    dynamic_range_db: float = 140


CASES = {
    "an empty room": Case(partitions=False),
    "four partitions": Case(),
    "the same, UWB": Case(technology="uwb"),
    "weak paths left out": Case(dynamic_range_db=25),
    "anchor at 2.6 m": Case(source_height_m=2.6),
    "Sionna has 4 reflections": Case(reflections=4),
    # With partitions too, a closed box has more paths than Sionna keeps.
    "empty, Sionna has floor and ceiling": Case(partitions=False, source_height_m=2.6, slabs=True),
}


def radio_of(case: Case) -> RadioSpec:
    """Paths weaken as in free space, as Sionna's do."""
    multipath = {"model": "rays", "order": 2, "dynamic_range_db": case.dynamic_range_db}
    keys = {"technology": case.technology, "path_loss": {"exponent": 2}, "multipath": multipath}
    return RadioSpec.model_validate(keys)


def our_gains_db(case: Case, xy: np.ndarray) -> np.ndarray:
    """(receivers,), against free space."""
    walls = [{"material": material, "points": ends} for material, ends in PARTITIONS]
    plan = {"outline": OUTLINE, "outline_material": "concrete"}
    floor = Floor(FloorSpec.model_validate(plan | {"walls": walls if case.partitions else []}))
    tracer = Tracer(floor.faces(), radio_of(case))
    source = Places(SOURCE_XY, case.source_height_m)
    return tracer.trace(source, Places(xy, RECEIVER_HEIGHT_M)).gain_db


def rectangles(case: Case) -> list[tuple[str, list[list[float]]]]:
    """The material and the four corners of each surface of Sionna's scene."""
    walls = [("concrete", [OUTLINE[side - 1], OUTLINE[side]]) for side in range(len(OUTLINE))]
    if case.partitions:
        walls += PARTITIONS
    surfaces = [
        (material, [[*a, 0], [*b, 0], [*b, CEILING_M], [*a, CEILING_M]])
        for material, (a, b) in walls
    ]
    if case.slabs:
        surfaces += [("concrete", [[*xy, z_m] for xy in OUTLINE]) for z_m in (0, CEILING_M)]
    return surfaces


def sionna_scene(case: Case, xy: np.ndarray) -> Any:
    """Sionna's own ITU materials, at our thicknesses, with isotropic vertical antennas."""
    scene = rt.load_scene()
    objects = []
    with TemporaryDirectory() as folder:
        for number, (material, corners) in enumerate(rectangles(case)):
            path = Path(folder, f"{number}.obj")
            vertices = "".join(f"v {x} {y} {z}\n" for x, y, z in corners)
            path.write_text(f"{vertices}f 1 2 3\nf 1 3 4\n")
            itu_name = ITU_NAMES.get(material, material)
            thickness_m = MATERIALS[material].layer.thickness_m
            layer = rt.ITURadioMaterial(f"layer{number}", itu_name, thickness_m)
            objects.append(rt.SceneObject(fname=str(path), name=f"s{number}", radio_material=layer))
    scene.edit(add=objects)
    scene.frequency = 1e6 * radio_of(case).frequency_mhz
    scene.tx_array = rt.PlanarArray(num_rows=1, num_cols=1, pattern="iso", polarization="V")
    scene.rx_array = scene.tx_array
    scene.add(rt.Transmitter("anchor", [*SOURCE_XY.tolist(), case.source_height_m]))
    for number, position in enumerate(xy.tolist()):
        scene.add(rt.Receiver(f"tag{number}", [*position, RECEIVER_HEIGHT_M]))
    return scene


def air_in_walls_m(case: Case, scene: Any, paths: Any) -> np.ndarray:
    """(receivers, paths): the air that Sionna counts on top of the walls that a path crosses.

    Its walls are sheets, so a path's length holds their thickness as air, and their coefficient
    holds it again as material. We count it once.
    """
    vertices = paths.vertices.numpy()[:, :, 0]
    source = np.broadcast_to([*SOURCE_XY, case.source_height_m], vertices[:1].shape)
    legs = np.diff(vertices, axis=0, prepend=source)
    directions = legs / np.maximum(np.linalg.norm(legs, axis=-1, keepdims=True), 1e-9)
    is_crossing = paths.interactions.numpy()[:, :, 0] == rt.InteractionType.REFRACTION
    objects = paths.objects.numpy()[:, :, 0]
    total_m = np.zeros(objects.shape[1:])
    for number, (material, corners) in enumerate(rectangles(case)):
        normal = np.cross(*np.diff(corners[:3], axis=0))
        cosine = abs(directions @ normal) / np.linalg.norm(normal)
        is_here = is_crossing & (objects == scene.get(f"s{number}").object_id)
        total_m += MATERIALS[material].layer.thickness_m * cosine.sum(axis=0, where=is_here)
    return total_m


def sionna_gains_db(case: Case, xy: np.ndarray) -> np.ndarray:
    """(receivers,), against free space: its paths' power, averaged over the band point by point."""
    scene = sionna_scene(case, xy)
    depth = case.reflections + (MOST_CROSSINGS if case.partitions else 0)
    paths = rt.PathSolver()(scene, max_depth=depth, samples_per_src=RAYS, refraction=True)
    real, imaginary = (part.numpy()[:, 0, 0, 0] for part in paths.a)
    reflections = (paths.interactions.numpy()[:, :, 0] == rt.InteractionType.SPECULAR).sum(axis=0)
    is_kept = paths.valid.numpy()[:, 0] & (reflections <= case.reflections)
    radio = radio_of(case)
    wavelength_m = LIGHT_SPEED_MPS / (1e6 * radio.frequency_mhz)
    amplitude = is_kept * (real + 1j * imaginary)
    amplitude = amplitude * np.exp(2j * np.pi * air_in_walls_m(case, scene, paths) / wavelength_m)

    delay_s = paths.tau.numpy()[:, 0].astype(float)
    shares = (np.arange(BAND_POINTS) + 0.5) / BAND_POINTS - 0.5
    frequencies_hz = 1e6 * (radio.frequency_mhz + radio.bandwidth_mhz * shares)
    fields = [(amplitude * np.exp(-2j * np.pi * f * delay_s)).sum(axis=1) for f in frequencies_hz]
    power = np.mean(np.abs(fields) ** 2, axis=0)
    rise_m = case.source_height_m - RECEIVER_HEIGHT_M
    distance_m = np.hypot(np.linalg.norm(xy - SOURCE_XY, axis=1), rise_m)
    return 10 * np.log10(power * (4 * np.pi * distance_m / wavelength_m) ** 2)


def receivers_xy() -> np.ndarray:
    """(receivers, 2), at random and clear of the walls."""
    lines = [shapely.LinearRing(OUTLINE), *(shapely.LineString(ends) for _, ends in PARTITIONS)]
    xy = np.random.default_rng(1).uniform(0, OUTLINE[2], (2 * RECEIVERS, 2))
    is_clear = shapely.distance(shapely.points(xy), shapely.union_all(lines)) > OFF_WALL_M
    return xy[is_clear][:RECEIVERS]


def main() -> None:
    """Prints how far our power is from Sionna's in each case, in dB."""
    xy = receivers_xy()
    rows = []
    for name, case in CASES.items():
        ours_db = our_gains_db(case, xy)
        theirs_db = sionna_gains_db(case, xy)
        apart_db = abs(ours_db - theirs_db)
        figures = {
            "mean, ours - Sionna's": np.mean(ours_db - theirs_db),
            "median apart": np.median(apart_db),
            "95 % within": np.percentile(apart_db, 95),
            "most apart": apart_db.max(),
            "correlation": np.corrcoef(ours_db, theirs_db)[0, 1],
        }
        rows.append({"case": name} | {key: f"{value:.3f}" for key, value in figures.items()})
    print(TextTable.of(pl.DataFrame(rows)).markdown())


if __name__ == "__main__":
    main()
