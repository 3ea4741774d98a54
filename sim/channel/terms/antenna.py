"""The pattern of an anchor's directional antenna."""

import numpy as np

from ...base.arrays import Floats
from ..effects.antennas import AntennaSpec, beam_gain_db, directions
from ..links import Links
from ..term import ChannelTerm, Moments


class AnchorAntenna(ChannelTerm):
    """A loss by the angle between the way that the anchor faces and the straight line."""

    thread_safe = True

    def __init__(self, spec: AntennaSpec) -> None:
        self._spec = spec

    def __call__(self, links: Links) -> Floats:
        """The gain on each link, in dB."""
        bearing = directions(links.offset_m) * np.exp(-1j * np.radians(links.anchor_heading_deg))
        return beam_gain_db(bearing, self._spec.beamwidth_deg, self._spec.front_to_back_db)

    def moments(self, links: Links) -> Moments:
        """The gain is known exactly."""
        return Moments(self(links))
