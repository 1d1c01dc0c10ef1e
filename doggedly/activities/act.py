"""Fetch: stores a page as a source."""

import asyncio
from datetime import UTC, datetime

from sqlalchemy import Connection

from doggedly.activities.choose_text import choose_text, require_in_scope
from doggedly.activities.services import Services
from doggedly.core.evidence import Snapshot
from doggedly.core.memory.reuse import max_age
from doggedly.core.papers import doi_in
from doggedly.core.run.steps import FetchResult, FetchStep
from doggedly.core.scope import UNDATED, days_of
from doggedly.core.spec import RunSpec
from doggedly.library.feeds import FeedFoundError
from doggedly.library.indexing import index_feed
from doggedly.memory.episodic import fresh_page
from doggedly.reports.wording import counted
from doggedly.store.locks import lock_run
from doggedly.store.runs import evidence
from doggedly.store.runs.bans import load_scope
from doggedly.store.runs.journal import hits_for, source_with_doi
from doggedly.store.runs.runs import load_spec
from doggedly.store.runs.snapshots import load_snapshot, save_snapshots


async def fetch(services: Services, step: FetchStep) -> FetchResult:
    """Stores a page as a source. Of researchers that want it at once, the later finds it known."""
    async with services.fetching.setdefault((step.run_id, step.url), asyncio.Lock()):
        return await _fetch(services, step)


async def _fetch(services: Services, step: FetchStep) -> FetchResult:
    database = services.database
    spec = await database.query(load_spec, step.run_id)
    scope = await database.query(load_scope, spec, step.banned)
    if step.named:
        scope = scope.model_copy(update={"include_domains": ()})
    hits = await database.query(hits_for, step.run_id, step.url)
    doi = next((hit.doi for hit in hits if hit.doi), doi_in(step.url))
    # Another researcher may have read it, or another search found it at another address.
    if known := await database.query(_known, step.run_id, step.url, doi):
        others = await database.query(evidence.others_fact_mark, step, known)
        return FetchResult(source=known, reused=True, others_fact_mark=others, note=f"S{known}")
    if remembered := await database.query(_remembered, spec, step.url):
        require_in_scope(scope, remembered.url, remembered.document.published)
        number = await database.transact(_store, step, remembered, doi)
        return FetchResult(source=number, reused=True, note=f"S{number}, from memory")
    try:
        snapshot, gaps = await choose_text(services, spec, step, scope, hits)
    except FeedFoundError as feed:
        if not step.named:
            raise
        require_in_scope(scope, feed.url)
        corpus = await asyncio.to_thread(index_feed, database, feed.data, feed.url)
        return FetchResult(
            corpus_id=corpus.id, note=f"a feed of {counted(corpus.documents, 'item')}"
        )
    require_in_scope(scope, snapshot.url, snapshot.document.published)
    if scope.has_dates and not days_of(snapshot.document.published):
        gaps += (UNDATED,)
    number = await database.transact(_store, step, snapshot, doi)
    others = await database.query(evidence.others_fact_mark, step, number)
    note = f"S{number} {snapshot.document.title[:120]}"
    return FetchResult(source=number, gaps=gaps, others_fact_mark=others, note=note)


def _known(connection: Connection, run_id: str, url: str, doi: str | None) -> int | None:
    return evidence.source_at(connection, run_id, url) or source_with_doi(connection, run_id, doi)


def _remembered(connection: Connection, spec: RunSpec, url: str) -> Snapshot | None:
    if spec.goal.no_memory:
        return None
    since = datetime.now(UTC) - max_age(spec)
    snapshot_id = fresh_page(connection, spec.goal, url, since)
    return load_snapshot(connection, snapshot_id) if snapshot_id else None


def _store(connection: Connection, step: FetchStep, snapshot: Snapshot, doi: str | None) -> int:
    """Stores a source. The DOI is the hit's: a paper and its landing page both state theirs."""
    run_id = step.run_id
    lock_run(connection, run_id)
    if known := source_with_doi(connection, run_id, doi):
        return known
    save_snapshots(connection, [snapshot])
    return evidence.add_source(connection, run_id, snapshot.id, step.researcher)
