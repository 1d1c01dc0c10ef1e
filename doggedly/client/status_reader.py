"""Where a run stands: what it last published, compared with what Temporal knows."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from urllib.parse import quote

from doggedly.client.gateway import TemporalGateway
from doggedly.core.errors import DoggedlyError, ErrorKind
from doggedly.core.status import Problem, Status
from doggedly.store.database import Database
from doggedly.store.runs import runs, statuses

# A run is listed a moment before its workflow exists.
_START_GRACE = timedelta(minutes=2)
_LISTING_SECONDS = 3


class StatusReader:
    def __init__(self, gateway: TemporalGateway, database: Database) -> None:
        self._gateway, self._database = gateway, database

    async def stored(self, run_id: str, notice: str | None = None) -> Status:
        """Returns the status from SQL alone, with `notice` added."""
        status = await self._database.query(statuses.load_status, run_id)
        notices = (*status.notices, *([notice] if notice else []))
        return _with_ui_url(status, self._gateway.workflows_url()).model_copy(
            update={"notices": notices}
        )

    async def current(self, run_id: str) -> Status:
        """Returns the status as Temporal confirms it. Only a running run starts the stack."""
        status = await self.stored(run_id)
        if status.state == "running" or (status.state == "paused" and self._gateway.is_up):
            return await self._confirmed(status)
        return status

    async def listed(self, stored: Sequence[Status]) -> list[Status]:
        """Confirms many statuses. Starts nothing, and does without Temporal if that is slow."""
        found, open_ids = {run.id: run for run in stored}, [run.id for run in stored if run.is_open]
        if open_ids and self._gateway.is_up:
            with suppress(DoggedlyError, TimeoutError):
                async with asyncio.timeout(_LISTING_SECONDS):
                    doubtful = set(open_ids) - await self._gateway.running_among(open_ids)
                    for run_id in doubtful:
                        found[run_id] = await self._confirmed(found[run_id])
        workflows_url = self._gateway.workflows_url()
        return [_with_ui_url(run, workflows_url) for run in found.values()]

    async def _confirmed(self, status: Status) -> Status:
        """Asks Temporal, and records the end of a workflow that was terminated and so could not."""
        ending = await self._gateway.ending(status.id)
        if ending and (ending != "missing" or status.started_at + _START_GRACE < datetime.now(UTC)):
            cause = f"Temporal lists the run as {ending}."
            problem = Problem(kind=ErrorKind.INTERNAL, cause=cause, fix="Start a new run.")
            await self._database.transact(runs.abandon_run, status.id, problem)
        latest = await self.stored(status.id)
        if not ending and (waiting := await self._gateway.pending_problem(status.id)):
            return latest.model_copy(update={"state": "paused", "problem": waiting})
        return latest

    async def blocker(self, status: Status) -> str | None:
        """Says what keeps a run from moving. It is only a notice: the run outlives all of these."""
        if self._gateway.stopped_by_user:
            return "The embedded stack was stopped. The run goes on when a command starts it again."
        try:
            problem = (await self._confirmed(status)).problem
            if problem and not status.problem and problem.kind is ErrorKind.SETTINGS:
                return str(problem.as_error())
            return await self._gateway.worker_problem()
        except DoggedlyError as error:
            return str(error)


def _with_ui_url(status: Status, workflows_url: str | None) -> Status:
    ui_url = workflows_url and f"{workflows_url}/{quote(status.id, safe='')}"
    return status.model_copy(update={"ui_url": ui_url})
