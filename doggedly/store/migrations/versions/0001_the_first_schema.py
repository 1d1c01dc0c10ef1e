"""The first schema"""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "barred_quotes",
        sa.Column("id", sa.String(length=32), nullable=False),
        sa.Column("collection", sa.Text(), nullable=False),
        sa.Column("url", sa.Text(), nullable=False),
        sa.Column("quote", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_barred_quotes")),
    )
    with op.batch_alter_table("barred_quotes", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("ix_barred_quotes_url"), ["url"], unique=False)

    op.create_table(
        "library_corpora",
        sa.Column("id", sa.String(length=32), nullable=False),
        sa.Column("documents", sa.Integer(), nullable=False),
        sa.Column("skipped", sa.JSON(), nullable=False),
        sa.Column("passage_count", sa.Integer(), nullable=False),
        sa.Column("mean_length", sa.Float(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_library_corpora")),
    )
    op.create_table(
        "memory_vector_log",
        sa.Column("id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("home", sa.String(length=32), nullable=False),
        sa.Column("generation", sa.Integer(), nullable=False),
        sa.Column("model", sa.Text(), nullable=False),
        sa.Column("position", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_memory_vector_log")),
    )
    op.create_table(
        "memory_vectors",
        sa.Column("position", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("memory", sa.Integer(), nullable=False),
        sa.Column("vector", sa.LargeBinary(), nullable=True),
        sa.PrimaryKeyConstraint("position", name=op.f("pk_memory_vectors")),
        sa.UniqueConstraint("memory", name=op.f("uq_memory_vectors_memory")),
    )
    op.create_table(
        "monitors",
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("terms", sa.JSON(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("brief", sa.JSON(none_as_null=True), nullable=True),
        sa.PrimaryKeyConstraint("key", name=op.f("pk_monitors")),
        sa.UniqueConstraint("name", name=op.f("uq_monitors_name")),
    )
    op.create_table(
        "past_spend",
        sa.Column("day", sa.Date(), nullable=False),
        sa.Column("payee", sa.Text(), nullable=False),
        sa.Column("calls", sa.BigInteger(), nullable=False),
        sa.Column("nanodollars", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("day", "payee", name=op.f("pk_past_spend")),
    )
    op.create_table(
        "runs",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("goal", sa.JSON(), nullable=False),
        sa.Column("started_at", sa.DateTime(), nullable=False),
        sa.Column("execution", sa.Text(), nullable=True),
        sa.Column("spec", sa.JSON(none_as_null=True), nullable=True),
        sa.Column("standing", sa.JSON(), nullable=False),
        sa.Column("published_at", sa.DateTime(), nullable=True),
        sa.Column("pruned_at", sa.DateTime(), nullable=True),
        sa.Column("notebook", sa.Text(), nullable=True),
        sa.Column("ticket", sa.String(length=64), nullable=True),
        sa.Column("request", sa.String(length=64), nullable=True),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_runs")),
        sa.UniqueConstraint("ticket", name=op.f("uq_runs_ticket")),
    )
    with op.batch_alter_table("runs", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("ix_runs_started_at"), ["started_at"], unique=False)

    op.create_table(
        "snapshots",
        sa.Column("id", sa.String(length=32), nullable=False),
        sa.Column("url", sa.Text(), nullable=False),
        sa.Column("sha256", sa.String(length=64), nullable=False),
        sa.Column("title", sa.Text(), nullable=False),
        sa.Column("authors", sa.JSON(), nullable=False),
        sa.Column("published", sa.Text(), nullable=True),
        sa.Column("venue", sa.Text(), nullable=True),
        sa.Column("doi", sa.Text(), nullable=True),
        sa.Column("retracted", sa.Boolean(), nullable=False),
        sa.Column("fetched_at", sa.DateTime(), nullable=False),
        sa.Column("stored_at", sa.DateTime(), nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
        sa.Column("page_starts", sa.JSON(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_snapshots")),
    )
    op.create_table(
        "throttles",
        sa.Column("provider", sa.Text(), nullable=False),
        sa.Column("not_before", sa.DateTime(), nullable=False),
        sa.PrimaryKeyConstraint("provider", name=op.f("pk_throttles")),
    )
    op.create_table(
        "calls",
        sa.Column("run_id", sa.Text(), nullable=False),
        sa.Column("id", sa.String(length=32), nullable=False),
        sa.Column("key", sa.String(length=64), nullable=False),
        sa.Column("step", sa.Text(), nullable=False),
        sa.Column("payee", sa.Text(), nullable=False),
        sa.Column("nanodollars", sa.BigInteger(), nullable=False),
        sa.Column("input_tokens", sa.BigInteger(), nullable=False),
        sa.Column("output_tokens", sa.BigInteger(), nullable=False),
        sa.Column("started_at", sa.DateTime(), nullable=False),
        sa.Column("alive_until", sa.DateTime(), nullable=True),
        sa.Column("reply", sa.Text(), nullable=True),
        sa.Column("request", sa.Text(), nullable=True),
        sa.ForeignKeyConstraint(
            ["run_id"], ["runs.id"], name=op.f("fk_calls_run_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("run_id", "id", name=op.f("pk_calls")),
    )
    with op.batch_alter_table("calls", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("ix_calls_run_id_key"), ["run_id", "key"], unique=False)
        batch_op.create_index(
            "ix_calls_spend",
            [
                "run_id",
                "step",
                "payee",
                "alive_until",
                "started_at",
                "nanodollars",
                "input_tokens",
                "output_tokens",
            ],
            unique=False,
        )
        batch_op.create_index(batch_op.f("ix_calls_started_at"), ["started_at"], unique=False)

    op.create_table(
        "drafts",
        sa.Column("run_id", sa.Text(), nullable=False),
        sa.Column("version", sa.Integer(), nullable=False),
        sa.Column("part", sa.Integer(), nullable=False),
        sa.Column("body", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["run_id"], ["runs.id"], name=op.f("fk_drafts_run_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("run_id", "version", "part", name=op.f("pk_drafts")),
    )
    op.create_table(
        "episodes",
        sa.Column("run_id", sa.Text(), nullable=False),
        sa.Column("collection", sa.Text(), nullable=False),
        sa.Column("question", sa.Text(), nullable=False),
        sa.Column("digest", sa.String(length=32), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("private", sa.Boolean(), nullable=False),
        sa.Column("particular", sa.Boolean(), nullable=False),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("stop_reason", sa.Text(), nullable=False),
        sa.Column("queries", sa.JSON(), nullable=False),
        sa.Column("brief", sa.JSON(), nullable=False),
        sa.Column("searched_at", sa.DateTime(), nullable=False),
        sa.ForeignKeyConstraint(
            ["run_id"], ["runs.id"], name=op.f("fk_episodes_run_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("run_id", name=op.f("pk_episodes")),
    )
    with op.batch_alter_table("episodes", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("ix_episodes_collection"), ["collection"], unique=False)
        batch_op.create_index(batch_op.f("ix_episodes_digest"), ["digest"], unique=False)

    op.create_table(
        "facts",
        sa.Column("run_id", sa.Text(), nullable=False),
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("source", sa.Integer(), nullable=False),
        sa.Column("start", sa.Integer(), nullable=False),
        sa.Column("end", sa.Integer(), nullable=False),
        sa.Column("claim", sa.Text(), nullable=False),
        sa.Column("quote", sa.Text(), nullable=False),
        sa.Column("header", sa.Text(), nullable=False),
        sa.Column("confidence", sa.Float(), nullable=False),
        sa.Column("sub_question", sa.Integer(), nullable=False),
        sa.Column("recalled", sa.Boolean(), nullable=False),
        sa.Column("cells", sa.JSON(), nullable=False),
        sa.Column("refuted", sa.Boolean(), nullable=False),
        sa.ForeignKeyConstraint(
            ["run_id"], ["runs.id"], name=op.f("fk_facts_run_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("run_id", "number", name=op.f("pk_facts")),
        sa.UniqueConstraint(
            "run_id", "source", "start", "end", name=op.f("uq_facts_run_id_source_start_end")
        ),
    )
    op.create_table(
        "journal",
        sa.Column("run_id", sa.Text(), nullable=False),
        sa.Column("key", sa.String(length=32), nullable=False),
        sa.Column("researcher", sa.Text(), nullable=False),
        sa.Column("iteration", sa.Integer(), nullable=False),
        sa.Column("activity", sa.Text(), nullable=False),
        sa.Column("backend", sa.Text(), nullable=False),
        sa.Column("target", sa.Text(), nullable=False),
        sa.Column("started_at", sa.DateTime(), nullable=False),
        sa.Column("number", sa.Integer(), nullable=True),
        sa.Column("note", sa.Text(), nullable=True),
        sa.Column("reused", sa.Boolean(), nullable=False),
        sa.Column("failed", sa.Boolean(), nullable=False),
        sa.Column("hits", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(
            ["run_id"], ["runs.id"], name=op.f("fk_journal_run_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("run_id", "key", name=op.f("pk_journal")),
    )
    with op.batch_alter_table("journal", schema=None) as batch_op:
        batch_op.create_index(
            "ix_journal_usage",
            ["run_id", "activity", "reused", "researcher", "iteration"],
            unique=False,
        )

    op.create_table(
        "known_pages",
        sa.Column("collection", sa.Text(), nullable=False),
        sa.Column("url", sa.Text(), nullable=False),
        sa.Column("snapshot_id", sa.String(length=32), nullable=False),
        sa.Column("checked_at", sa.DateTime(), nullable=False),
        sa.ForeignKeyConstraint(
            ["snapshot_id"],
            ["snapshots.id"],
            name=op.f("fk_known_pages_snapshot_id"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("collection", "url", name=op.f("pk_known_pages")),
    )
    with op.batch_alter_table("known_pages", schema=None) as batch_op:
        batch_op.create_index(
            batch_op.f("ix_known_pages_snapshot_id"), ["snapshot_id"], unique=False
        )

    op.create_table(
        "library_documents",
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("snapshot_id", sa.String(length=32), nullable=False),
        sa.Column("length", sa.Integer(), nullable=False),
        sa.Column("passage_count", sa.Integer(), nullable=False),
        sa.Column("passages", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(
            ["snapshot_id"], ["snapshots.id"], name=op.f("fk_library_documents_snapshot_id")
        ),
        sa.PrimaryKeyConstraint("number", name=op.f("pk_library_documents")),
        sa.UniqueConstraint("snapshot_id", name=op.f("uq_library_documents_snapshot_id")),
    )
    op.create_table(
        "library_files",
        sa.Column("url", sa.Text(), nullable=False),
        sa.Column("stamp", sa.String(length=32), nullable=False),
        sa.Column("snapshot_id", sa.String(length=32), nullable=True),
        sa.Column("sketch", sa.LargeBinary(), nullable=False),
        sa.Column("problem", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["snapshot_id"], ["snapshots.id"], name=op.f("fk_library_files_snapshot_id")
        ),
        sa.PrimaryKeyConstraint("url", name=op.f("pk_library_files")),
    )
    with op.batch_alter_table("library_files", schema=None) as batch_op:
        batch_op.create_index(
            batch_op.f("ix_library_files_snapshot_id"), ["snapshot_id"], unique=False
        )

    op.create_table(
        "library_sources",
        sa.Column("paths_digest", sa.String(length=32), nullable=False),
        sa.Column("corpus_id", sa.String(length=32), nullable=False),
        sa.ForeignKeyConstraint(
            ["corpus_id"], ["library_corpora.id"], name=op.f("fk_library_sources_corpus_id")
        ),
        sa.PrimaryKeyConstraint("paths_digest", name=op.f("pk_library_sources")),
    )
    op.create_table(
        "memories",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("collection", sa.Text(), nullable=False),
        sa.Column("snapshot_id", sa.String(length=32), nullable=False),
        sa.Column("start", sa.Integer(), nullable=False),
        sa.Column("end", sa.Integer(), nullable=False),
        sa.Column("claim", sa.Text(), nullable=False),
        sa.Column("quote", sa.Text(), nullable=False),
        sa.Column("header", sa.Text(), nullable=False),
        sa.Column("confidence", sa.Float(), nullable=False),
        sa.Column("url", sa.Text(), nullable=False),
        sa.Column("private", sa.Boolean(), nullable=False),
        sa.Column("checked_at", sa.DateTime(), nullable=False),
        sa.Column("duplicate_of", sa.Integer(), nullable=True),
        sa.Column("superseded_by", sa.Integer(), nullable=True),
        sa.ForeignKeyConstraint(
            ["duplicate_of"],
            ["memories.id"],
            name=op.f("fk_memories_duplicate_of"),
            ondelete="SET NULL",
        ),
        sa.ForeignKeyConstraint(
            ["snapshot_id"], ["snapshots.id"], name=op.f("fk_memories_snapshot_id")
        ),
        sa.ForeignKeyConstraint(
            ["superseded_by"],
            ["memories.id"],
            name=op.f("fk_memories_superseded_by"),
            ondelete="SET NULL",
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_memories")),
        sa.UniqueConstraint(
            "collection",
            "snapshot_id",
            "start",
            "end",
            name=op.f("uq_memories_collection_snapshot_id_start_end"),
        ),
        sqlite_autoincrement=True,
    )
    with op.batch_alter_table("memories", schema=None) as batch_op:
        batch_op.create_index(
            batch_op.f("ix_memories_duplicate_of"), ["duplicate_of"], unique=False
        )
        batch_op.create_index(batch_op.f("ix_memories_snapshot_id"), ["snapshot_id"], unique=False)
        batch_op.create_index(
            batch_op.f("ix_memories_superseded_by"), ["superseded_by"], unique=False
        )

    op.create_table(
        "monitor_changes",
        sa.Column("monitor", sa.Text(), nullable=False),
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("body", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["monitor"],
            ["monitors.key"],
            name=op.f("fk_monitor_changes_monitor"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("monitor", "number", name=op.f("pk_monitor_changes")),
    )
    op.create_table(
        "monitor_checks",
        sa.Column("monitor", sa.Text(), nullable=False),
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("run_id", sa.Text(), nullable=False),
        sa.Column("execution", sa.Text(), nullable=False),
        sa.Column("started_at", sa.DateTime(), nullable=False),
        sa.Column("is_baseline", sa.Boolean(), nullable=False),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("body", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["monitor"],
            ["monitors.key"],
            name=op.f("fk_monitor_checks_monitor"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("monitor", "number", name=op.f("pk_monitor_checks")),
        sa.UniqueConstraint("run_id", name=op.f("uq_monitor_checks_run_id")),
    )
    op.create_table(
        "monitor_listings",
        sa.Column("monitor", sa.Text(), nullable=False),
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("target", sa.Text(), nullable=False),
        sa.Column("backend", sa.Text(), nullable=False),
        sa.Column("conditions", sa.JSON(), nullable=False),
        sa.Column("tried_in", sa.Integer(), nullable=False),
        sa.Column("outcome", sa.Text(), nullable=False),
        sa.Column("cause", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["monitor"],
            ["monitors.key"],
            name=op.f("fk_monitor_listings_monitor"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("monitor", "number", name=op.f("pk_monitor_listings")),
    )
    op.create_table(
        "monitor_notices",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("monitor", sa.Text(), nullable=False),
        sa.Column("due_at", sa.DateTime(), nullable=False),
        sa.Column("body", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["monitor"],
            ["monitors.key"],
            name=op.f("fk_monitor_notices_monitor"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_monitor_notices")),
    )
    with op.batch_alter_table("monitor_notices", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("ix_monitor_notices_monitor"), ["monitor"], unique=False)

    op.create_table(
        "monitor_sources",
        sa.Column("monitor", sa.Text(), nullable=False),
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("url", sa.Text(), nullable=False),
        sa.Column("snapshot_id", sa.String(length=32), nullable=True),
        sa.Column("facts", sa.JSON(), nullable=False),
        sa.Column("listed_id", sa.String(length=32), nullable=True),
        sa.Column("hits", sa.JSON(), nullable=False),
        sa.Column("polled", sa.Boolean(), nullable=False),
        sa.Column("due", sa.Boolean(), nullable=False),
        sa.Column("seen_at", sa.DateTime(), nullable=True),
        sa.Column("tried_in", sa.Integer(), nullable=False),
        sa.Column("outcome", sa.Text(), nullable=False),
        sa.Column("cause", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["listed_id"], ["snapshots.id"], name=op.f("fk_monitor_sources_listed_id")
        ),
        sa.ForeignKeyConstraint(
            ["monitor"],
            ["monitors.key"],
            name=op.f("fk_monitor_sources_monitor"),
            ondelete="CASCADE",
        ),
        sa.ForeignKeyConstraint(
            ["snapshot_id"], ["snapshots.id"], name=op.f("fk_monitor_sources_snapshot_id")
        ),
        sa.PrimaryKeyConstraint("monitor", "id", name=op.f("pk_monitor_sources")),
    )
    with op.batch_alter_table("monitor_sources", schema=None) as batch_op:
        batch_op.create_index(
            batch_op.f("ix_monitor_sources_listed_id"), ["listed_id"], unique=False
        )
        batch_op.create_index(
            batch_op.f("ix_monitor_sources_snapshot_id"), ["snapshot_id"], unique=False
        )

    op.create_table(
        "reports",
        sa.Column("run_id", sa.Text(), nullable=False),
        sa.Column("version", sa.Integer(), nullable=False),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("stop_reason", sa.Text(), nullable=False),
        sa.Column("body", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["run_id"], ["runs.id"], name=op.f("fk_reports_run_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("run_id", "version", name=op.f("pk_reports")),
    )
    op.create_table(
        "sources",
        sa.Column("run_id", sa.Text(), nullable=False),
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("snapshot_id", sa.String(length=32), nullable=False),
        sa.Column("researcher", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["run_id"], ["runs.id"], name=op.f("fk_sources_run_id"), ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["snapshot_id"], ["snapshots.id"], name=op.f("fk_sources_snapshot_id")
        ),
        sa.PrimaryKeyConstraint("run_id", "number", name=op.f("pk_sources")),
        sa.UniqueConstraint("run_id", "snapshot_id", name=op.f("uq_sources_run_id_snapshot_id")),
    )
    with op.batch_alter_table("sources", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("ix_sources_snapshot_id"), ["snapshot_id"], unique=False)

    op.create_table(
        "validators",
        sa.Column("url", sa.Text(), nullable=False),
        sa.Column("snapshot_id", sa.String(length=32), nullable=False),
        sa.Column("etag", sa.Text(), nullable=True),
        sa.Column("last_modified", sa.Text(), nullable=True),
        sa.Column("readers", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["snapshot_id"],
            ["snapshots.id"],
            name=op.f("fk_validators_snapshot_id"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("url", name=op.f("pk_validators")),
    )
    with op.batch_alter_table("validators", schema=None) as batch_op:
        batch_op.create_index(
            batch_op.f("ix_validators_snapshot_id"), ["snapshot_id"], unique=False
        )

    op.create_table(
        "withheld_pages",
        sa.Column("run_id", sa.Text(), nullable=False),
        sa.Column("snapshot_id", sa.String(length=32), nullable=False),
        sa.ForeignKeyConstraint(
            ["run_id"], ["runs.id"], name=op.f("fk_withheld_pages_run_id"), ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["snapshot_id"],
            ["snapshots.id"],
            name=op.f("fk_withheld_pages_snapshot_id"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("run_id", "snapshot_id", name=op.f("pk_withheld_pages")),
    )
    with op.batch_alter_table("withheld_pages", schema=None) as batch_op:
        batch_op.create_index(
            batch_op.f("ix_withheld_pages_snapshot_id"), ["snapshot_id"], unique=False
        )

    op.create_table(
        "experience",
        sa.Column("run_id", sa.Text(), nullable=False),
        sa.Column("dimension", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("calls", sa.Integer(), nullable=False),
        sa.Column("facts", sa.Float(), nullable=False),
        sa.Column("usd", sa.Float(), nullable=False),
        sa.ForeignKeyConstraint(
            ["run_id"], ["episodes.run_id"], name=op.f("fk_experience_run_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("run_id", "dimension", "name", name=op.f("pk_experience")),
    )
    op.create_table(
        "library_members",
        sa.Column("corpus_id", sa.String(length=32), nullable=False),
        sa.Column("document", sa.Integer(), nullable=False),
        sa.Column("url", sa.Text(), nullable=False),
        sa.Column("length", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(
            ["corpus_id"], ["library_corpora.id"], name=op.f("fk_library_members_corpus_id")
        ),
        sa.ForeignKeyConstraint(
            ["document"], ["library_documents.number"], name=op.f("fk_library_members_document")
        ),
        sa.PrimaryKeyConstraint("corpus_id", "document", name=op.f("pk_library_members")),
        sqlite_with_rowid=False,
    )
    with op.batch_alter_table("library_members", schema=None) as batch_op:
        batch_op.create_index(
            batch_op.f("ix_library_members_corpus_id_url"), ["corpus_id", "url"], unique=False
        )

    op.create_table(
        "library_postings",
        sa.Column("term", sa.Text(), nullable=False),
        sa.Column("document", sa.Integer(), nullable=False),
        sa.Column("frequency", sa.Integer(), nullable=False),
        sa.Column("passage_count", sa.Integer(), nullable=False),
        sa.Column("passages", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(
            ["document"], ["library_documents.number"], name=op.f("fk_library_postings_document")
        ),
        sa.PrimaryKeyConstraint("term", "document", name=op.f("pk_library_postings")),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "memory_contradictions",
        sa.Column("memory", sa.Integer(), nullable=False),
        sa.Column("rival", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(
            ["memory"],
            ["memories.id"],
            name=op.f("fk_memory_contradictions_memory"),
            ondelete="CASCADE",
        ),
        sa.ForeignKeyConstraint(
            ["rival"],
            ["memories.id"],
            name=op.f("fk_memory_contradictions_rival"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("memory", "rival", name=op.f("pk_memory_contradictions")),
    )
    with op.batch_alter_table("memory_contradictions", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("ix_memory_contradictions_rival"), ["rival"], unique=False)

    op.create_table(
        "memory_mentions",
        sa.Column("memory", sa.Integer(), nullable=False),
        sa.Column("entity", sa.Text(), nullable=False),
        sa.Column("collection", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["memory"], ["memories.id"], name=op.f("fk_memory_mentions_memory"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("memory", "entity", name=op.f("pk_memory_mentions")),
    )
    with op.batch_alter_table("memory_mentions", schema=None) as batch_op:
        batch_op.create_index(
            batch_op.f("ix_memory_mentions_collection_entity_memory"),
            ["collection", "entity", "memory"],
            unique=False,
        )

    op.create_table(
        "memory_relations",
        sa.Column("memory", sa.Integer(), nullable=False),
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("subject", sa.Text(), nullable=False),
        sa.Column("predicate", sa.Text(), nullable=False),
        sa.Column("object", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["memory"], ["memories.id"], name=op.f("fk_memory_relations_memory"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("memory", "number", name=op.f("pk_memory_relations")),
    )
    op.create_table(
        "memory_runs",
        sa.Column("memory", sa.Integer(), nullable=False),
        sa.Column("run_id", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["memory"], ["memories.id"], name=op.f("fk_memory_runs_memory"), ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["run_id"], ["runs.id"], name=op.f("fk_memory_runs_run_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("memory", "run_id", name=op.f("pk_memory_runs")),
    )
    with op.batch_alter_table("memory_runs", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("ix_memory_runs_run_id"), ["run_id"], unique=False)

    op.create_table(
        "memory_terms",
        sa.Column("collection", sa.Text(), nullable=False),
        sa.Column("term", sa.Text(), nullable=False),
        sa.Column("memory", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(
            ["memory"], ["memories.id"], name=op.f("fk_memory_terms_memory"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("collection", "term", "memory", name=op.f("pk_memory_terms")),
        sqlite_with_rowid=False,
    )
    with op.batch_alter_table("memory_terms", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("ix_memory_terms_memory"), ["memory"], unique=False)

    op.create_table(
        "memory_unembedded",
        sa.Column("memory", sa.Integer(), nullable=False),
        sa.Column("not_before", sa.DateTime(), nullable=False),
        sa.ForeignKeyConstraint(
            ["memory"],
            ["memories.id"],
            name=op.f("fk_memory_unembedded_memory"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("memory", name=op.f("pk_memory_unembedded")),
    )
    with op.batch_alter_table("memory_unembedded", schema=None) as batch_op:
        batch_op.create_index(
            batch_op.f("ix_memory_unembedded_not_before_memory"),
            ["not_before", "memory"],
            unique=False,
        )

    op.create_table(
        "monitor_deliveries",
        sa.Column("notice_id", sa.Text(), nullable=False),
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("target", sa.JSON(), nullable=False),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("cause", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["notice_id"],
            ["monitor_notices.id"],
            name=op.f("fk_monitor_deliveries_notice_id"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("notice_id", "number", name=op.f("pk_monitor_deliveries")),
    )
