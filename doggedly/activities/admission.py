"""What a worker makes sure of before any step: that it has the run, and that the run is bound."""

from contextlib import suppress

from temporalio.exceptions import ApplicationError

from doggedly.activities.services import Services
from doggedly.binding import bind_models_of, prices_for
from doggedly.core.errors import DoggedlyError, ErrorKind
from doggedly.core.run.steps import OTHER_DATABASE, Request, Step
from doggedly.core.status import Problem
from doggedly.store.runs import bindings, runs

_NOT_HERE = Problem(
    kind=ErrorKind.SETTINGS,
    cause="The worker uses a database that does not have this run.",
    fix="Give the worker the DOGGEDLY_DATABASE_URL that the run started with.",
)


async def admit(services: Services, request: Request) -> None:
    """The failure for a run that is elsewhere is retried until the right worker takes it."""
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
