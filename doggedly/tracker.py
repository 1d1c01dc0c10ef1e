"""Where a run stands: what it last published, held against what Temporal knows."""

from datetime import UTC, datetime, timedelta

from doggedly.core.errors import DoggedlyError, ErrorKind
from doggedly.core.status import Problem, Status
from doggedly.link import Link
from doggedly.memory import runs, statuses
from doggedly.memory.database import Database

# A run is listed a moment before its workflow exists.
_START_GRACE = timedelta(minutes=2)


class Tracker:
    def __init__(self, link: Link, database: Database) -> None:
        self._link, self._database = link, database

    async def stored(self, run_id: str, notice: str | None = None) -> Status:
        status = await self._database.ask(statuses.load_status, run_id)
        notices = (*status.notices, *([notice] if notice else []))
        return status.model_copy(update={"ui_url": self._link.ui_url(run_id), "notices": notices})

    async def confirmed(self, status: Status) -> Status:
        """A workflow that was terminated could not record its own end."""
        ending = await self._link.ending(status.id)
        if ending and (ending != "missing" or status.started_at + _START_GRACE < datetime.now(UTC)):
            cause = f"Temporal lists the run as {ending}."
            problem = Problem(kind=ErrorKind.INTERNAL, cause=cause, fix="Start a new run.")
            await self._database.change(runs.abandon_run, status.id, problem)
        return await self.stored(status.id)

    async def trouble(self, status: Status) -> str | None:
        """What keeps a run from moving. Watching goes on: the run outlives all of these."""
        if self._link.stopped_by_user:
            return "The embedded stack was stopped. The run goes on when a command starts it again."
        try:
            await self.confirmed(status)
            return await self._link.worker_problem()
        except DoggedlyError as error:
            return str(error)
