"""Frees the space of what is old and needed by nothing, in short transactions."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable, Sequence
from datetime import UTC, datetime, timedelta
from typing import Any

from sqlalchemy import (
    Column,
    ColumnElement,
    Connection,
    and_,
    delete,
    exists,
    false,
    func,
    or_,
    select,
    update,
)

from doggedly.core.monitors.records import Check
from doggedly.core.value import Value
from doggedly.memory.semantic.vector_log import forget_remembered
from doggedly.store.billing.spending import BY_DAY
from doggedly.store.database import Database, insert_new
from doggedly.store.runs.runs import IS_OPEN
from doggedly.store.runs.snapshots import STAMP_LAG
from doggedly.store.tables import library_tables as library
from doggedly.store.tables.memory_tables import known_pages, memories, memory_runs
from doggedly.store.tables.monitor_tables import checks, monitors, watched
from doggedly.store.tables.run_tables import (
    calls,
    drafts,
    journal,
    past_spend,
    runs,
    snapshots,
    sources,
)

_RUNS_AT_ONCE = 10
_ROWS_AT_ONCE = 200

Condition = ColumnElement[bool]
Remove = Callable[[Connection, Sequence[Any]], None]
# A monitor's monthly budget is held against the ledger rows of its checks.
_LONGEST_MONTH = timedelta(days=32)
_IS_TRIMMED = and_(
    runs.c.pruned_at.is_not(None),
    runs.c.pruned_at >= func.coalesce(runs.c.published_at, runs.c.started_at),
)


class Pruned(Value):
    """What went, or would go. A trimmed run has lost only its working papers."""

    trimmed_runs: int
    deleted_runs: int
    facts: int
    snapshots: int


async def prune(
    database: Database, before: datetime, *, delete_runs: bool, delete_facts: bool, dry_run: bool
) -> Pruned:
    """Prunes in stages. Each takes those before it as done, so a dry run counts the same rows."""

    async def sweep(key: Column[Any], condition: Condition, remove: Remove) -> int:
        count = 0
        async for ids in _batches(database, key, condition):
            if dry_run:
                count += len(ids)
                continue
            started = time.monotonic()
            count += await database.transact(_remove, key, condition & key.in_(ids), remove)
            # SQLite's waiting writers poll, and would never find a gap between two batches.
            await asyncio.sleep(time.monotonic() - started)
        return count

    gone_runs: Condition = false()
    gone_facts: Condition = false()
    deleted = facts = 0
    if delete_runs:
        gone_runs = await database.query(_runs_to_delete, before)
        deleted = await sweep(runs.c.id, gone_runs, _delete_runs)
    to_trim = _runs_to_trim(before)
    trimmed = await sweep(runs.c.id, to_trim & ~gone_runs, _trim_runs)
    if delete_facts:
        gone_facts = _facts_to_delete(before, gone_runs)
        facts = await sweep(memories.c.id, gone_facts, forget_remembered)

    listed = await database.query(_listed_snapshots, before, to_trim if dry_run else false())
    unused = await database.query(_unused_snapshots, before, gone_runs, gone_facts)
    pages = 0
    async for ids in _batches(database, snapshots.c.id, unused):
        these = unused & snapshots.c.id.in_(set(ids) - listed)
        pages += await sweep(snapshots.c.id, these, _delete_snapshots)
    return Pruned(trimmed_runs=trimmed, deleted_runs=deleted, facts=facts, snapshots=pages)


async def _batches(
    database: Database, key: Column[Any], condition: Condition
) -> AsyncIterator[Sequence[Any]]:
    size = _RUNS_AT_ONCE if key.table is runs else _ROWS_AT_ONCE
    first = query = select(key).where(condition).order_by(key).limit(size)
    while ids := await database.query(lambda connection, q: connection.scalars(q).all(), query):
        yield ids
        query = first.where(key > ids[-1])


def _remove(connection: Connection, key: Column[Any], condition: Condition, remove: Remove) -> int:
    """Asks again under the lock, since a worker may have taken a row up meanwhile."""
    locked = connection.scalars(select(key).where(condition).with_for_update(skip_locked=True))
    ids = connection.scalars(select(key).where(condition, key.in_(locked.all()))).all()
    if ids:
        remove(connection, ids)
    return len(ids)


def _runs_to_trim(before: datetime) -> Condition:
    return _ended(before) & ~_IS_TRIMMED


def _runs_to_delete(connection: Connection, before: datetime) -> Condition:
    followed = connection.scalars(select(runs.c.goal["follows"].as_string()).where(IS_OPEN))
    needed = set(filter(None, followed))
    for monitor in connection.scalars(select(monitors.c.key)).all():
        needed |= _needed_by(connection, monitor)
    this_month = _is_check(checks.c.started_at > datetime.now(UTC) - _LONGEST_MONTH)
    return _ended(before) & runs.c.id.not_in(needed) & ~this_month


def _facts_to_delete(before: datetime, gone_runs: Condition) -> Condition:
    """Deleting a fact would bring back those that it stands for, so it waits for them."""
    older = memories.alias()

    def is_used(fact: ColumnElement[int]) -> Condition:
        users = (memory_runs.c.memory == fact, memory_runs.c.run_id == runs.c.id, ~gone_runs)
        return exists().where(*users).correlate_except(memory_runs, runs)

    stays = or_(older.c.checked_at >= before, is_used(older.c.id))
    heirs = (older.c.duplicate_of, older.c.superseded_by)
    return and_(
        memories.c.checked_at < before,
        ~is_used(memories.c.id),
        *(~exists().where(heir == memories.c.id, stays) for heir in heirs),
    )


def _unused_snapshots(
    connection: Connection, before: datetime, gone_runs: Condition, gone_facts: Condition
) -> Condition:
    # Between two steps of a check, only Temporal knows the snapshot that is to be compared.
    checking = select(func.min(checks.c.started_at)).where(checks.c.state == "running")
    stored_before = min(before, connection.scalar(checking) or before) - 2 * STAMP_LAG
    id = snapshots.c.id
    holders = (
        *(watched.c.snapshot_id, watched.c.listed_id),
        *(library.files.c.snapshot_id, library.documents.c.snapshot_id),
    )
    return and_(
        snapshots.c.stored_at < stored_before,
        ~exists().where(sources.c.snapshot_id == id, sources.c.run_id == runs.c.id, ~gone_runs),
        ~exists().where(memories.c.snapshot_id == id, ~gone_facts),
        ~exists().where(known_pages.c.snapshot_id == id, known_pages.c.checked_at >= before),
        *(~exists().where(holder == id) for holder in holders),
    )


def _listed_snapshots(connection: Connection, before: datetime, trimmed: Condition) -> set[str]:
    """Texts that came with search hits, and may yet be read. A later run's are new enough."""
    untrimmed = select(runs.c.id).where(runs.c.started_at < before, ~_IS_TRIMMED, ~trimmed)
    of_runs = select(journal.c.hits).where(
        journal.c.run_id.in_(untrimmed), journal.c.activity == "search"
    )
    # In this order, because a baseline copies hits from the first to the second.
    return {
        hit["snapshot_id"]
        for query in (of_runs, select(watched.c.hits))
        for hits in connection.scalars(query)
        for hit in hits
        if hit.get("snapshot_id")
    }


def _ended(before: datetime) -> Condition:
    """A check still reads its run after that has ended."""
    ended_at = func.coalesce(runs.c.published_at, runs.c.started_at)
    being_closed = _is_check(checks.c.state == "running")
    return and_(runs.c.started_at < before, ended_at < before, ~IS_OPEN, ~being_closed)


def _is_check(condition: Condition) -> Condition:
    return exists().where(checks.c.run_id == runs.c.id, condition)


def _needed_by(connection: Connection, monitor: str) -> set[str]:
    """The last check, the current report, and failed checks whose changes that report lacks."""
    latest = select(checks.c.body).filter_by(monitor=monitor).order_by(checks.c.number.desc())
    if (body := connection.scalar(latest.limit(1))) is None:
        return set()
    last = Check.model_validate_json(body)
    written = select(checks.c.number).filter_by(run_id=last.report_id).scalar_subquery()
    failed = connection.scalars(latest.filter_by(state="failed").where(checks.c.number > written))
    missed = (check.id for check in map(Check.model_validate_json, failed) if check.changes)
    return {last.id, last.report_id or last.id, *missed}


def _trim_runs(connection: Connection, ids: Sequence[str]) -> None:
    """The ledger's amounts stay, and so does all that a report or its events are made of."""
    paid = update(calls).where(calls.c.run_id.in_(ids))
    connection.execute(paid.values(request=None, reply=None))
    searches = update(journal).where(journal.c.run_id.in_(ids), journal.c.activity == "search")
    connection.execute(searches.values(hits=[]))
    connection.execute(delete(drafts).where(drafts.c.run_id.in_(ids)))
    connection.execute(update(runs).where(runs.c.id.in_(ids)).values(pruned_at=datetime.now(UTC)))


def _delete_runs(connection: Connection, ids: Sequence[str]) -> None:
    spend = connection.execute(BY_DAY.where(calls.c.run_id.in_(ids))).all()
    for day, payee, count, nanodollars in spend:
        line = {"day": day, "payee": payee}
        insert_new(connection, past_spend, [line | {"calls": 0, "nanodollars": 0}])
        connection.execute(
            update(past_spend)
            .filter_by(**line)
            .values(
                calls=past_spend.c.calls + count,
                nanodollars=past_spend.c.nanodollars + int(nanodollars),
            )
        )
    connection.execute(delete(checks).where(checks.c.run_id.in_(ids)))
    connection.execute(delete(runs).where(runs.c.id.in_(ids)))


def _delete_snapshots(connection: Connection, ids: Sequence[str]) -> None:
    connection.execute(delete(snapshots).where(snapshots.c.id.in_(ids)))
