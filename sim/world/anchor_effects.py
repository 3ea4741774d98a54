"""An anchor's part in `conditions`: its box, its terms, and what planners expect of its tags."""

from collections.abc import Sequence
from dataclasses import replace
from math import sqrt

from ..channel.anchor import Anchor
from ..channel.effects.moments import TagMoments
from ..channel.effects.technologies import is_read_by_phones
from ..channel.spec import RadioSpec
from ..channel.term import ChannelTerm
from ..channel.terms.building_drift import BuildingDrift
from ..channel.terms.shadowing import Shadowing
from ..channel.terms.shared_shadowing import SharedShadowing
from .conditions import Conditions

# However strong a tag's pattern is, so much of the shadowing's variance stays with the building.
_LEAST_BUILDING_SHARE = 0.5


def under_conditions(anchors: Sequence[Anchor], conditions: Conditions) -> list[Anchor]:
    """The anchors of a clean world, with the effects that these conditions ask for."""
    boxes: dict[tuple[object, ...], str] = {}
    changed = []
    for anchor in anchors:
        radio = anchor.radio
        box = anchor.name
        if conditions.sharing.boxes and is_read_by_phones(radio):
            mount = (*anchor.xy.tolist(), anchor.height_m, int(anchor.place.level))
            box = boxes.setdefault((*mount, radio.frequency_mhz), anchor.name)
        terms = _terms(anchor, conditions)
        moments = _tag_moments(radio, conditions)
        changed.append(replace(anchor, box_name=box, terms=terms, tag_moments=moments))
    return changed


def _terms(anchor: Anchor, conditions: Conditions) -> tuple[ChannelTerm, ...]:
    stated = anchor.radio.shadowing
    terms = list(anchor.terms)
    pattern_db = conditions.antennas.tag_pattern_db
    if pattern_db or conditions.sharing.shadowing_share:
        # In the surveys behind `sigma_db`, the radio's own pattern passed for shadowing.
        variance_db2 = stated.sigma_db**2
        building_db2 = max(variance_db2 - pattern_db**2, _LEAST_BUILDING_SHARE * variance_db2)
        shared = SharedShadowing(sqrt(building_db2), conditions.sharing)
        terms = [shared if isinstance(term, Shadowing) else term for term in terms]
    place_db = 0.0 if stated.drift_db else conditions.drift.place_db
    if place_db or conditions.drift.anchor_db:
        terms.append(BuildingDrift(conditions.drift.anchor_db, place_db))
    return tuple(terms)


def _tag_moments(radio: RadioSpec, conditions: Conditions) -> TagMoments:
    bodies = conditions.bodies.moments
    pattern_db = conditions.antennas.tag_pattern_db
    gain_db = conditions.devices.gain_sd_db(is_read_by_phones(radio))
    return bodies._replace(
        variance_db2=bodies.variance_db2 + pattern_db**2 + gain_db**2,
        common_variance_db2=bodies.common_variance_db2 + gain_db**2,
    )
