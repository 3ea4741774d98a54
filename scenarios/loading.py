"""Opening a scenario: a file, a built-in name, or data from Python."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ..sim.data.recording import Recording
from .files import anchored, find, read_document
from .replay import Replay
from .scenario import Scenario
from .source import Source
from .yaml_file import Document

ScenarioLike = str | Path | Mapping[str, Any] | Scenario


def open_scenario(scenario: ScenarioLike, allow_code: bool = False) -> Source[Scenario]:
    if isinstance(scenario, Scenario | Mapping):
        data = scenario.resolved() if isinstance(scenario, Scenario) else scenario
        return Source(Scenario, Document("scenario", data), anchored(data, Path()), True)
    return Source(Scenario, *read_document(find(scenario)), allow_code)


def open_replay(recording: Recording, allow_code: bool = False) -> Source[Replay]:
    """A simulated recording remembers its scenario's seed and localizers."""
    remembered = ("seed", "localizers", "features")
    kept = {key: value for key, value in recording.provenance.items() if key in remembered}
    return Source(Replay, Document(recording.name, kept), kept, allow_code)


def load_scenario(
    scenario: ScenarioLike, overrides: Mapping[str, Any] | None = None, allow_code: bool = False
) -> Scenario:
    """Reads and checks it. `overrides` maps paths such as "survey.spacing_m" to values."""
    return open_scenario(scenario, allow_code).set(overrides or {}).build()
