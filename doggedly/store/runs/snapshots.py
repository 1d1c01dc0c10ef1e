"""Stored copies of documents, shared by all runs."""

from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from typing import Any

from sqlalchemy import Connection, Row, select, update

from doggedly.core.evidence import Document, Snapshot
from doggedly.store.database import insert_new
from doggedly.store.tables.run_tables import snapshots

# Stamping a snapshot rewrites its text on SQLite, so it is not done at every reading.
STAMP_LAG = timedelta(minutes=30)
_AT_ONCE = 500


def save_snapshots(connection: Connection, new: Iterable[Snapshot]) -> None:
    """Stores snapshots. A known one is stamped again, so that it is not pruned before its use."""
    now = datetime.now(UTC)
    rows = [
        {
            "id": snapshot.id,
            "url": snapshot.url,
            "sha256": snapshot.sha256,
            "fetched_at": snapshot.fetched_at,
            "stored_at": now,
            **snapshot.document.model_dump(),
        }
        for snapshot in new
    ]
    for some in range(0, len(rows), _AT_ONCE):
        these = snapshots.c.id.in_([row["id"] for row in rows[some : some + _AT_ONCE]])
        stale = update(snapshots).where(these, snapshots.c.stored_at < now - STAMP_LAG)
        connection.execute(stale.values(stored_at=now))
    insert_new(connection, snapshots, rows)


def load_snapshot(connection: Connection, snapshot_id: str) -> Snapshot:
    query = select(snapshots).where(snapshots.c.id == snapshot_id)
    return snapshot_from(connection.execute(query).one())


def snapshot_from(row: Row[*tuple[Any, ...]]) -> Snapshot:
    document = Document.model_validate(row, from_attributes=True)
    return Snapshot(url=row.url, document=document, fetched_at=row.fetched_at)
