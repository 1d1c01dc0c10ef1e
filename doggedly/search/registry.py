"""Backends by name, and which of them a run gets. Each is imported only when asked for."""

import importlib
import pkgutil
from importlib.metadata import EntryPoint

from doggedly.binding import PLUGINS
from doggedly.core.errors import DoggedlyError, ErrorKind
from doggedly.core.goal import Goal
from doggedly.core.spec import OWN_SOURCES
from doggedly.search import backends
from doggedly.search.backend import Backend
from doggedly.search.loading import installed_backend, own_backends
from doggedly.settings import Settings

# Stands for all of the scholarly backends, which a model may then use where they suit.
SCHOLARLY = "scholarly"
SCHOLARLY_BACKENDS = ("arxiv", "pubmed", "openalex")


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
    own = own_backends(settings, taken=(*built_in, SCHOLARLY, OWN_SOURCES))
    if name not in own:
        raise DoggedlyError(
            ErrorKind.USAGE,
            f"There is no search backend named {name!r}.",
            f"Choose from: {', '.join([*built_in, *own])}.",
        )
    found = own[name]
    return installed_backend(found) if isinstance(found, EntryPoint) else found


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
