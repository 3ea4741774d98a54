"""False room switches and the delay of true ones, on tracks with a letter for each second."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from floorwave.analysis import ScoredScans, sweep
from floorwave.analysis.evaluation.metrics import METRICS
from floorwave.analysis.evaluation.rooms import Room
from floorwave.sim.site.levels import Levels

ROOMS = tuple(Room("0", name) for name in "abc")


def scans_of(true, estimated, rooms=ROOMS):
    """A "|" parts two tags, and a "." is in no room."""
    lengths = [len(track) for track in true.split("|")]
    count = sum(lengths)
    return ScoredScans(
        error_m=np.zeros(count),
        xy=np.zeros((count, 2)),
        true_xy=np.zeros((count, 2)),
        level=np.zeros(count, int),
        true_level=np.zeros(count, int),
        estimated=np.ones(count, bool),
        radius95_m=np.full(count, np.nan),
        t_s=np.concatenate([np.arange(length, dtype=float) for length in lengths]),
        tag=np.repeat(np.arange(len(lengths)), lengths),
        room=np.array(["abc".find(letter) for letter in estimated.replace("|", "")]),
        true_room=np.array(["abc".find(letter) for letter in true.replace("|", "")]),
        heard_share=np.ones(count),
        tag_names=tuple(map(str, range(len(lengths)))),
        rooms=rooms,
        levels=Levels(),
    )


def measures(scans):
    return [METRICS[name].measure(scans) for name in ("false_switches_per_h", "switch_delay_s")]


@pytest.mark.parametrize(
    ("true", "estimated", "false", "delay_s"),
    [
        ("aaaabbbbbb", "aaaaaaabbb", 0, 3),  # late
        ("aaaabbbbbb", "aabbbbbbbb", 0, 0),  # a little early
        ("aaaaaaaabb", "abbbbbbbbb", 1, 0),  # far too early
        ("aaaaaaaaaa", "aaabaaa.aa", 4, None),  # two flickers, out and back
        ("aaaabbbbbb", "aaaaababbb", 2, 1),  # a bounce at the door
        ("aabbbbcccc", "aaaaaaaccc", 0, (4 + 1) / 2),  # a room is missed
        ("aabccccccc", "aaaaabcccc", 0, (1 + 3) / 2),  # it is seen after the tag has left
        ("aaaabbbbbb", "aaaacccccc", 1, 5),  # the wrong neighbour, to the end
        ("aaaaa|bbbbb", "aaaaa|bbbbb", 0, None),  # the next tag is no switch
        ("aabbb|aaaaa", "aaaaa|aabbb", 1, 2),  # nor does one tag account for another
    ],
)
def test_switches_on_short_tracks(true, estimated, false, delay_s):
    duration_s = sum(len(track) - 1 for track in true.split("|"))
    assert measures(scans_of(true, estimated)) == pytest.approx(
        [3600 * false / duration_s, delay_s]
    )


@given(st.text("abc.", min_size=2, max_size=40), st.integers(0, 5))
def test_an_estimate_that_only_lags_has_no_false_switch_and_at_most_that_delay(true, lag_s):
    false, delay_s = measures(scans_of(true, (true[0] * lag_s + true)[: len(true)]))
    assert false == 0
    assert (delay_s or 0) <= lag_s


def test_a_rooms_figures_come_from_the_whole_track():
    by_room = scans_of("aaabbbbaaa", "aaaabbbbba").by_room()
    assert [measures(scans) for scans in by_room.values()] == [[0, 2], [0, 1]]


def test_without_rooms_there_is_no_value():
    assert measures(scans_of("...", "...", rooms=())) == [None, None]


def test_both_are_targets_of_a_sweep(rooms):
    target = {"false_switches_per_h": 3600, "switch_delay_s": 60}
    data = rooms(localizers=["wknn"], duration_s=60, tags=[{"name": "p", "count": 4}])
    found = sweep(data, vary={"survey.spacing_m": [2, 4]}, target=target, seeds=2, workers=1)
    assert "meets false_switches_per_h ≤ 3600 and switch_delay_s ≤ 60 is" in found.answer
    assert found.summary["false_switches_per_h_low"].min() >= 0
