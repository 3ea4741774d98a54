import json
import pickle

import numpy as np
import pytest

from floorwave.analysis import simulate
from floorwave.analysis.sweeps.keys import RunKeys, world_data
from floorwave.scenarios import Scenario, load_scenario
from floorwave.sim import InputError

WALKS = "tag,t,x,y\nann,0,1,1\nann,10,6,1\nann,20,6,9\nbob,5,12,2\nbob,45,12,8\n"
REPLAY = {"name": "real", "motion": "replay", "file": "walks.csv"}


@pytest.fixture
def load(here, rooms):
    def write_and_load(text=WALKS, site=rooms, tag=REPLAY, **changes):
        (here / "walks.csv").write_text(text, "utf-8")
        return load_scenario(site(tags=[tag], **changes))

    return write_and_load


def corners(scenario):
    walks = scenario.build_traffic().run()
    return {name: np.column_stack([w.t_s, w.xy]).round(4).tolist() for name, w in walks.items()}


def test_each_tag_follows_its_walk_exactly_and_is_told_only_the_typed_speed(load):
    ann, bob = simulate(load(conditions="field", tag=REPLAY | {"speed_mps": 1.3})).tags
    assert (ann.name, bob.name) == ("ann", "bob")
    expected = np.interp(ann.scans.t_s, [0, 10, 20], [1 + 1j, 6 + 1j, 6 + 9j])
    assert ann.true_xy @ [1, 1j] == pytest.approx(expected, abs=1e-3)
    assert bob.true_xy[:, 1] == pytest.approx(2 + 0.15 * (bob.scans.t_s - 5), abs=1e-3)
    assert (len(ann.scans), len(bob.scans)) == (20, 25)  # while its walk and the run both last
    assert ann.scans.speed_mps == bob.scans.speed_mps == 1.3


@pytest.mark.parametrize(
    "text",
    [
        "\ufeffMy walks\r\n\r\nTag;Time (s);X;Y\r\nann;0;1,0;1\r\nann;10;6,0;1\r\nAnn ;20;6;9\r\n",
        "id,t_ms,x_mm,y_mm,vx\nann,20000,6000,9000,0\nann,0,1000,1000,0\nann,10000,6000,1000,0\n",
        "tag,t,x,y\nann,1700000000,1,1\nann,1700000010,6,1\nann,1700000020,6,9\n",
        "tag,time,x,y\nann,23:59:50,1,1\nann,00:00:00,6,1\nann,00:00:00,6,1\nann,00:00:10,6,9\n",
        "t,x,y,level\n-5,1,1,G\n5,6,1,G\n15,6,9,G\n",
    ],
)
def test_a_table_as_users_save_it_gives_the_same_walk(load, text):
    scenario = load(text, tag=REPLAY | {"name": "ann"})
    assert corners(scenario) == {"ann": [[0, 1, 1], [10, 6, 1], [20, 6, 9]]}


def test_a_walk_changes_level_between_two_rows(load, two_levels):
    text = "tag,t,x,y,level\na,0,2,5,G\na,10,2,5,G\na,20,2,5,1\nb,0,3,3,1\nb,9,4,3,1\n"
    a, b = load(text, two_levels).build_traffic().run().values()
    places = a.places_at(np.array([10, 14, 16, 20.0]))
    assert places.level.tolist() == [0, 0, 1, 1] and b.levels == {1}
    assert places.elevation_m + places.height_m == pytest.approx([1.2, 2.8, 3.6, 5.2])
    walks = load(WALKS, two_levels, REPLAY | {"level": "1"}).build_traffic().run()
    assert walks["ann"].levels == {1}
    with pytest.raises(InputError, match='no column "level"'):
        load(WALKS, two_levels)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (WALKS.replace("12,8", "12,18"), r"tags.real.file: .*walks.csv:6: \[12.0, 18.0\] is off"),
        (WALKS.replace("bob,5,", "bob,40,"), "walks.csv:5: this walk begins at 40 s.*to 46"),
        (
            WALKS.replace("bob,5,", "ann,10,"),
            "walks.csv:5: the tag moves 6.08 m in 0 s from line 3",
        ),
        (WALKS.replace("6,9", "6,"), 'walks.csv:4: "y" needs a finite number'),
        (WALKS.replace("tag,", "who,"), 'no column "tag"'),
        ("tag,t,x,y\na,0,1,1\na,400,1,2\na,800,1,3\n", "name the column t_ms"),
        ("tag,t,x,y\na,1700000000000,1,1\na,1700000000400,1,2\n", "too large for seconds"),
        ("id,t,x,y\n1,0,1,1\n2,1,1,2\n", 'no column "tag"'),
        (WALKS + "Total,20,9,9\n", 'walks.csv:7: "Total" is no walk'),
        (WALKS.replace("bob", "b\x1bob"), "walks.csv:5: a tag's name"),
        ("tag,t,x,y\n", "no rows"),
    ],
)
def test_a_table_that_cannot_be_followed_is_refused_with_its_line(load, text, message):
    with pytest.raises(InputError, match=message):
        load(text)


@pytest.mark.parametrize(
    ("tag", "message"),
    [
        ({"name": "real", "motion": "replay"}, "Add file: walks.csv"),
        (REPLAY | {"file": "other.csv"}, "other.csv: no such file"),
        (REPLAY | {"motion": "wander"}, "only a replay has a file"),
        (REPLAY | {"count": 3}, "Remove count"),
    ],
)
def test_keys_that_do_not_suit_a_replay_are_refused(load, tag, message):
    with pytest.raises(InputError, match=message):
        load(tag=tag)


@pytest.mark.parametrize(
    "tag", [REPLAY, {"name": "real", "motion": {"name": "replay", "file": "walks.csv"}}]
)
def test_the_path_is_relative_to_the_scenario_and_to_its_resolved_copy(here, rooms, tag):
    site = here / "site"
    site.mkdir()
    (site / "walks.csv").write_text(WALKS)
    (site / "s.yaml").write_text(json.dumps(rooms(tags=[tag])))
    scenario = load_scenario("site/s.yaml")
    (site / "out").mkdir()
    (site / "out" / "resolved.yaml").write_text(scenario.to_yaml(site / "out"))
    site.rename(here / "moved")
    assert corners(load_scenario("moved/out/resolved.yaml")) == corners(scenario)
    (here / "moved" / "walks.csv").write_text(WALKS + "cy,0,2,2\n")
    assert load_scenario("moved/out/resolved.yaml").tags[0].count == 3


def test_a_sweeps_job_holds_the_table_and_a_changed_table_changes_its_key(load, here):
    before = load()
    after = load(WALKS.replace("6,9", "6,8"))
    assert RunKeys(None, None).of_world(before) != RunKeys(None, None).of_world(after)
    (here / "walks.csv").unlink()
    on_worker = Scenario.model_validate(pickle.loads(pickle.dumps(world_data(before))))
    assert corners(on_worker) == corners(before)
