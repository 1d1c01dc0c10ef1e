"""What runs leave: reports, the sources behind them, and the bill."""

from datetime import UTC, datetime, time, timedelta
from pathlib import Path

from doggedly.client import archive
from doggedly.client.following import Following
from doggedly.core.audit import Audit
from doggedly.core.errors import DoggedlyError, ErrorKind
from doggedly.core.progress import DailySpend, Passage
from doggedly.core.report import Report
from doggedly.reports import Format
from doggedly.reports.bundle import is_bundle
from doggedly.reports.stored import load_passage, load_text
from doggedly.store.billing.spending import daily_spend
from doggedly.store.runs.reports import load_report


class Results(Following):
    async def result(self, id: str) -> Report:
        """Waits for the report. Raises if the run fails, or pauses itself for want of a key."""
        async for status in self.watch(id):
            if problem := status.problem:
                then = f" Then run `doggedly resume {id}`." if status.is_open else ""
                raise DoggedlyError(problem.kind, problem.cause, problem.fix + then)
        return await self.report(id)

    async def report(self, id: str, version: int | None = None) -> Report:
        """A stored report: the latest, or an earlier version."""
        if report := await self._database.query(load_report, id, version):
            return report
        status = await self._statuses.stored(id)
        if version is not None and (latest := await self._database.query(load_report, id)):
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
        return await self._database.query(load_text, id, source_id)

    async def passage(self, id: str, fact_id: str, context: int | None = None) -> Passage:
        """A fact's quote, with up to `context` characters of the stored text on each side."""
        return await self._database.query(load_passage, id, fact_id, context)

    async def audit(
        self, target: str | Path | Report, *, version: int | None = None, live: bool = False
    ) -> Audit:
        """Checks a run, or a bundle, which needs no `async with`. Only `live` uses the network."""
        if isinstance(target, Report):
            return await archive.audit_run(self._settings, self._database, target, live)
        if not is_bundle(target):
            return await self.audit(await self.report(str(target), version), live=live)
        if version is not None:
            raise DoggedlyError(ErrorKind.USAGE, "A bundle has one version.", "Leave it out.")
        return await archive.audit_file(self._settings, Path(target), live)

    async def spend(self, days: int = 30) -> list[DailySpend]:
        """Of all runs and checks, by day and payee. Today is the last of the days."""
        if not 1 <= days <= 3660:
            raise DoggedlyError(ErrorKind.USAGE, "Give between 1 and 3660 days.")
        today = datetime.combine(datetime.now(UTC), time(), UTC)
        return await self._database.query(daily_spend, today - timedelta(days=days - 1))
