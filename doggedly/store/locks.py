"""The lock that puts changes to one run in single file."""

from typing import Any

from sqlalchemy import Connection, Row, bindparam, select

from doggedly.core.errors import DoggedlyError, ErrorKind
from doggedly.store.tables.run_tables import runs

_LOCK = (
    select(runs.c.spec, runs.c.execution, runs.c.standing)
    .where(runs.c.id == bindparam("run"))
    .with_for_update()
)


def lock_run(connection: Connection, run_id: str) -> Row[*tuple[Any, ...]]:
    """Locks a run's row. Whoever numbers its facts or spends its budget must do so."""
    if row := connection.execute(_LOCK, {"run": run_id}).first():
        return row
    raise no_such_run(run_id)


def no_such_run(run_id: str) -> DoggedlyError:
    return DoggedlyError(
        ErrorKind.NOT_FOUND, f"There is no run {run_id!r}.", "See the runs with `doggedly list`."
    )
