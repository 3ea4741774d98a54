from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from scipy.ndimage import uniform_filter1d

from floorwave.analysis import evaluate, simulate
from floorwave.localizers import Track, check_localizer
from floorwave.localizers.protocol import inputs_of
from floorwave.sim import InputError
from floorwave.sim.recording.kinds import PRESSURE, RANGE, Kind

LIGHT = Kind("light", "lx")


class Honest:
    def fit(self, site, survey, rng): ...

    def track(self, scans, rng):
        return Track(np.nan_to_num(scans.rssi_dbm[:, :2]))


class Prophet(Honest):
    def track(self, scans, rng):
        return super().track(scans, rng).xy[::-1]


class Gambler(Honest):
    def track(self, scans, rng):
        return np.random.default_rng().random((len(scans), 2))


class Hoarder(Honest):
    calls = 0

    def track(self, scans, rng):
        self.calls += 1
        return np.full((len(scans), 2), self.calls)


class Fussy(Honest):
    def track(self, scans, rng):
        return np.asarray_chkfinite(scans.rssi_dbm[:, :2])


@pytest.mark.parametrize(
    ("broken", "word"),
    [(Prophet, "causal"), (Gambler, "repeatable"), (Hoarder, "changes"), (Fussy, "unheard")],
)
def test_the_conformance_check_names_the_broken_promise(broken, word):
    check_localizer(Honest)
    with pytest.raises(AssertionError, match=word):
        check_localizer(broken)


def centred_mean(scans, xy):
    return uniform_filter1d(xy, 3, axis=0, mode="nearest")


def one_peek(scans, xy):
    xy[3:4] += xy[4:5].sum()
    return xy


def radius_from_all_scans(scans, xy):
    return Track(xy, xy.std())


def next_interval(scans, xy):
    return xy + np.diff(scans.t_s, append=scans.t_s[-1] + 1)[:, None]


def length_of_track(scans, xy):
    return xy + len(scans)


def mean_when_still(scans, xy):
    return xy if scans.speed_mps else np.broadcast_to(xy.mean(axis=0), xy.shape)


def gaps_interpolated(scans, xy):
    heard = scans.heard.any(axis=1)
    if not heard.any():
        return xy
    return np.column_stack([np.interp(scans.t_s, scans.t_s[heard], axis[heard]) for axis in xy.T])


@pytest.mark.parametrize(
    "look_ahead",
    [
        centred_mean,
        one_peek,
        radius_from_all_scans,
        next_interval,
        length_of_track,
        mean_when_still,
        gaps_interpolated,
    ],
)
def test_any_look_ahead_is_caught_unless_it_is_declared(look_ahead):
    class Online(Honest):
        def track(self, scans, rng):
            return look_ahead(scans, super().track(scans, rng).xy)

    class Offline(Online):
        online = False

    with pytest.raises(AssertionError, match="not causal"):
        check_localizer(Online)
    check_localizer(Offline)


def test_a_localizer_may_overwrite_the_readings_that_it_is_given():
    class Scribbler(Honest):
        def track(self, scans, rng):
            scans.rssi_dbm[:] += 1
            return super().track(scans, rng)

    check_localizer(Scribbler)


@pytest.mark.parametrize(
    ("declared", "names"),
    [
        ("range", ("range",)),
        (LIGHT, ("light",)),
        (["light", RANGE, "rssi", "light"], ("rssi", "range", "light")),
    ],
)
def test_inputs_are_names_or_kinds(declared, names):
    assert inputs_of(SimpleNamespace(inputs=declared)) == names


@pytest.mark.parametrize("declared", [(), ["RSSI"], ["rssi+range"], [3]])
def test_inputs_that_name_no_kind_are_refused(declared):
    with pytest.raises(ValueError, match="inputs must name kinds"):
        inputs_of(SimpleNamespace(inputs=declared))


class Moth(Honest):
    """It goes to the brightest lamp."""

    inputs = ("light", "pressure")

    def fit(self, site, survey, rng):
        self.lamps = site.anchor_xy

    def track(self, scans, rng):
        assert scans["pressure"].shape == (len(scans), 1)
        assert np.isnan(scans.rssi_dbm).all()
        return self.lamps[np.nan_to_num(scans["light"]).argmax(axis=1)]


@pytest.fixture(scope="module")
def lit(rooms):
    def add_kinds(readings):
        pressure_hpa = np.full((len(readings), 1), 1013.0)
        return readings.with_values({LIGHT: 200 + readings.rssi_dbm, PRESSURE: pressure_hpa})

    recording = simulate(rooms())
    tags = [tag._replace(scans=add_kinds(tag.scans)) for tag in recording.tags]
    return replace(recording, survey=add_kinds(recording.survey), tags=tags)


def test_a_made_up_kind_reaches_only_the_localizer_that_asks_for_it(lit):
    class Undeclared(Honest):
        def track(self, scans, rng):
            assert np.isnan(scans["light"]).all()
            return super().track(scans, rng)

    result = evaluate(lit, localizers={"moth": Moth(), "other": Undeclared()})
    assert not result.failures
    assert result.summary["inputs"].to_list() == ["pressure+light", "rssi"]


def test_a_localizer_of_a_made_up_kind_is_checked_on_a_recording_that_holds_it(lit, rooms):
    class HastyMoth(Moth):
        def track(self, scans, rng):
            return super().track(scans, rng) + np.roll(np.nan_to_num(scans["light"][:, :2]), -1, 0)

    check_localizer(Moth, lit)
    with pytest.raises(AssertionError, match="not causal"):
        check_localizer(HastyMoth, lit)
    with pytest.raises(InputError, match=r'reads "light".*Pass a recording'):
        check_localizer(Moth)
    with pytest.raises(InputError, match="holds none of"):
        check_localizer(Moth, simulate(rooms()))
