"""PSO-RF tuning from one forest per fold, against refitting for each of the swarm's particles."""

from functools import cache
from time import perf_counter

import numpy as np
from sklearn.ensemble import RandomForestRegressor

from floorwave.analysis import simulate
from floorwave.localizers import make_localizer, node_folds


def main() -> None:
    recording = simulate("rectangle")
    survey, localizer = recording.survey, make_localizer("pso-rf-fpl")
    localizer.fit(recording.site, survey, np.random.default_rng(0))

    started_s = perf_counter()
    errors_m = localizer.held_out_errors_m(np.random.default_rng(1))
    ours = localizer.search(lambda n, d: errors_m[n - 1, d - 1], np.random.default_rng(2))
    ours_s = perf_counter() - started_s

    started_s, rng = perf_counter(), np.random.default_rng(1)
    rows = localizer.with_fused(np.hstack([survey.rssi_dbm, survey.range_m]).astype(float))
    folds = [
        (localizer.training_set(rng, train), rng.permutation(np.flatnonzero(test))[:2000])
        for train, test in node_folds(survey, 3, rng)
    ]

    @cache  # the peer never fits one size twice
    def refit_error_m(trees: int, depth: int, seed: int = 0) -> float:
        forest = RandomForestRegressor(
            trees, max_depth=depth, max_features="sqrt", random_state=seed
        )
        misses = [forest.fit(*known).predict(rows[test]) - survey.xy[test] for known, test in folds]
        return float(np.linalg.norm(np.vstack(misses), axis=1).mean())

    theirs = localizer.search(refit_error_m, np.random.default_rng(2))
    peer_s = perf_counter() - started_s
    ours_m, theirs_m = (
        np.mean([refit_error_m(*size, s) for s in (1, 2, 3)]) for size in (ours, theirs)
    )
    print(
        f"PSO-RF tuning: {ours_s:.2f} s, refitting {peer_s:.0f} s ({peer_s / ours_s:.0f}x); sizes "
        f"{ours} and {theirs}; held-out error {100 * (ours_m / theirs_m - 1):+.1f} %"
    )


if __name__ == "__main__":
    main()
