"""Following a run as it goes. One polling loop feeds both the statuses and the events."""

import asyncio
import time
from collections.abc import AsyncIterator
from typing import NamedTuple

from doggedly.client.status_reader import StatusReader
from doggedly.core.progress import Cursor, Event
from doggedly.core.status import Status
from doggedly.store.database import OUTAGES, Database
from doggedly.store.runs.progress import load_events, load_marker

POLL_SECONDS = 0.08
_OUTAGE_NOTICE = "The database does not answer. The run goes on when it does."


class _Intervals(NamedTuple):
    """The seconds between two reads of the database, and between two questions to Temporal."""

    database: float
    temporal: float


_WATCH = _Intervals(database=POLL_SECONDS, temporal=3)
# A server streams the events of many runs at once.
_EVENTS = _Intervals(database=0.4, temporal=20)


async def watch(statuses: StatusReader, database: Database, run_id: str) -> AsyncIterator[Status]:
    """Yields the status now and at each change. An outage of the database is only a notice."""
    status = await statuses.current(run_id)
    yield status
    while status.is_open:
        try:
            async for latest, _ in _poll(statuses, database, status, _WATCH):
                if latest != status:
                    yield (status := latest)
        except OUTAGES:
            if _OUTAGE_NOTICE not in status.notices:
                status = status.model_copy(update={"notices": (*status.notices, _OUTAGE_NOTICE)})
                yield status
            await asyncio.sleep(POLL_SECONDS)


async def events(
    statuses: StatusReader, database: Database, run_id: str, at: Cursor
) -> AsyncIterator[Event]:
    """Yields what came after `at`. The status that ends the run is the last event."""
    status = await statuses.current(run_id)
    if status.is_open:
        yield Event(id=str(at), kind="status", data=status)
    async for latest, reached in _poll(statuses, database, status, _EVENTS):
        while at != reached and (batch := await database.query(load_events, run_id, at, reached)):
            at = Cursor.parse(batch[-1].id)
            for event in batch:
                yield event
        if latest != status or not latest.is_open:
            yield Event(id=str(at), kind="status", data=(status := latest))


async def _poll(
    statuses: StatusReader, database: Database, status: Status, every: _Intervals
) -> AsyncIterator[tuple[Status, Cursor]]:
    """Yields the status and the newest event's place whenever they may differ, until the end."""
    seen, blocker, asked_at = None, None, time.monotonic()
    while True:
        if time.monotonic() > asked_at + every.temporal:
            seen, blocker, asked_at = None, await statuses.blocker(status), time.monotonic()
        marker = await database.query(load_marker, status.id)
        if marker != seen:
            status = await statuses.stored(status.id, notice=blocker)
            # A run may have done more, and ended, since the marker was read.
            seen = marker if status.is_open else await database.query(load_marker, status.id)
            yield status, seen.reached
        if not status.is_open:
            return
        await asyncio.sleep(every.database)
