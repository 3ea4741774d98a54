"""Times of arrival as ranges, so that the fit of `ranging` serves for them too."""

import numpy as np

from ...localizers.fitting.robust import median
from ...sim.recording.kinds import ARRIVAL, RANGE
from ...sim.recording.places import distance_m
from ...sim.recording.site import Site
from ...sim.recording.survey import Survey

_ROUNDS = 3  # of Tukey's median polish, which settles in a few


def arrivals_as_ranges(site: Site, survey: Survey) -> Survey:
    """The survey with ranges in place of its arrivals: each sample's own offset is taken off.

    Every anchor that has arrivals must have a position.
    """
    heights_m = np.nan_to_num(site.anchor_height_m, nan=survey.height_m)
    anchors = site.places(site.anchor_xy, heights_m, site.anchor_level)
    samples = site.places(survey.xy, survey.height_m, survey.level)
    excess_m = survey[ARRIVAL] - distance_m(samples.as_column(), anchors)
    offset_m = median(excess_m.T)[:, None]
    for _ in range(_ROUNDS):
        delay_m = median(excess_m - offset_m)
        offset_m = median((excess_m - delay_m).T)[:, None]
    others = [kind.name for kind in survey.kinds if kind != ARRIVAL]
    return survey.only(others).with_values({RANGE: survey[ARRIVAL] - offset_m})
