from datetime import date

import pytest

from doggedly.core.goal import Goal
from doggedly.core.spec import RunSpec, limits_for
from doggedly.memory import runs
from doggedly.memory.database import Database


@pytest.fixture
def database(tmp_path):
    database = Database(f"sqlite:///{tmp_path}/test.db")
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
