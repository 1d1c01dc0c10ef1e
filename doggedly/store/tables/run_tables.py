"""The tables of runs: what they read, did, wrote and paid."""

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Date,
    Float,
    ForeignKey,
    Index,
    Integer,
    String,
    Table,
    Text,
    UniqueConstraint,
    false,
)

from doggedly.store.tables.columns import UtcDateTime, metadata, run_key, snapshot_key

snapshots = Table(
    "snapshots",
    metadata,
    Column("id", String(32), primary_key=True),
    Column("url", Text, nullable=False),
    Column("sha256", String(64), nullable=False),
    Column("title", Text, nullable=False),
    Column("authors", JSON, nullable=False),
    Column("published", Text),
    Column("venue", Text),
    Column("doi", Text),
    Column("retracted", Boolean, nullable=False),
    Column("fetched_at", UtcDateTime, nullable=False),
    # When a run last came across it, give or take `STAMP_LAG`.
    Column("stored_at", UtcDateTime, nullable=False),
    Column("text", Text, nullable=False),
    Column("page_starts", JSON, nullable=False),
    Column("ocr_pages", JSON, nullable=False, server_default="[]"),
    Column("unread_pages", JSON, nullable=False, server_default="[]"),
    Column("names", JSON, nullable=False, server_default="[]"),
    Column("links", JSON, nullable=False, server_default="[]"),
    Column("readers", Text, nullable=False, server_default=""),
)

validators = Table(
    "validators",
    metadata,
    Column("url", Text, primary_key=True),
    snapshot_key(),
    Column("etag", Text),
    Column("last_modified", Text),
    # Other readers may make another text of the same bytes.
    Column("readers", Text, nullable=False),
    Column("bytes_sha256", String(64)),
    # The digest of the text that earlier readers made of these very bytes, if that is known.
    Column("earlier_sha256", String(64)),
)

# A text with no web address is private. So are these, which came from a feed file or a plugin,
# whatever their address. `origin` is the backend that gave the text.
private_texts = Table(
    "private_texts",
    metadata,
    Column("sha256", String(64), primary_key=True),
    Column("origin", Text, nullable=False),
)

runs = Table(
    "runs",
    metadata,
    Column("id", Text, primary_key=True),
    Column("goal", JSON, nullable=False),
    Column("started_at", UtcDateTime, nullable=False, index=True),
    # The first run id of the Temporal execution that owns this row; null until it begins.
    Column("execution", Text),
    Column("spec", JSON(none_as_null=True)),
    Column("standing", JSON, nullable=False),
    Column("published_at", UtcDateTime),
    Column("pruned_at", UtcDateTime),
    Column("notebook", Text),
    # Hashes of the caller's idempotency key, and of the request that came with it.
    Column("ticket", String(64), unique=True),
    Column("request", String(64)),
)

bindings = Table(
    "bindings",
    metadata,
    run_key(),
    Column("binding", JSON, nullable=False),
    Column("prices", JSON, nullable=False),
)

journal = Table(
    "journal",
    metadata,
    run_key(),
    Column("key", String(32), primary_key=True),
    Column("researcher", Text, nullable=False),
    Column("iteration", Integer, nullable=False),
    Column("activity", Text, nullable=False),
    Column("backend", Text, nullable=False),
    Column("target", Text, nullable=False),
    Column("started_at", UtcDateTime, nullable=False),
    # Counts the run's steps as they end.
    Column("number", Integer),
    Column("note", Text),
    Column("reused", Boolean, nullable=False, default=False),
    Column("failed", Boolean, nullable=False, default=False),
    Column("hits", JSON, nullable=False, default=()),
    Index("ix_journal_usage", "run_id", "activity", "reused", "researcher", "iteration"),
)

# What was sent for a search of the journal, in a run with private text. A retry sends the same,
# although more words may be public by then, and so is not paid for again.
sent_queries = Table(
    "sent_queries",
    metadata,
    run_key(),
    Column("key", String(32), primary_key=True),
    Column("text", Text, nullable=False),
    Column("withheld", JSON, nullable=False),
)

sources = Table(
    "sources",
    metadata,
    run_key(),
    Column("number", Integer, primary_key=True),
    Column("snapshot_id", ForeignKey("snapshots.id"), nullable=False, index=True),
    Column("researcher", Text, nullable=False, default=""),
    UniqueConstraint("run_id", "snapshot_id"),
)

# The pages of a run that it may not hand on, to a follow-up or to memory.
withheld = Table("withheld_pages", metadata, run_key(), snapshot_key(primary=True))

facts = Table(
    "facts",
    metadata,
    run_key(),
    Column("number", Integer, primary_key=True),
    Column("source", Integer, nullable=False),
    Column("start", Integer, nullable=False),
    Column("end", Integer, nullable=False),
    Column("claim", Text, nullable=False),
    Column("quote", Text, nullable=False),
    Column("header", Text, nullable=False),
    Column("confidence", Float, nullable=False),
    Column("sub_question", Integer, nullable=False),
    Column("recalled", Boolean, nullable=False),
    Column("cells", JSON, nullable=False),
    # A model found that the quote does not entail the claim.
    Column("refuted", Boolean, nullable=False, default=False),
    Column("background", Boolean, nullable=False, server_default=false()),
)

drafts = Table(
    "drafts",
    metadata,
    run_key(),
    Column("version", Integer, primary_key=True),
    Column("part", Integer, primary_key=True),
    Column("body", Text, nullable=False),
)

reports = Table(
    "reports",
    metadata,
    run_key(),
    Column("version", Integer, primary_key=True),
    Column("status", Text, nullable=False),
    Column("stop_reason", Text, nullable=False),
    Column("body", Text, nullable=False),
)

# The ledger: one row for each attempt that may have been billed. Until `reply` is stored, the
# amounts are the reservation's.
calls = Table(
    "calls",
    metadata,
    run_key(),
    Column("id", String(32), primary_key=True),
    Column("key", String(64), nullable=False),
    Column("step", Text, nullable=False),
    Column("payee", Text, nullable=False),
    Column("nanodollars", BigInteger, nullable=False),
    Column("input_tokens", BigInteger, nullable=False),
    Column("output_tokens", BigInteger, nullable=False),
    Column("started_at", UtcDateTime, nullable=False, index=True),
    Column("alive_until", UtcDateTime),
    Column("reply", Text),
    Column("request", Text),
    Index(None, "run_id", "key"),
    # Adding up a run's spend then reads no row, with its long request and reply.
    Index(
        "ix_calls_spend",
        "run_id",
        "step",
        "payee",
        "alive_until",
        "started_at",
        "nanodollars",
        "input_tokens",
        "output_tokens",
    ),
)

# What is left of the ledger rows of deleted runs.
past_spend = Table(
    "past_spend",
    metadata,
    Column("day", Date, primary_key=True),
    Column("payee", Text, primary_key=True),
    Column("calls", BigInteger, nullable=False),
    Column("nanodollars", BigInteger, nullable=False),
)

throttles = Table(
    "throttles",
    metadata,
    Column("provider", Text, primary_key=True),
    Column("not_before", UtcDateTime, nullable=False),
)
