"""What the tables share: their metadata, a type for times, and the usual keys."""

from datetime import UTC, datetime

from sqlalchemy import Column, DateTime, Dialect, ForeignKey, MetaData, TypeDecorator

metadata = MetaData(
    naming_convention={
        "ix": "ix_%(table_name)s_%(column_0_N_name)s",
        "uq": "uq_%(table_name)s_%(column_0_N_name)s",
        "fk": "fk_%(table_name)s_%(column_0_N_name)s",
        "pk": "pk_%(table_name)s",
    }
)


class UtcDateTime(TypeDecorator[datetime]):
    """SQLite forgets time zones, so times are stored in UTC and come back marked as such."""

    impl = DateTime
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value.astimezone(UTC).replace(tzinfo=None) if value else None

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value.replace(tzinfo=UTC) if value else None


def run_key(*, index: bool = False) -> Column[str]:
    """A row with this key is deleted with its run."""
    key = ForeignKey("runs.id", ondelete="CASCADE")
    return Column("run_id", key, primary_key=True, index=index)


def snapshot_key(*, primary: bool = False) -> Column[str]:
    """A row with this key is deleted with its snapshot."""
    key = ForeignKey("snapshots.id", ondelete="CASCADE")
    return Column("snapshot_id", key, primary_key=primary, nullable=False, index=True)
