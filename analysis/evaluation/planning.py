"""All that `evaluate` will do. Making a plan checks every input, and runs no localizer."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from ...localizers.protocol import usable_inputs
from ...localizers.registry import LOCALIZERS
from ...scenarios.loading.overrides import entry_title
from ...scenarios.loading.source import Source
from ...scenarios.schema.evaluation import EvaluationSpec
from ...sim.base.errors import InputError
from ...sim.base.progress import with_progress
from ...sim.recording.reader import as_recording
from ...sim.recording.recording import Recording
from .comparison import check_lineup, compare_localizers, nothing_to_read
from .inputs import offered_inputs
from .leaderboard import Leaderboard
from .metric import Metric
from .metrics import RIGHT_LEVEL, deciding_metric, metric_table, own_metrics
from .result import Result
from .stored_settings import objects_note

RecordingLike = Recording | str | Path
"""A recording, its folder, or the folder of a run."""

_COLUMN_NAMES = ("localizer", "online")  # they stand beside the recordings' in the overview
_MOST_NAME_LENGTH = 60


class Evaluation:
    """One recording, and checked settings to score it with.

    Args:
        recording: What to score.
        source: The settings as written, with the user's options.
        yardstick: A localizer that runs even if the settings do not list it.

    Attributes:
        recording: Before any thinning.
        settings: Its localizers, and how much of its survey they get.
        metrics: By name, those that its results will have.

    Raises:
        InputError: If the settings are invalid, or ask for what the recording lacks.
    """

    def __init__(
        self, recording: Recording, source: Source[EvaluationSpec], yardstick: str | None = None
    ) -> None:
        self.recording = recording
        self.settings = (_with_localizer(source, yardstick) if yardstick else source).build()
        self.metrics = check_lineup(self.settings, recording)
        offered = set(offered_inputs(recording, self.settings))
        # A user's localizer may fail as it is built, which is then reported with its results.
        if all(
            spec.is_built_in and not usable_inputs(spec.build(), offered)
            for spec in self.settings.localizers
        ):
            raise nothing_to_read(recording)
        self._has_stored_lineup = not source.chosen

    def score(self) -> Result:
        """Runs the localizers."""
        thinned = self.settings.thinned(self.recording)
        result = compare_localizers(thinned, self.settings, self.metrics)
        if self.recording.provenance.objects and self._has_stored_lineup:
            result.notes.append(objects_note(self.recording.provenance.objects))
        return result


class LeaderboardPlan:
    """The evaluations of several recordings, each with the yardstick among its localizers.

    Args:
        recordings: What to score.
        source_of: Gives a recording's settings, with the user's options.
        yardstick: The label or name of a localizer.
        metric: The name of the figure to compare.

    Attributes:
        evaluations: By a name that is safe for a folder, and unique whatever the letter case.

    Raises:
        InputError: With the name of the recording that is at fault.
    """

    def __init__(
        self,
        recordings: Sequence[RecordingLike],
        source_of: Callable[[Recording], Source[EvaluationSpec]],
        yardstick: str,
        metric: str,
    ) -> None:
        if not recordings:
            raise InputError("the list of recordings is empty. Name at least one.")
        self.evaluations: dict[str, Evaluation] = {}
        self._yardstick = entry_title(yardstick)
        named = dict(zip(_distinct_names(recordings), recordings, strict=True))
        for name, given in with_progress(named.items(), "reading"):
            try:
                recording = as_recording(given)
                self.evaluations[name] = Evaluation(recording, source_of(recording), yardstick)
                self._check_yardstick(self.evaluations[name])
            except InputError as error:
                raise InputError(f"{error}\nIn the recording {name}. Nothing was run.") from None
        self._metric = self._find_metric(metric)

    def score(self) -> Leaderboard:
        """Runs the localizers on every recording."""
        pending = with_progress(self.evaluations.items(), "recordings")
        results = {name: evaluation.score() for name, evaluation in pending}
        return Leaderboard(results, self._yardstick, self._metric)

    def _check_yardstick(self, evaluation: Evaluation) -> None:
        """The first recording settles the letter case of its label."""
        titles = [spec.title for spec in evaluation.settings.localizers]
        if len(self.evaluations) == 1:
            spellings = {title.casefold(): title for title in titles}
            self._yardstick = spellings.get(self._yardstick.casefold(), self._yardstick)
        if self._yardstick not in titles:
            raise InputError(
                f'no localizer has the label "{self._yardstick}". Name one as the yardstick: '
                f"{', '.join(titles)}."
            )

    def _find_metric(self, name: str) -> Metric:
        """One for all recordings. On a single level, a penalised figure is the plain one."""
        tables = [evaluation.metrics for evaluation in self.evaluations.values()]
        own = [metric for table in tables for metric in own_metrics(table)]
        of_one_level = metric_table(own, several_levels=False)
        if name in of_one_level and not any(RIGHT_LEVEL.name in table for table in tables):
            return of_one_level[name]
        return deciding_metric(name, metric_table(own, several_levels=True))


def _with_localizer(source: Source[EvaluationSpec], name: str) -> Source[EvaluationSpec]:
    """The source with this localizer last in its line-up, unless it is there already."""
    # Before the changes, since one of them may set a parameter of this very localizer.
    entries = replace(source, changes=()).data().get("localizers") or list(LOCALIZERS.built_in)
    if entry_title(name).casefold() in {entry_title(entry).casefold() for entry in entries}:
        return source
    alone = source.choose([{"name": name}])
    return replace(alone, chosen=[*entries, *alone.chosen])


def _distinct_names(recordings: Sequence[RecordingLike]) -> list[str]:
    """Each folder's name; with its parent's if another shares it; and numbered if that is, too."""
    paths = [_naming_path(given) for given in recordings]
    folders = [path for path in paths if path.is_absolute()]
    if repeated := [path for path in folders if folders.count(path) > 1]:
        raise InputError(f"{repeated[0]} is named twice. Keep one.")
    own_names = [path.name.casefold() for path in paths]
    names = []
    taken: set[str] = set(_COLUMN_NAMES)
    for path in paths:
        is_shared = own_names.count(path.name.casefold()) > 1
        text = f"{path.parent.name} {path.name}" if is_shared else path.name
        # Without dots, it can be neither a way out of the folder nor one of the files there.
        stem = "-".join(re.findall(r"[\w-]+", text))[:_MOST_NAME_LENGTH] or "recording"
        name = stem
        number = 1
        while name.casefold() in taken:
            number += 1
            name = f"{stem}-{number}"
        taken.add(name.casefold())
        names.append(name)
    return names


def _naming_path(given: RecordingLike) -> Path:
    """A folder's absolute path, or for an object its name as a relative one."""
    if isinstance(given, Recording):
        return Path(given.name.replace("/", " ").replace("\\", " "))
    path = Path(given).resolve()
    return path.parent if path.name == "recording" else path  # a run's folder has the name
