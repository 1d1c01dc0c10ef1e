"""Keeps a command from moving the embedded stack away from the database that its work is in."""

import time
from contextlib import closing

from sqlalchemy import make_url, select
from sqlalchemy.exc import ArgumentError

from doggedly.core.errors import DoggedlyError, ErrorKind
from doggedly.core.monitors.records import SCHEDULE_PREFIX
from doggedly.local.workload import open_work
from doggedly.settings import Settings
from doggedly.store.database import Database
from doggedly.store.tables.monitor_tables import monitors
from doggedly.store.tables.run_tables import runs


def database_name(settings: Settings) -> str:
    """Its URL without any secret."""
    try:
        return make_url(settings.database_url).set(query={}).render_as_string(hide_password=True)
    except (ArgumentError, ValueError):
        return ""


def require_open_work_in(settings: Settings, ui_port: int, old_name: str, patience: float) -> None:
    """Raises if the settings' database has none of the open runs and active monitors.

    It goes by content, so that a database can be restored elsewhere with runs in flight.
    `patience` is in seconds: Temporal lists a run as open for a moment after its end.
    """
    deadline = time.monotonic() + patience
    while stranded := _stranded_work(settings, ui_port):
        if time.monotonic() >= deadline:
            more = f" and {len(stranded) - 1} more" if len(stranded) > 1 else ""
            raise DoggedlyError(
                ErrorKind.SETTINGS,
                f"This home's worker needs the database {old_name} for {stranded[0]}{more}, "
                f"so it cannot change to {database_name(settings)}.",
                "Give this command another DOGGEDLY_HOME. Or, with the old DOGGEDLY_DATABASE_URL, "
                "end the open runs and pause the monitors.",
            )
        time.sleep(0.2)


def _stranded_work(settings: Settings, ui_port: int) -> list[str]:
    run_ids, schedules = open_work(ui_port)
    names = [id.removeprefix(SCHEDULE_PREFIX) for id in schedules if id.startswith(SCHEDULE_PREFIX)]
    if not (run_ids or names):
        return []
    with closing(Database(settings.database_url)) as database, database.read() as connection:
        run = connection.scalar(select(runs.c.id).where(runs.c.id.in_(run_ids)))
        monitor = connection.scalar(select(monitors.c.name).where(monitors.c.name.in_(names)))
    if run or monitor:
        return []
    return [*(f"the run {id}" for id in run_ids), *(f"the monitor {name}" for name in names)]
