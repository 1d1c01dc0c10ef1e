"""What Temporal is told when a client starts a run."""

import secrets
import subprocess
import sys

import pytest

from doggedly.client import DoggedlyError
from doggedly.client.gateway import TemporalGateway
from doggedly.core.goal import parse_goal
from doggedly.core.run.steps import PRIORITIES, TASK_QUEUE, WORKFLOW_TASK_TIMEOUT, StartOptions


async def test_a_run_starts_with_its_priority_timeout_and_summary(lab):
    goal = {"question": "Why is  “雪” white?", "since": "2024-03", "depth": "quick"}
    run = await lab.client.start(goal, id=f"été:{secrets.token_hex(4)}.a")

    handle = lab.temporal.get_workflow_handle(run.id)
    started = (await handle.fetch_history()).events[0].workflow_execution_started_event_attributes
    sent_goal, options = await lab.temporal.data_converter.decode(started.input.payloads)
    assert parse_goal(sent_goal).since == parse_goal(goal).since
    assert options == {"announced": True}
    assert (started.workflow_type.name, started.task_queue.name) == ("Research", TASK_QUEUE)
    assert started.workflow_task_timeout.ToTimedelta() == WORKFLOW_TASK_TIMEOUT
    assert started.priority.priority_key == PRIORITIES["quick"]
    assert await (await handle.describe()).static_summary() == "Why is “雪” white?"


async def test_an_id_that_only_temporal_knows_is_refused_and_leaves_no_run(lab):
    run_id, gateway = f"taken-{secrets.token_hex(4)}", TemporalGateway(lab.settings)
    assert await gateway.start(run_id, parse_goal("Why?"), StartOptions())
    await gateway.terminate(run_id)

    with pytest.raises(DoggedlyError, match=run_id):
        await lab.client.start("Why?", id=run_id)
    assert await lab.client.runs() == []


def test_the_client_imports_no_model_sdk_or_other_slow_library():
    program = (
        "import sys, doggedly.client;"
        "print({'anthropic', 'numpy', 'openai', 'trafilatura'} & sys.modules.keys())"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "set()\n"
