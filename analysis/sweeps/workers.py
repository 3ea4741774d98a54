"""Running jobs on this machine: in this process, or in joblib's worker processes."""

import time
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from itertools import islice
from typing import Any

from ...sim.base.threads import core_count
from .job import Job, OtherCodeError, Outcome, perform
from .worker_setup import ONE_THREAD, prepare_worker

Finished = tuple[Job, Outcome]

JOBS_PER_WORKER = 2
"""One that runs and one that waits. No more exist at a time, so memory stays flat."""

_POLL_S = 1.0
# loky's manager thread raises KeyError if its workers are killed before it has queued a new job.
_QUEUEING_S = 0.1
_MOST_CAUSE_LENGTH = 120


def run_locally(jobs: Iterator[Job], count: int, workers: int | None) -> Generator[Finished]:
    """Each of `count` jobs with its outcome, in the order in which they finish."""
    workers = min(workers or core_count(), count)
    if workers > 1:
        return _run_in_processes(jobs, workers)
    return ((job, perform(job)) for job in jobs)


def submit_gradually(
    jobs: Iterator[Job], submit: Callable[[Job], Future[Any]], capacity: Callable[[], int]
) -> Iterator[tuple[Job, Future[Any]]]:
    """Each job with its future, once that is done.

    Args:
        jobs: They are made only as they are needed.
        submit: Starts one.
        capacity: How many may be unfinished at a time. It is asked at least once a second.
    """
    unfinished: dict[Future[Any], Job] = {}
    while True:
        for job in islice(jobs, max(capacity() - len(unfinished), 0)):
            unfinished[submit(job)] = job
        if not unfinished:
            return
        for future in wait(unfinished, _POLL_S, FIRST_COMPLETED).done:
            yield unfinished.pop(future), future


def outcome_of(job: Job, future: Future[Outcome]) -> Outcome:
    """Waits for a job. If its worker died, that is the job's failure.

    Raises:
        OtherCodeError: If the worker has other code.
    """
    error = future.exception()
    if error is None:
        return future.result()
    if isinstance(error, OtherCodeError):
        raise error
    cause = f"{type(error).__name__}: {str(error)[:_MOST_CAUSE_LENGTH]}"
    return Outcome.of_failure(job, f"its worker died ({cause})")


def _run_in_processes(jobs: Iterator[Job], workers: int) -> Generator[Finished]:
    from joblib.externals.loky import get_reusable_executor

    def pool() -> Any:  # the same one, until a worker dies
        return get_reusable_executor(workers, env=ONE_THREAD, initializer=prepare_worker)

    def submit(job: Job) -> Future[Outcome]:
        return pool().submit(perform, job)

    # One crash takes its neighbours' jobs with it, so each of those runs again alone.
    suspects: list[Job] = []
    try:
        for job, future in submit_gradually(jobs, submit, lambda: JOBS_PER_WORKER * workers):
            if isinstance(future.exception(), BrokenExecutor):
                suspects.append(job)
            else:
                yield job, outcome_of(job, future)
        for job in suspects:
            yield job, outcome_of(job, submit(job))
    except BaseException:
        time.sleep(_QUEUEING_S)
        pool().shutdown(wait=True, kill_workers=True)
        raise
