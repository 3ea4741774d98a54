"""Between a `floor` block, which may name a plan, and the floor that the page shows."""

import json
from collections import Counter
from pathlib import Path
from typing import Any, get_args

from ...scenarios.plans.importing import import_floor
from ...scenarios.plans.omissions import corners_of, find_omitted, without_omitted
from ...scenarios.plans.spec import OmissionSpec
from ...scenarios.schema.paths import make_paths_absolute
from ...sim.base.errors import InputError
from .layout import EMPTY_FLOOR, Data, tidy_floor

_PLAN_LISTS = get_args(OmissionSpec.model_fields["kind"].annotation)
_UNTYPED = EMPTY_FLOOR | {"omit": []}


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
        typed = {key: value for key, value in block.items() if key in EMPTY_FLOOR}
        self._imported = self._import(level) if self.reading else EMPTY_FLOOR
        omissions = [OmissionSpec.model_validate(entry) for entry in block.get("omit") or []]
        found = find_omitted(self._imported, omissions)
        fitting = [each for each, index in zip(omissions, found, strict=True) if index is not None]
        self.stale_omissions = found.count(None)
        self.floor = tidy_floor(_merge(typed, without_omitted(self._imported, fitting)))

    def write(self, floor: Data, own: Data, inherited: Data) -> Data:
        """The block that a file must have to give this floor.

        Args:
            floor: As the page has it.
            own: The block that the file has now. Its other keys are kept.
            inherited: The block of the level that it is `like`, or that of the scenario's base.
        """
        unstated = _UNTYPED | {"outline_material": self._imported["outline_material"]}
        given = unstated | inherited
        block = dict(own)
        for key, value in self._differences_from_plan(floor, "outline" in inherited).items():
            if value != given[key]:
                block[key] = value
            elif value != own.get(key):
                block.pop(key, None)
        return block

    def _import(self, level: str | None) -> Data:
        # The walls of a plan may enclose nothing. A typed outline then lets it be read.
        stand_in = {"outline": self.block["outline"]} if self.block.get("outline") else {}
        try:
            return tidy_floor(import_floor(self.reading, level), keep_defaults=False)
        except InputError:
            if not stand_in:
                raise
        floor = tidy_floor(import_floor(self.reading | stand_in, level), keep_defaults=False)
        return floor | {"outline": None}

    def _differences_from_plan(self, floor: Data, must_type_outline: bool) -> Data:
        """Every key of geometry, as a block with this plan and no other source would type it."""
        keys = floor | {"omit": []}
        for kind in _PLAN_LISTS:
            keys[kind] = _without(floor[kind], self._imported[kind])
            for part in _without(self._imported[kind], floor[kind]):
                keys["omit"].append({"kind": kind, "points": corners_of(part)})
        # A typed outline takes the place of the plan's holes too.
        has_plans_holes = not _without(self._imported["holes"], floor["holes"])
        has_plans_outline = floor["outline"] == self._imported["outline"]
        if has_plans_outline and has_plans_holes and not must_type_outline:
            keys |= {"outline": None, "holes": _without(floor["holes"], self._imported["holes"])}
        return keys


def reading_keys(block: Data) -> Data:
    """Those keys of a block that name a plan and say how to read it."""
    return {key: value for key, value in block.items() if key not in _UNTYPED}


def _merge(typed: Data, imported: Data) -> Data:
    """As `import_floor` merges them."""
    if typed.get("outline"):
        imported = imported | {"holes": []}
    lists = {key: [*(typed.get(key) or []), *imported[key]] for key in (*_PLAN_LISTS, "holes")}
    return imported | typed | lists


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
