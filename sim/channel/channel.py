"""The channel: the sum of an anchor's terms, before a receiver adds its own noise."""

from collections.abc import Sequence
from copy import copy
from typing import NamedTuple, Self

import numpy as np

from ..base.arrays import Floats
from ..recording.places import Places, distance_m
from ..site.levels import Levels
from ..site.stack import LevelStack
from .anchor import Anchor
from .floor_state import FloorState
from .links import CENTRE_CARRIER, Carrier, Links, TagStates
from .moments import term_moments
from .term import Gain, PathGain, gain_db_of

NOTHING_DBM = -400.0
"""The power where a term lets nothing through: finite, and far below any receiver's reach."""


class Signal(NamedTuple):
    """What arrives over n links.

    Attributes:
        power_dbm: (n,), the power received.
        path_length_m: (n,), the length of the path that a ranging receiver follows.
        walls_crossed: (n,), how many walls and obstacles that path passes through.
    """

    power_dbm: Floats
    path_length_m: Floats
    walls_crossed: Floats


class SignalStatistics(NamedTuple):
    """The distribution of what arrives over n links, with the terms taken as independent.

    Attributes:
        mean: The mean signal, where anything arrives.
        variance_db2: (n,), of the power.
        mappable_variance_db2: (n,), the part of that variance which a survey can map.
        pass_probability: (n,), the chance that anything arrives.
        gradient_db_per_m: (n, 2), of the mean power as the tag moves, steps at walls aside.
        body_shadow: The mean depth of bodies' shadows on the direct path, from 0 to 1.
    """

    mean: Signal
    variance_db2: Floats
    mappable_variance_db2: Floats
    pass_probability: Floats
    gradient_db_per_m: Floats
    body_shadow: float = 0.0


class Channel:
    """The radio channel of one state of a site.

    Args:
        levels: Its geometry. Every level has a plan.
        seed: Decides the random fields.
        closed_doors: For each level, indices into its floor's doors. None takes them as drawn.
        after_survey: False while the survey is taken, and true while the tags move.
    """

    def __init__(
        self,
        levels: Levels,
        seed: int,
        closed_doors: Sequence[frozenset[int]] | None = None,
        after_survey: bool = False,
    ) -> None:
        if closed_doors is None:
            closed_doors = [floor.closed_doors for floor in levels.floors]
        self._stack = LevelStack(levels)
        self._floor_states = tuple(
            FloorState(self._stack, level, seed, closed, after_survey)
            for level, closed in enumerate(closed_doors)
        )

    def with_doors(self, closed_doors: Sequence[frozenset[int]]) -> Self:
        """The channel with other doors closed. Unchanged levels keep what is cached of them."""
        channel = copy(self)
        channel._floor_states = tuple(
            state
            if closed == state.closed_doors
            else FloorState(self._stack, state.level, state.seed, closed, state.after_survey)
            for state, closed in zip(self._floor_states, closed_doors, strict=True)
        )
        return channel

    def links(
        self,
        anchor: Anchor,
        places: Places,
        carrier: Carrier = CENTRE_CARRIER,
        tags: TagStates | None = None,
    ) -> Links:
        """The links from an anchor to n places. `tags` is needed unless the anchor is static."""
        places = _with_one_level_if_shared(places)
        return Links(
            anchor=anchor.name,
            box=anchor.box,
            anchor_place=anchor.place,
            anchor_heading_deg=anchor.heading_deg,
            radio=anchor.radio,
            places=places,
            offset_m=_offset_m(anchor.place, places),
            distance_m=distance_m(places, anchor.place),
            slabs_crossed=self._stack.slabs_crossed(anchor.place, places),
            carrier=carrier,
            floor_states=self._floor_states,
            stack=self._stack,
            power_dbm=np.full(len(places.xy), anchor.radiated_dbm),
            terms=anchor.terms,
            tag_moments=anchor.tag_moments,
            tags=tags,
        )

    def propagate(self, links: Links) -> Signal:
        """What arrives over each link."""
        signal = _unobstructed(links)
        for term in links.terms:
            tags = links.tags if term.dynamic else None
            signal = _add(signal, term(links.with_changes(power_dbm=signal.power_dbm, tags=tags)))
        return signal

    def statistics(self, links: Links, span_s: float) -> SignalStatistics:
        """The distribution of what arrives over each link, as the terms and tags state it.

        Args:
            links: Their `tags` are not used.
            span_s: A dynamic term that states no moments is sampled from time 0 to this.
        """
        total = SignalStatistics(
            mean=_unobstructed(links),
            variance_db2=np.zeros(len(links)),
            mappable_variance_db2=np.zeros(len(links)),
            pass_probability=np.ones(len(links)),
            gradient_db_per_m=np.zeros((len(links), 2), order="F"),
        )
        for term in links.terms:
            so_far = links.with_changes(
                power_dbm=total.mean.power_dbm,
                power_variance_db2=total.variance_db2,
                tags=None,
            )
            moments = term_moments(term, so_far, span_s)
            mappable_db2 = moments.variance_db2 if moments.mappable else 0.0
            passes = np.isfinite(gain_db_of(moments.mean_db))
            total = SignalStatistics(
                mean=_add(total.mean, moments.mean_db),
                variance_db2=total.variance_db2 + moments.variance_db2,
                mappable_variance_db2=total.mappable_variance_db2 + mappable_db2,
                pass_probability=total.pass_probability * moments.pass_probability * passes,
                gradient_db_per_m=total.gradient_db_per_m + moments.gradient_db_per_m,
            )
        of_tags = links.tag_moments
        return total._replace(
            mean=_add(total.mean, of_tags.mean_db),
            variance_db2=total.variance_db2 + of_tags.variance_db2,
            body_shadow=of_tags.body_shadow,
        )


def _with_one_level_if_shared(places: Places) -> Places:
    """Places on one level, as is usual, need not be sorted by level for each random field."""
    level = places.level
    if isinstance(level, np.ndarray) and level.size and (level == level.flat[0]).all():
        return places._replace(level=int(level.flat[0]))
    return places


def _offset_m(origin: Places, places: Places) -> Floats:
    # Column by column, since NumPy is slow to broadcast over rows of two.
    offset_m = np.empty((len(places.xy), 2))
    np.subtract(places.xy[:, 0], origin.xy[0], out=offset_m[:, 0])
    np.subtract(places.xy[:, 1], origin.xy[1], out=offset_m[:, 1])
    return offset_m


def _unobstructed(links: Links) -> Signal:
    """The signal before any term: all that was sent, along the straight line."""
    return Signal(links.power_dbm, links.distance_m, np.zeros(len(links)))


def _add(signal: Signal, gain: Gain) -> Signal:
    if isinstance(gain, float) and not gain:  # as from the slabs, within a level
        return signal
    power_dbm = signal.power_dbm + gain_db_of(gain)
    power_dbm[power_dbm == -np.inf] = NOTHING_DBM
    if isinstance(gain, PathGain):
        return Signal(power_dbm, gain.length_m, gain.walls_crossed)
    return Signal(power_dbm, signal.path_length_m, signal.walls_crossed)
