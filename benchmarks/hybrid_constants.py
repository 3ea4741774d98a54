"""Chooses among values of the hybrid's constants, with each real site left out in turn.

Usage: python benchmarks/hybrid_constants.py FOLDER RESULTS.json [CONSTANT ...]

Each candidate changes one constant from its default. For each site, the candidate that is best on
all the other sites is chosen, and reported on that one. If those figures are close to the default's
own, the default does not owe them to the site. RESULTS.json keeps what was run, so the script
resumes. Without a CONSTANT, all are tried.
"""

import json
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
from real_sites import SITES, read_site

from floorwave.analysis import evaluate
from floorwave.analysis.display import TextTable
from floorwave.localizers.methods.hybrid.constants import Constants
from floorwave.localizers.methods.hybrid.localizer import HybridPF

MOST_TAGS = 300
FACTORS = (2 / 3, 3 / 2)


def candidates(names: list[str]) -> dict[str, Constants]:
    default = Constants()
    found = {"default": default}
    for name in names:
        for factor in FACTORS:
            value = factor * getattr(default, name)
            found[f"{name} {value:.3g}"] = default._replace(**{name: value})
    return found


def run_missing(folder: Path, results: Path, tried: dict[str, Constants]) -> dict:
    """For each site and candidate, the mean error and the share within the radius."""
    known = json.loads(results.read_text()) if results.exists() else {}
    for site in SITES:
        missing = [label for label in tried if label not in known.setdefault(site, {})]
        if not missing:
            continue
        recording = read_site(folder, site)
        recording = replace(recording, tags=recording.tags[:: len(recording.tags) // MOST_TAGS + 1])
        for label in missing:
            HybridPF.constants = tried[label]
            summary = evaluate(recording, localizers=["hybrid-pf"]).summary
            known[site][label] = summary.select("mean_m", "within_radius").row(0)
            results.write_text(json.dumps(known))
    return known


def report(known: dict, labels: list[str]) -> None:
    mean_m, within = np.array([[known[site][label] for label in labels] for site in SITES]).T
    log_ratio = np.log(mean_m / mean_m[0])
    overall = {
        "candidate": labels,
        "error over the default's": np.exp(log_ratio.mean(axis=1)).round(3),
        "least within the radius": within.min(axis=1).round(2),
        "median": np.median(within, axis=1).round(2),
    }
    print(TextTable.of(pl.DataFrame(overall).cast(pl.String)).markdown())
    chosen = (log_ratio.sum(axis=1, keepdims=True) - log_ratio).argmin(axis=0)
    held_out = log_ratio[chosen, np.arange(len(SITES))]
    by_site = {
        "site": SITES,
        "chosen without it": [labels[index] for index in chosen],
        "error over the default's": np.exp(held_out).round(3),
    }
    print(TextTable.of(pl.DataFrame(by_site).cast(pl.String)).markdown())
    print(f"In geometric mean: {np.exp(held_out.mean()):.3f}")


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    tried = candidates(sys.argv[3:] or list(Constants._fields))
    report(run_missing(Path(sys.argv[1]), Path(sys.argv[2]), tried), list(tried))
