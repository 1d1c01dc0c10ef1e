"""The stack after crashes and reboots."""

import json
import socket
import subprocess
from dataclasses import replace

import pytest
from temporalio.client import WorkflowExecutionStatus

from doggedly.local.stack import running_stack, stop_stack, worker_problem


async def assert_run_is_open(home):
    run = await (await home.client()).get_workflow_handle("open").describe()
    assert run.status is WorkflowExecutionStatus.RUNNING


async def test_a_killed_worker_or_server_comes_back_unasked(home, until):
    stack = home.ensure(TAVILY_API_KEY="tvly-secret")
    await home.open_run()
    for _ in range(2):
        before = home.worker()
        home.kill("worker")
        assert home.worker()["pid"] != before["pid"]
    assert home.worker()["variables"] == before["variables"]
    assert worker_problem(home.settings()) is None

    home.kill("server")
    assert until(lambda: running_stack(home.settings())) == stack
    await assert_run_is_open(home)

    home.kill("server")
    assert home.ensure(adopt=False) == stack
    await assert_run_is_open(home)


def test_orphans_of_a_killed_supervisor_are_taken_over_or_stopped(home):
    stack = home.ensure(TAVILY_API_KEY="tvly-secret")
    home.worker()
    orphans = home.pids("server", "worker")
    home.kill("supervisor")
    assert home.ensure(adopt=False) == stack
    assert home.pids("server", "worker") == orphans

    home.kill("worker")
    assert home.worker()["variables"]["TAVILY_API_KEY"] == "tvly-secret"

    home.kill("supervisor")
    assert stop_stack(home.settings()) is True
    assert home.pids() == []


async def test_after_a_reboot_stale_locks_and_reused_pids_harm_nobody(home):
    stack = home.ensure()
    await home.open_run()
    home.kill("supervisor", "server", "worker")
    with subprocess.Popen(["sleep", "300"], start_new_session=True) as stranger:
        try:
            stale = replace(home.folder.read(), server_pid=stranger.pid, worker_pid=stranger.pid)
            assert stale.ready
            assert home.folder.supervisor_lock.exists()
            home.folder.write(stale)
            assert running_stack(home.settings()) is None
            assert stop_stack(home.settings()) is False
            assert home.ensure() == stack
            await assert_run_is_open(home)
            assert home.worker()["pid"] != stranger.pid
            assert stranger.poll() is None
        finally:
            stranger.kill()


@pytest.mark.parametrize("killed", [(), ("supervisor",)])
@pytest.mark.slow
async def test_a_damaged_record_never_gives_two_servers(home, until, killed):
    home.ensure()
    await home.open_run()
    home.kill(*killed)
    (home.folder.path / "state.json").write_text('{"port": 12')
    home.ensure(adopt=False)
    assert len(home.pids("server")) == 1
    await assert_run_is_open(home)
    until(lambda: len(home.pids()) == 3)


def test_a_record_with_a_field_of_an_earlier_release_is_read(home):
    stack, record = home.ensure(), home.folder.path / "state.json"
    home.worker()
    pids = home.pids()
    record.write_text(json.dumps(json.loads(record.read_text()) | {"http_port": 1}))
    assert (home.ensure(), home.pids()) == (stack, pids)
    assert stop_stack(home.settings()) and not home.pids()


def test_the_worker_follows_a_server_that_lost_its_port(home, until):
    before = home.ensure()
    home.worker()
    home.kill("supervisor", "server")
    with socket.create_server(("127.0.0.1", home.folder.read().port)):
        stack = home.ensure()
        assert stack.address != before.address
        assert home.worker()["variables"]["TEMPORAL_ADDRESS"] == stack.address
        until(lambda: len(home.pids()) == 3)


@pytest.mark.slow
def test_another_home_keeps_off_the_port_that_an_orphaned_worker_dials(make_home):
    first, second = make_home(), make_home()
    stack = first.ensure()
    first.worker()
    first.kill("supervisor", "server")
    assert second.ensure().address != stack.address
    assert first.ensure().address == stack.address


def test_a_worker_that_keeps_dying_is_explained_until_it_is_mended(home, until):
    (home.worker_folder / "crash").touch()
    home.ensure()
    assert until(lambda: worker_problem(home.settings())) == "The database is on fire."
    (home.worker_folder / "crash").unlink()
    home.ensure()
    assert worker_problem(home.settings()) is None
    assert home.worker()
