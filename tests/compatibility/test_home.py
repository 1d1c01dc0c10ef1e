"""A home that a release made is opened by today's code, on SQLite and on Postgres."""

import os
from pathlib import Path

import pytest
from temporalio.client import Schedule, ScheduleActionStartWorkflow, ScheduleSpec

from doggedly.client import Client, Settings
from testkit.lab import Lab
from testkit.pages import ANSWER
from testkit.postgres import Postgres, find_postgres
from testkit.standins.server import Response
from tests.compatibility import releases
from tests.compatibility.fixed_web import at_fixed_address
from tests.compatibility.postgres_copy import copy_to_postgres
from tests.compatibility.releases import HOOK_PATH, MONITOR, as_released
from tests.workflows.monitor.watching import REVISED, Watch, eventually, told

# What a release remembered gets older every day.
ANY_AGE = "36500d"


@pytest.fixture(scope="module")
def postgres():
    programs = find_postgres(Settings.from_variables(os.environ))
    if programs is None:
        pytest.fail("Postgres is missing. Run scripts/test, which downloads it.")
    with Postgres(programs, durable=False) as server:
        yield server


@pytest.fixture
def home():
    return Path(os.environ["DOGGEDLY_HOME"])


@pytest.fixture(params=releases.archives("home"))
def expected(request, home):
    return releases.unpack(request.param, home)


@pytest.fixture(params=["sqlite", "postgres"])
def database(request, expected, home, monkeypatch):
    if request.param == "postgres":
        url = request.getfixturevalue("postgres").url
        copy_to_postgres(home / "doggedly.db", url)
        (home / "doggedly.db").unlink()
        monkeypatch.setenv("DOGGEDLY_DATABASE_URL", url)


@pytest.fixture
async def lab(database, expected, temporal_address):
    async with Lab(temporal_address) as lab:
        await lab.database.transact(releases.readdress, expected, lab)
        yield lab


async def assert_same_reports(client, reports):
    for run_id, released in reports.items():
        assert as_released(await client.report(run_id), released) == released
        audit = await client.audit(run_id)
        assert (audit.faults, audit.quotes) == ((), len(released["facts"]))
        assert released["answer"][:-1] in (await client.export(run_id, "markdown")).decode()


async def assert_same_memory(client, remembered):
    """A later release may rank the facts otherwise, and an import numbers them anew."""
    for query, (best, *_) in remembered.items():
        released = {name: value for name, value in best.items() if name not in ("id", "score")}
        assert released in [as_released(f, released) for f in await client.memory.search(query)]


async def test_its_runs_memory_and_monitor_read_as_they_did(lab, expected):
    client = lab.client
    await assert_same_reports(client, expected["reports"])
    await assert_same_memory(client, expected["remembered"])
    assert {status.id for status in await client.runs()} == set(expected["goals"])
    statuses = {run_id: await client.status(run_id) for run_id in expected["statuses"]}
    assert as_released(statuses, expected["statuses"]) == expected["statuses"]

    checks = await client.monitors.checks(MONITOR)
    assert as_released(checks, expected["checks"]) == expected["checks"]
    assert told(checks[0]) == [("revised", ANSWER, REVISED)]
    assert (await client.monitors.report(MONITOR)).id == checks[0].report_id
    # The other fields come from its schedule, or depend on the month.
    stored = ("goal", "monthly_budget_usd", "threshold", "targets", "latest_check", "deliveries")
    monitor = {name: expected["monitor"][name] for name in stored}
    assert as_released(await client.monitors.get(MONITOR), monitor) == monitor


async def test_its_monitor_checks_against_the_released_baseline(lab):
    watch, newest = Watch(lab), ANSWER.replace("240", "455")
    watch.name = MONITOR
    # As a release made it. Editing the monitor would give it one too, but rewrite its terms.
    id = f"monitor-{MONITOR}"
    action = ScheduleActionStartWorkflow("Monitor", MONITOR, id=id, task_queue="doggedly")
    await lab.temporal.create_schedule(id, Schedule(action, ScheduleSpec()))
    lab.web.pages[HOOK_PATH] = Response()
    watch.publish(newest)

    async def is_delivered():
        return any(r.path == HOOK_PATH and newest in r.body.decode() for r in lab.web.requests)

    async with at_fixed_address(lab.web):
        await lab.start_worker()
        check = await watch.check()
        assert (check.number, told(check)) == (3, [("revised", REVISED, newest)])
        await eventually(is_delivered)
    assert (await lab.client.audit(check.report_id)).ok


async def test_the_same_goal_is_answered_from_its_memory(lab, expected):
    released = expected["reports"]["with-a-model"]
    report = await lab.research(**expected["goals"]["with-a-model"], max_age=ANY_AGE)

    assert (report.status, report.answer) == ("complete", released["answer"])
    assert {f.quote for f in report.facts if f.recalled} == {f["quote"] for f in released["facts"]}
    # A new field of a goal must not change the digest by which the same goal is known.
    assert not lab.calls("plan") and not lab.web.requests


async def test_its_bundle_passes_the_audit(expected, home):
    audit = await Client(Settings.from_variables(os.environ)).audit(home / "bundle.zip")
    assert (audit.faults, audit.quotes) == ((), len(expected["reports"][audit.id]["facts"]))


async def test_its_memory_export_is_imported_into_an_empty_home(expected, home, tmp_path):
    settings = Settings.from_variables({**os.environ, "DOGGEDLY_HOME": str(tmp_path / "empty")})
    async with Client(settings) as client:
        added = await client.memory.import_(home / "memory.jsonl.gz")
        assert as_released(added, expected["exported"]) == expected["exported"]
        await assert_same_reports(client, expected["reports"])
        await assert_same_memory(client, expected["remembered"])
