"""Backends by name. Each is imported only when asked for."""

import importlib
import pkgutil
from typing import TYPE_CHECKING

from doggedly.core.errors import DoggedlyError, ErrorKind
from doggedly.settings import Settings
from doggedly.tools.search import backends

if TYPE_CHECKING:
    from doggedly.tools.search.backend import Backend


def backend_named(settings: Settings, name: str) -> "Backend":
    names = sorted(module.name for module in pkgutil.iter_modules(backends.__path__))
    if name not in names:
        raise DoggedlyError(
            ErrorKind.USAGE,
            f"There is no search backend named {name!r}.",
            f"Choose from: {', '.join(names)}.",
        )
    backend: Backend = getattr(importlib.import_module(f"{backends.__name__}.{name}"), name)
    return backend


def default_backends(settings: Settings) -> tuple[str, ...]:
    """Without a key both services throttle early, so each covers for the other."""
    return ("tavily",) if settings.tavily_api_key else ("tavily", "duckduckgo")
