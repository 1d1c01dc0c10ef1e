"""Which stored text is private, and which queries have left."""

from collections.abc import Iterable, Mapping

from sqlalchemy import JSON, Column, Connection, ForeignKey, String, Table, Text, select

from doggedly.core.evidence import Snapshot, text_digest
from doggedly.core.goal import is_url
from doggedly.core.privacy import SentQuery
from doggedly.core.spec import OWN_SOURCES
from doggedly.core.steps import SearchStep
from doggedly.memory.database import insert_new
from doggedly.memory.journal import entry_key
from doggedly.memory.tables import metadata

# A text with no web address is private. So are these, which came from a feed file or a plugin,
# whatever their address. `origin` is the backend that gave the text.
private_texts = Table(
    "private_texts",
    metadata,
    Column("sha256", String(64), primary_key=True),
    Column("origin", Text, nullable=False),
)

# What was sent for a search of the journal, in a run with private text. A retry sends the same,
# although more words may be public by then, and so is not paid for again.
sent_queries = Table(
    "sent_queries",
    metadata,
    Column("run_id", ForeignKey("runs.id", ondelete="CASCADE"), primary_key=True),
    Column("key", String(32), primary_key=True),
    Column("text", Text, nullable=False),
    Column("withheld", JSON, nullable=False),
)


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


def save_sent(connection: Connection, step: SearchStep, query: SentQuery) -> SentQuery:
    """Returns the one that was stored first."""
    row = {"run_id": step.run_id, "key": entry_key(step), **query._asdict()}
    insert_new(connection, sent_queries, [row])
    return load_sent(connection, step.run_id)[entry_key(step)]


def load_sent(connection: Connection, run_id: str) -> Mapping[str, SentQuery]:
    """By the key of the search in the journal."""
    rows = connection.execute(select(sent_queries).filter_by(run_id=run_id))
    return {row.key: SentQuery(row.text, tuple(row.withheld)) for row in rows}
