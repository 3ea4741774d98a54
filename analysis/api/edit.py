"""`edit`: draw a site and move its anchors in the browser."""

import webbrowser
from functools import partial
from pathlib import Path
from threading import Thread

from ...scenarios.loading.files import built_in
from ...sim.base.errors import InputError, suggestion
from ..editor.actions import Commands
from ..editor.draft import Draft
from ..editor.routes import Workspace
from ..editor.server import Editor
from .place import place
from .runs import run

_BLANK = """\
# Positions are [x, y] in metres.
radio: {technology: wifi}
survey: {hours: 2}  # the spacing follows from the size of the floor
"""


def edit(
    scenario: str | Path, *, port: int = 0, browser: bool = True, allow_code: bool = False
) -> Editor:
    """Starts the editor on a scenario file, and returns at once.

    Args:
        scenario: A YAML file, which need not exist yet. A built-in's name stands for a copy of
            it, `NAME.yaml`. Nothing is written until the page saves or runs.
        port: The one to listen on, on this machine alone. With 0, any that is free.
        browser: Open the page in the default browser.
        allow_code: Run the code that the file names.

    Returns:
        The editor, with its `url`. It serves until it is closed or the program ends, so a script
        goes on to call its `wait`.

    Raises:
        InputError: If the file cannot be shown, or the port is taken.
    """
    path = Path(scenario)
    starter = _BLANK
    original = built_in().get(str(scenario).lower())
    if original and not path.is_file():
        starter = original.read_text("utf-8")
        path = Path(original.name)
    _check_suffix(path)
    open_draft = partial(Draft, path.absolute(), starter, allow_code)
    open_draft()  # so that a fault is told here, and not only in the page
    editor = Editor(Workspace(open_draft, Commands(run, place)), port)
    if browser:  # one that runs in the terminal would not return
        Thread(target=webbrowser.open, args=[editor.url], daemon=True).start()
    return editor


def _check_suffix(path: Path) -> None:
    if path.suffix.lower() in (".yaml", ".yml"):
        return
    if not path.suffix:
        remedy = (
            f"Name a file that ends in .yaml, or a built-in. {suggestion(path.name, built_in())}"
        )
    elif path.suffix.lower() in (".png", ".jpg", ".jpeg", ".pdf"):
        remedy = "Run floorwave edit site.yaml, and choose this picture there as the underlay."
    else:
        remedy = f"If it is a plan, begin with: floorwave new site.yaml --plan {path}"
    raise InputError(f"{path}: not a scenario file. {remedy}")
