from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from sklearn.neighbors import KNeighborsRegressor

from floorwave.analysis import evaluate, run, simulate
from floorwave.localizers import check_localizer, make_localizer
from floorwave.localizers.registry import LOCALIZERS
from floorwave.sim import Floor, Levels
from floorwave.sim.recording.kinds import Kind
from floorwave.sim.site.spec import FloorSpec

SMALL = {
    "rf-fpl": {"n_estimators": 15},
    "pso-rf-fpl": {"n_estimators": 15, "folds": 2, "iterations": 5},
    "hybrid-smoother": {"particles": 400},
}
EVERY = [{"name": name, **SMALL.get(name, {})} for name in LOCALIZERS.built_in]
FILTERS = ["pf", "gp-pf", "kelm-pf", "hybrid-pf", "hybrid-smoother"]
SORENSEN = ["sorensen-knn", "knn-kalman"]
READ_RANGES = [entry for entry in EVERY if "range" in make_localizer(entry["name"]).inputs]
RANGING = {"technology": "wifi-rtt"}


def scored(recording, localizers=EVERY):
    result = evaluate(recording, localizers=localizers)
    assert not result.failures
    assert np.isfinite(result.summary.select("mean_m", "rmse_m", "p95_m").to_numpy()).all()
    return result


def rmse_m(result):
    return dict(result.summary.select("localizer", "rmse_m").rows())


def with_scans(recording, change):
    tags = []
    for tag in recording.tags:
        scans = tag.scans.copy()
        change(scans)
        tags.append(tag._replace(scans=scans))
    return replace(recording, tags=tags)


@pytest.fixture(scope="module")
def recording(rooms):
    tags = [{"name": "walker", "count": 2}, {"name": "still", "motion": "static", "count": 2}]
    return simulate(rooms(radio=RANGING, tags=tags))


@pytest.fixture(scope="module")
def clean(recording):
    return rmse_m(scored(recording, READ_RANGES))


@pytest.mark.parametrize("entry", EVERY, ids=LOCALIZERS.built_in)
def test_it_conforms(entry):
    check_localizer(
        partial(make_localizer, entry["name"], **{k: v for k, v in entry.items() if k != "name"})
    )


def test_a_scikit_learn_regressor_conforms():
    from sklearn.svm import SVR

    check_localizer(KNeighborsRegressor)
    check_localizer(SVR)  # it has one output


def test_a_kind_that_they_do_not_model_changes_no_estimate(recording):
    def add_light(readings):
        return readings.with_values({Kind("light", "lx"): -2 * readings.rssi_dbm})

    def track(localizer, survey, scans):
        localizer.fit(recording.site, survey, np.random.default_rng(0))
        return localizer.track(scans, np.random.default_rng(0)).xy

    scans = recording.tags[0].scans
    for name in [*LOCALIZERS.built_in, "sklearn.neighbors:KNeighborsRegressor"]:
        make = partial(make_localizer, name, **SMALL.get(name, {}))
        plain = track(make(), recording.survey, scans)
        assert np.array_equal(track(make(), add_light(recording.survey), add_light(scans)), plain)


def test_all_are_close_on_a_clean_channel(rooms):
    radio = RANGING | {"noise_db": 0.3, "ranging": {"sigma_m": 0, "noise_m": 0.05}}
    data = rooms(plain=True, radio=radio, floor={"walls": [], "doors": []}, survey={"spacing_m": 1})
    errors_m = rmse_m(scored(simulate(data)))
    # Their five neighbours are samples of one node, so they resolve no less than the spacing.
    assert max(errors_m.pop(name) for name in SORENSEN) < 1
    assert max(errors_m.values()) < 0.5


def test_results_do_not_depend_on_the_origin(recording):
    by = np.array([500_000, 4_400_000])
    unplanned = replace(
        recording,
        site=replace(recording.site.without_plans(), anchor_xy=recording.site.anchor_xy * np.nan),
    )
    outlined = replace(
        recording,
        site=replace(
            recording.site,
            levels=Levels.single(Floor(FloorSpec(outline=recording.site.floor.spec.outline))),
        ),
    )
    for near in (unplanned, outlined):
        floor = near.site.floor and Floor(
            FloorSpec(outline=(near.site.floor.spec.outline + by).tolist())
        )
        far = replace(
            near,
            site=replace(
                near.site, anchor_xy=near.site.anchor_xy + by, levels=Levels.single(floor)
            ),
            survey=replace(near.survey, xy=near.survey.xy + by),
            tags=[tag._replace(true_xy=tag.true_xy + by) for tag in near.tags],
        )
        assert rmse_m(scored(far)) == pytest.approx(rmse_m(scored(near)), rel=0.01)


@pytest.mark.parametrize("conditions", ["ideal", "field"])
def test_with_half_of_the_anchors_gone_all_answer_and_the_hybrid_best(conditions):
    events = [{"at_s": 0, "anchor": f"ap{n}", "state": "down"} for n in (1, 3, 5, 7)]
    result = run(
        "lab",
        localizers=EVERY,
        overrides={
            "conditions": conditions,
            "events": events,
            "survey.samples": 8,
            "tags.walker.count": 5,
        },
    )
    assert result.summary["availability"].min() > 0.9
    assert [score.label for score in result.ranked[:2]] == ["hybrid-smoother", "hybrid-pf"]


def test_scans_that_hear_0_1_or_2_anchors_lower_availability_honestly(recording):
    def deafen(scans):
        for values in (scans.rssi_dbm, scans.range_m):
            values[0], values[1, 1:], values[2, 2:] = np.nan, np.nan, np.nan

    summary = scored(with_scans(recording, deafen)).summary
    available = dict(summary.select("localizer", "availability").rows())
    assert [
        available[name] for name in ("wknn", "pf", "kelm-pf", "trilateration")
    ] == pytest.approx([29 / 30, 29 / 30, 0.9, 28 / 30])  # the plan settles two ranges


def test_an_anchor_that_the_survey_never_heard_is_ignored(recording):
    survey = recording.survey.copy()
    survey.rssi_dbm[:, 3] = survey.range_m[:, 3] = np.nan
    newcomer = replace(recording, survey=survey)
    # Sørensen's distance, by its definition, sums over every anchor that the scan heard.
    others = [entry for entry in EVERY if entry["name"] not in SORENSEN]
    assert rmse_m(scored(newcomer, others)) == pytest.approx(
        rmse_m(scored(newcomer.of_anchors(np.arange(3)), others))
    )


def test_with_collinear_anchors_estimates_stay_on_the_floor(rooms):
    anchors = [{"name": f"a{x}", "at": [x, 1]} for x in (1, 6, 11, 15)]
    estimates = scored(simulate(rooms(radio=RANGING, anchors=anchors))).estimates
    assert estimates["x"].is_between(0, 16).all() and estimates["y"].is_between(0, 10).all()


@pytest.mark.parametrize("reading_m", [0, -3, 900, 3.7e8, np.nan])
def test_a_ranging_chips_nonsense_leaves_the_track_near_the_truth(recording, clean, reading_m):
    def spoil(scans):
        scans.range_m[::4, 1] = reading_m

    spoilt = rmse_m(scored(with_scans(recording, spoil), READ_RANGES))
    assert {name: error for name, error in spoilt.items() if error > clean[name] + 0.8} == {}


@pytest.mark.parametrize("speed_mps", [0, 0.3])
def test_filters_find_a_tag_that_reappears_across_the_building(speed_mps):
    tags = [
        {"name": name, "motion": "static", "at": at} for name, at in (("a", [2, 2]), ("b", [18, 6]))
    ]
    recording = simulate("lab", overrides={"tags": tags, "duration_s": 20, "survey.samples": 8})
    a, b = recording.tags
    readings = {kind: np.vstack([a.scans[kind], b.scans[kind]]) for kind in a.scans.by_kind}
    scans = replace(a.scans, t_s=np.arange(40.0), speed_mps=speed_mps, by_kind=readings)
    result = scored(
        replace(recording, tags=[a._replace(scans=scans, true_xy=recording.true_xy)]), FILTERS
    )
    assert {score.label: score.error_m[26:].max() < 4 for score in result.scores} == dict.fromkeys(
        FILTERS, True
    )


@pytest.mark.parametrize(
    "survey",
    [
        pytest.param({"points": [[2, 2], [2, 2], [6, 5], [6, 5], [12, 8]]}, id="repeated points"),
        pytest.param({"points": [[x, 7] for x in range(1, 16)]}, id="one line"),
        pytest.param({"spacing_m": 2, "samples": 1}, id="one sample"),
        pytest.param({"points": [[3, 3]]}, id="one node"),
        pytest.param({"points": [[3, 3], [12, 4]], "samples": 1}, id="two rows"),
    ],
)
def test_all_fit_a_degenerate_survey_with_a_constant_anchor(rooms, survey):
    recording = simulate(rooms(radio=RANGING, survey={"spacing_m": None} | survey))
    recording.survey.rssi_dbm[:, 0] = -50
    assert max(rmse_m(scored(recording)).values()) < 14
