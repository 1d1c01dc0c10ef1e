"""Keeps the research within its time, and lets the user cut it short."""

import asyncio
from collections.abc import Coroutine
from contextlib import suppress
from typing import Any, TypeVar

from temporalio import workflow

from doggedly.core.report import StopReason
from doggedly.workflows.calls import abandon
from doggedly.workflows.run import Run

T = TypeVar("T")

# Time is counted in ticks, so that an outage or a sleeping laptop costs one tick at most.
TICK_SECONDS = 30


async def until_stopped(run: Run, research: Coroutine[Any, Any, T]) -> T | StopReason:
    """Returns the research's own result, or the reason for which it was cut short."""
    state, controls = run.state, run.controls
    work = asyncio.create_task(research)
    while not work.done():
        if stop_reason := _interruption(run):
            await abandon(work)
            controls.awaiting_approval = False
            return stop_reason
        waiting, started = controls.waiting, workflow.time()
        tick = min(TICK_SECONDS, state.limits.max_seconds - state.seconds + 0.01)

        def changed(was_waiting: bool = waiting) -> bool:
            return work.done() or controls.waiting != was_waiting or bool(_interruption(run))

        with suppress(TimeoutError):
            await workflow.wait_condition(changed, timeout=None if waiting else tick)
        if not waiting:
            state.count_time(min(workflow.time() - started, tick))
    return work.result()


def _interruption(run: Run) -> StopReason | None:
    if run.controls.cancelled:
        return "cancelled"
    if run.controls.finishing:
        return "finish_requested"
    return "max_time" if run.state.seconds >= run.state.limits.max_seconds else None
