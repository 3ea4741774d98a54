"""Running jobs on a Dask cluster."""

import multiprocessing
import pickle
import threading
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import Future
from time import monotonic
from typing import Any

from ...sim.base.errors import InputError
from .code_version import CodeVersion
from .job import Job, OtherCodeError, Outcome, perform
from .worker_setup import ONE_THREAD, prepare_worker
from .workers import (
    JOBS_PER_WORKER,
    Finished,
    outcome_of,
    submit_gradually,
)

_CONNECT_S = 10
_WAIT_FOR_WORKERS_S = 15  # long enough for Dask to restart a worker
_IDLE_PROCESS_S = 30

_of_thread = threading.local()


def run_on_cluster(
    jobs: Iterator[Job], address: str, code_version: CodeVersion
) -> Generator[Finished]:
    """Each job with its outcome, in the order in which they finish.

    Raises:
        InputError: If the scheduler is lost, has no workers, or has one with other code.
    """
    import cloudpickle

    on_worker = _worker_task(code_version)
    with _connect(address) as client:
        for worker, answer in client.run(on_worker, None).items():
            _refuse_other_code(worker, answer)
        executor = client.get_executor(pure=False)

        def submit(job: Job) -> Future[Any]:
            return executor.submit(on_worker, cloudpickle.dumps(job))

        for job, future in submit_gradually(jobs, submit, _Capacity(client, address)):
            if future.cancelled() or client.status != "running":
                raise _lost(address)
            if future.exception() is not None:
                yield job, outcome_of(job, future)
                continue
            answer = future.result()
            _refuse_other_code(answer["worker"], answer)
            yield job, pickle.loads(answer["outcome"])


def perform_apart(pickled_job: bytes) -> bytes:
    """On a Dask worker: a job's pickled outcome, from a process of this thread's own.

    A crash in the worker itself would count against every job that waits there, and would be
    repeated on other workers until they had died too.
    """
    from joblib.externals.loky import BrokenProcessPool, ProcessPoolExecutor

    if getattr(_of_thread, "pool", None) is None:
        multiprocessing.current_process().daemon = False  # or it could not have a child
        _of_thread.pool = ProcessPoolExecutor(
            1, timeout=_IDLE_PROCESS_S, env=ONE_THREAD, initializer=prepare_worker
        )
    job = pickle.loads(pickled_job)
    future = _of_thread.pool.submit(perform, job)
    if isinstance(future.exception(), BrokenProcessPool):
        _of_thread.pool = None
    outcome: Outcome = outcome_of(job, future)
    return pickle.dumps(outcome)


def _worker_task(expected: CodeVersion) -> Callable[[bytes | None], dict[str, Any]]:
    """What a worker runs. It is nested, so it travels as code, and runs beside any floorwave."""
    package = __package__

    def on_worker(pickled_job: bytes | None) -> dict[str, Any]:
        from importlib import import_module

        from distributed import get_worker

        try:
            differing = import_module(f"{package}.code_version").differing_code(expected)
        except Exception:  # none is installed, or one without this check
            differing = ["floorwave"]
        answer = {"differing": differing}
        if pickled_job is not None:
            answer["worker"] = get_worker().address
            if not differing:
                answer["outcome"] = import_module(f"{package}.cluster").perform_apart(pickled_job)
        return answer

    return on_worker


def _refuse_other_code(worker: str, answer: dict[str, Any]) -> None:
    if answer["differing"]:
        raise OtherCodeError(
            f"the Dask worker at {worker} has other code: {', '.join(answer['differing'])}. "
            "Install the same there as here, and restart it. The same command then resumes."
        )


def _connect(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError as error:
        raise InputError("--scheduler needs Dask. Install floorwave[cluster].") from error
    try:
        return Client(address, timeout=_CONNECT_S, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"no Dask scheduler answers at {address}. Check that it runs.") from error


def _lost(address: str) -> InputError:
    return InputError(f"lost the scheduler at {address}. The same command resumes.")


class _Capacity:
    """How many jobs the cluster can take. It raises once it has been without workers for long."""

    def __init__(self, client: Any, address: str) -> None:
        self._client = client
        self._address = address
        self._empty_since_s: float | None = None

    def __call__(self) -> int:
        if self._client.status != "running":
            raise _lost(self._address)
        try:
            threads = sum(self._client.nthreads().values())
        except OSError as error:
            raise _lost(self._address) from error
        if threads:
            self._empty_since_s = None
        elif self._empty_since_s is None:
            self._empty_since_s = monotonic()
        elif monotonic() - self._empty_since_s > _WAIT_FOR_WORKERS_S:
            raise InputError(
                f"the Dask scheduler at {self._address} has no workers. Start one with: "
                f"dask worker {self._address}. The same command then resumes."
            )
        # Some jobs wait even without a worker, since that is what makes a cluster grow.
        return JOBS_PER_WORKER * (threads + 1)
