"""Stored copies of documents, shared by all runs."""

from collections.abc import Iterable
from typing import Any

from sqlalchemy import Connection, Row, select

from doggedly.core.evidence import Document, Snapshot
from doggedly.memory.database import insert_new
from doggedly.memory.tables import snapshots


def save_snapshots(connection: Connection, new: Iterable[Snapshot]) -> None:
    rows = [
        {
            "id": snapshot.id,
            "url": snapshot.url,
            "sha256": snapshot.sha256,
            "fetched_at": snapshot.fetched_at,
            **snapshot.document.model_dump(),
        }
        for snapshot in new
    ]
    insert_new(connection, snapshots, rows)


def load_snapshot(connection: Connection, snapshot_id: str) -> Snapshot:
    query = select(snapshots).where(snapshots.c.id == snapshot_id)
    return snapshot_from(connection.execute(query).one())


def snapshot_from(row: Row[*tuple[Any, ...]]) -> Snapshot:
    document = Document.model_validate(row, from_attributes=True)
    return Snapshot(url=row.url, document=document, fetched_at=row.fetched_at)
