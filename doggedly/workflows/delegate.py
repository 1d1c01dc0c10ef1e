"""A deep run hands sub-questions to researchers, which work side by side."""

import asyncio
from contextlib import suppress

from temporalio import workflow
from temporalio.exceptions import ChildWorkflowError, FailureError

from doggedly.core.plan import Batch, SubQuestion
from doggedly.core.run.allowance import allot
from doggedly.core.run.delegation import (
    ChildControls,
    ChildInput,
    ChildResult,
    child_state,
    ready_sub_questions,
)
from doggedly.core.run.steps import WORKFLOW_TASK_TIMEOUT
from doggedly.core.spec import OWN_SOURCES
from doggedly.workflows.act import act
from doggedly.workflows.run import Run


def has_work_to_delegate(run: Run) -> bool:
    is_parent = run.spec.goal.depth == "deep" and not run.is_researcher
    return is_parent and bool(run.backends and ready_sub_questions(run.state))


async def delegate(run: Run) -> bool:
    """Runs one round of researchers. They share the run's ledger, sources and facts."""
    parent = run.state
    batch = parent.take_pending()
    # The parent makes the searches that are no sub-question's, such as that of a file just added.
    own = tuple(s for s in batch.searches if s.backends == (OWN_SOURCES,) and not s.sub_question)
    await act(run, batch.model_copy(update={"searches": own}))
    await run.wait_until_running()
    run.status.show("researching", "waiting for researchers")
    wrap_up = asyncio.Event()
    children, ready = [], ready_sub_questions(parent)
    allowance = allot(parent, run.spec, run.controls)
    handed_out = {item.number for item in ready}
    for item in ready:
        child_input = ChildInput(
            spec=run.spec,
            researcher=parent.new_researcher(),
            notebook=child_state(
                parent, item, batch, allowance, has_model=bool(run.spec.strong_model)
            ),
            orders=_child_controls(run, wrap_up),
        )
        children.append(asyncio.create_task(_run_child(run, item, child_input, wrap_up)))
    waiting = {item.number for item in parent.brief.plan if item.state == "open"} - handed_out
    parent.add_pending(
        Batch(searches=tuple(s for s in batch.searches if s.sub_question in waiting))
    )
    try:
        await workflow.wait_condition(lambda: all(task.done() for task in children))
    finally:
        # A run that is cut short keeps what its researchers had found.
        wrap_up.set()
        await workflow.wait_condition(lambda: all(task.done() for task in children))
    if problem := next(filter(None, (task.result().problem for task in children)), None):
        run.pause_or_fail(problem, has_worked=parent.search_worked)
    return True


async def _run_child(
    run: Run, item: SubQuestion, child_input: ChildInput, wrap_up: asyncio.Event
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
        return child.done() or _child_controls(run, wrap_up) != sent

    while not child.done():
        await workflow.wait_condition(has_news)
        if not child.done():
            sent = _child_controls(run, wrap_up)
            with suppress(FailureError):  # it may just have ended
                await child.signal("orders", sent)
    try:
        result: ChildResult = await child
    except ChildWorkflowError as error:
        run.state.note_gap(f"The research on “{item.text[:150]}” failed: {error.cause}")
        # What it spent is unknown, so its whole share counts.
        spent = {"tool_calls": child_input.notebook.limits.max_tool_calls, "branch_lost": True}
        result = ChildResult(
            notebook=child_input.notebook.model_copy(update=spent), stop_reason="stalled"
        )
    run.state.merge_child(result.notebook, item, result.stop_reason)
    return result


def _child_controls(run: Run, wrap_up: asyncio.Event) -> ChildControls:
    return ChildControls(
        paused=run.controls.waiting or not run.status.in_force,
        budget_usd=run.budget_usd,
        wrap_up=wrap_up.is_set() or bool(run.controls.redirects),
    )
