"""Long work that a button starts: one job at a time, in a thread, with progress."""

import logging
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from threading import Event, Thread
from typing import Any, NamedTuple

from ...sim.base.errors import InputError
from ...sim.base.progress import report_progress_to
from .layout import Data


class Outcome(NamedTuple):
    """What a job ends with.

    Attributes:
        answer: The result, in a sentence or two.
        notes: Warnings and failures.
        report: The page that it wrote.
        changes: Lists of the layout that it proposes, by their keys.
    """

    answer: str
    notes: list[str]
    report: Path
    changes: Data


class _Stopped(KeyboardInterrupt):
    """The user has stopped the job. Everything on its way already cleans up after Ctrl-C."""


@dataclass(eq=False)
class _Stage:
    label: str
    total: int | None
    done: int = 0


@dataclass
class Job:
    """One run or placement.

    Attributes:
        work: It is called once, in a thread of its own.
        outcome: Once it has ended well.
    """

    work: Callable[[], Outcome]
    outcome: Outcome | None = None
    _error: str = ""
    _stages: list[_Stage] = field(default_factory=list)
    _stop: Event = field(default_factory=Event)
    _ended: Event = field(default_factory=Event)

    @property
    def is_running(self) -> bool:
        """Whether it has yet to end."""
        return not self._ended.is_set()

    def start(self) -> None:
        """Returns at once."""
        Thread(target=self._perform, name="floorwave job", daemon=True).start()

    def stop(self) -> None:
        """Ends it at its next step, with nothing written."""
        self._stop.set()

    def wait(self) -> None:
        """Returns when it has ended."""
        self._ended.wait()

    def status(self) -> Data:
        """Its `state`, with the `stages` that it is in, its outcome or its `error`."""
        if self.is_running:
            return {"state": "running", "stages": [vars(stage) for stage in list(self._stages)]}
        if self.outcome:
            report = self.outcome.report.name
            return {"state": "done", **self.outcome._asdict(), "report": report}
        return {"state": "failed", "error": self._error} if self._error else {"state": "stopped"}

    def _perform(self) -> None:
        try:
            with report_progress_to(self._watch):
                self.outcome = self.work()
        except _Stopped:
            pass
        except (InputError, OSError) as error:
            self._error = str(error)
        except (Exception, SystemExit) as error:  # the editor outlives it, with the unsaved work
            logging.getLogger(__name__).exception("the job failed")
            self._error = f"{type(error).__name__}: {error}"
        finally:
            self._ended.set()

    def _watch(self, items: Iterable[Any], label: str, total: int | None) -> Iterator[Any]:
        stage = _Stage(label, total)
        self._stages.append(stage)
        try:
            for item in items:
                if self._stop.is_set():
                    raise _Stopped
                yield item
                stage.done += 1
        finally:
            self._stages.remove(stage)
