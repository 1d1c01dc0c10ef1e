"""The tables of indexed files. Only `library_files` and `library_sources` are ever updated."""

from sqlalchemy import (
    JSON,
    Column,
    Float,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    String,
    Table,
    Text,
)

from doggedly.store.tables.columns import UtcDateTime, metadata

# What each file held when it was last read: a snapshot, or the reason why there is none.
files = Table(
    "library_files",
    metadata,
    Column("url", Text, primary_key=True),
    Column("stamp", String(32), nullable=False),
    Column("snapshot_id", ForeignKey("snapshots.id"), index=True),
    Column("sketch", LargeBinary, nullable=False),
    Column("problem", Text, nullable=False),
    # When the file had last been changed in any way. Null if that is not known.
    Column("changed_at", UtcDateTime),
    # Null for a file that was first seen before this was kept.
    Column("first_seen_at", UtcDateTime),
)

# A snapshot is indexed once, however many corpora hold it.
documents = Table(
    "library_documents",
    metadata,
    Column("number", Integer, primary_key=True),
    Column("snapshot_id", ForeignKey("snapshots.id"), nullable=False, unique=True),
    Column("length", Integer, nullable=False),
    Column("passage_count", Integer, nullable=False),
    Column("passages", LargeBinary, nullable=False),
)

postings = Table(
    "library_postings",
    metadata,
    Column("term", Text, primary_key=True),
    Column("document", ForeignKey("library_documents.number"), primary_key=True),
    Column("frequency", Integer, nullable=False),
    Column("passage_count", Integer, nullable=False),
    Column("passages", LargeBinary, nullable=False),
    sqlite_with_rowid=False,
)

corpora = Table(
    "library_corpora",
    metadata,
    Column("id", String(32), primary_key=True),
    Column("documents", Integer, nullable=False),
    Column("skipped", JSON, nullable=False),
    Column("passage_count", Integer, nullable=False),
    Column("mean_length", Float, nullable=False),
)

members = Table(
    "library_members",
    metadata,
    Column("corpus_id", ForeignKey("library_corpora.id"), primary_key=True),
    Column("document", ForeignKey("library_documents.number"), primary_key=True),
    Column("url", Text, nullable=False),
    Column("length", Integer, nullable=False),
    Index(None, "corpus_id", "url"),
    sqlite_with_rowid=False,
)

# The newest corpus of each set of paths.
sources = Table(
    "library_sources",
    metadata,
    Column("paths_digest", String(32), primary_key=True),
    Column("corpus_id", ForeignKey("library_corpora.id"), nullable=False),
)
