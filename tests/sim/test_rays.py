from itertools import permutations

import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st

from floorwave.sim import Floor
from floorwave.sim.channel.materials import MATERIALS, layer_coefficients
from floorwave.sim.channel.rays.tracer import Tracer
from floorwave.sim.channel.spec import RadioSpec
from floorwave.sim.recording.places import Places
from floorwave.sim.site.spec import FloorSpec, Surface

WAVELENGTH_M = 299_792_458 / 2.4e9
BOX = [[-99, -99], [99, -99], [99, 99], [-99, 99]]


def tracer(walls, order=2, bandwidth_mhz=1e-6, obstacles=(), **multipath):
    floor = Floor(FloorSpec(outline=BOX, outline_material=None, walls=walls, obstacles=obstacles))
    radio = {
        "frequency_mhz": 2400,
        "bandwidth_mhz": bandwidth_mhz,
        "path_loss": {"model": "free-space"},
    }
    radio["multipath"] = {"model": "rays", "order": order, **multipath}
    return Tracer(floor.faces(), RadioSpec.model_validate(radio))


def trace(tracer, source, xy):
    return tracer.trace(Places(np.array(source, float), 1.0), Places(np.array(xy, float), 1.0))


MIRROR = {"points": [[-90, 0], [90, 0]], "material": "metal"}


@pytest.mark.parametrize("bandwidth_mhz", [1e-6, 20, 500])
@pytest.mark.parametrize("walls", [[MIRROR], [MIRROR, MIRROR]], ids=["one wall", "drawn twice"])
def test_one_mirror_gives_the_two_ray_closed_form(walls, bandwidth_mhz):
    x = np.linspace(2, 40, 300)
    direct_m, bounced_m = np.hypot(x, 1), np.hypot(x, 5)
    hz = 2.4e9 + 1e6 * bandwidth_mhz * (np.arange(400)[:, None] / 400 - 0.49875)
    field = 1 - direct_m / bounced_m * np.exp(
        -2j * np.pi * hz * (bounced_m - direct_m) / 299_792_458
    )
    rays = trace(tracer(walls, 1, bandwidth_mhz), [0, 3], np.column_stack([x, 0 * x + 2]))
    assert 10 ** (rays.gain_db / 10) == pytest.approx((abs(field) ** 2).mean(axis=0), abs=3e-3)


def test_evenly_spaced_walls_give_paths_that_share_an_image_and_are_still_two():
    def paths(last_x):
        walls = [{"points": [[x, -9], [x, 9]], "material": "glass"} for x in (2, 5, last_x)]
        return trace(tracer(walls, dynamic_range_db=140), [0, 0], [[10, 1]]).paths.item()

    assert paths(8) == paths(8.1) == 4  # the direct path, and an echo between each pair of walls


def random_walls(rng, count, **surface):
    ends = rng.uniform(0, 15, (count, 1, 2)) + rng.normal(0, 2.5, (count, 2, 2))
    return [{"points": points, **surface} for points in ends.tolist()]


@given(st.integers(0, 2**32))
def test_links_are_reciprocal(seed):
    rng = np.random.default_rng(seed)
    traced, (a, b) = (
        tracer(random_walls(rng, 25, material="brick"), bandwidth_mhz=20),
        rng.uniform(0, 15, (2, 2)),
    )
    assert np.array(trace(traced, a, [b])) == pytest.approx(
        np.array(trace(traced, b, [a])), abs=0.01
    )


def count_by_brute_force(walls, source, receiver):
    """Every sequence of up to two walls, with Shapely deciding what is hit and what is blocked."""
    lines = [shapely.LineString(wall["points"]) for wall in walls]

    def mirrored(point, line):
        a, b = (complex(*end) for end in line.coords)
        return a + (b - a) * ((point - a) / (b - a)).conjugate()

    def valid(sequence):
        images, corners = [complex(*source)], [tuple(receiver)]
        for line in sequence:
            images.append(mirrored(images[-1], line))
        for line, image in zip(sequence[::-1], images[::-1], strict=False):
            hit = line.intersection(shapely.LineString([corners[-1], (image.real, image.imag)]))
            if hit.is_empty:
                return False
            corners.append(hit.coords[0])
        corners = np.array([*corners, source])
        legs = np.stack([corners[:-1], corners[1:]], axis=1)
        legs += 1e-7 * (legs[:, ::-1] - legs)
        return not shapely.intersects(shapely.linestrings(legs)[:, None], lines).any()

    return sum(valid(sequence) for order in range(3) for sequence in permutations(lines, order))


def test_path_counts_agree_with_a_brute_force_search():
    rng = np.random.default_rng(5)
    walls, places = (
        random_walls(rng, 12, material="metal", loss_db=1000),
        rng.uniform(0, 15, (4, 16, 2)),
    )
    traced = tracer(walls, dynamic_range_db=140)
    ours = [trace(traced, source, others).paths for source, *others in places]
    theirs = [
        [count_by_brute_force(walls, source, other) for other in others]
        for source, *others in places
    ]
    assert np.sum(theirs) > 60
    assert np.array_equal(ours, theirs)


def test_pruning_keeps_every_path_that_matters():
    rng = np.random.default_rng(6)
    walls, xy = random_walls(rng, 40, material="concrete"), rng.uniform(0, 15, (300, 2))
    pruned, whole = (
        trace(tracer(walls, bandwidth_mhz=20, dynamic_range_db=db), [7, 7], xy) for db in (25, 140)
    )
    assert pruned.paths.sum() < whole.paths.sum() / 3
    assert np.abs(pruned.gain_db - whole.gain_db).mean() < 0.5


def test_a_wall_is_counted_once_by_its_layer_or_its_stated_loss():
    wall = {"points": [[2, -5], [2, 5]], "material": "concrete"}
    assert trace(tracer([wall]), [0, 0], [[4, 0]]).gain_db == pytest.approx(-14.571, abs=1e-3)
    assert trace(tracer([wall | {"loss_db": 7}]), [0, 0], [[4, 0]]).gain_db == pytest.approx(-7)


def test_a_blocked_direct_path_reads_long():
    screen = {"points": [[4, 2], [4, 5]], "material": "metal"}
    assert trace(tracer([MIRROR]), [0, 3], [[8, 3]]).length_m == pytest.approx(8)
    assert trace(tracer([MIRROR, screen]), [0, 3], [[8, 3]]).length_m == pytest.approx(10)


@pytest.mark.parametrize(("height_m", "paths"), [(0.5, 1), (2, 2)])
def test_an_obstacle_reflects_only_below_its_top(height_m, paths):
    rack = {
        "outline": [[-9, 0], [9, 0], [9, -1], [-9, -1]],
        "material": "metal",
        "height_m": height_m,
    }
    assert trace(tracer([], 1, obstacles=[rack]), [0, 3], [[8, 3]]).paths == paths


def test_a_layer_of_air_does_nothing_to_a_ray(monkeypatch):
    air = MATERIALS["wood"].layer._replace(permittivity=1, conductivity_s_per_m=0)
    monkeypatch.setitem(MATERIALS, "wood", MATERIALS["wood"]._replace(layer=air))
    radio = RadioSpec.model_validate({})
    coefficients = layer_coefficients(Surface(material="wood"), radio, np.array([1, 0.6]))
    assert np.array(coefficients) == pytest.approx(np.array([[0, 0], [1, 1]]))
