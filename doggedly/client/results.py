"""What is done with a finished report: exporting it, and auditing it against its sources."""

import asyncio
from pathlib import Path

from doggedly import reports
from doggedly.core.audit import Audit, LivePage
from doggedly.core.errors import DoggedlyError, ErrorKind
from doggedly.core.evidence import Document
from doggedly.core.report import Report, ReportSource
from doggedly.core.status import Status
from doggedly.core.urls import is_web_url
from doggedly.readers.parsers import ReaderPool
from doggedly.reports.audit import audit_bundle, audit_report
from doggedly.reports.bundle import read_bundle, statements_of
from doggedly.reports.stored import load_documents
from doggedly.settings import Settings
from doggedly.store.database import Database
from doggedly.tools.web_fetch import WebFetcher
from doggedly.web.download import PageGoneError

_PAGES_AT_ONCE = 6
_READ_ANEW = "Another version of Doggedly read it first, so the page itself may be the same."


def no_report(status: Status, version: int | None, latest: Report | None) -> DoggedlyError:
    """Explains why a run has no report, or none of that version."""
    if latest:
        cause, fix = f"has no version {version}", f"The latest is {latest.version}."
    elif status.problem and not status.is_open:
        cause, fix = f"failed: {status.problem.cause.rstrip('.')}", status.problem.fix
    elif status.state == "finished":
        cause = "is a monitor's check that found no change, so it wrote no report"
        fix = "See the current one with `doggedly monitor show NAME --report`."
    else:
        cause, fix = "has no report yet", f"Wait for it with `doggedly watch {status.id}`."
    return DoggedlyError(ErrorKind.NOT_FOUND, f"The run {status.id} {cause}.", fix)


async def export(database: Database, report: Report, format: reports.Format) -> bytes:
    documents = await _documents(database, report) if format in reports.WITH_SNAPSHOTS else {}
    return await asyncio.to_thread(reports.export, report, format, documents)


async def audit_run(settings: Settings, database: Database, report: Report, live: bool) -> Audit:
    documents = await _documents(database, report)
    audit = await asyncio.to_thread(audit_report, report, documents)
    return await _with_pages(audit, settings, report) if live else audit


async def audit_file(settings: Settings, path: Path, live: bool) -> Audit:
    bundle = await asyncio.to_thread(read_bundle, path)
    audit = await asyncio.to_thread(audit_bundle, bundle)
    return await _with_pages(audit, settings, bundle.report) if live else audit


async def _documents(database: Database, report: Report) -> dict[str, Document]:
    return await database.query(load_documents, report.id, [each.id for each in report.sources])


async def _with_pages(audit: Audit, settings: Settings, report: Report) -> Audit:
    """Adds whether each cited page still has its quotes."""
    readers, slots = ReaderPool(1), asyncio.Semaphore(_PAGES_AT_ONCE)
    fetcher = WebFetcher(settings, readers)

    async def check_page(source: ReportSource, quotes: tuple[str, ...]) -> LivePage:
        page = LivePage(source_id=source.id, url=source.url, state="unknown")
        # Someone else's bundle must not have files on this machine read.
        if not is_web_url(source.url):
            return page.model_copy(update={"detail": "It is not a web page."})
        try:
            async with slots:
                snapshot = await fetcher.fetch(source.url)
        except PageGoneError:
            return page.model_copy(update={"state": "gone", "lost": quotes})
        except DoggedlyError as error:
            return page.model_copy(update={"detail": error.cause})
        text = _normalised(snapshot.document.text)
        lost = tuple(quote for quote in quotes if _normalised(quote) not in text)
        if lost and source.readers != snapshot.readers:
            page = page.model_copy(update={"detail": _READ_ANEW})
        return page.model_copy(update={"state": "changed" if lost else "intact", "lost": lost})

    try:
        pages = await asyncio.gather(
            *(check_page(*cited) for cited in _cited_quotes(report).items())
        )
    finally:
        await fetcher.close()
        await readers.close()
    return audit.model_copy(update={"pages": tuple(pages)})


def _cited_quotes(report: Report) -> dict[ReportSource, tuple[str, ...]]:
    citing = (each for each in statements_of(report) if each.kind != "quote")
    cited = {id for statement in citing for id in statement.sentence.fact_ids}
    facts = [fact for fact in report.facts if fact.id in cited]
    return {
        source: quotes
        for source in report.sources
        if (quotes := tuple(fact.quote for fact in facts if fact.source_id == source.id))
    }


def _normalised(text: str) -> str:
    """Drops spacing and emphasis, whose change does not take a quote off its page."""
    return "".join(text.split()).translate(str.maketrans("“”‘’", "\"\"''", "`*_|"))
