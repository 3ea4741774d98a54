"""Between a `floor` block, which may name a plan, and the floor that the page shows."""

import json
from collections import Counter
from pathlib import Path
from typing import Any, get_args

from ...scenarios.plans.importing import ImportedFloor, import_floor
from ...scenarios.plans.omissions import corners_of, find_omitted
from ...scenarios.plans.shapes import PlanReading
from ...scenarios.plans.spec import OmissionSpec
from ...scenarios.schema.paths import make_paths_absolute
from ...sim.base.errors import InputError
from .layout import EMPTY_FLOOR, Data, tidy_floor

_PLAN_LISTS = get_args(OmissionSpec.model_fields["kind"].annotation)
_UNTYPED = EMPTY_FLOOR | {"omit": []}
_ANY_OUTLINE = {"outline": [[0, 0], [1, 0], [0, 1]]}  # with one, any plan can be read


class FloorBlock:
    """A `floor` block as it was opened.

    Args:
        block: With whatever it takes from another level or from a base.
        folder: That of the scenario file.
        level: Its name, if the site has several.

    Attributes:
        block: As given.
        reading: Its keys that name a plan and say how to read it, with an absolute path.
        floor: The plan's parts and the typed ones together.
        stale_omissions: How many entries of its `omit` fit nothing in the plan. `write` drops them.
    """

    def __init__(self, block: Data, folder: Path, level: str | None = None) -> None:
        self.block = block
        self.reading = make_paths_absolute({"floor": reading_keys(block)}, folder)["floor"]
        self.stale_omissions = 0
        self._level = level
        self._plan: Data = EMPTY_FLOOR  # what the plan alone gives
        self._plan_reading = PlanReading()
        typed = {key: value for key, value in block.items() if key in EMPTY_FLOOR}
        self.floor = self._open_plan(typed) if self.reading else tidy_floor(typed)

    def plan_reading(self, floor: Data) -> PlanReading:
        """What the plan showed besides its floor, for as long as its outline is in use."""
        return self._plan_reading if floor["outline"] == self._plan["outline"] else PlanReading()

    def write(self, floor: Data, own: Data, inherited: Data) -> Data:
        """The block that a file must have to give this floor.

        Args:
            floor: As the page has it.
            own: The block that the file has now. Its other keys are kept.
            inherited: The block of the level that it is `like`, or that of the scenario's base.
        """
        wanted = floor | {"omit": []}
        if self.reading:
            wanted |= self._typed_parts(tidy_floor(floor, keep_defaults=False))
        if self.reading and "outline" not in inherited:
            wanted |= self._typed_outline(floor)
        given = _UNTYPED | {"outline_material": self._plan["outline_material"]} | inherited
        block = dict(own)
        for key, value in wanted.items():
            if value != given[key]:
                block[key] = value
            elif value != own.get(key):
                block.pop(key, None)
        return block

    def _open_plan(self, typed: Data) -> Data:
        """The floor as the loader reads it, but for omissions that fit nothing."""
        try:
            plan = self._import({})
            self._plan = tidy_floor(plan, keep_defaults=False)
            self._plan_reading = plan.reading
        except InputError:  # its walls may enclose nothing; any other fault is raised again
            plan = self._import(_ANY_OUTLINE)
            self._plan = tidy_floor(plan, keep_defaults=False) | {"outline": None}
        entries = self.block.get("omit") or []
        found = find_omitted(self._plan, [OmissionSpec.model_validate(each) for each in entries])
        self.stale_omissions = found.count(None)
        omit = [entry for entry, index in zip(entries, found, strict=True) if index is not None]
        if self._plan["outline"] or "outline" in typed:
            return tidy_floor(self._import(typed | {"omit": omit}), keep_defaults=False)
        without_outline = self._import(typed | {"omit": omit} | _ANY_OUTLINE) | {"outline": None}
        return tidy_floor(without_outline, keep_defaults=False)

    def _import(self, keys: Data) -> ImportedFloor:
        return import_floor(self.reading | keys, self._level)

    def _typed_parts(self, floor: Data) -> Data:
        """The lists and the `omit` that turn the plan's parts into the floor's.

        A typed part may displace one of the plan's, as a wall does a door. If the floor has both,
        that one is typed as well.
        """
        kept: Data = {kind: self._plan[kind] for kind in _PLAN_LISTS}
        loaded = floor
        while True:
            keys: Data = {"omit": []}
            for kind in _PLAN_LISTS:
                kept[kind] = _in_both(_in_both(kept[kind], floor[kind]), loaded[kind])
                keys[kind] = _without(floor[kind], kept[kind])
                omitted = _without(self._plan[kind], kept[kind])
                keys["omit"] += [{"kind": kind, "points": corners_of(part)} for part in omitted]
            loaded = tidy_floor(self._import(keys | _ANY_OUTLINE), keep_defaults=False)
            if not any(_without(kept[kind], loaded[kind]) for kind in _PLAN_LISTS):
                return keys

    def _typed_outline(self, floor: Data) -> Data:
        """None is typed if the plan's will do. One that is takes the place of its holes too."""
        has_plans_outline = floor["outline"] in (None, self._plan["outline"])
        if has_plans_outline and not _without(self._plan["holes"], floor["holes"]):
            return {"outline": None, "holes": _without(floor["holes"], self._plan["holes"])}
        return {}


def reading_keys(block: Data) -> Data:
    """Those keys of a block that name a plan and say how to read it."""
    return {key: value for key, value in block.items() if key not in _UNTYPED}


def _in_both(parts: list[Any], others: list[Any]) -> list[Any]:
    return _without(parts, _without(parts, others))


def _without(parts: list[Any], others: list[Any]) -> list[Any]:
    """The parts, less one for each of the others that is the same."""
    left = Counter(json.dumps(other, sort_keys=True) for other in others)
    kept = []
    for part in parts:
        text = json.dumps(part, sort_keys=True)
        if left[text]:
            left[text] -= 1
        else:
            kept.append(part)
    return kept
