"""The facts that are remembered from run to run. SQL is the truth; vectors follow it."""

import asyncio
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress

import structlog
from sqlalchemy import Connection, func, select

from doggedly.core.errors import DoggedlyError, ErrorKind
from doggedly.core.value import Value
from doggedly.memory.semantic import lexical, vector_log
from doggedly.memory.semantic.embedders import Embedder, choose_embedder
from doggedly.memory.semantic.facts import (
    NewFact,
    Remembered,
    add_remembered,
    load_remembered,
    recallable,
)
from doggedly.memory.semantic.vector_search import VectorSearch
from doggedly.settings import Settings
from doggedly.store.billing.paid_calls import PaidCalls
from doggedly.store.database import OUTAGES, Database
from doggedly.store.tables.memory_tables import memories

# Reciprocal rank fusion's usual constant.
_RANK_OFFSET = 60
# An index knows nothing of duplicates, so it is asked for more than is wanted.
_SURPLUS, _LEAST_CANDIDATES = 4, 50
_PATIENCE_SECONDS = 3
_REST_SECONDS = 10
_POLL_SECONDS, _LONGEST_POLL_SECONDS = 1, 30

log = structlog.get_logger()


class SemanticStats(Value):
    """Counts of facts and vectors. `indexed` is None when the index cannot be reached."""

    collections: dict[str, int]
    facts: int
    embedded: int
    indexed: int | None
    model: str | None
    index: str
    notice: str | None


class SemanticMemory:
    """Remembers and finds facts. `notice` says why recall is by words alone, when it is."""

    def __init__(
        self,
        settings: Settings,
        database: Database,
        paid_calls: PaidCalls,
        embedder: Embedder | None = None,
    ) -> None:
        self._database = database
        self._embedder = embedder or choose_embedder(settings, database, paid_calls)
        self._vector_search = VectorSearch(settings, database, self._embedder)
        self._index_name = "Weaviate" if settings.weaviate_url else "in process"
        self._resting_until = 0.0
        self._upkeep_problem: DoggedlyError | None = None
        self._search_problem: DoggedlyError | None = None

    @property
    def notice(self) -> str | None:
        off = None if self._embedder else "DOGGEDLY_EMBEDDINGS is off."
        reason = off or self._upkeep_problem or self._search_problem
        return f"Recall is by words alone. {reason}" if reason else None

    async def remember(
        self, collection: str, run_id: str | None, new: Sequence[NewFact]
    ) -> list[int]:
        """Stores facts and returns their ids. They can be found by their words at once."""
        return await self._database.transact(add_remembered, collection, run_id, new)

    async def search(
        self,
        collection: str,
        query: str,
        limit: int,
        *,
        private: bool,
        run_id: str | None = None,
        private_query: bool = False,
    ) -> list[Remembered]:
        """Finds facts by words and by vector, the best first.

        `private` admits facts from the user's own documents, beside the others. A `private_query`
        may hold words from them, so no hosted embedder gets it.
        """
        if limit < 1 or not query.strip():
            return []
        depth = max(limit * _SURPLUS, _LEAST_CANDIDATES)
        searches = [self._database.query(lexical.matching, collection, query, depth, private)]
        if self._embedder and not (private_query and self._embedder.paid):
            searches.append(self._nearest(collection, query, depth, private, run_id))
        return await self._database.query(_fuse, await asyncio.gather(*searches), limit, private)

    async def forget(self, ids: Sequence[int]) -> None:
        """Deletes facts. If the index is down, it drops them when it is next caught up."""
        await self._database.transact(vector_log.forget_remembered, ids)
        with suppress(DoggedlyError):
            await self._vector_search.push()

    async def catch_up(self) -> None:
        """Embed what is new and bring the index up to date. A failure becomes the `notice`."""
        problem = None
        try:
            while self._embedder and await self._vector_search.embed_due():
                pass
        except DoggedlyError as error:
            problem = error
        try:
            await self._vector_search.push()
        except DoggedlyError as error:
            problem = error
        if problem and str(problem) != str(self._upkeep_problem):
            log.warning("memory is not caught up", cause=str(problem))
        if self._upkeep_problem and not problem:
            self._search_problem, self._resting_until = None, 0
        self._upkeep_problem = problem

    async def keep_up(self) -> None:
        """Catch up until cancelled, less often while that fails."""
        seconds = _POLL_SECONDS
        while True:
            failed = True
            try:
                await self.catch_up()
                failed = self._upkeep_problem is not None
            except OUTAGES:
                log.warning("memory waits for the database")
            except Exception:
                log.exception("catching up crashed")
            seconds = min(seconds * 2, _LONGEST_POLL_SECONDS) if failed else _POLL_SECONDS
            await asyncio.sleep(seconds)

    async def reindex(self, on_progress: Callable[[int, int], None]) -> None:
        """Embeds every fact anew. `on_progress` takes how many are done, and the total."""
        await self._vector_search.reindex(on_progress)
        self._upkeep_problem = self._search_problem = None
        self._resting_until = 0

    async def stats(self) -> SemanticStats:
        sizes = await self._database.query(_sizes)
        head = await self._database.query(vector_log.load_head)
        indexed = None
        try:
            indexed = await self._vector_search.count_indexed()
            self._vector_search.embedder_for(head)
        except DoggedlyError as error:
            self._search_problem = error
        return SemanticStats(
            collections=sizes,
            facts=sum(sizes.values()),
            embedded=await self._database.query(vector_log.count_vectors),
            indexed=indexed,
            model=head.model or None,
            index=self._index_name,
            notice=self.notice,
        )

    async def close(self) -> None:
        await self._vector_search.close()

    async def _nearest(
        self, collection: str, query: str, limit: int, private: bool, run_id: str | None
    ) -> list[int]:
        if time.monotonic() < self._resting_until:
            return []
        try:
            async with asyncio.timeout(_PATIENCE_SECONDS):
                found = await self._vector_search.nearest(collection, query, limit, private, run_id)
        except TimeoutError:
            cause = f"The embedding model or the index took over {_PATIENCE_SECONDS} s."
            self._search_problem = DoggedlyError(ErrorKind.UNAVAILABLE, cause)
        except DoggedlyError as error:
            self._search_problem = error
        else:
            self._search_problem = None
            return found
        if self._search_problem.kind is ErrorKind.UNAVAILABLE:
            self._resting_until = time.monotonic() + _REST_SECONDS
        return []


def _fuse(
    connection: Connection, rankings: Sequence[Sequence[int]], limit: int, private: bool
) -> list[Remembered]:
    candidates = memories.c.id.in_({fact_id for ranking in rankings for fact_id in ranking})
    allowed = set(connection.scalars(select(memories.c.id).where(candidates, recallable(private))))
    scores: defaultdict[int, float] = defaultdict(float)
    for ranking in rankings:
        for rank, fact_id in enumerate(filter(allowed.__contains__, ranking), _RANK_OFFSET + 1):
            scores[fact_id] += 1 / rank
    best = load_remembered(connection, sorted(scores, key=scores.__getitem__, reverse=True)[:limit])
    return [fact.model_copy(update={"score": scores[fact.id]}) for fact in best]


def _sizes(connection: Connection) -> dict[str, int]:
    query = select(memories.c.collection, func.count()).group_by(memories.c.collection)
    return {row[0]: row[1] for row in connection.execute(query)}
