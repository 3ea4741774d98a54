"""The twin's `radio` and `anchors` blocks, put together from the fit of each kind of reading."""

from typing import NamedTuple

import numpy as np

from ...sim.base.arrays import Ints
from ...sim.channel.spec import RadioSpec, RangingSpec
from ...sim.recording.kinds import ARRIVAL, AZIMUTH, RANGE, RSSI, Kind
from ...sim.recording.site import Site
from ...sim.recording.survey import Survey
from .arrivals import arrivals_as_ranges
from .azimuths import fit_azimuth
from .blocks import Block, level_key, plain_float
from .hearing import fit_hearing
from .propagation import Propagation, fit_propagation
from .ranging import fit_ranging
from .receiver import Receiver, fit_receiver
from .rssi import fit_rssi, place_sd_db


def fitted_kinds(site: Site, survey: Survey) -> list[Kind]:
    """Those of the survey's kinds that a twin simulates.

    Angles and arrivals are fitted only about anchors of known position, and arrivals only where
    there are no ranges.
    """
    kinds = [kind for kind in (RSSI, RANGE) if kind in survey.kinds]
    for kind in (AZIMUTH,) if RANGE in kinds else (ARRIVAL, AZIMUTH):
        anchor_xy = site.anchor_xy[survey.heard_per_anchor(kind) > 0]
        if len(anchor_xy) and np.isfinite(anchor_xy).all():
            kinds.append(kind)
    return kinds


class RadioFit(NamedTuple):
    """The radio, and what it was made from.

    Attributes:
        radio: The shared block. Whatever is not fitted is left to the technology's preset.
        anchors: The site's, each with its own keys.
        receiver: With its dead spots.
        fits: Those of the levels.
    """

    radio: Block
    anchors: list[Block]
    receiver: Receiver
    fits: list[Propagation]


def fit_radio(site: Site, survey: Survey, fitted_on: Ints, technology: str) -> RadioFit:
    """Fits every kind of reading in the survey.

    Args:
        site: It has every anchor's level.
        survey: With only the `fitted_kinds`.
        fitted_on: (anchors,): the level whose nodes each is fitted to.
        technology: The name of a preset.
    """
    preset = RadioSpec.model_validate({"technology": technology})
    has_arrivals = ARRIVAL in survey.kinds
    if has_arrivals:
        survey = arrivals_as_ranges(site, survey)
    receiver = fit_receiver(survey, fitted_on)
    fits = fit_propagation(site, survey, receiver, fitted_on)
    anchors = {index: block for fit in fits for index, block in _anchor_places(site, fit).items()}

    radio: Block = {"technology": technology, "sensitivity_dbm": preset.sensitivity_dbm}
    if RSSI in survey.kinds:
        shared, own = fit_rssi(survey, receiver, fits, preset)
        radio |= shared
        for index, keys in own.items():
            anchors[index] |= keys
        receiver = fit_hearing(receiver, fits, place_sd_db(radio))
    if receiver.dead_spots:
        radio["dead_spots"] = {
            "below_dbm": plain_float(receiver.dead_spots.level_dbm, 1),
            "spread_db": plain_float(receiver.dead_spots.spread_db, 1),
        }
    radio["dropout"] = {"probability": plain_float(receiver.dropout, 3)}

    radio |= {key: None for key in ("ranging", "arrival", "azimuth") if getattr(preset, key)}
    if RANGE in survey.kinds:
        key = "arrival" if has_arrivals else "ranging"
        usual = getattr(preset, key) or RangingSpec()
        radio[key], own = fit_ranging(survey, fits, usual)
        for index, anchor in anchors.items():
            anchor["radio"][key] = own.get(index)
    if has_arrivals:  # the anchors' own biases and the noise hold the clocks' errors
        radio["arrival"] |= {"clock_bias_m": 0.0, "clock_sd_m": 0.0}
    if AZIMUTH in survey.kinds:
        radio["azimuth"] = fit_azimuth(site, survey)
        for index, anchor in anchors.items():
            if not survey.heard_per_anchor(AZIMUTH)[index]:
                anchor["radio"]["azimuth"] = None
    if technology.startswith("ble"):
        radio["access"] = {"channels": 1}  # the channels' fades are in the noise already
    return RadioFit(radio, [anchors[index] for index in sorted(anchors)], receiver, fits)


def _anchor_places(site: Site, fit: Propagation) -> dict[int, Block]:
    lines = fit.trend.lines
    given = site.anchor_places
    facing_deg = np.broadcast_to(site.anchor_facing_deg, len(site.anchors))
    anchors = {}
    for column, index in enumerate(fit.anchors[lines.columns.anchor].tolist()):
        place = lines.anchors.take(column)
        own = given.take(index)
        height_m = place.height_m + (site.levels[fit.level].elevation_m - own.elevation_m)
        anchors[index] = {
            "name": site.anchors[index],
            "at": place.xy.round(2).tolist(),
            **level_key(site.levels, int(own.level)),
            "height_m": plain_float(max(float(height_m), 0)),
            "radio": {},
        }
        if np.isfinite(facing_deg[index]):
            anchors[index]["facing_deg"] = plain_float(facing_deg[index])
    return anchors
