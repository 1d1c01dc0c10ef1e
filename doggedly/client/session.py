"""What every part of a client shares: its settings, its database and its way to Temporal."""

import asyncio
from functools import cached_property
from typing import TYPE_CHECKING, Self

from doggedly.client.caller_limits import CallerLimits
from doggedly.client.pulses import Pulses
from doggedly.client.status_reader import StatusReader
from doggedly.core.errors import DoggedlyError, ErrorKind
from doggedly.settings import Settings
from doggedly.store.database import Database

if TYPE_CHECKING:
    from doggedly.client.gateway import TemporalGateway
    from doggedly.client.memory import Memory
    from doggedly.client.monitors.api import Monitors


class Session:
    def __init__(
        self,
        settings: Settings | None = None,
        *,
        limits: CallerLimits | None = None,
        confinement: CallerLimits | None = None,
    ) -> None:
        self._settings = settings or Settings.load()
        self._limits = limits or confinement or CallerLimits()
        self._opened: Database | None = None
        self._memory: Memory | None = None

    async def __aenter__(self) -> Self:
        self._opened = await asyncio.to_thread(Database, self._settings.database_url)
        self._pulses = Pulses(self._opened)
        return self

    async def __aexit__(self, *_: object) -> None:
        if self._memory:
            await self._memory.close()
        self._database.close()
        self._opened = self._memory = None

    @property
    def memory(self) -> "Memory":
        """What is remembered from run to run. It needs no stack."""
        from doggedly.client.memory import Memory

        self._memory = self._memory or Memory(self._settings, self._database)
        return self._memory

    @property
    def monitors(self) -> "Monitors":
        """Questions that are checked again on a schedule."""
        from doggedly.client.monitors.api import Monitors

        return Monitors(self._settings, self._database, self._gateway, self._limits)

    @cached_property
    def _gateway(self) -> "TemporalGateway":
        """It brings Temporal's SDK, which is slow to import."""
        from doggedly.client.gateway import TemporalGateway

        return TemporalGateway(self._settings)

    @property
    def _statuses(self) -> StatusReader:
        return StatusReader(self._gateway, self._database)

    @property
    def _database(self) -> Database:
        if self._opened is None:
            fix = "Use it as `async with Client() as client`."
            raise DoggedlyError(ErrorKind.USAGE, "The client is not open.", fix)
        return self._opened
