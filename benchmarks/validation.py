"""Sets what each calibrated twin predicts beside what localizers do on the real recording.

    uv run python benchmarks/validation.py FOLDER [LOCALIZER ...]

Each subfolder of FOLDER is the recording of one site; docs/validation.md says where they are
published. A twin sees its site's survey and its tags' paths, and none of their readings. Its drift
and the width of its interval are taken from the other sites alone.
"""

import sys
from collections.abc import Callable
from dataclasses import replace
from itertools import combinations
from math import ceil
from pathlib import Path
from time import process_time

import numpy as np
import polars as pl

from floorwave.analysis import Twin, calibrate, evaluate, simulate
from floorwave.analysis.calibration.conditions import with_later_effects
from floorwave.analysis.calibration.drift import Drift, UsualDrift, fit_drift
from floorwave.analysis.calibration.prediction import own_log_miss
from floorwave.analysis.calibration.rssi import scatter_db
from floorwave.analysis.display import TextTable
from floorwave.scenarios.schema.evaluation import EvaluationSpec
from floorwave.sim import Recording, read_recording
from floorwave.sim.base.subsampling import farthest_point_order
from floorwave.sim.recording.checks.findings import Check
from floorwave.sim.recording.kinds import RSSI

LOCALIZERS = ["sorensen-knn", "wknn", "trilateration"]
MOST_SEEDS = 4
ANCHOR_DRAWS = 100  # each seed draws every anchor's fields anew, so many anchors need few seeds
INTERVAL = 0.8
CLEAR_RATIO = 1.2  # two localizers whose errors differ by more have a clear order
SAME_SITE_SUFFIX = "-rssi"  # a recording with a column dropped is not another site
WHOLE = "whole"

Cut = Callable[[Recording, Recording, int], Recording]


def fewer_nodes(times: int) -> Cut:
    """Keeps a well-spread share of each level's nodes, from a start that the seed decides."""

    def cut(recording: Recording, _: Recording, seed: int) -> Recording:
        survey = recording.survey
        level = np.broadcast_to(survey.node_places.level, len(survey.node_xy))
        kept = []
        for nodes in (np.flatnonzero(level == one) for one in np.unique(level)):
            first = int(np.random.default_rng(seed).integers(len(nodes)))
            count = max(len(nodes) // times, 1)
            kept.extend(nodes[farthest_point_order(survey.node_xy[nodes], count, first)])
        return replace(recording, survey=survey.take(np.isin(survey.node, kept)))

    return cut


def half_the_anchors(is_spread: bool) -> Cut:
    """Keeps at least three: at random, or those that `anchors_in_use` keeps of the real ones."""

    def cut(recording: Recording, real: Recording, seed: int) -> Recording:
        heard = np.array(real.site.anchors)[real.survey.heard_per_anchor() > 0]
        count = max(ceil(len(heard) / 2), 3)
        if is_spread:
            names = EvaluationSpec(anchors_in_use=count, seed=seed).thinned(real).site.anchors
        else:
            names = np.random.default_rng(seed).permutation(heard)[:count]
        return recording.of_anchors(np.flatnonzero(np.isin(recording.site.anchors, names)))

    return cut


CUTS: dict[str, Cut] = {
    WHOLE: lambda recording, _, __: recording,
    "1/2 of the nodes": fewer_nodes(2),
    "1/4 of the nodes": fewer_nodes(4),
    "1/2 of the anchors, spread": half_the_anchors(is_spread=True),
    "1/2 of the anchors, random": half_the_anchors(is_spread=False),
}


def seeds_of(real: Recording) -> range:
    """Fewer for a site with many anchors."""
    return range(min(ceil(ANCHOR_DRAWS / len(real.site.anchors)), MOST_SEEDS))


def errors(recordings: list[Recording], real: Recording, localizers: list[str]) -> pl.DataFrame:
    """The `rmse_m` of each `localizer` after each `cut`, as the mean over a recording per seed."""
    # With few anchors left, RSSI may happen to fit other axes. The whole recording has passed.
    recordings = [
        replace(recording, provenance=recording.provenance.with_fields(accept=list(Check)))
        for recording in recordings
    ]
    rows = [
        evaluate(cut(recording, real, seed), localizers=localizers, seed=seed).summary.select(
            "localizer", "rmse_m", cut=pl.lit(name)
        )
        for seed, recording in enumerate(recordings)
        for name, cut in CUTS.items()
    ]
    return pl.concat(rows).group_by("localizer", "cut", maintain_order=True).mean()


def real_errors(real: Recording, twin: Twin, localizers: list[str]) -> pl.DataFrame:
    """On the tags that the twin has, which of very many are an even selection."""
    names = {tag.name for tag in twin.scenario.tags}
    real = replace(real, tags=[tag for tag in real.tags if tag.name in names])
    return errors([real for _ in seeds_of(real)], real, localizers)


def twin_errors(real: Recording, twin: Twin, drift: Drift, localizers: list[str]) -> pl.DataFrame:
    """With the given drift in place of the usual one, to which this site has contributed."""
    data = twin.data | {"conditions": with_later_effects(twin.data["conditions"], real, drift)}
    return errors([simulate(data, seed=seed) for seed in seeds_of(real)], real, localizers)


def timed_twin(site: str, real: Recording) -> Twin:
    """A twin that would be refused is reported too."""
    started_s = process_time()
    twin = calibrate(real, accept="mismatch")
    print(f"{site}, in {process_time() - started_s:.0f} s: {twin.answer}", flush=True)
    return twin


def drift_shown(twin: Twin) -> UsualDrift:
    """What the site's test scans show. Only other sites' twins get to use it."""
    gain_db, anchor_db, place_db = fit_drift(twin.measured, twin.measured)
    return UsualDrift(gain_db, anchor_db, round(place_db / scatter_db(twin.data["radio"]), 2))


def median_drift(drifts: dict[str, UsualDrift], without: str = "") -> UsualDrift:
    """Over the sites, or over the other sites."""
    others = [drift for site, drift in drifts.items() if site != without]
    return UsualDrift(*np.median(others, axis=0).round(2).tolist())


def compare(site: str, twin: Twin, usual: UsualDrift, localizers: list[str]) -> pl.DataFrame:
    """A row per localizer and cut, with the `real` RMSE and the `twin`'s."""
    real = twin.measured
    drift = usual.at(scatter_db(twin.data["radio"]))
    measured = real_errors(real, twin, localizers).rename({"rmse_m": "real"})
    predicted = twin_errors(real, twin, drift, localizers).rename({"rmse_m": "twin"})
    return measured.join(predicted, on=["localizer", "cut"], maintain_order="left").with_columns(
        site=pl.lit(site),
        own_log_miss=own_log_miss(twin.match),
        mismatch=float(np.exp(abs(twin.match.log_misses).max())),
        passes=not twin.match.failures,
    )


def site_log_miss(whole: pl.DataFrame) -> float:
    """The least `SITE_LOG_MISS` with which the intervals hold, counting each site once."""
    needed = (whole["log_miss"] ** 2 - whole["own_log_miss"] ** 2).clip(0).sqrt()
    weights = whole.select(1 / pl.len().over("site")).to_series().to_numpy()
    # As in conformal prediction, the level allows for one more site than those seen.
    level = min(INTERVAL * (1 + 1 / whole["site"].n_unique()), 1)
    return float(np.quantile(needed.to_numpy(), level, weights=weights, method="inverted_cdf"))


def over_sites(table: pl.DataFrame, value: pl.Expr) -> float:
    """The median over the sites of each one's median."""
    return float(np.median(table.group_by("site").agg(value=value.median())["value"].to_numpy()))


def print_table(title: str, table: pl.DataFrame, columns: str, cell: pl.Expr) -> None:
    """A row per site."""
    wide = table.with_columns(cell=cell).pivot(columns, index="site", values="cell")
    print(f"\n{title}\n\n{TextTable.of(wide).markdown()}")


def print_misses(table: pl.DataFrame) -> None:
    """How far the twins' RMSE is from the real one, and how often their intervals hold it."""
    ratio = pl.col("twin") / pl.col("real")
    whole = table.filter(cut=WHOLE).with_columns(log_miss=ratio.log().abs())
    widths = {site: site_log_miss(whole.filter(pl.col("site") != site)) for site in whole["site"]}
    width = (pl.col("site").replace_strict(widths) ** 2 + pl.col("own_log_miss") ** 2).sqrt()
    whole = whole.with_columns(holds=pl.col("log_miss") <= width, factor=width.exp())
    mark = pl.when("holds").then(pl.lit("")).otherwise(pl.lit(" !"))
    percent = (100 * (ratio - 1)).round().cast(pl.Int64)
    cell = pl.format("{} ({}){}", pl.col("real").round(2), percent, mark)
    print_table("Real RMSE in m (the twin's miss in %); ! is outside", whole, "localizer", cell)

    sites = whole.group_by("site").agg(pl.col("holds", "factor", "mismatch", "passes").mean())
    worst = whole.sort("log_miss").row(-1, named=True)
    print(
        f"Median miss {over_sites(whole, (ratio - 1).abs()):.0%}. Beyond 2x: "
        f"{(whole['log_miss'] > np.log(2)).sum()} of {len(whole)}; the worst is "
        f"{np.exp(worst['log_miss']):.2f}x, {worst['localizer']} on {worst['site']}.\n"
        f"The interval holds {sites['holds'].mean():.0%}, with factors of "
        f"{sites['factor'].min():.2f} to {sites['factor'].max():.2f}. From all sites, "
        f"SITE_LOG_MISS is {site_log_miss(whole):.2f}.\n"
        f"Worst held-out mismatch: {sites['mismatch'].median():.2f}x in the median. "
        f"Refused: {sites.filter(pl.col('passes') == 0)['site'].to_list()}"
    )


def print_changes(table: pl.DataFrame) -> None:
    """What each cut costs, in per cent of the error with the whole recording."""
    is_whole = pl.col("cut") == WHOLE
    sides = pl.col("real", "twin")
    change = (sides / sides.filter(is_whole).first() - 1) * 100
    cuts = table.with_columns(change.over("site", "localizer")).filter(~is_whole)
    medians = cuts.group_by("site", "cut", maintain_order=True).agg(sides.median())
    whole_numbers = medians.with_columns(sides.round().cast(pl.Int64))
    cell = pl.format("{} ({})", "real", "twin")
    print_table("Change in RMSE in %, real (twin); median localizer", whole_numbers, "cut", cell)
    for (name,), rows in cuts.group_by("cut", maintain_order=True):
        miss = over_sites(rows, (pl.col("twin") - pl.col("real")).abs())
        unchanged = over_sites(rows, pl.col("real").abs())
        print(f"{name}: off by {miss:.1f} points. To expect no change is off by {unchanged:.1f}.")


def print_order(table: pl.DataFrame) -> None:
    """Whether the twins rank the localizers as the recordings do."""
    clear = [
        (better, worse)
        for better, worse in combinations(table.filter(cut=WHOLE).sort("real").to_dicts(), 2)
        if better["site"] == worse["site"] and worse["real"] > CLEAR_RATIO * better["real"]
    ]
    swapped = [
        (better["site"], better["localizer"], worse["localizer"])
        for better, worse in clear
        if better["twin"] >= worse["twin"]
    ]
    print(f"\nPairs over {CLEAR_RATIO - 1:.0%} apart: {len(clear)}. Swapped: {swapped}")


def main(folder: Path, localizers: list[str]) -> None:
    """Prints the tables of docs/validation.md."""
    paths = [path for path in sorted(folder.iterdir()) if not path.name.endswith(SAME_SITE_SUFFIX)]
    twins = {path.name: timed_twin(path.name, read_recording(path)) for path in paths}
    drifts = {
        site: drift_shown(twin) for site, twin in twins.items() if RSSI in twin.measured.kinds
    }
    print(f"{drifts}\nFrom all sites, USUAL_DRIFT is {median_drift(drifts)}")
    table = pl.concat(
        compare(site, twin, median_drift(drifts, without=site), localizers)
        for site, twin in twins.items()
    )
    print_misses(table)
    print_changes(table)
    print_order(table)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:] or LOCALIZERS)
