"""Simulation against the same channel written with Shapely's STRtree and NumPy.

There are two peers. The fair one asks for all of an anchor's links at once. The other is the
SimPy loop over links that one would write first. Both are given the tags' positions, and skip
the survey and the air, which flatters them. Arguments are durations in seconds.
"""

import json
import math
import sys
from collections.abc import Generator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np
import shapely
import simpy
from sites import best_s, command, hall

from floorwave.analysis import simulate

# The `wifi` preset, among drywall.
POWER_AT_1_M_DBM = -25
DB_PER_DECADE = 22
WALL_DB = 4
SHADOWING_DB = 2.5
RICIAN_K = 10**0.7
SENSITIVITY_DBM = -95
DROPOUT = 0.1
SHADOWING_WAVES = 256
SCATTERERS = 32

LINKS_AT_ONCE = 4096  # the bulk peer's arrays of waves then stay in the processor's cache
LOOP_STRIDE = 30  # the loop is timed on every so-many-th scan, and its time multiplied by this


class PeerAnchor(NamedTuple):
    """An anchor's position, and its waves as (3, waves): radians per metre in x and y, phase."""

    xy: np.ndarray
    shadowing: np.ndarray
    scattering: np.ndarray


def peer_site(scenario: dict[str, Any]) -> tuple[shapely.STRtree, list[PeerAnchor]]:
    """The walls, indexed, and the anchors."""
    rng = np.random.default_rng(0)
    walls = [shapely.LineString(wall["points"]) for wall in scenario["floor"]["walls"]]
    anchors = [
        PeerAnchor(
            np.array(anchor["at"]),
            rng.standard_normal((3, SHADOWING_WAVES), np.float32),
            50 * rng.standard_normal((3, SCATTERERS), np.float32),
        )
        for anchor in scenario["anchors"]
    ]
    return shapely.STRtree(walls), anchors


def power_dbm(anchor: PeerAnchor, xy: np.ndarray, walls: Any) -> Any:
    """The power before noise, at one (2,) place or at (n, 2) places."""
    distance_m = np.linalg.norm(xy - anchor.xy, axis=-1)
    loss_db = DB_PER_DECADE * np.log10(np.maximum(distance_m, 1)) + WALL_DB * walls
    place = np.concatenate([xy, np.ones((*xy.shape[:-1], 1))], axis=-1, dtype=np.float32)
    shadowing = np.cos(place @ anchor.shadowing).sum(axis=-1) * math.sqrt(2 / SHADOWING_WAVES)
    phases = place @ anchor.scattering
    in_phase = math.sqrt(RICIAN_K * SCATTERERS) + np.cos(phases).sum(axis=-1)
    quadrature = np.sin(phases).sum(axis=-1)
    fading = (in_phase**2 + quadrature**2) / ((RICIAN_K + 1) * SCATTERERS)
    return POWER_AT_1_M_DBM - loss_db + SHADOWING_DB * shadowing + 10 * np.log10(fading)


def in_bulk(scenario: dict[str, Any], paths: list[np.ndarray]) -> np.ndarray:
    """(scans, anchors): every reading, with one query of the tree for thousands of links."""
    tree, anchors = peer_site(scenario)
    rng = np.random.default_rng(0)
    places = np.concatenate(paths)
    rssi_dbm = rng.standard_normal((len(places), len(anchors)))
    for start in range(0, len(places), LINKS_AT_ONCE):
        rows = slice(start, start + LINKS_AT_ONCE)
        xy = places[rows]
        for column, anchor in enumerate(anchors):
            lines = shapely.linestrings(np.stack(np.broadcast_arrays(anchor.xy, xy), axis=1))
            line, _ = tree.query(lines, "intersects")
            rssi_dbm[rows, column] += power_dbm(anchor, xy, np.bincount(line, minlength=len(xy)))
    heard = (rssi_dbm > SENSITIVITY_DBM) & (rng.random(rssi_dbm.shape) > DROPOUT)
    return np.where(heard, rssi_dbm.round(), np.nan)


def link_by_link(scenario: dict[str, Any], paths: list[np.ndarray]) -> list[tuple]:
    """The time, anchor and RSSI of every reading, with one query of the tree for each link."""
    tree, anchors = peer_site(scenario)
    rng = np.random.default_rng(0)
    env = simpy.Environment()
    log = []

    def tag(path: np.ndarray) -> Generator[simpy.Event, None, None]:
        for xy in path:
            yield env.timeout(1)
            for number, anchor in enumerate(anchors):
                walls = len(tree.query(shapely.linestrings([anchor.xy, xy]), "intersects"))
                rssi_dbm = power_dbm(anchor, xy, walls) + rng.standard_normal()
                if rssi_dbm > SENSITIVITY_DBM and rng.random() > DROPOUT:
                    log.append((env.now, number, round(rssi_dbm)))

    for path in paths:
        env.process(tag(path))
    env.run()
    return log


def compare(duration_s: float) -> None:
    """Prints the times of both peers, of `simulate` in Python, and of the command."""
    scenario = hall(walls=200, anchors=16, tags=50, duration_s=duration_s)
    scenario["conditions"] = "ideal"  # the channel that the peers have
    paths = [tag.true_xy for tag in simulate(scenario).tags]
    some_scans = [path[::LOOP_STRIDE] for path in paths]
    bulk_s = best_s(partial(in_bulk, scenario, paths), 2)
    loop_s = LOOP_STRIDE * best_s(partial(link_by_link, scenario, some_scans), 2)
    python_s = best_s(partial(simulate, scenario))
    with TemporaryDirectory() as folder:
        Path(folder, "hall.yaml").write_text(json.dumps(scenario))
        command_s = min(command("simulate", "hall.yaml", folder=folder)[0] for _ in range(3))
    print(
        f"simulate 200 walls, 16 anchors, 50 tags, {duration_s} s: bulk peer {bulk_s:.1f} s; "
        f"Python {python_s:.2f} s ({bulk_s / python_s:.0f}x); command {command_s:.2f} s "
        f"({bulk_s / command_s:.1f}x); a loop over links would take {loop_s:.0f} s"
    )


if __name__ == "__main__":
    for seconds in sys.argv[1:] or [600]:
        compare(duration_s=int(seconds))
