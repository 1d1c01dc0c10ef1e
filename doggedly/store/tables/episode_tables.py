"""What is kept of each remembered run, besides its facts. Deleting the run deletes these rows."""

from sqlalchemy import JSON, Boolean, Column, Float, ForeignKey, Integer, String, Table, Text

from doggedly.store.columns import UtcDateTime
from doggedly.store.tables.run_tables import metadata

episodes = Table(
    "episodes",
    metadata,
    Column("run_id", ForeignKey("runs.id", ondelete="CASCADE"), primary_key=True),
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
    Column(
        "snapshot_id", ForeignKey("snapshots.id", ondelete="CASCADE"), nullable=False, index=True
    ),
    Column("checked_at", UtcDateTime, nullable=False),
)
