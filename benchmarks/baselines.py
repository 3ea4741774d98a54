"""Each baseline against a plain version of it: on RSSI, ranges and both, clean and wild.

The argument, if any, is a folder that holds the real recordings `theatre`, `office`, `hall-uwb`
and `angles`. Each cell is our RMSE in metres, and the plain version's in brackets. A second table
has `trilateration` on arrivals and on azimuths.
"""

import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
from plain_localizers import PLAIN, AnglesAndArrivals

from floorwave.analysis import simulate
from floorwave.analysis.display import TextTable
from floorwave.localizers import Localizer, make_localizer
from floorwave.localizers.protocol import checked_track
from floorwave.sim.recording.kinds import RANGE, RSSI
from floorwave.sim.recording.reader import read_recording
from floorwave.sim.recording.readings import Readings
from floorwave.sim.recording.recording import Recording

TECHNOLOGIES = ("uwb", "wifi-rtt", "lora-2400")
REAL = ("theatre", "office", "hall-uwb")
INPUTS = {"rssi": ("rssi",), "range": ("range",), "both": ("rssi", "range")}
TOLERANCE = 1.1
WILD_SHARE = 0.05
WILD_RANGE_M = (3, 60)  # too long by so much
WILD_RSSI_DB = (20, 40)  # too weak or too strong by so much


def simulated(technology: str, seed: int = 0, tags: int = 12) -> Recording:
    """The built-in `lab`, under ideal conditions, with as many walkers as still tags."""
    walkers = {"name": "walker", "count": tags}
    still = {"name": "still", "motion": "static", "count": tags}
    overrides = {"radio.technology": technology, "survey.samples": 10, "duration_s": 20}
    overrides |= {"conditions": "ideal", "tags": [walkers, still]}
    return simulate("lab", seed=seed, overrides=overrides)


def with_wild_values(recording: Recording, seed: int = 0) -> Recording:
    """With a twentieth of the readings of each kind spoilt, in the survey and in the scans."""
    rng = np.random.default_rng(seed)

    def spoil(readings: Readings) -> Readings:
        shape = readings.shape
        errors = {
            RSSI: rng.uniform(*WILD_RSSI_DB, shape) * rng.choice([-1, 1], shape),
            RANGE: rng.uniform(*WILD_RANGE_M, shape),
        }
        spoilt = {
            kind: readings[kind] + np.where(rng.random(shape) < WILD_SHARE, error, 0)
            for kind, error in errors.items()
        }
        return readings.with_values(spoilt)

    tags = [tag._replace(scans=spoil(tag.scans)) for tag in recording.tags]
    return replace(recording, survey=spoil(recording.survey), tags=tags)


def rmse_m(localizer: Localizer, recording: Recording, inputs: tuple[str, ...]) -> float:
    """A scan with no estimate takes the last one or, before the first, the survey's middle."""
    rng = np.random.default_rng(0)
    localizer.fit(recording.site, recording.survey.only(inputs), rng)
    estimates = []
    for tag in recording.tags:
        xy = checked_track(localizer, tag.scans.only(inputs), rng).xy
        xy = np.vstack([recording.survey.node_xy.mean(axis=0), xy])
        last = np.maximum.accumulate(np.where(np.isnan(xy[:, 0]), 0, np.arange(len(xy))))
        estimates.append(xy[last[1:]])
    return float(np.sqrt(((np.vstack(estimates) - recording.true_xy) ** 2).sum(axis=1).mean()))


def usable_inputs(name: str, recording: Recording) -> dict[str, tuple[str, ...]]:
    """Those of `INPUTS` that the localizer reads and the recording holds."""
    usable = set(make_localizer(name).inputs) & set(recording.survey.inputs)
    return {title: inputs for title, inputs in INPUTS.items() if usable.issuperset(inputs)}


def misses(ours_m: dict[str, float], plain_m: dict[str, float]) -> list[str]:
    """Where ours is over a tenth worse than the plain version, or than itself on fewer inputs."""
    found = [f"{title} > plain" for title in ours_m if ours_m[title] > TOLERANCE * plain_m[title]]
    if "both" in ours_m:
        alone = ("rssi", "range")
        found += [f"both > {one}" for one in alone if ours_m["both"] > TOLERANCE * ours_m[one]]
    return found


def recordings(folder: Path | None) -> Iterator[tuple[str, str, Recording]]:
    clean = {technology: simulated(technology) for technology in TECHNOLOGIES}
    if folder:
        clean |= {name: read_recording(folder / name) for name in REAL}
    for site, recording in clean.items():
        yield site, "clean", recording
        yield site, "wild", with_wild_values(recording)


def arrivals_and_azimuths(folder: Path | None) -> Iterator[dict[str, str]]:
    cases = [
        ("uwb-tdoa", simulated("uwb-tdoa"), "arrival"),
        ("ble-aoa", simulated("ble-aoa"), "azimuth"),
    ]
    if folder:
        cases.append(("angles", read_recording(folder / "angles"), "azimuth"))
    for site, recording, kind in cases:
        alone_m = rmse_m(make_localizer("trilateration"), recording, (kind,))
        plain_m = rmse_m(AnglesAndArrivals(), recording, (kind,))
        both_m = rmse_m(make_localizer("trilateration"), recording, (kind, "rssi"))
        yield {
            "site": site,
            "alone": f"{alone_m:.2f} ({plain_m:.2f})",
            "with rssi": f"{both_m:.2f}",
        }


def main(folder: Path | None) -> None:
    rows = []
    for site, values, recording in recordings(folder):
        for name, plain in PLAIN.items():
            usable = usable_inputs(name, recording)
            if not usable:
                continue
            ours_m = {key: rmse_m(make_localizer(name), recording, usable[key]) for key in usable}
            plain_m = {key: rmse_m(plain(), recording, usable[key]) for key in usable}
            cells = {key: f"{ours_m[key]:.2f} ({plain_m[key]:.2f})" for key in usable}
            row = {"localizer": name, "site": site, "values": values} | dict.fromkeys(INPUTS, "")
            rows.append(row | cells | {"misses": ", ".join(misses(ours_m, plain_m))})
    print(TextTable.of(pl.DataFrame(rows).sort("localizer", maintain_order=True)).markdown())
    print(TextTable.of(pl.DataFrame(list(arrivals_and_azimuths(folder)))).markdown())


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else None)
