"""The twin's `radio.azimuth`: the arrays' response, and their errors by anchor, place and scan."""

import numpy as np

from ...localizers.fitting.robust import median
from ...sim.base.angles import wrap_deg
from ...sim.base.arrays import Floats
from ...sim.channel.spec import AzimuthSpec
from ...sim.recording.kinds import AZIMUTH
from ...sim.recording.site import Site
from ...sim.recording.survey import Survey
from .blocks import Block, plain_float
from .receiver import has_repeats

_SATURATIONS_DEG = (None, 150.0, 100.0, 80.0, 65.0, 50.0, 40.0, 30.0)
_MOST_BEHIND = 0.02  # of a panel's readings; those are the errors of the survey's own positions
_ALL_ROUND = AzimuthSpec(field_of_view_deg=360, saturation_deg=None)
_LEAST_PLACE_SHARE = 0.3  # of the error; samples of one walked node may be from different walks


def fit_azimuth(site: Site, survey: Survey) -> Block:
    """The `azimuth` block. Every anchor that has angles must have a position.

    Bodies and walls get no error of their own, since the errors by place hold theirs.
    """
    offset_m = survey.xy[:, None] - site.anchor_xy
    true_deg = np.degrees(np.arctan2(offset_m[..., 1], offset_m[..., 0]))
    facing_deg = np.broadcast_to(site.anchor_facing_deg, len(site.anchors))
    off_boresight_deg = wrap_deg(true_deg - np.nan_to_num(facing_deg))
    read_deg = survey[AZIMUTH] - np.nan_to_num(facing_deg)
    heard = ~np.isnan(read_deg)

    arrays = [_ALL_ROUND]
    is_behind = ~AzimuthSpec().sees(off_boresight_deg) | np.isnan(facing_deg)
    if is_behind[heard].mean() <= _MOST_BEHIND:
        arrays = [AzimuthSpec(saturation_deg=limit_deg) for limit_deg in _SATURATIONS_DEG]

    def errors_deg(array: AzimuthSpec) -> tuple[Floats, Floats]:
        """Each anchor's constant error, and what is left of each reading's."""
        error_deg = wrap_deg(read_deg - array.response_deg(off_boresight_deg))
        bias_deg = median(error_deg)
        return bias_deg, wrap_deg(error_deg - bias_deg)

    array = min(arrays, key=lambda array: np.nanmean(abs(errors_deg(array)[1])))
    bias_deg, error_deg = errors_deg(array)
    variance = np.nanmean(error_deg**2)
    noise_variance = array.noise_deg**2
    if has_repeats(survey, AZIMUTH):
        noise_variance = survey.by_node(error_deg).repeat_variance[heard.any(axis=0)].mean()
    noise_variance = min(noise_variance, (1 - _LEAST_PLACE_SHARE) * variance)
    return {
        "field_of_view_deg": array.field_of_view_deg,
        "saturation_deg": array.saturation_deg,
        "bias_deg": plain_float(np.sqrt(np.nanmean(bias_deg**2)), 1),
        "sigma_deg": plain_float(np.sqrt(variance - noise_variance), 1),
        "blocked_deg": 0.0,
        "noise_deg": plain_float(np.sqrt(noise_variance), 1),
    }
