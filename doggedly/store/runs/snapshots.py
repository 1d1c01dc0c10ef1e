"""Stored copies of documents, shared by all runs."""

from collections.abc import Iterable, Mapping, Sequence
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
            "readers": snapshot.readers,
            **snapshot.document.model_dump(),
        }
        for snapshot in new
    ]
    for some in range(0, len(rows), _AT_ONCE):
        these = snapshots.c.id.in_([row["id"] for row in rows[some : some + _AT_ONCE]])
        stale = update(snapshots).where(these, snapshots.c.stored_at < now - STAMP_LAG)
        connection.execute(stale.values(stored_at=now))
        _note_readers(connection, rows[some : some + _AT_ONCE])
    insert_new(connection, snapshots, rows)


def _note_readers(connection: Connection, rows: Sequence[Mapping[str, Any]]) -> None:
    """Notes that other readers give a stored text too. One from before links were kept gets its."""
    read = {row["id"]: row for row in rows if row["readers"]}
    stored = select(snapshots.c.id, snapshots.c.readers).where(snapshots.c.id.in_(read))
    for id, readers in connection.execute(stored.order_by(snapshots.c.id)).all():
        if readers != read[id]["readers"]:
            names = ["readers"] if readers else ["readers", "links"]
            values = {name: read[id][name] for name in names}
            connection.execute(update(snapshots).filter_by(id=id).values(values))


def load_snapshot(connection: Connection, snapshot_id: str) -> Snapshot:
    query = select(snapshots).where(snapshots.c.id == snapshot_id)
    return snapshot_from(connection.execute(query).one())


def snapshot_from(row: Row[*tuple[Any, ...]]) -> Snapshot:
    document = Document.model_validate(row, from_attributes=True)
    return Snapshot(url=row.url, document=document, fetched_at=row.fetched_at, readers=row.readers)
