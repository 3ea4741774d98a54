"""The image method against DiffeRT2d under hand-written jit and vmap: 20 opaque walls.

DiffeRT2d only finds the paths here. Ours also weighs them and sums them over the band.
"""

from collections.abc import Callable
from itertools import permutations
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from differt2d.geometry import ImagePath, Wall
from sites import best_s, hall

from floorwave.scenarios import load_scenario
from floorwave.sim.base.threads import in_threads
from floorwave.sim.channel.rays.tracer import Tracer
from floorwave.sim.recording.places import Places

TIMINGS = 5
HEIGHT_M = 1.0
PEER_RECEIVERS = {1: 20_000, 2: 1000}
"""By order. DiffeRT2d tries every sequence of walls, so it is timed on fewer receivers."""


def differt_counter(ends: np.ndarray, source: np.ndarray, order: int) -> Callable:
    """A compiled function that counts the valid paths of one order to each receiver."""
    walls = jnp.asarray(ends)
    candidates = jnp.asarray(list(permutations(range(len(ends)), order)), int)

    def valid(receiver: jax.Array, candidate: jax.Array) -> jax.Array:
        mirrors = [Wall(xys=walls[candidate[k]]) for k in range(order)]
        path = ImagePath.from_tx_objects_rx(jnp.asarray(source), mirrors, receiver)
        return path.is_valid([Wall(xys=wall) for wall in walls], candidate, mirrors, approx=False)

    return jax.jit(jax.vmap(lambda r: jax.vmap(valid, (None, 0))(r, candidates).sum()))


def tracer_of(data: dict[str, Any], order: int) -> Tracer:
    """Ours, leaving out no path for being weak."""
    multipath = {"model": "rays", "order": order, "dynamic_range_db": 140}
    scenario = load_scenario(data, {"conditions": "ideal", "radio.multipath": multipath})
    return Tracer(scenario.geometry.floors[0].faces(), scenario.radio)


def count_paths(tracer: Tracer, sources: np.ndarray, receivers: np.ndarray) -> float:
    """Both tracers use every core: JAX within a call, and floorwave with an anchor per thread."""

    def from_source(xy: np.ndarray) -> float:
        return tracer.trace(Places(xy, HEIGHT_M), Places(receivers, HEIGHT_M)).paths.sum()

    return sum(in_threads(from_source, list(sources)))


def compare(data: dict[str, Any], sources: np.ndarray, receivers: np.ndarray, order: int) -> None:
    """Prints both tracers' speeds, and how many paths of this order each finds."""
    tracer = tracer_of(data, order)
    ours_s = best_s(lambda: count_paths(tracer, sources, receivers), TIMINGS)
    our_links_per_s = len(sources) * len(receivers) / ours_s

    ends = np.array([wall["points"] for wall in data["floor"]["walls"]])
    counters = [differt_counter(ends, source, order) for source in sources]
    shared = receivers[: PEER_RECEIVERS[order]]
    peer_s = sum(
        best_s(lambda count=count: count(shared).block_until_ready(), TIMINGS) for count in counters
    )
    peer_links_per_s = len(sources) * len(shared) / peer_s

    lower_orders = count_paths(tracer_of(data, order - 1), sources, shared)
    our_paths = count_paths(tracer, sources, shared) - lower_orders
    peer_paths = sum(int(count(shared).sum()) for count in counters)
    print(
        f"rays, order {order}: {our_links_per_s / 1e3:,.0f} k links/s, DiffeRT2d "
        f"{peer_links_per_s / 1e3:,.0f} k ({our_links_per_s / peer_links_per_s:.1f}x); "
        f"paths of this order: {our_paths:,.0f} and {peer_paths:,}"
    )


def main() -> None:
    """Compares the tracers at one reflection and at two."""
    data = hall(walls=20)
    data["floor"]["outline_material"] = None
    for wall in data["floor"]["walls"]:
        wall |= {"material": "metal", "loss_db": 1000}
    size_m = data["floor"]["outline"][2]
    rng = np.random.default_rng(1)
    sources = rng.uniform(0, size_m, (6, 2))
    receivers = rng.uniform(0, size_m, (50_000, 2))
    for order in PEER_RECEIVERS:
        compare(data, sources, receivers, order)


if __name__ == "__main__":
    main()
