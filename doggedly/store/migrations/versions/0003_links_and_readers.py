"""Links and readers"""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    for name in ("ocr_pages", "unread_pages", "names", "links"):
        op.add_column("snapshots", sa.Column(name, sa.JSON(), nullable=False, server_default="[]"))
    for table in ("snapshots", "monitor_listings", "monitor_sources"):
        op.add_column(table, sa.Column("readers", sa.Text(), nullable=False, server_default=""))
    op.add_column(
        "monitor_sources", sa.Column("rereading", sa.Text(), nullable=False, server_default="")
    )
    op.add_column("memories", sa.Column("context", sa.Text(), nullable=False, server_default=""))
    for name in ("bytes_sha256", "earlier_sha256"):
        op.add_column("validators", sa.Column(name, sa.String(length=64), nullable=True))
    for name in ("changed_at", "first_seen_at"):
        op.add_column("library_files", sa.Column(name, sa.DateTime(), nullable=True))
