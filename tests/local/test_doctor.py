import os
import sys

import pytest
from temporalio import workflow
from temporalio.worker import UnsandboxedWorkflowRunner, Worker

from doggedly.core.run.steps import TASK_QUEUE
from doggedly.local import doctor
from doggedly.local.server import free_port
from doggedly.local.stack import worker_problem
from doggedly.settings import Settings
from testkit.standins.models import KEY, ModelServer


@workflow.defn
class Nothing:
    @workflow.run
    async def run(self):
        pass


async def examine(settings):
    return {check.name: check for check in await doctor.examine(settings)}


def given(**variables):
    return Settings.from_variables({**os.environ, **variables})


def failures(checks):
    return {name: f"{check.detail} {check.fix}" for name, check in checks.items() if not check.ok}


async def test_a_fresh_machine_is_in_order_and_stays_untouched(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", "")
    checks = await examine(given(DOGGEDLY_HOME="home", DOGGEDLY_CACHE_DIR="cache"))
    parts = ["Python", "Home", "Database", "Temporal", "Stack", "Model", "Search"]
    assert list(checks) == [*parts, "Embeddings", "Vector index"]
    assert failures(checks) == {}
    assert sys.executable in checks["Python"].detail
    assert "will download" in checks["Temporal"].detail
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("variables", "name", "words"),
    [
        ({"DOGGEDLY_HOME": "junk/home"}, "Home", "DOGGEDLY_HOME"),
        ({"LOG_DIR": "junk"}, "Home", "LOG_DIR"),
        ({"DOGGEDLY_DATABASE_URL": "postgresql://127.0.0.1:9/x"}, "Database", "refused"),
        ({"DOGGEDLY_EMBEDDINGS": "voyage"}, "Embeddings", "VOYAGE_API_KEY"),
        (
            {"WEAVIATE_URL": "http://127.0.0.1:9", "WEAVIATE_GRPC_PORT": "7"},
            "Vector index",
            "Cannot",
        ),
        ({"DOGGEDLY_DATABASE_URL": "sqlite:///junk"}, "Database", "not a database"),
        ({"DOGGEDLY_DATABASE_URL": "nonsense"}, "Database", "DOGGEDLY_DATABASE_URL"),
        ({"DOGGEDLY_ALLOW_HOSTS": "http://wiki"}, "Search", "DOGGEDLY_ALLOW_HOSTS"),
        ({"LLM_MODEL": "nonsense"}, "Model", "nonsense"),
    ],
)
async def test_a_bad_setting_is_named(tmp_path, variables, name, words):
    (tmp_path / "junk").write_text("junk" * 500)
    assert words in failures(await examine(given(**variables)))[name]


@pytest.mark.parametrize(
    ("output", "words"),
    [("temporal version 1.1.0 (Server 1.25.0, UI 2.30.3)", "older"), ("hello", "not a working")],
)
async def test_an_unfit_temporal_on_the_path(tmp_path, monkeypatch, output, words):
    (tmp_path / "temporal").write_text(f"#!/bin/sh\necho '{output}'\n")
    (tmp_path / "temporal").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    assert words in failures(await examine(given()))["Temporal"]


async def test_models_are_checked_without_a_paid_call():
    with ModelServer(lambda call: {}) as server:
        good = await examine(given(ANTHROPIC_BASE_URL=server.url, ANTHROPIC_API_KEY=KEY))
        bad = await examine(given(ANTHROPIC_BASE_URL=server.url, ANTHROPIC_API_KEY="sk-wrong"))
    assert good["Model"].ok
    assert "ANTHROPIC_API_KEY" in failures(bad)["Model"]
    assert KEY not in repr(good)
    assert {request.method for request in server.requests} == {"GET"}


async def test_a_cluster_that_is_down_or_lacks_the_namespace(temporal_address):
    dead = await examine(given(TEMPORAL_ADDRESS=f"127.0.0.1:{free_port()}"))
    assert "nothing is listening" in failures(dead)["Temporal"]
    lost = await examine(given(TEMPORAL_ADDRESS=temporal_address, TEMPORAL_NAMESPACE="absent"))
    assert "TEMPORAL_NAMESPACE" in failures(lost)["Temporal"]


@pytest.mark.slow
async def test_the_worker_must_poll_and_must_not_keep_dying(home, until):
    stack = home.ensure()
    as_cluster = failures(await examine(home.settings(TEMPORAL_ADDRESS=stack.address)))
    assert list(as_cluster) == ["Worker"]
    assert "doggedly worker" in as_cluster["Worker"]

    async with Worker(
        await home.client(),
        task_queue=TASK_QUEUE,
        workflows=[Nothing],
        workflow_runner=UnsandboxedWorkflowRunner(),
    ):
        checks = await examine(home.settings())
    assert failures(checks) == {}
    assert stack.ui_url in checks["Stack"].detail
    assert "polling" in checks["Worker"].detail

    (home.worker_folder / "crash").touch()
    home.kill("worker")
    until(lambda: worker_problem(home.settings()))
    assert "The database is on fire." in failures(await examine(home.settings()))["Worker"]
