"""The command line. It parses, calls the public API and prints.

Each command imports what it needs when it runs, so that `--help` is instant.
"""

import atexit
import gc
from typing import Annotated

import typer

from . import data, planning, runs, scenarios, sweeps
from .terminal import guarded

app = typer.Typer(
    help="Simulate indoor radio, and compare localizers, surveys and anchor layouts. "
    "Start with: floorwave run lab",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)

for name, command in {
    "run": runs.run,
    "simulate": runs.simulate,
    "evaluate": runs.evaluate,
    "sweep": sweeps.sweep,
    "study": sweeps.study,
    "import": data.import_,
    "calibrate": planning.calibrate,
    "place": planning.place,
    "new": scenarios.new,
    "list": scenarios.list_,
    "check": scenarios.check,
    "schema": scenarios.schema,
}.items():
    app.command(name)(guarded(command))


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"floorwave {version('floorwave')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool,
        typer.Option(
            "--version", help="Print the version.", callback=_print_version, is_eager=True
        ),
    ] = False,
) -> None: ...


def main() -> None:
    # Importing the libraries makes millions of objects that live on. Sweeping them for garbage,
    # on the way and again at exit, would take a fifth of a short command.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    app(prog_name="floorwave")
