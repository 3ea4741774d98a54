"""Users' own code, named as `file.py:Name` or `package.module:Name`."""

import ast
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


def files_of(path: Path, found: dict[str, bytes] | None = None) -> dict[str, bytes]:
    """The source of a user's file, after that of each `.py` file beside it that it imports."""
    found, supplied = {} if found is None else found, _supplied.get() or {}
    source = found[str(path)] = supplied[str(path)] if str(path) in supplied else path.read_bytes()
    for node in ast.walk(ast.parse(source, path.name)):
        names = [alias.name for alias in node.names] if isinstance(node, ast.Import) else []
        names += [node.module] if isinstance(node, ast.ImportFrom) and node.module else []
        for sibling in (path.with_name(f"{name}.py") for name in names):
            if str(sibling) not in found and (str(sibling) in supplied or sibling.is_file()):
                files_of(sibling, found)
    found[str(path)] = found.pop(str(path))
    return found


def _run_file(path: Path) -> ModuleType:
    """Without touching sys.path, or leaving a __pycache__ behind. Edited files load anew."""
    files = files_of(path)
    own_name = f"floorwave_plugin_{digest(*files, *(source.hex() for source in files.values())):x}"
    if own_name not in sys.modules:
        for file, source in files.items():
            module = ModuleType(own_name if file == str(path) else Path(file).stem)
            module.__file__, sys.modules[module.__name__] = file, module
            try:
                exec(compile(source, file, "exec"), vars(module))
            except BaseException:
                del sys.modules[module.__name__]
                raise
    return sys.modules[own_name]
