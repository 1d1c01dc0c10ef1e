"""Pause, finish, cancel, review and the limit on time, through the Python API."""

import asyncio
import threading

import pytest

from doggedly.client import steering
from doggedly.core.errors import DoggedlyError, ErrorKind
from testkit.lab import PATIENCE_SECONDS
from testkit.pages import ANSWER, QUESTION, SECOND_SEARCH
from testkit.standins.models import KEY, Fault
from testkit.standins.researcher import searching, sensible
from testkit.standins.web import TAVILY_PATH, tavily_error
from testkit.steering import Hold, at_rest, held_run, paid_requests, under_review


@pytest.mark.parametrize("step", ["plan", "reason"])
async def test_no_paid_request_follows_a_pause_and_the_call_in_flight_is_kept(lab, step):
    run_id, hold = await held_run(lab, step)
    assert (await lab.client.pause(run_id)).state == "paused"
    before = paid_requests(lab)
    hold.release()
    await at_rest(lab, run_id)
    assert paid_requests(lab) == before

    assert (await lab.client.resume(run_id)).state != "paused"
    assert (await lab.result(run_id)).answer == ANSWER
    assert len(lab.calls(step)) == 1


@pytest.mark.parametrize("fault", [Fault(429, retry_after=0.1), Fault(529, retry_after=0.1), "{"])
async def test_a_failed_call_is_not_retried_during_a_pause(lab, fault):
    run_id, hold = await held_run(lab, "plan", then=fault)
    await lab.client.pause(run_id)
    hold.release()
    await at_rest(lab, run_id)
    assert paid_requests(lab) == 1

    await lab.client.resume(run_id)
    report = await lab.result(run_id)
    assert (report.status, len(lab.calls("plan"))) == ("complete", 2)


async def test_a_throttled_search_is_not_retried_during_a_pause(lab):
    reached, paused = threading.Event(), threading.Event()

    def throttle_once(_request):
        lab.web.intercept = None
        reached.set()
        paused.wait(PATIENCE_SECONDS)
        return tavily_error(429, "Slow down.", {"Retry-After": "0.1"})

    lab.web.intercept = throttle_once
    run_id = await lab.start()
    assert await asyncio.to_thread(reached.wait, PATIENCE_SECONDS)
    await lab.client.pause(run_id)
    paused.set()
    await at_rest(lab, run_id)
    assert lab.web.searches == [QUESTION]

    await lab.client.resume(run_id)
    assert (await lab.result(run_id)).usage.searches == 2
    assert lab.web.searches == [QUESTION, QUESTION, SECOND_SEARCH]


async def test_the_limit_on_time_cuts_a_hanging_call_short_but_does_not_count_a_pause(lab):
    lab.researcher.always("plan", lambda call: lab.model.stopping.wait() and sensible(call))
    paused = await lab.start(max_time=2)
    await lab.client.pause(paused)
    # The second run is the clock: when it is out of time, the first would be too.
    report = await lab.research(max_time=2)
    assert report.stop_reason == "max_time"

    assert (await lab.client.resume(paused)).state == "running"
    await lab.client.finish(paused)
    assert (await lab.result(paused)).stop_reason == "finish_requested"


async def test_a_run_that_is_out_of_time_reports_what_it_has(lab):
    Hold(lab, "reason")
    report = await lab.research(max_time="4s")
    assert (report.stop_reason, report.answer) == ("max_time", ANSWER)


@pytest.mark.parametrize("paused", [False, True])
async def test_finish_has_the_model_write_while_a_call_hangs(lab, paused):
    run_id, _ = await held_run(lab, "reason")
    if paused:
        await lab.client.pause(run_id)
    await lab.client.finish(run_id)
    report = await lab.result(run_id)

    assert (report.stop_reason, report.answer) == ("finish_requested", ANSWER)
    assert len(lab.calls("synthesize")) == 1


@pytest.mark.parametrize(
    ("step", "paused"), [("reason", False), ("reason", True), ("synthesize", False)]
)
async def test_cancel_keeps_the_facts_and_pays_for_nothing_more(lab, step, paused):
    run_id, _ = await held_run(lab, step)
    if paused:
        await lab.client.pause(run_id)
    before = paid_requests(lab)
    assert (await lab.client.cancel(run_id)).state == "cancelled"
    report = await lab.result(run_id)

    assert (report.stop_reason, report.answer, report.model) == ("cancelled", ANSWER, None)
    assert paid_requests(lab) == before
    assert (await lab.history(run_id))[-1].HasField("workflow_execution_canceled_event_attributes")


async def test_a_page_whose_analysis_hangs_is_still_quoted(lab):
    lab.researcher.first("plan", searching("lemon cake"))
    run_id, _ = await held_run(lab, "analyze")
    await lab.client.cancel(run_id)
    assert (await lab.result(run_id)).answer == ANSWER


@pytest.mark.parametrize(
    ("action", "state", "reason"),
    [("finish", "finished", "finish_requested"), ("cancel", "cancelled", "cancelled")],
)
async def test_a_run_is_ended_before_any_worker_has_it(lab, monkeypatch, action, state, reason):
    monkeypatch.setattr(steering, "_ACKNOWLEDGE_SECONDS", 0)
    run_id = (await lab.client.start(QUESTION)).id
    assert "when a worker picks" in (await getattr(lab.client, action)(run_id)).notices[-1]
    await lab.start_worker()
    report = await lab.result(run_id)

    assert (report.stop_reason, (await lab.client.status(run_id)).state) == (reason, state)
    assert paid_requests(lab) == 0


async def test_a_plan_waits_for_approval_free_of_charge(lab):
    run_id = await lab.start(review_plan=True)
    status = await lab.until(run_id, under_review)
    await at_rest(lab, run_id)
    assert status.state == "paused" and QUESTION in status.plan[0]
    assert (paid_requests(lab), lab.web.fetches) == (1, [])

    await lab.client.resume(run_id)
    assert (await lab.result(run_id)).answer == ANSWER
    assert len(lab.calls("plan")) == 1


@pytest.mark.parametrize("action", ["finish", "cancel"])
async def test_a_plan_under_review_can_be_turned_down(lab, action):
    run_id = await lab.start(review_plan=True)
    await lab.until(run_id, under_review)
    await getattr(lab.client, action)(run_id)
    assert not (await lab.result(run_id)).facts
    assert paid_requests(lab) == 1


def revoking(lab):
    def answer(call):
        lab.model.key = "another"
        return sensible(call)

    return answer


@pytest.mark.parametrize("last_step", ["plan", "reason"])
async def test_a_revoked_key_pauses_the_run_until_it_works_again(lab, last_step):
    lab.researcher.first(last_step, revoking(lab))
    run_id = await lab.start()
    status = await lab.until(run_id, lambda run: run.state == "paused")
    assert status.problem.kind is ErrorKind.CREDENTIALS
    with pytest.raises(DoggedlyError, match=f"ANTHROPIC_API_KEY.*doggedly resume {run_id}"):
        await lab.client.result(run_id)

    await at_rest(lab, run_id)
    lab.model.key = KEY
    assert (await lab.client.resume(run_id)).problem is None
    report = await lab.result(run_id)
    assert (report.status, report.answer, report.gaps) == ("complete", ANSWER, ())


async def test_a_key_that_has_worked_only_for_the_plan_still_pauses_the_run(lab):
    lab.researcher.first("plan", revoking(lab))
    run_id = await lab.start(review_plan=True)
    await lab.until(run_id, under_review)
    await lab.client.redirect(run_id, "Only the output.")
    assert (await lab.until(run_id, lambda run: run.problem)).state == "paused"


async def test_finish_needs_no_key(lab):
    lab.researcher.first("reason", revoking(lab))
    run_id = await lab.start()
    await lab.until(run_id, lambda run: run.problem)
    await lab.client.finish(run_id)
    report = await lab.result(run_id)
    assert (report.answer, report.model) == (ANSWER, None)


async def test_an_exhausted_search_key_pauses_the_run(lab):
    def exhaust(_call):
        spent = tavily_error(432, "This request exceeds your plan's set usage limit.")
        lab.web.intercept = lambda request: request.path == TAVILY_PATH and spent
        return searching("regional taxes")

    lab.researcher.first("reason", exhaust)
    run_id = await lab.start()
    status = await lab.until(run_id, lambda run: run.problem)
    assert status.state == "paused" and "tavily" in status.problem.cause.lower()

    lab.web.intercept = None
    await lab.client.resume(run_id)
    assert (await lab.result(run_id)).status == "complete"
    assert "/cost" in lab.web.fetches


async def terminated_run(lab):
    run_id = (await lab.client.start(QUESTION)).id
    await lab.temporal.get_workflow_handle(run_id).terminate()
    return run_id


async def test_a_terminated_workflow_shows_as_failed(lab):
    assert (await lab.client.status(await terminated_run(lab))).state == "failed"
    with pytest.raises(DoggedlyError, match="terminated"):
        await lab.client.result(await terminated_run(lab))
    await terminated_run(lab)
    assert [run.state for run in await lab.client.runs()] == ["failed"] * 3


@pytest.mark.parametrize("action", ["pause", "cancel"])
async def test_a_terminated_workflow_cannot_be_steered(lab, action):
    with pytest.raises(DoggedlyError, match=r"already ended \(failed\)"):
        await getattr(lab.client, action)(await terminated_run(lab))


async def test_finish_is_not_lost_when_it_arrives_together_with_a_steps_result(lab):
    planned = threading.Event()
    lab.researcher.first("plan", lambda call: planned.wait(30) and sensible(call))
    run_id = await lab.start()
    while not lab.calls("plan"):
        await asyncio.sleep(0.05)
    # A stopping worker ends its step, and leaves the result for the next one to take up.
    stopping = asyncio.create_task(lab.stop_worker())
    await asyncio.sleep(1)
    await lab.temporal.get_workflow_handle(run_id).signal("finish")
    planned.set()
    await stopping
    await lab.start_worker()

    assert (await lab.result(run_id)).stop_reason == "finish_requested"
    assert not lab.web.searches
