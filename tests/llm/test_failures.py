import traceback
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime

import pytest

from doggedly.core.errors import DoggedlyError, ErrorKind
from testkit.standins.models import KEY, Drop, Fault, Hang
from testkit.standins.server import Response, json_response
from tests.llm.shapes import prompt

CLAUDE, LOCAL = "claude-sonnet-5-6", "openai:llama3"
both_protocols = pytest.mark.parametrize("name", [CLAUDE, LOCAL])
ALLOWANCE = "This request would exceed your rate limit of {} input tokens per minute."


async def failure(model):
    with pytest.raises(DoggedlyError) as caught:
        await model.complete(prompt())
    return caught.value


@both_protocols
@pytest.mark.parametrize(
    ("fault", "kind", "maybe_billed"),
    [
        (Fault(400), "rejected", False),
        (Fault(400, message="Your credit balance is too low."), "credentials", False),
        (Fault(400, message="You have reached your API usage limits."), "credentials", False),
        (Fault(400, message="prompt is too long: 9 tokens > 8"), "too_large", False),
        (Fault(400, message="It exceeds the available context size."), "too_large", False),
        (Fault(400, message="max_tokens is too large: 500."), "too_large", False),
        (Fault(400, message="x/y is not a valid model ID"), "unknown_model", False),
        (Fault(401), "credentials", False),
        (Fault(402), "credentials", False),
        (Fault(403), "credentials", False),
        (Fault(403, message="Your input was flagged."), "declined", False),
        (Fault(404), "unknown_model", False),
        (Fault(408), "unavailable", False),
        (Fault(409), "unavailable", False),
        (Fault(413), "too_large", False),
        (Fault(429), "throttled", False),
        (Fault(429, code="enforced_spend_limit_reached"), "credentials", False),
        (Fault(429, code="contract_spend_limit_reached"), "credentials", False),
        (Fault(429, code="insufficient_quota"), "credentials", False),
        (Fault(429, message="Request too large on tokens per min (TPM)."), "too_large", False),
        (Fault(429, message=ALLOWANCE.format("30,000")), "throttled", False),
        (Fault(429, message=ALLOWANCE.format("100")), "too_large", False),
        (Fault(500), "unavailable", False),
        (Fault(504), "unavailable", True),
        (Fault(529), "throttled", False),
        (Fault(200), "unavailable", True),
        (Fault(200, code="429"), "throttled", False),
        (Fault(200, code="402"), "credentials", False),
    ],
)
async def test_each_error_has_its_kind_and_is_not_retried(
    server, model_of, name, fault, kind, maybe_billed
):
    server.reply = fault
    error = await failure(model_of(name))
    assert (error.kind, error.maybe_billed) == (kind, maybe_billed)
    assert ("_API_KEY" in error.cause) == (kind == "credentials")
    assert len(server.requests) == 1


@both_protocols
async def test_retry_after(server, model_of, name):
    model = model_of(name)
    date = format_datetime(datetime.now(UTC) + timedelta(hours=1), usegmt=True)
    waits = {2.5: 2.5, -1: 0, "soon": None, "nan": None, date: pytest.approx(3600, abs=60)}
    for header, seconds in waits.items():
        server.reply = Fault(429, retry_after=header)
        assert (await failure(model)).retry_after == seconds


@both_protocols
async def test_a_call_lost_on_the_way_may_be_billed(server, model_of, name):
    model = model_of(name)
    server.reply = Drop()
    errors = [await failure(model)]
    lost = json_response({"choices": [{"finish_reason": "error", "error": {"code": 502}}]})
    for response in [Response(502, b"<h1>Bad Gateway"), Response(body=b"<html>"), lost]:
        server.canned = {"": response}
        errors.append(await failure(model))
    assert {(error.kind, error.maybe_billed) for error in errors} == {("unavailable", True)}


async def test_the_deadline_ends_a_call_that_hangs(server, model_of):
    server.reply = Hang(60)
    error = await failure(model_of(CLAUDE, LLM_TIMEOUT="1"))
    assert (error.kind, error.maybe_billed) == (ErrorKind.UNAVAILABLE, True)
    assert "LLM_TIMEOUT" in error.fix


async def test_the_deadline_ends_a_reply_that_trickles(server, model_of):
    def spaces():
        while not server.stopping.wait(0.05):
            yield b" "

    server.canned = {"": Response(body=spaces())}
    error = await failure(model_of(LOCAL, LLM_TIMEOUT="1"))
    assert (error.kind, error.maybe_billed) == (ErrorKind.UNAVAILABLE, True)


@both_protocols
async def test_a_refused_connection_is_not_billed(model_of, name):
    dead = "http://user:password@127.0.0.1:9"
    error = await failure(model_of(name, ANTHROPIC_BASE_URL=dead, OPENAI_BASE_URL=dead))
    assert (error.kind, error.maybe_billed) == (ErrorKind.UNAVAILABLE, False)
    assert "password" not in str(error)


@both_protocols
@pytest.mark.parametrize("key", [KEY, "plain0123456789"])
async def test_no_error_holds_the_key(server, model_of, name, key):
    server.key = key
    server.reply = Fault(401, message=f"Wrong key {key}, or sk-ab***yz.\x00\ud800")
    error = await failure(model_of(name, ANTHROPIC_API_KEY=key, OPENAI_API_KEY=key))
    assert "Wrong key [key], or [key])" in error.cause
    assert key not in "".join(traceback.format_exception(error))


@both_protocols
async def test_a_feature_is_kept_when_leaving_it_out_did_not_help(server, model_of, name):
    model = model_of(name)
    server.reply = Fault(400, message="Something about a schema.")
    assert (await failure(model)).kind == ErrorKind.REJECTED
    server.reply = {}
    await model.complete(prompt())
    assert server.calls[-1].system == prompt().system
