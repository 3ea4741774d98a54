"""Shadowing of which neighbouring anchors have a part in common."""

from math import sqrt

import numpy as np

from ...base.arrays import Floats
from ..effects.building import SharingSpec
from ..fields import TwoEndedField
from ..links import Links
from ..term import ChannelTerm, Moments


class SharedShadowing(ChannelTerm):
    """An anchor's own field, mixed with one that is a function of both ends of the link.

    So no anchor's shadowing depends on which others there are.

    Args:
        sigma_db: The standard deviation of the mixture.
        sharing: Its proportions.
    """

    thread_safe = True

    def __init__(self, sigma_db: float, sharing: SharingSpec) -> None:
        self._sigma_db = sigma_db
        self._sharing = sharing

    def __call__(self, links: Links) -> Floats:
        """The gain on each link, in dB."""
        share = self._sharing.shadowing_share
        own = links.field("shadowing", links.radio.shadowing.correlation_m)
        gain_db = self._sigma_db * sqrt(1 - share) * own
        if share:
            gain_db += self._sigma_db * sqrt(share) * self._shared_field(links)
        return gain_db

    def moments(self, links: Links) -> Moments:
        """It is smooth over metres, so a survey maps it."""
        return Moments(0.0, self._sigma_db**2, mappable=True)

    def _shared_field(self, links: Links) -> Floats:
        corner_xy = np.array(links.floor_state.floor.outline.bounds[:2])
        x_m, y_m = (links.anchor_xy - corner_xy).tolist()
        parameters = (links.radio.shadowing.correlation_m, self._sharing.neighbour_m, x_m, y_m)
        of_level = links.with_changes(box=f"all at {float(links.anchor_place.elevation_m)} m")
        return of_level.read_field(TwoEndedField, parameters, "shared shadowing")
