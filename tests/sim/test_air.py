import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from floorwave.analysis import simulate
from floorwave.scenarios import load_scenario
from floorwave.sim import Arrivals, InputError, Medium
from floorwave.sim.air.collisions import CAPTURE_DB, find_collisions
from floorwave.sim.air.lora_modem import LoraModem
from floorwave.sim.world import simulation

STILL = {"name": "tag", "motion": "static", "at": [4, 5]}
SX1280 = {"chip": "sx1280"}


def modem(**settings):
    return LoraModem(model="lora", **settings)


def events(data):
    return simulation.simulate(load_scenario(data)).event_log()


def share_lost(recording, cause):
    readings = len(recording.true_xy) * len(recording.site.anchors)
    return sum(count for _, why, count in recording.losses if why == cause) / readings


@pytest.mark.parametrize(
    ("sf", "khz", "payload", "rate", "preamble", "other", "golden_ms"),
    [
        (7, 125, 10, 5, 8, {}, 41.216),
        (12, 125, 50, 5, 8, {}, 2301.952),
        (12, 125, 24, 7, 8, {}, 1810.432),
        (11, 250, 15, 8, 16, {"crc": False, "explicit_header": False}, 362.496),
        (5, 406.25, 1, 5, 8, SX1280, 2.540),
        (5, 406.25, 50, 5, 8, SX1280, 10.023),
        (12, 812.5, 100, 7, 16, SX1280, 848.187),
        (7, 1625, 16, 5, 12, SX1280, 4.273),
    ],
)
def test_time_on_air_matches_published_values(sf, khz, payload, rate, preamble, other, golden_ms):
    spec = modem(
        bandwidth_khz=khz,
        payload_bytes=payload,
        coding_rate=rate,
        preamble_symbols=preamble,
        **other,
    )
    assert 1000 * spec.time_on_air_s(sf) == pytest.approx(golden_ms, abs=5e-4)


@pytest.mark.parametrize(
    ("sf", "khz", "golden_ms"), [(6, 1625, 2.530), (9, 1625, 20.244), (10, 406.25, 161.950)]
)
def test_a_ranging_exchange_takes_its_published_time(sf, khz, golden_ms):
    spec = modem(bandwidth_khz=khz, preamble_symbols=12, **SX1280)
    assert 1000 * spec.exchange_s(sf) == pytest.approx(golden_ms, abs=5e-4)


def test_sensitivity_follows_the_spreading_factor():
    assert [modem().sensitivity_at_dbm(sf) for sf in (7, 12)] == pytest.approx(
        [-130, -142.5], abs=0.05
    )
    assert modem(bandwidth_khz=1625, **SX1280).sensitivity_at_dbm(6) == -103


@pytest.mark.parametrize(("overlap", "fatal"), [(200, False), (300, True)])
def test_an_equal_packet_is_survived_if_it_overlaps_little(overlap, fatal):
    start, zeros = np.array([0, 1000 - overlap]), np.zeros(2, int)
    lost = find_collisions(
        start, start + 1000, zeros, zeros + 2, np.full(2, -80.0), CAPTURE_DB["goursaud"]
    )
    assert lost.tolist() == [fatal, fatal]


@given(st.integers(0, 2**32), st.sampled_from(list(CAPTURE_DB)))
def test_collisions_agree_with_comparing_every_pair(seed, table):
    rng = np.random.default_rng(seed)
    start, factor, channel = (
        rng.integers(0, 3000, 150),
        rng.integers(2, 5, 150),
        rng.integers(0, 2, 150),
    )
    end, power_dbm = start + 10 * 2**factor // 4, rng.uniform(-130, -40, 150)
    overlap = (np.minimum(end[:, None], end) - np.maximum(start[:, None], start)).clip(0)
    energy = overlap * 10 ** (power_dbm / 10) * (channel[:, None] == channel)
    rivals = (energy - np.diag(np.diag(energy))) @ np.eye(8)[factor]
    margin_db = 10 * np.log10(np.diag(energy)[:, None] / np.where(rivals > 0, rivals, np.nan))
    expected = (margin_db < CAPTURE_DB[table][factor]).any(axis=1)
    assert np.array_equal(
        find_collisions(start, end, channel, factor, power_dbm, CAPTURE_DB[table]), expected
    )


@pytest.mark.parametrize(
    ("tags", "interval_s", "channels"), [(100, 60, 1), (300, 25, 1), (300, 10, 3)]
)
def test_without_capture_delivery_is_pure_aloha(rooms, tags, interval_s, channels):
    access = {"payload_bytes": 10, "capture": "none", "channels": channels}
    data = rooms(radio={"technology": "lora-868", "access": access}, duration_s=100 * interval_s)
    recording = simulate(data | {"tags": [STILL | {"count": tags, "scan_interval_s": interval_s}]})
    load = (tags - 1) * 0.041216 / interval_s / channels
    assert 1 - share_lost(recording, "collision") == pytest.approx(np.exp(-2 * load), abs=0.02)


def test_capture_and_other_spreading_factors_save_packets(rooms):
    def lost(**access):
        tags = [{"name": "tag", "motion": "static", "count": 200, "scan_interval_s": 20}]
        radio = {"technology": "lora-868", "access": {"channels": 1, **access}}
        return share_lost(simulate(rooms(radio=radio, tags=tags, duration_s=400)), "collision")

    assert lost(capture="none") > lost() + 0.15 > lost(spreading_factor=[6, 7]) + 0.25


def test_the_duty_cycle_silences_a_tag_for_99_times_its_packet(rooms):
    data = rooms(
        radio={"technology": "lora-868", "access": {"payload_bytes": 10}},
        tags=[STILL | {"scan_interval_s": 0.1}],
    )
    gaps_s = events(data)["start_s"].diff()
    assert 4.1216 <= gaps_s.min() <= gaps_s.max() < 4.25
    assert share_lost(simulate(data), "duty cycle") == pytest.approx(1 - 8 / 300)
    assert simulate(data).survey.heard.all()  # the surveyor waits


def test_an_sx1280_and_its_gateway_each_do_one_exchange_at_a_time(rooms):
    log = events(rooms(radio={"technology": "lora-2400"}, tags=[STILL | {"count": 60}]))
    assert (log["end_s"] - log["start_s"]).to_numpy() == pytest.approx(10 * 2.530e-3, abs=1e-5)
    for side in ("tag", "anchor"):
        assert (
            log.select((pl.col("start_s") - pl.col("end_s").shift()).over(side).min()).item()
            > -1e-9
        )
    assert log["scan"].max() < 25  # 60 tags cannot all be served every second


def test_a_tag_moves_while_it_ranges(rooms):
    ranging = {"sigma_m": 0, "noise_m": 0}
    radio = {"technology": "lora-2400", "ranging": ranging, "access": {"exchanges": 200}}
    anchors = [{"name": name, "at": [0, 7]} for name in "ab"]
    cart = {"name": "cart", "motion": "route", "points": [[1, 7], [15, 7]], "scan_interval_s": 2}
    range_m = (
        simulate(rooms(radio=radio, anchors=anchors, tags=[cart], duration_s=12))
        .tags[0]
        .scans.range_m
    )
    assert range_m[1:, 1] - range_m[1:, 0] == pytest.approx(200 * 2.530e-3, abs=2e-3)


@pytest.mark.parametrize(("dwell_s", "golden"), [(0.03, 0.293), (0.111, 1)])
def test_a_passive_scan_hears_a_beacon_if_it_dwells_long_enough(rooms, dwell_s, golden):
    radio = {"access": {"passive": True, "dwell_s": dwell_s}}
    recording = simulate(rooms(radio=radio, tags=[STILL], duration_s=2000))
    assert recording.tags[0].scans.heard.mean() == pytest.approx(golden, abs=0.01)
    assert share_lost(recording, "missed") == pytest.approx(1 - golden, abs=0.01)


def test_a_throttled_phone_gets_four_scans_in_two_minutes_and_stale_ones_between(rooms):
    tags = [{"name": "phone", "throttled": True}]
    rssi_dbm = (
        simulate(rooms(radio={"rssi_step_db": 0}, tags=tags, duration_s=200)).tags[0].scans.rssi_dbm
    )
    assert (np.flatnonzero(np.diff(rssi_dbm[:, 0])) + 1).tolist() == [1, 2, 3, 120, 121, 122, 123]


def test_a_short_ble_window_hears_its_share_of_adverts(rooms):
    radio = {"technology": "ble", "sensitivity_dbm": -150, "access": {"window_s": 0.03}}
    scans = simulate(rooms(radio=radio, tags=[STILL], duration_s=3000)).tags[0].scans
    assert scans.heard.mean() == pytest.approx(0.03 * 9.524, abs=0.01)


@pytest.mark.parametrize("model", ["rician", "rays"])
def test_the_three_ble_channels_fade_differently(rooms, model):
    radio = {"technology": "ble", "noise_db": 0, "rssi_step_db": 0, "multipath": {"model": model}}
    rssi_dbm = simulate(rooms(radio=radio, tags=[STILL])).tags[0].scans.rssi_dbm[:, 0]
    assert len(set(rssi_dbm[:3])) == 3
    assert np.array_equal(rssi_dbm[3:], rssi_dbm[:-3])


def test_technologies_share_a_floor_and_a_recording(rooms):
    anchors = [
        {"name": "ap", "at": [1, 1], "tx_power_dbm": 5, "gain_db": 2},
        {"name": "gateway", "at": [1, 9], "technology": "lora-868"},
        {"name": "uwb", "at": [7, 1], "technology": "uwb"},
    ]
    data = rooms(plain=True, anchors=anchors, tags=[STILL | {"scan_interval_s": 10}])
    scans = simulate(data).tags[0].scans
    assert scans.heard.all()
    assert scans.rssi_dbm[0, 0] == pytest.approx(7 - 40 - 22 * np.log10(5), abs=0.01)
    assert np.isnan(scans.range_m[0]).tolist() == [True, True, False]
    assert events(data).group_by("scan").agg(pl.n_unique("end_s"))["end_s"].to_list() == [1] * 3


@pytest.mark.parametrize(
    ("radio", "ages_s"),
    [
        ({"technology": "uwb", "access": {"slot_s": 0.1}}, [0, 0.1]),
        ({"technology": "lora-2400", "access": {"exchanges": 100}}, [1.5 * 0.253, 0.5 * 0.253]),
    ],
)
def test_each_range_is_taken_at_its_own_moment(rooms, radio, ages_s):
    anchors = [{"name": name, "at": [0, 7]} for name in "ab"]
    cart = {"name": "cart", "motion": "route", "points": [[1, 7], [15, 7]]}
    radio = radio | {"ranging": {"sigma_m": 0, "noise_m": 0}}
    _, scans, xy, _ = simulate(rooms(radio=radio, anchors=anchors, tags=[cart])).tags[0]
    assert xy[4, 0] - scans.range_m[4] == pytest.approx(ages_s, abs=3e-3)


@pytest.mark.parametrize(("spreading_factor", "heard"), [(7, False), (9, True)])
def test_a_higher_spreading_factor_reaches_further(rooms, spreading_factor, heard):
    radio = {
        "technology": "lora-868",
        "tx_power_dbm": -87,
        "access": {"spreading_factor": spreading_factor},
    }
    anchors = [{"name": "far", "at": [1, 1]}, {"name": "near", "at": [4, 4]}]
    scans = simulate(rooms(plain=True, radio=radio, anchors=anchors, tags=[STILL])).tags[0].scans
    assert scans.heard[0].tolist() == [heard, True]  # -132 and -118 dBm


def test_the_capture_tables_hold_their_published_corners():
    corners = {name: table[2::5, 2::5].tolist() for name, table in CAPTURE_DB.items()}
    assert corners["goursaud"] == [[6, -20], [-36, 6]]
    assert corners["croce"] == [[1, -9], [-25, 1]]


TOKEN_RING = """
from floorwave.sim import Medium

class TokenRing(Medium):
    tags_contend = True

    def __init__(self, turn_ms, sensitivity_dbm=-200):
        self.turn_ns = turn_ms * 10**6
        self.sensitivity_dbm = sensitivity_dbm

    def airtime_ns(self, air, tag):
        return self.turn_ns

    def scan(self, air, tag, start_ns):
        yield air.until(start_ns)
        with air.resource("token").request() as turn:
            yield turn
            yield air.transmit(tag, air.now_ns, self.turn_ns)
"""


def test_a_users_medium_runs_with_permission_and_its_skipped_scans_are_counted(scenario_file, here):
    (here / "ring.py").write_text(TOKEN_RING)
    access = {"model": "ring.py:TokenRing", "turn_ms": 200, "sensitivity_dbm": -55}
    radio = {"access": access, "sensitivity_dbm": None}
    path = scenario_file(radio=radio, tags=[STILL | {"count": 10}])
    with pytest.raises(InputError, match=r"radio.access: this would run .*TokenRing"):
        load_scenario(path)
    scenario = load_scenario(path, allow_code=True)
    assert scenario.radio.access.tags_contend
    assert load_scenario(scenario.resolved(), allow_code=True).radio == scenario.radio
    recording = simulate(scenario)
    ends_s = np.sort(np.concatenate([tag.scans.t_s for tag in recording.tags]))
    assert np.diff(ends_s).min() == pytest.approx(0.2)
    assert len(ends_s) + recording.provenance.skipped_scans == 300
    assert np.nanmin(recording.survey.rssi_dbm) == -55


def test_one_anchors_own_medium_needs_permission_too(scenario_file):
    anchors = [{"name": "a", "at": [1, 1], "radio": {"access": {"model": "ring.py:TokenRing"}}}]
    with pytest.raises(InputError, match="allow-code"):
        load_scenario(scenario_file(anchors=anchors))


class Hopping(Medium):
    carrier_offsets_mhz = (-20, -10, 0, 10, 20)

    def arrivals(self, air, sent, anchor):
        return Arrivals(sent.end_ns, carrier=sent.scan % 5)


@pytest.mark.parametrize("access", [Hopping, Hopping(), {"model": Hopping}, {"model": Hopping()}])
def test_each_carrier_of_a_medium_from_python_fades_on_its_own(rooms, access):
    radio = {"noise_db": 0, "rssi_step_db": 0, "access": access}
    rssi_dbm = simulate(rooms(radio=radio, tags=[STILL])).tags[0].scans.rssi_dbm[:, 0]
    assert len(set(rssi_dbm[:5])) == 5
    assert np.array_equal(rssi_dbm[5:], rssi_dbm[:-5])


class Unlisted(Hopping):
    carrier_offsets_mhz = (0,)


class Twice(Medium):
    def scan(self, air, tag, start_ns):
        yield air.transmit(tag, start_ns, 1)
        yield air.transmit(tag, air.now_ns, 1)


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (dict, "radio.access: dict is not a medium"),
        ("wify", 'Did you mean "wifi"'),
        (Unlisted, "Unlisted uses a carrier that it does not list"),
        (Twice, "Twice transmits to ap1 twice"),
    ],
)
def test_a_faulty_medium_is_refused_by_name(rooms, model, message):
    with pytest.raises(InputError, match=message):
        simulate(rooms(radio={"access": {"model": model}}))


def uwb_cell(rooms, tags):
    """Four anchors of 2 ms each, and so room for 12.5 tags at 10 Hz."""
    crowd = STILL | {"count": tags, "scan_interval_s": 0.1}
    return rooms(radio={"technology": "uwb"}, tags=[crowd], duration_s=5)


@pytest.mark.parametrize("tags", [12, 13, 100])
def test_one_uwb_tag_ranges_at_a_time(rooms, tags):
    log = events(uwb_cell(rooms, tags))
    assert (log["start_s"] - log["end_s"].shift()).min() > -1e-9


def test_uwb_within_its_capacity_makes_every_scan(rooms):
    recording = simulate(uwb_cell(rooms, 12))
    assert [len(tag.scans) for tag in recording.tags] == [50] * 12
    assert recording.provenance.skipped_scans == 0


def test_overloaded_uwb_shares_the_air_evenly_and_counts_the_rest(rooms):
    recording = simulate(uwb_cell(rooms, 100))
    made = [len(tag.scans) for tag in recording.tags]
    assert sum(made) == pytest.approx(5 / 0.008, abs=2)
    assert 6 <= min(made) <= max(made) <= 8  # an even share is 6.25
    assert sum(made) + recording.provenance.skipped_scans == 5000


def test_every_tag_is_recorded_however_full_the_air(rooms):
    recording = simulate(uwb_cell(rooms, 100) | {"duration_s": 0.2})
    assert [len(tag.scans) for tag in recording.tags] == [1] * 100
