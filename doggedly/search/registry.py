"""Backends by name, built in or the user's own, and which of them a run gets."""

import importlib
import pkgutil
from collections.abc import Collection
from dataclasses import replace
from importlib.metadata import EntryPoint, entry_points

from doggedly.binding import PLUGINS
from doggedly.core.errors import DoggedlyError, ErrorKind
from doggedly.core.goal import Goal
from doggedly.core.spec import OWN_SOURCES
from doggedly.plugin_files import defined_in, installed
from doggedly.search import backends
from doggedly.search.backend import Backend
from doggedly.settings import Settings

# Stands for all of the scholarly backends, which a model may then use where they suit.
SCHOLARLY = "scholarly"
SCHOLARLY_BACKENDS = ("arxiv", "pubmed", "openalex")

ENTRY_POINT_GROUP = "doggedly.search"


def built_in_names() -> list[str]:
    return sorted(module.name for module in pkgutil.iter_modules(backends.__path__))


def is_plugin(name: str) -> bool:
    """Whether the backend is the user's own. What such a one returns is taken to be private."""
    return name not in (OWN_SOURCES, SCHOLARLY, *built_in_names())


def service_of(name: str) -> str:
    """What a run is bound to when it uses this backend."""
    return PLUGINS if is_plugin(name) else name


def backend_named(settings: Settings, name: str) -> Backend:
    built_in = built_in_names()
    if name == "searxng" and not settings.searxng_url:
        fix = "Set SEARXNG_URL to the address of an instance."
        raise DoggedlyError(ErrorKind.USAGE, "searxng has no address.", fix)
    if name in built_in:
        backend: Backend = getattr(importlib.import_module(f"{backends.__name__}.{name}"), name)
        return backend
    own = _own_backends(settings, taken=(*built_in, SCHOLARLY, OWN_SOURCES))
    if name not in own:
        raise DoggedlyError(
            ErrorKind.USAGE,
            f"There is no search backend named {name!r}.",
            f"Choose from: {', '.join([*built_in, *own])}.",
        )
    found = own[name]
    if isinstance(found, EntryPoint):
        return replace(installed(found, Backend, "search_backend"), name=name)
    return found


def default_backends(settings: Settings) -> tuple[str, ...]:
    """The backends that the user set up, or else the two that need no key.

    Both of those throttle early, so each covers for the other.
    """
    set_up = {"tavily": settings.tavily_api_key, "searxng": settings.searxng_url}
    return tuple(name for name in set_up if set_up[name]) or ("tavily", "duckduckgo")


def search_names(settings: Settings, goal: Goal, *, has_model: bool) -> tuple[str, ...]:
    """The goal's `search`, checked, or else the default."""
    if goal.search or goal.sources:
        names = dict.fromkeys(goal.search)
        return tuple(n if n == SCHOLARLY else backend_named(settings, n).name for n in names)
    return (*default_backends(settings), *([SCHOLARLY] if has_model else []))


def split_backends(
    names: tuple[str, ...], *, has_model: bool
) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Splits backends into those that get every search and those that a model must choose."""
    named = tuple(name for name in names if name != SCHOLARLY)
    rest = tuple(name for name in SCHOLARLY_BACKENDS if SCHOLARLY in names and name not in named)
    return (named, rest) if has_model and named else (named + rest, ())


def _own_backends(settings: Settings, taken: Collection[str]) -> dict[str, Backend | EntryPoint]:
    """Lists the user's backends, without importing packages. A file's hides a package's."""
    found: dict[str, Backend | EntryPoint] = {
        point.name: point
        for point in entry_points(group=ENTRY_POINT_GROUP)
        if point.name not in taken
    }
    names = set(taken)
    for path, backend in defined_in(settings.doggedly_plugins, Backend):
        if backend.name in names:
            cause = f"The name of the backend {backend.name} in {path} is taken."
            raise DoggedlyError(ErrorKind.USAGE, cause, "Rename the function.")
        names.add(backend.name)
        found[backend.name] = backend
    return found
