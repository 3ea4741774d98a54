"""Running a sweep, from its settings to its tables. Nothing here draws."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from ...scenarios.loading.source import Source
from ...scenarios.schema.evaluation import EvaluationSpec
from ...scenarios.schema.scenario import Scenario
from ...scenarios.schema.sweep import SweepSpec
from ...sim.base.errors import InputError
from ...sim.recording.recording import Recording
from ..evaluation.inputs import inputs_differ, parse_inputs, shared_inputs
from ..evaluation.stored_settings import (
    object_name,
    object_names,
    objects_in,
    replace_objects,
    settings_yaml,
)
from .axes import axis_labels
from .cells import Cell, SweepPlan
from .journal import Journal, open_journal
from .notes import cell_notes
from .options import merge_options
from .result import Sweep
from .scheduling import run_cells
from .tables import tabulate

_RECORDING_SEEDS = 5  # fewer than a scenario's, since they change only the thinning


def run_sweep(
    source: Source[Any],
    recording: Recording | None = None,
    *,
    vary: Mapping[str, Iterable[Any]] | None = None,
    seeds: int | None = None,
    metric: str | None = None,
    target: Mapping[str, float] | None = None,
    folder: Path | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
) -> Sweep:
    """Runs every cell at every seed. `floorwave.analysis.sweep` describes the options.

    Args:
        source: A scenario, or the evaluation of `recording`.
        recording: What is swept, unless the source is a scenario.
        folder: Where finished runs are kept, and reused. Nothing else is written.

    Raises:
        InputError: If any cell is invalid. Then none has run.
    """
    if workers is not None and workers < 1:
        raise InputError("--workers must be 1 or more.")
    base = source.build()
    written = base.sweep if isinstance(base, Scenario) else SweepSpec(seeds=_RECORDING_SEEDS)
    lists = {path: _python_values(values) for path, values in (vary or {}).items()}
    spec = merge_options(written, vary=lists, seeds=seeds, metric=metric, target=target)
    plan = SweepPlan(source, spec, recording, by_user=bool(vary))
    objects = [*object_names(base), *map(object_name, objects_in(dict(spec)))]
    objects = list(dict.fromkeys(objects))
    scenario_yaml = _sweep_yaml(source, base, spec, folder, objects)

    with open_journal(folder, {cell.world for cell in plan.cells}) as journal:
        work = run_cells(plan, plan.cells, journal, workers, scheduler)
        sweep = Sweep(
            recording.name if recording else base.name,
            _storable_spec(spec),
            *tabulate(plan, plan.cells, journal),
            study=base.study if isinstance(base, Scenario) else None,
            failures=work.failures,
            scenario_yaml=scenario_yaml,
            metrics=plan.metrics,
            objects=objects,
        )
        if sweep.summary.is_empty() and not sweep.failures:
            raise _nothing_scored(sweep)
        notes = list(recording.notes) if recording else []
        if work.reused:
            notes.append(f"Reused {work.reused:,} of {work.jobs:,} runs, which had finished.")
        notes += cell_notes(plan.cells, journal, spec.split)

        if cells := list(_cells_on_shared_inputs(plan.cells, journal)):
            failures = run_cells(plan, cells, journal, workers, scheduler).failures
            tables = tabulate(plan, cells, journal)._asdict()
            on_shared_inputs = replace(sweep, **tables, study=None, failures=failures)
            sweep = replace(sweep, on_shared_inputs=on_shared_inputs)
            notes += [
                f"On the inputs that all share, {name} failed: {cause}"
                for name, cause in failures.items()
            ]
        return replace(sweep, notes=[*notes, *journal.notes])


def _nothing_scored(sweep: Sweep) -> InputError:
    no_inputs = "no localizer can run, as the survey offers none of their inputs"
    if sweep.spec.split == "room":
        return InputError(
            f"{sweep.name}: no tag entered a named room, or else {no_inputs}. "
            "Name more rooms, or leave out split."
        )
    return InputError(f"{sweep.name}: {no_inputs}. Choose other localizers or features.")


def _python_values(values: Any) -> Any:
    """A NumPy array or a range as a list. Anything that is no collection is refused later."""
    if isinstance(values, str | Mapping) or not isinstance(values, Iterable):
        return values
    return [value.item() if isinstance(value, np.generic) else value for value in values]


def _cells_on_shared_inputs(cells: list[Cell], journal: Journal) -> Iterator[Cell]:
    """The cells whose localizers' inputs differ, with each held to those that all share."""
    for cell in cells:
        inputs = {}
        for index, localizer in enumerate(cell.localizers):
            at_each_seed = (journal.runs(cell.world, seed, localizer.key) for seed in cell.seeds)
            if runs := next(filter(None, at_each_seed), None):
                inputs[index] = parse_inputs(runs[0].row["inputs"])
        if not inputs_differ(list(inputs.values())):
            continue
        if shared := shared_inputs(list(inputs.values())):
            localizers = [
                cell.localizers[index].held_to(shared)
                if len(own) > len(shared)
                else cell.localizers[index]
                for index, own in inputs.items()
            ]
            yield replace(cell, localizers=localizers)


def _storable_spec(spec: SweepSpec) -> SweepSpec:
    """With objects by their names, so that it can be saved."""
    vary = {
        path: axis_labels(path, values) if objects_in(values) else values
        for path, values in spec.vary.items()
    }
    return spec.model_copy(update={"vary": vary, "cases": replace_objects(spec.cases, object_name)})


def _sweep_yaml(
    source: Source[Any],
    base: Scenario | EvaluationSpec,
    spec: SweepSpec,
    folder: Path | None,
    objects: list[str],
) -> str:
    # As written, not resolved: a varied key such as the technology fills in others.
    data = source.data() | {"seed": base.seed, "sweep": dict(spec)}
    if isinstance(base, Scenario):
        data.setdefault("conditions", base.conditions.model)
        purpose = "floorwave sweep repeats it."
    else:
        purpose = "The recording was swept with these."
    comment = f"floorwave {version('floorwave')}. {purpose}"
    return settings_yaml(data, folder, comment, objects)
