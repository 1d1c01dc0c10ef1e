"""`Client`: everything that a program or a front end can do."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator, Mapping, Sequence
from datetime import UTC, datetime, time, timedelta
from pathlib import Path
from typing import Self

from sqlalchemy import select

from doggedly.client import following, intake, results
from doggedly.client.caller_limits import CallerLimits
from doggedly.client.choices import Choices, choices_for
from doggedly.client.gateway import TemporalGateway
from doggedly.client.memory import Memory
from doggedly.client.monitors.api import Monitors
from doggedly.client.starting import RunStarter
from doggedly.client.status_reader import StatusReader
from doggedly.client.steering import RunController, require_open
from doggedly.core.audit import Audit
from doggedly.core.durations import parse_duration
from doggedly.core.errors import DoggedlyError, ErrorKind
from doggedly.core.evidence import Snapshot
from doggedly.core.goal import Goal, parse_goal
from doggedly.core.progress import Cursor, DailySpend, Event, Passage
from doggedly.core.report import Report
from doggedly.core.run.controls import parse_budget, parse_redirect
from doggedly.core.status import RunState, Status
from doggedly.core.urls import without_login
from doggedly.memory.upkeep import pruning
from doggedly.memory.upkeep.pruning import Pruned
from doggedly.reports import Format
from doggedly.reports.bundle import is_bundle
from doggedly.reports.stored import load_passage, load_text
from doggedly.settings import Settings
from doggedly.store.billing.spending import daily_spend
from doggedly.store.database import Database
from doggedly.store.runs.reports import load_report
from doggedly.store.runs.runs import load_goal
from doggedly.store.runs.statuses import load_latest
from doggedly.tools.read_source import read_source

_GREATEST_AGE = timedelta(weeks=9999)


class Client:
    """Starts, follows and steers runs, and reads their results.

    Use it as `async with Client() as client`. Every failure is a `DoggedlyError`. `limits` bounds
    what its callers may ask for, and `confinement` is an older name for it.
    """

    def __init__(
        self,
        settings: Settings | None = None,
        *,
        limits: CallerLimits | None = None,
        confinement: CallerLimits | None = None,
    ) -> None:
        self._settings = settings or Settings.load()
        self._limits = limits or confinement or CallerLimits()
        self._gateway = TemporalGateway(self._settings)
        self._open_database: Database | None = None
        self._memory: Memory | None = None

    async def __aenter__(self) -> Self:
        self._open_database = await asyncio.to_thread(Database, self._settings.database_url)
        return self

    async def __aexit__(self, *_: object) -> None:
        if self._memory:
            await self._memory.close()
        self._database.close()
        self._open_database = self._memory = None

    # Starting a run

    async def start(
        self,
        goal: Goal | str | Mapping[str, object],
        *,
        id: str | None = None,
        on_indexing: intake.OnIndexing | None = None,
        idempotency_key: str | None = None,
    ) -> Status:
        """Starts a run, and returns without waiting for it.

        `on_indexing(done, total)` is called from another thread while files are read. The same
        request with the same `idempotency_key` returns the run that it first started.
        """
        goal = goal if isinstance(goal, Goal) else parse_goal(goal)
        starter = RunStarter(self._settings, self._database, self._gateway, self._limits)
        run_id = await starter.start(goal, id, on_indexing, idempotency_key)
        return await self._statuses.stored(run_id)

    async def ask(
        self,
        id: str,
        question: str,
        *,
        budget: float | None = None,
        idempotency_key: str | None = None,
    ) -> Status:
        """Starts a follow-up, with that run's evidence and options but not its criteria."""
        await self.report(id)
        earlier = await self._database.query(load_goal, id)
        options = earlier.model_dump(exclude={"criteria", "review_plan"}, exclude_defaults=True)
        cap = self._limits.lowered(earlier.budget) if budget is None else budget
        goal = options | {"question": question, "follows": id, "budget": cap}
        return await self.start(goal, idempotency_key=idempotency_key)

    def choices(self) -> Choices:
        """Returns the defaults and limits of a new run or monitor."""
        return choices_for(self._settings, self._limits)

    async def require_ready(self) -> None:
        """Raises unless a run could start now. The embedded stack starts when it is needed."""
        await self._database.query(lambda connection: connection.scalar(select(1)))
        if not self._settings.embedded:
            await self._gateway.require_healthy()

    # Following runs

    async def status(self, id: str) -> Status:
        """Returns where a run stands. Starts the embedded stack if the run should be moving."""
        return await self._statuses.current(id)

    async def runs(
        self,
        limit: int = 50,
        *,
        search: str = "",
        state: RunState | None = None,
        before: str | None = None,
    ) -> list[Status]:
        """Lists runs, the newest first.

        Each word of `search` must be in the question. `before` is the id of a page's last run.
        """
        if limit < 1:
            raise DoggedlyError(ErrorKind.USAGE, "A limit starts at 1.")
        found = await self._database.query(load_latest, limit, search, state, before)
        return await self._statuses.listed(found)

    async def watch(self, id: str) -> AsyncIterator[Status]:
        """Yields the status now and at each change, until the run ends."""
        async for status in following.watch(self._statuses, self._database, id):
            yield status

    async def events(self, id: str, after: str | None = None) -> AsyncGenerator[Event]:
        """Yields the status, then each source, fact, step and new status, until the run ends.

        `after` is the id of the last event that the caller has seen.
        """
        at = Cursor.parse(after)
        async for event in following.events(self._statuses, self._database, id, at):
            yield event

    async def result(self, id: str) -> Report:
        """Waits for the report. Raises if the run fails, or pauses itself for want of a key."""
        async for status in self.watch(id):
            if problem := status.problem:
                then = f" Then run `doggedly resume {id}`." if status.is_open else ""
                raise DoggedlyError(problem.kind, problem.cause, problem.fix + then)
        return await self.report(id)

    # Steering a run. Each of these waits until the run has acknowledged it.

    async def pause(self, id: str) -> Status:
        """Pauses a run. Once the status says paused, no new paid call starts."""
        return await self._controller.signal(id, "pause", until="paused")

    async def resume(self, id: str, *, move: bool = False) -> Status:
        """Resumes a paused run, or approves a plan that waits for review.

        `move` gives the run the providers and prices that are set now, in place of its own.
        """
        if move:
            await self._controller.rebind(id)
        return await self._controller.signal(id, "resume", until="running")

    async def finish(self, id: str) -> Status:
        """Has the report written now, from what has been gathered."""
        return await self._controller.signal(id, "finish", until="running")

    async def cancel(self, id: str) -> Status:
        """Ends a run and pays for nothing more. What was gathered becomes a report of quotes."""
        return await self._controller.signal(id, "cancel", until="cancelled")

    async def redirect(
        self, id: str, text: str = "", *, ban: Sequence[str] = (), sources: Sequence[str] = ()
    ) -> Status:
        """Replans, and keeps the facts. `ban` takes domains; `sources` files, folders and URLs."""
        wanted = parse_redirect({"text": text.strip() or None, "ban": ban, "sources": sources})
        require_open(await self._statuses.stored(id))
        paths = intake.absolute_sources(self._limits.sources(wanted.sources))
        # A worker finds the index by these paths.
        await intake.index_files(self._database, paths, None)
        return await self._controller.redirect(id, wanted.model_copy(update={"sources": paths}))

    async def set_plan(self, id: str, plan: Sequence[str | Mapping[str, object]]) -> Status:
        """Replaces the sub-questions, and approves them. Each is a text, or `text` and `after`."""
        if not plan:
            raise DoggedlyError(ErrorKind.USAGE, "The plan is empty.", "Give a sub-question.")
        return await self._controller.redirect(id, parse_redirect({"plan": plan}))

    async def set_budget(self, id: str, usd: float) -> Status:
        """Changes the cap. A run that ended at its cap goes on, and keeps its earlier report."""
        usd = self._limits.budget(parse_budget(usd))
        return await self._controller.set_budget(id, usd)

    # Reports and their sources

    async def report(self, id: str, version: int | None = None) -> Report:
        """Returns a stored report: the latest, or an earlier version."""
        if report := await self._database.query(load_report, id, version):
            return report
        latest = None if version is None else await self._database.query(load_report, id)
        raise results.no_report(await self._statuses.stored(id), version, latest)

    async def export(self, id: str, format: Format, version: int | None = None) -> bytes:
        """Returns a stored report as a file's content. Text is UTF-8."""
        return await results.export(self._database, await self.report(id, version), format)

    async def source(self, id: str, source_id: str) -> str:
        """Returns the stored text that the run's quotes from this source were cut from."""
        return await self._database.query(load_text, id, source_id)

    async def passage(self, id: str, fact_id: str, context: int | None = None) -> Passage:
        """Returns a fact's quote, with up to `context` characters of its source on each side."""
        return await self._database.query(load_passage, id, fact_id, context)

    async def audit(
        self, target: str | Path | Report, *, version: int | None = None, live: bool = False
    ) -> Audit:
        """Checks a run's report, or a bundle, against its sources.

        A bundle needs no `async with`. Only `live` uses the network.
        """
        if isinstance(target, Report):
            return await results.audit_run(self._settings, self._database, target, live)
        if not is_bundle(target):
            return await self.audit(await self.report(str(target), version), live=live)
        if version is not None:
            raise DoggedlyError(ErrorKind.USAGE, "A bundle has one version.", "Leave it out.")
        return await results.audit_file(self._settings, Path(target), live)

    async def read(self, source: str) -> Snapshot:
        """Reads a file or page as a run would. Needs no stack, database or `async with`."""
        allowed = self._limits.sources([without_login(source)])
        return await read_source(self._settings, *intake.absolute_sources(allowed))

    # Across runs

    @property
    def memory(self) -> Memory:
        """Gives access to what is remembered from run to run. It needs no stack."""
        self._memory = self._memory or Memory(self._settings, self._database)
        return self._memory

    @property
    def monitors(self) -> Monitors:
        """Gives access to the questions that are checked again on a schedule."""
        return Monitors(self._settings, self._database, self._gateway, self._limits)

    async def spend(self, days: int = 30) -> list[DailySpend]:
        """Returns what all runs and checks cost, by day and payee. Today is the last day."""
        if not 1 <= days <= 3660:
            raise DoggedlyError(ErrorKind.USAGE, "Give between 1 and 3660 days.")
        today = datetime.combine(datetime.now(UTC), time(), UTC)
        return await self._database.query(daily_spend, today - timedelta(days=days - 1))

    async def prune(
        self,
        older_than: str,
        *,
        delete_runs: bool = False,
        delete_facts: bool = False,
        dry_run: bool = False,
    ) -> Pruned:
        """Frees the space that old runs take.

        It keeps every report, with all that its audit needs, unless `delete_runs` is set.
        """
        # Taking "90" for seconds, or "6m" for minutes, would delete everything.
        age = parse_duration(str(older_than), units="hdw")
        if age is None or age > _GREATEST_AGE.total_seconds():
            cause, fix = f"{older_than!r:.40} is not an age.", "Write it like 12h, 90d or 52w."
            raise DoggedlyError(ErrorKind.USAGE, cause, fix)
        if delete_facts and not delete_runs:
            cause = "A remembered fact stays as long as a run that used it."
            raise DoggedlyError(ErrorKind.USAGE, cause, "Add --delete-runs.")
        return await pruning.prune(
            self._database,
            datetime.now(UTC) - timedelta(seconds=age),
            delete_runs=delete_runs,
            delete_facts=delete_facts,
            dry_run=dry_run,
        )

    @property
    def _database(self) -> Database:
        if self._open_database is None:
            fix = "Use it as `async with Client() as client`."
            raise DoggedlyError(ErrorKind.USAGE, "The client is not open.", fix)
        return self._open_database

    @property
    def _statuses(self) -> StatusReader:
        return StatusReader(self._gateway, self._database)

    @property
    def _controller(self) -> RunController:
        return RunController(self._settings, self._database, self._gateway)
