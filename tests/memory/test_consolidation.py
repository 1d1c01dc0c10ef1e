"""Consolidation by the rules, the graph, forgetting and moving, on each database."""

import gzip
import os
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

import pytest
from sqlalchemy import select, update

from doggedly.client.memory import Memory
from doggedly.core.errors import DoggedlyError
from doggedly.core.evidence import Document, Snapshot
from doggedly.core.memory.consolidation import Comparer, StoredClaim
from doggedly.core.memory.relations import graph_of
from doggedly.core.run.working_memory import Finding
from doggedly.memory import consolidation
from doggedly.memory.graph import draw_graph, leads_from
from doggedly.memory.semantic.facts import NewFact, add_remembered
from doggedly.memory.upkeep.exports import TABLES
from doggedly.settings import Settings
from doggedly.store.database import Database
from doggedly.store.runs import evidence
from doggedly.store.runs.snapshots import save_snapshots
from doggedly.store.tables.run_tables import runs

HAS_24, HAS_30 = (f"The Skerry Barrage has {n} turbines in its wall." for n in (24, 30))
OPENED = "The Skerry Barrage was opened in {}."
DESIGNED = "The Skerry Barrage was designed by Ingrid Halvorsen."
BORN = "Ingrid Halvorsen was born in Bergen."


def page(url, claim, published=None):
    """The rest of its text is its own, so that no page is a copy of another."""
    filler = " ".join(f"w{abs(hash((url, n)))}" for n in range(40))
    document = Document(text=f"{claim}\n\n{filler}", title="Skerry Barrage", published=published)
    return Snapshot(url=url, document=document, fetched_at=datetime.now(UTC))


@pytest.mark.parametrize(
    ("old", "new", "verdict"),
    [
        (("a.org/1", HAS_24), ("a.org/2", HAS_24), "duplicates"),
        (("a.org/1", HAS_24), ("b.org/1", HAS_24), None),
        (("a.org/1", HAS_24), ("a.org/2", HAS_24.replace("its", "its long")), "unsure"),
        (("a.org/1", HAS_24), ("a.org/1", HAS_30), "supersedes"),
        (("a.org/1", HAS_24), ("b.org/1", HAS_30), "contradicts"),
        (("a.org/1", HAS_24, "2015"), ("b.org/1", HAS_30, "2024"), "supersedes"),
        (("a.org/1", HAS_24, "2024"), ("b.org/1", HAS_30, "2015"), "is_superseded"),
        (
            ("a.org/1", OPENED.format(1966), "2015"),
            ("b.org/1", OPENED.format(1971), "2024"),
            "contradicts",
        ),
    ],
)
def test_verdicts(old, new, verdict):
    pages = [page(f"https://{url}", *rest) for url, *rest in (new, old)]
    said = [StoredClaim(p.id, one[1], one[1], "") for p, one in zip(pages, (new, old), strict=True)]
    assert Comparer({each.id: each for each in pages}).verdict(*said) == verdict


@pytest.mark.parametrize(
    ("claim", "triples"),
    [
        (DESIGNED, [("Skerry Barrage", "was designed by", "Ingrid Halvorsen")]),
        ("It faces Norway and Sweden.", [("Skerry Barrage", "faces", "Norway")]),
        ("Bergen lies in Norway.", [("Bergen", "lies in", "Norway")]),
        ("Construction began in Norway.", []),
    ],
)
def test_relations(claim, triples):
    document = Document(text="A ferry sails to Bergen.", title="Skerry Barrage")
    assert graph_of(claim, document)[1] == triples


def memory_of(database):
    return Memory(Settings.from_variables(os.environ), database)


@pytest.fixture
async def memory(database):
    memory = memory_of(database)
    yield memory
    await memory.close()


@pytest.fixture
def learn(database, open_run):
    """An ended run that found one fact. Returns the fact's id, or None if it was barred."""
    run_ids = (f"run-{n}" for n in range(100))

    def learn(url, claim, collection="default"):
        open_run(run_id := next(run_ids), collection=collection)
        snapshot, found = (
            page(url, claim),
            Finding(start=0, end=len(claim), claim=claim, confidence=1),
        )
        with database.write() as connection:
            connection.execute(update(runs).values(standing={"state": "finished", "budget_usd": 1}))
            save_snapshots(connection, [snapshot])
            source = evidence.add_source(connection, run_id, snapshot.id)
            if not evidence.add_facts(connection, run_id, source, snapshot.document.text, [found]):
                return None
            where = {"snapshot_id": snapshot.id, "url": url, "private": url.startswith("file:")}
            new = NewFact(quote=claim, checked_at=snapshot.fetched_at, **where, **dict(found))
            add_remembered(connection, collection, run_id, [new])
            ids = consolidation.found_by(connection, run_id)
            draw_graph(connection, ids)
            consolidation.revive(connection, ids)
            consolidation.link(connection, consolidation.compare(connection, ids))
        return ids[0]

    return learn


async def current(memory, **options):
    return {fact.id for fact in await memory.search("Skerry Barrage", **options)}


async def test_a_changed_page_supersedes_and_can_change_back(memory, learn):
    old, new = learn("https://a.org/", HAS_24), learn("https://a.org/", HAS_30)
    private, rival = learn("file:///memo.md", HAS_30), learn("https://b.org/", HAS_24)
    assert await current(memory) == {new, private, rival}
    record = await memory.show(new)
    assert [(fact.id, fact.quote) for fact in record.replaces] == [(old, HAS_24)]
    assert [fact.id for fact in record.contradicts] == [rival]
    assert learn("https://a.org/", HAS_24) == old
    assert await current(memory) == {old, private, rival}


async def test_leads_keep_to_the_collection_and_to_what_is_public(database, learn):
    via, fact = learn("file:///memo.md", DESIGNED), learn("https://b.org/", BORN)
    learn("https://c.org/", BORN, collection="other")
    asked = (leads_from, "default", ["Skerry Barrage"], "Who built it?")
    assert [(a.id, b.id) for a, b in await database.query(*asked, private=True)] == [(via, fact)]
    assert await database.query(*asked, private=False) == []


async def test_a_fact_is_forgotten_with_its_duplicates_and_only_in_its_collection(memory, learn):
    merged, kept = learn("https://a.org/1", DESIGNED), learn("https://a.org/2", DESIGNED)
    assert await memory.forget(kept) == [merged, kept]
    assert (await memory.stats()).relations == 0
    assert learn("https://a.org/1", DESIGNED) is None
    assert learn("https://a.org/1", DESIGNED, collection="other")
    inside = learn(Path("notes/a.md").resolve().as_uri(), HAS_24)
    learn(Path("notes-too/a.md").resolve().as_uri(), BORN)
    assert await memory.forget("notes") == [inside]


def dump(database):
    with database.read() as connection:
        return [connection.execute(select(t).order_by(*t.primary_key)).all() for t in TABLES]


async def test_a_home_moves_whole_and_once_or_not_at_all(database, memory, learn):
    for url, claim in (
        ("a.org", HAS_24),
        ("a.org", HAS_30),
        ("b.org", HAS_24),
        ("c.org", DESIGNED),
    ):
        learn(f"https://{url}/", claim)
    learn("https://c.org/", DESIGNED, collection="other")
    before = await memory.stats()
    await memory.export("home")
    good = Path("home").read_bytes()
    lines = gzip.decompress(good).splitlines(keepends=True)
    with database.write() as connection:
        for table in reversed(TABLES):
            connection.execute(table.delete())
    for content, cause in (
        (good[:-6], "is damaged"),
        (gzip.compress(b"".join(lines[:-1])), "rows are missing"),
        (gzip.compress(b'{"format": "doggedly-memory", "version": 99}\n'), "version 99"),
        (b"Dear diary", "is not an export"),
    ):
        Path("bad").write_bytes(content)
        with pytest.raises(DoggedlyError, match=cause):
            await memory.import_("bad")
        assert not any(dump(database))
    assert (await memory.import_("home", collection="other")).facts == 1
    assert (await memory.import_("home")).facts == 4
    assert await memory.stats() == before
    assert (before.superseded, before.contradictions, before.relations) == (1, 1, 2)
    once = dump(database)
    assert (await memory.import_("home")).facts == 0
    assert dump(database) == once
    with closing(Database("sqlite:///other.db")) as other:
        await memory_of(other).import_("home")
        await other.transact(lambda c: c.execute(update(runs).values(started_at=datetime.now(UTC))))
        with pytest.raises(DoggedlyError, match="Another run here"):
            await memory_of(other).import_("home")
