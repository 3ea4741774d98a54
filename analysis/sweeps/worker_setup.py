"""What a worker process does first. It imports little, so that this precedes the libraries."""

import signal
import sys

from ..garbage import collect_garbage_rarely

ONE_THREAD = dict.fromkeys(
    ["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "POLARS_MAX_THREADS"], "1"
)
"""A worker's environment. There is a worker per core already."""


def prepare_worker() -> None:
    """Runs in each new worker process."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the coordinator stops them, with no traceback
    sys.stdout = sys.stderr  # the coordinator may be printing JSON
    collect_garbage_rarely()
