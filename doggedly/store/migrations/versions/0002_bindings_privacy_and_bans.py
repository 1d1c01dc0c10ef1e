"""Bindings, privacy and bans"""

import sqlalchemy as sa
from alembic import op

from doggedly.store.migrations.private_text import mark_private_text

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.create_table(
        "banned_sources",
        sa.Column("collection", sa.Text(), nullable=False),
        sa.Column("source", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("collection", "source", name=op.f("pk_banned_sources")),
    )
    op.create_table(
        "private_texts",
        sa.Column("sha256", sa.String(length=64), nullable=False),
        sa.Column("origin", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("sha256", name=op.f("pk_private_texts")),
    )
    op.create_table(
        "bindings",
        sa.Column("run_id", sa.Text(), nullable=False),
        sa.Column("binding", sa.JSON(), nullable=False),
        sa.Column("prices", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(
            ["run_id"], ["runs.id"], name=op.f("fk_bindings_run_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("run_id", name=op.f("pk_bindings")),
    )
    op.create_table(
        "sent_queries",
        sa.Column("run_id", sa.Text(), nullable=False),
        sa.Column("key", sa.String(length=32), nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
        sa.Column("withheld", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(
            ["run_id"], ["runs.id"], name=op.f("fk_sent_queries_run_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("run_id", "key", name=op.f("pk_sent_queries")),
    )
    connection = op.get_bind()
    mark_private_text(connection, connection.scalars(sa.text("SELECT id FROM runs")).all())
