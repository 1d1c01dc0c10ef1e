"""Finds the user's own backends, in files and in installed packages."""

import sys
import threading
from collections.abc import Collection
from dataclasses import replace
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path
from types import ModuleType

from doggedly.core.errors import DoggedlyError, ErrorKind
from doggedly.search.backend import Backend
from doggedly.settings import Settings

ENTRY_POINT_GROUP = "doggedly.search"

_LOADING = threading.Lock()


def own_backends(settings: Settings, taken: Collection[str]) -> dict[str, Backend | EntryPoint]:
    """Lists the user's backends, without importing packages. A file's hides a package's."""
    found: dict[str, Backend | EntryPoint] = {
        point.name: point
        for point in entry_points(group=ENTRY_POINT_GROUP)
        if point.name not in taken
    }
    names = set(taken)
    for path in _files(settings.doggedly_plugins):
        for backend in _in_file(path):
            if backend.name in names:
                cause = f"The name of the backend {backend.name} in {path} is taken."
                raise DoggedlyError(ErrorKind.USAGE, cause, "Rename the function.")
            names.add(backend.name)
            found[backend.name] = backend
    return found


def _files(path: Path | None) -> list[Path]:
    if path is None:
        return []
    return sorted(path.glob("[!._]*.py")) if path.is_dir() else [path]


def _in_file(path: Path) -> list[Backend]:
    try:
        with _LOADING:
            module = _run(path, path.read_bytes())
    except (Exception, SystemExit) as error:
        raise _broken(str(path), error, "Correct the file or DOGGEDLY_PLUGINS.") from error
    return [value for value in vars(module).values() if isinstance(value, Backend)]


@cache
def _run(path: Path, source: bytes) -> ModuleType:
    """Runs a file once for each version of it, so that a running worker picks up an edit."""
    module = ModuleType(f"doggedly_plugin_{path.stem}")
    module.__file__ = str(path)
    sys.modules[module.__name__] = module  # dataclasses look their module up
    exec(compile(source, path, "exec"), vars(module))
    return module


def installed_backend(point: EntryPoint) -> Backend:
    try:
        backend = point.load()
    except (Exception, SystemExit) as error:
        raise _broken(point.value, error, "Repair or remove its package.") from error
    if not isinstance(backend, Backend):
        cause = f"The entry point {point.value} is not a search backend."
        raise DoggedlyError(ErrorKind.USAGE, cause, "Decorate it with @search_backend.")
    return replace(backend, name=point.name)


def _broken(place: str, error: BaseException, fix: str) -> DoggedlyError:
    cause = f"Cannot load {place}: {type(error).__name__}: {str(error)[:200]}."
    return DoggedlyError(ErrorKind.USAGE, cause, fix)
