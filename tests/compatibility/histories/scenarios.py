"""What each recorded history is of. A scenario returns the id, or the handle, of its workflow.

One runs only to be recorded, so it need not follow later changes in what the product does.
"""

import asyncio

from temporalio.client import WorkflowExecutionStatus

from testkit.pages import ANSWER, QUESTION, write_folder
from testkit.standins import endless
from testkit.standins.models import Fault, ModelServer
from testkit.standins.researcher import Researcher, searching
from testkit.standins.server import Response
from testkit.standins.web import DUCKDUCKGO_PATH, Page
from testkit.steering import paused_itself, planned_run, replace_worker
from tests.compatibility import gauges
from tests.compatibility.anonymity import NEUTRAL_FOLDER
from tests.compatibility.holding import Hold
from tests.workflows.monitor.watching import REVISED, Watch


async def with_a_model(lab):
    return await lab.start(criteria=["Give its output in megawatts"])


async def extractive(lab):
    return await lab.start(model="none")


async def failing_model(lab):
    lab.researcher.always("analyze", Fault(400))
    return await lab.start(depth="quick")


async def steered(lab):
    run_id = await lab.start(review_plan=True)
    await lab.until(run_id, lambda status: status.state == "paused")
    await lab.client.set_budget(run_id, 2)
    await lab.client.redirect(run_id, "Only its output", ban=["spam.example"])
    await lab.until(run_id, lambda status: status.state == "paused")
    await lab.client.resume(run_id)
    await lab.until(run_id, lambda status: status.facts)
    await lab.client.finish(run_id)
    return run_id


async def cancelled(lab):
    run_id = await lab.start(review_plan=True)
    await lab.until(run_id, lambda status: status.state == "paused")
    await lab.client.cancel(run_id)
    return run_id


async def given_more_money(lab):
    run_id = await lab.start(QUESTION, budget=0.005)
    await lab.result(run_id)
    await lab.client.set_budget(run_id, 1)
    return run_id


async def later_check(lab):
    watch = Watch(lab)
    await watch.begin(markdown="changes")
    watch.publish(REVISED)
    return (await watch.check()).id


async def monitor(lab):
    return (await lab.temporal.get_workflow_handle(await later_check(lab)).describe()).parent_id


async def delivery(lab):
    return f"delivery-{await later_check(lab)}"


async def deep_lead(lab):
    """Two rounds of researchers, with a pause in the first."""
    reasoning = gauges.plan_deep_run(lab)
    run_id = await lab.start(endless.QUESTION, depth="deep")
    await reasoning.reached()
    await lab.client.pause(run_id)
    reasoning.release()
    await asyncio.sleep(1)
    await lab.client.resume(run_id)
    await lab.result(run_id)
    return run_id


async def researcher(lab):
    return f"{await deep_lead(lab)}/researcher-1"


async def deep_lead_redirected(lab):
    reasoning = gauges.plan_deep_run(lab)
    run_id = await lab.start(endless.QUESTION, depth="deep")
    await reasoning.reached()
    lab.researcher.always("plan", searching("gauge0005", sub_questions=[gauges.about(5)]))
    await lab.client.redirect(run_id, "Only the fifth is left to do")
    await lab.result(run_id)
    reasoning.release()
    return run_id


async def researcher_called_back(lab):
    return f"{await deep_lead_redirected(lab)}/researcher-1"


async def taking_over(lab):
    """Long directions go with every step, so the history reaches its real limit in few rounds."""
    lab.web.pages = endless.gauge_pages(26)
    endless.keep_searching(lab.researcher)
    planning = Hold(lab, "plan", searching("gauge0001"))
    run_id = await lab.start(endless.QUESTION, max_iterations=26, budget=5)
    await planning.reached()
    await lab.client.set_budget(run_id, 20)
    for number in range(5):
        await lab.client.redirect(run_id, f"Direction {number}: {'go on and on, ' * 560}")
    planning.release()
    await lab.result(run_id)
    return run_id


async def handing_over(lab):
    run_id = await taking_over(lab)
    started = (await lab.history(run_id))[0].workflow_execution_started_event_attributes
    first = lab.temporal.get_workflow_handle(run_id, run_id=started.first_execution_run_id)
    assert (await first.describe()).status == WorkflowExecutionStatus.CONTINUED_AS_NEW
    return first


async def lagging_backend(lab):
    """The first search waits long for it, and the next one briefly."""
    throttled = Response(429, headers={"Retry-After": "600"})
    lab.web.intercept = lambda request: request.path == DUCKDUCKGO_PATH and throttled
    lab.researcher.first("reason", searching("regional taxes"))
    report = await lab.research(search=["tavily", "duckduckgo"], depth="quick")
    assert any("went on without it" in gap for gap in report.gaps)
    return report.id


async def several_writers(lab):
    lab.web.pages = endless.gauge_pages(15)
    queries = [" ".join(f"gauge{n + step:04}" for step in range(3)) for n in range(1, 16, 3)]
    plan = searching(*queries, sub_questions=[gauges.about(1), gauges.about(2)])
    lab.researcher.always("plan", plan)
    report = await lab.research(endless.QUESTION)
    assert len(lab.calls("section")) == 2
    return report.id


async def ban_after_finish(lab):
    reasoning, writing = Hold(lab, "reason"), Hold(lab, "synthesize")
    run_id = await lab.start()
    await reasoning.reached()
    await lab.client.finish(run_id)
    await writing.reached()
    await lab.client.redirect(run_id, ban=["127.0.0.1"])
    writing.release()
    await lab.result(run_id)
    reasoning.release()
    return run_id


async def plan_edited_twice(lab):
    reasoning = Hold(lab, "reason", searching("grey seals"))
    run_id = await lab.start()
    await reasoning.reached()
    await lab.client.pause(run_id)
    reasoning.release()
    await asyncio.sleep(1)
    return await _edit_twice_and_resume(lab, run_id)


async def plan_edited_twice_in_review(lab):
    run_id = await lab.start(review_plan=True)
    await lab.until(run_id, lambda status: status.state == "paused")
    await lab.client.pause(run_id)
    return await _edit_twice_and_resume(lab, run_id)


async def _edit_twice_and_resume(lab, run_id):
    await lab.client.set_plan(run_id, [QUESTION, "How many turbines does the barrage have?"])
    edited = await lab.client.set_plan(run_id, [QUESTION, "What did its construction cost?"])
    assert edited.state == "paused"
    await lab.client.resume(run_id)
    return run_id


async def files_and_web(lab, **options):
    notes = write_folder(NEUTRAL_FOLDER / "notes")
    memo = "The Skerry tidal barrage sells the power that it can produce to Zorblax Robotics.\n"
    (NEUTRAL_FOLDER / "notes" / "memo.md").write_text(memo)
    report = await lab.research(sources=[notes], search=["tavily"], **options)
    assert lab.web.searches and any(source.url.startswith("file:") for source in report.sources)
    return report.id


async def files_and_web_extractive(lab):
    return await files_and_web(lab, model="none")


async def revoked_key(lab):
    lab.researcher.first("reason", Fault(401))
    run_id = await lab.start()
    await lab.until(run_id, lambda status: status.state == "paused" and status.problem)
    await lab.client.resume(run_id)
    return run_id


async def late_ban_applied(lab):
    return await ban_after_finish(lab)


async def pending_plan_replaced(lab):
    return await plan_edited_twice(lab)


async def moved_to_another_provider(lab):
    run_id = await planned_run(lab)
    with ModelServer(Researcher()) as other:
        await replace_worker(lab, lab.variables | other.variables)
        await paused_itself(lab, run_id)
        await lab.client.resume(run_id, move=True)
        await lab.result(run_id)
    return run_id


async def reading_in_rounds(lab):
    """A page too long for one round's money, a second reading, and a query over a sheet."""
    lab.variables["LLM_FAST_MODEL"] = "claude-sonnet-5-6"
    lines = (f"Entry {n} of the log notes that sluice {n} was oiled." for n in range(3000))
    lab.web.pages["/log"] = Page("Skerry tidal barrage power log", "\n".join([ANSWER, *lines]))
    sheet = NEUTRAL_FOLDER / "output.csv"
    sheet.write_text("Year,Output\n2023,500\n2024,520\n")
    query = {"tool": "query_tables", "arguments": '{"sql": "SELECT sum(output) FROM output"}'}
    again = {"source": 1, "question": "Who oiled the sluices?"}
    lab.researcher.first("reason", {"calls": [query], "reread": [again]})
    return await lab.start(sources=[str(sheet)], search=["tavily"], budget=0.4)


SCENARIOS = [
    *(with_a_model, extractive, failing_model, steered, cancelled, given_more_money),
    *(later_check, monitor, delivery),
    *(deep_lead, researcher, deep_lead_redirected, researcher_called_back),
    *(handing_over, taking_over, lagging_backend, several_writers),
    *(ban_after_finish, plan_edited_twice, plan_edited_twice_in_review),
    *(files_and_web, files_and_web_extractive, revoked_key),
    *(late_ban_applied, pending_plan_replaced, moved_to_another_provider),
    reading_in_rounds,
]
