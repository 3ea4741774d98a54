"""Trilateration from arrivals and azimuths, against geometry that is known."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.random import default_rng as rng

from floorwave.analysis import evaluate, simulate
from floorwave.localizers import Scans, Site, Survey, make_localizer
from floorwave.sim.recording.kinds import ARRIVAL, AZIMUTH, RANGE, RSSI

ANCHOR_XY = np.array([[0.0, 0], [14, 0], [14, 9], [0, 9], [7, -0.5], [6, 9.5]])
SITE = Site(tuple("abcdef"), ANCHOR_XY, np.full(6, 2.7))
NODES = np.repeat(1 + 2.0 * np.indices((7, 4)).reshape(2, -1).T, 3, axis=0)
PLACES = rng(0).uniform([1, 1], [13, 7], (30, 2))
DELAY_M = np.array([0, 4, -2, 0.5, 9, 1])
TURN_DEG = np.array([5, -20, 180, 0, 12, 90])


def measure(xy, kinds, seed, wild_share=0.0):
    random = rng(seed)
    dx, dy = np.moveaxis(xy[:, None] - ANCHOR_XY, 2, 0)
    slant_m = np.sqrt(dx**2 + dy**2 + (2.7 - Survey.height_m) ** 2)
    wild = np.where(random.random(dx.shape) < wild_share, random.uniform(30, 90, dx.shape), 0)
    offset_m = random.uniform(-5000, 5000, (len(xy), 1))
    azimuth_deg = random.normal(np.degrees(np.arctan2(dy, dx)) + TURN_DEG + wild, 1)
    readings = {
        RSSI: random.normal(-40 - 20 * np.log10(slant_m), 4),
        RANGE: random.normal(slant_m, 0.05),
        ARRIVAL: random.normal(slant_m + DELAY_M + offset_m + wild, 0.05),
        AZIMUTH: azimuth_deg % 360,
    }
    return {kind: readings[kind] for kind in kinds}


def fitted(kinds, site=SITE, wild_share=0.0):
    localizer = make_localizer("trilateration")
    localizer.fit(site, Survey(measure(NODES, kinds, 1, wild_share), NODES), rng(0))
    return localizer


def errors_m(localizer, readings, xy=PLACES):
    track = localizer.track(Scans(readings, np.arange(float(len(xy)))), rng(0))
    return np.linalg.norm(track.xy - xy, axis=1)


@pytest.mark.parametrize("kind", [ARRIVAL, AZIMUTH], ids=lambda kind: kind.name)
def test_delays_turns_and_a_wild_reading_in_every_scan_do_no_harm(kind):
    readings = measure(PLACES, [kind], 2)
    readings[kind][np.arange(30), np.arange(30) % 6] += rng(3).uniform(30, 90, 30)
    assert errors_m(fitted([kind], wild_share=0.05), readings).max() < 0.45


@pytest.mark.parametrize("kind", [ARRIVAL, AZIMUTH], ids=lambda kind: kind.name)
def test_anchors_of_unknown_position_are_found(kind):
    site = replace(SITE, anchor_xy=np.full((6, 2), np.nan))
    assert errors_m(fitted([kind], site), measure(PLACES, [kind], 2)).mean() < 0.2


@pytest.mark.parametrize("added", [RSSI, RANGE, ARRIVAL, AZIMUTH], ids=lambda kind: kind.name)
def test_adding_an_input_never_costs_a_tenth(added):
    def rmse_m(kinds):
        return np.sqrt(np.mean(errors_m(fitted(kinds), measure(PLACES, kinds, 2)) ** 2))

    for kind in {ARRIVAL, AZIMUTH} - {added}:
        assert rmse_m([kind, added]) < 1.1 * rmse_m([kind])


@settings(max_examples=10)
@given(offset_m=st.floats(-1e4, 1e4), turns=st.integers(-1, 1))
def test_a_common_offset_and_a_whole_turn_change_nothing(offset_m, turns):
    localizer = fitted([ARRIVAL, AZIMUTH])
    readings = measure(PLACES, [ARRIVAL, AZIMUTH], 2)
    shifted = {ARRIVAL: readings[ARRIVAL] + offset_m, AZIMUTH: readings[AZIMUTH] + 360 * turns}
    assert errors_m(localizer, shifted) == pytest.approx(errors_m(localizer, readings), abs=0.01)


@pytest.mark.parametrize(
    ("heard", "is_enough"),
    [
        ({AZIMUTH: [0]}, False),
        ({AZIMUTH: [0, 1]}, True),
        ({AZIMUTH: [0], RANGE: [0]}, True),
        ({AZIMUTH: [0], ARRIVAL: [1]}, False),
        ({ARRIVAL: [0, 1]}, False),
        ({ARRIVAL: [0, 1, 2]}, True),
    ],
)
def test_a_fix_needs_two_constraints(heard, is_enough):
    kinds = [RANGE, ARRIVAL, AZIMUTH]
    xy = np.array([[8.0, 4]])
    readings = {
        kind: np.where(np.isin(np.arange(6), heard.get(kind, [])), values, np.nan)
        for kind, values in measure(xy, kinds, 2).items()
    }
    (error_m,) = errors_m(fitted(kinds), readings, xy)
    assert error_m < 0.5 if is_enough else np.isnan(error_m)


def test_bearings_that_never_meet_leave_the_fix_near_the_site():
    azimuth_deg = np.array([[91, 89, np.nan, np.nan, np.nan, np.nan]]) + TURN_DEG
    assert errors_m(fitted([AZIMUTH]), {AZIMUTH: azimuth_deg}, np.array([[7.0, 4]])) < 20


def test_arrivals_work_on_two_levels_and_others_are_left_out(two_levels):
    recording = simulate(two_levels(radio={"technology": "uwb-tdoa"}))
    result = evaluate(recording, localizers=["trilateration", "wknn"], features=["arrival"])
    (score,) = result.scores
    assert np.mean(score.level == score.true_level) > 0.85
    assert np.median(score.error_m) < 0.8
    assert any("wknn was left out" in note for note in result.notes)
