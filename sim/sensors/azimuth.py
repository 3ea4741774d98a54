"""The direction of arrival at an anchor's antenna array (AoA).

    azimuth = facing + response(angle from boresight) + the anchor's bias + place error + noise

Echoes pull the angle aside by an amount that is bound to the place, so standing still does not
average it away. They pull further where a wall or a body weakens the direct path. That is what the
Bluetooth angles of Girolami, Furfari, Barsocchi and Mavilia (Zenodo 7759557) show.
"""

import numpy as np

from ..base.angles import wrap_deg
from ..base.arrays import Floats
from ..channel.channel import Signal
from ..channel.links import Links
from ..channel.spec import RadioSpec
from ..recording.kinds import AZIMUTH
from .draws import Draws
from .sensor import Packets, Sensor


class AzimuthSensor(Sensor):
    """Angles, with the errors that the radio's `azimuth` block states."""

    kind = AZIMUTH
    thread_safe = True

    def works_with(self, radio: RadioSpec) -> bool:
        """Only an anchor whose radio has `azimuth` has an array."""
        return radio.azimuth is not None

    def measure(self, packets: Packets, draws: Draws, /) -> Floats:
        """(n,), in degrees from -180 to 180; NaN outside the array's field of view."""
        spec = packets.radio.azimuth
        assert spec is not None

        def clear_deg(links: Links, _: Signal) -> Floats:
            angle_deg = off_boresight_deg(links)
            bias_deg = spec.bias_deg * draws.rng("bias", links.anchor).normal()
            error_deg = spec.sigma_deg * links.field("azimuth", spec.correlation_m)
            read_deg = links.anchor_heading_deg + spec.response_deg(angle_deg) + bias_deg
            return np.where(spec.sees(angle_deg), read_deg + error_deg, np.nan)

        def echo(links: Links, _: Signal) -> Floats:
            return links.field("blocked azimuth", spec.correlation_m)

        azimuth_deg = packets.by_place(clear_deg) + spec.noise_deg * draws.normal("noise")
        obstructions = packets.signal.walls_crossed + packets.body_shadow
        if obstructions.any():
            azimuth_deg += spec.blocked_sd_deg(obstructions) * packets.by_place(echo)
        return wrap_deg(azimuth_deg)


def off_boresight_deg(links: Links) -> Floats:
    """(n,), from -180 to 180: each tag's direction, anticlockwise from where the anchor faces."""
    direction_deg = np.degrees(np.arctan2(links.offset_m[:, 1], links.offset_m[:, 0]))
    return wrap_deg(direction_deg - links.anchor_heading_deg)
