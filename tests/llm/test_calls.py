import asyncio
import json

import pytest
from pydantic import BaseModel

from doggedly.llm.replies import strict_schema
from testkit.standins.models import NoUsage, Refusal
from testkit.standins.server import json_response
from tests.llm.shapes import prompt

CLAUDE, OPENAI, LOCAL = "claude-sonnet-5-6", "openai:gpt-5-mini", "openai:llama3"
both_protocols = pytest.mark.parametrize("name", [CLAUDE, OPENAI])


def completion(message, **usage):
    return json_response({"choices": [{"message": message}], "usage": usage})


@pytest.mark.parametrize("name", [CLAUDE, "claude-opus-5-6", "claude-haiku-4-5", OPENAI])
async def test_charges_equal_the_bill_with_and_without_the_cache(server, model_of, name):
    model, asked = model_of(name), prompt(system="Find facts. " * 2000)
    first, second = await model.complete(asked), await model.complete(asked)
    assert (json.loads(first.text), first.stop) == ({"title": "Tides"}, "done")
    costs = [first.charge.cost_usd, second.charge.cost_usd]
    assert costs == pytest.approx([usd for _, usd in server.billed])
    assert costs[1] < costs[0] / 2
    assert first.charge.input_tokens == second.charge.input_tokens


@pytest.mark.parametrize("name", [CLAUDE, "claude-haiku-5-5", OPENAI])
@pytest.mark.parametrize(
    "user",
    ["?", "Tides rise. " * 30_000, "潮汐" * 999, "🌊" * 999],
    ids=["short", "long", "chinese", "emoji"],
)
async def test_the_worst_charge_covers_a_reply_that_never_stops(server, model_of, name, user):
    server.reply = "on and " * 9999
    model, asked = model_of(name), prompt(user)
    worst, reply = model.worst_charge(asked), await model.complete(asked)
    assert reply.stop == "cut_off"
    assert reply.charge.cost_usd == pytest.approx(server.billed_usd)
    assert server.billed_usd <= worst.cost_usd <= 3.1 * server.billed_usd
    assert reply.charge.input_tokens <= worst.input_tokens
    assert reply.charge.output_tokens == worst.output_tokens


@both_protocols
async def test_the_worst_charge_holds_at_a_token_a_byte(server, model_of, monkeypatch, name):
    monkeypatch.setattr("testkit.standins.models.BYTES_PER_TOKEN", 1)
    server.reply = "on and " * 999
    model, asked = model_of(name), prompt("潮汐 ﷺ" * 99, system="Find facts. " * 200)
    await model.complete(asked)
    assert server.billed_usd <= model.worst_charge(asked).cost_usd


@both_protocols
async def test_a_refusal_is_a_reply_with_its_charge(server, model_of, name):
    server.reply = Refusal()
    reply = await model_of(name).complete(prompt())
    assert (reply.text, reply.stop) == ("", "refused")
    assert reply.charge.cost_usd == pytest.approx(server.billed_usd)


@both_protocols
async def test_no_usage_is_not_a_charge_of_zero(server, model_of, name):
    server.reply = NoUsage({})
    assert (await model_of(name).complete(prompt())).charge is None
    server.canned = {
        "/completions": completion({"content": "{}"}, prompt_tokens=0, completion_tokens=0),
        "/messages": json_response(
            {"content": [], "usage": {"input_tokens": 0, "output_tokens": 0}}
        ),
    }
    assert (await model_of(name).complete(prompt())).charge is None


@both_protocols
async def test_unstorable_characters_go_neither_in_nor_out(server, model_of, name):
    dirty = [{"type": "text", "text": "a\x00b\ud800c"}]
    model = model_of(name)
    await model.complete(prompt("x\udc00y\x00"))
    assert server.calls[0].user == "xy"
    server.canned = {
        "/completions": completion({"content": dirty}),
        "/messages": json_response({"content": dirty}),
    }
    assert (await model.complete(prompt())).text == "abc"


async def test_a_reply_that_failed_the_schema_is_discarded_but_charged(server, model_of):
    usage = {"input_tokens": 100, "output_tokens": 10}
    content = [{"type": "text", "text": "{}"}]
    body = {"content": content, "stop_reason": "schema_enforcement_failed", "usage": usage}
    server.canned = {"/messages": json_response(body)}
    reply = await model_of(CLAUDE).complete(prompt())
    assert (reply.text, reply.charge.cost_usd) == ("", pytest.approx(0.0003))


@pytest.mark.parametrize("name", [CLAUDE, OPENAI, LOCAL])
async def test_llm_max_tokens_caps_the_request_and_the_reservation(server, model_of, name):
    model = model_of(name, LLM_MAX_TOKENS="64")
    await model.complete(prompt())
    assert server.calls[0].max_tokens == model.worst_charge(prompt()).output_tokens == 64


async def test_fits_counts_the_reply_and_other_scripts(model_of):
    model, text = model_of(LOCAL), "Tides rise twice daily. " * 700
    assert model.fits(prompt(text))
    assert not model.fits(prompt(text, max_tokens=2048))
    assert not model.fits(prompt("潮" * 4000))
    assert model_of(LOCAL, LLM_CONTEXT_TOKENS="32768").fits(prompt(text * 4))


@pytest.mark.parametrize(
    ("name", "rejects", "in_prompt"),
    [
        (CLAUDE, {"effort"}, False),
        (CLAUDE, {"format"}, True),
        (CLAUDE, {"output_config"}, True),
        (OPENAI, {"reasoning_effort"}, False),
        (LOCAL, {"json_schema"}, True),
        (LOCAL, {"response_format", "reasoning_effort"}, True),
    ],
)
async def test_what_a_server_rejects_is_left_out_from_then_on(
    server, model_of, name, rejects, in_prompt
):
    server.rejects = rejects
    model = model_of(name)
    replies = await asyncio.gather(model.complete(prompt()), model.complete(prompt()))
    assert sum(reply.charge.cost_usd for reply in replies) == pytest.approx(server.billed_usd)
    server.requests.clear()
    await model.complete(prompt())
    assert len(server.requests) == 1
    assert [call.step for call in server.calls] == ["Analysis"] * 3
    assert ('"properties"' in server.calls[-1].system) == in_prompt


async def test_openrouter_is_held_to_the_price_and_reports_its_own_cost(server, model_of):
    usage = {"prompt_tokens": 10, "completion_tokens": 5, "total_tokens": 40, "cost": 0.00002}
    server.canned = {"/completions": completion({"content": "{}"}, **usage)}
    reply = await model_of("openrouter:openai/gpt-5-mini").complete(prompt())
    assert (reply.charge.cost_usd, reply.charge.output_tokens) == (0.00002, 30)
    assert server.requests[0].json()["provider"] == {
        "require_parameters": True,
        "max_price": {"prompt": 0.25, "completion": 2},
    }


@both_protocols
async def test_loopback_is_not_sent_through_a_proxy(server, model_of, monkeypatch, name):
    monkeypatch.setenv("HTTP_PROXY", "http://127.0.0.1:9")
    assert (await model_of(name).complete(prompt())).stop == "done"


async def test_bounds_reach_the_model_as_words_or_as_grammar(server, model_of):
    await model_of(CLAUDE).complete(prompt())
    await model_of(LOCAL).complete(prompt())
    hosted, local = (call.schema["properties"] for call in server.calls)
    assert hosted["facts"]["description"] == "(maxItems: 3)"
    assert local["facts"]["maxItems"] == 3
    assert "title" in hosted
    assert hosted["facts"]["items"]["properties"]["confidence"] == {
        "type": "string",
        "enum": ["high", "very_low"],
        "description": "How sure the source is.",
    }


def test_a_dict_field_is_refused_rather_than_always_empty():
    class Open(BaseModel):
        notes: dict[str, str]

    with pytest.raises(TypeError, match="dict"):
        strict_schema(Open.model_json_schema())
