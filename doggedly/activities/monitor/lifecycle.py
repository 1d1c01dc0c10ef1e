"""The activities around a monitor's check: opening it, closing it, and telling the user."""

from doggedly.activities.services import Services
from doggedly.activities.wrapper import gives_up
from doggedly.core.errors import DoggedlyError
from doggedly.core.monitors.steps import (
    CloseCheckRequest,
    CloseCheckResult,
    DeliverRequest,
    OpenCheckRequest,
    OpenCheckResult,
)
from doggedly.core.run.steps import Result
from doggedly.monitors import checks, notices
from doggedly.monitors.watched import load_check_ref
from doggedly.reports.wording import counted


async def open_check(services: Services, request: OpenCheckRequest) -> OpenCheckResult:
    return await services.database.transact(checks.open_check, request)


async def close_check(services: Services, request: CloseCheckRequest) -> CloseCheckResult:
    database = services.database
    check = await database.transact(checks.close_check, request.run_id, request.problem)
    check_ref = await database.query(load_check_ref, request.run_id)
    changes = counted(len(check.changes), "change")
    outcome = check.problem.as_error() if check.problem else f"{changes}."
    return CloseCheckResult(
        parcels=tuple(await database.query(notices.pending_deliveries, check_ref.monitor)),
        note=f"Check {check.number}: {check.state}. {outcome}",
    )


async def deliver(services: Services, request: DeliverRequest) -> Result:
    database, which = services.database, (request.run_id, request.number)
    unsent = await database.query(notices.load_unsent, *which)
    if unsent is None:
        return Result(note="nothing to send")
    notice, target = unsent
    if target is None:
        await database.transact(notices.note_attempt, *which, "failed", "The target was removed.")
        return Result(note="the target was removed")
    try:
        await services.sender.send(notice, target)
    except DoggedlyError as error:
        state = "failed" if gives_up(request, error) else "retrying"
        await database.transact(notices.note_attempt, *which, state, str(error))
        raise
    await database.transact_with_retry(notices.note_attempt, *which, "sent")
    return Result(note="sent")
