"""Runs that are started, steered and read with Temporal's own command."""

import asyncio
import json
import uuid

import pytest

from doggedly.local.server import server_environment
from testkit.lab import PATIENCE_SECONDS
from testkit.pages import ANSWER, QUESTION
from testkit.steering import Hold, at_rest, held_run


@pytest.fixture
def temporal(temporal_binary, temporal_address):
    async def workflow(action, run_id, *options, inputs=(), code=0):
        options += tuple(f"--input={json.dumps(value)}" for value in inputs)
        process = await asyncio.create_subprocess_exec(
            *(temporal_binary, "workflow", action, "--workflow-id", run_id, *options),
            *("--address", temporal_address),
            stdout=asyncio.subprocess.PIPE,
            stderr=asyncio.subprocess.STDOUT,
            env=server_environment(),
        )
        try:
            async with asyncio.timeout(PATIENCE_SECONDS):
                output = (await process.communicate())[0].decode()
        finally:
            if process.returncode is None:
                process.kill()
        assert process.returncode == code, output
        return output

    return workflow


async def start(lab, temporal, *inputs):
    await lab.start_worker()
    run_id = uuid.uuid4().hex
    where = ("--type", "Research", "--task-queue", "doggedly")
    await temporal("start", run_id, *where, inputs=inputs)
    return run_id


async def status(temporal, run_id):
    answer = await temporal("query", run_id, "--type", "status", "--output", "json")
    return json.loads(answer)["queryResult"][0]


@pytest.mark.parametrize("inputs", [[QUESTION], [{"question": QUESTION, "depth": "quick"}, 7, []]])
async def test_a_question_is_enough_and_the_result_is_readable(lab, temporal, inputs):
    hold = Hold(lab, "reason")
    run_id = await start(lab, temporal, *inputs)
    await hold.reached()
    running = await status(temporal, run_id)
    assert (running["state"], running["phase"]) == ("running", "reasoning")
    assert running["facts"] and running["usage"]["cost_usd"] == pytest.approx(lab.billed_usd)
    hold.release()

    result = json.loads(await temporal("result", run_id, "--output", "json"))["result"]
    assert (result["status"], result["answer"]) == ("complete", ANSWER)
    assert ANSWER in result["markdown"]
    assert (await status(temporal, run_id))["state"] == "finished"
    assert (await lab.result(run_id)).answer == ANSWER


@pytest.mark.parametrize(
    ("inputs", "message"),
    [
        ([], "A goal is a question"),
        ([[QUESTION]], "A goal is a question"),
        ([" "], "The question is empty"),
        ([{"qestion": QUESTION}], "Did you mean 'question'?"),
        ([{"question": QUESTION, "budget": -1}], "not a valid budget"),
        ([{"question": QUESTION, "search": "altavista"}], "altavista"),
        ([{"question": QUESTION, "sources": "notes"}], "relative path"),
    ],
)
async def test_malformed_input_fails_the_run_with_a_message(lab, temporal, inputs, message):
    run_id = await start(lab, temporal, *inputs)
    assert message in await temporal("result", run_id, code=1)
    assert lab.model.requests == []


async def test_extra_arguments_are_dropped_and_the_signal_is_obeyed(lab, temporal):
    run_id, _ = await held_run(lab, "reason")

    async def signal(name, *inputs):
        await temporal("signal", run_id, "--name", name, inputs=inputs)
        return await status(temporal, run_id)

    assert (await signal("pause", "now", {"a": 1}))["state"] == "paused"
    assert (await signal("set_budget", "$2.50", "please"))["budget_usd"] == 2.5
    assert (await signal("redirect", "Only output", 3))["notices"] == ["Redirected: Only output"]
    assert (await signal("resume", None))["state"] == "running"
    await signal("finish", [], 1)
    assert (await lab.result(run_id)).stop_reason == "finish_requested"


async def test_a_signal_that_cannot_be_used_is_ignored_and_status_says_why(lab, temporal):
    run_id, hold = await held_run(lab, "reason")
    junk = [
        ("redirect", [], "empty"),
        ("redirect", [42], "42 is not a direction"),
        ("redirect", [{"txt": "x"}], "not a direction"),
        ("redirect", [{"ban": ["not a domain"]}], "not a domain"),
        ("set_budget", [], "not a budget"),
        ("set_budget", ["lots"], "'lots' is not a budget"),
        ("stop", [1], "'stop': the signals are"),
    ]
    for name, inputs, _ in junk:
        await temporal("signal", run_id, "--name", name, inputs=inputs)
    unreadable = ("--input", "junk", "--input-meta", "encoding=text/plain")
    await temporal("signal", run_id, "--name", "redirect", *unreadable)
    junk.append(("redirect", unreadable, "not a direction"))
    hold.release()

    assert (await lab.result(run_id)).answer == ANSWER
    ended = await lab.client.status(run_id)
    for (_, _, why), notice in zip(junk, ended.notices, strict=True):
        assert notice.startswith("Ignored") and why in notice
    assert (ended.budget_usd, len(lab.calls("plan"))) == (1, 1)


@pytest.mark.parametrize(
    "redirect",
    [
        {"sources": ["http://[", "http://127.0.0.1:port/", "https://"]},
        {"sources": ["notes"]},
        {"text": "Only the output", "corpus_id": "nonsense"},
    ],
)
async def test_a_source_that_cannot_be_added_does_not_stop_the_run(lab, temporal, redirect):
    run_id, hold = await held_run(lab, "reason")
    await temporal("signal", run_id, "--name", "redirect", inputs=[redirect])
    hold.release()
    assert (await lab.result(run_id)).answer == ANSWER


async def test_temporal_cancels_a_paused_run(lab, temporal):
    run_id, hold = await held_run(lab, "reason")
    await temporal("signal", run_id, "--name", "pause")
    hold.release()
    await at_rest(lab, run_id)
    await temporal("cancel", run_id)
    assert (await lab.result(run_id)).answer == ANSWER
    assert "CANCELED" in await temporal("result", run_id, code=1)


async def test_input_that_is_not_json_fails_the_run_with_a_message(lab, temporal):
    await lab.start_worker()
    where = ("--type", "Research", "--task-queue", "doggedly", "--input-meta=encoding=text/plain")
    output = await temporal("execute", uuid.uuid4().hex, *where, inputs=["Why?"], code=1)
    assert "A goal is a question, or an object" in output
