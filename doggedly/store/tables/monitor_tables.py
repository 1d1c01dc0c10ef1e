"""The tables of monitors. Each check also has a row in `runs`, for its ledger and its report."""

from typing import Any

from sqlalchemy import JSON, Boolean, Column, ForeignKey, Integer, Table, Text

from doggedly.store.tables.columns import UtcDateTime, metadata


def _monitor_key() -> Column[str]:
    return Column("monitor", ForeignKey("monitors.key", ondelete="CASCADE"), primary_key=True)


def _last_try() -> list[Column[Any]]:
    """The number of the last check that looked at it, what that found, and with which readers."""
    return [
        Column("tried_in", Integer, nullable=False, default=0),
        Column("outcome", Text, nullable=False, default=""),
        Column("cause", Text, nullable=False, default=""),
        Column("readers", Text, nullable=False, server_default=""),
    ]


monitors = Table(
    "monitors",
    metadata,
    Column("key", Text, primary_key=True),
    Column("name", Text, nullable=False, unique=True),
    Column("terms", JSON, nullable=False),
    Column("created_at", UtcDateTime, nullable=False),
    # The plan of the baseline's research; null until there is a baseline.
    Column("brief", JSON(none_as_null=True)),
)

checks = Table(
    "monitor_checks",
    metadata,
    _monitor_key(),
    Column("number", Integer, primary_key=True),
    Column("run_id", Text, nullable=False, unique=True),
    Column("execution", Text, nullable=False),
    Column("started_at", UtcDateTime, nullable=False),
    Column("is_baseline", Boolean, nullable=False),
    Column("state", Text, nullable=False),
    Column("body", Text, nullable=False),
)

# Where new sources turn up: a search, a feed, or the monitor's files.
listings = Table(
    "monitor_listings",
    metadata,
    _monitor_key(),
    Column("number", Integer, primary_key=True),
    Column("kind", Text, nullable=False),
    Column("target", Text, nullable=False),
    Column("backend", Text, nullable=False, default=""),
    Column("conditions", JSON, nullable=False, default=dict),
    *_last_try(),
)

# The baseline of each source. One that is neither `polled` nor `due` is only known to exist.
watched = Table(
    "monitor_sources",
    metadata,
    _monitor_key(),
    Column("id", Text, primary_key=True),
    Column("url", Text, nullable=False),
    Column("snapshot_id", ForeignKey("snapshots.id"), index=True),
    Column("facts", JSON, nullable=False, default=list),
    # The text that a folder or a feed last gave for it.
    Column("listed_id", ForeignKey("snapshots.id"), index=True),
    Column("hits", JSON, nullable=False, default=list),
    Column("polled", Boolean, nullable=False, default=False),
    Column("due", Boolean, nullable=False, default=False),
    Column("seen_at", UtcDateTime),
    # Set while it is due because other readers have read it: what is known of its bytes.
    Column("rereading", Text, nullable=False, server_default=""),
    *_last_try(),
)

# Stored with the baseline that they move, and taken out by the check that reports them.
unreported = Table(
    "monitor_changes",
    metadata,
    _monitor_key(),
    Column("number", Integer, primary_key=True),
    Column("body", Text, nullable=False),
)

notices = Table(
    "monitor_notices",
    metadata,
    Column("id", Text, primary_key=True),
    Column("monitor", ForeignKey("monitors.key", ondelete="CASCADE"), nullable=False, index=True),
    Column("due_at", UtcDateTime, nullable=False),
    Column("body", Text, nullable=False),
)

deliveries = Table(
    "monitor_deliveries",
    metadata,
    Column("notice_id", ForeignKey("monitor_notices.id", ondelete="CASCADE"), primary_key=True),
    Column("number", Integer, primary_key=True),
    Column("target", JSON, nullable=False),
    Column("state", Text, nullable=False),
    Column("cause", Text, nullable=False, default=""),
)
