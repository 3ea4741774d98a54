"""How far the answer rests on a range error that no measurement has fixed."""

from dataclasses import replace
from typing import Any

from ...scenarios.loading.opening import load_scenario
from ...scenarios.schema.scenario import Scenario
from ...sim.base.settings import overlay
from ...sim.channel.spec import UNVALIDATED_RANGING
from .fewest import find_fewest_anchors
from .planner import Planner
from .problem import PlacementProblem
from .trials import meets_target


def range_error_notes(problem: PlacementProblem, most: int) -> list[str]:
    """A warning for each technology in use whose range error is unvalidated.

    With a target, the search is repeated under a small and a large error, up to `most` anchors.
    """
    ranging = {radio.technology for radio in problem.scenario.radios if radio.ranging}
    notes = []
    for technology in sorted(ranging & UNVALIDATED_RANGING.keys()):
        notes.append(f"The range error of {technology} is unvalidated indoors.")
        if not problem.target:
            continue
        for label, error in UNVALIDATED_RANGING[technology].items():
            scenario = _with_range_error(problem.scenario, technology, error)
            planner = Planner(replace(problem, scenario=scenario, has_own_layout=False))
            found = find_fewest_anchors(planner, most)
            met = meets_target(found.verdict, problem.target)
            needed = len(found.proposal.layout) if met else f"over {most}"
            notes.append(
                f"With a {label} one ({error['sigma_m']:g} m by place, "
                f"{error['wall_bias_m']:g} m per wall), the target takes {needed} anchors."
            )
    return notes


def _with_range_error(scenario: Scenario, technology: str, error: dict[str, Any]) -> Scenario:
    """It is set anchor by anchor, since each may have a technology and a radio of its own."""
    data = scenario.resolved()
    for anchor, radio in zip(data["anchors"], scenario.radios, strict=True):
        if radio.technology == technology and radio.ranging:
            anchor["radio"] = overlay(anchor.get("radio", {}), {"ranging": error})
    changed = load_scenario(data)
    changed.take_plan_readings(scenario.plan_readings)
    return changed
