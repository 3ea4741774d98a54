"""How much of the air and of its battery each tag of a run used."""

from collections.abc import Mapping

import numpy as np

from ..air.clock import SECOND_NS
from ..base.arrays import Floats
from ..recording.provenance import TagUsage
from .world import World

_MICROAMPERES_PER_MA = 1000


def tag_usage(world: World, battery_mah: Mapping[str, float]) -> dict[str, TagUsage]:
    """By each tag's name, what a recording remembers of it.

    Args:
        world: After the tags' run and its reception.
        battery_mah: By name, for the tags that state it.
    """
    mean_delay_ns = world.interval_delay_ns / 2
    interval_s = [(tag.interval_ns + mean_delay_ns) / SECOND_NS for tag in world.tags]
    scans_due = [tag.scans_made + tag.skipped_scans for tag in world.tags]
    currents_ma = None
    if battery_mah:
        # By whole intervals, so that it matters little where in an interval the run ends.
        currents_ma = _mean_currents_ma(world, np.multiply(scans_due, interval_s))
    usage = {}
    for tag in world.tags:
        current_ma = None
        if currents_ma is not None and tag.name in battery_mah:
            current_ma = float(currents_ma[tag.index])
        usage[tag.name] = TagUsage(
            interval_s=interval_s[tag.index],
            scans_due=scans_due[tag.index],
            stale_scans=tag.stale_scans,
            battery_mah=battery_mah.get(tag.name),
            current_ma=current_ma,
        )
    return usage


def _mean_currents_ma(world: World, duration_s: Floats) -> Floats | None:
    """(tags,), each over its own duration. None if a medium states no currents.

    A tag with several radios sleeps at the highest of their sleep currents.
    """
    active_ma = np.zeros(len(world.tags))
    active_share = np.zeros(len(world.tags))
    sleep_ma = 0.0
    for medium, air in world.media:
        currents = medium.currents(air)
        if currents is None:
            return None
        share = air.time_on_air_s() / duration_s
        active_ma += share * currents.active_ma
        active_share += share
        sleep_ma = max(sleep_ma, currents.sleep_ua / _MICROAMPERES_PER_MA)
    return active_ma + np.maximum(1 - active_share, 0) * sleep_ma
