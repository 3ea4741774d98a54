"""The `conditions.walking` block: how real people depart from straight legs at one speed."""

from ..base.effects import Effects, Share


class GaitSpec(Effects):
    """The `conditions.walking` block."""

    pace_spread: Share = 0.17
    """The standard deviation of walkers' own paces, as a share of `speed_mps`."""
