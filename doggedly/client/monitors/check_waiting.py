"""Waiting for a check that was triggered, and noticing when it will not come."""

import asyncio
import time
from datetime import UTC, datetime

from doggedly.client.link import Link
from doggedly.client.monitors.schedules import MonitorSchedule
from doggedly.core.errors import DoggedlyError, ErrorKind
from doggedly.core.monitors.records import Check, MonitorConfig
from doggedly.monitors import monitors
from doggedly.monitors.notices import load_deliveries
from doggedly.store.database import Database

_POLL_SECONDS = 0.08
_LOOK_SECONDS = 3.0
_DELIVERY_SECONDS = 5
_DELIVERIES = 100


async def await_check(link: Link, database: Database, terms: MonitorConfig, number: int) -> Check:
    looked, suspect = time.monotonic(), None
    while True:
        check = await database.query(monitors.load_check, terms.key, number)
        if check and check.state != "running":
            await _await_deliveries(database, terms)
            return check
        if time.monotonic() > looked + _LOOK_SECONDS:
            trouble, looked = await _trouble(link, database, terms, number), time.monotonic()
            # Seen once, it may be a worker that is starting, or the gap between two checks.
            if trouble and str(trouble) == suspect:
                raise trouble
            suspect = str(trouble)
        await asyncio.sleep(_POLL_SECONDS)


async def _trouble(
    link: Link, database: Database, terms: MonitorConfig, number: int
) -> DoggedlyError | None:
    if terms.key not in {each.key for each in await database.query(monitors.all_configs)}:
        return DoggedlyError(ErrorKind.NOT_FOUND, f"The monitor {terms.name!r} was removed.")
    if link.stopped_by_user:
        fix = "The check goes on when a command starts it again."
        return DoggedlyError(ErrorKind.UNAVAILABLE, "The embedded stack was stopped.", fix)
    if problem := await link.worker_problem():
        return DoggedlyError(ErrorKind.UNAVAILABLE, problem, "The check goes on once one runs.")
    overtaken = await database.query(monitors.load_check, terms.key, number + 1)
    if overtaken or not await MonitorSchedule(await link.reach(), terms.name).running():
        return DoggedlyError(
            ErrorKind.INTERNAL,
            "The check's workflow ended without a result, perhaps terminated in Temporal.",
            f"Try again with `doggedly monitor run {terms.name}`.",
        )
    return None


async def _await_deliveries(database: Database, terms: MonitorConfig) -> None:
    """So that a script finds the files written, and the webhooks called, when `run` returns."""
    deadline = time.monotonic() + _DELIVERY_SECONDS
    while time.monotonic() < deadline:
        deliveries = await database.query(load_deliveries, terms.key, _DELIVERIES)
        now = datetime.now(UTC)
        if not any(each.state == "waiting" and each.due_at <= now for each in deliveries):
            return
        await asyncio.sleep(_POLL_SECONDS)
