"""Pedestrian dead reckoning: a step counter and a compass.

The counter counts whole steps, and takes each for `step_m`, though every walker's are longer or
shorter. The compass has a bias of its own, and the building's steel turns it by an angle that is
bound to the place. The defaults are fitted to the phones of the Indoor Location Competition 2.0
(XYZ10 and Microsoft Research), by `benchmarks/sensors.py`.
"""

from typing import Annotated

import numpy as np
from pydantic import Field

from ..base.arrays import Floats
from ..channel.fields import CorrelatedField
from ..channel.spec import AngleSpread, Correlation
from ..recording.kinds import STEPS
from .draws import Draws
from .sensor import Poses, RelativeSensor

_FIELD_PERIOD_M = 10_000.0  # fields work in single precision, which map coordinates would exhaust


class StepsSensor(RelativeSensor):
    """The tag's displacement since its last scan, as a phone reckons it."""

    kind = STEPS

    step_m: Annotated[float, Field(ge=0.001, le=2)] = 0.72
    """The length that each step is taken to have. A small one makes an odometer."""
    scale_spread: Annotated[float, Field(ge=0, le=1)] = 0.1
    """The standard deviation, between walkers, of the logarithm of metres read per metre walked."""
    heading_bias_deg: AngleSpread = 7.0
    """The standard deviation, between tags, of the compass's constant error."""
    heading_sigma_deg: AngleSpread = 10.0
    """Error of the heading that is bound to the place, and the same for every tag."""
    correlation_m: Correlation = 6.0
    """Distance over which that error changes."""
    heading_noise_deg: AngleSpread = 14.0
    """Error of the heading that is new in every scan."""

    def measure(self, poses: Poses, draws: Draws, /) -> Floats:
        """(n, 2): metres and degrees. The first scan has neither; one of no step has no heading."""
        rng = draws.rng("walker", poses.tag)
        scale = np.exp(self.scale_spread * rng.normal())
        bias_deg = self.heading_bias_deg * rng.normal()
        xy = poses.places.xy
        dx_m, dy_m = np.diff(xy, axis=0, prepend=xy[:1]).T

        steps_so_far = np.floor(rng.random() + scale * np.hypot(dx_m, dy_m).cumsum() / self.step_m)
        walked_m = self.step_m * np.diff(steps_so_far, prepend=np.nan)

        heading_deg = np.degrees(np.arctan2(dy_m, dx_m)) + bias_deg
        heading_deg += self.heading_sigma_deg * self._disturbance(poses, draws)
        heading_deg += self.heading_noise_deg * draws.normal("heading")
        return np.column_stack([walked_m, np.where(walked_m > 0, heading_deg % 360, np.nan)])

    def _disturbance(self, poses: Poses, draws: Draws) -> Floats:
        """(n,), of unit variance: how the building turns a compass. Each level has its own."""
        xy = poses.places.xy
        level = np.broadcast_to(poses.places.level, len(xy))
        values = np.empty(len(xy))
        for one in np.unique(level).tolist():
            field = CorrelatedField(self.correlation_m, draws.rng("disturbance", one))
            values[level == one] = field(xy[level == one] % _FIELD_PERIOD_M)
        return values
