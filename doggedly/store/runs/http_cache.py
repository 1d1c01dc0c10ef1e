"""Each URL's latest snapshot, with what lets its server say that it still holds."""

from collections.abc import Mapping
from typing import NamedTuple

from sqlalchemy import Connection, select, update

from doggedly.core.evidence import Snapshot
from doggedly.store.database import insert_new
from doggedly.store.runs.snapshots import save_snapshots
from doggedly.store.tables.run_tables import snapshots, validators


class Latest(NamedTuple):
    snapshot_id: str
    etag: str | None
    last_modified: str | None


def save_latest(
    connection: Connection,
    snapshot: Snapshot,
    etag: str | None,
    last_modified: str | None,
    bytes_sha256: str | None,
) -> None:
    save_snapshots(connection, [snapshot])
    row = {
        "readers": snapshot.readers,
        "bytes_sha256": bytes_sha256,
        **Latest(snapshot.id, etag, last_modified)._asdict(),
    }
    row["earlier_sha256"] = _earlier_text(connection, snapshot, row)
    insert_new(connection, validators, [{"url": snapshot.url, **row}])
    connection.execute(update(validators).where(validators.c.url == snapshot.url).values(row))


def load_latest(connection: Connection, url: str, readers: str) -> Latest | None:
    """Loads the entry of a snapshot's own `url`: the address after any redirects."""
    query = select(validators).where(validators.c.url == url, validators.c.readers == readers)
    row = connection.execute(query).first()
    return Latest(row.snapshot_id, row.etag, row.last_modified) if row else None


def has_same_bytes(connection: Connection, url: str, old_sha256: str, new_sha256: str) -> bool:
    """Whether two texts of a page are known to be what two readers made of the same bytes."""
    query = select(validators.c.earlier_sha256, snapshots.c.sha256).join(snapshots)
    row = connection.execute(query.where(validators.c.url == url)).first()
    return row is not None and tuple(row) == (old_sha256, new_sha256)


def _earlier_text(
    connection: Connection, snapshot: Snapshot, new: Mapping[str, str | None]
) -> str | None:
    """Finds the digest of the text that earlier readers made of the same bytes."""
    query = select(validators, snapshots.c.sha256).join(snapshots)
    old = connection.execute(query.where(validators.c.url == snapshot.url)).mappings().first()
    if old is None:
        return None
    if old["readers"] == snapshot.readers:
        return old["earlier_sha256"] if old["sha256"] == snapshot.sha256 else None
    signs = (name for name in ("bytes_sha256", "etag", "last_modified") if old[name] and new[name])
    surest = next(signs, None)
    return old["sha256"] if surest and old[surest] == new[surest] else None
