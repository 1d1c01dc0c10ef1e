import asyncio
import threading

import pytest

from doggedly import worker
from testkit.standins.researcher import sensible


async def test_a_stopping_worker_stores_a_reply_that_outlasts_its_step(lab, monkeypatch):
    monkeypatch.setattr(worker, "_STEP_DRAIN_SECONDS", 0)
    asked, may_answer = threading.Event(), threading.Event()

    def slowly(call):
        asked.set()
        may_answer.wait(30)
        return sensible(call)

    lab.researcher.first("plan", slowly)
    run_id = await lab.start(depth="quick")
    assert await asyncio.to_thread(asked.wait, 30)

    stopping = asyncio.create_task(lab.stop_worker())
    ended_early, _ = await asyncio.wait([stopping], timeout=1.5)
    may_answer.set()
    await stopping
    await lab.start_worker()
    report = await lab.result(run_id)

    assert not ended_early
    assert len(lab.calls("plan")) == 1
    assert report.usage.cost_usd == pytest.approx(lab.billed_usd)
