"""One chain of Alembic migrations for SQLite and Postgres. Alembic loads only when one is due."""

from pathlib import Path
from typing import TYPE_CHECKING

from sqlalchemy import Connection, inspect, text

from doggedly.core.errors import DoggedlyError, ErrorKind

if TYPE_CHECKING:
    from alembic.config import Config

_FOLDER = Path(__file__).parent
_POSTGRES_LOCK = 0xD066ED


def is_current(connection: Connection) -> bool:
    if not inspect(connection).has_table("alembic_version"):
        return False
    # Each file's name starts with its revision.
    known = sorted(file.name[:4] for file in (_FOLDER / "versions").glob("[0-9]*.py"))
    found = connection.scalar(text("SELECT version_num FROM alembic_version"))
    if found is not None and found not in known:
        raise DoggedlyError(
            ErrorKind.USAGE, "The database was written by a newer Doggedly.", "Upgrade this one."
        )
    return bool(found == known[-1])


def migrate(connection: Connection) -> None:
    from alembic import command

    if connection.dialect.name == "postgresql":
        connection.execute(text(f"SELECT pg_advisory_xact_lock({_POSTGRES_LOCK})"))
    command.upgrade(alembic_config(connection), "head")


def alembic_config(connection: Connection) -> "Config":
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(_FOLDER).replace("%", "%%"))
    return config
