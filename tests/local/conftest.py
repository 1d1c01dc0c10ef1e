import json
import os
import time

import pytest

from doggedly.connection import connect
from doggedly.local import environment, launch, processes
from doggedly.local.server import free_port
from doggedly.local.stack import ensure_stack, running_stack, stop_stack
from doggedly.local.state import StackFolder
from doggedly.settings import Settings


def _until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.03)
    return result


@pytest.fixture
def until():
    return _until


class Home:
    """One DOGGEDLY_HOME, with a real server and a fake worker."""

    def __init__(self, path, worker_folder):
        self.path = path
        self.worker_folder = worker_folder
        self.folder = StackFolder(path / "stack")

    def settings(self, **variables):
        return Settings.from_variables({**os.environ, "DOGGEDLY_HOME": str(self.path), **variables})

    def ensure(self, adopt=True, **variables):
        return ensure_stack(self.settings(**variables), adopt_settings=adopt)

    def pids(self, *roles):
        roles = roles or ("supervisor", "server", "worker")
        return [each.pid for role in roles for each in processes.find(self.folder, role)]

    def kill(self, *roles):
        for role in roles:
            (process,) = processes.find(self.folder, role)
            process.kill()
            _until(lambda process=process: not processes.is_alive(process))

    def worker(self):
        """What the current worker reports, once it has started."""

        def report():
            pid = self.folder.read().worker_pid
            file = self.worker_folder / f"{pid}.json"
            alive = file.exists() and pid in self.pids("worker")
            return alive and json.loads(file.read_text()) | {"pid": pid}

        return _until(report)

    async def client(self):
        return await connect(self.settings(), running_stack(self.settings()).address)

    async def open_run(self):
        client = await self.client()
        run = await client.start_workflow("Waiting", id="open", task_queue="nobody")
        await self.until_listed(1)
        return run

    async def until_listed(self, count):
        """Listings lag behind the workflows by a moment."""
        client, deadline = await self.client(), time.monotonic() + 30
        while (await client.count_workflows("ExecutionStatus='Running'")).count != count:
            assert time.monotonic() < deadline


@pytest.fixture
def make_home(temporal_binary, tmp_path_factory, monkeypatch):
    worker_folder = tmp_path_factory.mktemp("orders")
    monkeypatch.setenv("FAKE_WORKER_FOLDER", str(worker_folder))
    monkeypatch.setattr(launch, "WORKER_MODULE", "tests.local.fake_worker")
    # The usual ports may belong to the developer's own stack.
    monkeypatch.setattr(launch, "PREFERRED_PORT", free_port())
    monkeypatch.setattr(launch, "PREFERRED_UI_PORT", free_port())
    monkeypatch.setattr(environment, "PACKAGE", tmp_path_factory.mktemp("package"))
    homes = []

    def make():
        homes.append(Home(tmp_path_factory.mktemp("stack") / "a home", worker_folder))
        return homes[-1]

    yield make
    for home in homes:
        # Quicker than a graceful stop, which has tests of its own.
        for role in ("supervisor", "worker", "server"):
            for process in processes.find(home.folder, role):
                processes.kill(process)
        stop_stack(home.settings())


@pytest.fixture
def home(make_home):
    return make_home()
