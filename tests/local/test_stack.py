"""Starting, sharing and stopping the stack."""

import asyncio
import os
import shutil
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from urllib.request import urlopen

import psutil
import pytest
from temporalio.client import (
    Schedule,
    ScheduleActionStartWorkflow,
    ScheduleIntervalSpec,
    ScheduleSpec,
    WorkflowExecutionStatus,
)

from doggedly.core.errors import DoggedlyError
from doggedly.local import environment, launch, processes
from doggedly.local.stack import running_stack, stop_stack


def terminal(home, then="print(ensure_stack(settings, adopt_settings=True).address)"):
    """Another command, in a process of its own."""
    lines = [
        "import pathlib, sys",
        "from doggedly.local import environment, launch",
        "from doggedly.local.stack import ensure_stack",
        "from doggedly.settings import Settings",
        f"environment.PACKAGE = pathlib.Path({str(environment.PACKAGE)!r})",
        "settings = Settings.load()",
    ]
    for name in ("WORKER_MODULE", "PREFERRED_PORT", "PREFERRED_UI_PORT"):
        lines.append(f"launch.{name} = {getattr(launch, name)!r}")
    return subprocess.Popen(
        [sys.executable, "-c", "\n".join([*lines, then])],
        env={**os.environ, "DOGGEDLY_HOME": str(home.path)},
        stdout=subprocess.PIPE,
        text=True,
    )


async def test_starts_on_demand_and_keeps_runs_and_ports_across_a_stop(home):
    assert running_stack(home.settings()) is None
    assert stop_stack(home.settings()) is False
    assert not home.path.exists()

    (home.worker_folder / "fork").touch()
    stack = home.ensure()
    assert stack.address == f"127.0.0.1:{launch.PREFERRED_PORT}"
    assert stack.ui_url == f"http://127.0.0.1:{launch.PREFERRED_UI_PORT}"
    with urlopen(stack.ui_url) as page:
        assert b"<html" in page.read()
    assert running_stack(home.settings()) == stack
    worker = home.worker()
    assert (worker["variables"]["TEMPORAL_ADDRESS"], worker["flag"]) == (stack.address, "1")
    await home.open_run()

    everything = [psutil.Process(pid) for pid in (*home.pids(), worker["child"])]
    assert len(everything) == 4
    assert stop_stack(home.settings()) is True
    assert not any(map(processes.is_alive, everything))
    assert running_stack(home.settings()) is None

    assert home.ensure(adopt=False) == stack
    run = await (await home.client()).get_workflow_handle("open").describe()
    assert run.status is WorkflowExecutionStatus.RUNNING


def test_terminals_that_start_at_once_share_one_stack(home):
    terminals = [terminal(home) for _ in range(3)]
    addresses = {each.communicate()[0].strip() for each in terminals}
    assert addresses == {running_stack(home.settings()).address}
    assert len(home.pids()) == 3
    assert (home.path / "logs/stack-supervisor.log").read_text().count("Started the worker") == 1


async def test_busy_ports_are_avoided_and_their_owner_left_alone(home):
    with (
        socket.create_server(("127.0.0.1", launch.PREFERRED_PORT)) as stranger,
        socket.create_server(("127.0.0.1", launch.PREFERRED_UI_PORT)),
    ):
        stack = home.ensure()
        await home.open_run()
        assert not stack.ui_url.endswith(f":{launch.PREFERRED_UI_PORT}")
        stranger.setblocking(False)
        with pytest.raises(BlockingIOError):
            stranger.accept()
    stop_stack(home.settings())
    assert home.ensure() == stack


async def test_two_homes_run_side_by_side(make_home):
    first, second = make_home(), make_home()
    with ThreadPoolExecutor() as pool:
        stacks = list(pool.map(lambda home: home.ensure(), (first, second)))
    assert len({stacks[0].address, stacks[1].address, stacks[0].ui_url, stacks[1].ui_url}) == 4
    for home, stack in zip((first, second), stacks, strict=True):
        assert home.worker()["variables"]["TEMPORAL_ADDRESS"] == stack.address
        await home.open_run()  # the same id, so a shared server would refuse it
    before = second.pids()
    stop_stack(first.settings())
    assert (first.pids(), second.pids()) == ([], before)


@pytest.mark.slow
async def test_stops_when_idle_but_not_while_there_is_use_a_run_or_a_schedule(home, until):
    def ensure():
        return home.ensure(DOGGEDLY_IDLE_SECONDS="2")

    ensure()
    before = home.pids()
    for _ in range(10):
        time.sleep(0.3)
        ensure()
    run = await home.open_run()
    await asyncio.sleep(3)
    schedule = await (await home.client()).create_schedule(
        "monitor",
        Schedule(
            ScheduleActionStartWorkflow("Waiting", id="scheduled", task_queue="nobody"),
            ScheduleSpec(intervals=[ScheduleIntervalSpec(timedelta(days=3650))]),
        ),
    )
    ensure()
    await run.terminate()
    await asyncio.sleep(3.5)
    assert running_stack(home.settings())
    assert home.pids() == before
    await schedule.pause()
    until(lambda: not home.pids())


def test_stops_when_its_home_is_deleted(home, until):
    home.ensure()
    home.worker()
    shutil.rmtree(home.path)
    until(lambda: not home.pids())


def test_an_interrupted_stop_leaves_no_server_behind(home, until):
    (home.worker_folder / "linger").touch()
    home.ensure()
    home.worker()
    with terminal(home, "import doggedly.local.stack as s; s.stop_stack(settings)") as stopping:
        until((home.worker_folder / "draining").exists)
        stopping.kill()
    (home.worker_folder / "linger").unlink()
    until(lambda: not home.pids())


def test_logs_are_bounded(home, until, tmp_path):
    (home.worker_folder / "shout").touch()
    home.ensure(LOG_DIR=str(tmp_path / "logs"))
    home.worker()
    until(lambda: (tmp_path / "logs/stack-worker.log.1").exists())
    until(lambda: (tmp_path / "logs/stack-worker.log").stat().st_size <= processes.MAX_BYTES)
    assert (tmp_path / "logs/stack-worker.log.1").stat().st_size <= processes.MAX_BYTES


def test_a_home_that_cannot_be_written_names_the_fix(home):
    home.path.write_text("a file")
    with pytest.raises(DoggedlyError, match=r"Cannot use .*a home.*DOGGEDLY_HOME"):
        home.ensure()


def test_a_damaged_server_database_names_the_fix_and_leaves_no_process(home, until):
    home.folder.path.mkdir(parents=True)
    home.folder.database.write_text("not SQLite" * 500)
    with pytest.raises(DoggedlyError, match=r"not a database.*Move .*temporal\.db"):
        home.ensure()
    until(lambda: not home.pids())


def test_another_program_named_temporal_names_the_fix(home, tmp_path, monkeypatch):
    (tmp_path / "temporal").write_text("#!/bin/sh\necho 'unknown command: server'; exit 2\n")
    (tmp_path / "temporal").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    with pytest.raises(DoggedlyError, match=r"unknown command: server.*is the Temporal CLI"):
        home.ensure()
