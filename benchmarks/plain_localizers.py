"""Textbook versions of the baselines, from SciPy, scikit-learn and NumPy alone.

They share no code with ours, and are what a reader would write in an afternoon.
"""

import warnings
from collections.abc import Callable

import numpy as np
from scipy.optimize import least_squares
from scipy.spatial import KDTree
from sklearn.ensemble import RandomForestRegressor
from sklearn.exceptions import ConvergenceWarning
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import ConstantKernel, Matern, WhiteKernel
from sklearn.kernel_ridge import KernelRidge
from sklearn.model_selection import GroupKFold, cross_val_predict
from sklearn.neighbors import KNeighborsRegressor

from floorwave.localizers import Scans, Site, Survey

RANGE_WEIGHT = 21.0
DB_PER_M = 4.0
DEGREES_PER_M = 10.0
MARGIN_M = 1.0  # without a plan, the search reaches this far beyond the nodes
PARTICLES = 300
MAP_CELL_M = 0.25
KERNEL_ROWS = 1000


def bounds(site: Site, survey: Survey) -> np.ndarray:
    """The low and the high corner of the search."""
    if site.floor:
        return np.reshape(site.floor.outline.bounds, (2, 2))
    return np.array([survey.xy.min(axis=0) - MARGIN_M, survey.xy.max(axis=0) + MARGIN_M])


def table(readings: Survey | Scans) -> np.ndarray:
    """RSSI and then ranges, both on a scale of metres."""
    return np.hstack([readings.rssi_dbm / DB_PER_M, readings.range_m]).astype(float)


def neighbours(k: int) -> KNeighborsRegressor:
    return KNeighborsRegressor(k, weights="distance", metric="nan_euclidean")


class Laws:
    """Each anchor's position, log-distance law, and offset and scale of its ranges."""

    def __init__(self, site: Site, survey: Survey) -> None:
        self.anchor_xy = site.anchor_xy.copy()
        self.height_m = np.nan_to_num(site.anchor_height_m, nan=survey.height_m + 1)
        anchors = len(site.anchors)
        self.path_loss = np.full((anchors, 2), np.nan)
        self.sd_db = np.full(anchors, np.nan)
        self.range_line = np.tile([1.0, 0.0], (anchors, 1))
        self.survey = survey
        rssi_dbm = survey.by_node(survey.rssi_dbm).mean
        range_m = survey.by_node(survey.range_m).mean
        for a in range(anchors):
            has_range = ~np.isnan(range_m[:, a])
            has_rssi = ~np.isnan(rssi_dbm[:, a])
            if np.isnan(self.anchor_xy[a, 0]) and has_range.any():
                self.range_line[a] = self.locate_anchor(a, range_m[:, a], lambda d: d, 1)
            elif np.isnan(self.anchor_xy[a, 0]) and has_rssi.any():
                self.locate_anchor(a, rssi_dbm[:, a], np.log10, -22)
            if has_rssi.sum() > 2:
                heard = ~np.isnan(survey.rssi_dbm[:, a])
                decades = np.log10(self.distance_m(survey.xy[heard], survey.height_m)[:, a])
                heard_dbm = survey.rssi_dbm[heard, a]
                self.path_loss[a] = np.polyfit(decades, heard_dbm, 1)
                self.sd_db[a] = np.std(heard_dbm - np.polyval(self.path_loss[a], decades))

    def locate_anchor(
        self, a: int, means: np.ndarray, regressor: Callable, slope: float
    ) -> np.ndarray:
        """Stores the anchor's position, and returns its line's slope and intercept."""
        heard = ~np.isnan(means)
        nodes = self.survey.node_xy[heard]
        rise_m = self.height_m[a] - self.survey.height_m

        def residuals(p: np.ndarray) -> np.ndarray:
            slant_m = np.sqrt(((nodes - p[:2]) ** 2).sum(axis=1) + rise_m**2)
            return p[2] * regressor(slant_m) + p[3] - means[heard]

        nearest = np.argmin(means[heard] / slope)
        low = [*nodes.min(axis=0) - 5, -np.inf, -np.inf]
        high = [*nodes.max(axis=0) + 5, np.inf, np.inf]
        start = [*nodes[nearest], slope, means[heard][nearest]]
        fit = least_squares(residuals, start, bounds=(low, high), loss="soft_l1")
        self.anchor_xy[a] = fit.x[:2]
        return fit.x[2:]

    def distance_m(self, xy: np.ndarray, height_m: float) -> np.ndarray:
        squares_m2 = ((xy[..., None, :] - self.anchor_xy) ** 2).sum(axis=-1)
        return np.sqrt(squares_m2 + (self.height_m - height_m) ** 2 + 1e-6)

    def expected_dbm(self, xy: np.ndarray) -> np.ndarray:
        slope, intercept = self.path_loss.T
        return intercept + slope * np.log10(self.distance_m(xy, self.survey.height_m))


class LeastSquares:
    """SciPy's bounded least squares with its soft L1 loss, on ranges and distances from RSSI."""

    def fit(self, site: Site, survey: Survey, rng: np.random.Generator) -> None:
        self.laws = Laws(site, survey)
        self.bounds = bounds(site, survey)

    def track(self, scans: Scans, rng: np.random.Generator) -> np.ndarray:
        slope, intercept = self.laws.path_loss.T
        scale, offset_m = self.laws.range_line.T
        from_rssi_m = 10 ** ((scans.rssi_dbm - intercept) / slope).clip(-1, 4)
        measured_m = np.stack([from_rssi_m, (scans.range_m - offset_m) / scale], axis=1)
        weight = np.array([[RANGE_WEIGHT**-0.5], [1.0]])

        def residuals(xy: np.ndarray, scan_m: np.ndarray) -> np.ndarray:
            errors_m = self.laws.distance_m(xy, scans.height_m) - scan_m
            return np.nan_to_num(weight * errors_m).ravel()

        xy = np.full((len(scans), 2), np.nan)
        start = self.bounds.mean(axis=0)
        for s in np.flatnonzero(scans.heard.sum(axis=1) >= 3):
            options = {"bounds": self.bounds, "loss": "soft_l1", "xtol": 1e-4, "ftol": 1e-5}
            xy[s] = least_squares(residuals, start, args=(measured_m[s],), **options).x
        return xy


class AnglesAndArrivals:
    """The same solver on azimuths and on arrivals less their mean, from the anchors as given."""

    def fit(self, site: Site, survey: Survey, rng: np.random.Generator) -> None:
        self.site = site
        self.bounds = bounds(site, survey)

    def track(self, scans: Scans, rng: np.random.Generator) -> np.ndarray:
        rise_m = self.site.anchor_height_m - scans.height_m

        def residuals(xy: np.ndarray, arrival_m: np.ndarray, azimuth_deg: np.ndarray) -> np.ndarray:
            dx, dy = (xy - self.site.anchor_xy).T
            late_m = (arrival_m - np.sqrt(dx**2 + dy**2 + rise_m**2))[~np.isnan(arrival_m)]
            off_deg = (np.degrees(np.arctan2(dy, dx)) - azimuth_deg + 180) % 360 - 180
            centred_m = late_m - late_m.sum() / max(len(late_m), 1)
            return np.concatenate([centred_m, np.nan_to_num(off_deg) / DEGREES_PER_M])

        xy = np.full((len(scans), 2), np.nan)
        enough = (scans.heard_per_scan("arrival") >= 3) | (scans.heard_per_scan("azimuth") >= 2)
        for s in np.flatnonzero(enough):
            scan = (scans["arrival"][s], scans["azimuth"][s])
            options = {"bounds": self.bounds, "loss": "soft_l1", "xtol": 1e-4, "ftol": 1e-5}
            xy[s] = least_squares(residuals, self.bounds.mean(axis=0), args=scan, **options).x
        return xy


class Fingerprints:
    """A scikit-learn regressor that takes NaN for an unheard anchor."""

    def learn(self, model: object, survey: Survey, on_node_means: bool) -> None:
        rows = table(survey)
        self.used = ~np.isnan(rows).all(axis=0)
        rows = rows[:, self.used]
        if on_node_means:
            self.model = model.fit(survey.by_node(rows).mean, survey.node_xy)
        else:
            some = survey.first_rows(12)
            self.model = model.fit(rows[some], survey.xy[some])

    def track(self, scans: Scans, rng: np.random.Generator) -> np.ndarray:
        rows = table(scans)[:, self.used]
        heard = ~np.isnan(rows).all(axis=1)
        xy = np.full((len(scans), 2), np.nan)
        if heard.any():
            xy[heard] = self.model.predict(rows[heard])
        return xy


class Neighbours(Fingerprints):
    """Five nearest nodes, weighted by inverse distance."""

    def fit(self, site: Site, survey: Survey, rng: np.random.Generator) -> None:
        self.learn(neighbours(5), survey, on_node_means=True)


class Forest(Fingerprints):
    """A random forest of the default size."""

    def fit(self, site: Site, survey: Survey, rng: np.random.Generator) -> None:
        self.learn(RandomForestRegressor(random_state=0), survey, on_node_means=False)


class NearestAndLeastSquares(Fingerprints):
    """FPL's outline: the nearest node and least squares, each weighted by 1 / its error."""

    def fit(self, site: Site, survey: Survey, rng: np.random.Generator) -> None:
        self.lateration = LeastSquares()
        self.lateration.fit(site, survey, rng)
        held_out = survey.node % 3 == 0
        self.learn(neighbours(1), survey.take(~held_out), on_node_means=True)
        tested = survey.take(rng.permutation(np.flatnonzero(held_out))[:60])
        halves = self.halves(Scans(tested.by_kind, np.arange(len(tested))), rng)
        self.weight = 1 / np.nanmean(np.linalg.norm(halves - tested.xy, axis=2), axis=1)
        self.learn(neighbours(1), survey, on_node_means=True)

    def halves(self, scans: Scans, rng: np.random.Generator) -> np.ndarray:
        return np.array([super().track(scans, rng), self.lateration.track(scans, rng)])

    def track(self, scans: Scans, rng: np.random.Generator) -> np.ndarray:
        halves = self.halves(scans, rng)
        both = np.average(halves, axis=0, weights=self.weight)
        return np.where(np.isnan(both), halves[0], both)


class PathLossFilter:
    """A bootstrap filter with a random walk, and a Gaussian about the log-distance law."""

    def fit(self, site: Site, survey: Survey, rng: np.random.Generator) -> None:
        self.laws = Laws(site, survey)
        self.bounds = bounds(site, survey)

    def observe(self, scans: Scans) -> np.ndarray:
        return scans.rssi_dbm

    def expect(self, xy: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The mean and the standard deviation of what is observed at each of `xy`."""
        return self.laws.expected_dbm(xy), self.laws.sd_db

    def track(self, scans: Scans, rng: np.random.Generator) -> np.ndarray:
        cloud = rng.uniform(*self.bounds, (10 * PARTICLES, 2))
        log_weight = np.zeros(len(cloud))
        steps_m = np.maximum(1.5 * scans.speed_mps * np.diff(scans.t_s, prepend=scans.t_s[0]), 0.1)
        xy = np.empty((len(scans), 2))
        for t, observed in enumerate(self.observe(scans)):
            cloud = rng.normal(cloud, steps_m[t]).clip(*self.bounds)
            mean, sd = self.expect(cloud)
            log_weight -= np.nansum(((observed - mean) / sd) ** 2 / 2 + np.log(sd), axis=1)
            weight = np.exp(log_weight - log_weight.max())
            weight /= weight.sum()
            xy[t] = weight @ cloud
            if 1 / (weight @ weight) < len(cloud) / 2:
                marks = (np.arange(PARTICLES) + rng.random()) / PARTICLES
                cloud = cloud[np.searchsorted(weight.cumsum(), marks).clip(max=len(cloud) - 1)]
                log_weight = np.zeros(PARTICLES)
        return xy


class GaussianProcessFilter(PathLossFilter):
    """The same on scikit-learn's Gaussian process per anchor, tabulated on a grid."""

    def fit(self, site: Site, survey: Survey, rng: np.random.Generator) -> None:
        self.bounds = bounds(site, survey)
        axes = [np.arange(low, high, MAP_CELL_M) for low, high in self.bounds.T]
        cells = np.stack(np.meshgrid(*axes), axis=-1).reshape(-1, 2)
        self.cells = KDTree(cells)
        self.mean, self.sd = np.full((2, len(cells), len(site.anchors)), np.nan)
        nodes = survey.by_node(survey.rssi_dbm)
        kernel = ConstantKernel() * Matern(10.0, nu=1.5) + WhiteKernel(0.2)
        for a in np.flatnonzero(nodes.readings.any(axis=0)):
            heard = nodes.readings[:, a] > 0
            process = GaussianProcessRegressor(kernel, normalize_y=True)
            with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
                process.fit(survey.node_xy[heard], nodes.mean[heard, a])
            self.mean[:, a], sd = process.predict(cells, return_std=True)
            self.sd[:, a] = np.sqrt(sd**2 + nodes.repeat_variance[a])

    def expect(self, xy: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        _, cell = self.cells.query(xy)
        return self.mean[cell], self.sd[cell]


class KernelRidgeFilter(PathLossFilter):
    """The same on the position from kernel ridge regression. Unheard reads 1, as published."""

    def fit(self, site: Site, survey: Survey, rng: np.random.Generator) -> None:
        self.bounds = bounds(site, survey)
        survey = survey.take(rng.permutation(len(survey))[:KERNEL_ROWS])
        rows = np.nan_to_num(survey.rssi_dbm.astype(float), nan=1)
        self.centre = survey.xy.mean(axis=0)
        targets = survey.xy - self.centre
        gammas = np.array([0.03, 0.125, 0.5, 2]) / rows.var(axis=0).sum()
        models = [KernelRidge(alpha=0.1, kernel="rbf", gamma=gamma) for gamma in gammas]
        folds = {"cv": GroupKFold(3), "groups": survey.node}
        errors_m = [cross_val_predict(model, rows, targets, **folds) - targets for model in models]
        best = np.argmin(np.square(errors_m).mean(axis=(1, 2)))
        self.model = models[best].fit(rows, targets)
        self.sd_m = errors_m[best].std(axis=0)

    def observe(self, scans: Scans) -> np.ndarray:
        xy = self.model.predict(np.nan_to_num(scans.rssi_dbm, nan=1)) + self.centre
        return np.where(scans.heard.any(axis=1)[:, None], xy, np.nan)

    def expect(self, xy: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return xy, self.sd_m


PLAIN = {
    "wknn": Neighbours,
    "trilateration": LeastSquares,
    "fpl": NearestAndLeastSquares,
    "rf-fpl": Forest,
    "pso-rf-fpl": Forest,
    "pf": PathLossFilter,
    "gp-pf": GaussianProcessFilter,
    "kelm-pf": KernelRidgeFilter,
}
"""For each of our baselines, the plain version that it is held against."""
