"""Python's garbage collector, set for a process that floorwave owns."""

import atexit
import gc

_OBJECTS_BETWEEN_COLLECTIONS = 100_000


def collect_garbage_rarely() -> None:
    """For the command and its workers; a user's own process is left as it is.

    Importing the libraries and compiling kernels make millions of objects that live on. Searching
    them for garbage, on the way and again at exit, would take a fifth of a short command.
    """
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)
