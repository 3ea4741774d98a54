"""A tag that moves: a particle filter and, from its particles' ancestors, a fixed-lag smoother."""

import numpy as np

from ...sim.jit import kernel
from ...sim.settings import Floats
from ..parts.cloud import LOST, SCOUTS, doubt_after, estimate, normalise, scatter, systematic
from .gait import DRAWS, GAIN, PACE, STOOD, VALUES, Gait, take_aim, walk
from .ground import Ground
from .likelihood import Observation, Places, Trust, anywhere, score
from .radio_map import RadioMap

_FADE_M = 0.05  # multipath changes within this
_GAIN_DRIFT = 0.003  # of the gain's first variance, per scan
_FORGOTTEN_M = 40.0  # after walking this far unheard, a tag could be anywhere
_CHECK_EVERY = 3  # scans between looks elsewhere, while all seems well


@kernel
def follow(
    radio: RadioMap,
    trust: Trust,
    ground: Ground,
    gait: Gait,
    scans: Floats,
    t_s: Floats,
    speed_mps: float,
    count: int,
    lag: int,
    rng: np.random.Generator,
) -> Floats:
    """Rows of x, y and the 95 % radius. Each uses `lag` later scans or more, if there are any."""
    found, columns, centres = np.full((len(scans), 3), np.nan), scans.shape[1], ground.centres
    # The last clouds and their parents, in a ring.
    ring = 2 * lag + 2
    clouds, parents = np.zeros((ring, count, VALUES)), np.zeros((ring, count), np.int32)
    cell, cell_before = np.zeros(count, np.uint32), np.zeros(count, np.uint32)
    stood, gain_db = np.empty(count, np.float32), np.empty(count, np.float32)
    weight, placed = np.full(count, 1 / count), np.empty(count, np.int32)
    every_cell = np.arange(len(centres)).astype(np.uint32)
    scouts = every_cell[:: 4 * len(centres) // SCOUTS + 1].copy()
    widest = max(count, len(centres))
    work, fit = np.empty((2 * columns + 3, widest), np.float32), np.empty(widest, np.float32)
    draws = np.empty((2, DRAWS + 32))
    for k in range(DRAWS + 32):
        draws[0, k], draws[1, k] = rng.standard_normal(), rng.random()
    unknown, recall = np.full(columns, np.nan), np.zeros((2, columns))
    heard_weight, silent_weight, news = np.empty(columns), np.empty(columns), np.ones(columns)
    total = radio.smooth + radio.nugget + radio.noise
    gain_variance, doubt, settled, started, heard_s = trust.gain_db2, 0.0, 0, False, 0.0

    for t in range(len(scans)):
        scan, cloud, parent = scans[t], clouds[t % ring], parents[t % ring]
        heard, same, log_odds = 0, 0, 0.0
        step_m = speed_mps * (t_s[t] - t_s[max(t - 1, 0)])
        for j in range(columns):
            is_heard = scan[j] == scan[j]
            heard, same = heard + is_heard, same + (t > 0 and scan[j] == scans[t - 1, j])
            # Silence counts while it is news, so an anchor that is down soon stops counting.
            heard_weight[j], silent_weight[j] = is_heard, news[j] * (not is_heard)
            news[j] = 1.0 if is_heard else 0.6 * news[j]
            kept = radio.smooth[j] * np.exp(-step_m / radio.length_m[j]) + radio.nugget[j] * np.exp(
                -step_m / _FADE_M
            )
            recall[0, j] = trust.memory * kept / total[j]
            recall[1, j] = trust.memory * (1 - radio.noise[j] / total[j])
            if is_heard and t > 0 and scans[t - 1, j] == scans[t - 1, j]:
                change = (scan[j] - scans[t - 1, j]) ** 2 / (4 * total[j])
                moved, still = 1 - recall[0, j], 1 - recall[1, j]
                log_odds += 0.5 * np.log(moved / still) - 3 * np.log(
                    (1 + change / still / 3) / (1 + change / moved / 3)
                )
        fresh = heard > same or (heard and heard < 4)  # a phone may repeat stale results
        alone = Observation(scan, radio.noise, unknown, recall, heard_weight, silent_weight)

        if started:
            systematic(weight, rng.random(), parent)
            earlier = clouds[(t - 1) % ring]
            for p in range(count):
                for k in range(VALUES):
                    cloud[p, k] = earlier[parent[p], k]
                cell_before[p], weight[p] = cell[parent[p]], 1 / count
            cell[:] = cell_before
            order = int(rng.random() * DRAWS), 2 * int(rng.random() * DRAWS / 2) + 1
            walk(
                ground,
                gait,
                cloud,
                cell,
                weight,
                t_s[t] - t_s[t - 1],
                speed_mps,
                np.exp(min(log_odds * fresh, 20.0)),
                draws,
                order,
            )
            fit[:count] = 0
            if fresh:
                for p in range(count):
                    stood[p], gain_db[p] = cloud[p, STOOD], cloud[p, GAIN]
                seen = Observation(
                    scan, radio.noise, scans[t - 1], recall, heard_weight, silent_weight
                )
                places = Places(cell, cell_before, stood, gain_db)
                gain_variance = _GAIN_DRIFT * trust.gain_db2 + score(
                    radio, trust, seen, places, gain_variance, work, fit
                )
                for p in range(count):
                    cloud[p, GAIN] = gain_db[p]
            normalise(weight, fit[:count])
            if fresh and (doubt > 0 or t % _CHECK_EVERY == 0):
                few = np.empty(32, np.int32)
                systematic(weight, 0.5, few)
                rivals = np.concatenate((cell[few], scouts))
                score(
                    radio,
                    trust,
                    alone,
                    anywhere(rivals, gain_db[few].mean()),
                    gain_variance,
                    work,
                    fit,
                )
                here = normalise(np.full(len(few), 1 / len(few)), fit[: len(few)])
                elsewhere = normalise(
                    np.full(len(scouts), 1 / len(scouts)), fit[len(few) : len(rivals)]
                )
                doubt = doubt_after(doubt, elsewhere - here)

        if heard and (not started or doubt > LOST or speed_mps * (t_s[t] - heard_s) > _FORGOTTEN_M):
            if started:  # what went before is settled from the cloud before
                _settle(clouds, parents, _handed_back(parent, weight), t - 1, settled, t, found)
            places = anywhere(every_cell, 0.0)
            gain_variance = score(radio, trust, alone, places, trust.gain_db2, work, fit)
            scatter(fit[: len(centres)], centres, ground.lattice.cell_m, cloud, placed, weight, rng)
            for p in range(count):
                cell[p], cloud[p, GAIN], cloud[p, STOOD] = placed[p], places.gain_db[placed[p]], 0
                cloud[p, PACE] = 1 + gait.pace_spread * rng.standard_normal()
                take_aim(ground, cloud, p, cell[p], rng.random(), 0.0, 0.0)
            started, doubt, settled = True, 0.0, t
        heard_s = t_s[t] if heard else heard_s
        until = t + 1 if t == len(scans) - 1 else t + 1 - lag
        if started and (until - settled > lag or t == len(scans) - 1):
            _settle(clouds, parents, weight, t, settled, until, found)
            settled = until
    return found


@kernel
def _settle(
    clouds: Floats,
    parents: np.ndarray,
    weight: Floats,
    now: int,
    first: int,
    until: int,
    found: Floats,
) -> None:
    """Estimates the scans from `first` up to `until`, by handing the weights back to ancestors."""
    for t in range(now, first - 1, -1):
        if t < until:
            estimate(clouds[t % len(clouds)], weight, found[t])
        if t > first:
            weight = _handed_back(parents[t % len(clouds)], weight)


@kernel
def _handed_back(parent: np.ndarray, weight: Floats) -> Floats:
    total = np.zeros(len(weight))
    for p in range(len(weight)):
        total[parent[p]] += weight[p]
    return total
