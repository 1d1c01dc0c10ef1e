"""The SQL schema. A change here needs a migration under `migrations/versions`."""

from sqlalchemy import JSON, Column, MetaData, String, Table, Text

from doggedly.memory.columns import UtcDateTime

metadata = MetaData(
    naming_convention={
        "ix": "ix_%(table_name)s_%(column_0_N_name)s",
        "uq": "uq_%(table_name)s_%(column_0_N_name)s",
        "fk": "fk_%(table_name)s_%(column_0_N_name)s",
        "pk": "pk_%(table_name)s",
    }
)

snapshots = Table(
    "snapshots",
    metadata,
    Column("id", String(32), primary_key=True),
    Column("url", Text, nullable=False),
    Column("sha256", String(64), nullable=False),
    Column("title", Text, nullable=False),
    Column("authors", JSON, nullable=False),
    Column("published", Text),
    Column("fetched_at", UtcDateTime, nullable=False),
    Column("text", Text, nullable=False),
)
