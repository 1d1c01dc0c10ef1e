"""The room that a call gets for thinking, and what happens when that is not enough."""

import hashlib
import json
from contextlib import AsyncExitStack, closing
from dataclasses import replace

import pytest
from sqlalchemy import select, update

from doggedly.core.budget import LEAST_THINKING_TOKENS, THINKING_TOKENS
from doggedly.core.errors import DoggedlyError, ErrorKind
from doggedly.core.goal import Goal
from doggedly.evals.own_ledger import OwnLedger
from doggedly.store.database import Database
from doggedly.store.tables.run_tables import calls
from doggedly.tools.model_client import ModelRequest
from testkit.standins import models as standin
from testkit.standins.models import Fault, Think
from tests.llm.shapes import Analysis, prompt

CLAUDE, OPENAI, LOCAL = "claude-sonnet-5-6", "openai:gpt-5-mini", "openai:llama3"
both_protocols = pytest.mark.parametrize("name", [CLAUDE, OPENAI])

TIDES = {"title": "Tides"}
FOREVER = 10**6
TEMPLATE = (
    "{% block system %}Find facts.{% endblock %}{% block user %}Read: {{ text }}{% endblock %}"
)
REQUEST = ModelRequest(
    "read",
    Analysis,
    lambda characters: {"text": "Tides rise. " * (characters // 12)},
    characters=1200,
    max_tokens=200,
    for_report=True,
)


@pytest.fixture
async def asker(server, tmp_path):
    """Gives a function that asks one model, within one account of a real ledger."""
    async with AsyncExitStack() as stack:

        async def opened(name, budget=5, **variables):
            ledger = OwnLedger(server.settings(**variables), tmp_path / "ledger.db")
            stack.push_async_callback(ledger.aclose)
            goal = Goal(question="Why tides?", budget=budget, prompts={"read.md": TEMPLATE})
            spec = await ledger.open_account("account", goal, name)
            return lambda **changes: ledger.models.ask(spec, replace(REQUEST, **changes))

        yield opened


def script(server, *replies):
    """The next calls get these, and any later one the last."""
    server.answer = lambda _: replies[min(len(server.calls), len(replies)) - 1]


def sent(server):
    return [(call.effort, call.max_tokens) for call in server.calls]


@both_protocols
@pytest.mark.parametrize("effort", ["low", "medium", "high"])
async def test_effort_is_sent_with_room_for_it_and_is_billed(server, model_of, asker, name, effort):
    answer = await (await asker(name))(effort=effort)
    assert (answer.value.title, answer.cut_off) == ("Tides", False)
    assert sent(server) == [(effort, 200 + THINKING_TOKENS[effort])]

    asked = prompt(max_tokens=5000).model_copy(update={"effort": effort})
    charge = (await model_of(name).complete(asked)).charge
    assert charge.output_tokens == standin.THINKING_TOKENS[effort] + 6
    assert charge.cost_usd == pytest.approx(server.billed[-1][1])


@both_protocols
async def test_a_limit_that_thinking_uses_up_gives_no_text(server, model_of, name):
    server.rejects = {"effort", "reasoning_effort"}
    reply = await model_of(name).complete(prompt(max_tokens=900))
    assert (reply.text, reply.stop, reply.charge.output_tokens) == ("", "cut_off", 900)
    assert server.calls[0].effort is None


async def test_a_model_that_does_not_think_gets_room_for_its_text_alone(server, asker):
    await (await asker("claude-haiku-4-5"))(effort="high")
    assert sent(server) == [(None, 200)]


@both_protocols
async def test_a_long_report_has_room_for_both_beyond_the_sdks_own_limit(server, asker, name):
    await (await asker(name))(effort="high", max_tokens=12_000)
    assert sent(server) == [("high", 24_000)]


async def test_llm_max_tokens_binds_and_lowers_an_effort_that_it_has_no_room_for(server, asker):
    await (await asker(CLAUDE, LLM_MAX_TOKENS="1000"))(effort="high")
    assert sent(server) == [("low", 1000)]


@both_protocols
@pytest.mark.parametrize(
    ("effort", "then"), [("low", "low"), ("medium", "low"), ("high", "medium")]
)
async def test_a_reply_cut_off_in_thought_is_asked_again_and_neither_is_paid_twice(
    server, asker, name, effort, then
):
    limit = 200 + THINKING_TOKENS[effort]
    script(server, Think(limit + 500, TIDES))
    for _ in range(2):
        assert (await (await asker(name))(effort=effort)).value.title == "Tides"
    assert sent(server) == [(effort, limit), (then, 2 * limit)]
    assert server.calls[0].user == server.calls[1].user


async def test_a_failure_between_the_two_calls_repeats_only_the_second(server, asker):
    script(server, Think(FOREVER), Fault(500), TIDES)
    ask = await asker(CLAUDE)
    with pytest.raises(DoggedlyError, match="HTTP 500"):
        await ask()
    assert (await ask()).value.title == "Tides"
    assert [call.max_tokens for call, _ in server.billed] == [3200, 6400]


async def test_thinking_that_leaves_only_a_scrap_of_text_counts_as_such(server, asker):
    script(server, Think(3198, TIDES))
    assert (await (await asker(CLAUDE))()).value.title == "Tides"
    assert sent(server) == [("low", 3200), ("low", 6400)]


async def test_a_model_that_never_stops_thinking_is_asked_twice(server, asker):
    script(server, Think(FOREVER))
    with pytest.raises(DoggedlyError, match="6,400 tokens on thinking") as caught:
        await (await asker(CLAUDE))()
    assert (caught.value.kind, len(server.calls)) == (ErrorKind.UNREADABLE, 2)


async def test_where_there_is_no_more_room_it_is_asked_with_less_effort(server, asker):
    script(server, Think(FOREVER), TIDES)
    await (await asker(CLAUDE, LLM_MAX_TOKENS="4000"))(effort="medium")
    assert sent(server) == [("medium", 4000), ("low", 4000)]


@pytest.mark.parametrize(("effort", "rejects"), [("low", ()), ("medium", ["effort"])])
async def test_it_is_never_asked_again_with_the_same(server, asker, effort, rejects):
    server.rejects = set(rejects)
    script(server, Think(FOREVER))
    with pytest.raises(DoggedlyError, match="LLM_MAX_TOKENS"):
        await (await asker(CLAUDE, LLM_MAX_TOKENS="3200"))(effort=effort)
    assert len(server.calls) == 1


async def test_an_unreadable_reply_after_long_thinking_keeps_the_larger_room(server, asker):
    script(server, Think(FOREVER), "Tides, I think.", TIDES)
    assert (await (await asker(CLAUDE))()).value.title == "Tides"
    assert [call.max_tokens for call in server.calls] == [3200, 6400, 6400]


@pytest.mark.parametrize("repeats", [1, 2000], ids=["said to be done", "cut off"])
async def test_in_a_small_window_evidence_gives_way_only_after_an_unclosed_think_tag(
    server, asker, repeats
):
    script(server, "<think>" + 'Perhaps {"title": "Draft"}. ' * repeats, TIDES)
    answer = await (await asker(LOCAL))(characters=12_000, max_tokens=5000, effort="medium")

    first, second = server.calls
    assert (answer.value.title, first.max_tokens, second.max_tokens) == ("Tides", 2048, 4096)
    assert len(second.user) < len(first.user) and answer.characters < 12_000
    for call in server.calls:
        assert len(call.user) / standin.BYTES_PER_TOKEN + call.max_tokens < 8192


async def test_a_reply_cut_off_in_its_text_keeps_its_whole_items_and_says_so(server, asker):
    script(server, {"queries": [f"tide {n}" for n in range(5000)]})
    answer = await (await asker(CLAUDE))()
    assert answer.cut_off and 100 < len(answer.value.queries) < 5000
    assert len(server.calls) == 1


async def test_a_provider_that_refuses_the_limit_gets_less_room_to_think(server, asker):
    too_large = Fault(400, message="max_tokens is too large: the most is 2048.")
    server.answer = lambda call: too_large if call.max_tokens > 2048 else TIDES
    await (await asker(OPENAI))(characters=0)
    assert [call.max_tokens for call in server.calls] == [3200, 200 + LEAST_THINKING_TOKENS]


@pytest.mark.parametrize(
    ("budget", "effort", "limit", "characters"),
    [
        (0.1, "medium", 8000, 1200),
        (0.07, "medium", 5000, 1200),
        (0.05, "low", 3500, 1200),
        (0.035, "low", 2600, 1200),
        (0.025, "low", 1600, 600),
    ],
)
async def test_short_money_takes_spare_room_then_effort_then_evidence(
    server, asker, budget, effort, limit, characters
):
    answer = await (await asker(CLAUDE, budget))(effort="medium", max_tokens=2000)
    assert (sent(server), answer.characters) == ([(effort, limit)], characters)


@pytest.mark.parametrize("budget", [0.02, 0.05, 0.08, 0.11, 0.2])
async def test_the_cap_holds_against_endless_thinking(server, asker, budget):
    script(server, Think(FOREVER))
    with pytest.raises(DoggedlyError) as caught:
        await (await asker(CLAUDE, budget))(effort="medium")
    assert caught.value.kind in (ErrorKind.BUDGET, ErrorKind.UNREADABLE)
    assert 0 < server.billed_usd <= budget
    assert len(set(sent(server))) == len(server.calls)


async def test_replies_that_a_release_stored_are_still_used(server, asker, tmp_path):
    """It keyed a call by its text, and asked again with a note after a reply with no text."""
    script(server, "Tides, I think.", TIDES)
    ask = await asker(CLAUDE)
    await ask(effort="medium")
    texts = [f"{call.system}\n\n{call.user}" for call in server.calls]
    keys = [hashlib.sha256(text.encode()).hexdigest() for text in texts]
    old = json.dumps({"text": "", "stop": "cut_off", "charge": None})
    with closing(Database(f"sqlite:///{tmp_path / 'ledger.db'}")) as database:
        stored = await database.query(lambda c: c.scalars(select(calls.c.key)).all())
        first = update(calls).where(calls.c.key == keys[0]).values(reply=old)
        await database.transact(lambda c: c.execute(first).rowcount)

    assert sorted(stored) == sorted(keys)
    assert ((await ask(effort="medium")).value.title, len(server.calls)) == ("Tides", 2)
