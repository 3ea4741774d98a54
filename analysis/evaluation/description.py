"""What floorwave understood of a scenario or a recording, and what it doubts, in words."""

from collections.abc import Iterator
from itertools import compress
from typing import Any

import numpy as np

from ...scenarios.schema.scenario import Scenario
from ...sim.air.access import medium_of
from ...sim.air.medium import Medium
from ...sim.base.arrays import Floats
from ...sim.recording.recording import Recording
from ...sim.sensors.facing import facing_warnings
from ...sim.site.floor import Floor
from ...sim.site.levels import Level, Levels
from ...sim.site.spaces import sealed_note
from ...sim.world.conditions import Conditions
from ...sim.world.survey.plan import describe_plan
from .usage import describe_usage

_COLLINEAR_RATIO = 0.05  # of the anchors' spread across their line to that along it
_CONDITIONS_MEAN = {
    "field": "people, devices and the building vary as on a real site",
    "ideal": "a clean world, in which errors are smaller than on a real site",
}


def describe_scenario(scenario: Scenario) -> list[str]:
    """A line each on every level, the anchors, the survey, the tags and the conditions."""
    anchors = scenario.surveyed.anchors.values()
    technologies = dict.fromkeys(anchor.radio.technology for anchor in anchors)
    return [
        *_describe_levels(scenario),
        f"Anchors: {len(anchors)} ({', '.join(technologies)}).",
        f"Survey: {describe_plan(scenario.survey, scenario.survey_plan)}.",
        f"Tags: {sum(tag.count for tag in scenario.tags):,}, for {scenario.duration_s:g} s.",
        describe_conditions(scenario.conditions),
    ]


def describe_conditions(conditions: Conditions) -> str:
    """A line that names the model, and each key that departs from it."""
    plain = Conditions.model_validate(conditions.model).model_dump()
    changes = ", ".join(_changed_keys(conditions.model_dump(), plain))
    line = f"Conditions: {conditions.model} ({_CONDITIONS_MEAN[conditions.model]})"
    return f"{line}, except for {changes}." if changes else f"{line}."


def scenario_warnings(scenario: Scenario, sealed_notes: dict[str, str] | None = None) -> list[str]:
    """What is valid, but probably not meant. Every command that takes a scenario says these.

    Args:
        scenario: A checked one.
        sealed_notes: Pass the same dictionary for many scenarios, and each plan is searched for
            sealed spaces only once. That is slow on a large one.
    """
    levels = scenario.geometry
    warnings = []
    late = sum(event.at_s >= scenario.duration_s for event in scenario.events)
    if late:
        warnings.append(f"Events after duration_s, which never happen: {late}.")
    warnings += _anchor_warnings(scenario)
    warnings += facing_warnings(scenario.surveyed.anchors.values(), scenario.node_places.xy)
    warnings += _battery_warnings(scenario)
    if scenario.twin:
        warnings.append(scenario.twin.caveat)
    if unvisited := scenario.level_notes:
        warnings += unvisited
    elif cut_off := _cut_off_levels(levels):
        warnings.append(
            f"No stairs or lift lead from the first level of their building to: {_quote(cut_off)}. "
            "No tag can go there from the others. Add stairs or lifts."
        )
    known = {} if sealed_notes is None else sealed_notes
    for level, floor, reading in zip(levels, levels.floors, scenario.plan_readings, strict=True):
        plan = floor.spec.model_dump_json()
        if plan not in known:
            known[plan] = sealed_note(floor)
        place = f'On level "{level.name}": ' if len(levels) > 1 else ""
        warnings += [place + note for note in (reading.outline_note, known[plan]) if note]
    return warnings


def describe_recording(recording: Recording) -> list[str]:
    """A line each on any levels, the survey, the anchors, the update rate and the tags."""
    survey = recording.survey
    site = recording.site
    width_m, depth_m = np.ptp(survey.node_xy, axis=0)
    heard_share = survey.heard_per_scan().mean() / len(site.anchors)
    hours = recording.provenance.survey_hours
    effort = "" if hours is None else f"; it would take {hours:.1f} hours"
    kinds = " and ".join(kind.name for kind in survey.kinds if kind.per_anchor) or "none heard"
    sensors = " and ".join(kind.name for kind in recording.kinds if not kind.per_anchor)
    placed = np.count_nonzero(~np.isnan(site.anchor_xy[:, 0]))
    still = sum(tag.scans.speed_mps == 0 for tag in recording.tags)
    levels = [f"Levels: {_count_levels(site.levels)}."] if len(site.levels) > 1 else []
    return [
        *levels,
        f"Survey: {len(survey.node_xy):,} nodes, spacing {survey.spacing_m:.2g} m, extent "
        f"{width_m:.1f} × {depth_m:.1f} m; {len(survey):,} samples, "
        f"{1 - heard_share:.0%} unheard{effort}.",
        f"Anchors: {len(site.anchors)} ({kinds}), {placed} with a known position.",
        *describe_usage(recording),
        f"Tags: {len(recording.tags):,} ({still:,} still), with {len(recording.true_xy):,} scans"
        f"{f' and their own {sensors}' if sensors else ''}.",
    ]


def _changed_keys(given: dict[str, Any], plain: dict[str, Any], path: str = "") -> Iterator[str]:
    """Such as "drift.anchor_db = 3"."""
    for key, value in given.items():
        if isinstance(value, dict) and isinstance(plain.get(key), dict):
            yield from _changed_keys(value, plain[key], f"{path}{key}.")
        elif value != plain.get(key):
            yield f"{path}{key} = {value}"


def _battery_warnings(scenario: Scenario) -> list[str]:
    if not any(tag.battery_mah for tag in scenario.tags):
        return []
    media = [medium_of(anchor.radio.access) for anchor in scenario.surveyed.anchors.values()]
    if all(type(medium).currents is not Medium.currents for medium in media):
        return []
    return ["battery_mah gives no battery life here, since a radio.access states no currents."]


def _describe_levels(scenario: Scenario) -> list[str]:
    levels = scenario.geometry
    if len(levels) == 1:
        return [f"Floor: {_describe_floor(levels.floors[0])}."]
    kinds = [connector.kind for connector in levels.connectors]
    lines = [
        f"Levels: {_count_levels(levels)}; stairs {kinds.count('stairs')}, "
        f"lifts {kinds.count('lift')}."
    ]
    anchors = np.bincount(np.ravel(scenario.site.anchor_level), minlength=len(levels))
    for level, floor, count in zip(levels, levels.floors, anchors, strict=True):
        building = f" of {level.building}" if levels.building.any() else ""
        lines.append(
            f'Level "{level.name}"{building}, at {level.elevation_m:g} m: '
            f"{_describe_floor(floor)}, anchors {count}."
        )
    return lines


def _describe_floor(floor: Floor) -> str:
    spec = floor.spec
    width_m, depth_m = np.ptp(np.array(spec.outline), axis=0)
    return (
        f"{width_m:.1f} × {depth_m:.1f} m, {floor.outline.area:,.0f} m²; walls {len(spec.walls)}, "
        f"doors {len(spec.doors)}, rooms {len(spec.rooms)}, obstacles {len(spec.obstacles)}"
    )


def _count_levels(levels: Levels) -> str:
    buildings = len(set(levels.building))
    return f"{len(levels)} in {buildings} buildings" if buildings > 1 else str(len(levels))


def _anchor_warnings(scenario: Scenario) -> list[str]:
    site = scenario.site
    anchor_level = np.full(len(site.anchors), site.anchor_level)
    by_level = [site.anchor_xy[anchor_level == index] for index in range(len(site.levels))]
    bare = list(compress(site.levels, [not len(xy) for xy in by_level]))
    in_line = list(compress(site.levels, [len(xy) and is_collinear(xy) for xy in by_level]))
    warnings = []
    if bare:
        warnings.append(
            f"Levels without an anchor in use: {_quote(bare)}. Tags there hear only those of "
            "other levels, and are easily placed on one of those. Add an anchor."
        )
    if is_collinear(site.anchor_xy):
        warnings.append(
            "The anchors are collinear, or nearly: a place and its mirror image across their "
            "line are ambiguous. Move one anchor off the line."
        )
    elif in_line:
        warnings.append(
            f"Levels whose own anchors are collinear, or fewer than three: {_quote(in_line)}. "
            "Only anchors of other levels tell a place there from its mirror image. Put one off "
            "the line."
        )
    return warnings


def _cut_off_levels(levels: Levels) -> list[Level]:
    """Those that no stairs or lifts join to the first level of their building."""
    group = np.arange(len(levels))
    for connector in levels.connectors:
        joined = group[list(connector.levels)]
        group[np.isin(group, joined)] = joined[0]
    _, first_of_building = np.unique(levels.building, return_index=True)
    return list(compress(levels, group != group[first_of_building[levels.building]]))


def _quote(levels: list[Level]) -> str:
    return ", ".join(f'"{level.name}"' for level in levels)


def is_collinear(xy: Floats) -> bool:
    """Whether (n, 2) points lie on one line, or nearly."""
    variances = np.abs(np.linalg.eigvalsh(np.cov(xy.T, bias=True)))
    across_m, along_m = np.sqrt(variances)
    return across_m <= _COLLINEAR_RATIO * along_m
