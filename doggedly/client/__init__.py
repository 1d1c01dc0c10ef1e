"""The public Python API. Every front end goes through it."""

from sqlalchemy import select

from doggedly.client import intake
from doggedly.client.caller_limits import CallerLimits
from doggedly.client.choices import Choices, choices_for
from doggedly.client.starting import Starting
from doggedly.client.steering import Steering
from doggedly.client.upkeep import Upkeep
from doggedly.core.audit import Audit
from doggedly.core.errors import DoggedlyError, ErrorKind
from doggedly.core.evidence import Snapshot
from doggedly.core.goal import Goal
from doggedly.core.monitors.options import Monitor, MonitorOptions
from doggedly.core.monitors.records import Check
from doggedly.core.progress import DailySpend, Event, Passage
from doggedly.core.pruned import Pruned
from doggedly.core.report import Report
from doggedly.core.status import Status
from doggedly.core.urls import without_login
from doggedly.settings import Settings
from doggedly.tools.read_source import read_source

__all__ = [
    "Audit",
    "CallerLimits",
    "Check",
    "Choices",
    "Client",
    "Confinement",
    "DailySpend",
    "DoggedlyError",
    "ErrorKind",
    "Event",
    "Goal",
    "Monitor",
    "MonitorOptions",
    "Passage",
    "Pruned",
    "Report",
    "Settings",
    "Snapshot",
    "Status",
]

# Its name in 0.1, which programs may still import.
Confinement = CallerLimits


class Client(Starting, Steering, Upkeep):
    """Use it as `async with Client() as client`. Every failure is a `DoggedlyError`."""

    async def read(self, source: str) -> Snapshot:
        """A file or page as a run would see it. Needs no stack, no database and no `async with`."""
        allowed = self._limits.sources([without_login(source)])
        return await read_source(self._settings, *intake.absolute_sources(allowed))

    def choices(self) -> Choices:
        """The defaults and limits of a new run or monitor."""
        return choices_for(self._settings, self._limits)

    async def require_ready(self) -> None:
        """Raises unless a run could start now. The embedded stack starts when it is needed."""
        await self._database.query(lambda connection: connection.scalar(select(1)))
        if not self._settings.embedded:
            await self._gateway.require_healthy()
