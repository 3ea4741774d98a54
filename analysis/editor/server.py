"""The editor's server, which listens on this machine alone."""

import socket
import time
from secrets import token_urlsafe
from threading import Thread
from typing import Any, Self

from werkzeug.serving import WSGIRequestHandler, make_server

from ...sim.base.errors import InputError
from .guards import LOOPBACK
from .routes import Workspace, create_app

_POLL_S = 0.1  # how soon it notices that it is closed
_LAST_PORT = 65_535


class _QuietHandler(WSGIRequestHandler):
    def log_request(self, *_: Any, **__: Any) -> None:
        """A line for each request would fill the terminal, and would hold the token."""


class Editor:
    """An editor that is being served. `edit` starts one, and a `with` block closes it.

    Attributes:
        url: Its page. Whoever on this machine has the address can edit the scenario.
    """

    def __init__(self, workspace: Workspace, port: int) -> None:
        self._workspace = workspace
        token = token_urlsafe()
        app = create_app(workspace, token)
        with _listen(port) as listener:  # Werkzeug would end the program if the port were taken
            self._server = make_server(
                LOOPBACK, port, app, True, request_handler=_QuietHandler, fd=listener.fileno()
            )
            self.url = f"http://{LOOPBACK}:{listener.getsockname()[1]}/{token}/"
        self._thread = Thread(target=self._server.serve_forever, args=[_POLL_S], daemon=True)
        self._thread.start()

    @property
    def has_unsaved_work(self) -> bool:
        """Whether an open page has changes that are not in the file."""
        return any(draft.is_unsaved for draft in list(self._workspace.drafts.values()))

    def wait(self) -> None:
        """Serves until the editor is closed, or Ctrl-C raises KeyboardInterrupt."""
        while self._thread.is_alive():
            time.sleep(_POLL_S)

    def close(self) -> None:
        """Stops serving, and stops any run or placement. It saves nothing."""
        self._server.shutdown()
        for job in self._workspace.jobs:
            job.stop()
            job.wait()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"Editor at {self.url}"


def _listen(port: int) -> socket.socket:
    if not 0 <= port <= _LAST_PORT:
        raise InputError(f"--port {port}: a port is a number up to {_LAST_PORT}.")
    try:
        return socket.create_server((LOOPBACK, port))
    except OSError as error:
        raise InputError(f"--port {port} is taken or forbidden. Choose another.") from error
