"""The twin: a scenario that is fitted to a recording's survey."""

from dataclasses import dataclass, field, replace

import numpy as np

from ...scenarios.loading.opening import load_scenario
from ...scenarios.schema.scenario import Scenario
from ...sim.base.errors import InputError, suggestion
from ...sim.base.yaml_file import dump
from ...sim.channel.spec import RadioSpec, RangingSpec, presets
from ...sim.recording.kinds import RANGE, RSSI, Kind
from ...sim.recording.recording import Recording
from ...sim.recording.site import Site
from ...sim.recording.survey import Survey
from ...sim.site.levels import Levels
from ..evaluation.description import scenario_warnings
from .anchors import choose_anchors, fit_anchor_levels
from .blocks import Block, level_key
from .floors import fit_floors, level_blocks
from .notes import noise_is_assumed, twin_notes
from .propagation import fit_propagation, survey_of_level
from .radio import FITTED_KINDS, fit_radio, fitted_readings
from .receiver import fit_receiver
from .slabs import add_slab_losses
from .stairs import add_stairs
from .tags import fit_tags

_FEWEST_NODES = 4  # an anchor has four unknowns: x, y, power and exponent
_PLACEMENT_SD_M = 0.05  # small, since the fitted fading holds the real surveyor's misses already
_LONGEST_NAME = 90  # leaves room for "-twin" in a scenario's name
_COMMENTS = {
    "conditions": "The fitted radio already holds the bodies and the device of the survey.",
    "told": "Localizers know only what the recording told them.",
    "radio.sensitivity_dbm": "Weaker readings are lost. If the survey lost none, it is a bound.",
    "radio.path_loss": "The median. Each anchor has its own power and exponent below.",
    "radio.floor_loss_db": "The total through one, two, three… slabs.",
    "radio.shadowing": "The correlation decides what density buys. A small survey fixes it poorly.",
    "radio.multipath": "The scatter that changes within centimetres.",
    "radio.noise_db": "Between samples at one node.",
    "anchors": "Positions that the recording lacks are estimated, and are often metres off.",
    "tags": "They move as the recording's did. Those tags' readings played no part in the fit.",
    "levels": "An outline is also its level's slab. An obstacle of no height was never surveyed.",
    "survey": "The same nodes. To try a grid:  floorwave sweep FILE --vary survey.spacing_m=1,2,4",
}


@dataclass(frozen=True, eq=False, repr=False)
class Twin:
    """A scenario whose radio is fitted to a measured survey. `calibrate` makes one.

    Attributes:
        scenario: The twin itself, for `run`, `sweep` or `place`.
        measured: The recording that it was fitted to.
        yaml: The scenario as the text of a commented file.
        notes: What was set aside in reading the recording, what the twin leaves out or assumes,
            and what `check` would warn of.
    """

    scenario: Scenario
    measured: Recording
    yaml: str
    notes: list[str] = field(default_factory=list)

    @property
    def answer(self) -> str:
        """The main fitted values, in one sentence."""
        radio = self.scenario.radio
        survey = self.measured.survey
        phrases = _describe_rssi(radio, survey) if RSSI in survey.kinds else []
        if radio.floor_loss_db:
            totals = " / ".join(f"{total_db:g}" for total_db in radio.floor_loss_db)
            phrases.append(f"loss through slabs {totals} dB")
        phrases.append(f"dropout {radio.dropout.probability:.1%}")
        if radio.ranging:
            phrases.append(_describe_ranging(radio.ranging, survey))
        return f"The twin has {', '.join(phrases)}."

    def __repr__(self) -> str:
        return self.answer


def fit_twin(recording: Recording, technology: str | None = None) -> Twin:
    """Fits a scenario to a recording's survey. The arguments are those of `calibrate`."""
    fitted = _fitted_part(recording)
    technology = technology or ("wifi-rtt" if RANGE in fitted.survey.kinds else "wifi")
    if technology not in presets():
        raise InputError(f'unknown technology "{technology}". {suggestion(technology, presets())}')
    survey = fitted.survey
    site, fitted_on = fit_anchor_levels(fitted.site, survey)
    fitted = replace(fitted, site=site)

    receiver = fit_receiver(survey)
    fits = fit_propagation(site, survey, receiver, fitted_on)
    radio, anchors = fit_radio(site, survey, receiver, fits, technology)
    levels, wall_loss_db = fit_floors(fitted, fits, np.array([anchor["at"] for anchor in anchors]))
    if wall_loss_db:
        radio["wall_loss_db"] = wall_loss_db
    levels, notes = add_stairs(levels, recording.tags)
    tags, duration_s = fit_tags(recording, levels)

    data: Block = {"name": f"{recording.name[:_LONGEST_NAME]}-twin", "duration_s": duration_s}
    if RSSI not in survey.kinds:
        data["features"] = RANGE.name  # the simulator makes RSSI in any case
    data |= {
        "conditions": "ideal",
        "told": _told_block(site),
        "radio": radio,
        "anchors": anchors,
        "tags": tags,
        **level_blocks(levels),
        "survey": _survey_block(survey, levels),
    }
    data, slab_notes = add_slab_losses(data, levels, survey, receiver, fits)
    scenario = load_scenario(data)
    notes += [*slab_notes, *twin_notes(recording, scenario), *scenario_warnings(scenario)]
    yaml = _commented_yaml(data, len(survey.node_xy), notes)
    return Twin(scenario, recording, yaml, [*recording.notes, *notes])


def _fitted_part(recording: Recording) -> Recording:
    """With only the anchors that the twin has, and the kinds of reading that it simulates."""
    survey = fitted_readings(recording.survey)
    hearing_nodes = np.unique(survey.node[survey.heard_per_scan() > 0])
    if len(hearing_nodes) < _FEWEST_NODES:
        kinds = " or ".join(kind.title for kind in FITTED_KINDS)
        raise InputError(
            f"{recording.name}: under {_FEWEST_NODES} nodes hold any {kinds}, from which a twin is "
            "fitted. Survey more."
        )
    anchors = choose_anchors(survey)
    site = recording.site.of_anchors(anchors)
    return replace(recording, site=site, survey=survey.of_anchors(anchors))


def _told_block(site: Site) -> Block:
    """A scenario tells all of the anchors' positions or none, so the majority decides."""
    return {
        "plan": all(level.floor for level in site.levels),
        "anchors": bool(np.isfinite(site.anchor_xy[:, 0]).mean() >= 0.5),
    }


def _survey_block(survey: Survey, levels: Levels) -> Block:
    points = []
    for index, floor in enumerate(levels.floors):
        xy = survey_of_level(survey, index).node_xy
        name = level_key(levels, index).values()
        points += [[*point, *name] for point in xy[floor.covers(xy)].round(3).tolist()]
    return {
        "samples": round(float(np.median(survey.samples))),
        "placement_sd_m": _PLACEMENT_SD_M,
        "height_m": survey.height_m,
        "points": points,
    }


def _commented_yaml(data: Block, nodes: int, notes: list[str]) -> str:
    """The notes head the file, since it outlives the terminal in which they were shown."""
    heading = f"Fitted by floorwave calibrate to a survey of {nodes} nodes. Edit it freely."
    keys = {*data, *(f"radio.{key}" for key in data["radio"])}
    comments = {key: comment for key, comment in _COMMENTS.items() if key in keys}
    return dump(data, "\n".join([heading, *notes]), comments)


def _describe_rssi(radio: RadioSpec, survey: Survey) -> list[str]:
    multipath = radio.multipath
    return [
        f"exponent {radio.path_loss.exponent:g}",
        f"shadowing {radio.shadowing.sigma_db:g} dB over {radio.shadowing.correlation_m:g} m",
        f"Rician K {multipath.k_db:g} dB" if multipath.model == "rician" else "no multipath",
        f"noise {radio.noise_db:g} dB{_assumed_mark(survey, RSSI)}",
        f"sensitivity {radio.sensitivity_dbm:g} dBm",
    ]


def _describe_ranging(ranging: RangingSpec, survey: Survey) -> str:
    growth = f" plus {ranging.sigma_per_m:.1%}" if ranging.sigma_per_m else ""
    noise = f"{ranging.noise_m:g} m per reading{_assumed_mark(survey, RANGE)}"
    return f"range error {ranging.sigma_m:g} m{growth} by place, and {noise}"


def _assumed_mark(survey: Survey, kind: Kind) -> str:
    return " (assumed)" if noise_is_assumed(survey, kind) else ""
