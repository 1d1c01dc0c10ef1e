"""What pruning takes and spares, on both databases."""

from datetime import UTC, datetime, timedelta

import pytest
from sqlalchemy import insert, select, update

from doggedly.core.evidence import Document, Snapshot
from doggedly.core.monitors.records import Check
from doggedly.memory.episodic import note_pages
from doggedly.memory.semantic.facts import NewFact, add_remembered
from doggedly.memory.upkeep import pruning
from doggedly.store.billing.spending import daily_spend, load_spend
from doggedly.store.runs import evidence
from doggedly.store.runs.http_cache import load_latest, save_latest
from doggedly.store.runs.snapshots import save_snapshots
from doggedly.store.tables import library_tables, run_tables
from doggedly.store.tables.memory_tables import memories
from doggedly.store.tables.monitor_tables import checks, monitors, watched

NOW = datetime.now(UTC)
CUTOFF, LONG_AGO = NOW - timedelta(days=10), NOW - timedelta(days=100)
ALWAYS_KEPT = {"open source", "open hit", "watched", "watched hit", "file", "met again", "fresh"}
NEEDED_RUNS = {"open", "recent", "followed", "check-2", "check-4"}


def page(name):
    return Snapshot(url=name, document=Document(text=name), fetched_at=LONG_AGO)


def hits(name):
    return [{"url": name, "snapshot_id": page(name).id}]


def add_run(connection, run_id, state="finished", ended=LONG_AGO):
    times = {"started_at": LONG_AGO, "published_at": ended}
    published = {"state": state, "budget_usd": 1}
    connection.execute(
        update(run_tables.runs).filter_by(id=run_id).values(standing=published, **times)
    )
    call = {"id": "1", "key": "k", "step": "plan", "payee": "model", "nanodollars": 7}
    call |= {"input_tokens": 1, "output_tokens": 1, "request": "Why?", "reply": "So."}
    connection.execute(insert(run_tables.calls), call | {"run_id": run_id, "started_at": LONG_AGO})
    search = {"key": "k", "researcher": "", "iteration": 0, "activity": "search", "backend": ""}
    search |= {"run_id": run_id, "target": "", "started_at": LONG_AGO}
    connection.execute(insert(run_tables.journal), search | {"hits": hits(f"{run_id} hit")})


def add_monitor(connection):
    connection.execute(insert(monitors).values(key="m", name="m", terms={}, created_at=LONG_AGO))
    source = {"snapshot_id": page("watched").id, "hits": hits("watched hit")}
    connection.execute(insert(watched).values(monitor="m", id="1", url="", **source))
    for number in range(1, 5):
        id, key = f"check-{number}", {"monitor": "m", "number": number, "started_at": LONG_AGO}
        body = Check(id=id, question="", report_id=f"check-{min(number, 2)}", **key)
        row = {"run_id": id, "execution": "", "is_baseline": False, "state": "unchanged"}
        connection.execute(insert(checks), key | row | {"body": body.model_dump_json()})


@pytest.fixture(autouse=True)
def home(database, open_run, monkeypatch):
    monkeypatch.setattr(pruning, "_RUNS_AT_ONCE", 2)
    monkeypatch.setattr(pruning, "_ROWS_AT_ONCE", 2)
    ended = ["old", "followed", *(f"check-{number}" for number in range(1, 5))]
    for run_id in (*ended, "recent"):
        open_run(run_id)
    open_run("open", follows="followed")
    with database.write() as connection:
        names = {*ALWAYS_KEPT, "old source", "old hit", "remembered", "used fact", "only fetched"}
        save_snapshots(connection, map(page, names))
        save_latest(connection, page("only fetched"), "etag", None, None)
        connection.execute(update(run_tables.snapshots).values(stored_at=LONG_AGO))
        save_snapshots(connection, [page("met again")])
        note_pages(connection, "c", [(page("fresh"), NOW), (page("old hit"), LONG_AGO)])
        for run_id in ended:
            add_run(connection, run_id)
        add_run(connection, "open", "paused")
        add_run(connection, "recent", ended=NOW)
        add_monitor(connection)
        for run_id in ("old", "open"):
            evidence.add_source(connection, run_id, page(f"{run_id} source").id)
        file = {"url": "file", "stamp": "", "sketch": b"", "problem": ""}
        connection.execute(insert(library_tables.files), file | {"snapshot_id": page("file").id})
        for run_id, name in (("old", "remembered"), ("recent", "used fact")):
            said = {"start": 0, "end": 4, "claim": name, "quote": name[:4], "confidence": 1}
            said |= {"private": False}
            fact = NewFact(snapshot_id=page(name).id, url=name, checked_at=LONG_AGO, **said)
            add_remembered(connection, "c", run_id, [fact])


async def column(database, column, *conditions):
    return await database.query(lambda each: set(each.scalars(select(column).where(*conditions))))


async def prune(database, *, runs=False, facts=False):
    """Also holds that a dry run foretells it, and that spend stays as it was."""
    options = {"delete_runs": runs, "delete_facts": facts}
    spend = await database.query(daily_spend, LONG_AGO - timedelta(days=1))
    foretold = await pruning.prune(database, CUTOFF, dry_run=True, **options)
    assert await pruning.prune(database, CUTOFF, dry_run=False, **options) == foretold
    again = await pruning.prune(database, CUTOFF, dry_run=False, **options)
    assert not any(again.model_dump().values())
    assert await database.query(daily_spend, LONG_AGO - timedelta(days=1)) == spend != []
    return foretold


async def test_by_default_only_working_papers_and_unused_snapshots_go(database):
    spend = await database.query(load_spend, "old")
    pruned = await prune(database)

    assert (pruned.trimmed_runs, pruned.deleted_runs, pruned.snapshots) == (6, 0, 2)
    kept = ALWAYS_KEPT | {"old source", "remembered", "used fact"}
    assert await column(database, run_tables.snapshots.c.url) == kept
    calls = run_tables.calls.c
    has_text = calls.reply.is_not(None) | calls.request.is_not(None)
    assert await column(database, calls.run_id, has_text) == {"open", "recent"}
    assert await database.query(load_spend, "old") == spend
    assert await database.query(load_latest, "only fetched", "readers") is None


@pytest.mark.parametrize("facts", [False, True])
async def test_whole_runs_go_unless_a_monitor_or_a_follow_up_needs_them(database, facts):
    await prune(database, runs=True, facts=facts)

    remembered = {"used fact"} if facts else {"used fact", "remembered"}
    assert await column(database, run_tables.runs.c.id) == NEEDED_RUNS
    assert await column(database, checks.c.number) == {2, 4}
    assert await column(database, memories.c.url) == remembered
    assert await column(database, run_tables.snapshots.c.url) == ALWAYS_KEPT | remembered
