import asyncio
from datetime import UTC, datetime

from doggedly.core.evidence import Document, Snapshot
from doggedly.core.run.steps import ModelStep, PromptContext
from doggedly.core.run.working_memory import Finding
from doggedly.store.runs.evidence import add_facts, add_source, load_working_memory
from doggedly.store.runs.snapshots import save_snapshots

TEXT = "Tides turn. Seals swim."
TIDES = Finding(start=0, end=11, claim="The tides turn.", confidence=0.9)
SEALS = Finding(start=12, end=23, claim="The seals swim.", confidence=0.9)


def read(connection, host, *findings, run_id="run"):
    page = Snapshot(
        url=f"https://{host}/", document=Document(text=TEXT), fetched_at=datetime.now(UTC)
    )
    save_snapshots(connection, [page])
    source = add_source(connection, run_id, page.id)
    return source, add_facts(connection, run_id, source, TEXT, findings)


def test_storing_again_gives_the_same_numbers_and_each_run_counts_from_one(database, open_run):
    open_run()
    open_run("other")
    with database.write() as connection:
        assert read(connection, "a.example", TIDES, TIDES) == (1, [1])
        assert read(connection, "b.example", TIDES) == (2, [2])
        assert read(connection, "a.example", SEALS, TIDES) == (1, [1, 3])
        assert read(connection, "b.example", SEALS, run_id="other") == (1, [1])


async def test_parallel_pages_get_numbers_without_a_gap_or_a_clash(database, open_run):
    open_run()
    stored = await asyncio.gather(
        *(database.transact(read, f"{n}.example", TIDES, SEALS) for n in range(10))
    )

    assert sorted(source for source, _ in stored) == list(range(1, 11))
    assert sorted(number for _, facts in stored for number in facts) == list(range(1, 21))


def test_working_memory_stops_at_the_marks_and_leaves_out_banned_facts(database, open_run):
    open_run()
    with database.write() as connection:
        read(connection, "www.banned.example", TIDES)
        read(connection, "a.example", SEALS, TIDES)
        read(connection, "late.example", TIDES)
        context = PromptContext(source_mark=2, fact_mark=2, banned=("banned.example",))
        memory = load_working_memory(
            connection, ModelStep(run_id="run", brief=context, iteration=1)
        )

    assert list(memory.sources) == [1, 2]
    assert [(fact.id, fact.quote) for fact in memory.facts] == [("F2", "Seals swim.")]
