"""The contract of remembered facts, on each database and each index."""

import asyncio
import math
import os
import threading
from array import array
from datetime import UTC, datetime, timedelta

import pytest
from sqlalchemy import delete, func, select, update

from doggedly.binding import bind, prices_for
from doggedly.core.evidence import Document, Snapshot
from doggedly.core.run.steps import PublishedStatus
from doggedly.memory.semantic import lexical
from doggedly.memory.semantic.facts import NewFact
from doggedly.memory.semantic.semantic_memory import SemanticMemory
from doggedly.settings import Settings
from doggedly.store.billing.paid_calls import PaidCalls
from doggedly.store.billing.spending import load_spend
from doggedly.store.runs.bindings import save_binding
from doggedly.store.runs.snapshots import save_snapshots
from doggedly.store.tables import run_tables
from doggedly.store.tables.memory_tables import memories, memory_runs, memory_terms, unembedded
from testkit.lab import PATIENCE_SECONDS
from testkit.standins.server import LoopbackServer, json_response

NOW = datetime(2026, 1, 1, tzinfo=UTC)
DEAD_WEAVIATE = {"WEAVIATE_URL": "http://127.0.0.1:9", "WEAVIATE_GRPC_PORT": "7"}
SYNONYMS = [("car", "automobile"), ("ship", "vessel"), ("doctor", "physician")]
CAR, SHIP, DOCTOR = "The car is red.", "The ship sank.", "The doctor left."


def vector_of(text, dimensions):
    vector = [float(any(word in text for word in words)) for words in SYNONYMS]
    vector += [0.01] * (dimensions - len(vector))
    return [number / math.hypot(*vector) for number in vector]


class Thesaurus:
    paid, batch_size = False, 2

    def __init__(self, dimensions=8):
        self.model, self._dimensions = f"thesaurus-{dimensions}", dimensions

    async def embed_facts(self, texts, run_id):
        return [await self.embed_query(text, run_id) for text in texts]

    async def embed_query(self, text, run_id):
        return array("f", vector_of(text, self._dimensions)).tobytes()

    async def prepare(self):
        pass

    close = prepare


class Voyage(LoopbackServer):
    def handle(self, request):
        if request.headers["Authorization"] != "Bearer key":
            return json_response({"detail": "Provided API key is invalid."}, 401)
        body = request.json()
        data = [
            {"index": n, "embedding": vector_of(text, body["output_dimension"])}
            for n, text in enumerate(body["input"])
        ]
        return json_response({"data": data[::-1], "usage": {"total_tokens": 10 * len(data)}})


@pytest.fixture(params=["in-process", "weaviate"])
def index(request):
    """The variables that choose it."""
    if request.param == "in-process":
        return {}
    if "TESTED_WEAVIATE_URL" not in os.environ:
        pytest.skip("WEAVIATE_URL is not set, so there is no Weaviate server to test against")
    given = (name for name in os.environ if name.startswith("TESTED_WEAVIATE_"))
    return {name.removeprefix("TESTED_"): os.environ[name] for name in given}


@pytest.fixture
def paid_calls(database):
    return PaidCalls(database)


@pytest.fixture
async def worker(database, paid_calls, open_run, monkeypatch):
    """Makes the `SemanticMemory` of one more process."""
    # On a busy machine, importing an index's library can take longer than a search waits.
    monkeypatch.setattr("doggedly.memory.semantic.semantic_memory._PATIENCE_SECONDS", 60)
    open_run()
    opened = []

    def worker(variables, embedder=None):
        settings = Settings.from_variables({**os.environ, **variables})
        opened.append(SemanticMemory(settings, database, paid_calls, embedder))
        return opened[-1]

    yield worker
    for semantic_memory in opened:
        await semantic_memory.close()


@pytest.fixture
def facts(database):
    def facts(*claims, private=False, checked_at=NOW):
        document = Document(text=" ".join(claims), title="Gazette", published="2025-03")
        page = Snapshot(url="https://example.org/", document=document, fetched_at=NOW)
        with database.write() as connection:
            save_snapshots(connection, [page])
        same = {"snapshot_id": page.id, "url": page.url, "confidence": 1, "checked_at": checked_at}
        return [
            NewFact(start=at, end=at + 1, claim=claim, quote=claim, private=private, **same)
            for at, claim in enumerate(claims)
        ]

    return facts


async def recalled(semantic_memory, query, collection="a", private=False, run_id=None):
    found = await semantic_memory.search(collection, query, 5, private=private, run_id=run_id)
    return [fact.claim for fact in found]


def count(database, table):
    with database.read() as connection:
        return connection.scalar(select(func.count()).select_from(table))


def change(database, statement):
    with database.write() as connection:
        connection.execute(statement)


async def test_remembering_again_adds_only_provenance(database, worker, facts, open_run):
    semantic_memory, later = worker({}), NOW + timedelta(days=1)
    open_run("second")
    new = facts(CAR, SHIP)
    first, raced = await asyncio.gather(*(semantic_memory.remember("a", "run", new) for _ in "12"))
    again = await semantic_memory.remember("a", "second", facts(CAR, SHIP, checked_at=later))
    await semantic_memory.remember("a", "run", new)

    assert first == raced == again
    [found] = await semantic_memory.search("a", "cars", 5, private=False)
    assert (found.title, found.published, found.checked_at) == ("Gazette", "2025-03", later)
    assert "DOGGEDLY_EMBEDDINGS is off" in semantic_memory.notice
    assert (count(database, memories), count(database, memory_runs)) == (2, 4)
    change(database, delete(run_tables.runs).where(run_tables.runs.c.id == "second"))
    assert (count(database, memories), count(database, memory_runs)) == (2, 2)


async def test_an_old_fact_is_found_by_words_that_are_each_common(worker, facts, monkeypatch):
    monkeypatch.setattr(lexical, "_MOST_POSTINGS", 3)
    semantic_memory = worker({})
    await semantic_memory.remember(
        "a", "run", facts("Tidal power\0", *["Tidal flats", "Wind power"] * 5)
    )

    assert (await recalled(semantic_memory, "tidal power"))[0].startswith("Tidal power")


async def test_recall_is_by_meaning_too_and_keeps_to_its_bounds(index, database, worker, facts):
    writer, reader = worker(index, Thesaurus()), worker(index, Thesaurus())
    car, ship, doctor = await writer.remember("a", "run", facts(CAR, SHIP, DOCTOR))
    await writer.remember("a", "run", facts("My automobile is old.", private=True))
    await writer.remember("a b", "run", facts("Their car is new."))
    assert await recalled(reader, "automobile") == []
    await writer.catch_up()

    assert await recalled(reader, "automobile") == [CAR]
    assert await recalled(reader, "automobile", private=True) == ["My automobile is old.", CAR]
    assert await recalled(reader, "automobile", "a b") == ["Their car is new."]
    change(database, update(memories).where(memories.c.id == ship).values(duplicate_of=car))
    change(database, update(memories).where(memories.c.id == doctor).values(superseded_by=car))
    assert await recalled(reader, "ship doctor") == []
    await writer.forget([car])
    assert await recalled(reader, "automobile") == []
    assert await recalled(reader, "vessel") == [SHIP]
    assert ((await reader.stats()).indexed, reader.notice) == (4, None)


async def test_what_happens_while_the_index_is_down_reaches_it(index, database, worker, facts):
    healthy, cut_off = worker(index, Thesaurus()), worker(DEAD_WEAVIATE, Thesaurus())
    forgotten = await healthy.remember("a", "run", facts(CAR, DOCTOR))
    await healthy.catch_up()
    assert (await healthy.stats()).indexed == 2

    await cut_off.forget(forgotten)
    assert count(database, memory_terms) == count(database, memory_runs) == 0
    await cut_off.remember("a", "run", facts(SHIP))
    await cut_off.catch_up()
    assert await recalled(cut_off, "ship") == [SHIP]
    assert "Cannot use Weaviate" in cut_off.notice

    await healthy.catch_up()
    assert await recalled(healthy, "vessel") == [SHIP]
    assert (await healthy.stats()).indexed == 1


async def test_a_change_of_model_is_noticed_and_mended(index, worker, facts):
    old, new, progress = worker(index, Thesaurus(8)), worker(index, Thesaurus(16)), []
    await old.remember("a", "run", facts(CAR, SHIP, DOCTOR))
    await old.catch_up()
    assert await recalled(new, "automobile") == []
    assert "memory reindex" in new.notice

    await new.reindex(lambda *done: progress.append(done))

    assert progress == [(2, 3), (3, 3)]
    assert (await recalled(new, "automobile"), new.notice) == ([CAR], None)
    assert (await new.stats()).indexed == 3


async def test_voyage_is_paid_from_the_cap_of_the_run_it_serves(database, worker, facts, open_run):
    open_run("poor")
    with Voyage() as voyage:
        keys = {"DOGGEDLY_EMBEDDINGS": "auto", "VOYAGE_BASE_URL": voyage.url}
        semantic_memory = worker(keys | {"VOYAGE_API_KEY": "key"})
        await semantic_memory.remember("a", "run", facts(CAR, SHIP))
        await semantic_memory.remember("a", "poor", facts(DOCTOR))
        ended = PublishedStatus(state="finished", budget_usd=1e-9).model_dump(mode="json")
        change(
            database,
            update(run_tables.runs).where(run_tables.runs.c.id == "poor").values(standing=ended),
        )
        await semantic_memory.catch_up()
        for _ in range(2):
            assert await recalled(semantic_memory, "automobile", run_id="run") == [CAR]
        assert [each.json()["input_type"] for each in voyage.requests] == ["document", "query"]

        refused = worker(keys | {"VOYAGE_API_KEY": "wrong"})
        assert await recalled(refused, "doctor", run_id="run") == [DOCTOR]
        assert "VOYAGE_API_KEY" in refused.notice

    [spend] = await database.query(load_spend, "run")
    assert (spend.step, spend.calls, spend.cost_usd) == ("embed", 2, pytest.approx(30 * 0.02e-6))
    assert await database.query(load_spend, "poor") == []


class SlowVoyage(Voyage):
    """Holds each request until it is released."""

    def __init__(self):
        super().__init__()
        self.reached, self.released = threading.Event(), threading.Event()

    def handle(self, request):
        self.reached.set()
        self.released.wait(PATIENCE_SECONDS)
        return super().handle(request)


@pytest.fixture
async def held_embedding(worker, facts):
    """A task that waits for Voyage to embed one fact, and the function that lets Voyage answer."""
    with SlowVoyage() as voyage:
        keys = {"DOGGEDLY_EMBEDDINGS": "auto", "VOYAGE_BASE_URL": voyage.url}
        semantic_memory = worker(keys | {"VOYAGE_API_KEY": "key"})
        await semantic_memory.remember("a", "run", facts(CAR))
        embedding = asyncio.create_task(semantic_memory.catch_up())
        assert await asyncio.to_thread(voyage.reached.wait, PATIENCE_SECONDS)
        yield embedding, voyage.released.set
        voyage.released.set()


async def test_a_slow_call_to_voyage_keeps_its_reservation_alive(database, held_embedding):
    def lease(connection):
        return connection.scalar(select(run_tables.calls.c.alive_until))

    embedding, release = held_embedding
    first = await database.query(lease)
    async with asyncio.timeout(PATIENCE_SECONDS):
        while (renewed := await database.query(lease)) == first:
            await asyncio.sleep(0.05)
    release()
    await embedding

    assert renewed and renewed > first


async def test_a_stopping_worker_waits_for_the_true_cost_of_a_call_to_voyage(
    database, paid_calls, held_embedding
):
    embedding, release = held_embedding
    embedding.cancel()
    await asyncio.wait([embedding])
    release()
    await paid_calls.drain(PATIENCE_SECONDS)

    [spend] = await database.query(load_spend, "run")
    assert (spend.step, spend.input_tokens) == ("embed", 10)
    assert await database.query(lambda sql: sql.scalar(select(run_tables.calls.c.reply))) == ""


async def test_voyage_gets_no_private_text(database, worker, facts):
    with Voyage() as voyage:
        keys = {"DOGGEDLY_EMBEDDINGS": "auto", "VOYAGE_BASE_URL": voyage.url}
        semantic_memory = worker(keys | {"VOYAGE_API_KEY": "key"})
        await semantic_memory.remember("a", "run", [*facts(CAR), *facts(SHIP, private=True)])
        await semantic_memory.catch_up()
        await semantic_memory.reindex(lambda *_: None)
        found = await semantic_memory.search("a", "ship", 5, private=True, private_query=True)

    assert [fact.claim for fact in found] == [SHIP] and count(database, unembedded) == 0
    sent = b" ".join(each.body for each in voyage.requests).decode()
    assert CAR in sent and "ship" not in sent


async def test_voyage_gets_nothing_of_a_run_that_started_without_it(database, worker, facts):
    without = bind(Settings(), None)
    await database.transact(save_binding, "run", without, prices_for(Settings(), without))
    with Voyage() as voyage:
        keys = {"DOGGEDLY_EMBEDDINGS": "auto", "VOYAGE_BASE_URL": voyage.url}
        semantic_memory = worker(keys | {"VOYAGE_API_KEY": "key"})
        await semantic_memory.remember("a", "run", facts(CAR))
        await semantic_memory.catch_up()
        assert await recalled(semantic_memory, "car", run_id="run") == [CAR]
    assert voyage.requests == []


@pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
async def test_without_the_local_model_recall_is_by_words(worker, facts, tmp_path):
    with LoopbackServer() as hub:
        hub.handle = lambda request: json_response({}, 404)
        local = {"DOGGEDLY_EMBEDDINGS": "local", "DOGGEDLY_CACHE_DIR": str(tmp_path)}
        semantic_memory = worker(local | {"HF_ENDPOINT": hub.url})
        await semantic_memory.remember("a", "run", facts(CAR))
        assert (await recalled(semantic_memory, "car"), hub.requests) == ([CAR], [])
        await semantic_memory.catch_up()

    assert "Cannot download" in semantic_memory.notice
