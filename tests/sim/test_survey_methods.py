"""Surveys on a grid, on a walk and by a crowd."""

import numpy as np
import polars as pl
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial import KDTree

from floorwave.analysis import simulate
from floorwave.scenarios import load_scenario
from floorwave.scenarios.schema.evaluation import EvaluationSpec
from floorwave.sim import InputError, read_recording

METHODS = ["grid", "walk", "crowd"]
CLEAR_RADIO = {
    "shadowing": {"sigma_db": 0},
    "multipath": {"model": "none"},
    "noise_db": 0,
    "rssi_step_db": 0,
}
HALL = {"outline": [[0, 0], [30, 0], [30, 20], [0, 20]]}
CORNERS = [{"name": f"a{i}", "at": at} for i, at in enumerate(HALL["outline"])]


def surveyed(scenario, **keys):
    """With these keys of the survey, which replace its spacing if they give another effort."""
    return load_scenario(scenario, {f"survey.{key}": value for key, value in keys.items()})


def label_errors_m(**keys):
    """In a hall with an exact channel, the readings give away where each scan was truly made."""
    conditions = {"model": "ideal"} | keys.pop("conditions", {})
    hall = {"floor": HALL, "anchors": CORNERS, "radio": CLEAR_RADIO, "conditions": conditions}
    hall |= {"duration_s": 2, "tags": [{"name": "t"}]}
    exact = {"spacing_m": 0.25, "samples": 1, "placement_sd_m": 0}
    known = simulate(hall | {"survey": exact}).survey
    survey = simulate(hall | {"survey": keys}).survey
    true_xy = known.xy[KDTree(known.rssi_dbm).query(survey.rssi_dbm)[1]]
    return survey.xy - true_xy


def test_the_method_never_changes_what_tags_hear(rooms):
    first, *others = (
        simulate(surveyed(rooms(conditions="field"), method=method)).all_scans().rssi_dbm
        for method in METHODS
    )
    assert all(np.array_equal(first, other, equal_nan=True) for other in others)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("hours", [0.1, 0.5])
def test_a_survey_spends_about_the_hours_that_it_is_given(rooms, method, hours):
    spent = simulate(surveyed(rooms(), method=method, hours=hours)).provenance.survey_hours
    assert 0.8 * hours < spent <= 1.01 * hours


def test_a_walks_hours_are_its_length_over_its_speed(rooms):
    walk = {"method": "walk", "points": [[1, 1], [7, 1], [7, 9]], "speed_mps": 0.5, "setup_s": 7}
    recording = simulate(surveyed(rooms(), **walk, checkpoint_sd_m=0))
    assert recording.provenance.survey_hours == pytest.approx((7 + 28 + 1) / 3600, abs=1e-4)
    survey = recording.survey
    walked_m = np.minimum(0.5 * survey.t_s, 14)
    expected = np.column_stack([1 + np.minimum(walked_m, 6), 1 + np.maximum(walked_m - 6, 0)])
    assert len(survey) == 29 and survey.xy == pytest.approx(expected, abs=0.002)


@settings(max_examples=2)
@given(st.floats(4, 60))
def test_a_walk_enters_every_room_of_every_level_and_crosses_no_wall(spacing_m):
    scenario = surveyed("hospital", method="walk", spacing_m=spacing_m)
    routes = scenario.survey_plan.routes
    for level, floor in enumerate(scenario.geometry.floors):
        own = [route.corners for route in routes if route.level == level]
        path = shapely.MultiLineString(own)
        assert all(path.intersection(room).length > 0 for room in floor.rooms.values())
        walls = floor.barriers(frozenset())
        assert not any(walls.count(corners[:-1], corners[1:]).any() for corners in own)


def test_a_sealed_room_gets_a_walk_of_its_own_but_a_closed_door_is_opened(rooms):
    def walks(doors):
        return set(simulate(surveyed(rooms(floor={"doors": doors}), method="walk")).survey.walk)

    assert walks([]) == {"walk-1", "walk-2"}
    assert walks([{"at": [8, 7], "state": "closed"}]) == {"walk-1"}


def test_labels_are_exact_only_for_a_steady_surveyor_who_marks_exactly():
    def rms_m(**keys):
        return np.sqrt(np.mean(label_errors_m(method="walk", spacing_m=3, **keys) ** 2))

    assert rms_m(checkpoint_sd_m=0) < 0.1  # the resolution of this test
    # Between two independent marks, the mean variance is two thirds of theirs.
    assert rms_m(checkpoint_sd_m=0.5) == pytest.approx(0.5 * np.sqrt(2 / 3), rel=0.25)


def test_a_crowd_misses_its_marks_by_the_stated_amount():
    errors_m = label_errors_m(method="crowd", hours=2, crowd_sd_m=0.8)
    assert errors_m.std(axis=0) == pytest.approx(0.8, rel=0.12)


def test_a_larger_crowd_adds_to_a_smaller_one(rooms):
    few, many = (surveyed(rooms(), method="crowd", hours=hours).node_places for hours in (0.1, 20))
    assert np.array_equal(few.xy, many.xy[:32]) and len(many.xy) == 20 * 3600 // 11


@pytest.mark.parametrize(("method", "columns"), [("walk", ["walk", "t"]), ("crowd", ["device"])])
def test_the_files_say_on_which_walk_or_device_each_sample_was_taken(rooms, here, method, columns):
    made = simulate(surveyed(rooms(), method=method, devices=3), "made").survey
    assert set(pl.read_csv("made/survey.csv").columns) & {"walk", "t", "device"} == set(columns)
    read = read_recording("made").survey
    for name in ("xy", "walk", "t_s", "device"):
        assert np.array_equal(getattr(made, name), getattr(read, name))
    assert method == "walk" or set(read.device) == {"crowd-1", "crowd-2", "crowd-3"}


@pytest.mark.parametrize(
    ("survey", "message"),
    [
        ({"method": "walk", "hours": 0.001}, "sparsest such survey takes 0.0"),
        ({"method": "crowd", "hours": 0.001}, "takes 0.0031 hours"),
        ({"method": "walk", "hours": 5000}, "over the limit"),
        ({"method": "walk", "spacing_m": 1e-5}, "over the limit"),
        ({"method": "walk", "points": [[1, 1], [8, 2]]}, "on a wall"),
        ({"method": "walk", "points": [[1, 1]]}, "two points"),
    ],
)
def test_an_impossible_survey_is_refused(rooms, survey, message):
    with pytest.raises(InputError, match=message):
        simulate(surveyed(rooms(), **survey))


def test_a_survey_on_a_tripod_scatters_less_than_one_in_the_hand(rooms):
    def scatter_db(held):
        survey = simulate(surveyed(rooms(conditions="field"), held=held, samples=30)).survey
        return np.sqrt(survey.by_node(survey.rssi_dbm).repeat_variance.mean())

    assert scatter_db(held=False) < 0.7 * scatter_db(held=True)


def test_some_anchors_can_be_withheld_from_localizers(rooms):
    site = simulate(rooms(told={"except_anchors": ["ap2"]})).site
    assert np.isnan(site.anchor_xy[:, 0]).tolist() == [False, True, False, False]


@pytest.mark.parametrize("method", METHODS)
def test_a_share_of_a_survey_keeps_whole_parts_and_their_hours(rooms, method):
    whole = simulate(surveyed(rooms(), method=method, hours=0.2))
    quarter, half = (EvaluationSpec(survey={"share": s}).thinned(whole) for s in (0.25, 0.5))
    assert half.provenance.survey_hours == pytest.approx(whole.provenance.survey_hours / 2, rel=0.1)
    assert set(map(tuple, quarter.survey.xy)) < set(map(tuple, half.survey.xy))
    assert method != "walk" or np.median(np.diff(quarter.survey.t_s)) == pytest.approx(1)


def test_a_walk_scans_no_faster_than_a_duty_cycle_allows(rooms):
    lora = rooms(radio={"technology": "lora-868"})
    survey = simulate(surveyed(lora, method="walk", scan_interval_s=0.5)).survey
    assert np.diff(survey.t_s).min() > 2 and survey.heard.mean() > 0.8


def test_a_crowd_keeps_to_the_duty_cycle(rooms):
    radio = {"technology": "lora-868", "access": {"spreading_factor": 11}}
    survey = simulate(surveyed(rooms(radio=radio), method="crowd", devices=1)).survey
    assert len(survey) == 40
    assert survey.heard_per_scan().all()


def test_nobody_in_a_crowd_repeats_the_scan_of_another_place(rooms):
    data = rooms(conditions="field", radio={"rssi_step_db": 0})
    survey = simulate(surveyed(data, method="crowd", setup_s=0, devices=2)).survey
    assert len(np.unique(np.nan_to_num(survey.rssi_dbm), axis=0)) == len(survey)
