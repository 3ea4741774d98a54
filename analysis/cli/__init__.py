"""The command line. It parses, calls the public API and prints.

Each command imports what it needs when it runs, so that `--help` is instant.
"""

from typing import Annotated

import typer

from ..garbage import collect_garbage_rarely
from . import data, edit, planning, runs, scenarios, sweeps
from .terminal import with_terminal

app = typer.Typer(
    help="Simulate indoor radio, and compare localizers, surveys and anchor layouts. "
    "Start with: floorwave run lab",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)

_COMMANDS = {
    "run": runs.run,
    "simulate": runs.simulate,
    "evaluate": runs.evaluate,
    "sweep": sweeps.sweep,
    "study": sweeps.study,
    "import": data.import_,
    "calibrate": planning.calibrate,
    "place": planning.place,
    "new": scenarios.new,
    "edit": edit.edit,
    "list": scenarios.list_,
    "check": scenarios.check,
    "schema": scenarios.schema,
}
for name, command in _COMMANDS.items():
    app.command(name)(with_terminal(command))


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
    """The `floorwave` command."""
    collect_garbage_rarely()
    app(prog_name="floorwave")
