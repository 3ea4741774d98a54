from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.neighbors import NearestNeighbors

from floorwave.analysis import evaluate, simulate
from floorwave.localizers import Scans, Site, Survey, make_localizer
from floorwave.localizers.filtering.kalman import filter_constant_velocity, filter_steps
from floorwave.localizers.fitting.sorensen import SorensenIndex
from floorwave.localizers.methods.knn_kalman import FixNoise
from floorwave.sim.base.errors import InputError
from floorwave.sim.recording.kinds import RSSI, STEPS, Kind
from floorwave.sim.site.levels import Level, Levels

RNG = np.random.default_rng(0)


def fitted(name, survey, levels=1, **parameters):
    anchors = survey.shape[1]
    site = Site(
        tuple(f"ap{n}" for n in range(anchors)),
        np.full((anchors, 2), np.nan),
        np.full(anchors, np.nan),
        Levels(tuple(Level(str(n), elevation_m=3.0 * n, storey=n) for n in range(levels))),
    )
    localizer = make_localizer(name, **parameters)
    localizer.fit(site, survey, np.random.default_rng(0))
    return localizer


def scans_of(rssi_dbm):
    return Scans({RSSI: np.array(rssi_dbm, np.float32)}, np.arange(float(len(rssi_dbm))))


@given(seed=st.integers(0, 10_000), k=st.integers(1, 8), heard=st.floats(0.1, 1))
def test_sorensen_knn_is_scikit_learns_bray_curtis_with_a_vote(seed, k, heard):
    rng = np.random.default_rng(seed)
    rssi_dbm = rng.uniform(-95, -30, (80, 12)).astype(np.float32)
    rssi_dbm[:, 1:][rng.random((80, 11)) > heard] = np.nan
    rssi_dbm[:60, -1] = np.nan  # only the scans hear it
    rssi_dbm[60:, 0] = rng.uniform(-60, -30, 20)
    rssi_dbm[60:, 1] = -120  # weaker than any in the survey
    xy = rng.uniform(0, 50, (60, 2))
    level = rng.integers(3, size=60)
    localizer = fitted("sorensen-knn", Survey({RSSI: rssi_dbm[:60]}, xy, level=level), 3, k=k)
    track = localizer.track(scans_of(rssi_dbm[60:]), rng)

    low = np.nanmin(rssi_dbm[:60]) - 1.0
    powed = np.nan_to_num(np.maximum((rssi_dbm.astype(float) - low) / -low, 0) ** np.e)
    search = NearestNeighbors(n_neighbors=k, metric="braycurtis", algorithm="brute").fit(powed[:60])
    for scan, (distance, rows) in enumerate(zip(*search.kneighbors(powed[60:]), strict=True)):
        winner = np.bincount(level[rows], distance**-2).argmax()
        expected = np.average(xy[rows], axis=0, weights=(level[rows] == winner) / distance**2)
        assert track.level[scan] == winner
        assert track.xy[scan] == pytest.approx(expected, abs=1e-3)


def test_an_exact_match_is_the_answer_and_nothing_in_common_is_none():
    nan = np.nan
    rssi_dbm = np.array([[-50, -70, nan], [-70, -50, nan], [nan, nan, nan]], np.float32)
    survey = Survey({RSSI: rssi_dbm}, np.array([[0.0, 0], [9, 3], [5, 5]]))
    scans = scans_of([[-70, -50, nan], [nan, nan, -40], [nan, nan, nan]])
    track = fitted("sorensen-knn", survey).track(scans, RNG)
    assert track.xy[0] == pytest.approx([9, 3])
    assert np.isnan(track.xy[1:]).all()
    assert track.level.tolist() == [0, -1, -1]


def test_angles_are_near_each_other_across_the_wrap():
    bearing = Kind("bearing", "°", period=360)
    survey = Survey({bearing: np.array([[30.0], [180], [355]])}, np.eye(3, 2))
    scans = Scans({bearing: np.array([[2.0], [-170]])}, np.zeros(2))
    assert SorensenIndex(survey, bearing).nearest(scans).sample[:, 0].tolist() == [2, 1]


def test_a_held_out_sample_never_finds_its_own_node():
    xy = np.repeat(np.arange(20.0), 4)[:, None] * [1, 0]
    rssi_dbm = np.repeat(np.random.default_rng(1).uniform(-90, -40, (20, 5)), 4, axis=0)
    survey = Survey({RSSI: rssi_dbm}, xy)
    held_out = SorensenIndex(survey, RSSI).held_out(survey, RNG)
    assert len(held_out.sample) == 80
    assert (survey.node[held_out.neighbours.sample] != survey.node[held_out.sample, None]).all()
    # A node's samples are copies here, so its error never changes.
    assert FixNoise.learn(survey, held_out).lasting_share == pytest.approx(1)


def test_a_held_out_sample_never_finds_its_own_walk():
    xy = np.arange(60.0)[:, None] * [1, 0]
    walk = np.repeat([*"abcde", ""], [8, 8, 8, 8, 8, 20])
    survey = Survey({RSSI: np.column_stack([-30 - xy[:, 0], xy[:, 0] - 90])}, xy, walk=walk)
    held_out = SorensenIndex(survey, RSSI).held_out(survey, RNG)
    own = walk[held_out.sample]
    is_same = walk[held_out.neighbours.sample] == own[:, None]
    assert not is_same[own != ""].any() and is_same[own == ""].any()
    assert held_out.follows.sum() == 5 * 7


@given(seed=st.integers(0, 10_000))
def test_the_kalman_filter_is_the_textbooks(seed):
    rng = np.random.default_rng(seed)
    t_s = np.cumsum(rng.exponential(2, 25))
    fixes = rng.normal(0, 5, (25, 2))
    fixes[[0, 7, 8]] = np.nan
    noise_m2 = rng.uniform(0.5, 9, 25)
    xy, variance_m2 = filter_constant_velocity(fixes, noise_m2, t_s, 0.6, 3.0)

    assert np.isnan(xy[[0, 7, 8]]).all()
    state = np.array([fixes[1], [0, 0]])
    covariance = np.diag([noise_m2[1], 0.6])
    for s in range(2, 25):
        dt = t_s[s] - t_s[s - 1]
        move = np.array([[1, dt], [0, 1]])
        state = move @ state
        process = 0.2 * np.array([[dt**3 / 3, dt**2 / 2], [dt**2 / 2, dt]])
        covariance = move @ covariance @ move.T + process
        if not np.isnan(fixes[s, 0]):
            gain = covariance[:, :1] / (covariance[0, 0] + noise_m2[s])
            state = state + gain * (fixes[s] - state[0])
            covariance = covariance - gain * covariance[0]
            assert (*xy[s], variance_m2[s]) == pytest.approx((*state[0], covariance[0, 0]))


@pytest.fixture(scope="module")
def recording(rooms):
    return simulate(rooms(duration_s=100, tags=[{"name": "walker", "count": 4}]))


def test_the_filter_beats_its_fixes_and_its_radius_holds(recording):
    fixes, filtered = evaluate(recording, localizers=["sorensen-knn", "knn-kalman"]).scores
    assert np.mean(filtered.error_m**2) < 0.9 * np.mean(fixes.error_m**2)
    assert 0.88 < np.mean(filtered.error_m < filtered.radius95_m) < 0.998


def test_the_radius_widens_for_a_scan_unlike_the_survey(recording):
    localizer = fitted("knn-kalman", recording.survey)
    usual = recording.tags[0].scans
    strange = replace(usual, by_kind={RSSI: usual.rssi_dbm + np.float32([20, -15, 20, 20])})
    radius_m = [np.nanmedian(localizer.track(scans, RNG).radius95_m) for scans in (usual, strange)]
    assert radius_m[1] > 2 * radius_m[0]


def test_the_filter_runs_on_up_the_stairs(two_levels):
    result = evaluate(simulate(two_levels()), localizers=["sorensen-knn", "knn-kalman"])
    fixes, filtered = result.scores
    first_scans = [0, 30, 60]
    assert np.flatnonzero((fixes.xy == filtered.xy).all(axis=1)).tolist() == first_scans
    assert np.mean(filtered.level == filtered.true_level) > 0.9


@given(seed=st.integers(0, 10_000))
def test_the_step_filter_is_the_textbooks_with_a_complex_gain(seed):
    rng = np.random.default_rng(seed)
    fixes, steps = rng.normal(0, 3, (2, 15, 2)) @ [1, 1j]
    fixes[[0, 7]] = np.nan
    fix_m2, step_m2 = rng.uniform(0.1, 9, (2, 15))
    position, variance_m2 = filter_steps(fixes, fix_m2, steps, step_m2)

    state = np.array([fixes[1], 1])
    covariance = np.diag([fix_m2[1], 0.15**2])
    for s in range(2, 15):
        move = np.array([[1, steps[s]], [0, 1]])
        state = move @ state
        process = np.diag([step_m2[s], abs(steps[s]) * 0.15**2 / 200])
        covariance = move @ covariance @ move.conj().T + process
        if s != 7:
            gain = covariance[:, 0] / (covariance[0, 0] + fix_m2[s])
            state = state + gain * (fixes[s] - state[0])
            covariance = covariance - np.outer(gain, covariance[0])
        assert (position[s], variance_m2[s]) == pytest.approx((state[0], covariance[0, 0]))


def test_steps_help_even_with_a_wrong_compass_but_alone_place_nobody(rooms):
    recording = simulate(
        rooms(duration_s=100, tags=[{"name": "w", "count": 4, "sensors": ["steps"]}])
    )
    turned = [
        tag._replace(scans=tag.scans.with_values({STEPS: np.add(tag.scans[STEPS], [0, 30])}))
        for tag in recording.tags
    ]

    def rmse_m(recording, features):
        return evaluate(recording, localizers=["knn-kalman"], features=features).summary["rmse_m"][
            0
        ]

    without_m = rmse_m(recording, ["rssi"])
    assert rmse_m(recording, ["rssi", "steps"]) < 0.85 * without_m
    assert rmse_m(replace(recording, tags=turned), ["rssi", "steps"]) < without_m
    with pytest.raises(InputError, match="no localizer can run"):
        rmse_m(recording, ["steps"])


def test_with_no_speed_stated_a_still_tag_is_steadier_than_if_taken_for_a_walker(recording):
    localizer = fitted("knn-kalman", recording.survey)
    rssi_dbm = np.random.default_rng(0).normal(np.nanmean(recording.survey.rssi_dbm, 0), 2, (80, 4))
    walker = scans_of(rssi_dbm)
    untold = replace(walker, speed_is_stated=False)
    scatter_m = [
        localizer.track(scans, RNG).xy[20:].std(axis=0).sum() for scans in (walker, untold)
    ]
    assert scatter_m[1] < 0.9 * scatter_m[0]
