"""Brings a lab's run to the moment at which a test wants to steer it."""

import asyncio
import threading

from doggedly.core.errors import ErrorKind
from doggedly.core.status import AWAITING_APPROVAL
from testkit.lab import PATIENCE_SECONDS
from testkit.standins.researcher import sensible


class Hold:
    """Keeps the next call of a step at the provider until it is released, or the test ends."""

    def __init__(self, lab, step, then=sensible):
        self._reached, self._released = threading.Event(), threading.Event()
        self._ending, self._then = lab.model.stopping, then
        lab.researcher.first(step, self._answer)

    async def reached(self):
        assert await asyncio.to_thread(self._reached.wait, PATIENCE_SECONDS)

    def release(self):
        self._released.set()

    def _answer(self, call):
        self._reached.set()
        while not (self._released.wait(0.01) or self._ending.is_set()):
            pass
        return self._then(call) if callable(self._then) else self._then


async def held_run(lab, step, then=sensible, **options):
    hold = Hold(lab, step, then)
    run_id = await lab.start(**options)
    await hold.reached()
    return run_id, hold


async def at_rest(lab, run_id):
    """Returns once Temporal has nothing left to run or to retry for the run."""
    handle = lab.temporal.get_workflow_handle(run_id)
    async with asyncio.timeout(PATIENCE_SECONDS):
        while True:
            found = (await handle.describe()).raw_description
            if not (found.pending_activities or found.HasField("pending_workflow_task")):
                return
            await asyncio.sleep(0.02)


def paid_requests(lab):
    return len(lab.model.requests) + len(lab.web.searches)


def under_review(status):
    return status.phase == AWAITING_APPROVAL


async def replace_worker(lab, variables):
    await lab.stop_worker()
    lab.variables = variables
    await lab.start_worker()


async def planned_run(lab, **options):
    run_id = await lab.start(review_plan=True, **options)
    await lab.until(run_id, under_review)
    await at_rest(lab, run_id)
    return run_id


async def paused_itself(lab, run_id):
    await lab.client.resume(run_id)
    status = await lab.until(run_id, lambda run: run.problem)
    await at_rest(lab, run_id)
    assert (status.state, status.problem.kind) == ("paused", ErrorKind.SETTINGS)
    return status.problem
