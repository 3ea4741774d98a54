"""The hybrid localizers against the published filters in simulation, and what each part is worth.

Usage: python benchmarks/hybrid.py SEEDS [WALKS.csv | parts]

Conditions are `field`, and no localizer is told a speed. WALKS.csv holds real walks to replay,
as `tag, t, x, y`, within a room of 19 by 8 m.
"""

import sys
from dataclasses import replace
from typing import get_args

import numpy as np
import polars as pl

from floorwave.analysis import evaluate, simulate
from floorwave.analysis.display import TextTable
from floorwave.localizers.methods.hybrid.localizer import Part

HYBRIDS = ["hybrid-pf", "hybrid-smoother"]
OPEN_ROOM = {
    "outline": [[-1, -1], [20, -1], [20, 9], [-1, 9]],
    "walls": [],
    "doors": [],
    "rooms": [],
}


def tags(**keys: object) -> dict:
    return {"tags": [{"name": "tag", "count": 8} | keys], "duration_s": 120, "survey.samples": 20}


CASES = {
    "`lab`, 1 m/s": ("lab", tags()),
    "`lab`, 0.4 m/s": ("lab", tags(speed_mps=0.4)),
    "`lab`, 2 m/s": ("lab", tags(speed_mps=2)),
    "`lab`, assets": ("lab", tags(motion="asset")),
    "`office`, 1 m/s": ("office", tags()),
    "`office`, vehicles": ("office", tags(motion="vehicle")),
}


def scores(scenario: str, overrides: dict, localizers: list, seeds: int) -> dict[str, dict]:
    """Each localizer's mean error and share within its radius, over the seeds."""
    summaries = []
    for seed in range(101, 101 + seeds):
        recording = simulate(scenario, seed=seed, overrides=overrides)
        untold = [
            tag._replace(scans=replace(tag.scans, speed_mps=1.0, speed_is_stated=False))
            for tag in recording.tags
        ]
        summaries.append(evaluate(replace(recording, tags=untold), localizers=localizers).summary)
    means = pl.concat(summaries).group_by("localizer").agg(pl.mean("mean_m", "within_radius"))
    return {row["localizer"]: row for row in means.to_dicts()}


def compare(cases: dict, seeds: int) -> None:
    rows = []
    for name, case in cases.items():
        found = scores(*case, ["gp-pf", "kelm-pf", *HYBRIDS], seeds)
        online, offline = (found[hybrid] for hybrid in HYBRIDS)
        rows.append(
            {
                "case": name,
                "`hybrid-pf`, m": online["mean_m"],
                "over `gp-pf`": online["mean_m"] / found["gp-pf"]["mean_m"],
                "over `kelm-pf`": online["mean_m"] / found["kelm-pf"]["mean_m"],
                "in its radius": online["within_radius"],
                "smoother over `gp-pf`": offline["mean_m"] / found["gp-pf"]["mean_m"],
                "in the smoother's": offline["within_radius"],
            }
        )
    table = pl.DataFrame(rows)
    print(TextTable.of(table.with_columns(pl.col(pl.Float64).round(2)).cast(pl.String)).markdown())
    print("Over gp-pf, in geometric mean:", np.exp(table["over `gp-pf`"].log().mean()).round(2))


def ablate(seeds: int) -> None:
    parts = get_args(Part)
    lineup = ["hybrid-pf", *({"name": "hybrid-pf", "without": [p], "label": p} for p in parts)]
    table = {"without": list(parts)}
    for name, case in CASES.items():
        found = scores(*case, lineup, seeds)
        rises = (found[part]["mean_m"] / found["hybrid-pf"]["mean_m"] - 1 for part in parts)
        table[name] = [f"{100 * rise:+.0f} %" for rise in rises]
    print(TextTable.of(pl.DataFrame(table)).markdown())


def main(seeds: str, option: str = "") -> None:
    if option == "parts":
        ablate(int(seeds))
        return
    cases = dict(CASES)
    if option:
        replay = [{"name": "real", "motion": "replay", "file": option}]
        cases["real walks, replayed"] = ("lab", tags() | {"floor": OPEN_ROOM, "tags": replay})
    compare(cases, int(seeds))


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    main(*sys.argv[1:])
