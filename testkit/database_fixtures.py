"""Fixtures that give a test each database in turn: SQLite and Postgres."""

import os
from contextlib import closing
from datetime import date

import pytest
from sqlalchemy import inspect, text

from doggedly.core.goal import Goal
from doggedly.core.spec import RunSpec, limits_for
from doggedly.settings import Settings
from doggedly.store.database import Database
from doggedly.store.runs import runs
from testkit.postgres import Postgres, find_postgres


@pytest.fixture(scope="session")
def postgres():
    programs = find_postgres(Settings.from_variables(os.environ))
    if programs is None:
        pytest.fail("Postgres is missing. Run scripts/test, which downloads it.")
    with Postgres(programs, durable=False) as server:
        yield server


@pytest.fixture(scope="session")
def postgres_database(postgres):
    with closing(Database(postgres.url)) as database:
        yield database


@pytest.fixture(params=["sqlite", "postgres"])
def database_url(request, tmp_path):
    if request.param == "sqlite":
        yield f"sqlite:///{tmp_path}/test.db"
        return
    # Emptying the tables takes a fraction of the time that making them anew would.
    shared = request.getfixturevalue("postgres_database")
    with shared.read() as connection:
        tables = set(inspect(connection).get_table_names()) - {"alembic_version"}
        revision = connection.scalar(text("SELECT version_num FROM alembic_version"))
    yield request.getfixturevalue("postgres").url
    with shared.write() as connection:
        connection.execute(text("SET LOCAL session_replication_role = replica"))
        for table in tables:
            connection.execute(text(f'DELETE FROM "{table}"'))
        connection.execute(text(f"UPDATE alembic_version SET version_num = '{revision}'"))


@pytest.fixture
def database(database_url):
    database = Database(database_url)
    yield database
    database.close()


@pytest.fixture
def open_run(database):
    def open_run(run_id="run", **options):
        goal = Goal(question="Why?", **options)
        spec = RunSpec(id=run_id, goal=goal, today=date.today(), limits=limits_for(goal, 50, 0))
        with database.write() as connection:
            runs.announce_run(connection, run_id, goal)
            runs.save_spec(connection, spec)

    return open_run
