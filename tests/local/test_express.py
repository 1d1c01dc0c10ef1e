import subprocess
import sys

import pytest

from doggedly.client.express import Express, arguments_for
from doggedly.core.errors import DoggedlyError
from doggedly.core.goal import parse_goal
from doggedly.core.run.steps import PRIORITIES, TASK_QUEUE, WORKFLOW_TASK_TIMEOUT, StartOptions


async def test_a_run_started_over_http_is_the_one_the_sdk_would_start(home):
    options = {"budget": 0.25, "since": "2024-03", "depth": "quick"}
    goal = parse_goal({"question": "Why is  “雪” white?", **options})
    run_id, opening = "été:2024.a", StartOptions(corpus_id="c1")
    express = Express(home.settings())
    await express.reach(adopt_settings=True)
    assert await express.start(run_id, goal, opening)
    assert not await express.start(run_id, goal, opening)

    client = await home.client()
    handle = client.get_workflow_handle(run_id)
    started = (await handle.fetch_history()).events[0].workflow_execution_started_event_attributes
    arguments = await client.data_converter.decode(started.input.payloads)
    assert arguments == arguments_for(goal, opening)
    assert parse_goal(arguments[0]) == goal
    assert (started.workflow_type.name, started.task_queue.name) == ("Research", TASK_QUEUE)
    assert started.workflow_task_timeout.ToTimedelta() == WORKFLOW_TASK_TIMEOUT
    assert started.priority.priority_key == PRIORITIES["quick"]
    assert await (await handle.describe()).static_summary() == "Why is “雪” white?"

    await handle.terminate()
    assert not await express.start(run_id, goal, opening)
    home.kill("supervisor", "server")
    with pytest.raises(DoggedlyError, match="Cannot reach Temporal"):
        await express.start("another", goal, opening)


def test_nothing_slow_is_imported_before_a_run_starts():
    program = (
        "import sys, doggedly.client, doggedly.cli.following, doggedly.cli.goal_file;"
        "print({'temporalio', 'httpx', 'yaml', 'rich.console', 'structlog'} & sys.modules.keys())"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "set()\n"
