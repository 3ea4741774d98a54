"""How a layout does when the site, or the localizer, is not as planned."""

from collections.abc import Mapping

import polars as pl

from ...scenarios.loading.opening import load_scenario
from ..sweeps.result import Sweep
from .mounting import MOUNTING_ERROR_M
from .planner import Planner, Proposal
from .trials import PLACED, UNSEEN_SEEDS, complete_layouts, meets_target, run_cases, summary_row
from .variations import WALL_ERROR_DB, displacement_keys, wall_loss_keys

_AS_PLANNED = "as planned"
_OTHER_LOCALIZER = "localizer"  # begins the names of such cases
_QUICK_LOCALIZERS = ("wknn", "knn-kalman")  # the second stands in when placing for the first
_YARDSTICK = "even grid"


def robustness_table(planner: Planner, proposal: Proposal) -> pl.DataFrame:
    """A row per case, as `Placement.robustness` describes it, on the confirmation's seeds."""
    problem = planner.problem
    placed = load_scenario(problem.scenario_data(proposal.layout))
    other = next(name for name in _QUICK_LOCALIZERS if name != placed.localizers[0].name)
    with_other = {"localizers": [other]}
    cases = {
        f"anchors off by {MOUNTING_ERROR_M:g} m": displacement_keys(placed),
        f"walls {WALL_ERROR_DB:g} dB more": wall_loss_keys(placed, WALL_ERROR_DB),
        f"walls {WALL_ERROR_DB:g} dB less": wall_loss_keys(placed, -WALL_ERROR_DB),
        f"{_OTHER_LOCALIZER} {other}": with_other,
    }
    # Another localizer has another error on any layout, so its figure needs one to compare with.
    if grid := planner.rules_of_thumb(len(proposal.layout)).get(_YARDSTICK):
        cases[f"{_OTHER_LOCALIZER} {other}, {_YARDSTICK}"] = problem.layout_keys(grid) | with_other
    trial = run_cases(problem, proposal.layout, cases, UNSEEN_SEEDS)

    rows = [_row(proposal.confirmation, PLACED, problem.target) | {"case": _AS_PLANNED}]
    rows += [_row(trial, case, problem.target) for case in complete_layouts(trial)]
    value = pl.col(problem.metric)
    change = pl.when(value.first() != 0).then(100 * (value - value.first()) / value.first())
    return pl.DataFrame(rows).with_columns(change_percent=change.round(1))


def robustness_notes(table: pl.DataFrame) -> list[str]:
    """A note if a target that is met as planned is missed on a site that differs from the plan."""
    if "met" not in table.columns or not table["met"][0]:
        return []
    missed = table.filter(~pl.col("met"), ~pl.col("case").str.starts_with(_OTHER_LOCALIZER))
    if missed.is_empty():
        return []
    cases = ", or with ".join(missed["case"])
    return [f"The target is missed with {cases}. For a margin, ask for a stricter one."]


def _row(trial: Sweep, case: str, target: Mapping[str, float]) -> dict[str, object]:
    summary = summary_row(trial, case)
    metric = trial.metric.name
    row = {name: summary[name] for name in ("case", metric, f"{metric}_low", f"{metric}_high")}
    if target:
        row["met"] = meets_target(trial, target, case, by="mean")
    return row
