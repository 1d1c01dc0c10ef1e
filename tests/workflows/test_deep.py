import asyncio
import re
import threading

import pytest

from testkit.standins.endless import gauge_pages
from testkit.standins.models import Fault
from testkit.standins.researcher import facts_in, searching

QUESTION = "What does each tide gauge record?"


def about(*numbers, **fields):
    return [{"text": f"What does gauge{n:04} record?", **fields} for n in numbers]


def on_own_gauge(call):
    """A researcher searches for its gauge, and is done once it has that gauge's fact."""
    focus = re.search(r"sub-question alone: What does (gauge\d+)", call.user)
    if focus is None:
        return {"done": True}
    ids = [id for id, claim in facts_in(call).items() if focus[1] in claim]
    if not ids:
        return searching(focus[1])
    number = int(re.search(rf"^(\d+)\. What does {focus[1]}", call.user, re.MULTILINE)[1])
    answered = {"sub_question": number, "answer": f"range of {focus[1]}", "fact_ids": ids}
    return {"answered": [answered], "done": True}


@pytest.fixture
def deep(lab):
    lab.web.pages = gauge_pages(4)
    plan = searching("gauge0001", "gauge0002", sub_questions=about(1, 2))
    lab.researcher.always("plan", plan)
    lab.researcher.always("reason", on_own_gauge)
    return lab


def hold_reasoning(lab):
    """Returns a barrier that both researchers reach in their reason step, and a release."""
    arrived, release = threading.Barrier(3), threading.Event()

    def held(call):
        arrived.wait(30)
        release.wait(30)
        return searching("gauge0003" if "alone: What does gauge0001" in call.user else "gauge0004")

    lab.researcher.first("reason", held, held)
    return arrived, release


def gauges_in(report):
    return sorted(re.search(r"gauge\d+", fact.quote)[0] for fact in report.facts)


async def test_researchers_work_side_by_side_on_one_ledger(deep):
    arrived, release = hold_reasoning(deep)
    release.set()
    run_id = await deep.start(QUESTION, depth="deep")
    await asyncio.to_thread(arrived.wait, 30)
    report = await deep.result(run_id)

    assert report.status == "complete"
    assert gauges_in(report) == ["gauge0001", "gauge0002", "gauge0003", "gauge0004"]
    assert report.usage.cost_usd == pytest.approx(deep.billed_usd)
    history = await deep.history(run_id)
    assert (
        sum(e.HasField("child_workflow_execution_completed_event_attributes") for e in history) == 2
    )


async def test_a_later_branch_sees_the_answer_that_it_waited_for(deep):
    plan = searching("gauge0001", sub_questions=[*about(1), *about(3, after=1), *about(9)])
    deep.researcher.always("plan", plan)
    report = await deep.research(QUESTION, depth="deep")

    later = next(call for call in deep.calls("reason") if "alone: What does gauge0003" in call.user)
    assert "[answered] range of gauge0001" in later.user
    states = [
        re.search(r"\[(\w+)\]", item)[1] for item in (await deep.client.status(report.id)).plan
    ]
    assert states == ["answered", "answered", "pruned"]


async def test_a_researcher_that_fails_costs_only_its_branch(deep):
    arrived, release = hold_reasoning(deep)
    run_id = await deep.start(QUESTION, depth="deep")
    await asyncio.to_thread(arrived.wait, 30)
    await deep.temporal.get_workflow_handle(f"{run_id}/researcher-2").terminate()
    release.set()
    report = await deep.result(run_id)

    assert report.status == "partial"
    assert {"gauge0001", "gauge0003"} <= set(gauges_in(report))
    assert any("gauge0002" in gap and "failed" in gap for gap in report.gaps)


async def test_researchers_obey_a_pause(deep):
    arrived, release = hold_reasoning(deep)
    run_id = await deep.start(QUESTION, depth="deep")
    await asyncio.to_thread(arrived.wait, 30)
    await deep.client.pause(run_id)
    release.set()
    await asyncio.sleep(1)
    assert len(deep.web.searches) == 2
    await deep.client.resume(run_id)
    assert len(gauges_in(await deep.result(run_id))) == 4


async def test_a_redirect_calls_them_back_and_keeps_their_facts(deep):
    arrived, release = hold_reasoning(deep)
    run_id = await deep.start(QUESTION, depth="deep")
    await asyncio.to_thread(arrived.wait, 30)
    deep.researcher.always("plan", searching("gauge0004", sub_questions=about(4)))
    await deep.client.redirect(run_id, "Only the fourth is left to do")
    report = await deep.result(run_id)
    release.set()
    assert {"gauge0001", "gauge0002", "gauge0004"} <= set(gauges_in(report))
    assert "gauge0003" not in deep.web.searches


async def test_a_cancelled_run_keeps_what_they_had_found(deep):
    arrived, release = hold_reasoning(deep)
    run_id = await deep.start(QUESTION, depth="deep")
    await asyncio.to_thread(arrived.wait, 30)
    assert (await deep.client.cancel(run_id)).state == "cancelled"
    release.set()
    assert gauges_in(await deep.result(run_id)) == ["gauge0001", "gauge0002"]


async def test_a_key_that_dies_under_a_researcher_pauses_the_whole_run(deep):
    deep.researcher.first("reason", Fault(401))
    run_id = await deep.start(QUESTION, depth="deep")
    paused = await deep.until(run_id, lambda status: status.state == "paused")
    assert "ANTHROPIC_API_KEY" in str(paused.problem.as_error())
    await deep.client.resume(run_id)
    assert (await deep.result(run_id)).status == "complete"


async def test_they_share_one_cap(deep):
    deep.researcher.always("plan", searching(sub_questions=about(1, 2, 3, 4)))
    report = await deep.research(QUESTION, depth="deep", budget=0.04)
    assert (report.status, report.stop_reason) == ("partial", "budget")
    assert deep.billed_usd <= 0.04


async def test_deep_works_without_a_model(deep):
    criteria = ["The range at gauge0002", "The range at gauge0004"]
    report = await deep.research(QUESTION, depth="deep", model="none", criteria=criteria)
    assert report.status == "complete"
    assert len(report.sources) == len({source.url for source in report.sources})


async def test_a_branch_whose_searches_bring_nothing_is_pruned(lab):
    lab.web.pages = gauge_pages(1)
    queries = [("gauge0001", 1), ("alpha", 2), ("bravo", 2), ("charlie", 2)]
    searches = [{"query": query, "sub_question": number} for query, number in queries]
    lab.researcher.always("plan", {"sub_questions": about(1, 9), "searches": searches})
    await lab.research(QUESTION)
    assert "2. What does gauge0009 record? [pruned]" in lab.calls("reason")[0].user
    assert "gauge0001 record? [pruned]" not in lab.calls("reason")[0].user


async def test_pages_that_were_being_fetched_survive_a_redirect(deep):
    fetching, release = threading.Event(), threading.Event()

    def hold(request):
        if request.path.startswith("/gauge"):
            fetching.set()
            release.wait(30)

    deep.web.intercept = hold
    run_id = await deep.start(QUESTION, depth="deep", model="none")
    await asyncio.to_thread(fetching.wait, 30)
    await deep.client.redirect(run_id, "Also the volunteers")
    await deep.until(run_id, lambda status: len(status.plan) > 1)
    release.set()
    assert len((await deep.result(run_id)).sources) == 4


async def test_a_page_that_two_researchers_find_is_analysed_once(deep):
    searches = [
        {"query": f"gauge0001 {w}", "sub_question": n} for n, w in enumerate(["ebb", "flow"], 1)
    ]
    deep.researcher.always("plan", {"sub_questions": about(1, 2), "searches": searches})
    await deep.research(QUESTION, depth="deep")
    assert sum("Title: Gauge gauge0001" in call.user for call in deep.calls("analyze")) == 1


async def test_more_money_makes_the_searches_that_the_cap_refused(deep):
    gauges = [f"gauge{n:04}" for n in (1, 2, 3, 4)]
    deep.researcher.always("plan", searching(*gauges, sub_questions=about(1, 2, 3, 4)))
    deep.researcher.always("reason", {"done": True})
    capped = await deep.research(QUESTION, depth="deep", budget=0.02)
    assert len(deep.web.searches) < 4
    await deep.client.set_budget(capped.id, 1)
    assert gauges_in(await deep.result(capped.id)) == gauges
