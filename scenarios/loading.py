"""Finding a scenario: a file, a built-in name, or data from Python."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ..sim.data.recording import Recording
from ..sim.data.text import decode, read_bytes
from ..sim.errors import InputError, suggestion
from .replay import Replay
from .scenario import Scenario
from .source import Source, anchored
from .yaml_file import Document, parse

ScenarioLike = str | Path | Mapping[str, Any] | Scenario

MAX_SCENARIO_MB = 2
_HERE = Path(__file__).parent


def built_in(kind: str = "builtin") -> dict[str, Path]:
    """The files of the `builtin` scenarios or of the `studies`, by name."""
    return {path.stem: path for path in sorted((_HERE / kind).glob("*.yaml"), key=lambda p: p.stem)}


def summary_line(path: Path) -> str:
    return path.read_text("utf-8").partition("\n")[0].removeprefix("# ")


def find(name: str | Path, kind: str = "builtin") -> Path:
    known = built_in("studies") | built_in() | built_in(kind)
    if Path(name).is_file():
        return Path(name)
    if str(name).lower() not in known:
        raise InputError(
            f"{name}: no such file or built-in. {suggestion(str(name), built_in(kind))}"
        )
    return known[str(name).lower()]


def open_scenario(scenario: ScenarioLike, allow_code: bool = False) -> Source[Scenario]:
    if isinstance(scenario, Scenario | Mapping):
        data = scenario.resolved() if isinstance(scenario, Scenario) else scenario
        return Source(Scenario, Document("scenario", data), anchored(data, Path()), True)
    path = find(scenario)
    shown = path.name if path.is_relative_to(_HERE) else str(path)
    document = parse(decode(read_bytes(path, MAX_SCENARIO_MB), path), shown)
    if not isinstance(document.data, dict):
        raise InputError(
            f"{shown}:1: a scenario has keys such as floor: and anchors:. See floorwave new."
        )
    data = {"name": path.stem, **anchored(document.data, path.parent)}
    return Source(Scenario, document, data, allow_code)


def open_replay(recording: Recording, allow_code: bool = False) -> Source[Replay]:
    """A simulated recording remembers its scenario's seed and localizers."""
    kept = {
        k: v for k, v in recording.provenance.items() if k in ("seed", "localizers", "features")
    }
    return Source(Replay, Document(recording.name, kept), kept, allow_code)


def load_scenario(
    scenario: ScenarioLike, overrides: Mapping[str, Any] | None = None, allow_code: bool = False
) -> Scenario:
    """Reads and checks it. `overrides` maps paths such as "survey.spacing_m" to values."""
    return open_scenario(scenario, allow_code).set(overrides or {}).build()
