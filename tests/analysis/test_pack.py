"""The installer's pack: its tapes, and its files."""

from base64 import b64decode
from io import BytesIO
from pathlib import Path

import ezdxf
import numpy as np
import polars as pl
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from floorwave.analysis import place
from floorwave.analysis.views.pack.backdrop import backdrop_of
from floorwave.analysis.views.pack.cad_layer import LAYER
from floorwave.analysis.views.pack.tapes import TapeMeasure
from floorwave.scenarios import load_scenario
from floorwave.sim import InputError
from floorwave.sim.site.floor import Floor, lines_of
from floorwave.sim.site.spec import FloorSpec

HALL = [[0, 0], [10, 0], [10, 6], [0, 6]]
PARTITION = {"walls": [{"points": [[4, 0], [4, 6]]}], "doors": [{"at": [4, 3], "width_m": 1}]}
QUICK = {"duration_s": 4, "survey": {"spacing_m": 2, "samples": 1}, "tags": [{"name": "p"}]}


def floor_with(outline=HALL, **parts):
    return Floor(FloorSpec(outline=outline, **parts))


def readings(measure, xy, height_m=2.4):
    return {tape.name: tape.length_m for tape in measure.locate(np.array(xy), height_m)}


def draw_hall(corner, unit_code=4):
    """A hall of 10 m by 6 m inside, with walls 40 cm thick, in millimetres."""
    document = ezdxf.new(units=unit_code)
    for out_mm in (0, 400):
        ring = np.array(HALL) * 1000 + out_mm * np.sign(np.array(HALL) - 1) + corner
        document.modelspace().add_lwpolyline(ring, close=True, dxfattribs={"layer": "Walls"})
    document.saveas("hall.dxf")


@pytest.mark.parametrize(
    ("xy", "expected"),
    [
        ([1, 4.5], {"west wall": 1, "north wall": 1.5}),
        ([4.1, 1], {"west wall": 0, "south wall": 1}),  # on one side of the partition
        ([3.9, 1], {"east wall": 0, "south wall": 1}),  # and on the other
        ([10, 2], {"east wall": 0, "south wall": 2}),  # on the outer wall's very line
        ([0, 0], {"west wall": 0, "south wall": 0}),
        ([5, 3.2], {"north wall": 2.8, "east wall": 5}),  # a doorway is no wall, and no way through
    ],
)
def test_tapes_go_to_the_nearest_walls_that_are_not_parallel(xy, expected):
    found = readings(TapeMeasure(floor_with(**PARTITION)), xy)
    assert found == pytest.approx(expected, abs=0.011)


def test_an_obstacle_hides_a_wall_only_up_to_its_height():
    rack = {"outline": [[1, 0.5], [2, 0.5], [2, 5.5], [1, 5.5]], "height_m": 3}
    measure = TapeMeasure(floor_with(obstacles=[rack]))
    assert readings(measure, [3, 2], height_m=3.5) == {"south wall": 2, "west wall": 3}
    assert readings(measure, [3, 2], height_m=2.5) == {"south wall": 2, "east wall": 7}


def test_in_a_long_corridor_a_doors_jamb_serves_but_not_a_wall_that_joins_from_behind():
    walls = [{"points": [[0, 2], [90, 2]]}, {"points": [[45, 2], [45, 6]]}]
    outline = [[0, 0], [90, 0], [90, 6], [0, 6]]
    floor = floor_with(outline, walls=walls, doors=[{"at": [48.5, 2], "width_m": 1}])
    assert readings(TapeMeasure(floor), [44, 1.9]) == {"north wall": 0, "east corner": 4}


def test_without_walls_there_are_no_tapes():
    assert readings(TapeMeasure(floor_with(outline_material=None)), [3, 2]) == {}


@given(st.floats(0.3, 9.7), st.floats(0.3, 5.7), st.floats(0, 360))
def test_two_clear_tapes_fix_a_place_however_the_building_is_turned(x, y, degrees):
    def turn(points):
        turned = np.array(points) @ (1, 1j) * np.exp(1j * np.radians(degrees))
        return np.stack([turned.real, turned.imag], axis=-1).tolist()

    floor = floor_with(turn(HALL), walls=[{"points": turn([[4, 0], [6, 4]])}])
    walls = shapely.union_all(lines_of(floor.faces()))
    one, other = TapeMeasure(floor).locate(np.array(turn([x, y])), 2.4)
    assert one.name != other.name and abs(one.direction @ other.direction) < 0.65
    for tape in (one, other):
        assert np.allclose(tape.start, turn([x, y]), atol=0.03)
        assert walls.distance(shapely.Point(tape.end)) < 1e-6
        assert not walls.intersects(
            shapely.LineString([tape.start, tape.end - tape.direction / 200])
        )


def test_on_a_drawing_tapes_end_at_the_surfaces_of_walls(here):
    draw_hall((0, 0))
    anchors = [{"name": "a", "at": [1, 1]}]
    scenario = load_scenario({"floor": {"plan": "hall.dxf"}, "anchors": anchors})
    measure = TapeMeasure(scenario.geometry.floors[0], scenario.drawings[0])
    assert readings(measure, [1, 4]) == {"west wall": 1, "north wall": 2}
    assert readings(measure, [-0.1, 4]) == {"west wall": 0, "north wall": 2}  # within the wall


def test_a_traced_drawing_is_moved_and_scaled_as_its_underlay_says(here):
    draw_hall((5000, 7000))
    underlay = {"file": "hall.dxf", "at": [2, 3], "width_m": 21.6}
    drawing = backdrop_of(floor_with(underlay=underlay), None).drawing
    corners_m = np.array([[2, 3], [23.6, 16.6]])
    assert np.allclose(np.quantile(drawing.lines_m, [0, 1], axis=(0, 1)), corners_m)
    assert np.allclose(drawing.to_drawing(corners_m), [[4600, 6600], [15400, 13400]])


def test_a_picture_is_cropped_to_the_floor_and_keeps_its_place(here):
    picture = Image.new("L", (400, 300), "white")
    picture.paste(0, (120, 210, 130, 220))  # from 2 to 3 m along x, and from 3 to 4 m along y
    picture.save("scan.png")
    underlay = {"file": "scan.png", "at": [-10, -5], "width_m": 40}
    scan = backdrop_of(floor_with(underlay=underlay), None).scan
    part = np.array(Image.open(BytesIO(b64decode(scan.uri.partition(",")[2]))).convert("L"))
    row, column = np.argwhere(part < 128).mean(axis=0) + 0.5
    shares = np.array([column, -row]) / part.shape[::-1]
    assert scan.top_left_m + shares * scan.size_m == pytest.approx([2.5, 3.5], abs=0.02)
    assert scan.size_m[0] < 14

    Path("scan.png").write_text("no picture")
    assert "scan.png is damaged" in backdrop_of(floor_with(underlay=underlay), None).note


@pytest.fixture
def no_report(monkeypatch):
    monkeypatch.setattr("floorwave.analysis.views.write_placement", lambda *_: None)


@pytest.mark.usefixtures("brief_search", "no_robustness", "no_report")
def test_the_pack_of_a_cropped_drawing(here):
    draw_hall((500_000, 80_000), unit_code=1)  # it claims inches
    floor = {"plan": "hall.dxf", "unit": "mm", "crop": [[499_000, 79_000], [511_000, 87_000]]}
    anchors = [
        {"name": "=1+1 <b>", "at": [2, 3], "height_m": 2.5, "fixed": True},
        *({"name": name, "at": [2, 3.5]} for name in ("b", "c", "d")),
    ]
    data = QUICK | {"floor": floor, "anchors": anchors}
    placement = place(data, "p.yaml", anchors=3, localizer="wknn", workers=1)

    table = pl.read_csv("p.pack.csv")
    fixed = table.select("anchor", "work", "mount", "height_m", "from_1", "distance_1_m").row(0)
    assert fixed == ("'=1+1 <b>", "stays", "ceiling", 2.5, "west wall", 1)
    assert table.select("from_2", "distance_2_m").row(0) == ("south wall", 2)
    assert table["work"].to_list()[1:] == ["move", "move"]

    layer = ezdxf.readfile("p.pack.dxf")
    points = [point.dxf.location.vec2 for point in layer.modelspace().query("POINT")]
    expected = placement.anchors.select("x", "y").to_numpy() * 1000 + (499_000, 79_000)
    assert np.allclose(points, expected, rtol=0)
    assert np.allclose(table.select("drawing_x", "drawing_y"), expected, rtol=0)
    assert layer.units == 1 and {entity.dxf.layer for entity in layer.modelspace()} == {LAYER}

    page = Path("p.pack.html").read_text("utf-8")
    assert "=1+1 &lt;b&gt;" in page and "=1+1 <b>" not in page
    assert "No longer needed:</b> d." in page
    assert placement.layouts.filter(layout="your layout")["placed is better by"].item() in page

    Path("p.pack.csv").write_text("ticked off on site")
    with pytest.raises(InputError, match=r"p\.pack\.csv has been edited"):
        place(data, "p.yaml", anchors=3, localizer="wknn", workers=1)


@pytest.mark.usefixtures("brief_search", "no_robustness", "no_report")
def test_each_level_has_a_page_and_a_layer(here):
    levels = [{"name": "G", "floor": {"outline": HALL}}, {"name": "1/2", "like": "G"}]
    stairs = [{"at": [1, 1], "levels": ["G", "1/2"]}]
    data = QUICK | {"levels": levels, "stairs": stairs}
    placement = place(data, "p.yaml", anchors=3, localizer="wknn", workers=1)
    for level, name in (("G", "p.pack-G.dxf"), ("1/2", "p.pack-1%2F2.dxf")):
        circles = ezdxf.readfile(name).modelspace().query("CIRCLE")
        expected = placement.anchors.filter(level=level).select("x", "y").rows()
        assert [tuple(circle.dxf.center.vec2) for circle in circles] == expected
    page = Path("p.pack.html").read_text("utf-8")
    assert page.count("<section>") == 2 and "Today" not in page
    assert set(pl.read_csv("p.pack.csv")["work"]) == {"new"}
