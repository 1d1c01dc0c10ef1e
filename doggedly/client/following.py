"""Where runs stand, once or as they go."""

import asyncio
import time
from collections.abc import AsyncGenerator, AsyncIterator

from doggedly.client.session import Session
from doggedly.core.errors import DoggedlyError, ErrorKind
from doggedly.core.progress import Cursor, Event
from doggedly.core.status import RunState, Status
from doggedly.store.database import OUTAGES
from doggedly.store.runs import progress, statuses

POLL_SECONDS = 0.08
_CHECK_SECONDS = 3
# A server may follow many runs at once.
_EVENT_CHECK_SECONDS = 20


class Following(Session):
    async def status(self, id: str) -> Status:
        """Starts the embedded stack if the run should be moving and the stack is stopped."""
        status = await self._statuses.stored(id)
        if status.state == "running" or (status.state == "paused" and self._gateway.is_up):
            return await self._statuses.confirmed(status)
        return status

    async def runs(
        self,
        limit: int = 50,
        *,
        search: str = "",
        state: RunState | None = None,
        before: str | None = None,
    ) -> list[Status]:
        """The newest first. Each word of `search` is in the question; `before` is a run's id."""
        if limit < 1:
            raise DoggedlyError(ErrorKind.USAGE, "A limit starts at 1.")
        found = await self._database.query(statuses.load_latest, limit, search, state, before)
        return await self._statuses.listed(found)

    async def watch(self, id: str) -> AsyncIterator[Status]:
        """The status now and at each change, until the run ends."""
        status = await self.status(id)
        yield status
        checked, blocker = time.monotonic(), None
        while status.is_open:
            await asyncio.sleep(POLL_SECONDS)
            try:
                if time.monotonic() > checked + _CHECK_SECONDS:
                    blocker, checked = await self._statuses.blocker(status), time.monotonic()
                latest = await self._statuses.stored(id, notice=blocker)
            except OUTAGES:
                waiting = "The database does not answer. The run goes on when it does."
                notices = tuple(dict.fromkeys((*status.notices, waiting)))
                latest = status.model_copy(update={"notices": notices})
            if latest != status:
                yield (status := latest)

    async def events(self, id: str, after: str | None = None) -> AsyncGenerator[Event]:
        """The status, then each source, fact, step and new status. The last status ends it."""
        at, status = Cursor.parse(after), await self.status(id)
        if status.is_open:
            yield Event(id=str(at), kind="status", data=status)
        seen, pulse, checked, blocker = None, await self._pulses.now(id), time.monotonic(), None
        while True:
            is_due = status.is_open and time.monotonic() > checked + _EVENT_CHECK_SECONDS
            if is_due:
                blocker, checked = await self._statuses.blocker(status), time.monotonic()
            if is_due or pulse != seen:
                latest = await self._statuses.stored(id, notice=blocker)
                # The status that ends a run comes after all that the run did.
                seen = pulse if latest.is_open else await self._pulses.now(id)
                while seen.reached != at and (
                    events := await self._database.query(progress.load_events, id, at, seen.reached)
                ):
                    at = Cursor.parse(events[-1].id)
                    for event in events:
                        yield event
                if latest != status or not latest.is_open:
                    yield Event(id=str(at), kind="status", data=(status := latest))
            if not status.is_open:
                return
            pulse = await self._pulses.next(id)
