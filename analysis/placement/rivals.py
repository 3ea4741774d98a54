"""The placed layout against its rivals: the scenario's own, and the rules of thumb."""

from collections.abc import Collection, Mapping

import polars as pl

from ..sweeps.intervals import Interval, Sample
from ..sweeps.result import Sweep
from .trials import OWN_LAYOUT, PLACED, complete_layouts, meets_target, summary_row

_ALWAYS_SHOWN = ("rmse_m", "p90_m", "right_level")  # of those that the site has


def layout_table(confirmation: Sweep, target: Mapping[str, float]) -> pl.DataFrame:
    """A row per layout, as `Placement.layouts` describes it."""
    metrics = [confirmation.metric.name, *target]
    metrics += [name for name in _ALWAYS_SHOWN if name in confirmation.metrics]
    rows = []
    for layout in complete_layouts(confirmation):
        summary = summary_row(confirmation, layout)
        rows.append(
            {
                "layout": layout,
                "anchors": summary["anchors"],
                **{name: summary[name] for name in metrics},
                "placed is better by": _gain_text(confirmation, layout),
            }
        )
    return pl.DataFrame(rows)


def preferred_layout(
    confirmation: Sweep, target: Mapping[str, float], rivals: Collection[str]
) -> str:
    """The name of the layout to hand back: `PLACED`, or the best of these rivals that beats it.

    Meeting the target comes first, then doing so with fewer anchors, and then the ranking metric.
    In that metric the scenario's own layout need only be as good, since moving anchors is work. A
    rule of thumb has to be better beyond chance, since it was picked from several.
    """

    def standing(layout: str) -> tuple[bool, int]:
        meets = bool(target) and meets_target(confirmation, target, layout)
        return not meets, summary_row(confirmation, layout)["anchors"] if meets else 0

    def beats_placed(layout: str) -> bool:
        if standing(layout) != standing(PLACED):
            return standing(layout) < standing(PLACED)
        gain = _gain(confirmation, layout)
        if layout == OWN_LAYOUT:
            return gain.mean <= 0
        return gain.high is not None and gain.high < 0

    def rank(layout: str) -> tuple[tuple[bool, int], float]:
        metric = confirmation.metric
        return standing(layout), metric.loss(summary_row(confirmation, layout)[metric.name])

    better = [one for one in complete_layouts(confirmation) if one in rivals and beats_placed(one)]
    return min(better, key=rank, default=PLACED)


def rival_notes(confirmation: Sweep, target: Mapping[str, float]) -> list[str]:
    """A note for each rival that could not be simulated.

    There is one too if the scenario's own layout does better, but is not what was asked for.
    """
    notes = [f"Left out: {cell} failed: {cause}" for cell, cause in confirmation.failures.items()]
    if OWN_LAYOUT not in complete_layouts(confirmation):
        return notes
    count = summary_row(confirmation, OWN_LAYOUT)["anchors"]
    placed_count = summary_row(confirmation, PLACED)["anchors"]
    own = f'The row "{OWN_LAYOUT}", with {count} anchors,'
    why = "It is not kept, since it does not fit --anchors, --on-walls, keep_out or fixed."
    highest_gain = _gain(confirmation, OWN_LAYOUT).high
    meets = bool(target) and meets_target(confirmation, target, OWN_LAYOUT)
    placed_meets = bool(target) and meets_target(confirmation, target)
    is_better = count <= placed_count and highest_gain is not None and highest_gain < 0
    if meets and (count < placed_count or not placed_meets):
        notes.append(f"{own} meets the target. {why}")
    elif is_better and meets == placed_meets:
        notes.append(f"{own} is better than the placed layout. {why}")
    return notes


def _gain(confirmation: Sweep, rival: str) -> Interval:
    """By how much the placed layout is better, seed by seed, in the ranking metric's unit."""
    metric = confirmation.metric

    def losses(layout: str) -> Sample:
        runs = confirmation.runs.filter(case=layout).select("seed", metric.name).drop_nulls()
        return Sample({seed: metric.loss(value) for seed, value in runs.rows()})

    return losses(rival).minus(losses(PLACED)).interval()


def _gain_text(confirmation: Sweep, rival: str) -> str:
    """In per cent of the rival's value."""
    value = abs(summary_row(confirmation, rival)[confirmation.metric.name])
    gain = _gain(confirmation, rival)
    if not (value and any(gain)):  # as for the placed layout itself, under either name
        return ""
    mean, low, high = (100 * (end or 0) / value for end in gain)
    return f"{mean:z.0f} % ({low:z.0f} to {high:z.0f})"
