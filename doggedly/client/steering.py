"""Steering a run, and waiting until it has heard."""

import asyncio
import time
from collections.abc import Callable, Mapping, Sequence
from datetime import datetime

from doggedly.binding import bind_models_of, prices_for
from doggedly.client import intake
from doggedly.client.following import POLL_SECONDS, Following
from doggedly.core.errors import DoggedlyError, ErrorKind
from doggedly.core.run.controls import ACCEPTED, IGNORED, Redirect, parse_budget, parse_redirect
from doggedly.core.run.steps import StartOptions
from doggedly.core.status import Status
from doggedly.monitors import checks
from doggedly.store.runs import bindings, runs

_ACKNOWLEDGE_SECONDS = 20


class Steering(Following):
    async def pause(self, id: str) -> Status:
        """Once the status says paused, no new paid call starts."""
        return await self._steer(id, "pause", until=lambda run: run.state == "paused")

    async def resume(self, id: str, *, move: bool = False) -> Status:
        """Also approves a plan that waits for review.

        `move` gives the run the providers and prices that are set now, in place of its own.
        """
        if move:
            await self._move(id)
        return await self._steer(id, "resume", until=lambda run: run.state == "running")

    async def finish(self, id: str) -> Status:
        """Has the report written now, from what has been gathered."""
        return await self._steer(id, "finish", until=lambda run: run.state == "running")

    async def cancel(self, id: str) -> Status:
        """Pays for nothing more. What was gathered is kept in a report made of quotes."""
        return await self._steer(id, "cancel", until=lambda run: False)

    async def redirect(
        self, id: str, text: str = "", *, ban: Sequence[str] = (), sources: Sequence[str] = ()
    ) -> Status:
        """Replans, and keeps the facts. `ban` takes domains; `sources` files, folders and URLs."""
        wanted = parse_redirect({"text": text.strip() or None, "ban": ban, "sources": sources})
        _require_open(await self._statuses.stored(id))
        paths = intake.absolute_sources(self._limits.sources(wanted.sources))
        # A worker finds the index by these paths.
        await intake.index_files(self._database, paths, None)
        return await self._redirect(id, wanted.model_copy(update={"sources": paths}))

    async def set_plan(self, id: str, plan: Sequence[str | Mapping[str, object]]) -> Status:
        """Replaces the sub-questions, and approves them. Each is a text, or `text` and `after`."""
        if not plan:
            raise DoggedlyError(ErrorKind.USAGE, "The plan is empty.", "Give a sub-question.")
        return await self._redirect(id, parse_redirect({"plan": plan}))

    async def set_budget(self, id: str, usd: float) -> Status:
        """Changes the cap. A run that ended at its cap goes on, and keeps its earlier report."""
        usd = self._limits.budget(parse_budget(usd))
        status = await self._statuses.stored(id)
        if status.is_open and await self._gateway.signal(id, "set_budget", [usd]):
            return await self._await(id, lambda run: run.budget_usd == usd)
        return await self._reopen(await self._statuses.stored(id), usd)

    async def _move(self, run_id: str) -> None:
        _require_open(await self._statuses.stored(run_id))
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
        if status.state != "finished" or status.stop_reason != "budget":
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

    async def _redirect(self, run_id: str, redirect: Redirect) -> Status:
        """A notice says what became of it. A ban that will not hold is an error too."""
        before = await self._statuses.stored(run_id)
        _require_open(before)
        if await self._database.query(checks.is_later_check, run_id):
            cause = f"{run_id} is a monitor's check, which has no plan to change."
            raise DoggedlyError(ErrorKind.USAGE, cause, "Use `doggedly monitor edit`.")

        def answers(run: Status) -> list[str]:
            new = _added(before.notices, run.notices)
            return [notice for notice in new if notice.startswith((ACCEPTED, IGNORED))]

        await self._signal(run_id, "redirect", redirect.model_dump(exclude_defaults=True))
        status = await self._await(run_id, lambda run: bool(answers(run)))
        heard = answers(status)
        if redirect.ban and heard and not any(each.startswith(ACCEPTED) for each in heard):
            cause = f"The ban was refused: {heard[0].removeprefix(IGNORED)}"
            raise DoggedlyError(ErrorKind.USAGE, cause)
        return status

    async def _steer(self, run_id: str, signal: str, *, until: Callable[[Status], bool]) -> Status:
        _require_open(await self._statuses.stored(run_id))
        since = await self._database.query(runs.published_at, run_id)
        await self._signal(run_id, signal)
        # A resumed run can pause again before it is seen running, but it publishes in between.
        return await self._await(run_id, until, since, signal == "resume")

    async def _signal(self, run_id: str, signal: str, *arguments: object) -> None:
        if not await self._gateway.signal(run_id, signal, arguments):
            _require_open(await self.status(run_id))

    async def _await(
        self,
        run_id: str,
        until: Callable[[Status], bool],
        since: datetime | None = None,
        any_news: bool = False,
    ) -> Status:
        deadline = time.monotonic() + _ACKNOWLEDGE_SECONDS
        while time.monotonic() < deadline:
            news = any_news and await self._database.query(runs.published_at, run_id) != since
            status = await self._statuses.stored(run_id)
            if news or until(status) or not status.is_open:
                return status
            await asyncio.sleep(POLL_SECONDS)
        return await self._statuses.stored(
            run_id, "Sent. It takes effect when a worker picks the run up."
        )


def _added(before: Sequence[str], after: Sequence[str]) -> Sequence[str]:
    """The notices that have come since. A run keeps only its last few, so old ones may be gone."""
    kept = next(n for n in range(len(before), -1, -1) if after[:n] == before[len(before) - n :])
    return after[kept:]


def _require_open(status: Status) -> None:
    if not status.is_open:
        raise DoggedlyError(
            ErrorKind.USAGE,
            f"The run {status.id} has already ended ({status.state}).",
            f"See it with `doggedly show {status.id}`.",
        )
