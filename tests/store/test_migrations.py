import io
import subprocess
import sys

import pytest
from alembic import command
from sqlalchemy import text

from doggedly.core.errors import DoggedlyError
from doggedly.store.database import Database
from doggedly.store.migrations import alembic_config, is_current


def test_the_migrations_build_the_tables_as_declared(database):
    with database.write() as connection:
        assert is_current(connection)
        # Raises if a new migration would have anything in it.
        config = alembic_config(connection)
        config.stdout = io.StringIO()  # its default is the stream of the test that imported it
        command.check(config)


def test_a_database_of_a_newer_version_is_refused(database, database_url):
    with database.write() as connection:
        connection.execute(text("UPDATE alembic_version SET version_num = '9999'"))

    with pytest.raises(DoggedlyError, match="newer Doggedly"):
        Database(database_url)


def test_a_new_process_would_draft_an_empty_migration():
    """In this one, the tests have imported every table already."""
    code = (
        "import alembic.command, sqlalchemy; from doggedly.store import migrations;"
        "connection = sqlalchemy.create_engine('sqlite://').connect();"
        "migrations.migrate(connection);"
        "alembic.command.check(migrations.alembic_config(connection))"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
