"""Stored monitors and their timelines."""

from datetime import UTC, datetime
from zoneinfo import ZoneInfo

from sqlalchemy import Connection, delete, func, insert, select, update
from sqlalchemy.exc import IntegrityError

from doggedly.core.binding import Binding
from doggedly.core.budget import NANO
from doggedly.core.errors import DoggedlyError, ErrorKind
from doggedly.core.goal import OPTIONS, Goal
from doggedly.core.monitors.records import Check, MonitorConfig
from doggedly.store.tables.monitor_tables import checks, listings, monitors, watched
from doggedly.store.tables.run_tables import calls


def add_monitor(connection: Connection, config: MonitorConfig) -> None:
    row = {"key": config.key, "name": config.name, "terms": config.model_dump(mode="json")}
    try:
        connection.execute(insert(monitors), row | {"created_at": datetime.now(UTC)})
    except IntegrityError:
        raise name_in_use(config.name) from None


def name_in_use(name: str) -> DoggedlyError:
    fix = f"Choose another, or change it with `doggedly monitor edit {name}`."
    return DoggedlyError(ErrorKind.USAGE, f"There is already a monitor {name!r}.", fix)


def edit_monitor(connection: Connection, config: MonitorConfig) -> bool:
    """Stores the change, and returns whether the next check must take a new baseline."""
    before, after = (
        watched_options(lock_monitor(connection, config.name).goal),
        watched_options(config.goal),
    )
    this = update(monitors).filter_by(key=config.key)
    connection.execute(this.values(terms=config.model_dump(mode="json")))
    if before != after:
        connection.execute(this.values(brief=None))
    return before != after


def bind_monitor(connection: Connection, name: str, binding: Binding | None) -> None:
    config = lock_monitor(connection, name).model_copy(update={"binding": binding})
    this = update(monitors).filter_by(name=name)
    connection.execute(this.values(terms=config.model_dump(mode="json")))


def watched_options(goal: Goal) -> dict[str, object]:
    """Gives the part of a goal that says what is watched. A baseline holds while that does."""
    options = (name for name, each in OPTIONS.items() if each.option.changes == "subject")
    return goal.model_dump(include={"question", *options})


def forget_baseline(connection: Connection, key: str) -> None:
    for table in (watched, listings):
        connection.execute(delete(table).filter_by(monitor=key))


def remove_monitor(connection: Connection, name: str) -> None:
    """Deletes the monitor. Its checks' reports stay, under the checks' ids."""
    connection.execute(delete(monitors).filter_by(name=name))


def load_config(connection: Connection, name: str) -> MonitorConfig:
    return _parsed(connection.scalar(select(monitors.c.terms).filter_by(name=name)), name)


def lock_monitor(connection: Connection, name: str) -> MonitorConfig:
    """Loads a monitor under the lock that is needed to number its checks or changes."""
    query = select(monitors.c.terms).filter_by(name=name).with_for_update()
    return _parsed(connection.scalar(query), name)


def all_configs(connection: Connection) -> list[MonitorConfig]:
    rows = connection.scalars(select(monitors.c.terms).order_by(monitors.c.name))
    return [MonitorConfig.model_validate(row) for row in rows]


def load_checks(
    connection: Connection, key: str, limit: int, before: int | None = None
) -> list[Check]:
    """Loads checks, the newest first. `before` is a check's number."""
    query = select(checks.c.body).filter_by(monitor=key).order_by(checks.c.number.desc())
    query = query if before is None else query.where(checks.c.number < before)
    return [Check.model_validate_json(body) for body in connection.scalars(query.limit(limit))]


def load_check(connection: Connection, key: str, number: int) -> Check | None:
    body = connection.scalar(select(checks.c.body).filter_by(monitor=key, number=number))
    return Check.model_validate_json(body) if body else None


def spent_this_month(connection: Connection, config: MonitorConfig, now: datetime) -> float:
    """Sums the calendar month in the monitor's time zone, with calls of unknown outcome."""
    local = now.astimezone(ZoneInfo(config.time_zone))
    first = local.replace(day=1, hour=0, minute=0, second=0, microsecond=0)
    query = (
        select(func.sum(calls.c.nanodollars))
        .join(checks, checks.c.run_id == calls.c.run_id)
        .where(checks.c.monitor == config.key, checks.c.started_at >= first.astimezone(UTC))
    )
    return int(connection.scalar(query) or 0) / NANO


def _parsed(stored: object, name: str) -> MonitorConfig:
    if stored is None:
        fix = "See the monitors with `doggedly monitor list`."
        raise DoggedlyError(ErrorKind.NOT_FOUND, f"There is no monitor {name!r}.", fix)
    return MonitorConfig.model_validate(stored)
