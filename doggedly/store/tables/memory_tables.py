"""The tables of memory: facts, their vectors and graph, earlier runs, and what is ruled out."""

from sqlalchemy import (
    JSON,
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

from doggedly.store.tables.columns import UtcDateTime, metadata, run_key, snapshot_key


def _fact_key(name: str = "memory", *, index: bool = False) -> Column[int]:
    """A row with this key is deleted with its fact."""
    return Column(
        name, ForeignKey("memories.id", ondelete="CASCADE"), primary_key=True, index=index
    )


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
    Column("context", Text, nullable=False, server_default=""),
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

memory_runs = Table("memory_runs", metadata, _fact_key(), run_key(index=True))

memory_terms = Table(
    "memory_terms",
    metadata,
    Column("collection", Text, primary_key=True),
    Column("term", Text, primary_key=True),
    _fact_key(index=True),
    sqlite_with_rowid=False,
)

# The facts that have no vector yet. A worker that takes one, or fails at it, moves `not_before`.
unembedded = Table(
    "memory_unembedded",
    metadata,
    _fact_key(),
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

# An `entity` is the key of a name, and is the same for its spellings.
mentions = Table(
    "memory_mentions",
    metadata,
    _fact_key(),
    Column("entity", Text, primary_key=True),
    Column("collection", Text, nullable=False),
    Index(None, "collection", "entity", "memory"),
)

relations = Table(
    "memory_relations",
    metadata,
    _fact_key(),
    Column("number", Integer, primary_key=True),
    Column("subject", Text, nullable=False),
    Column("predicate", Text, nullable=False),
    Column("object", Text, nullable=False),
)

# Each pair is stored both ways round.
contradictions = Table(
    "memory_contradictions", metadata, _fact_key(), _fact_key("rival", index=True)
)

# What is kept of each remembered run, besides its facts.
episodes = Table(
    "episodes",
    metadata,
    run_key(),
    Column("collection", Text, nullable=False, index=True),
    Column("question", Text, nullable=False),
    Column("digest", String(32), nullable=False, index=True),
    Column("kind", Text, nullable=False),
    # Whether it read the user's files, and whether it had constraints or directions of its own.
    Column("private", Boolean, nullable=False),
    Column("particular", Boolean, nullable=False),
    Column("status", Text, nullable=False),
    Column("stop_reason", Text, nullable=False),
    Column("queries", JSON, nullable=False),
    Column("brief", JSON, nullable=False),
    # When its searches were made. A run that only repeated another keeps that one's time.
    Column("searched_at", UtcDateTime, nullable=False),
)

experience = Table(
    "experience",
    metadata,
    Column("run_id", ForeignKey("episodes.run_id", ondelete="CASCADE"), primary_key=True),
    Column("dimension", Text, primary_key=True),
    Column("name", Text, primary_key=True),
    Column("calls", Integer, nullable=False),
    Column("facts", Float, nullable=False),
    Column("usd", Float, nullable=False),
)

# What each address held when a run of the collection last read it.
known_pages = Table(
    "known_pages",
    metadata,
    Column("collection", Text, primary_key=True),
    Column("url", Text, primary_key=True),
    snapshot_key(),
    Column("checked_at", UtcDateTime, nullable=False),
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
