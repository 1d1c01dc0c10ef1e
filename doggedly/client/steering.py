"""Steering a run. A signal has no reply, so its effect is awaited in the published status."""

import asyncio
import time
from collections.abc import Callable, Sequence
from datetime import datetime

from doggedly.binding import bind_models_of, prices_for
from doggedly.client.following import POLL_SECONDS
from doggedly.client.gateway import TemporalGateway
from doggedly.client.status_reader import StatusReader
from doggedly.core.errors import DoggedlyError, ErrorKind
from doggedly.core.run.controls import ACCEPTED, IGNORED, Redirect
from doggedly.core.run.steps import StartOptions
from doggedly.core.status import RunState, Status
from doggedly.monitors import checks
from doggedly.settings import Settings
from doggedly.store.database import Database
from doggedly.store.runs import bindings, runs

_ACKNOWLEDGE_SECONDS = 20


class RunController:
    def __init__(self, settings: Settings, database: Database, gateway: TemporalGateway) -> None:
        self._settings, self._database, self._gateway = settings, database, gateway
        self._statuses = StatusReader(gateway, database)

    async def signal(self, run_id: str, name: str, *, until: RunState) -> Status:
        """Sends a signal, and waits until the run is in that state or has ended."""
        require_open(await self._statuses.stored(run_id))
        since = await self._database.query(runs.published_at, run_id)
        await self._send(run_id, name)
        # A resumed run can pause again before it is seen running, but it publishes in between.
        return await self._wait(
            run_id, lambda run: run.state == until, since=since, or_published=name == "resume"
        )

    async def redirect(self, run_id: str, redirect: Redirect) -> Status:
        """Sends a redirect, and waits for the notice that answers it. A refused ban raises."""
        before = await self._statuses.stored(run_id)
        require_open(before)
        if await self._database.query(checks.is_later_check, run_id):
            cause = f"{run_id} is a monitor's check, which has no plan to change."
            raise DoggedlyError(ErrorKind.USAGE, cause, "Use `doggedly monitor edit`.")

        def answers(run: Status) -> list[str]:
            new = _added(before.notices, run.notices)
            return [notice for notice in new if notice.startswith((ACCEPTED, IGNORED))]

        await self._send(run_id, "redirect", redirect.model_dump(exclude_defaults=True))
        status = await self._wait(run_id, lambda run: bool(answers(run)))
        answered = answers(status)
        if redirect.ban and answered and not any(each.startswith(ACCEPTED) for each in answered):
            cause = f"The ban was refused: {answered[0].removeprefix(IGNORED)}"
            raise DoggedlyError(ErrorKind.USAGE, cause)
        return status

    async def set_budget(self, run_id: str, usd: float) -> Status:
        """Changes the cap of an open run, or reopens one that ended at its cap."""
        status = await self._statuses.stored(run_id)
        if status.is_open and await self._gateway.signal(run_id, "set_budget", [usd]):
            return await self._wait(run_id, lambda run: run.budget_usd == usd)
        return await self._reopen(await self._statuses.stored(run_id), usd)

    async def rebind(self, run_id: str) -> None:
        """Gives the run the providers and prices that are set now."""
        require_open(await self._statuses.stored(run_id))
        if (spec := await self._database.query(runs.find_spec, run_id)) is None:
            raise DoggedlyError(ErrorKind.USAGE, f"The run {run_id} has not begun.", "Try again.")
        if self._settings.embedded:
            binding = bind_models_of(self._settings, spec)
            prices = prices_for(self._settings, binding)
            await self._gateway.connect(adopt_settings=True)
            await self._database.transact(bindings.rebind, run_id, binding, prices)
        else:
            await self._database.transact(bindings.unbind, run_id)

    async def _reopen(self, status: Status, usd: float) -> Status:
        run_id = status.id
        is_capped = status.stop_reason == "budget" or (
            status.stop_reason not in ("max_tokens", "max_time")
            and await self._database.query(runs.left_text_unread, run_id)
        )
        if status.state != "finished" or not is_capped:
            raise DoggedlyError(
                ErrorKind.USAGE,
                f"The run {run_id} has ended, and not for want of money.",
                "Start a new run.",
            )
        if usd <= (status.budget_usd or 0):
            cause = f"The run {run_id} has already reached ${status.budget_usd:g}."
            raise DoggedlyError(ErrorKind.USAGE, cause, "Give a higher budget.")
        goal = await self._database.query(runs.load_goal, run_id)
        since = await self._database.query(runs.published_at, run_id)
        await self._gateway.connect(adopt_settings=True)
        # The last execution may still be closing; if so it takes the signal, or is gone by then.
        while not await self._gateway.start(run_id, goal, StartOptions(budget_usd=usd)):
            if await self._gateway.signal(run_id, "set_budget", [usd]):
                break
        await self._database.transact(runs.reopen_run, run_id, usd, since)
        return await self._statuses.stored(run_id)

    async def _send(self, run_id: str, name: str, *arguments: object) -> None:
        if not await self._gateway.signal(run_id, name, arguments):
            require_open(await self._statuses.current(run_id))

    async def _wait(
        self,
        run_id: str,
        until: Callable[[Status], bool],
        *,
        since: datetime | None = None,
        or_published: bool = False,
    ) -> Status:
        """Polls until the status passes `until`, or the run has published after `since`."""
        deadline = time.monotonic() + _ACKNOWLEDGE_SECONDS
        while time.monotonic() < deadline:
            published = (
                or_published and await self._database.query(runs.published_at, run_id) != since
            )
            status = await self._statuses.stored(run_id)
            if published or until(status) or not status.is_open:
                return status
            await asyncio.sleep(POLL_SECONDS)
        return await self._statuses.stored(
            run_id, "Sent. It takes effect when a worker picks the run up."
        )


def _added(before: Sequence[str], after: Sequence[str]) -> Sequence[str]:
    """Returns the new notices. A run keeps only its last few, so old ones may be gone."""
    kept = next(n for n in range(len(before), -1, -1) if after[:n] == before[len(before) - n :])
    return after[kept:]


def require_open(status: Status) -> None:
    if not status.is_open:
        raise DoggedlyError(
            ErrorKind.USAGE,
            f"The run {status.id} has already ended ({status.state}).",
            f"See it with `doggedly show {status.id}`.",
        )
