"""The tables of facts that are remembered from run to run."""

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Float,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    String,
    Table,
    Text,
    UniqueConstraint,
)

from doggedly.store.columns import UtcDateTime
from doggedly.store.tables.run_tables import metadata

memories = Table(
    "memories",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("collection", Text, nullable=False),
    Column("snapshot_id", ForeignKey("snapshots.id"), nullable=False, index=True),
    Column("start", Integer, nullable=False),
    Column("end", Integer, nullable=False),
    Column("claim", Text, nullable=False),
    Column("quote", Text, nullable=False),
    Column("header", Text, nullable=False),
    Column("confidence", Float, nullable=False),
    Column("url", Text, nullable=False),
    Column("private", Boolean, nullable=False),
    Column("checked_at", UtcDateTime, nullable=False),
    # Forgetting a fact brings back those that it stood for.
    Column("duplicate_of", ForeignKey("memories.id", ondelete="SET NULL"), index=True),
    Column("superseded_by", ForeignKey("memories.id", ondelete="SET NULL"), index=True),
    UniqueConstraint("collection", "snapshot_id", "start", "end"),
    # An index may still hold a forgotten id, so none is ever used again.
    sqlite_autoincrement=True,
)

memory_runs = Table(
    "memory_runs",
    metadata,
    Column("memory", ForeignKey("memories.id", ondelete="CASCADE"), primary_key=True),
    Column("run_id", ForeignKey("runs.id", ondelete="CASCADE"), primary_key=True, index=True),
)

memory_terms = Table(
    "memory_terms",
    metadata,
    Column("collection", Text, primary_key=True),
    Column("term", Text, primary_key=True),
    Column("memory", ForeignKey("memories.id", ondelete="CASCADE"), primary_key=True, index=True),
    sqlite_with_rowid=False,
)

# The facts that have no vector yet. A worker that takes one, or fails at it, moves `not_before`.
unembedded = Table(
    "memory_unembedded",
    metadata,
    Column("memory", ForeignKey("memories.id", ondelete="CASCADE"), primary_key=True),
    Column("not_before", UtcDateTime, nullable=False),
    Index(None, "not_before", "memory"),
)

# The log that every index follows. A row without a vector says that the fact is forgotten.
vectors = Table(
    "memory_vectors",
    metadata,
    Column("position", BigInteger, primary_key=True, autoincrement=False),
    Column("memory", Integer, nullable=False, unique=True),
    Column("vector", LargeBinary),
)

# One row: the head of that log. Writers lock it, so positions become visible in order.
vector_log = Table(
    "memory_vector_log",
    metadata,
    Column("id", Integer, primary_key=True, autoincrement=False),
    Column("home", String(32), nullable=False),
    Column("generation", Integer, nullable=False),
    Column("model", Text, nullable=False),
    Column("position", BigInteger, nullable=False),
)

# A forgotten fact's page is still read for its other facts, so the passage itself is barred.
barred = Table(
    "barred_quotes",
    metadata,
    Column("id", String(32), primary_key=True),
    Column("collection", Text, nullable=False),
    Column("url", Text, nullable=False),
    Column("quote", Text, nullable=False),
    Index(None, "url"),
)

# A source is a domain, the address of a page, or the file: address of a file or folder.
banned_sources = Table(
    "banned_sources",
    metadata,
    Column("collection", Text, primary_key=True),
    Column("source", Text, primary_key=True),
)
