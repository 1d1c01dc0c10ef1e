"""Closes every way back to a fact, a source or a run. Each function returns the facts to delete,
which is left to `SemanticMemory`, and can be repeated if that fails."""

import hashlib
from collections.abc import Sequence

from sqlalchemy import ColumnElement, Connection, Table, delete, or_, select, true, update

from doggedly.core.errors import DoggedlyError, ErrorKind
from doggedly.core.tool_urls import tool_origin, without_arguments
from doggedly.core.urls import canonical_url, covers
from doggedly.memory.semantic.facts import Remembered, load_remembered
from doggedly.store.database import insert_new
from doggedly.store.runs.bans import add_ban
from doggedly.store.runs.runs import load_goal
from doggedly.store.runs.statuses import load_status
from doggedly.store.tables.memory_tables import barred, episodes, known_pages, memories
from doggedly.store.tables.run_tables import facts, runs, snapshots, sources, validators, withheld


def within(table: Table, collection: str | None) -> ColumnElement[bool]:
    """Selects a table's rows in the collection, or in all of them if none is given."""
    column = runs.c.goal["collection"].as_string() if table is runs else table.c.collection
    return true() if collection is None else column == collection


def forget_fact(connection: Connection, fact: Remembered) -> list[int]:
    """Forgets the fact and those that were merged with it, which say the same."""
    merged, reached = {fact.id: fact}, [fact]
    while reached:
        linked = or_(
            memories.c.duplicate_of.in_([each.id for each in reached]),
            memories.c.id.in_([each.duplicate_of for each in reached if each.duplicate_of]),
        )
        ids = set(connection.scalars(select(memories.c.id).where(linked))) - set(merged)
        reached = load_remembered(connection, ids)
        merged |= {each.id: each for each in reached}
    for each in merged.values():
        row = {"collection": each.collection, "url": canonical_url(each.url), "quote": each.quote}
        key = hashlib.sha256(repr(row).encode()).hexdigest()[:32]
        insert_new(connection, barred, [row | {"id": key}])
        _close_page(connection, each.collection, each.snapshot_id)
    return sorted(merged)


def forget_source(connection: Connection, collection: str | None, url: str) -> list[int] | None:
    """Forgets every version of a page or file, or all from a folder, a tool or an MCP server.

    None if none was read.
    """
    wanted = canonical_url(url)
    folder = f"{wanted.rstrip('/')}/" if wanted.startswith("file:") else None
    pages = [
        id
        for id, address in _pages_read(connection, collection)
        if wanted in (canonical_url(address), without_arguments(address), tool_origin(address))
        or (folder and address.startswith(folder))
    ]
    return _forget_pages(connection, collection, pages) if pages else None


def ban_source(connection: Connection, collection: str, source: str) -> list[int]:
    """Bans the source, and forgets whatever was read of it."""
    add_ban(connection, collection, source)
    pages = [id for id, address in _pages_read(connection, collection) if covers(source, address)]
    return _forget_pages(connection, collection, pages)


def forget_run(connection: Connection, collection: str | None, run_id: str) -> list[int] | None:
    """Forgets its episode and the pages that it read itself. None if there is no such run."""
    run = select(runs.c.id).where(runs.c.id == run_id, within(runs, collection))
    if not connection.scalar(run):
        return None
    if load_status(connection, run_id).is_open:
        fix = f"Wait for it, or run `doggedly cancel {run_id}`."
        raise DoggedlyError(ErrorKind.USAGE, f"The run {run_id} has not ended.", fix)
    goal = load_goal(connection, run_id)
    listed = connection.execute(select(sources).filter_by(run_id=run_id)).all()
    used = select(facts.c.source).filter_by(run_id=run_id)
    only_recalled = set(connection.scalars(used.where(facts.c.recalled)))
    only_recalled -= set(connection.scalars(used.where(~facts.c.recalled)))
    rows = [{"run_id": run_id, "snapshot_id": row.snapshot_id} for row in listed]
    insert_new(connection, withheld, rows)
    connection.execute(delete(episodes).filter_by(run_id=run_id))
    own = [row.snapshot_id for row in listed if row.number not in only_recalled]
    return [] if goal.no_memory else _forget_pages(connection, goal.collection, own)


def _pages_read(connection: Connection, collection: str | None) -> list[tuple[str, str]]:
    """The id and address of each snapshot."""
    in_runs = select(sources.c.snapshot_id).join(runs).where(within(runs, collection))
    in_memory = select(memories.c.snapshot_id).where(within(memories, collection))
    read = snapshots.c.id.in_(in_runs) | snapshots.c.id.in_(in_memory)
    return list(connection.execute(select(snapshots.c.id, snapshots.c.url).where(read)))


def _forget_pages(connection: Connection, collection: str | None, ids: Sequence[str]) -> list[int]:
    found: list[int] = []
    for snapshot_id in ids:
        _close_page(connection, collection, snapshot_id)
        on_page = select(memories.c.id).filter_by(snapshot_id=snapshot_id)
        found += connection.scalars(on_page.where(within(memories, collection)))
    return found


def _close_page(connection: Connection, collection: str | None, snapshot_id: str) -> None:
    readers = select(sources.c.run_id).filter_by(snapshot_id=snapshot_id).join(runs)
    readers = readers.where(within(runs, collection))
    rows = [{"run_id": id, "snapshot_id": snapshot_id} for id in connection.scalars(readers)]
    insert_new(connection, withheld, rows)
    # Their queries and advice may repeat the fact, and a particular episode teaches no other run.
    theirs = update(episodes).where(episodes.c.run_id.in_(readers))
    connection.execute(theirs.values(digest="", particular=True))
    known = delete(known_pages).filter_by(snapshot_id=snapshot_id)
    connection.execute(known.where(within(known_pages, collection)))
    connection.execute(delete(validators).filter_by(snapshot_id=snapshot_id))
