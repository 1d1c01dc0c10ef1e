"""How a workflow calls an activity: its timeouts, its retry policy, and its failure as an error."""

import asyncio
from collections.abc import Coroutine, Iterable
from datetime import timedelta
from typing import Any, TypeVar

from temporalio import workflow
from temporalio.common import RetryPolicy
from temporalio.exceptions import ActivityError, ApplicationError, CancelledError

from doggedly.core.errors import DoggedlyError, ErrorKind
from doggedly.core.run.steps import OTHER_DATABASE, STEP_SECONDS, Request, Result
from doggedly.core.status import Problem
from doggedly.workflows import versions

R = TypeVar("R", bound=Result)
T = TypeVar("T")

HEARTBEAT = timedelta(seconds=8)
# An activity ends its own retries after a few failures of an outside service. This policy is for
# dead workers and outages of our own stores, and sits out about eight hours of the latter.
PATIENT = RetryPolicy(
    initial_interval=timedelta(seconds=0.5),
    maximum_interval=timedelta(seconds=10),
    maximum_attempts=3000,
)


async def call(request: Request, result: type[R], seconds: float = STEP_SECONDS) -> R:
    while True:
        try:
            answer: R = await workflow.execute_activity(
                request.activity,
                request,
                result_type=result,
                start_to_close_timeout=timedelta(seconds=seconds),
                heartbeat_timeout=HEARTBEAT,
                retry_policy=PATIENT,
                summary=request.summary.encode()[:200].decode(errors="ignore"),
            )
        except ActivityError as error:
            cause = error.cause
            if isinstance(cause, CancelledError):
                raise asyncio.CancelledError from None
            versions.raise_if_cancelled()
            if isinstance(cause, ApplicationError) and cause.type == OTHER_DATABASE:
                continue  # the run could not even record a failure, so it waits without end
            if isinstance(cause, ApplicationError) and cause.details:
                raise Problem.model_validate(cause.details[0]).as_error() from None
            raise DoggedlyError(ErrorKind.INTERNAL, f"{request.activity} failed: {cause}") from None
        versions.raise_if_cancelled()
        return answer


async def side_by_side(work: Iterable[Coroutine[Any, Any, T]]) -> list[T]:
    """Like a task group, which cannot be used here: it cancels in an order that varies."""
    tasks = [asyncio.create_task(each) for each in work]
    try:
        return await asyncio.gather(*tasks)
    finally:
        for task in tasks:
            task.cancel()


async def abandon(task: asyncio.Task[object]) -> None:
    task.cancel()
    await workflow.wait_condition(task.done)
