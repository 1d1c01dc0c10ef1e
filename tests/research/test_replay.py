"""Runs in flight must finish on later code, so recorded histories are replayed against this one.

To add one: `RECORD_HISTORIES=1 scripts/test tests/research/test_replay.py`. A released history is
never recorded again; a change that breaks one needs `workflow.patched`.
"""

import gzip
import json
import os
from pathlib import Path

import pytest
from temporalio.client import WorkflowHistory
from temporalio.contrib.pydantic import pydantic_data_converter
from temporalio.worker import Replayer

from doggedly.worker import RUNNER, WORKFLOWS
from doggedly.workflows import loop
from tests.research.pages import QUESTION
from tests.research.watching import REVISED, Watch
from tests.standins.models import Fault

HISTORIES = Path(__file__).parent / "histories"


async def with_a_model(lab):
    return await lab.start(criteria=["Give its output in megawatts"])


async def extractive(lab):
    return await lab.start(model="none")


async def failing_model(lab):
    lab.researcher.always("analyze", Fault(400))
    return await lab.start(depth="quick")


async def steered(lab):
    run_id = await lab.start(review_plan=True)
    await lab.until(run_id, lambda status: status.state == "paused")
    await lab.client.set_budget(run_id, 2)
    await lab.client.redirect(run_id, "Only its output", ban=["spam.example"])
    await lab.until(run_id, lambda status: status.state == "paused")
    await lab.client.resume(run_id)
    await lab.until(run_id, lambda status: status.facts)
    await lab.client.finish(run_id)
    return run_id


async def cancelled(lab):
    run_id = await lab.start(review_plan=True)
    await lab.until(run_id, lambda status: status.state == "paused")
    await lab.client.cancel(run_id)
    return run_id


async def given_more_money(lab):
    run_id = await lab.start(QUESTION, budget=0.005)
    await lab.result(run_id)
    await lab.client.set_budget(run_id, 1)
    return run_id


async def later_check(lab):
    watch = Watch(lab)
    await watch.begin(markdown="changes")
    watch.publish(REVISED)
    return (await watch.check()).id


async def monitor(lab):
    return (await lab.temporal.get_workflow_handle(await later_check(lab)).describe()).parent_id


async def delivery(lab):
    return f"delivery-{await later_check(lab)}"


SCENARIOS = [
    *(with_a_model, extractive, failing_model, steered, cancelled, given_more_money),
    *(later_check, monitor, delivery),
]


def recorded(path):
    return WorkflowHistory.from_json(**json.loads(gzip.decompress(path.read_bytes())))


def without_stack_trace(fields):
    return {name: value for name, value in fields.items() if name != "stackTrace"}


async def replay(history):
    replayer = Replayer(
        workflows=WORKFLOWS, workflow_runner=RUNNER, data_converter=pydantic_data_converter
    )
    await replayer.replay_workflow(history)


if os.environ.get("RECORD_HISTORIES"):

    @pytest.mark.parametrize("scenario", SCENARIOS)
    async def test_record(lab, scenario):
        path = HISTORIES / f"{scenario.__name__}.json.gz"
        if path.exists():
            pytest.skip("already recorded")
        run_id = await scenario(lab)
        history = WorkflowHistory(run_id, await lab.history(run_id))
        await replay(history)
        # Identities and stack traces hold the names of a machine and its folders.
        text = history.to_json().replace(lab.temporal.identity, "recorder")
        events = json.loads(text, object_hook=without_stack_trace)
        stored = json.dumps({"workflow_id": run_id, "history": events})
        path.write_bytes(gzip.compress(stored.encode(), mtime=0))


@pytest.mark.parametrize("path", sorted(HISTORIES.glob("*.json.gz")), ids=lambda path: path.name)
async def test_a_recorded_history_replays(path):
    await replay(recorded(path))


def test_every_scenario_is_recorded():
    assert all((HISTORIES / f"{scenario.__name__}.json.gz").exists() for scenario in SCENARIOS)


async def test_a_change_to_the_loop_is_noticed(monkeypatch):
    monkeypatch.setattr(loop, "_deserves_second_look", lambda run: False)
    with pytest.raises(Exception, match=r"(?i)nondeterminism"):
        await replay(recorded(HISTORIES / "with_a_model.json.gz"))
