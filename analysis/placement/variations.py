"""A scenario as it may turn out on site: with other wall losses, or with anchors out of place."""

from copy import deepcopy
from typing import Any

import numpy as np

from ...scenarios.schema.scenario import Scenario
from ...sim.base.randomness import stream
from ...sim.base.settings import overlay
from ...sim.channel.materials import MATERIALS, wall_loss_db
from ...sim.site.spec import SURFACE_KEYS, Surface
from .mounting import surfaces_of

WALL_ERROR_DB = 3.0
"""How far the loss of a wall may be from the plan's."""


def wall_loss_keys(scenario: Scenario, change_db: float) -> dict[str, Any]:
    """The keys that make each wall, door and obstacle lose so much more, but never gain."""

    def loss_after_db(loss_db: float) -> float:
        return max(loss_db + change_db, 0.0)

    data = scenario.resolved()
    # Anchor by anchor, since a material's loss depends on the radio.
    for anchor, radio in zip(data["anchors"], scenario.radios, strict=True):
        losses_db = {
            material: loss_after_db(wall_loss_db(Surface(material=material), radio))  # pyright: ignore[reportArgumentType]
            for material in MATERIALS
        }
        anchor["radio"] = overlay(anchor.get("radio", {}), {"wall_loss_db": losses_db})
    keys = {"anchors": data["anchors"]}

    plan_key = "levels" if scenario.levels else "floor"
    plans = deepcopy(data[plan_key])
    floors = [level["floor"] for level in plans] if scenario.levels else [plans]
    for surface in (one for floor in floors for key in SURFACE_KEYS for one in floor.get(key, [])):
        if surface.get("loss_db") is not None:
            surface["loss_db"] = loss_after_db(surface["loss_db"])
            keys[plan_key] = plans
    return keys


def displacement_keys(scenario: Scenario) -> dict[str, Any]:
    """The keys that move each anchor by the mounting error, unless it is fixed."""
    surfaces = surfaces_of(scenario)
    entries = scenario.resolved()["anchors"]
    for entry, anchor in zip(entries, scenario.all_anchors, strict=True):
        if not entry.get("fixed"):
            radians = stream(scenario.seed, "mounting error", anchor.box).uniform(0, 2 * np.pi, 1)
            (xy,) = surfaces[int(anchor.place.level)].displace(anchor.xy[None], radians)
            entry["at"] = xy.tolist()
    return {"anchors": entries}
