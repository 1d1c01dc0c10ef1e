"""The lead of a deep run hands sub-questions to researchers, which work side by side."""

import asyncio
from contextlib import suppress

from temporalio import workflow
from temporalio.exceptions import ChildWorkflowError, FailureError

from doggedly.core.plan import Batch, SubQuestion
from doggedly.core.run.delegation import (
    ChildControls,
    ChildInput,
    ChildResult,
    child_state,
    merge_child,
    ready_sub_questions,
)
from doggedly.core.run.steps import WORKFLOW_TASK_TIMEOUT
from doggedly.core.spec import OWN_SOURCES
from doggedly.workflows.act import act
from doggedly.workflows.run import Run


def has_work_to_delegate(run: Run) -> bool:
    is_lead = run.spec.goal.depth == "deep" and not run.researcher
    return is_lead and bool(run.backends and ready_sub_questions(run.notebook))


async def delegate(run: Run) -> bool:
    """One round of researchers. They share the run's ledger, sources and facts."""
    lead = run.notebook
    batch, lead.pending = lead.pending, Batch()
    # The lead makes the searches that are no sub-question's, such as that of a file just added.
    own = tuple(s for s in batch.searches if s.backends == (OWN_SOURCES,) and not s.sub_question)
    await act(run, batch.model_copy(update={"searches": own}))
    await run.gate()
    run.status_sink.show("researching", "waiting for researchers")
    recalled = asyncio.Event()
    branches, ready = [], ready_sub_questions(lead)
    handed_out = {item.number for item in ready}
    for item in ready:
        lead.researchers += 1
        child_input = ChildInput(
            spec=run.spec,
            researcher=f"researcher-{lead.researchers}",
            notebook=child_state(lead, item, batch, has_model=bool(run.spec.strong_model)),
            orders=_orders(run, recalled),
        )
        branches.append(asyncio.create_task(_branch(run, item, child_input, recalled)))
    waiting = {item.number for item in lead.brief.plan if item.state == "open"} - handed_out
    lead.pending += Batch(searches=tuple(s for s in batch.searches if s.sub_question in waiting))
    try:
        await workflow.wait_condition(lambda: all(branch.done() for branch in branches))
    finally:
        # A run that is cut short keeps what its researchers had found.
        recalled.set()
        await workflow.wait_condition(lambda: all(branch.done() for branch in branches))
    if problem := next(filter(None, (branch.result().problem for branch in branches)), None):
        run.pause_or_fail(problem, has_worked=lead.search_worked)
    return True


async def _branch(
    run: Run, item: SubQuestion, child_input: ChildInput, recalled: asyncio.Event
) -> ChildResult:
    child = await workflow.start_child_workflow(
        "Researcher",
        child_input,
        id=f"{run.spec.id}/{child_input.researcher}",
        result_type=ChildResult,
        task_timeout=WORKFLOW_TASK_TIMEOUT,
        static_summary=item.text[:60],
    )
    sent = child_input.orders

    def has_news() -> bool:
        return child.done() or _orders(run, recalled) != sent

    while not child.done():
        await workflow.wait_condition(has_news)
        if not child.done():
            sent = _orders(run, recalled)
            with suppress(FailureError):  # it may just have ended
                await child.signal("orders", sent)
    try:
        result: ChildResult = await child
    except ChildWorkflowError as error:
        run.notebook.note_gap(f"The research on “{item.text[:150]}” failed: {error.cause}")
        # What it spent is unknown, so its whole share counts.
        spent = {"tool_calls": child_input.notebook.limits.max_tool_calls, "branch_lost": True}
        result = ChildResult(
            notebook=child_input.notebook.model_copy(update=spent), stop_reason="stalled"
        )
    merge_child(run.notebook, item, result)
    return result


def _orders(run: Run, recalled: asyncio.Event) -> ChildControls:
    return ChildControls(
        paused=run.controls.waiting or not run.status_sink.in_force,
        budget_usd=run.budget_usd,
        wrap_up=recalled.is_set() or bool(run.controls.redirects),
    )
