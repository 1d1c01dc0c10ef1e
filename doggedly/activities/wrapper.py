"""What every activity shares: heartbeats, a deadline, the journal, and what is worth a retry."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from datetime import timedelta
from typing import Any, get_type_hints

import structlog
from sqlalchemy import Connection
from temporalio import activity
from temporalio.exceptions import ApplicationError

from doggedly import telemetry
from doggedly.activities.services import Services
from doggedly.binding import bind_models_of, prices_for
from doggedly.core.errors import DoggedlyError, ErrorKind
from doggedly.core.monitors.steps import DeliverRequest, OpenCheckRequest
from doggedly.core.run.steps import (
    OTHER_DATABASE,
    PAGE_SECONDS,
    FetchResult,
    FetchStep,
    Request,
    Result,
    Step,
)
from doggedly.core.status import Problem
from doggedly.core.value import Value
from doggedly.store.billing.spending import load_usage
from doggedly.store.database import OUTAGES
from doggedly.store.runs import bindings, journal, runs

ActivityFunction = Callable[[Services, Any], Awaitable[Result]]

_HEARTBEAT_SECONDS = 1.5
_ATTEMPTS = {ErrorKind.THROTTLED: 8, ErrorKind.UNAVAILABLE: 3, ErrorKind.INTERNAL: 2}
_NOT_TAKEN = (ErrorKind.BUDGET, ErrorKind.TOKENS, ErrorKind.PAUSED)
_LONGEST_RETRY_AFTER = 900

log = structlog.get_logger()

_NOT_HERE = Problem(
    kind=ErrorKind.SETTINGS,
    cause="The worker uses a database that does not have this run.",
    fix="Give the worker the DOGGEDLY_DATABASE_URL that the run started with.",
)


class RetryState(Value):
    """Failures of outside services so far, and the time they took.

    Temporal's own count of attempts would include crashes and outages of our own stores, which are
    no reason to give up. This travels from attempt to attempt in the heartbeat.
    """

    count: int = 0
    seconds: float = 0


def retry_state() -> RetryState:
    details = activity.info().heartbeat_details
    return RetryState.model_validate(details[0]) if details else RetryState()


def gives_up(request: Request, error: DoggedlyError) -> bool:
    """Whether this failure of the current attempt is the last."""
    attempts = _ATTEMPTS.get(error.kind, 1)
    if request.max_attempts and attempts > 1:
        attempts = request.max_attempts
    elif (error.retry_after or 0) > _LONGEST_RETRY_AFTER:
        return True
    return retry_state().count + 1 >= attempts


def as_activity(action: ActivityFunction, services: Services) -> Callable[[Any], Awaitable[Result]]:
    """Makes an activity of `action`, named by the type of its second parameter."""
    request_type = list(get_type_hints(action).values())[1]

    async def run(request: Any) -> Result:
        structlog.contextvars.bind_contextvars(run_id=request.run_id, step=request.summary)
        started, earlier = time.monotonic(), retry_state()
        heartbeat = asyncio.create_task(_beat(earlier))
        try:
            with telemetry.step(_described(request)):
                await _admit(services, request)
                return await _attempt(action, services, request)
        except DoggedlyError as error:
            heartbeat.cancel()
            raise await _failure(services, request, error, time.monotonic() - started) from None
        finally:
            heartbeat.cancel()

    run.__annotations__["request"] = request_type
    return activity.defn(name=request_type.activity)(run)


async def _admit(services: Services, request: Request) -> None:
    """Makes sure that the run is here and bound. One that is elsewhere waits for its worker."""
    if not request.needs_run:
        return
    database, settings, run_id = services.database, services.settings, request.run_id
    is_bound = await database.query(bindings.is_bound, run_id)
    if is_bound is None:
        raise ApplicationError(str(_NOT_HERE.as_error()), _NOT_HERE, type=OTHER_DATABASE)
    if not is_bound and isinstance(request, Step):
        # It was moved, or began before runs were bound. If these settings cannot serve it, the
        # step that needs them says so.
        with suppress(DoggedlyError):
            binding = bind_models_of(settings, await database.query(runs.load_spec, run_id))
            prices = prices_for(settings, binding)
            await database.transact(bindings.save_binding, run_id, binding, prices)


def _described(request: Request) -> telemetry.Attempt:
    info = activity.info()
    waited = (info.started_time - info.current_attempt_scheduled_time).total_seconds()
    # These two come before and after a run, and their `run_id` names none.
    run_id = None if isinstance(request, OpenCheckRequest | DeliverRequest) else request.run_id
    return telemetry.Attempt(request.activity, run_id, info.attempt, max(waited, 0))


async def _beat(details: RetryState) -> None:
    while True:
        await asyncio.sleep(_HEARTBEAT_SECONDS)
        activity.heartbeat(details)


async def _attempt(action: ActivityFunction, services: Services, request: Request) -> Result:
    # A little before Temporal's own timeout, which `RetryState` would not count as a failure.
    seconds = (activity.info().start_to_close_timeout or timedelta(minutes=1)).total_seconds() - 5
    try:
        if isinstance(request, Step):
            await services.database.transact(journal.open_entry, request)
        async with asyncio.timeout(seconds):
            result = await action(services, request)
        if isinstance(request, Step):
            result = await services.database.transact(_record, request, result)
    except (DoggedlyError, *OUTAGES):
        raise
    except TimeoutError:
        raise DoggedlyError(ErrorKind.UNAVAILABLE, f"It took over {seconds:.0f} s.") from None
    except Exception as error:
        log.exception("step crashed")
        raise DoggedlyError(
            ErrorKind.INTERNAL,
            f"Doggedly failed in {request.activity}: {type(error).__name__}: {str(error)[:200]}",
            f"The log in {services.settings.log_folder} has the details.",
        ) from error
    log.info("step done", note=result.note)
    return result


def _record(connection: Connection, step: Step, result: Result) -> Result:
    journal.close_entry(
        connection, step, result.note, reused=isinstance(result, FetchResult) and result.reused
    )
    usage = load_usage(connection, step.run_id)
    return result.model_copy(update={"usage": usage})


async def _failure(
    services: Services, request: Request, error: DoggedlyError, seconds: float
) -> ApplicationError:
    earlier = retry_state()
    delay = error.retry_after or min(2.0**earlier.count, request.longest_backoff)
    now = RetryState(count=earlier.count + 1, seconds=earlier.seconds + seconds + delay)
    final = gives_up(request, error)
    final |= isinstance(request, FetchStep) and now.seconds > PAGE_SECONDS - 2
    log.warning("step failed", kind=error.kind.value, cause=error.cause, final=final)
    if isinstance(request, Step) and error.kind in _NOT_TAKEN:
        await services.database.transact(journal.drop_entry, request)
    elif isinstance(request, Step) and final:
        await services.database.transact(journal.close_entry, request, error.cause, failed=True)
    activity.heartbeat(now)
    return ApplicationError(
        str(error),
        Problem.of(error),
        type=error.kind.value,
        non_retryable=final,
        next_retry_delay=timedelta(seconds=min(delay, _LONGEST_RETRY_AFTER)),
    )
