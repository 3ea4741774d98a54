"""A scenario as written, from which variants are built and checked."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Generic, Self, TypeVar

from pydantic import ValidationError

from ..sim.errors import InputError, KeyPath
from ..sim.plugins import plugin_file
from .lineup import Lineup
from .overrides import title, with_value
from .problems import problems
from .yaml_file import Document

Model = TypeVar("Model", bound=Lineup)
_MOST_PROBLEMS = 5


@dataclass(frozen=True)
class Source(Generic[Model]):
    model: type[Model]
    document: Document
    data: dict[str, Any]
    allow_code: bool = False
    trusted: frozenset[str] = frozenset()
    """Code that the user has named in person."""
    changed: Mapping[str, Any] = field(default_factory=dict)

    def set(self, changes: Mapping[str, Any], by_user: bool = True) -> Self:
        data, trusted = dict(self.data), set(self.trusted)
        for path, given in changes.items():
            steps, value = path.split("."), anchored(given, Path() if by_user else self.folder)
            if steps[0] in ("tags", "localizers") and steps[0] not in data:
                data[steps[0]] = self._default_list(steps[0])
            if steps[-1] == "plan" and isinstance(value, str):
                value = anchored({"plan": value}, Path() if by_user else self.folder)["plan"]
            try:
                data = with_value(data, steps, value)
            except InputError as error:
                raise InputError(f"{path}: {error}") from None
            trusted.update(_strings(value) if by_user else ())
        return replace(
            self, data=data, trusted=frozenset(trusted), changed={**self.changed, **changes}
        )

    def choose(self, localizers: Sequence[str | Mapping[str, Any]]) -> Self:
        """These localizers alone, each with the parameters that the file gives it."""
        listed = self.data.get("localizers")
        listed = listed if isinstance(listed, list) else []
        wanted, chosen = anchored(list(localizers), Path()), []
        for one in wanted:
            titled = [e for e in listed if isinstance(one, str) and title(e).lower() == one.lower()]
            named = [e for e in listed if isinstance(e, dict) and e.get("name") == one]
            chosen += titled or named or [one]
        trusted = self.trusted | set(_strings(wanted))
        data = {**self.data, "localizers": chosen}
        return replace(
            self, data=data, trusted=trusted, changed={**self.changed, "localizers": localizers}
        )

    def build(self) -> Model:
        try:
            built = self.model.model_validate(self.data)
            for key, reference in built.code():
                if not (self.allow_code or reference in self.trusted):
                    message = f"this would run {reference}. If you trust it, pass --allow-code."
                    raise InputError(message, key)
            built.check()
        except (ValidationError, InputError) as error:
            found = problems(error, self.model)[:_MOST_PROBLEMS]
            raise InputError("\n".join(self._locate(*problem) for problem in found)) from None
        return built

    @property
    def folder(self) -> Path:
        return Path(self.document.name).parent

    def _default_list(self, key: str) -> list[Any]:
        defaults = self.model.model_fields[key].default if key in self.model.model_fields else []
        return [entry.model_dump(exclude_unset=True) for entry in defaults]

    def _locate(self, key: KeyPath, text: str) -> str:
        steps, block = [], self.data
        for part in key:  # list entries by their names, as --set takes them
            in_list = isinstance(part, int) and isinstance(block, list) and part < len(block)
            block = block[part] if in_list else block.get(part) if isinstance(block, dict) else None
            steps.append((in_list and title(block)) or str(part))
        path = ".".join(steps)
        by_option = any(f"{path}.".startswith(f"{changed}.") for changed in self.changed)
        place = f"{self.document.name} as changed" if by_option else self.document.place(key)
        path = ".".join(steps[:-1]) if text.startswith("unknown key") else path
        return ": ".join(filter(None, [place, path, text]))


def anchored(value: Any, folder: Path) -> Any:
    """With the paths of plans and of code made absolute, so that they hold from any folder."""
    if isinstance(value, Mapping):
        inner = {key: anchored(item, folder) for key, item in value.items()}
        if isinstance(value.get("plan"), str):
            inner["plan"] = str((folder / value["plan"]).absolute())
        return inner
    if isinstance(value, list | tuple):
        return [anchored(item, folder) for item in value]
    if isinstance(value, str) and "\0" not in value and (path := plugin_file(value)):
        return f"{(folder / path).resolve()}:{value.rpartition(':')[2]}"
    return value


def _strings(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, Mapping | list):
        for item in value.values() if isinstance(value, Mapping) else value:
            yield from _strings(item)
