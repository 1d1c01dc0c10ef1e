"""The activities around a monitor's check: opening it, closing it, and telling the user."""

from doggedly.activities.services import Services
from doggedly.activities.wrapper import gives_up
from doggedly.core.errors import DoggedlyError
from doggedly.core.monitors.steps import CheckClosed, CheckOpened, CloseCheck, Deliver, OpenCheck
from doggedly.core.run.steps import Result
from doggedly.monitors import checks, notices
from doggedly.monitors.watched import place_of
from doggedly.reports.wording import counted


async def open_check(services: Services, request: OpenCheck) -> CheckOpened:
    return await services.database.change(checks.open_check, request)


async def close_check(services: Services, request: CloseCheck) -> CheckClosed:
    database = services.database
    check = await database.change(checks.close_check, request.run_id, request.problem)
    place = await database.ask(place_of, request.run_id)
    changes = counted(len(check.changes), "change")
    outcome = check.problem.as_error() if check.problem else f"{changes}."
    return CheckClosed(
        parcels=tuple(await database.ask(notices.unsent_parcels, place.monitor)),
        note=f"Check {check.number}: {check.state}. {outcome}",
    )


async def deliver(services: Services, request: Deliver) -> Result:
    database, which = services.database, (request.run_id, request.number)
    unsent = await database.ask(notices.load_unsent, *which)
    if unsent is None:
        return Result(note="nothing to send")
    notice, target = unsent
    if target is None:
        await database.change(notices.note_attempt, *which, "failed", "The target was removed.")
        return Result(note="the target was removed")
    try:
        await services.courier.send(notice, target)
    except DoggedlyError as error:
        state = "failed" if gives_up(request, error) else "retrying"
        await database.change(notices.note_attempt, *which, state, str(error))
        raise
    await database.insist(notices.note_attempt, *which, "sent")
    return Result(note="sent")
