"""How a building in use has changed between its survey and the tags' run."""

from ...base.arrays import Floats
from ..fields import CoarseField
from ..links import Links
from ..term import ChannelTerm, Moments


class BuildingDrift(ChannelTerm):
    """A change of each anchor's power, and a field like the shadowing. The survey meets neither.

    Args:
        anchor_db: The standard deviation of the first.
        place_db: That of the second.
    """

    thread_safe = True

    def __init__(self, anchor_db: float, place_db: float) -> None:
        self._anchor_db = anchor_db
        self._place_db = place_db

    def __call__(self, links: Links) -> Floats | float:
        """The gain on each link, in dB."""
        if not links.floor_state.after_survey:
            return 0.0
        level = links.floor_state.cached(
            ("power drift", links.box), lambda: links.rng("power drift").normal()
        )
        correlation_m = links.radio.shadowing.correlation_m
        field = links.read_field(CoarseField, (correlation_m,), "building drift")
        return self._anchor_db * level + self._place_db * field

    def moments(self, links: Links) -> Moments:
        """A plan is made for the time of use, so it always counts. No survey maps it."""
        return Moments(0.0, self._anchor_db**2 + self._place_db**2)
