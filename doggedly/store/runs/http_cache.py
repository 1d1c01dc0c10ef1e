"""Each URL's latest snapshot, with what lets its server say that it still holds."""

from typing import NamedTuple

from sqlalchemy import Connection, select, update

from doggedly.core.evidence import Snapshot
from doggedly.store.database import insert_new
from doggedly.store.runs.snapshots import save_snapshots
from doggedly.store.tables.run_tables import validators


class Latest(NamedTuple):
    snapshot_id: str
    etag: str | None
    last_modified: str | None


def save_latest(
    connection: Connection,
    snapshot: Snapshot,
    readers: str,
    etag: str | None,
    last_modified: str | None,
) -> None:
    save_snapshots(connection, [snapshot])
    row = {"readers": readers, **Latest(snapshot.id, etag, last_modified)._asdict()}
    insert_new(connection, validators, [{"url": snapshot.url, **row}])
    connection.execute(update(validators).where(validators.c.url == snapshot.url).values(row))


def load_latest(connection: Connection, url: str, readers: str) -> Latest | None:
    """Loads the entry of a snapshot's own `url`: the address after any redirects."""
    query = select(validators).where(validators.c.url == url, validators.c.readers == readers)
    row = connection.execute(query).first()
    return Latest(row.snapshot_id, row.etag, row.last_modified) if row else None
