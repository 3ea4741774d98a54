"""`calibrate` and `place`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from . import options as o
from .terminal import say, say_json, warn


def calibrate(
    recording: o.RecordingFolder,
    out: Annotated[Path, Option(metavar="FILE", help="The scenario to write.")] = Path("twin.yaml"),
    technology: Annotated[
        str | None,
        Option(metavar="NAME", help="The preset for what is not fitted. Default: Wi-Fi."),
    ] = None,
    figures: o.Figures = o.Format.PNG,
    json: o.Json = False,
) -> None:
    """Fit a scenario, the twin, to a recording's survey."""
    from ..calibration.twin import calibrate

    twin = calibrate(recording, out, technology=technology, figures=figures.value)
    warn(*twin.measured.notes)
    if json:
        say_json(answer=twin.answer, scenario=twin.scenario.resolved(), out=str(out))
    else:
        say(twin.answer, f"Wrote {out} and {out.with_suffix('.png')}. Next: floorwave run {out}")
