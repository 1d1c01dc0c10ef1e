"""The facts that are remembered from run to run."""

from collections.abc import Callable, Sequence

from sqlalchemy import Connection, func, select

from doggedly.core.value import Value
from doggedly.memory import lexical
from doggedly.memory.database import Database
from doggedly.memory.knowledge_tables import memories
from doggedly.memory.memories import (
    NewMemory,
    Remembered,
    add_memories,
    delete_memories,
    load_memories,
)
from doggedly.settings import Settings

__all__ = ["Knowledge", "KnowledgeStats", "NewMemory", "Remembered"]


class KnowledgeStats(Value):
    """`indexed` is None when the index cannot be reached."""

    collections: dict[str, int]
    facts: int
    embedded: int = 0
    indexed: int | None = 0
    model: str | None = None
    index: str = "in process"
    notice: str | None = None


class Knowledge:
    def __init__(self, settings: Settings, database: Database) -> None:
        self._database = database
        self.notice: str | None = None

    async def remember(
        self, collection: str, run_id: str | None, new: Sequence[NewMemory]
    ) -> list[int]:
        return await self._database.change(add_memories, collection, run_id, new)

    async def search(
        self, collection: str, query: str, limit: int, *, private: bool, run_id: str | None = None
    ) -> list[Remembered]:
        """`private` admits facts from the user's own documents, beside the others."""
        ids = await self._database.ask(lexical.matching, collection, query, limit, private)
        found = await self._database.ask(load_memories, ids)
        return [one.model_copy(update={"score": 1 / n}) for n, one in enumerate(found, 61)]

    async def forget(self, ids: Sequence[int]) -> None:
        await self._database.change(delete_memories, ids)

    async def catch_up(self) -> None:
        """Recall is lexical, so nothing lags."""

    async def reindex(self, on_progress: Callable[[int, int], None]) -> None:
        """`on_progress` takes how many facts are done, and how many there are."""

    async def stats(self) -> KnowledgeStats:
        sizes = await self._database.ask(_sizes)
        return KnowledgeStats(collections=sizes, facts=sum(sizes.values()))

    async def close(self) -> None:
        """Nothing is held."""


def _sizes(connection: Connection) -> dict[str, int]:
    query = select(memories.c.collection, func.count()).group_by(memories.c.collection)
    return {name: size for name, size in connection.execute(query)}
