"""Publish: stores a run's status, where clients and the ledger read it."""

from datetime import UTC, datetime

from doggedly import telemetry
from doggedly.activities.services import Services
from doggedly.core.run.steps import PublishRequest, Result
from doggedly.store.runs import runs


async def publish(services: Services, request: PublishRequest) -> Result:
    if started_at := await services.database.transact(runs.publish_status, request):
        state, problem = request.standing.state, request.standing.problem
        kind = problem.kind.value if problem else ""
        ending = telemetry.Ending(request.run_id, started_at, datetime.now(UTC), state, kind)
        telemetry.run_ended(ending)
    return Result()
