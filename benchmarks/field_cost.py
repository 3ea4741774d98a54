"""What `conditions: field` costs: a simulation's processor time over that under `ideal`.

Usage: python benchmarks/field_cost.py [JOB ...]
"""

import sys
import time
from typing import Any

from floorwave.analysis import simulate
from floorwave.sim.motion.gait import GaitSpec

REPEATS = 3
BRIEF_SURVEY = {"survey.spacing_m": 4, "survey.samples": 2}
MANY_ANCHORS = [{"name": f"b{i}", "at": [1 + 3 * (i % 10), 1 + 3 * (i // 10)]} for i in range(50)]
JOBS: dict[str, tuple[str, dict[str, Any]]] = {
    "tiny": ("lab", BRIEF_SURVEY | {"duration_s": 10}),
    "lab": ("lab", {}),
    "office": ("office", {}),
    "warehouse": ("warehouse", {}),
    "hospital": ("hospital", {}),
    "long-survey": ("office", {"survey.samples": 200, "radio.technology": "wifi-rtt"}),
    "many-anchors": ("office", {"anchors": MANY_ANCHORS, "events": [], "radio.technology": "ble"}),
    "walkers": (
        "office",
        BRIEF_SURVEY | {"tags": [{"name": "w", "count": 100}], "duration_s": 600},
    ),
    "still-tags": (
        "office",
        BRIEF_SURVEY
        | {"tags": [{"name": "s", "motion": "static", "count": 1000}], "radio.technology": "ble"},
    ),
}
CONDITIONS = {
    "ideal": "ideal",
    "radio effects": {"walking": GaitSpec.ideal_values()},
    "field": "field",
}


def seconds(scenario: str, overrides: dict[str, Any]) -> float:
    """The processor time of one simulation, from loading its scenario."""
    start = time.process_time()
    simulate(scenario, overrides=overrides)
    return time.process_time() - start


def main(jobs: list[str]) -> None:
    """Prints the least of several times, taken by turns."""
    for job in jobs:
        scenario, overrides = JOBS[job]
        rounds = [
            [seconds(scenario, overrides | {"conditions": one}) for one in CONDITIONS.values()]
            for _ in range(REPEATS)
        ]
        ideal_s, radio_s, field_s = map(min, zip(*rounds, strict=True))
        print(
            f"{job}: ideal {ideal_s:.3f} s, with the radio's effects {radio_s / ideal_s:.2f}x, "
            f"with the gait too {field_s / ideal_s:.2f}x"
        )


if __name__ == "__main__":
    main(sys.argv[1:] or list(JOBS))
