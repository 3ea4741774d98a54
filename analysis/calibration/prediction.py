"""What a twin predicts of its site, with an interval."""

import numpy as np
import polars as pl

from ...scenarios.schema.scenario import Scenario
from ...sim.recording.recording import POSITION_DECIMALS
from ..evaluation.comparison import check_lineup, compare_localizers
from ..evaluation.simulation import simulate_scenario
from .blocks import plain_float
from .matching import Match

SITE_LOG_MISS = 0.45
"""What a survey cannot show: 8 in 10 of the logarithms of predicted over real RMSE are within
this, on the public recordings. benchmarks/validation.py prints it."""


def own_log_miss(match: Match) -> float:
    """What a twin adds to that: the mismatch that is left, and what its survey cannot resolve."""
    return float(np.sqrt(np.mean(match.log_misses**2 + match.log_ses**2)))


def error_factor(match: Match) -> float:
    """The factor, either way, that should hold a real RMSE 8 times in 10."""
    return plain_float(np.exp(np.hypot(SITE_LOG_MISS, own_log_miss(match))))


def predict(twin: Scenario, seeds: int) -> pl.DataFrame:
    """The table of `Twin.predict`, for the scenario's own localizers."""
    assert twin.twin is not None
    summaries = []
    for seed in range(twin.seed, twin.seed + seeds):
        scenario = twin.model_copy(update={"seed": seed})
        recording = simulate_scenario(scenario).recording
        result = compare_localizers(recording, scenario, check_lineup(scenario, recording))
        summaries.append(result.summary.select("localizer", "rmse_m"))
    factor = twin.twin.error_factor
    rmse_m = pl.col("rmse_m").mean()
    return (
        pl.concat(summaries)
        .group_by("localizer", maintain_order=True)
        .agg(rmse_m, low_m=rmse_m / factor, high_m=rmse_m * factor)
        .with_columns(pl.exclude("localizer").round(POSITION_DECIMALS))
    )
