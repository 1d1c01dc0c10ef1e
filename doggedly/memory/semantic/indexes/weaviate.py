"""An index that all workers share. It holds ids and vectors, and none of the facts' text."""

import asyncio
from array import array
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from typing import Any
from uuid import UUID

from httpx import HTTPError
from weaviate import WeaviateAsyncClient
from weaviate.classes.config import Configure, DataType, Property, Tokenization
from weaviate.classes.data import DataObject
from weaviate.classes.init import Auth
from weaviate.classes.query import Filter, MetadataQuery
from weaviate.collections import CollectionAsync
from weaviate.connect import ConnectionParams
from weaviate.exceptions import WeaviateBaseError

from doggedly.core.errors import DoggedlyError, ErrorKind
from doggedly.memory.semantic.vector_log import Head, VectorEntry
from doggedly.settings import Settings

# The position is kept beside the vectors, so a server that is wiped or restored is refilled.
_BOOKMARK = UUID(int=2**127)
# The client would otherwise retry a dead server for a minute.
_READ_SECONDS, _WRITE_SECONDS = 5, 30


class WeaviateIndex:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._client: WeaviateAsyncClient | None = None
        self._connecting = asyncio.Lock()
        self._tidied = ""

    async def version(self) -> str:
        """Asks for the server's version, and tries the gRPC port too."""
        async with self._connected(_READ_SECONDS) as client:
            await client._connection._ping_grpc("async")  # type: ignore[misc]
            return str((await client.get_meta())["version"])

    async def position(self, head: Head) -> int:
        async with self._connected(_READ_SECONDS) as client:
            if not await client.collections.exists(_name(head)):
                await _create(client, _name(head))
            if self._tidied != _name(head):
                await _drop_older(client, head)
                self._tidied = _name(head)
            bookmark = await _facts(client, head).query.fetch_object_by_id(_BOOKMARK)
            return int(bookmark.properties["position"]) if bookmark else 0

    async def apply(self, head: Head, entries: Sequence[VectorEntry]) -> None:
        new = [
            DataObject(
                {"collection": _label(entry.collection), "private": entry.private},
                UUID(int=entry.fact_id),
                array("f", entry.vector).tolist(),
            )
            for entry in entries
            if entry.vector
        ]
        gone = [UUID(int=entry.fact_id) for entry in entries if not entry.vector]
        async with self._connected(_WRITE_SECONDS) as client:
            facts = _facts(client, head)
            await _put(facts, new)
            if gone and (await facts.data.delete_many(Filter.by_id().contains_any(gone))).failed:
                raise WeaviateBaseError("it did not delete every forgotten fact")
            await _put(facts, [DataObject({"position": entries[-1].position}, _BOOKMARK)])

    async def nearest(
        self, head: Head, collection: str, vector: bytes, limit: int, private: bool
    ) -> list[tuple[int, float]]:
        allowed = Filter.by_property("collection").equal(_label(collection))
        if not private:
            allowed &= Filter.by_property("private").equal(False)
        async with self._connected(_READ_SECONDS) as client:
            reply = await _facts(client, head).query.near_vector(
                array("f", vector).tolist(),
                limit=limit,
                filters=allowed,
                return_properties=False,
                return_metadata=MetadataQuery(distance=True),
            )
        return [(one.uuid.int, 1 - (one.metadata.distance or 0)) for one in reply.objects]

    async def count(self, head: Head) -> int:
        async with self._connected(_WRITE_SECONDS) as client:
            if not await client.collections.exists(_name(head)):
                return 0
            facts = Filter.by_id().not_equal(_BOOKMARK)
            reply = await _facts(client, head).aggregate.over_all(filters=facts, total_count=True)
            return reply.total_count or 0

    async def close(self) -> None:
        client, self._client = self._client, None
        if client:
            await client.close()

    @asynccontextmanager
    async def _connected(self, seconds: float) -> AsyncIterator[WeaviateAsyncClient]:
        try:
            async with asyncio.timeout(seconds):
                yield await self._connect()
        except (WeaviateBaseError, HTTPError, OSError, ValueError) as error:
            await self.close()
            reason = " ".join(str(error).split())[:160].rstrip(".") or "it did not answer in time"
            raise DoggedlyError(
                ErrorKind.UNAVAILABLE,
                f"Cannot use Weaviate at {self._settings.weaviate_url}: {reason}.",
                "Check the server, WEAVIATE_URL, WEAVIATE_GRPC_PORT and WEAVIATE_API_KEY.",
            ) from None

    async def _connect(self) -> WeaviateAsyncClient:
        settings, key = self._settings, self._settings.weaviate_api_key
        async with self._connecting:
            if self._client is None:
                client = WeaviateAsyncClient(
                    ConnectionParams.from_url(
                        settings.weaviate_url or "", settings.weaviate_grpc_port
                    ),
                    auth_client_secret=Auth.api_key(key) if key else None,
                    # The checks would ask a package registry for the client's latest version.
                    skip_init_checks=True,
                )
                try:
                    await client.connect()
                except BaseException:
                    await client.close()
                    raise
                self._client = client
            return self._client


def _name(head: Head) -> str:
    return f"Doggedly_{head.home}_{head.generation}"


def _label(collection: str) -> str:
    """Encodes a name, as Weaviate trims text and will not filter by a stop word such as "a"."""
    return f"c{collection.encode().hex()}"


def _facts(client: WeaviateAsyncClient, head: Head) -> CollectionAsync[Any, Any]:
    return client.collections.use(_name(head))


async def _create(client: WeaviateAsyncClient, name: str) -> None:
    graph = Configure.VectorIndex.hnsw(
        ef_construction=64, max_connections=16, flat_search_cutoff=5000
    )
    try:
        await client.collections.create(
            name,
            vector_config=Configure.Vectors.self_provided(vector_index_config=graph),
            properties=[
                Property(
                    name="collection",
                    data_type=DataType.TEXT,
                    tokenization=Tokenization.FIELD,
                    index_searchable=False,
                ),
                Property(name="private", data_type=DataType.BOOL),
                Property(name="position", data_type=DataType.INT),
            ],
        )
    except WeaviateBaseError:
        if not await client.collections.exists(name):  # else another worker was quicker
            raise


async def _drop_older(client: WeaviateAsyncClient, head: Head) -> None:
    for name in await client.collections.list_all():
        with suppress(ValueError):
            if int(name.removeprefix(f"Doggedly_{head.home}_")) < head.generation:
                await client.collections.delete(name)


async def _put(facts: CollectionAsync[Any, Any], objects: Sequence[DataObject[Any, Any]]) -> None:
    """Inserts or replaces objects. A batch raises by itself only if all of it fails."""
    if objects and (errors := (await facts.data.insert_many(objects)).errors):
        raise WeaviateBaseError(next(iter(errors.values())).message)
