"""Vector indexes. Each is a copy of the log in SQL, and may lag or be lost without harm."""

import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING, Protocol

from doggedly.core.errors import DoggedlyError, ErrorKind
from doggedly.memory.semantic.vector_log import Head, VectorEntry
from doggedly.settings import Settings

if TYPE_CHECKING:
    from doggedly.memory.semantic.indexes.weaviate import WeaviateIndex


class VectorIndex(Protocol):
    """A copy of the vector log, empty for a new generation. An outage raises `DoggedlyError`."""

    async def position(self, head: Head) -> int:
        """How far it has followed the log."""

    async def apply(self, head: Head, entries: Sequence[VectorEntry]) -> None:
        """Adds or removes the entries' vectors. Applying an entry again changes nothing."""

    async def nearest(
        self, head: Head, collection: str, vector: bytes, limit: int, private: bool
    ) -> list[tuple[int, float]]:
        """Facts with their cosine similarity, the nearest first."""

    async def count(self, head: Head) -> int: ...

    async def close(self) -> None: ...


def open_index(settings: Settings) -> VectorIndex:
    """Opens the index that the settings choose. It blocks while it imports numpy or Weaviate."""
    if settings.weaviate_url:
        return open_weaviate(settings)
    from doggedly.memory.semantic.indexes.in_process import InProcessIndex

    return InProcessIndex()


def open_weaviate(settings: Settings) -> "WeaviateIndex":
    try:
        from doggedly.memory.semantic.indexes.weaviate import WeaviateIndex
    except ModuleNotFoundError:
        raise DoggedlyError(
            ErrorKind.USAGE,
            "WEAVIATE_URL is set, but Weaviate's client is not installed.",
            f"Run `{sys.executable} -m pip install 'weaviate-client<5'`.",
        ) from None
    return WeaviateIndex(settings)
