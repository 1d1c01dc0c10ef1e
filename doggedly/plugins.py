"""All that a search backend or tool of your own needs. See docs/api.md."""

from doggedly.core.errors import DoggedlyError, ErrorKind
from doggedly.core.evidence import Hit
from doggedly.search.backend import SearchContext, SearchQuery, search_backend
from doggedly.toolbox.tool import tool

__all__ = [
    "DoggedlyError",
    "ErrorKind",
    "Hit",
    "SearchContext",
    "SearchQuery",
    "search_backend",
    "tool",
]
