"""Which stored text is private."""

from collections.abc import Iterable

from sqlalchemy import Connection, select

from doggedly.core.evidence import Snapshot, text_digest
from doggedly.core.goal import is_url
from doggedly.core.spec import OWN_SOURCES
from doggedly.store.database import insert_new
from doggedly.store.tables.run_tables import private_texts


def mark_private(connection: Connection, texts: Iterable[str], origin: str) -> None:
    hashes = sorted(set(map(text_digest, texts)))
    insert_new(connection, private_texts, [{"sha256": each, "origin": origin} for each in hashes])


def private_origin(connection: Connection, snapshot: Snapshot) -> str | None:
    """The backend that a private text came from. None for a public text."""
    query = select(private_texts.c.origin).filter_by(sha256=snapshot.sha256)
    return origin_at(snapshot.url, connection.scalar(query))


def origin_at(url: str, marked: str | None) -> str | None:
    """`marked` is the text's origin in `private_texts`, if it is there."""
    is_own_file = url.startswith("file:")
    return OWN_SOURCES if is_own_file else marked or (None if is_url(url) else OWN_SOURCES)
