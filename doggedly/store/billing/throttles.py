"""When each provider may next be called. Kept in SQL, so that all workers hold back together."""

from datetime import UTC, datetime, timedelta

from sqlalchemy import Connection, bindparam, select, update

from doggedly.store.database import insert_new
from doggedly.store.tables.run_tables import throttles

_NOT_BEFORE = select(throttles.c.not_before).where(throttles.c.provider == bindparam("provider"))


def seconds_to_wait(connection: Connection, provider: str) -> float:
    not_before: datetime | None = connection.scalar(_NOT_BEFORE, {"provider": provider})
    return max((not_before - datetime.now(UTC)).total_seconds(), 0) if not_before else 0


def hold_back(connection: Connection, provider: str, seconds: float) -> None:
    _move(connection, provider, seconds, datetime.now(UTC) + timedelta(seconds=seconds))


def take_turn(connection: Connection, provider: str, interval: float) -> bool:
    """If the provider may be called now, keep all others waiting for `interval` seconds."""
    return _move(connection, provider, interval, datetime.now(UTC))


def _move(connection: Connection, provider: str, seconds: float, if_before: datetime) -> bool:
    insert_new(connection, throttles, [{"provider": provider, "not_before": if_before}])
    moved = connection.execute(
        update(throttles)
        .where(throttles.c.provider == provider, throttles.c.not_before <= if_before)
        .values(not_before=datetime.now(UTC) + timedelta(seconds=seconds))
    )
    return bool(moved.rowcount)
