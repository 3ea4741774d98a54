from math import exp, factorial

import numpy as np
import polars as pl
import pytest
import simpy
from hypothesis import given
from hypothesis import strategies as st

from floorwave.analysis import check, simulate
from floorwave.scenarios import load_scenario
from floorwave.sim import InputError
from floorwave.sim.air.demodulators import find_blocked
from floorwave.sim.world import simulation
from floorwave.sim.world.world import World

STILL = {"name": "tag", "motion": "static", "at": [4, 5]}
ONE_ANCHOR = {"anchors": [{"name": "a", "at": [1, 1]}], "survey": {"spacing_m": 8, "samples": 1}}


def share_lost(recording, cause):
    readings = len(recording.true_xy) * len(recording.site.anchors)
    return sum(count for _, why, count in recording.losses if why == cause) / readings


def erlang_b(servers, load):
    terms = [load**busy / factorial(busy) for busy in range(servers + 1)]
    return terms[-1] / sum(terms)


def served_by_simpy(starts, durations, capacity):
    """When each job begins at a SimPy resource, or None if it is turned away."""
    env = simpy.Environment()
    resource = simpy.Resource(env, capacity)
    begins = [None] * len(starts)

    def job(index):
        yield env.timeout(starts[index])
        if resource.count < capacity:
            with resource.request() as turn:
                yield turn
                begins[index] = env.now
                yield env.timeout(durations[index])

    for index in range(len(starts)):
        env.process(job(index))
    env.run()
    return begins


def random_jobs(seed, longest):
    """Starts are even and durations odd, so that no job starts just as another ends."""
    rng = np.random.default_rng(seed)
    return 2 * rng.choice(1000, 60, replace=False), 2 * rng.integers(longest, size=60) + 1


@given(st.integers(0, 2**32), st.integers(1, 8))
def test_demodulators_turn_away_what_a_simpy_resource_would(seed, demodulators):
    start, duration = random_jobs(seed, longest=200)
    detected = np.arange(60) % 5 > 0
    begins = served_by_simpy(start[detected], duration[detected], demodulators)
    blocked = find_blocked(start, start + duration, detected, demodulators)
    assert blocked[detected].tolist() == [begin is None for begin in begins]
    assert not blocked[~detected].any()


def lora_crowd(rooms, count, duration_s=100, **access):
    radio = {"technology": "lora-868", "access": {"duty_cycle": 1, **access}}
    tags = [{"name": "tag", "motion": "static", "count": count, "scan_interval_s": 10}]
    return simulate(rooms(radio=radio, tags=tags, duration_s=duration_s, **ONE_ANCHOR))


def test_a_gateway_is_busy_as_often_as_erlangs_formula_says(rooms):
    recording = lora_crowd(rooms, 200, duration_s=400, spreading_factor=10, jitter=1)
    load = 200 * 0.370688 / 10
    assert share_lost(recording, "gateway busy") == pytest.approx(erlang_b(8, load), abs=0.025)


def test_eight_demodulators_let_22_per_cent_of_a_thousand_tags_through(rooms):
    recording = lora_crowd(rooms, 1000, channels=8, spreading_factor=[7, 8, 9, 10])
    assert recording.all_scans().heard.mean() == pytest.approx(0.22, abs=0.02)


@pytest.mark.parametrize(
    ("radio", "packet_s", "mean_interval_s"),
    [
        ({"technology": "ble-tag", "access": {"capture_db": None}}, 376e-6, 0.105),
        ({"access": {"model": "uwb-blink", "capture_db": None, "jitter": 1}}, 200e-6, 0.1),
    ],
)
def test_without_capture_adverts_and_blinks_are_pure_aloha(rooms, radio, packet_s, mean_interval_s):
    tags = [STILL | {"count": 100, "scan_interval_s": 0.1}]
    recording = simulate(rooms(radio=radio, tags=tags, duration_s=10, **ONE_ANCHOR))
    load = 99 * packet_s / mean_interval_s
    assert 1 - share_lost(recording, "collision") == pytest.approx(exp(-2 * load), abs=0.025)
    assert len(recording.true_xy) / 100 / 10 == pytest.approx(1 / mean_interval_s, rel=0.005)


def test_a_near_tags_adverts_drown_a_far_crowds(rooms):
    tags = [
        STILL | {"name": "near", "at": [1, 1.5], "scan_interval_s": 0.1},
        STILL | {"at": [15, 1], "count": 50, "scan_interval_s": 0.1},
    ]
    data = rooms(True, radio={"technology": "ble-tag"}, tags=tags, duration_s=5, **ONE_ANCHOR)
    near, *far = simulate(data).tags
    assert near.scans.heard.all()
    assert np.mean([tag.scans.heard.mean() for tag in far]) < 0.8


def test_anchors_hear_an_advertising_tag_on_each_of_three_channels(rooms):
    radio = {"technology": "ble-tag", "noise_db": 0, "rssi_step_db": 0}
    rssi_dbm = simulate(rooms(radio=radio, tags=[STILL])).tags[0].scans.rssi_dbm
    assert [len(set(column)) for column in rssi_dbm.T] == [3] * 4


def nearest_two(rooms, **changes):
    return rooms(radio={"technology": "uwb", "access": {"nearest_anchors": 2}}, **changes)


def test_a_tag_ranges_to_its_nearest_anchors_that_are_on(rooms):
    tags = [STILL | {"at": [4, 4]}, STILL | {"name": "east", "at": [12, 4]}]
    events = [{"at_s": 15, "anchor": "ap1", "state": "down"}]
    recording = simulate(nearest_two(rooms, tags=tags, events=events))
    west, east = (tag.scans.heard for tag in recording.tags)
    assert west[0].tolist() == [True, False, False, True]
    assert west[-1].tolist() == [False, True, False, True]
    assert (east == [False, True, True, False]).all()
    assert share_lost(recording, "not asked") == 0.5
    assert (recording.survey.heard_per_scan() == 2).all()


def test_the_nearest_anchors_are_on_the_tags_own_level(two_levels):
    tags = [STILL | {"at": [1, 1.5], "level": "1"}]
    recording = simulate(nearest_two(two_levels, tags=tags))
    heard = recording.tags[0].scans.heard.any(axis=0)
    assert np.asarray(recording.site.anchor_level)[heard].tolist() == [1, 1]


def test_half_the_anchors_make_room_for_twice_the_scans(rooms):
    tags = [STILL | {"count": 50, "scan_interval_s": 0.1}]
    data = nearest_two(rooms, tags=tags, duration_s=4)
    log = simulation.simulate(load_scenario(data)).event_log()
    assert log.n_unique(["tag", "scan"]) == pytest.approx(4 / 0.004, rel=0.03)
    assert log.select((pl.col("start_s") - pl.col("end_s").shift()).min()).item() > -1e-9


def test_a_slow_tag_keeps_its_rate_while_fast_ones_overload_the_cell(rooms):
    tags = [STILL | {"name": "slow"}, STILL | {"count": 30, "scan_interval_s": 0.1}]
    slow, *fast = simulate(rooms(radio={"technology": "uwb"}, tags=tags, duration_s=10)).tags
    assert len(slow.scans) == 10
    assert np.ptp([len(tag.scans) for tag in fast]) <= 2


@pytest.mark.parametrize(("span_s", "scans"), [((10, 20), 10), ((25, 99), 5), ((3, 3.001), 1)])
def test_a_tag_scans_only_within_its_span(rooms, span_s, scans):
    scenario = load_scenario(rooms(tags=[STILL]))
    (tag,) = scenario.build_tags(scenario.build_traffic().run())
    tag.span_s = span_s
    World("tags", 1, scenario.history, [tag]).run_tags(30)
    assert (tag.scans_made, tag.skipped_scans) == (scans, 0)
    assert span_s[0] < tag.scan_ends_s[0] <= tag.scan_ends_s[-1] <= span_s[1]


def test_a_passive_scan_dwells_long_enough_for_every_beacon(rooms):
    recording = simulate(rooms(radio={"access": {"passive": True}}, tags=[STILL]))
    assert recording.tags[0].scans.heard.all()


def test_a_throttled_phones_ranges_stay_fresh(rooms):
    tags = [STILL | {"throttled": True}]
    range_m = simulate(rooms(radio={"technology": "wifi-rtt"}, tags=tags)).tags[0].scans.range_m
    assert np.diff(range_m, axis=0).any(axis=1).all()


@pytest.mark.parametrize("access", [{"spreading_factor": [7, 11]}, {"bandwidth_khz": 203.125}])
def test_an_sx1280_ranges_only_at_the_settings_that_the_chip_has(rooms, access):
    radio = {"technology": "lora-2400", "access": access}
    with pytest.raises(InputError, match=f"ranges only with {next(iter(access))}"):
        check(rooms(radio=radio))
    assert check(rooms(radio=radio | {"ranging": None}))
