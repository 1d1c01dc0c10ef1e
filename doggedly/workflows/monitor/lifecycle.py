"""The `Monitor` workflow, which a schedule starts for each check, and a notice's `Delivery`."""

import asyncio
from contextlib import suppress
from typing import Any

from temporalio import workflow
from temporalio.common import Priority, SearchAttributeKey
from temporalio.exceptions import (
    ApplicationError,
    CancelledError,
    ChildWorkflowError,
    WorkflowAlreadyStartedError,
)

from doggedly.core.errors import DoggedlyError, ErrorKind
from doggedly.core.monitors.steps import (
    CloseCheckRequest,
    CloseCheckResult,
    DeliverRequest,
    OpenCheckRequest,
    OpenCheckResult,
    PendingDelivery,
)
from doggedly.core.run.start import research_start
from doggedly.core.run.steps import WORKFLOW_TASK_TIMEOUT, Result, StartOptions
from doggedly.core.status import Problem
from doggedly.workflows.calls import call, side_by_side

_DUE_AT = SearchAttributeKey.for_datetime("TemporalScheduledStartTime")


@workflow.defn(name="Monitor")
class MonitorWorkflow:
    @workflow.run
    async def run(self, name: Any = None, *_: Any) -> str:
        info = workflow.info()
        request = OpenCheckRequest(
            run_id=info.workflow_id,
            name=str(name),
            execution=info.first_execution_run_id,
            due_at=info.typed_search_attributes.get(_DUE_AT),
            at=workflow.now(),
        )
        try:
            opened = await call(request, OpenCheckResult)
            if not opened.goal:
                return opened.note
            problem = await _research(opened)
            closed = await call(
                CloseCheckRequest(run_id=opened.check_id, problem=problem), CloseCheckResult
            )
        except DoggedlyError as error:
            raise ApplicationError(str(error), type=error.kind.value, non_retryable=True) from None
        for pending in closed.parcels:
            await _dispatch(pending)
        if problem:
            raise ApplicationError(closed.note, type=problem.kind.value, non_retryable=True)
        return closed.note


@workflow.defn(name="Delivery")
class DeliveryWorkflow:
    """Apart from the check, so that neither a digest nor a dead receiver holds up the next one."""

    @workflow.run
    async def run(self, pending: PendingDelivery) -> None:
        if pending.due_at > workflow.now():
            await workflow.sleep(pending.due_at - workflow.now())

        async def send(number: int) -> None:
            with suppress(DoggedlyError):  # the activity has recorded it
                await call(DeliverRequest(run_id=pending.notice_id, number=number), Result)

        await side_by_side(map(send, pending.targets))


async def _research(check: OpenCheckResult) -> Problem | None:
    assert check.goal
    options = StartOptions(check="baseline" if check.is_baseline else "later")
    start = research_start(check.goal, options)
    try:
        await workflow.execute_child_workflow(
            start.workflow,
            args=start.arguments,
            id=check.check_id,
            priority=Priority(priority_key=start.priority_key),
            task_timeout=start.task_timeout,
            static_summary=start.summary,
        )
    except (ChildWorkflowError, asyncio.CancelledError) as error:
        cause = getattr(error, "cause", None)
        if isinstance(cause, ApplicationError) and cause.details:
            return Problem.model_validate(cause.details[0])
        how = "cancelled" if cause is None or isinstance(cause, CancelledError) else "stopped"
        return Problem(kind=ErrorKind.INTERNAL, cause=f"The check was {how} before its end.")
    return None


async def _dispatch(pending: PendingDelivery) -> None:
    with suppress(WorkflowAlreadyStartedError):
        await workflow.start_child_workflow(
            "Delivery",
            pending,
            id=pending.workflow_id,
            parent_close_policy=workflow.ParentClosePolicy.ABANDON,
            task_timeout=WORKFLOW_TASK_TIMEOUT,
        )
