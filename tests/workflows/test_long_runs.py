import asyncio

from doggedly.workflows import loop
from testkit.standins.endless import QUESTION, gauge_pages, keep_searching


async def test_a_long_run_continues_as_new_and_loses_no_signal(lab, monkeypatch):
    monkeypatch.setattr(loop, "LONGEST_HISTORY_BYTES", 1)
    lab.web.pages = gauge_pages(8)
    keep_searching(lab.researcher)
    run_id = await lab.start(QUESTION, max_iterations=8)
    handle = lab.temporal.get_workflow_handle(run_id)
    sent = []
    while (await lab.client.status(run_id)).usage.iterations < 7 and len(sent) < 20:
        sent.append(f"signal{len(sent)}")
        await handle.signal(sent[-1])
        await asyncio.sleep(0.12)
    report = await lab.result(run_id)

    notices = (await lab.client.status(run_id)).notices
    assert [notice.split("'")[1] for notice in notices] == sent
    assert (report.usage.iterations, len(report.facts)) == (8, 8)
    assert len(lab.calls("plan")) == 1
    assert (await lab.history(run_id))[
        0
    ].workflow_execution_started_event_attributes.continued_execution_run_id


async def test_a_pause_and_a_new_budget_outlast_the_execution(lab, monkeypatch):
    monkeypatch.setattr(loop, "LONGEST_HISTORY_BYTES", 1)
    lab.web.pages = gauge_pages(6)
    keep_searching(lab.researcher)
    run_id = await lab.start(QUESTION, max_iterations=6)
    await lab.client.set_budget(run_id, 3)
    await lab.until(run_id, lambda status: status.facts >= 2)
    assert (await lab.client.pause(run_id)).state == "paused"
    await lab.client.resume(run_id)
    await lab.result(run_id)
    assert (await lab.client.status(run_id)).budget_usd == 3
