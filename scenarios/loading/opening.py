"""Opening a scenario: a file, a built-in name, or data from Python."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from ...sim.base.yaml_file import Document
from ...sim.recording.recording import Recording
from ..schema.evaluation import EvaluationSpec
from ..schema.paths import make_paths_absolute
from ..schema.scenario import Scenario
from .files import find, read_document
from .source import Model, Source

ScenarioLike = str | Path | Mapping[str, Any] | Scenario
"""A built-in name, a file, data as a file would hold it, or a loaded scenario."""


def load_scenario(
    scenario: ScenarioLike, overrides: Mapping[str, Any] | None = None, allow_code: bool = False
) -> Scenario:
    """Reads a scenario and checks it.

    Args:
        scenario: A built-in name, a YAML file, a dictionary with a file's keys, or a `Scenario`.
        overrides: New values by their paths, such as `{"survey.spacing_m": 2}`.
        allow_code: Run the code that a file names. Code that you name here runs in any case.

    Raises:
        InputError: With the file, the line and the remedy.
    """
    return open_scenario(scenario, allow_code).set(overrides or {}).build()


def as_scenario(scenario: ScenarioLike) -> Scenario:
    """The scenario itself, if it is loaded already."""
    return scenario if isinstance(scenario, Scenario) else load_scenario(scenario)


def open_scenario(scenario: ScenarioLike, allow_code: bool = False) -> Source[Scenario]:
    """A scenario as written, ready to be changed and built. `load_scenario` has the arguments."""
    if not isinstance(scenario, Scenario | Mapping):
        document, written = read_document(find(scenario))
        return Source(Scenario, document, written, allow_code)
    data = scenario.resolved() if isinstance(scenario, Scenario) else scenario
    written = make_paths_absolute(data, Path())
    source = Source(Scenario, Document("scenario", data), written, allow_code)
    if isinstance(scenario, Scenario):  # its own code was allowed as it loaded, but not its sweep's
        source = replace(source, readings=scenario.plan_readings)
        return source.trust(written | {"sweep": None})
    # The caller vouches for the code that they name, but not for that of a file which it extends.
    return source.trust(written)


def open_evaluation(recording: Recording, allow_code: bool = False) -> Source[EvaluationSpec]:
    """How to score a recording. A simulated one remembers its scenario's seed and line-up."""
    lineup = recording.provenance.lineup
    return Source(EvaluationSpec, Document(recording.name, lineup), lineup, allow_code)


def apply_options(
    source: Source[Model],
    seed: int | None = None,
    overrides: Mapping[str, Any] | None = None,
    localizers: Sequence[Any] | None = None,
    features: str | Sequence[str] | None = None,
) -> Source[Model]:
    """The source with the options that most commands share. None leaves a key as it is."""
    if localizers:
        source = source.choose(localizers)
    options = {"seed": seed, "features": features}
    given = {key: value for key, value in options.items() if value is not None}
    return source.set({**(overrides or {}), **given})
