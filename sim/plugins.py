"""Users' own code, named as `file.py:Name` or `package.module:Name`."""

import importlib
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from types import ModuleType
from typing import Any

from pydantic import ConfigDict

from .errors import InputError, suggestion
from .randomness import digest
from .settings import Settings

_supplied: ContextVar[Mapping[str, bytes] | None] = ContextVar("supplied", default=None)


class PluginSpec(Settings):
    """A class and the arguments for its constructor: every key besides `name`."""

    model_config = ConfigDict(extra="allow")

    name: str
    """`file.py:Class` or `package.module:Class`."""

    @property
    def parameters(self) -> dict[str, Any]:
        return dict(self.model_extra or {})

    def build(self) -> Any:
        return construct(self.name, self.parameters)


def names_code(name: str) -> bool:
    return ":" in name


def plugin_file(reference: str) -> Path | None:
    source = reference.rpartition(":")[0]
    return Path(source) if source.endswith(".py") else None


def construct(reference: str, parameters: dict[str, Any]) -> Any:
    factory = load_plugin(reference)
    try:
        return factory(**parameters)
    except (TypeError, ValueError) as error:
        raise InputError(f"{reference} refuses its parameters: {error}") from error


def load_plugin(reference: str) -> Any:
    source, _, attribute = reference.rpartition(":")
    if not source:
        raise InputError(f'"{reference}" names no code. Write it as file.py:Class.')
    path = plugin_file(reference)
    try:
        module = _run_file(path) if path else importlib.import_module(source)
    except Exception as error:
        raise InputError(f"cannot load {source}: {type(error).__name__}: {error}") from error
    if not hasattr(module, attribute):
        classes = [name for name, value in vars(module).items() if isinstance(value, type)]
        raise InputError(f'{source} has no "{attribute}". {suggestion(attribute, classes)}')
    return getattr(module, attribute)


@contextmanager
def supplied(files: Mapping[str, bytes]) -> Iterator[None]:
    """Within it, these files are read from memory: a worker need not have them on its disk."""
    token = _supplied.set(files)
    try:
        yield
    finally:
        _supplied.reset(token)


def _run_file(path: Path) -> ModuleType:
    source = (_supplied.get() or {}).get(str(path)) or path.read_bytes()
    name = f"floorwave_plugin_{digest(str(path), source.hex()):x}"  # edits load anew
    if name not in sys.modules:
        module = ModuleType(name)
        module.__file__ = str(path)
        sys.modules[name] = module
        try:
            exec(compile(source, path, "exec"), vars(module))  # leaves no __pycache__ behind
        except BaseException:
            del sys.modules[name]
            raise
    return sys.modules[name]
