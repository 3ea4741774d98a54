"""Simulation against a plain SimPy loop that asks a Shapely STRtree for each link."""

import json
import math
import random
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import shapely
import simpy
from sites import best_s, command, hall

from floorwave.analysis import simulate


def plain_loop(scenario: dict[str, Any], paths: list[np.ndarray]) -> int:
    """The same channel, link by link. Its tags' positions are given, which flatters it."""
    tree = shapely.STRtree([shapely.LineString(w["points"]) for w in scenario["floor"]["walls"]])
    rng, env, log = np.random.default_rng(0), simpy.Environment(), []
    anchors = [
        (*anchor["at"], rng.normal(size=(256, 3)), 50 * rng.normal(size=(32, 3)))
        for anchor in scenario["anchors"]
    ]

    def tag(path: list[list[float]]) -> Iterator[simpy.Event]:
        for x, y in path:
            yield env.timeout(1)
            place = np.array([x, y, 1.0])
            for number, (ax, ay, shadow, scatter) in enumerate(anchors):
                walls = len(tree.query(shapely.linestrings([[ax, ay], [x, y]]), "intersects"))
                rssi = -25 - 22 * math.log10(max(math.hypot(x - ax, y - ay), 1)) - 4 * walls
                rssi += 0.22 * np.cos(shadow @ place).sum() + random.gauss(0, 1)
                rssi += 20 * math.log10(abs(0.91 + 0.07 * np.exp(1j * (scatter @ place)).sum()))
                if rssi > -95 and random.random() > 0.1:
                    log.append((env.now, number, round(rssi)))

    for path in paths:
        env.process(tag(path.tolist()))
    env.run()
    return len(log)


def main() -> None:
    for duration_s in (600, 3600):
        scenario = hall(walls=200, anchors=16, tags=50, duration_s=duration_s)
        paths = [tag.true_xy[::30] for tag in simulate(scenario).tags]
        peer_s = 30 * best_s(lambda s=scenario, p=paths: plain_loop(s, p), 2)  # every 30th scan
        python_s = best_s(lambda s=scenario: simulate(s))
        with TemporaryDirectory() as folder:
            Path(folder, "hall.yaml").write_text(json.dumps(scenario))
            command_s = min(command("simulate", "hall.yaml", folder=folder)[0] for _ in range(3))
        print(
            f"simulate 200 walls, 16 anchors, 50 tags, {duration_s} s: peer {peer_s:.1f} s; Python "
            f"{python_s:.2f} s ({peer_s / python_s:.0f}x); command {command_s:.2f} s "
            f"({peer_s / command_s:.0f}x)"
        )


if __name__ == "__main__":
    main()
