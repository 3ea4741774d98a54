"""Every command's time and memory, small and large.

uv run python benchmarks/commands.py [--large] [UJI_FOLDER]

Without --large, it times only the jobs that take seconds.
"""

import json
import os
import shutil
from argparse import ArgumentParser
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

from sites import command, hall

from floorwave import analysis


def main(folder: Path, large: bool, uji: Path | None) -> None:
    def show(words: str, *more: object, label: str = "") -> float:
        seconds, megabytes = command(*words.split(), *more, folder=folder)
        print(f"| `{words}` {label} | {seconds:.1f} | {megabytes:.0f} |", flush=True)
        return seconds

    scenarios = {
        "large": hall(200, 16, 50, 3600) | {"survey": {"spacing_m": 1, "samples": 20}},
        "huge": hall(2000, 50, 1000, 3600),
        "huge-lora": hall(2000, 50, 1000, 3600) | {"radio": {"technology": "lora-868"}},
        "tiny": hall(1, 3, 1, 3, (6, 6))
        | {"survey": {"spacing_m": 3, "samples": 1}, "localizers": ["wknn"]},
    }
    for name, scenario in scenarios.items():
        (folder / f"{name}.yaml").write_text(json.dumps(scenario))

    print("| command | s | MB |\n|---|--:|--:|")
    os.environ["NUMBA_CACHE_DIR"] = str(folder / "kernels")
    show("run lab", label="(first ever)")
    for words in ("--help", "list", "check lab", "simulate lab", "run lab", "evaluate results/lab"):
        show(words)
    for words in ("calibrate results/lab", "run office", "sweep tiny.yaml --seeds 1000"):
        show(words)
    if not large:
        return
    for words in ("run warehouse", "run large.yaml"):
        show(words)
    show("run office --set radio.multipath.model=rays --localizers gp-pf")
    for words in ("check huge.yaml", "simulate huge.yaml", "simulate huge-lora.yaml --out lora"):
        show(words)
    for written in ("results/huge-recording", "lora"):
        shutil.rmtree(folder / written)
    show("calibrate results/large --out large-twin.yaml")
    show("place lab --anchors 8")
    one_s = show("study density --workers 1 --out one")
    print(f"two workers: {one_s / show('study density --workers 2 --out two'):.2f}x one")
    show("sweep tiny.yaml --seeds 10000 --out many")
    if uji:
        tables = "--survey", uji / "trainingData.csv.gz", "--test", uji / "validationData.csv"
        columns = "--x LONGITUDE --y LATITUDE --rssi WAP* --missing 100"
        columns += " --where BUILDINGID=2 --where FLOOR=3"
        show("import --out uji", *tables, *columns.split(), label="(one floor)")
        show("evaluate uji")
        show("calibrate uji --out uji.yaml")

    times_s = []
    for out in (None, None, folder / "python"):
        started_s = perf_counter()
        analysis.run(scenarios["large"] if times_s else "lab", out)
        times_s.append(perf_counter() - started_s)
    print(
        f"large run in Python: {times_s[1]:.1f} s; "
        f"drawing and writing add {times_s[2] - times_s[1]:.1f} s"
    )


if __name__ == "__main__":
    parser = ArgumentParser()
    parser.add_argument("--large", action="store_true")
    parser.add_argument("uji", nargs="?", type=lambda name: Path(name).resolve())
    with TemporaryDirectory() as scratch:
        main(Path(scratch), **vars(parser.parse_args()))
