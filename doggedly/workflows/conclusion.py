"""Keeps the research within its time, lets the user cut it short, and has the report written."""

import asyncio
from contextlib import suppress

from temporalio import workflow

from doggedly.core.report import StopReason
from doggedly.core.steps import SynthesizeStep, Written
from doggedly.workflows.acting import analyse
from doggedly.workflows.calls import abandon, side_by_side
from doggedly.workflows.loop import research
from doggedly.workflows.run import Run

# Time is counted in ticks, so that an outage or a sleeping laptop costs one tick at most.
TICK_SECONDS = 30


async def research_until_stopped(run: Run) -> StopReason | None:
    notebook, controls = run.notebook, run.controls
    work = asyncio.create_task(research(run))
    while not work.done():
        if stop_reason := _interruption(run):
            await abandon(work)
            controls.awaiting_approval = False
            return stop_reason
        waiting, started = controls.waiting, workflow.time()
        tick = min(TICK_SECONDS, notebook.limits.max_seconds - notebook.seconds + 0.01)

        def changed(was_waiting: bool = waiting) -> bool:
            return work.done() or controls.waiting != was_waiting or bool(_interruption(run))

        with suppress(TimeoutError):
            await workflow.wait_condition(changed, timeout=None if waiting else tick)
        notebook.seconds += 0 if waiting else min(workflow.time() - started, tick)
    return work.result()


async def write_report(run: Run, stop_reason: StopReason) -> Written:
    """A cancelled run pays for nothing more: its report is made of quotes."""
    notebook = run.notebook
    await side_by_side(analyse(run, source, use_model=False) for source in notebook.unanalysed[:])
    if not run.controls.cancelled:
        writing = asyncio.create_task(run.think(_step(run, stop_reason), Written, insist=True))
        await workflow.wait_condition(lambda: writing.done() or run.controls.cancelled)
        if writing.done():
            return writing.result()
        await abandon(writing)
    return await run.do(_step(run, "cancelled").model_copy(update={"use_model": False}), Written)


def _step(run: Run, stop_reason: StopReason) -> SynthesizeStep:
    notebook = run.notebook
    # A ban holds even if the run ends before it could replan.
    notebook.ban(run.controls.waiting_bans)
    return SynthesizeStep(
        run_id=run.spec.id,
        iteration=notebook.iteration,
        brief=notebook.brief,
        version=notebook.version,
        stop_reason=stop_reason,
        gaps=tuple(notebook.gaps),
        branch_lost=notebook.evidence_was_lost,
    )


def _interruption(run: Run) -> StopReason | None:
    if run.controls.cancelled:
        return "cancelled"
    if run.controls.finishing:
        return "finish_requested"
    return "max_time" if run.notebook.seconds >= run.notebook.limits.max_seconds else None
