"""The vector half of recall: embeds facts, keeps an index up with SQL, and asks it."""

import asyncio
from collections.abc import Callable, Sequence
from datetime import timedelta

from doggedly.core.errors import DoggedlyError, ErrorKind
from doggedly.memory.semantic import vector_log
from doggedly.memory.semantic.embedders import Embedder
from doggedly.memory.semantic.facts import load_remembered, searchable_text
from doggedly.memory.semantic.indexes import VectorIndex, open_index
from doggedly.memory.semantic.vector_log import Head
from doggedly.settings import Settings
from doggedly.store.database import Database

# Some fact is always the nearest. Below this similarity it is about something else.
_LEAST_SIMILARITY = 0.3
_ENTRIES_AT_ONCE = 500
_LEASE, _POSTPONED = timedelta(seconds=30), timedelta(hours=1)
_NOT_FOR_THIS_RUN = (ErrorKind.BUDGET, ErrorKind.TOKENS, ErrorKind.NOT_FOUND, ErrorKind.REJECTED)


class VectorSearch:
    """Finds facts by vector. Raises `DoggedlyError` when the model or the index cannot be had."""

    def __init__(self, settings: Settings, database: Database, embedder: Embedder | None) -> None:
        self._settings, self._database, self._embedder = settings, database, embedder
        self._index: VectorIndex | None = None
        self._following = asyncio.Lock()

    def embedder_for(self, head: Head) -> Embedder:
        if self._embedder is None:
            fix = "Set it to auto, local or voyage to have vectors."
            raise DoggedlyError(ErrorKind.USAGE, "DOGGEDLY_EMBEDDINGS is off.", fix)
        head.require_model(self._embedder.model)
        return self._embedder

    async def nearest(
        self, collection: str, query: str, limit: int, private: bool, run_id: str | None
    ) -> list[int]:
        head = await self._database.query(vector_log.load_head)
        embedder = self.embedder_for(head)
        if not head.position:
            return []
        index = await self._open()
        if not self._settings.weaviate_url:
            await self._follow(head)
        vector = await embedder.embed_query(query, run_id)
        found = await index.nearest(head, collection, vector, limit, private)
        return [fact_id for fact_id, similarity in found if similarity >= _LEAST_SIMILARITY]

    async def embed_due(self) -> bool:
        """Embeds one batch of waiting facts, and says whether there was any."""
        head = await self._database.query(vector_log.load_head)
        embedder = self.embedder_for(head)
        due = await self._database.query(vector_log.due, 1)
        if due or head.position:
            await embedder.prepare()
        if not due:
            return False
        taken = await self._database.transact(vector_log.take_due, embedder.batch_size, _LEASE)
        for run_id, ids in taken.items():
            if not await self._embed_for_run(embedder, ids, run_id):
                await self._database.transact(vector_log.postpone, ids, _POSTPONED)
        return True

    async def push(self) -> None:
        """Brings the index up to date, unless it is in this process and was never loaded."""
        if self._settings.weaviate_url or self._index:
            await self._follow(await self._database.query(vector_log.load_head))

    async def reindex(self, on_progress: Callable[[int, int], None]) -> None:
        embedder = self.embedder_for(Head())
        await embedder.prepare()
        # The old vectors go only once the new model is known to work.
        await embedder.embed_query("memory", None)
        ids = await self._database.transact(vector_log.begin_anew, embedder.model, _POSTPONED)
        for at in range(0, len(ids), embedder.batch_size):
            await self._embed(embedder, ids[at : at + embedder.batch_size], None)
            on_progress(min(at + embedder.batch_size, len(ids)), len(ids))
        await self.push()

    async def count_indexed(self) -> int:
        head = await self._database.query(vector_log.load_head)
        if self._settings.weaviate_url:
            return await (await self._open()).count(head)
        await self._follow(head)
        return await self._index.count(head) if self._index else 0

    async def close(self) -> None:
        for part in (self._index, self._embedder):
            if part:
                await part.close()

    async def _embed_for_run(
        self, embedder: Embedder, ids: Sequence[int], run_id: str | None
    ) -> bool:
        """Embeds facts at a run's expense, if it can: nothing is spent outside a run's cap."""
        if embedder.paid and run_id is None:
            return False
        try:
            await self._embed(embedder, ids, run_id)
        except DoggedlyError as error:
            if error.kind not in _NOT_FOR_THIS_RUN:
                raise
            return False
        return True

    async def _embed(self, embedder: Embedder, ids: Sequence[int], run_id: str | None) -> None:
        """Logs the facts' vectors. Private facts get none from a paid embedder, as it is hosted."""
        facts = await self._database.query(load_remembered, ids)
        new: dict[int, bytes | None] = dict.fromkeys(fact.id for fact in facts)
        if sent := [fact for fact in facts if not (fact.private and embedder.paid)]:
            vectors = await embedder.embed_facts(list(map(searchable_text, sent)), run_id)
            new |= {fact.id: vector for fact, vector in zip(sent, vectors, strict=True)}
        if new:
            await self._database.transact_with_retry(vector_log.append_vectors, embedder.model, new)

    async def _follow(self, head: Head) -> None:
        if not head.model:
            return
        index = await self._open()
        async with self._following:
            position = await index.position(head)
            while position < head.position:
                entries = await self._database.query(
                    vector_log.entries_after, head, position, _ENTRIES_AT_ONCE
                )
                if not entries:
                    return
                await index.apply(head, entries)
                position = entries[-1].position

    async def _open(self) -> VectorIndex:
        if self._index is None:
            opened = await asyncio.to_thread(open_index, self._settings)
            self._index = self._index or opened
        return self._index
