"""Frees the space of what is old, in short transactions that workers can wait for."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable, Sequence
from datetime import datetime
from typing import Any

from sqlalchemy import Column, ColumnElement, Connection, false, select

from doggedly.core.pruned import Pruned
from doggedly.memory.semantic.vector_log import forget_remembered
from doggedly.memory.upkeep.pruning import choosing, removing
from doggedly.store.database import Database
from doggedly.store.tables.fact_tables import memories
from doggedly.store.tables.run_tables import runs, snapshots

_RUNS_AT_ONCE = 10
_ROWS_AT_ONCE = 200

Remove = Callable[[Connection, Sequence[Any]], None]


async def prune(
    database: Database, before: datetime, *, delete_runs: bool, delete_facts: bool, dry_run: bool
) -> Pruned:
    """Each condition takes what goes before it as gone, so a dry run counts the same rows."""

    async def sweep(key: Column[Any], condition: ColumnElement[bool], remove: Remove) -> int:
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

    gone_runs: ColumnElement[bool] = false()
    gone_facts: ColumnElement[bool] = false()
    deleted = facts = 0
    if delete_runs:
        gone_runs = await database.query(choosing.runs_to_delete, before)
        deleted = await sweep(runs.c.id, gone_runs, removing.delete_runs)
    to_trim = choosing.runs_to_trim(before)
    trimmed = await sweep(runs.c.id, to_trim & ~gone_runs, removing.trim_runs)
    if delete_facts:
        gone_facts = choosing.facts_to_delete(before, gone_runs)
        facts = await sweep(memories.c.id, gone_facts, forget_remembered)

    listed = await database.query(
        choosing.listed_snapshots, before, to_trim if dry_run else false()
    )
    unused = await database.query(choosing.unused_snapshots, before, gone_runs, gone_facts)
    pages = 0
    async for ids in _batches(database, snapshots.c.id, unused):
        these = unused & snapshots.c.id.in_(set(ids) - listed)
        pages += await sweep(snapshots.c.id, these, removing.delete_snapshots)
    return Pruned(trimmed_runs=trimmed, deleted_runs=deleted, facts=facts, snapshots=pages)


async def _batches(
    database: Database, key: Column[Any], condition: ColumnElement[bool]
) -> AsyncIterator[Sequence[Any]]:
    size = _RUNS_AT_ONCE if key.table is runs else _ROWS_AT_ONCE
    first = query = select(key).where(condition).order_by(key).limit(size)
    while ids := await database.query(lambda connection, q: connection.scalars(q).all(), query):
        yield ids
        query = first.where(key > ids[-1])


def _remove(
    connection: Connection, key: Column[Any], condition: ColumnElement[bool], remove: Remove
) -> int:
    """Asks again under the lock, since a worker may have taken a row up meanwhile."""
    locked = connection.scalars(select(key).where(condition).with_for_update(skip_locked=True))
    ids = connection.scalars(select(key).where(condition, key.in_(locked.all()))).all()
    if ids:
        remove(connection, ids)
    return len(ids)
