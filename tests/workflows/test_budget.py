"""The caps hold against the providers' own bill, and a capped run ends in a report."""

import itertools
import json
import time
from collections import Counter

import pytest

from doggedly.llm.catalog import DEFAULT_FAST, DEFAULT_STRONG
from doggedly.store.billing import throttles
from doggedly.worker import running_worker
from testkit.pages import ANSWER, NARROW_QUERIES, QUESTION
from testkit.standins.models import BYTES_PER_TOKEN, CLAUDE_RATES, Drop, Fault, Hang, NoUsage
from testkit.standins.researcher import searching, sensible
from testkit.standins.web import TAVILY_PATH, USD_PER_SEARCH, Page, tavily_error


def longest(call):
    """A reply that is billed for all the output that the call allows."""
    return json.dumps(sensible(call)).ljust(call.text_tokens * BYTES_PER_TOKEN)


def keep_searching(lab):
    """Each round finds a page of its own."""
    lab.web.pages |= {
        f"/{n}": Page(f"topic{n}", f"{ANSWER} So says survey {n}.") for n in range(20)
    }
    topics = itertools.count()
    for step in ("plan", "reason", "reflect"):
        lab.researcher.always(step, lambda _: searching(f"topic{next(topics)}"))


def dear_analyses(lab):
    """Four at once, each of which can cost several cents. Only they cost anything to speak of."""
    lab.variables |= {"LLM_MODEL": DEFAULT_FAST, "LLM_FAST_MODEL": DEFAULT_STRONG}
    del lab.variables["TAVILY_API_KEY"]
    lab.researcher.first("plan", searching(*NARROW_QUERIES))
    return {"search": ["tavily"]}


@pytest.mark.parametrize(
    ("reply", "timeout"),
    [
        (lambda call: Hang(0.1, longest(call)), 30),
        (lambda call: Hang(30, longest(call)), 1),
        (lambda call: Drop(longest(call)), 30),
        (lambda call: NoUsage(longest(call)), 30),
    ],
    ids=["parallel", "timeout", "dropped", "no usage"],
)
async def test_the_bill_stays_within_the_cap(lab, reply, timeout):
    lab.variables["LLM_TIMEOUT"] = str(timeout)
    options = dear_analyses(lab)
    lab.researcher.always("analyze", reply)
    report = await lab.research(budget=0.06, **options)

    assert (report.status, report.stop_reason) == ("partial", "budget")
    assert len(lab.web.fetches) == 4
    assert 0.03 < lab.billed_usd <= report.usage.cost_usd + 1e-8 <= 0.06


async def test_calls_that_do_not_fit_together_wait_and_ask_for_no_less(lab):
    options = dear_analyses(lab)
    lab.researcher.always("analyze", lambda call: Hang(0.1, sensible(call)))
    await lab.research(budget=5, no_memory=True, **options)
    lab.researcher.first("plan", searching(*NARROW_QUERIES))
    report = await lab.research(budget=0.13, no_memory=True, **options)

    assert report.status == "complete"
    limits = [call.max_tokens for call in lab.calls("analyze")]
    assert limits == [limits[0]] * 8
    # All four could not have been reserved at once.
    assert 4 * limits[0] * CLAUDE_RATES[DEFAULT_STRONG][1] / 1e6 > 0.13


async def test_a_reply_without_usage_costs_its_reservation(lab):
    lab.researcher.first("plan", lambda call: NoUsage(sensible(call)))
    report = await lab.research()

    line = (await lab.client.status(report.id)).spend[0]
    assert (line.step, line.output_tokens) == ("plan", lab.calls("plan")[0].max_tokens)
    assert report.usage.cost_usd > lab.billed_usd


async def test_a_search_whose_reply_is_lost_counts_each_time(lab):
    def bill_and_drop(request):
        if request.path == TAVILY_PATH:
            raise ConnectionError

    lab.web.intercept = bill_and_drop
    report = await lab.research(budget=0.01, model="none")

    assert len(lab.web.searches) == 1
    assert (report.status, report.usage.cost_usd) == ("partial", USD_PER_SEARCH)


async def test_tokens_are_capped_and_some_are_kept_for_the_writer(lab):
    keep_searching(lab)
    lab.researcher.always("analyze", longest)
    report = await lab.research(max_tokens=28_000)

    assert (report.status, report.stop_reason) == ("partial", "max_tokens")
    assert report.model
    assert sum(lab.model.billed_tokens) <= 28_000


# A search costs $0.008 and is made whole or not at all, so it must be under a fifth of the cap.
@pytest.mark.parametrize("budget", [0.045, 0.06])
async def test_a_capped_run_uses_most_of_its_cap_and_a_model_writes_it_up(lab, budget):
    keep_searching(lab)
    report = await lab.research(budget=budget)

    assert (report.status, report.stop_reason) == ("partial", "budget")
    assert report.model and ANSWER in report.answer
    assert 0.8 * budget <= lab.billed_usd <= budget


async def test_enough_is_held_back_for_a_dear_writer(lab):
    lab.variables["LLM_FAST_MODEL"] = DEFAULT_STRONG
    keep_searching(lab)
    lab.researcher.always("analyze", longest)
    report = await lab.research(budget=0.11)

    assert (report.stop_reason, report.model) == ("budget", DEFAULT_STRONG)


async def test_the_report_is_extractive_when_no_writer_can_be_paid(lab):
    lab.variables["LLM_FAST_MODEL"] = DEFAULT_STRONG
    # With no name in the question, the rules plan a single search.
    report = await lab.research(QUESTION.lower(), budget=0.01)

    assert (report.status, report.stop_reason, report.model) == ("partial", "budget", None)
    assert ANSWER in report.answer
    assert any("Rules stood in" in gap and "budget" in gap for gap in report.gaps)
    assert (lab.model.calls, lab.billed_usd) == ([], USD_PER_SEARCH)


async def test_status_has_the_bill_by_step_and_model(lab):
    report = await lab.research()
    spend = (await lab.client.status(report.id)).spend

    bill = Counter({("search", "tavily"): lab.web.billed_usd})
    counts = Counter({("search", "tavily"): len(lab.web.searches)})
    for step in ("plan", "analyze", "reason", "reflect", "synthesize", "check"):
        for call, usd in lab.model.billed:
            if call in lab.calls(step):
                bill[step, call.model] += usd
                counts[step, call.model] += 1
    assert {(line.step, line.model): line.cost_usd for line in spend} == pytest.approx(bill)
    assert {(line.step, line.model): line.calls for line in spend} == counts
    assert {model for _, model in bill} == {DEFAULT_STRONG, DEFAULT_FAST, "tavily"}


async def test_the_users_own_prices_are_charged(lab, tmp_path):
    (tmp_path / "prices.toml").write_text("[search]\ntavily = 0.25\n")
    lab.variables["DOGGEDLY_PRICES"] = str(tmp_path / "prices.toml")
    report = await lab.research(model="none")

    assert report.usage.cost_usd == 0.25 * len(lab.web.searches) > 0


async def test_a_loopback_model_needs_no_money(lab):
    lab.variables |= lab.model.openai_variables
    report = await lab.research(budget=0, model="openai:llama3", search=["duckduckgo"])

    assert (report.status, report.model, report.usage.cost_usd) == ("complete", "openai:llama3", 0)


@pytest.mark.parametrize("provider", ["anthropic", "tavily"])
async def test_retry_after_given_to_one_worker_holds_back_another(lab, provider):
    arrivals = []

    def throttle_once(refusal, otherwise):
        arrivals.append(time.monotonic())
        return refusal if len(arrivals) == 1 else otherwise

    if provider == "anthropic":
        lab.researcher.always("plan", lambda call: throttle_once(Fault(429, 2), sensible(call)))
    else:
        busy = tavily_error(429, "Too many requests.", {"Retry-After": "2"})
        lab.web.intercept = lambda request: (
            throttle_once(busy, None) if request.path == TAVILY_PATH else None
        )
    first = await lab.start()
    while not await lab.database.query(throttles.seconds_to_wait, provider):
        assert len(arrivals) < 2
    await lab.stop_worker()
    async with running_worker(lab.settings, lab.temporal):
        second = await lab.client.start(QUESTION)
        reports = [await lab.result(run_id) for run_id in (second.id, first)]

    assert [report.status for report in reports] == ["complete"] * 2
    # Each run also searches for a second source.
    assert len(arrivals) == (5 if provider == "tavily" else 3)
    assert arrivals[1] >= arrivals[0] + 2
