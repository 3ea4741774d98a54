import numpy as np
import pytest
import shapely
from shapely import LineString, Point, box

from floorwave.scenarios import load_scenario
from floorwave.sim.site.geojson import to_geojson

ROOM, CORRIDOR = {"indoor": "room"}, {"indoor": "corridor"}
OFFICES = [*((box(x, 0, x + 4, 5), ROOM) for x in (0, 4, 8)), (box(0, 5, 12, 7), CORRIDOR)]


def test_a_floor_that_floorwave_wrote_comes_back_the_same(plans):
    spec = load_scenario("lab").floor
    (path := plans.folder / "floor.geojson").write_text(to_geojson(spec))
    assert plans.floor(path).spec.model_dump() == spec.model_dump()


def test_bare_shapes_are_an_outline_and_walls(plans):
    wall = LineString([(6, 0), (6, 6)]), {"material": "Concrete"}
    floor = plans.floor(plans.geojson((box(0, 0, 12, 8), None), wall))
    assert sorted(plans.crossed(floor, (-1, 2), (9, 2))) == ["brick", "concrete"]


def test_a_wall_drawn_as_a_polygon_is_crossed_once(plans):
    floor = plans.floor(plans.geojson((box(0, 0, 12, 8), {}), (box(5.9, 0, 6.1, 6), {})))
    assert len(plans.crossed(floor, (3, 2), (9, 2))) == 1


def test_rooms_that_touch_share_one_wall(plans):
    assert len(plans.crossed(plans.floor(plans.geojson(*OFFICES)), (2, 1), (6, 1))) == 1


def test_rooms_without_doors_open_onto_the_corridor(plans):
    floor = plans.floor(plans.geojson(*OFFICES))
    assert [door.at[1] for door in floor.spec.doors] == [5, 5, 5]
    assert plans.spaces(floor) == 1


def test_a_mapped_door_is_cut_and_saves_adding_one(plans):
    door = Point(1, 5.1), {"door": "hinged", "width": "1.2", "name": "front"}
    doors = plans.floor(plans.geojson(*OFFICES, door)).spec.doors
    assert (len(doors), doors[0].name, doors[0].at, doors[0].width_m) == (3, "front", (1, 5), 1.2)


def test_beside_drawn_walls_a_room_adds_none(plans):
    walls = box(0, 0, 12, 8).exterior.coords
    path = plans.geojson((LineString(walls), {}), (box(0, 0, 6, 8), {"kind": "room", "name": "A"}))
    floor = plans.floor(path)
    assert list(floor.rooms) == ["A"] and not plans.crossed(floor, (3, 2), (9, 2))


def test_degrees_become_metres(plans):
    floor = plans.floor(plans.geojson((box(10, 60, 10.001, 60.0002), {})))
    # At 60° a degree is 55,800 m of longitude and 111,412 m of latitude.
    assert floor.outline.bounds == pytest.approx((0, 0, 55.8, 22.282), abs=0.01)


def test_web_mercator_is_corrected_for_latitude(plans):
    crs = {"type": "name", "properties": {"name": "EPSG:3857"}}
    path = plans.geojson((box(0, 8_399_738, 40, 8_399_758), {}), crs=crs)  # at 60°
    assert plans.floor(path).outline.area == pytest.approx(200, rel=0.01)


def test_several_levels_are_listed_and_one_is_read(plans):
    path = plans.geojson(
        (box(0, 0, 5, 5), ROOM | {"level": 0}),
        (box(5, 0, 8, 5), ROOM | {"level": "0;1"}),
        (box(8, 0, 9.5, 5), ROOM | {"level": "1"}),
    )
    assert "0 (2), 1 (2)" in plans.refusal(path, level=7)
    assert plans.floor(path, level=0).outline.area == 40


def test_millimetres_are_not_taken_for_metres(plans):
    assert "unit: mm" in plans.refusal(plans.geojson((box(0, 0, 12_000, 8000), {})))


def test_a_bad_feature_is_located(plans):
    with np.errstate(invalid="ignore"):
        path = plans.geojson(*OFFICES, (shapely.linestrings([(0, 0), (np.nan, 1)]), {}))
    assert "plan.geojson: feature 5" in plans.refusal(path)


def test_a_converted_drawing_has_its_layers_listed_and_chosen(plans):
    path = plans.geojson(
        (box(0, 0, 12, 8), {"Layer": "A-WALL"}), (box(2, 2, 4, 4), {"Layer": "A-DESK"})
    )
    assert "A-WALL (1), A-DESK (1)" in plans.refusal(path)
    assert len(plans.floor(path, layers={"a-wall": "brick"}).faces()) == 4


SHOPS = [(box(0, 0, 30, 20), {}), *((box(x, 1, x + 7, 8), {"name": "shop"}) for x in (1, 8, 15))]


@pytest.mark.parametrize(
    "strays",
    [
        pytest.param([box(3, y, 25, y + 0.3) for y in (10, 13, 16)], id="strips"),
        pytest.param([box(1, 8, 8, 8.02)], id="a sliver along a room"),
        pytest.param([LineString([(3, 12), (5, 12)])], id="a line"),
    ],
)
def test_a_few_unmarked_shapes_do_not_take_the_rooms_walls_away(plans, strays):
    floor = plans.floor(plans.geojson(*SHOPS, *((shape, {}) for shape in strays)))
    assert len(plans.crossed(floor, (3, 2), (20, 2))) == 2
    assert len(floor.spec.doors) == 3


def test_a_feature_that_is_exported_twice_counts_once(plans):
    features = [*SHOPS, (box(3, 12, 5, 14), {"kind": "obstacle"})]
    again = [(shape.reverse(), tags | {"id": "later"}) for shape, tags in features]
    once = plans.floor(plans.geojson(*features)).spec
    assert plans.floor(plans.geojson(*features, *again)).spec == once
    assert [room.name for room in once.rooms] == ["shop", "shop 2", "shop 3"]


def test_one_marked_wall_among_many_rooms_is_asked_about(plans):
    path = plans.geojson(*SHOPS, (LineString([(3, 12), (8, 12)]), {"kind": "wall"}))
    assert "room_walls: true" in plans.refusal(path)
    floors = [plans.floor(path, room_walls=answer) for answer in (True, False)]
    assert [len(plans.crossed(floor, (3, 2), (20, 2))) for floor in floors] == [2, 0]


def test_a_corridor_round_a_room_does_not_take_its_place(plans):
    core = box(4, 4, 8, 8)
    corridor = box(0, 0, 12, 12).difference(core), CORRIDOR | {"name": "ring"}
    floor = plans.floor(plans.geojson(corridor, (core, ROOM | {"name": "core"})))
    names = np.array(list(floor.rooms))
    assert names[floor.room_of(np.array([[6, 6], [1, 1]]))].tolist() == ["core", "ring"]


def test_a_name_keeps_its_joiners_and_loses_its_controls(plans):
    name = "کتاب\u200cخانه"
    path = plans.geojson((box(0, 0, 9, 9), ROOM | {"name": f"{name}\x07\n2\ud800"}))
    assert list(plans.floor(path).rooms) == [f"{name} 2"]
