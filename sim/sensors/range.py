"""Distance from time of flight.

    range = scale · path length + bias + wall bias · (walls + bodies) + place error + noise
            + wild excess

Most of the error is bound to the place, so that standing still does not average it away. That is
what the Wi-Fi round-trip times of Feng, Nguyen and Luo (2024) show, and the UWB ranges of Fontaine
et al. too.
"""

from functools import partial

import numpy as np

from ..base.arrays import Floats
from ..channel.channel import Signal
from ..channel.effects.ranges import with_gross_error_m
from ..channel.effects.technologies import has_persistent_ranges
from ..channel.links import Links
from ..channel.spec import RadioSpec, RangingSpec
from ..recording.kinds import RANGE
from .draws import Draws
from .sensor import Packets, Sensor


class RangeSensor(Sensor):
    """Two-way ranging, with the errors that the radio's `ranging` block and `conditions` state."""

    kind = RANGE
    thread_safe = True

    def works_with(self, radio: RadioSpec) -> bool:
        """Only an anchor whose radio has `ranging` gives ranges."""
        return radio.ranging is not None

    def measure(self, packets: Packets, draws: Draws, /) -> Floats:
        """(n,), in metres."""
        ranging = packets.radio.ranging
        assert ranging is not None
        range_m = measure_range_m(packets, ranging, draws)
        if offset_sd_m := packets.range_effects.offset_sd_m(packets.radio):
            range_m += packets.by_place(partial(_anchor_offset_m, offset_sd_m))
        if gross_per_m := packets.range_effects.gross_per_m(packets.radio):
            chance = gross_per_m * packets.by_place(lambda links, _: links.distance_m)
            is_gross = draws.uniform("gross") < chance
            gross = draws.take(is_gross)
            size = gross.uniform("gross size")
            is_short = gross.uniform("gross sign") < 0.5
            range_m[is_gross] = with_gross_error_m(range_m[is_gross], size, is_short)
        return range_m


def measure_range_m(packets: Packets, ranging: RangingSpec, draws: Draws) -> Floats:
    """(n,), the length of each packet's flight, as it is timed. A body delays it as a wall does."""

    def place_bound_m(links: Links, signal: Signal) -> Floats:
        mean_m = ranging.mean_m(signal.path_length_m, signal.walls_crossed)
        error = links.field("range", ranging.correlation_m)
        return mean_m + ranging.place_sd_m(links.distance_m) * error

    range_m = packets.by_place(place_bound_m) + _noise_m(packets, ranging, draws)
    return range_m + ranging.wall_bias_m * packets.body_shadow


def _anchor_offset_m(sd_m: float, links: Links, _: Signal) -> Floats:
    return np.full(len(links), sd_m * links.rng("range offset").normal())


def _noise_m(packets: Packets, ranging: RangingSpec, draws: Draws) -> Floats:
    """Normal noise and, now and then, an exponential excess, as when a late echo is timed."""
    error = draws.normal("noise")
    if has_persistent_ranges(packets.radio):
        error = packets.persist(error, "range")
    is_wild = draws.uniform("wild") < ranging.wild_probability
    excess = -np.log(draws.take(is_wild).uniform("wild excess"))
    error[is_wild] += ranging.wild_scale * excess
    return ranging.noise_m * error
