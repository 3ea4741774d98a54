"""What a survey shows of the receiver: its step, noise, sensitivity and lost readings."""

from typing import NamedTuple

import numpy as np

from ...sim.data.recording import NodeStatistics, Survey
from ...sim.settings import Floats

_USUAL_NOISE_DB = 1.0
_FADING_OUT = 0.15  # how much more the weakest nodes must lose than the others


class Receiver(NamedTuple):
    step_db: float
    noise_db: float
    sensitivity_dbm: float | None
    """None if no reading was near it."""
    dropout: float

    def uncensored(self, nodes: NodeStatistics, samples: Floats) -> Floats:
        """Node means, less the bias of having lost their weakest readings."""
        from scipy.special import ndtr

        if self.sensitivity_dbm is None:
            return nodes.mean
        noise_db, level = max(self.noise_db, 0.1), nodes.mean
        for _ in range(10):  # the lost readings, at their expected values
            z = np.clip((self.sensitivity_dbm - level) / noise_db, -8, 8)
            lost_dbm = level - noise_db * np.exp(-(z**2) / 2) / np.sqrt(2 * np.pi) / ndtr(z)
            lost = (
                (samples[:, None] - nodes.count)
                * ndtr(z)
                / (ndtr(z) + self.dropout * ndtr(-z) + 1e-9)
            )
            level = (nodes.count * nodes.mean + lost * lost_dbm) / (nodes.count + lost)
        return level


def fit_receiver(survey: Survey) -> Receiver:
    nodes, readings = survey.by_node(survey.rssi_dbm), survey.rssi_dbm[~np.isnan(survey.rssi_dbm)]
    if not len(readings):
        return Receiver(1.0, _USUAL_NOISE_DB, None, float(1 - survey.heard.mean()))
    step_db = next((s for s in (2.0, 1.0, 0.5) if np.mean(readings % s == 0) > 0.99), 0.0)
    heard = nodes.count > 0
    mean, count, variance = (values[heard] for values in (nodes.mean, nodes.count, nodes.variance))
    samples = np.broadcast_to(survey.samples[:, None], heard.shape)[heard]
    strong = mean >= np.median(mean)
    repeats = NodeStatistics(*(values[strong, None] for values in (count, mean, variance)))
    noise_db = (
        np.sqrt(max(repeats.repeat_variance[0] - step_db**2 / 12, 0))
        if count.max() > 1
        else _USUAL_NOISE_DB
    )
    dropout = _dropout(survey, nodes)

    # Readings that fade out stop at a floor; the weakest nodes lose more, or some hear nothing.
    weakest = mean <= np.quantile(mean, 0.02)
    fading = 1 - count[weakest].sum() / samples[weakest].sum() > dropout + _FADING_OUT
    deaf = (
        1 - heard[:, heard.any(axis=0)].mean()
        > np.mean(dropout ** survey.samples.astype(float)) + 0.02
    )
    floor_dbm = float(np.quantile(readings, 0.002)) - step_db / 4
    return Receiver(step_db, float(noise_db), floor_dbm if fading or deaf else None, dropout)


def _dropout(survey: Survey, nodes: NodeStatistics) -> float:
    """The share lost where the signal is strong, judged by the neighbours so as not to beg it."""
    from scipy.spatial import KDTree

    near = KDTree(survey.node_xy).query(survey.node_xy, np.arange(min(5, len(survey.node_xy))) + 1)[
        1
    ]
    around = np.fmax.reduce(nodes.mean[near[:, min(1, near.shape[1] - 1) :]], axis=1)
    strong = around >= np.nanquantile(around, 0.75)
    return float(1 - nodes.count[strong].sum() / (strong * survey.samples[:, None]).sum())
