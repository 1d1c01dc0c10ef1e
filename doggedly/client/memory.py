"""`Client.memory`: search, inspect, forget and move what is remembered."""

from collections.abc import Callable
from pathlib import Path
from typing import overload

from doggedly.core.errors import DoggedlyError, ErrorKind
from doggedly.core.goal import is_url
from doggedly.core.tool_urls import tool_origin
from doggedly.core.urls import canonical_url, is_web_url, mask_passwords, parse_domain
from doggedly.core.value import Value
from doggedly.memory import forget, inspection
from doggedly.memory.graph import draw_graph
from doggedly.memory.inspection import Entity, FactRecord, Named
from doggedly.memory.semantic.facts import Remembered
from doggedly.memory.semantic.semantic_memory import SemanticMemory, SemanticStats
from doggedly.memory.upkeep.exports import Moved, collections_in, export_home, import_home
from doggedly.settings import Settings, expand_home
from doggedly.store.billing.paid_calls import PaidCalls
from doggedly.store.database import Database
from doggedly.store.runs.bans import lift_ban, load_bans

_DEFAULT = "default"
_FACTS_PER_TRANSACTION = 500
_LONGEST_SOURCE = 2000


class MemoryStats(Value):
    """The counts are of the chosen collection. `store` is about all of them."""

    facts: int
    merged: int
    superseded: int
    contradictions: int
    entities: int
    relations: int
    episodes: int
    store: SemanticStats


class Banned(Value):
    """`source` is as `bans` lists it. `fact_ids` are the facts that were deleted."""

    source: str
    fact_ids: tuple[int, ...]


class Memory:
    """Without a `collection`, words, names and bans are looked up in the default one, and all else
    covers every collection."""

    def __init__(self, settings: Settings, database: Database) -> None:
        self._database = database
        self._semantic_memory = SemanticMemory(settings, database, PaidCalls(database))

    @property
    def notice(self) -> str | None:
        """Says why the last call had to do without vectors or their index, if it had to."""
        return self._semantic_memory.notice

    async def search(
        self, query: str, *, collection: str | None = None, limit: int = 10
    ) -> list[Remembered]:
        """Finds current facts, the best first. Those from private files are among them."""
        if not query.strip() or limit < 1:
            raise DoggedlyError(ErrorKind.USAGE, "A search needs words and a limit of 1 or more.")
        await self._require_collection(collection)
        return await self._semantic_memory.search(
            collection or _DEFAULT, query, limit, private=True
        )

    @overload
    async def show(self, what: int, *, collection: str | None = None) -> FactRecord: ...

    @overload
    async def show(self, what: str, *, collection: str | None = None) -> FactRecord | Entity: ...

    async def show(self, what: int | str, *, collection: str | None = None) -> FactRecord | Entity:
        """Returns a fact by its id, or an entity by its name."""
        await self._require_collection(collection)
        if str(what).isdecimal():
            return await self._database.query(inspection.load_record, collection, int(what))
        return await self.entity(str(what), collection=collection)

    async def entity(self, name: str, *, collection: str | None = None) -> Entity:
        """Returns an entity, with its relations and facts."""
        await self._require_collection(collection)
        return await self._database.query(inspection.load_entity, collection or _DEFAULT, name)

    async def entities(self, *, collection: str | None = None, limit: int = 25) -> list[Named]:
        """Lists the entities with the most relations."""
        await self._require_collection(collection)
        return await self._database.query(inspection.most_related, collection or _DEFAULT, limit)

    async def forget(self, what: int | str | Path, *, collection: str | None = None) -> list[int]:
        """Forgets a fact, a run, a URL or a path. Returns the ids of the deleted facts.

        A later run may read a forgotten source again. `ban` prevents that.
        """
        await self._require_collection(collection)
        ids = await self._forget_in_sql(what, collection)
        if ids is None:
            cause = f"No run or source {mask_passwords(str(what))!r} is remembered."
            fix = "Give a fact's id, a run's id, or a source as `doggedly memory search` shows it."
            raise DoggedlyError(ErrorKind.NOT_FOUND, cause, fix)
        await self._semantic_memory.forget(ids)
        return ids

    async def ban(self, source: str | Path, *, collection: str | None = None) -> Banned:
        """Forgets a page, site, file or folder, and keeps the collection's later runs off it."""
        await self._require_collection(collection)
        name = _source_name(source)
        ids = await self._database.transact(forget.ban_source, collection or _DEFAULT, name)
        await self._semantic_memory.forget(ids)
        return Banned(source=name, fact_ids=tuple(ids))

    async def unban(self, source: str | Path, *, collection: str | None = None) -> None:
        """Lets later runs read a banned source again."""
        await self._require_collection(collection)
        name = _source_name(source)
        if not await self._database.transact(lift_ban, collection or _DEFAULT, name):
            cause = f"{name} is not banned from the collection {collection or _DEFAULT}."
            raise DoggedlyError(ErrorKind.NOT_FOUND, cause, "See `doggedly memory bans`.")

    async def bans(self, *, collection: str | None = None) -> list[str]:
        """Lists the collection's banned sources."""
        await self._require_collection(collection)
        return await self._database.query(load_bans, collection or _DEFAULT)

    async def stats(self, *, collection: str | None = None) -> MemoryStats:
        """Counts what is remembered."""
        await self._require_collection(collection)
        counts = await self._database.query(inspection.count_all, collection)
        return MemoryStats(store=await self._semantic_memory.stats(), **counts)

    async def export(self, path: str | Path, *, collection: str | None = None) -> Moved:
        """Writes what is remembered to a file that `import_` reads."""
        await self._require_collection(collection)
        return await self._database.query(export_home, expand_home(path), collection)

    async def import_(self, path: str | Path, *, collection: str | None = None) -> Moved:
        """Adds what an exported file holds."""
        added = await self._database.transact(import_home, expand_home(path), collection)
        await self._semantic_memory.catch_up()
        return added

    async def reindex(
        self,
        *,
        collection: str | None = None,
        on_progress: Callable[[int, int], None] = lambda done, total: None,
    ) -> MemoryStats:
        """Redraws the collection's graph. All collections share one model, so all are embedded."""
        await self._require_collection(collection)
        ids = await self._database.query(inspection.fact_ids, collection)
        for at in range(0, len(ids), _FACTS_PER_TRANSACTION):
            await self._database.transact(draw_graph, ids[at : at + _FACTS_PER_TRANSACTION])
        await self._semantic_memory.reindex(on_progress)
        return await self.stats(collection=collection)

    async def close(self) -> None:
        await self._semantic_memory.close()

    async def _forget_in_sql(
        self, what: int | str | Path, collection: str | None
    ) -> list[int] | None:
        database, text = self._database, str(what)
        if not text.strip():
            return None
        if not isinstance(what, Path):
            if text.isdecimal():
                fact = await database.query(inspection.load_fact, collection, int(text))
                return await database.transact(forget.forget_fact, fact)
            run_id = text.removeprefix("run:")
            if (ids := await database.transact(forget.forget_run, collection, run_id)) is not None:
                return ids
        is_address = is_url(text) or text.startswith("file:") or tool_origin(text)
        url = text if is_address else expand_home(text).resolve().as_uri()
        return await database.transact(forget.forget_source, collection, url)

    async def _require_collection(self, collection: str | None) -> None:
        """A misspelt collection must not look like an empty one."""
        if collection not in (None, _DEFAULT):
            known = await self._database.query(collections_in)
            if collection not in known:
                cause = f"There is no collection {collection!r}."
                fix = f"Choose from: {', '.join(known or [_DEFAULT])}."
                raise DoggedlyError(ErrorKind.NOT_FOUND, cause, fix)


def _source_name(source: str | Path) -> str:
    text = str(source).strip()
    if len(text) <= _LONGEST_SOURCE and text.isprintable():
        if isinstance(source, Path) or text.startswith(("/", "~", "./", "../")):
            return expand_home(text).resolve().as_uri()
        if is_web_url(text) or text.startswith("file:///"):
            return canonical_url(text)
        if "/" not in text:
            return parse_domain(text)
    fix = "Give a domain, a page's address with its https://, or a whole path."
    raise DoggedlyError(ErrorKind.USAGE, f"{mask_passwords(text)!r:.100} is not a source.", fix)
