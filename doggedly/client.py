"""The public Python API. Every front end goes through it."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Self

from doggedly import archive, intake
from doggedly.core.controls import parse_budget, parse_redirect
from doggedly.core.errors import DoggedlyError, ErrorKind
from doggedly.core.evidence import Snapshot
from doggedly.core.goal import Goal, parse_goal
from doggedly.core.monitor import Check
from doggedly.core.monitor_options import Monitor, MonitorOptions
from doggedly.core.report import Report
from doggedly.core.status import Status
from doggedly.core.steps import Opening
from doggedly.link import Link
from doggedly.memory import runs, statuses
from doggedly.memory.database import OUTAGES, Database
from doggedly.memory.reports import load_report
from doggedly.reports import Format
from doggedly.reports.audit import Audit
from doggedly.reports.bundle import is_bundle
from doggedly.reports.stored import load_text
from doggedly.settings import Settings
from doggedly.tools.reading import read_source
from doggedly.tracker import Tracker

if TYPE_CHECKING:
    from doggedly.memory_api import Memory
    from doggedly.monitor_api import Monitors

__all__ = [
    "Audit",
    "Check",
    "Client",
    "DoggedlyError",
    "ErrorKind",
    "Goal",
    "Monitor",
    "MonitorOptions",
    "Report",
    "Settings",
    "Snapshot",
    "Status",
]

_POLL_SECONDS = 0.08
_CHECK_SECONDS = 3
_ACKNOWLEDGE_SECONDS = 20


class Client:
    """Use it as `async with Client() as client`. Every failure is a `DoggedlyError`."""

    def __init__(self, settings: Settings | None = None) -> None:
        self._settings = settings or Settings.load()
        self._link = Link(self._settings)
        self._opened: Database | None = None
        self._memory: Memory | None = None

    async def __aenter__(self) -> Self:
        self._opened = await asyncio.to_thread(Database, self._settings.database_url)
        return self

    async def __aexit__(self, *_: object) -> None:
        if self._memory:
            await self._memory.close()
        self._database.close()
        self._opened = self._memory = None

    @property
    def memory(self) -> "Memory":
        """What is remembered from run to run. It needs no stack."""
        from doggedly.memory_api import Memory

        self._memory = self._memory or Memory(self._settings, self._database)
        return self._memory

    @property
    def monitors(self) -> "Monitors":
        """Questions that are checked again on a schedule."""
        from doggedly.monitor_api import Monitors

        return Monitors(self._settings, self._database, self._link)

    @property
    def _tracker(self) -> Tracker:
        return Tracker(self._link, self._database)

    @property
    def _database(self) -> Database:
        if self._opened is None:
            fix = "Use it as `async with Client() as client`."
            raise DoggedlyError(ErrorKind.USAGE, "The client is not open.", fix)
        return self._opened

    async def start(
        self,
        goal: Goal | str | Mapping[str, object],
        *,
        id: str | None = None,
        on_indexing: intake.OnIndexing | None = None,
    ) -> Status:
        """`on_indexing(done, total)` is called from another thread while files are read."""
        goal = goal if isinstance(goal, Goal) else parse_goal(goal)
        run_id, goal = intake.run_id_for(goal, id), intake.checked_goal(self._settings, goal)
        await self._database.ask(runs.require_unused, run_id)
        corpus_id = await intake.index_files(self._database, goal.sources, on_indexing)
        await self._link.reach(adopt_settings=True)
        await self._database.change(runs.announce_run, run_id, goal)
        started = False
        try:
            started = await self._link.start(run_id, goal, Opening(corpus_id=corpus_id))
        finally:
            if not started:
                await self._database.change(runs.withdraw_run, run_id)
        if not started:
            raise runs.id_in_use(run_id)
        return await self._tracker.stored(run_id)

    async def ask(self, id: str, question: str, *, budget: float | None = None) -> Status:
        """Starts a follow-up, with that run's evidence and options but not its criteria."""
        await self.report(id)
        earlier = await self._database.ask(runs.load_goal, id)
        options = earlier.model_dump(exclude={"criteria", "review_plan"}, exclude_defaults=True)
        cap = {} if budget is None else {"budget": budget}
        return await self.start(options | cap | {"question": question, "follows": id})

    async def status(self, id: str) -> Status:
        """Starts the embedded stack if the run should be moving and the stack is stopped."""
        status = await self._tracker.stored(id)
        if status.state == "running" or (status.state == "paused" and self._link.is_up):
            return await self._tracker.confirmed(status)
        return status

    async def runs(self, limit: int = 50) -> list[Status]:
        """The newest first."""
        ids = await self._database.ask(statuses.latest_run_ids, limit)
        found = [await self._tracker.stored(run_id) for run_id in ids]
        if self._link.is_up:
            with suppress(DoggedlyError):
                return [await self._tracker.confirmed(run) if run.is_open else run for run in found]
        return found

    async def watch(self, id: str) -> AsyncIterator[Status]:
        """The status now and at each change, until the run ends."""
        status = await self.status(id)
        yield status
        checked, trouble = time.monotonic(), None
        while status.is_open:
            await asyncio.sleep(_POLL_SECONDS)
            try:
                if time.monotonic() > checked + _CHECK_SECONDS:
                    trouble, checked = await self._tracker.trouble(status), time.monotonic()
                latest = await self._tracker.stored(id, notice=trouble)
            except OUTAGES:
                waiting = "The database does not answer. The run goes on when it does."
                notices = tuple(dict.fromkeys((*status.notices, waiting)))
                latest = status.model_copy(update={"notices": notices})
            if latest != status:
                yield (status := latest)

    async def result(self, id: str) -> Report:
        """Waits for the report. Raises if the run fails, or pauses itself for want of a key."""
        async for status in self.watch(id):
            if problem := status.problem:
                then = f" Then run `doggedly resume {id}`." if status.is_open else ""
                raise DoggedlyError(problem.kind, problem.cause, problem.fix + then)
        return await self.report(id)

    async def report(self, id: str, version: int | None = None) -> Report:
        """A stored report: the latest, or an earlier version."""
        if report := await self._database.ask(load_report, id, version):
            return report
        status = await self._tracker.stored(id)
        if version is not None and (latest := await self._database.ask(load_report, id)):
            cause, fix = f"has no version {version}", f"The latest is {latest.version}."
        elif status.problem and not status.is_open:
            cause, fix = f"failed: {status.problem.cause.rstrip('.')}", status.problem.fix
        elif status.state == "finished":
            cause = "is a monitor's check that found no change, so it wrote no report"
            fix = "See the current one with `doggedly monitor show NAME --report`."
        else:
            cause, fix = "has no report yet", f"Wait for it with `doggedly watch {id}`."
        raise DoggedlyError(ErrorKind.NOT_FOUND, f"The run {id} {cause}.", fix)

    async def export(self, id: str, format: Format, version: int | None = None) -> bytes:
        """A stored report as a file's content. Text is UTF-8."""
        return await archive.export(self._database, await self.report(id, version), format)

    async def source(self, id: str, source_id: str) -> str:
        """The stored text that the run's quotes from this source were cut from."""
        return await self._database.ask(load_text, id, source_id)

    async def audit(
        self, target: str | Path, *, version: int | None = None, live: bool = False
    ) -> Audit:
        """Checks a run, or a bundle, which needs no `async with`. Only `live` uses the network."""
        if not is_bundle(target):
            report = await self.report(str(target), version)
            return await archive.audit_run(self._settings, self._database, report, live)
        if version is not None:
            raise DoggedlyError(ErrorKind.USAGE, "A bundle has one version.", "Leave it out.")
        return await archive.audit_file(self._settings, Path(target), live)

    async def read(self, source: str) -> Snapshot:
        """A file or page as a run would see it. Needs no stack, no database and no `async with`."""
        return await read_source(self._settings, *intake.absolute_sources([source]))

    async def pause(self, id: str) -> Status:
        """Once the status says paused, no new paid call starts."""
        return await self._steer(id, "pause", until=lambda run: run.state == "paused")

    async def resume(self, id: str) -> Status:
        """Also approves a plan that waits for review."""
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
        _require_open(await self._tracker.stored(id))
        paths = intake.absolute_sources(wanted.sources)
        # A worker finds the index by these paths.
        await intake.index_files(self._database, paths, None)
        argument = wanted.model_copy(update={"sources": paths}).model_dump(exclude_defaults=True)
        return await self._steer(id, "redirect", argument, until=lambda run: False)

    async def set_budget(self, id: str, usd: float) -> Status:
        """Changes the cap. A run that ended at its cap goes on, and keeps its earlier report."""
        usd = parse_budget(usd)
        status = await self._tracker.stored(id)
        if status.is_open and await self._link.signal(id, "set_budget", [usd]):
            return await self._await(id, lambda run: run.budget_usd == usd)
        return await self._reopen(await self._tracker.stored(id), usd)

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
        goal = await self._database.ask(runs.load_goal, run_id)
        since = await self._database.ask(runs.published_at, run_id)
        # The last execution may still be closing; if so it takes the signal, or is gone by then.
        while not await self._link.start(run_id, goal, Opening(budget_usd=usd)):
            if await self._link.signal(run_id, "set_budget", [usd]):
                break
        await self._database.change(runs.reopen_run, run_id, usd, since)
        return await self._tracker.stored(run_id)

    async def _steer(
        self, run_id: str, signal: str, *arguments: object, until: Callable[[Status], bool]
    ) -> Status:
        _require_open(await self._tracker.stored(run_id))
        since = await self._database.ask(runs.published_at, run_id)
        if not await self._link.signal(run_id, signal, arguments):
            _require_open(await self.status(run_id))
        # These two leave no state that tells that they arrived, but the run publishes after them.
        return await self._await(run_id, until, since, signal in ("redirect", "resume"))

    async def _await(
        self,
        run_id: str,
        until: Callable[[Status], bool],
        since: datetime | None = None,
        any_news: bool = False,
    ) -> Status:
        deadline = time.monotonic() + _ACKNOWLEDGE_SECONDS
        while time.monotonic() < deadline:
            news = any_news and await self._database.ask(runs.published_at, run_id) != since
            status = await self._tracker.stored(run_id)
            if news or until(status) or not status.is_open:
                return status
            await asyncio.sleep(_POLL_SECONDS)
        return await self._tracker.stored(
            run_id, "Sent. It takes effect when a worker picks the run up."
        )


def _require_open(status: Status) -> None:
    if not status.is_open:
        raise DoggedlyError(
            ErrorKind.USAGE,
            f"The run {status.id} has already ended ({status.state}).",
            f"See it with `doggedly show {status.id}`.",
        )
