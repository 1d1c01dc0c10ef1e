"""What is remembered from run to run."""

from typing import Annotated

from fastapi import APIRouter, Path, Query
from pydantic import BaseModel, StrictInt

from doggedly.client.memory import Banned, MemoryStats
from doggedly.core.goal import Text
from doggedly.memory.inspection import Entity, FactRecord, Named
from doggedly.memory.semantic.facts import Remembered
from doggedly.server.routes.shared import Api, Body, Limit

router = APIRouter(prefix="/memory", tags=["Memory"])

Words = Annotated[str, Query(min_length=1, max_length=1000)]


class Found(BaseModel):
    """`notice` says why the search was by words alone, if it was."""

    items: list[Remembered]
    notice: str | None


class Names(BaseModel):
    items: list[Named]


class Forget(Body):
    """`what` is a fact's id, a run's id, a URL or a path."""

    what: StrictInt | Text
    collection: Text | None = None


class Ban(Body):
    """`source` is a domain, a page's URL or a path."""

    source: Text
    collection: Text | None = None


class Bans(BaseModel):
    items: list[str]


class Forgotten(BaseModel):
    fact_ids: list[int]


@router.get("")
async def get_memory(client: Api, collection: str | None = None) -> MemoryStats:
    """The counts, and the collections."""
    return await client.memory.stats(collection=collection)


@router.get("/search")
async def search_memory(
    client: Api, q: Words, collection: str | None = None, limit: Limit = 25
) -> Found:
    """Current facts, the best first."""
    found = await client.memory.search(q, collection=collection, limit=limit)
    return Found(items=found, notice=client.memory.notice)


@router.get("/facts/{id}")
async def get_remembered_fact(client: Api, id: Annotated[int, Path(ge=0)]) -> FactRecord:
    """With the runs that used it, and what it replaces or contradicts."""
    return await client.memory.show(id)


@router.get("/entities")
async def list_entities(client: Api, collection: str | None = None, limit: Limit = 25) -> Names:
    """Those with the most relations."""
    return Names(items=await client.memory.entities(collection=collection, limit=limit))


@router.get("/entity")
async def get_entity(client: Api, name: Words, collection: str | None = None) -> Entity:
    """An entity's neighbourhood: its relations, and the facts that name it."""
    return await client.memory.entity(name, collection=collection)


@router.post("/forget")
async def forget(client: Api, body: Forget) -> Forgotten:
    """Deletes the facts from memory. Reports keep theirs, and a source can be read again."""
    return Forgotten(fact_ids=await client.memory.forget(body.what, collection=body.collection))


@router.get("/bans")
async def list_bans(client: Api, collection: str | None = None) -> Bans:
    """The sources that the collection has banned."""
    return Bans(items=await client.memory.bans(collection=collection))


@router.post("/ban")
async def ban_source(client: Api, body: Ban) -> Banned:
    """Forgets the source, and keeps every later run of the collection off it."""
    return await client.memory.ban(body.source, collection=body.collection)


@router.post("/unban", status_code=204)
async def unban_source(client: Api, body: Ban) -> None:
    """Lets runs read the source again."""
    await client.memory.unban(body.source, collection=body.collection)
