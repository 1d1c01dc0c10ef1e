"""Reads a watched source again, and holds its facts against the text that changed."""

import asyncio
from datetime import UTC, datetime

from sqlalchemy import Connection

from doggedly.activities.analyze import reader_of
from doggedly.activities.choose_text import choose_text, read_entry, require_in_scope
from doggedly.activities.services import Services
from doggedly.activities.wrapper import gives_up
from doggedly.core.errors import DoggedlyError, ErrorKind
from doggedly.core.evidence import Snapshot
from doggedly.core.goal import is_url
from doggedly.core.monitors.change_report import quote_of, quotes_of
from doggedly.core.monitors.changes.across_sources import is_copy
from doggedly.core.monitors.changes.edits import edit_between
from doggedly.core.monitors.changes.judging import has_relevant_edit, judge
from doggedly.core.monitors.changes.rereading import (
    as_quoted_in,
    doubt_about,
    gap_for,
    is_plain,
    reread,
)
from doggedly.core.monitors.records import Change
from doggedly.core.monitors.steps import (
    CompareStep,
    GatherResult,
    GatherStep,
    RevisitResult,
    RevisitStep,
)
from doggedly.core.run.steps import PAGE_SECONDS, FetchStep, Result
from doggedly.core.run.working_memory import aims_of
from doggedly.core.scope import Scope
from doggedly.core.spec import RunSpec
from doggedly.core.urls import covers
from doggedly.library.feeds import FeedFoundError
from doggedly.llm.endpoint import split_name
from doggedly.monitors import checks, watched
from doggedly.monitors.watched import CheckRef, Watched, note_visit
from doggedly.reports.wording import counted
from doggedly.store.runs import evidence
from doggedly.store.runs.bans import load_scope
from doggedly.store.runs.bindings import load_run_settings
from doggedly.store.runs.http_cache import has_same_bytes
from doggedly.store.runs.runs import load_spec
from doggedly.store.runs.snapshots import load_snapshot, save_snapshots
from doggedly.store.tables.run_tables import facts, sources
from doggedly.tools import comparer
from doggedly.web.download import PageGoneError

_SETTLED = {"due": False, "hits": (), "rereading": ""}
# How the readers begin to say why they refuse some bytes.
_REFUSED = "Could not read {}: It"


async def revisit(services: Services, step: RevisitStep) -> RevisitResult:
    database = services.database
    spec, check_ref, source, old = await database.query(_load_source, step.run_id, step.source)
    scope = await database.query(load_scope, spec)
    if any(covers(each, source.url) for each in scope.banned_sources):
        # Its baseline stays, in case the ban is lifted.
        await database.transact(note_visit, check_ref, source, "unchanged")
        return RevisitResult(note="banned")
    try:
        new, is_page = await _read_again(services, spec, scope, source)
    except PageGoneError:
        await database.transact(_note_gone, check_ref, source, old)
        return RevisitResult(note="gone")
    except DoggedlyError as error:
        if isinstance(error, FeedFoundError) and source.url in spec.goal.sources:
            await database.transact(watched.list_as_feed, check_ref, source)
            return RevisitResult(note="a feed")
        if not gives_up(step, error) and (error.retry_after or 0) < PAGE_SECONDS:
            raise
        # A page that was never read gets one more check to come back in.
        may_return = error.kind in (ErrorKind.THROTTLED, ErrorKind.UNAVAILABLE)
        source = source.model_copy(update={"due": may_return and not source.tried_in})
        cause = f"Could not read {source.url[:200]}: {error.cause}"
        await database.transact(note_visit, check_ref, source, "down", cause=cause)
        return RevisitResult(note=error.cause)
    is_same = (
        old.sha256 == new.sha256 if old else await _is_mirror(services, check_ref, source, new)
    )
    if is_same:
        source = source.model_copy(update=_SETTLED)
        if old and old.readers != new.readers:
            await database.transact(save_snapshots, [new])
            source = source.model_copy(update={"snapshot_id": new.id})
        await database.transact(note_visit, check_ref, source, "unchanged")
        return RevisitResult(note="unchanged" if old else "a copy")
    await database.transact(save_snapshots, [new])
    return RevisitResult(snapshot_id=new.id, is_page=is_page, note="changed" if old else "new")


async def compare(services: Services, step: CompareStep) -> Result:
    database, now = services.database, datetime.now(UTC)
    spec, check_ref, source, old = await database.query(_load_source, step.run_id, step.source)
    if source.tried_in == check_ref.number:
        return Result(note="compared already")
    new = await database.query(load_snapshot, step.snapshot_id)
    before, watching = old.document if old else None, list(source.facts)
    doubts: list[str] = []
    is_whole = True
    aims = aims_of(spec, step.brief)
    if rereading := await database.query(_rereading, check_ref, source, old, new):
        same_bytes = rereading == "same_bytes"
        before, watching, doubts = await asyncio.to_thread(
            reread, before, watching, new.document, aims, same_bytes=same_bytes
        )
    edit = await asyncio.to_thread(edit_between, before, watching, new.document)
    if step.use_model and await asyncio.to_thread(has_relevant_edit, new.document, edit, aims):
        report = await database.query(checks.current_report, step.run_id)
        known = quotes_of(report) if report else []
        case = comparer.ChangedSource(spec, step.brief, before, new, edit, known)
        run = await database.query(load_run_settings, services.settings, step.run_id)
        with run.calling(split_name(spec.fast_model or "")[0]):
            reader = reader_of(spec, run)
        outcome, rivals, is_whole = await comparer.compare(services.models, case, reader)
    else:
        outcome, rivals = await asyncio.to_thread(judge, before, new.document, edit, aims), {}
    shifts = outcome.shifts
    if rereading and shifts and old and before:
        shifts = await asyncio.to_thread(as_quoted_in, old.document, before, shifts)
    changes = []
    for kind, was, is_now in shifts:
        rival = rivals.get(is_now) if is_now else None
        earlier = quote_of(was, old, source.seen_at) if was and old else rival
        later = is_now and quote_of(is_now, new, now)
        changes.append(Change(kind="contradicted" if rival else kind, before=earlier, after=later))
    polled = source.polled or (step.is_page and bool(outcome.facts))
    baseline = {"snapshot_id": new.id, "facts": tuple(outcome.facts), "seen_at": now}
    source = source.model_copy(update=baseline | _SETTLED | {"polled": polled})
    state: watched.Outcome = "unchanged" if before == new.document else "changed"
    in_part = "" if is_whole else f"Only part of the new text of {new.url[:200]} was read."
    gap = f"{gap_for(new.url, doubts)} {in_part}".strip()
    await database.transact(note_visit, check_ref, source, state, changes=changes, cause=gap)
    return Result(note=counted(len(changes), "change"))


async def gather(services: Services, step: GatherStep) -> GatherResult:
    """Gives this check's run every watched fact, if the full report must be written again."""
    if not await services.database.query(checks.report_is_stale, step.run_id):
        return GatherResult(note="the report still holds")
    marks = await services.database.transact(_copy_facts, step.run_id)
    return GatherResult(
        brief=step.brief.model_copy(update=marks), note=counted(marks["fact_mark"], "fact")
    )


def _load_source(
    connection: Connection, run_id: str, id: str
) -> tuple[RunSpec, CheckRef, Watched, Snapshot | None]:
    check_ref = watched.load_check_ref(connection, run_id)
    source = watched.load_watched(connection, check_ref.monitor, id)
    old = load_snapshot(connection, source.snapshot_id) if source.snapshot_id else None
    return load_spec(connection, run_id), check_ref, source, old


def _note_gone(
    connection: Connection, check_ref: CheckRef, source: Watched, old: Snapshot | None
) -> None:
    quotes = [quote_of(fact, old, source.seen_at) for fact in source.facts if old]
    empty = source.model_copy(update=_SETTLED | {"snapshot_id": None, "facts": ()})
    if source.rereading == "unsure" and not source.listed_id:
        gap = gap_for(source.url, [doubt_about(each.quote) for each in quotes])
        note_visit(connection, check_ref, empty, "unchanged", cause=gap)
    else:
        gone = [Change(kind="withdrawn", before=each) for each in quotes]
        note_visit(connection, check_ref, empty, "changed" if old else "unchanged", changes=gone)


def _rereading(
    connection: Connection,
    check_ref: CheckRef,
    source: Watched,
    old: Snapshot | None,
    new: Snapshot,
) -> watched.Rereading:
    """Says what is known of the bytes, if the new text may differ only because the readers do."""
    if old is None:
        if source.rereading or not source.polled or source.readers == new.readers:
            return source.rereading
        gaps = (source.cause, *checks.baseline_gaps(connection, check_ref.monitor))
        last = gaps[:1] if source.tried_in else gaps
        was_refused = any(gap.startswith(_REFUSED.format(source.url[:200])) for gap in last)
        return "unsure" if was_refused else ""
    if old.readers == new.readers:
        return ""
    is_listed = source.rereading == "same_bytes" and new.id == source.listed_id
    if is_listed or has_same_bytes(connection, new.url, old.sha256, new.sha256):
        return "same_bytes"
    return "" if is_plain(new.url, new.document) else "unsure"


async def _read_again(
    services: Services, spec: RunSpec, scope: Scope, source: Watched
) -> tuple[Snapshot, bool]:
    """The text, and whether it is that of a page, which can be asked for again."""
    if source.polled:
        # With no abstract or summary to fall back on, an outage cannot look like a change.
        snapshot = await services.fetcher.fetch(source.url)
        require_in_scope(scope.model_copy(update={"include_domains": ()}), snapshot.url)
        return snapshot, True
    if source.listed_id:
        listed = await services.database.query(load_snapshot, source.listed_id)
        reading = await read_entry(services, spec, listed, scope)
        is_page = reading.snapshot.sha256 != listed.sha256
    elif is_url(source.url) or source.hits:
        step = FetchStep(run_id=spec.id, url=source.url)
        reading = await choose_text(services, spec, step, scope, source.hits)
        is_page = not (reading.gaps or any(hit.snapshot_id for hit in source.hits))
    else:
        raise PageGoneError(ErrorKind.NOT_FOUND, "The file was deleted.")
    require_in_scope(scope, reading.snapshot.url, reading.snapshot.document.published)
    return reading.snapshot, is_page


async def _is_mirror(
    services: Services, check_ref: CheckRef, source: Watched, new: Snapshot
) -> bool:
    """Whether a new page copies a known one. A file never does: it may be moved and edited."""

    def known(connection: Connection) -> list[Snapshot]:
        others = (
            each for each in watched.with_facts(connection, check_ref.monitor) if not each.due
        )
        return [load_snapshot(connection, each.snapshot_id or "") for each in others]

    if source.polled or not is_url(source.url):
        return False
    return await asyncio.to_thread(is_copy, new, await services.database.query(known))


def _copy_facts(connection: Connection, run_id: str) -> dict[str, int]:
    for source in watched.with_facts(
        connection, watched.load_check_ref(connection, run_id).monitor
    ):
        snapshot = load_snapshot(connection, source.snapshot_id or "")
        number = evidence.add_source(connection, run_id, snapshot.id)
        evidence.add_facts(connection, run_id, number, snapshot.document.text, source.facts)
    return {
        "source_mark": evidence.last_number(connection, sources, run_id),
        "fact_mark": evidence.last_number(connection, facts, run_id),
    }
