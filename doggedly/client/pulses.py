"""Tells when a run has news. A server follows many runs, so one query asks about them all."""

import asyncio

from doggedly.store.database import Database
from doggedly.store.locks import no_such_run
from doggedly.store.runs.progress import Pulse, load_pulses

_ROUND_SECONDS = 0.4


class Pulses:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._wanted: set[str] = set()
        self._round: asyncio.Task[dict[str, Pulse]] | None = None

    async def now(self, run_id: str) -> Pulse:
        return _among(await self._database.query(load_pulses, [run_id]), run_id)

    async def next(self, run_id: str) -> Pulse:
        """Waits for the next round."""
        self._wanted.add(run_id)
        self._round = self._round or asyncio.create_task(self._ask())
        return _among(await asyncio.shield(self._round), run_id)

    async def _ask(self) -> dict[str, Pulse]:
        await asyncio.sleep(_ROUND_SECONDS)
        wanted, self._wanted, self._round = self._wanted, set(), None
        return await self._database.query(load_pulses, list(wanted))


def _among(pulses: dict[str, Pulse], run_id: str) -> Pulse:
    if run_id not in pulses:
        raise no_such_run(run_id)
    return pulses[run_id]
