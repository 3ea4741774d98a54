"""The main job: simulate, localize and score."""

import traceback
from collections.abc import Mapping, Sequence
from copy import deepcopy
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from ..localizers.protocol import Localizer
from ..localizers.registry import as_localizer
from ..scenarios.lineup import Lineup
from ..scenarios.loading import ScenarioLike, open_replay, open_scenario
from ..scenarios.replay import Replay
from ..scenarios.scenario import Scenario
from ..scenarios.source import Source
from ..sim import simulation
from ..sim.data.output import Output
from ..sim.data.plausible import without_impossible
from ..sim.data.reading import read_recording
from ..sim.data.recording import Recording
from ..sim.data.tables import write_csv
from ..sim.data.writing import RECORDING_FILES, write_recording
from ..sim.errors import InputError
from ..sim.progress import steps
from .result import Result
from .saving import RESULT_FILES, RUN_FILES, FigureFormat, write_result
from .scoring import score, usable_inputs

Model = TypeVar("Model", bound=Lineup)
Choice = Sequence[Any] | Mapping[str, Any] | None
"""Names, entries as in a scenario, or objects; or objects by their labels."""


def run(
    scenario: ScenarioLike,
    out: str | Path | None = None,
    *,
    seed: int | None = None,
    overrides: Mapping[str, Any] | None = None,
    localizers: Choice = None,
    features: str | None = None,
    allow_code: bool = False,
    event_log: bool = False,
    figures: FigureFormat = "png",
) -> Result:
    """Simulates a scenario and scores its localizers. Files are written only if `out` is given."""
    named, objects = _split(localizers)
    built = varied(open_scenario(scenario, allow_code), seed, overrides, named, features).build()
    output = Output(out, RUN_FILES) if out is not None else None
    simulated = simulated_run(built)
    result = evaluated(simulated.recording, built, objects, only_objects=named == [])
    if output:
        with output.staged() as folder:
            write_recording(simulated.recording, folder / "recording")
            (folder / "scenario.yaml").write_text(built.to_yaml(output.folder), "utf-8")
            if event_log:
                write_csv(simulated.event_log(), folder / "events.csv")
            write_result(result, folder, figures)
    return result


def simulate(
    scenario: ScenarioLike,
    out: str | Path | None = None,
    *,
    seed: int | None = None,
    overrides: Mapping[str, Any] | None = None,
    allow_code: bool = False,
    event_log: bool = False,
) -> Recording:
    built = varied(open_scenario(scenario, allow_code), seed, overrides).build()
    output = Output(out, [*RECORDING_FILES, "events.csv"]) if out is not None else None
    simulated = simulated_run(built)
    if output:
        with output.staged() as folder:
            write_recording(simulated.recording, folder)
            if event_log:
                write_csv(simulated.event_log(), folder / "events.csv")
    return simulated.recording


def evaluate(
    recording: Recording | str | Path,
    out: str | Path | None = None,
    *,
    seed: int | None = None,
    overrides: Mapping[str, Any] | None = None,
    localizers: Choice = None,
    features: str | None = None,
    allow_code: bool = False,
    figures: FigureFormat = "png",
) -> Result:
    """Scores localizers on a recording: by default its scenario's, or else every built-in one."""
    recording = as_recording(recording)
    named, objects = _split(localizers)
    replay = varied(open_replay(recording, allow_code), seed, overrides, named, features).build()
    output = Output(out, RESULT_FILES) if out is not None else None
    result = evaluated(replay.thinned(recording), replay, objects, only_objects=named == [])
    if output:
        with output.staged() as folder:
            write_result(result, folder, figures)
    return result


def save_recording(recording: Recording, out: str | Path, made_from: Sequence[Path] = ()) -> None:
    for path in made_from:
        if path.resolve() in [Path(out, name).resolve() for name in RECORDING_FILES]:
            raise InputError(f"{path} is being read, and would be replaced. Choose another --out.")
    with Output(out, RECORDING_FILES).staged() as folder:
        write_recording(recording, folder)


def as_recording(recording: Recording | str | Path) -> Recording:
    return recording if isinstance(recording, Recording) else read_recording(recording)


def varied(
    source: Source[Model],
    seed: int | None = None,
    overrides: Mapping[str, Any] | None = None,
    localizers: Sequence[Any] | None = None,
    features: str | None = None,
) -> Source[Model]:
    """The source with the options that most commands share."""
    source = source.choose(localizers) if localizers else source
    options = {"seed": seed, "features": features}
    return source.set({**(overrides or {}), **{k: v for k, v in options.items() if v is not None}})


def simulated_run(scenario: Scenario) -> simulation.Simulation:
    """Its recording remembers the line-up, so that `evaluate` repeats `run`."""
    simulated = simulation.simulate(scenario)
    lineup = scenario.model_dump(mode="json", include={"localizers", "features"})
    recording = replace(simulated.recording, provenance=simulated.recording.provenance | lineup)
    return replace(simulated, recording=without_impossible(recording))


def evaluated(
    recording: Recording,
    settings: Scenario | Replay,
    objects: Mapping[str, Any] | None = None,
    only_objects: bool = False,
) -> Result:
    specs = [] if only_objects else settings.localizers
    entrants = [(spec.title, spec.kind, spec.build) for spec in specs]
    for label, given in (objects or {}).items():
        entrants.append((label, _class_name(given), partial(_own_copy, given)))
    scores, failures, notes = [], {}, list(recording.notes)
    for label, kind, make in steps(entrants, "localizing"):
        try:
            localizer = make()
            if inputs := usable_inputs(localizer, recording, settings.features):
                scores.append(score(localizer, label, recording, inputs, (settings.seed, kind)))
            else:
                notes.append(f"{label} was left out: the survey offers none of its inputs.")
        except (Exception, SystemExit) as error:
            failures[label] = failure_cause(error)
    if not (scores or failures):
        held = " and ".join(recording.survey.inputs)
        cause = f"holds only {held}" if held else "heard no anchor"
        remedy = (
            "Choose other localizers or features" if held else "Check the power and sensitivity"
        )
        raise InputError(
            f"{recording.name}: no localizer can run, as the survey {cause}. {remedy}."
        )
    return Result(settings, recording, scores, failures, notes)


def failure_cause(error: BaseException) -> str:
    """The error, and the last line outside installed libraries that it passed through."""
    frames = traceback.extract_tb(error.__traceback__)
    own = [frame for frame in frames if "site-packages" not in frame.filename] or frames
    return f"{type(error).__name__}: {error} ({Path(own[-1].filename).name}:{own[-1].lineno})"


def _class_name(given: Any) -> str:
    return (given if isinstance(given, type) else type(given)).__name__


def _own_copy(given: Any) -> Localizer:
    return as_localizer(given() if isinstance(given, type) else deepcopy(given))


def _split(localizers: Choice) -> tuple[list[Any] | None, dict[str, Any]]:
    """Those that are named, and those that are objects."""
    if localizers is None:
        return None, {}
    if isinstance(localizers, Mapping):
        return [], dict(localizers)
    localizers = localizers.split(",") if isinstance(localizers, str) else localizers
    named = [one for one in localizers if isinstance(one, str | Mapping)]
    objects = [one for one in localizers if not isinstance(one, str | Mapping)]
    labelled = {_class_name(one): one for one in objects}
    if len(labelled) < len(objects):
        raise InputError("two localizers are of one class. Pass them as {label: localizer}.")
    return named, labelled
