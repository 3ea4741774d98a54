"""Mistakes made in the field, which a fit would absorb into a twin that looks sound.

Each suspected mistake is undone in turn. If the readings then follow the distances far better, it
was made.
"""

from collections.abc import Iterator, Sequence
from enum import StrEnum
from typing import NamedTuple

import numpy as np
from scipy.optimize import linear_sum_assignment

from ...localizers.fitting.kind_models import KIND_MODELS
from ...sim.base.arrays import Floats, Ints
from ...sim.base.errors import InputError, suggestion
from ...sim.channel.log_distance import path_loss_defaults
from ...sim.channel.spec import presets
from ...sim.recording.kinds import RANGE, RSSI, Kind
from ...sim.recording.places import Places, distance_m
from ...sim.recording.site import Site
from ...sim.recording.survey import Survey
from .technology import Technology, rssi_at_1_m_dbm

_FOOT_M = 0.3048
_FEWEST_NODES = 10  # to judge an anchor by
_MOST_NODES = 200  # more would only cost time
_MOST_SWAPPED = 300  # anchors on one level; every pair is tried
_CLEAR_SWAP = 0.8  # the scatter that is left of each anchor's, once a swap is undone
_CLEAR_MOVE = 0.87  # likewise of the geometric mean over anchors, once all are moved
_FEWEST_MOVED = 3  # fewer anchors may fit a mirror image by chance
_LEAST_EXPLAINED = 0.25  # of the variance of readings, by the distances that the remedy gives
_SCALE_TOLERANCE = 1.3  # ranges through walls are long, but by less than this factor
_LEAST_SCATTER = 1e-3  # keeps the logarithm finite for readings that fit exactly

_MOST_POWER_DBM = {"wifi": 36.0, "ble": 20.0, "lora": 30.0, "uwb": 0.0}
"""By family, the most that such a radio sends, with its antenna's gain."""
_GUIDED_GAIN_DB = 6.0  # a corridor, or a reflection in phase, can beat free space by this
_NEAR_QUANTILE = 0.9  # of a placed anchor's nodes: those with no wall in the way, but no lucky few


class Doubt(StrEnum):
    """The names by which a user says that what `calibrate` doubts is meant."""

    ANCHORS = "anchors"
    UNITS = "units"
    POWER = "power"
    MISMATCH = "mismatch"


class Mistake(NamedTuple):
    """Its name for `--accept`, and sentences that give the sign of it and the remedy."""

    doubt: Doubt
    problem: str


def doubts_named(names: str | Sequence[str]) -> set[Doubt]:
    """The doubts in a list or in "a,b". Raises InputError for a name that none has."""
    listed = names if isinstance(names, str) else ",".join(names)
    keys = [key.strip().lower() for key in listed.split(",") if key.strip()]
    for key in keys:
        if key not in list(Doubt):
            raise InputError(f'--accept: no check is named "{key}". {suggestion(key, Doubt)}')
    return set(map(Doubt, keys))


def find_mistakes(site: Site, survey: Survey, technology: Technology) -> Iterator[Mistake]:
    """The likeliest first. The site has every anchor's level."""
    kind = RANGE if RANGE in survey.kinds else RSSI
    levels = [_Level(site, survey, kind, level) for level in range(len(site.levels))]
    levels = [level for level in levels if len(level.anchors)]
    swaps = [swap for level in levels for swap in _swaps(level)]
    move, scatter = _best_move(levels)
    # A mirror image of a regular layout also exchanges anchors, and is the simpler cause.
    if move and scatter <= _scatter_after(swaps, levels) / _CLEAR_MOVE:
        yield move
    elif swaps:
        yield _swap_mistake(site, swaps)
    if kind == RANGE and levels:
        yield from _range_units(levels)
    if RSSI in survey.kinds:
        yield from _impossible_powers(site, survey, technology)


class _Level:
    """The placed anchors of one level, and its nodes' mean readings of them.

    Attributes:
        anchors: (anchors,): their indices on the site.
        places: Where they are said to be.
        nodes: Some of the level's.
        means: (nodes, anchors), NaN where unheard.
    """

    def __init__(self, site: Site, survey: Survey, kind: Kind, level: int) -> None:
        self._model = KIND_MODELS[kind]
        placed = np.flatnonzero((site.anchor_level == level) & ~np.isnan(site.anchor_xy[:, 0]))
        nodes = survey.node_places
        rows = np.flatnonzero(np.broadcast_to(nodes.level == level, len(nodes.xy)))
        rows = rows[:: len(rows) // _MOST_NODES + 1]
        means = survey.by_node(survey.of_anchors(placed)[kind]).mean[rows]
        is_heard = (~np.isnan(means)).sum(axis=0) >= _FEWEST_NODES
        self.anchors = placed[is_heard]
        height_m = np.nan_to_num(site.anchor_height_m[self.anchors], nan=survey.height_m)
        self.places = Places(site.anchor_xy[self.anchors], height_m)
        self.nodes = Places(nodes.xy[rows], survey.height_m)
        self.means = means[:, is_heard]

    def lines(self, places: Places) -> tuple[Floats, Floats]:
        """With the anchors at these places, or all at one: their slopes, and the scatter left.

        The scatter is a share of that of the readings. Both are (anchors,).
        """
        regressor = self._model.regressor(distance_m(self.nodes.as_column(), places))
        regressor = np.where(np.isnan(self.means), np.nan, regressor)
        regressor -= np.nanmean(regressor, axis=0)
        readings = self.means - np.nanmean(self.means, axis=0)
        squares = np.nansum(regressor**2, axis=0) + _LEAST_SCATTER
        slope = np.nansum(regressor * readings, axis=0) / squares
        slope = np.where(slope * self._model.slope.mean > 0, slope, 0)
        left = np.nanstd(readings - slope * regressor, axis=0) + _LEAST_SCATTER
        return slope, left / (np.nanstd(readings, axis=0) + _LEAST_SCATTER)

    def log_scatter(self, xy: Floats) -> Floats:
        """(anchors,): the logarithm of that scatter, with the anchors at `xy`."""
        return np.log(self.lines(self.places._replace(xy=xy))[1])


class _Swap(NamedTuple):
    """An anchor that belongs at another's place, both by index, and its gain in log scatter."""

    anchor: int
    other: int
    gain: float


def _swaps(level: _Level) -> Iterator[_Swap]:
    """The cycles of the best assignment of readings to places, where they are clearly better."""
    if len(level.anchors) > _MOST_SWAPPED:
        return
    at_place = np.column_stack([level.log_scatter(xy) for xy in level.places.xy])
    own, other = linear_sum_assignment(at_place)
    gain = at_place[own, own] - at_place[own, other]
    for cycle in _cycles(other):
        is_clear = gain[cycle].mean() > -np.log(_CLEAR_SWAP) and gain[cycle].min() > 0
        if is_clear and _explains(at_place[cycle, other[cycle]]):
            for one in cycle:
                yield _Swap(level.anchors[one], int(level.anchors[other[one]]), gain[one])


def _cycles(permutation: Ints) -> Iterator[list[int]]:
    left = set(range(len(permutation)))
    while left:
        cycle = [min(left)]
        while permutation[cycle[-1]] != cycle[0]:
            cycle.append(int(permutation[cycle[-1]]))
        left -= set(cycle)
        yield cycle


def _explains(log_scatter: Floats) -> bool:
    return bool(np.exp(2 * log_scatter.mean()) < 1 - _LEAST_EXPLAINED)


def _scatter_after(swaps: list[_Swap], levels: list[_Level]) -> float:
    """The geometric mean over all anchors of the scatter after the swaps, over that before."""
    anchors = sum(len(level.anchors) for level in levels)
    return float(np.exp(-sum(swap.gain for swap in swaps) / anchors))


def _swap_mistake(site: Site, swaps: list[_Swap]) -> Mistake:
    names = site.anchors
    fits = [f'"{names[swap.anchor]}" fit the place of "{names[swap.other]}"' for swap in swaps]
    return Mistake(
        Doubt.ANCHORS,
        f"anchors seem to be swapped: the readings of {', and those of '.join(fits)}. "
        "Exchange their positions in anchors.csv.",
    )


def _best_move(levels: list[_Level]) -> tuple[Mistake | None, float]:
    """The change of axes that fits best, if clearly; and its scatter over that without it."""
    if sum(len(level.anchors) for level in levels) < _FEWEST_MOVED:
        return None, 1.0
    node_xy = np.concatenate([level.nodes.xy for level in levels])
    across_m = node_xy.min(axis=0) + node_xy.max(axis=0)
    same = np.eye(2)
    flip_x = np.diag([-1.0, 1.0])
    flipped = "the {} axis seems to run one way for the anchors, and the other way for the survey"
    feet = "the positions of the {} seem to be in feet, and those of the {} in metres"
    moves = [
        (Doubt.ANCHORS, flipped.format("x"), flip_x, [0, 0]),
        (Doubt.ANCHORS, flipped.format("x"), flip_x, [across_m[0], 0]),
        (Doubt.ANCHORS, flipped.format("y"), -flip_x, [0, 0]),
        (Doubt.ANCHORS, flipped.format("y"), -flip_x, [0, across_m[1]]),
        (Doubt.ANCHORS, "the anchors' x and y seem to be exchanged", same[::-1], [0, 0]),
        (Doubt.UNITS, feet.format("anchors", "survey"), _FOOT_M * same, [0, 0]),
        (Doubt.UNITS, feet.format("survey", "anchors"), same / _FOOT_M, [0, 0]),
    ]

    def log_scatter(matrix: Floats, shift_m: Sequence[float]) -> Floats:
        moved = [level.log_scatter(level.places.xy @ matrix + shift_m) for level in levels]
        return np.concatenate(moved)

    doubt, cause, *move = min(moves, key=lambda move: log_scatter(*move[2:]).mean())
    after = log_scatter(*move)
    scatter = float(np.exp(np.mean(after - log_scatter(same, [0, 0]))))
    if scatter > _CLEAR_MOVE or not _explains(after):
        return None, 1.0
    problem = (
        f"{cause}: with that undone, the readings scatter {1 - scatter:.0%} less about their "
        "distances. Give the anchors and the survey one system of coordinates, in metres."
    )
    return Mistake(doubt, problem), scatter


def _range_units(levels: list[_Level]) -> Iterator[Mistake]:
    scale = float(np.median(np.concatenate([level.lines(level.places)[0] for level in levels])))
    causes = {
        _FOOT_M: "the positions seem to be in feet. Import them with --position-scale 0.3048",
        1 / _FOOT_M: "the ranges seem to be in feet. Import them with --range-scale 0.3048",
    }
    for usual, cause in causes.items():
        if 1 / _SCALE_TOLERANCE < scale / usual < _SCALE_TOLERANCE:
            yield Mistake(Doubt.UNITS, f"ranges grow by {scale:.2f} m per metre, so {cause}.")


def _impossible_powers(site: Site, survey: Survey, technology: Technology) -> Iterator[Mistake]:
    """An anchor sends at least what is read plus the loss in free space, if only over 1 m."""
    # A guess is no ground for a refusal, so it gets the family that may send the most.
    name = "wifi" if technology.is_guessed else technology.name
    most_dbm = _MOST_POWER_DBM[name.partition("-")[0]]
    anchors, at_1_m_dbm = rssi_at_1_m_dbm(site, survey)
    free_space = path_loss_defaults("free-space", presets()[name]["frequency_mhz"])
    sent_dbm = at_1_m_dbm + free_space["reference_db"]
    for anchor in np.unique(anchors[sent_dbm > most_dbm + _GUIDED_GAIN_DB]):
        least_dbm = np.quantile(sent_dbm[anchors == anchor], _NEAR_QUANTILE)
        if least_dbm > most_dbm + _GUIDED_GAIN_DB:
            radio = "radio" if technology.is_guessed else f"{name} radio"
            yield Mistake(
                Doubt.POWER,
                f'the readings of "{site.anchors[anchor]}" would take about {least_dbm:.0f} dBm '
                f"even in free space, and no such {radio} sends over {most_dbm:g} dBm. Check that "
                "they are in dBm and without an offset, and check --technology.",
            )
            return
