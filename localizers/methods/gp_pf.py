"""GP-PF: a particle filter on one Gaussian process per anchor, from position to RSSI.

It is the second baseline of the paper below. Here the process has the log-distance law as its prior
mean, which keeps the map sane far from any node, and its covariance by marginal likelihood.

L. Ma, N. Cao, X. Feng, J. Zhang and J. Yan, "Indoor Positioning Algorithm Based on Reconstructed
Observation Model and Particle Filter", ISPRS International Journal of Geo-Information 11(1):71,
2022, doi:10.3390/ijgi11010071.
"""

import numpy as np

from ...sim.base.arrays import Bools, Floats, Ints
from ...sim.recording.places import Places
from ...sim.recording.site import Site
from ...sim.recording.survey import Survey
from ..filtering.random_walk import Likelihood
from ..fitting.columns import Columns
from ..fitting.gaussian_process import Hyperparameters, marginal_likelihood, predict
from ..fitting.pooling import pool_nodes
from ..fitting.trend import fit_trend
from .pf import PF


class GpPF(PF):
    """Particle filter on a Gaussian-process radio map."""

    _pooled: Survey
    _covariance: Hyperparameters

    def tabulate(
        self, site: Site, survey: Survey, cells: Places, rng: np.random.Generator
    ) -> Likelihood:
        """A reading's variance is the process's own, plus the noise between a node's samples."""
        self._pooled = pooled = pool_nodes(survey)
        self._trend = trend = fit_trend(site, pooled, Columns(pooled, self.inputs))
        nodes = trend.columns.nodes
        residuals_db = nodes.mean - trend.predict(pooled.node_places)
        covariance = marginal_likelihood(pooled.node_xy, residuals_db, trend.variance).maximum()
        self._covariance = covariance
        shadowing_db, variance_db2 = predict(pooled.node_xy, residuals_db, covariance, cells.xy)
        mean_dbm = trend.predict(cells) + shadowing_db
        return Likelihood.gaussian(mean_dbm, variance_db2 + nodes.repeat_variance)

    def held_out_residuals(self, site: Site, survey: Survey, train: Bools, rows: Ints) -> Floats:
        """In dB, about a process that is conditioned without them, on the same trend."""
        columns = self._trend.columns
        learnt = self._pooled.take(train)
        means_dbm = learnt.by_node(columns.read(learnt)).mean
        residuals_db = means_dbm - self._trend.predict(learnt.node_places)
        tested = survey.take(rows)
        tested_db = columns.read(tested) - self._trend.predict(tested.places)
        shadowing_db, _ = predict(learnt.node_xy, residuals_db, self._covariance, tested.node_xy)
        return tested_db - shadowing_db[tested.node]
