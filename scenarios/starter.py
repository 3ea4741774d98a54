"""A scenario file to start from."""

import re
from pathlib import Path

from ..sim.errors import InputError
from .files import built_in, find


def write_starter(name: str | None = None, out: Path | None = None, like: str = "lab") -> Path:
    """`name` is the built-in to copy, or else the file to write."""
    if name in built_in() or name in built_in("studies") or (name and out):
        like, name = name, None
    path = out or Path(name or like)
    path = path if path.suffix else path.with_suffix(".yaml")
    text = re.sub(r"(?m)^name: .*\n", "", find(like).read_text("utf-8"))  # the file names it
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with path.open("x", encoding="utf-8") as file:
            file.write(text)
    except FileExistsError:
        raise InputError(f"{path} exists already. Choose another name.") from None
    return path
