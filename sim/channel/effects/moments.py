"""What a planner can know of the effects that belong to a tag, and not to a place."""

from typing import NamedTuple


class TagMoments(NamedTuple):
    """The distribution of what a tag's holder, antenna and radio add to the power on any link.

    Attributes:
        mean_db: Over headings, times and devices.
        variance_db2: Likewise. No survey maps it.
        body_shadow: The mean of `Packets.body_shadow`.
        common_variance_db2: The part of the variance that is the same on all of a tag's links.
    """

    mean_db: float = 0.0
    variance_db2: float = 0.0
    body_shadow: float = 0.0
    common_variance_db2: float = 0.0


NO_TAG_EFFECTS = TagMoments()
"""Those of the clean world."""
