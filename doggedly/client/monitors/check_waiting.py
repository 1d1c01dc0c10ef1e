"""Waiting for a check that was triggered, and noticing when it will not come."""

import asyncio
import time
from datetime import UTC, datetime

from doggedly.client.following import POLL_SECONDS
from doggedly.client.gateway import TemporalGateway
from doggedly.client.monitors.schedules import MonitorSchedule
from doggedly.core.errors import DoggedlyError, ErrorKind
from doggedly.core.monitors.records import Check, MonitorConfig
from doggedly.monitors import monitors
from doggedly.monitors.notices import load_deliveries
from doggedly.store.database import Database

_BLOCKER_CHECK_SECONDS = 3.0
_DELIVERY_SECONDS = 5
_DELIVERIES = 100


async def await_check(
    gateway: TemporalGateway, database: Database, config: MonitorConfig, number: int
) -> Check:
    asked_at, previous = time.monotonic(), None
    while True:
        check = await database.query(monitors.load_check, config.key, number)
        if check and check.state != "running":
            await _await_deliveries(database, config)
            return check
        if time.monotonic() > asked_at + _BLOCKER_CHECK_SECONDS:
            blocker, asked_at = await _blocker(gateway, database, config, number), time.monotonic()
            # Seen once, it may be a worker that is starting, or the gap between two checks.
            if blocker and str(blocker) == previous:
                raise blocker
            previous = str(blocker)
        await asyncio.sleep(POLL_SECONDS)


async def _blocker(
    gateway: TemporalGateway, database: Database, config: MonitorConfig, number: int
) -> DoggedlyError | None:
    if config.key not in {each.key for each in await database.query(monitors.all_configs)}:
        return DoggedlyError(ErrorKind.NOT_FOUND, f"The monitor {config.name!r} was removed.")
    if gateway.stopped_by_user:
        fix = "The check goes on when a command starts it again."
        return DoggedlyError(ErrorKind.UNAVAILABLE, "The embedded stack was stopped.", fix)
    if problem := await gateway.worker_problem():
        return DoggedlyError(ErrorKind.UNAVAILABLE, problem, "The check goes on once one runs.")
    next_check = await database.query(monitors.load_check, config.key, number + 1)
    if next_check or not await MonitorSchedule(await gateway.connect(), config.name).running():
        return DoggedlyError(
            ErrorKind.INTERNAL,
            "The check's workflow ended without a result, perhaps terminated in Temporal.",
            f"Try again with `doggedly monitor run {config.name}`.",
        )
    return None


async def _await_deliveries(database: Database, config: MonitorConfig) -> None:
    """Waits briefly, so that files are written and webhooks called when `run` returns."""
    deadline = time.monotonic() + _DELIVERY_SECONDS
    while time.monotonic() < deadline:
        deliveries = await database.query(load_deliveries, config.key, _DELIVERIES)
        now = datetime.now(UTC)
        if not any(each.state == "waiting" and each.due_at <= now for each in deliveries):
            return
        await asyncio.sleep(POLL_SECONDS)
