"""Changing the cap of a live run, and of one that ended at its cap."""

import asyncio
import itertools
import threading

import pytest

from doggedly.core.errors import DoggedlyError
from doggedly.llm.catalog import DEFAULT_STRONG
from testkit.lab import PATIENCE_SECONDS
from testkit.pages import ANSWER, NARROW_QUERIES, PAGES, QUESTION, SECOND_SEARCH
from testkit.standins.researcher import searching, sensible


def held(lab, step):
    """The step's first call is answered once the returned event is set."""
    release = threading.Event()

    def reply(call):
        release.wait(30)
        return sensible(call)

    lab.researcher.first(step, reply)
    return release


async def reached(lab, step):
    async with asyncio.timeout(PATIENCE_SECONDS):
        while not lab.calls(step):
            await asyncio.sleep(0.01)


def four_searches(lab):
    lab.researcher.first("plan", searching(*NARROW_QUERIES))


def assert_nothing_paid_twice(lab):
    requests = [(call.system, call.user) for call in lab.model.calls]
    for paid in (requests, lab.web.searches, lab.web.fetches):
        assert len(paid) == len(set(paid))


async def raised(lab, run_id, usd):
    status = await lab.client.set_budget(run_id, usd)
    assert (status.id, status.budget_usd) == (run_id, usd)
    return await lab.result(run_id)


async def test_a_live_run_goes_past_its_old_cap_once_it_is_raised(lab):
    release = held(lab, "plan")
    run_id = await lab.start(budget=0.005)
    await reached(lab, "plan")
    assert (await lab.client.set_budget(run_id, 1)).budget_usd == 1
    release.set()
    report = await lab.result(run_id)

    assert (report.status, report.version, report.answer) == ("complete", 1, ANSWER)
    assert lab.billed_usd > 0.005


@pytest.mark.parametrize("usd", [0, 0.035])
async def test_a_lowered_cap_binds_the_next_call(lab, usd):
    release = held(lab, "analyze")
    lab.researcher.first("plan", searching(NARROW_QUERIES[0]))
    lab.researcher.first("reason", searching(*NARROW_QUERIES[1:]))
    run_id = await lab.start()
    await reached(lab, "analyze")
    await lab.client.set_budget(run_id, usd)
    release.set()
    report = await lab.result(run_id)

    assert (report.status, report.stop_reason, report.answer) == ("partial", "budget", ANSWER)
    assert bool(report.model) == bool(usd)
    if usd:
        assert lab.billed_usd <= usd
    else:
        assert (len(lab.model.calls), len(lab.web.searches)) == (2, 1)


async def test_a_run_that_ended_at_its_cap_goes_on_twice_and_pays_nothing_again(lab):
    four_searches(lab)
    reports = [await lab.research(budget=0.015)]
    run_id, searches = reports[0].id, [len(lab.web.searches)]
    for usd in (0.025, 1):
        assert lab.billed_usd <= (await lab.client.status(run_id)).budget_usd
        reports.append(await raised(lab, run_id, usd))
        searches.append(len(lab.web.searches))

    assert [(report.version, report.status) for report in reports] == [
        (1, "partial"),
        (2, "partial"),
        (3, "complete"),
    ]
    assert searches == [1, 2, 5]
    assert sorted(lab.web.searches) == sorted([*NARROW_QUERIES, SECOND_SEARCH])
    assert [await lab.client.report(run_id, version) for version in (1, 2, 3)] == reports
    for earlier, later in itertools.pairwise(reports):
        assert later.facts[: len(earlier.facts)] == earlier.facts
    assert reports[-1].usage.cost_usd == pytest.approx(lab.billed_usd, abs=1e-8)
    assert_nothing_paid_twice(lab)


async def test_analyses_that_the_cap_refused_are_taken_up(lab):
    lab.variables["LLM_FAST_MODEL"] = DEFAULT_STRONG
    first = await lab.research(QUESTION.lower(), budget=0.01, max_sources=3, max_iterations=1)
    assert (first.stop_reason, len(first.sources), lab.model.calls) == ("budget", 3, [])
    second = await raised(lab, first.id, 1)

    assert len(lab.calls("analyze")) == 3
    assert (second.status, second.model) == ("complete", DEFAULT_STRONG)
    assert len({fact.quote for fact in second.facts}) == len(second.facts)
    assert_nothing_paid_twice(lab)


async def test_a_refused_search_uses_up_no_tool_call(lab):
    first = await lab.research(budget=0, max_tool_calls=2)
    second = await raised(lab, first.id, 1)

    assert (second.usage.searches, second.usage.fetches, second.answer) == (1, 1, ANSWER)


async def test_raises_too_small_to_buy_anything_do_not_wear_the_run_out(lab):
    first = await lab.research(budget=0, max_iterations=1)
    assert (await raised(lab, first.id, 0.00001)).stop_reason == "budget"
    last = await raised(lab, first.id, 1)

    assert (last.answer, last.usage.iterations) == (ANSWER, 1)


async def test_a_raise_while_the_report_is_written_is_not_lost(lab):
    four_searches(lab)
    release = held(lab, "synthesize")
    lab.researcher.always("analyze", lambda _: {"facts": [{"first": 2, "last": 2, "claim": ""}]})
    run_id = await lab.start(budget=0.015)
    await reached(lab, "synthesize")
    await lab.client.set_budget(run_id, 1)
    release.set()
    report = await lab.result(run_id)

    assert (report.version, report.status, len(report.sources)) == (2, "complete", len(PAGES))
    assert (await lab.client.report(run_id, 1)).stop_reason == "budget"
    assert_nothing_paid_twice(lab)


async def test_only_a_higher_cap_on_a_capped_run_starts_it_again(lab):
    capped, complete = await lab.research(budget=0), await lab.research()

    with pytest.raises(DoggedlyError, match="higher budget"):
        await lab.client.set_budget(capped.id, 0)
    with pytest.raises(DoggedlyError, match="not for want of money"):
        await lab.client.set_budget(complete.id, 2)
