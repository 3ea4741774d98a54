"""An anchor as the channel sees it, and the terms that its radio's keys stand for."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from ..base.arrays import Floats
from ..recording.places import Places
from .effects.antennas import AntennaSpec
from .effects.moments import NO_TAG_EFFECTS, TagMoments
from .spec import RadioSpec
from .term import ChannelTerm
from .terms.antenna import AnchorAntenna
from .terms.registry import TERMS
from .user_term import UserTerm


@dataclass(frozen=True, eq=False)
class Anchor:
    """An access point, a beacon or a gateway, where it is mounted.

    Attributes:
        name: Keys its noise and, unless it shares a box, its random fields.
        place: Its position, height and level.
        gain_db: Of its antenna.
        radio: The scenario's `radio` block, with this anchor's own changes.
        terms: What `build_terms` gives for that radio.
        heading_deg: The way that it faces, anticlockwise from +x.
        box_name: That of the first anchor in its box, if several are one radio.
        tag_moments: What planners expect its tags' holders, antennas and radios to add.
    """

    name: str
    place: Places
    gain_db: float
    radio: RadioSpec
    terms: tuple[ChannelTerm, ...]
    heading_deg: float = 0.0
    box_name: str = ""
    tag_moments: TagMoments = NO_TAG_EFFECTS

    @property
    def box(self) -> str:
        """Keys its random fields. Anchors with the same one share their errors."""
        return self.box_name or self.name

    @property
    def xy(self) -> Floats:
        """(2,), its position in metres."""
        return self.place.xy

    @property
    def height_m(self) -> float:
        """Above its level's floor."""
        return float(self.place.height_m)

    @property
    def radiated_dbm(self) -> float:
        """The power sent, with the antenna's gain."""
        return self.radio.tx_power_dbm + self.gain_db

    @property
    def is_static(self) -> bool:
        """Whether its signal depends on place alone, so that a still tag meets the same again."""
        return not any(term.dynamic for term in self.terms)

    @property
    def is_thread_safe(self) -> bool:
        """Whether its signal may be worked out while other threads work on other anchors."""
        return all(term.thread_safe for term in self.terms)

    def moved_to(self, xy: ArrayLike) -> Self:
        """The same anchor at another (2,) position."""
        return replace(self, place=self.place._replace(xy=np.array(xy, float)))

    def with_power(self, tx_power_dbm: float) -> Self:
        """The same anchor, sending at another power."""
        return replace(self, radio=self.radio.model_copy(update={"tx_power_dbm": tx_power_dbm}))


def build_terms(radio: RadioSpec, antenna: AntennaSpec | None = None) -> tuple[ChannelTerm, ...]:
    """The terms of a radio and its antenna in a clean world, in the order of their adding.

    This runs the user's code, if the radio names any.
    """
    names = ["path-loss", "slabs"]
    names.append("rays" if radio.multipath.model == "rays" else "walls")
    if radio.shadowing.sigma_db:
        names.append("shadowing")
    if radio.shadowing.drift_db:
        names.append("drift")
    if radio.multipath.model == "rician":
        names.append("rician")
    terms = [TERMS.build(name, {}) for name in names]
    if antenna:
        terms.append(AnchorAntenna(antenna))
    terms.extend(UserTerm(spec) for spec in radio.terms)
    if radio.dead_spots:  # last, since it judges the power that all the others leave
        terms.append(TERMS.build("dead-spots", {}))
    return tuple(terms)
