"""Our particle filter against vectorised NumPy and Stone Soup: 8 anchors, one room, 1,000 scans.

The peers are told the path-loss law. Ours fits it and tabulates it, and the ratios count that time.
"""

from collections.abc import Callable
from datetime import datetime, timedelta
from functools import partial
from typing import NamedTuple

import numpy as np
from sites import best_s

from floorwave.analysis import simulate
from floorwave.localizers import Localizer, make_localizer

SIZE_M = np.array([20.0, 8.0])
SD_DB = 4.0
STEP_M = 1.35
AT_1_M_DBM = -25.0
EXPONENT = 2.2


class Timing(NamedTuple):
    scan_us: float
    rmse_m: float


def expected_dbm(anchors: np.ndarray, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """(anchors, particles): the log-distance law, from squared distances."""
    squares_m2 = (x - anchors[:, :1]) ** 2 + (y - anchors[:, 1:]) ** 2
    return AT_1_M_DBM - 5 * EXPONENT * np.log10(np.maximum(squares_m2, 1))


def numpy_filter(anchors: np.ndarray, scans: np.ndarray, count: int) -> np.ndarray:
    rng = np.random.default_rng(0)
    estimates = np.empty((len(scans), 2))
    x, y = rng.uniform(0, SIZE_M, (count, 2)).T.copy()
    log_weight = np.zeros(count)
    for t, scan in enumerate(scans):
        x = (x + STEP_M * rng.standard_normal(count)).clip(0, SIZE_M[0])
        y = (y + STEP_M * rng.standard_normal(count)).clip(0, SIZE_M[1])
        residual_db = scan[:, None] - expected_dbm(anchors, x, y)
        log_weight -= np.einsum("ap,ap->p", residual_db, residual_db) / (2 * SD_DB**2)
        weight = np.exp(log_weight - log_weight.max())
        weight /= weight.sum()
        estimates[t] = weight @ x, weight @ y
        if 1 / (weight @ weight) < count / 2:
            marks = (np.arange(count) + rng.random()) / count
            chosen = np.searchsorted(np.cumsum(weight), marks).clip(max=count - 1)
            x = x[chosen]
            y = y[chosen]
            log_weight = np.zeros(count)
    return estimates


def stone_soup(anchors: np.ndarray, scans: np.ndarray, count: int) -> np.ndarray:
    from stonesoup.models.measurement.nonlinear import NonLinearGaussianMeasurement
    from stonesoup.models.transition.linear import CombinedLinearGaussianTransitionModel, RandomWalk
    from stonesoup.predictor.particle import ParticlePredictor
    from stonesoup.resampler.particle import ESSResampler
    from stonesoup.types.array import StateVectors
    from stonesoup.types.detection import Detection
    from stonesoup.types.hypothesis import SingleHypothesis
    from stonesoup.types.state import ParticleState
    from stonesoup.updater.particle import ParticleUpdater

    class PathLoss(NonLinearGaussianMeasurement):
        ndim_meas = len(anchors)

        def function(self, state: ParticleState, noise: bool = False, **_: object) -> StateVectors:
            x, y = np.asarray(state.state_vector, float)
            return StateVectors(expected_dbm(anchors, x, y))

    model = PathLoss(ndim_state=2, mapping=(0, 1), noise_covar=SD_DB**2 * np.eye(len(anchors)))
    predictor = ParticlePredictor(
        CombinedLinearGaussianTransitionModel([RandomWalk(STEP_M**2)] * 2)
    )
    updater = ParticleUpdater(model, ESSResampler())
    now = datetime(2000, 1, 1)
    cloud = StateVectors(np.random.default_rng(0).uniform(0, SIZE_M, (count, 2)).T)
    state = ParticleState(cloud, log_weight=np.full(count, -np.log(count)), timestamp=now)
    estimates = []
    for scan in scans:
        now += timedelta(seconds=1)
        detection = Detection(scan, timestamp=now, measurement_model=model)
        state = updater.update(SingleHypothesis(predictor.predict(state, timestamp=now), detection))
        estimates.append(np.asarray(state.mean, float).ravel())
    return np.array(estimates)


def main() -> None:
    open_room = {"floor.walls": [], "floor.doors": [], "radio.dropout.probability": 0}
    one_walk = {"conditions": "ideal", "duration_s": 1000, "tags.walker.count": 1}
    recording = simulate("lab", overrides=open_room | one_walk)
    tag = recording.tags[0]
    readings = tag.scans.rssi_dbm.astype(float)

    def measure(work: Callable[[], np.ndarray]) -> Timing:
        rmse_m = np.sqrt(((work() - tag.true_xy) ** 2).sum(axis=1).mean())
        return Timing(1e6 * best_s(work) / len(tag.scans), rmse_m)

    def fit(name: str, **parameters: int) -> Localizer:
        localizer = make_localizer(name, **parameters)
        localizer.fit(recording.site, recording.survey, np.random.default_rng(0))
        return localizer

    def track(localizer: Localizer) -> np.ndarray:
        return localizer.track(tag.scans, np.random.default_rng(0)).xy

    for count in (300, 5000):
        ours = measure(lambda count=count: track(fit("pf", particles=count)))
        without_fit = measure(partial(track, fit("pf", particles=count)))
        print(
            f"{count} particles, per scan: {ours.scan_us:.1f} µs with the fit and its table, "
            f"{without_fit.scan_us:.1f} µs without (RMSE {ours.rmse_m:.2f} m)"
        )
        for name, peer_filter in {"NumPy": numpy_filter, "Stone Soup": stone_soup}.items():
            peer = measure(partial(peer_filter, recording.site.anchor_xy, readings, count))
            print(
                f"  {name}: {peer.scan_us:.0f} µs, {peer.scan_us / ours.scan_us:.1f}x ours with "
                f"the fit (RMSE {peer.rmse_m:.2f} m)"
            )
    hybrid = measure(partial(track, fit("hybrid-pf")))
    plain = measure(partial(track, fit("pf")))
    print(f"hybrid-pf tracks in {hybrid.scan_us / plain.scan_us:.1f}x the time of pf")


if __name__ == "__main__":
    main()
