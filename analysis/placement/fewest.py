"""The search for the fewest anchors that meet a target."""

from bisect import bisect_left
from functools import cache
from typing import NamedTuple

import polars as pl

from ..sweeps.result import Sweep
from .planner import Planner, Proposal
from .trials import PLACED, SEARCH_SEEDS, meets_target, run_trial

_FIRST_COUNT = 4  # one more than it takes to fix a position in the plane


class FewestAnchors(NamedTuple):
    """What the search found.

    Attributes:
        proposal: The smallest layout that meets the target, or else the best with the most
            anchors that were allowed.
        by_count: The summary row of each number of anchors that was tried.
    """

    proposal: Proposal
    by_count: pl.DataFrame


def find_fewest_anchors(planner: Planner, most: int) -> FewestAnchors:
    """Doubles the number, bisects it, and then adds anchors until unseen seeds agree.

    The bisection takes it that more anchors are never worse.
    """
    problem = planner.problem
    layout_of = cache(planner.quick_layout)
    trials: dict[int, Sweep] = {}

    def is_enough(count: int) -> bool:
        trials[count] = run_trial(problem, {PLACED: layout_of(count)}, SEARCH_SEEDS)
        return meets_target(trials[count], problem.target)

    low = problem.fewest_anchors
    count = min(max(low, _FIRST_COUNT), most)
    while not is_enough(count) and count < most:
        low = count + 1
        count = min(2 * count, most)
    if meets_target(trials[count], problem.target):
        count = low + bisect_left(range(low, count), True, key=is_enough)

    while True:
        proposal = planner.propose(layout_of(count))
        trials[len(proposal.layout)] = proposal.confirmation
        if meets_target(proposal.confirmation, problem.target) or count == most:
            break
        count += 1

    rows = [trials[tried].summary.filter(case=PLACED) for tried in sorted(trials)]
    by_count = pl.concat(rows, how="vertical_relaxed").drop("case")
    return FewestAnchors(proposal, by_count)
