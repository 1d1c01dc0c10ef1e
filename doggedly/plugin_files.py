"""Loads the user's own code: the files of `DOGGEDLY_PLUGINS`, and packages' entry points."""

import sys
import threading
from collections.abc import Iterator
from functools import cache
from importlib.metadata import EntryPoint
from pathlib import Path
from types import ModuleType
from typing import TypeVar

from doggedly.core.errors import DoggedlyError, ErrorKind

T = TypeVar("T")

_LOADING = threading.Lock()


def defined_in(plugins: Path | None, kind: type[T]) -> Iterator[tuple[Path, T]]:
    """Yields the values of one kind in a file, or in a folder of files, each with its file."""
    if plugins is None:
        return
    for path in sorted(plugins.glob("[!._]*.py")) if plugins.is_dir() else [plugins]:
        try:
            with _LOADING:
                module = _run(path, path.read_bytes())
        except (Exception, SystemExit) as error:
            raise _broken(str(path), error, "Correct the file or DOGGEDLY_PLUGINS.") from error
        yield from [(path, value) for value in vars(module).values() if isinstance(value, kind)]


def installed(point: EntryPoint, kind: type[T], decorator: str) -> T:
    try:
        value = point.load()
    except (Exception, SystemExit) as error:
        raise _broken(point.value, error, "Repair or remove its package.") from error
    if not isinstance(value, kind):
        cause = f"The entry point {point.value} is not a {decorator.replace('_', ' ')}."
        raise DoggedlyError(ErrorKind.USAGE, cause, f"Decorate it with @{decorator}.")
    return value


@cache
def _run(path: Path, source: bytes) -> ModuleType:
    """Runs a file once for each version of it, so that a running worker picks up an edit."""
    module = ModuleType(f"doggedly_plugin_{path.stem}")
    module.__file__ = str(path)
    sys.modules[module.__name__] = module  # dataclasses look their module up
    exec(compile(source, path, "exec"), vars(module))
    return module


def _broken(place: str, error: BaseException, fix: str) -> DoggedlyError:
    cause = f"Cannot load {place}: {type(error).__name__}: {str(error)[:200].rstrip('.')}."
    return DoggedlyError(ErrorKind.USAGE, cause, fix)
