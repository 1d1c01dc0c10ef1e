"""Pins a release: its home, its paused runs and its surface. On the released commit, run

    RELEASE=0.2.0 scripts/test -n0 tests/compatibility/record.py

Its name keeps it out of the test suite. It refuses a version that is recorded.
"""

import io
import json
import os
import socket
import sqlite3
import zipfile
from contextlib import closing
from pathlib import Path

import pytest

from testkit.lab import Lab
from testkit.pages import QUESTION, write_folder
from testkit.standins import endless
from testkit.standins.researcher import searching
from testkit.standins.server import Response
from testkit.temporal_server import temporal_server
from tests.compatibility import checksums, gauges, releases
from tests.compatibility.anonymity import HOST, neutral_folder, traces_in
from tests.compatibility.fixed_web import at_fixed_address
from tests.compatibility.holding import Hold
from tests.compatibility.releases import HOOK_PATH, MONITOR
from tests.compatibility.surface import promises
from tests.compatibility.surface.today import todays_surface
from tests.workflows.monitor.watching import REVISED, Watch, eventually

# The server's own housekeeping workflows would write the name of this machine into its database.
_NO_HOUSEKEEPING = [
    f"--dynamic-config-value=worker.{scanner}ScannerEnabled=false"
    for scanner in ("history", "taskQueue")
]
# So do the empty queues of its own workers, which get new ones at each start.
_DROP_OWN_QUEUES = "DELETE FROM task_queues WHERE instr(task_queue_id, CAST('{}:' AS BLOB))"


@pytest.fixture
def home(monkeypatch):
    monkeypatch.setattr(socket, "gethostname", lambda: HOST)
    with neutral_folder() as folder:
        monkeypatch.setenv("DOGGEDLY_HOME", str(folder))
        yield folder


async def test_record_the_home(home, temporal_address):
    name = _new_name("home")
    async with Lab(temporal_address) as lab, at_fixed_address(lab.web):
        client = lab.client
        goals = {
            "with-a-model": {"question": QUESTION, "criteria": ["Give its construction cost"]},
            "without-a-model": {"question": "How many turbines does the barrage have?"}
            | {"model": "none", "max_age": "0s"},
            "on-files": {"question": "When did grey seals return to Skerry's barrage?"}
            | {"sources": [write_folder(home / "notes")]},
        }
        for run_id, goal in goals.items():
            assert (await lab.research(id=run_id, **goal)).facts
        checks = await _watch_a_change(lab)
        (home / "bundle.zip").write_bytes(await client.export("with-a-model", "bundle"))
        exported = await client.memory.export(home / "memory.jsonl.gz")
        await lab.stop_worker()

        run_ids = [*goals, *(check.report_id for check in checks)]
        expected = {
            "addresses": releases.addresses_of(lab),
            "goals": goals,
            "reports": {id: _json(await client.report(id)) for id in run_ids},
            "statuses": {id: _json(await client.status(id)) for id in run_ids},
            "checks": [_json(check) for check in checks],
            "monitor": _json(await client.monitors.get(MONITOR)),
            "remembered": {
                query: [_json(fact) for fact in await client.memory.search(query)]
                for query in ("turbines", "grey seals")
            },
            "exported": _json(exported),
        }
        files = {file: (home / file).read_bytes() for file in ("bundle.zip", "memory.jsonl.gz")}
        _publish(name, expected, files | {"doggedly.db": _copy_of(home / "doggedly.db")})


async def test_record_the_paused_runs(home, temporal_binary):
    name = _new_name("paused")
    (home / "stack").mkdir()
    with temporal_server(temporal_binary, home / "stack/temporal.db", *_NO_HOUSEKEEPING) as address:
        async with Lab(address) as lab, at_fixed_address(lab.web):
            reasoning = Hold(lab, "reason", searching("regional taxes"))
            await _pause(lab, await lab.start(id="standard", no_memory=True), reasoning)
            reasoning = gauges.plan_deep_run(lab)
            await lab.start(endless.QUESTION, id="deep", depth="deep", no_memory=True)
            await _pause(lab, "deep", reasoning, "deep/researcher-1", "deep/researcher-2")
            await lab.stop_worker()

            expected = {
                "statuses": {id: _json(await lab.client.status(id)) for id in ("standard", "deep")},
                "addresses": releases.addresses_of(lab),
                "searched": lab.web.searches,
                "fetched": lab.web.fetches,
            }
            cleaning = _DROP_OWN_QUEUES.format(os.uname().nodename)
            temporal = _copy_of(home / "stack/temporal.db", cleaning)
            files = {"doggedly.db": _copy_of(home / "doggedly.db"), "stack/temporal.db": temporal}
            _publish(name, expected, files)


async def test_append_to_the_surface():
    promises.append(await todays_surface())


async def _watch_a_change(lab):
    """The newest check first."""
    watch = Watch(lab)
    watch.name = MONITOR
    lab.web.pages[HOOK_PATH] = Response()
    baseline = await watch.begin(webhook=lab.web.url + HOOK_PATH, webhook_secret="made-up-secret")
    watch.publish(REVISED)
    changed = await watch.check()
    assert (baseline.state, changed.state) == ("baseline", "changed")
    return await lab.client.monitors.checks(MONITOR)


async def _pause(lab, run_id, reasoning, *researchers):
    """Pauses in a reason step, and waits until the steps under way have ended."""

    async def all_have_orders():
        handles = map(lab.temporal.get_workflow_handle, researchers)
        histories = [(await handle.fetch_history()).to_json() for handle in handles]
        return all('"signalName": "orders"' in history for history in histories)

    async def all_stand_still():
        handles = map(lab.temporal.get_workflow_handle, (run_id, *researchers))
        described = [(await handle.describe()).raw_description for handle in handles]
        return not any(
            d.pending_activities or d.HasField("pending_workflow_task") for d in described
        )

    await reasoning.reached()
    assert (await lab.client.pause(run_id)).state == "paused"
    await eventually(all_have_orders)
    reasoning.release()
    await eventually(all_stand_still)


def _new_name(kind):
    if not os.environ.get("RELEASE"):
        pytest.fail("Set RELEASE to the version that this commit is released as.")
    name = f"{os.environ['RELEASE']}-{kind}.zip"
    if name in checksums.listed(releases.FOLDER):
        pytest.fail(f"{name} is recorded, and is never recorded again.")
    return name


def _json(model):
    return model.model_dump(mode="json")


def _copy_of(database, script=""):
    """With what is still in the write-ahead log, and without the pages of deleted rows."""
    copy = Path(f"{database.name}.copy")
    with closing(sqlite3.connect(database)) as connection:
        connection.execute("VACUUM INTO ?", [str(copy)])
    with closing(sqlite3.connect(copy)) as connection:
        connection.executescript(f"{script}; VACUUM")
    return copy.read_bytes()


def _publish(name, expected, files):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED, compresslevel=9) as archive:
        for file, data in (files | {"expected.json": json.dumps(expected, indent=1)}).items():
            archive.writestr(file, data)
    assert not traces_in(packed.getvalue())
    checksums.add(releases.FOLDER, name, packed.getvalue())
