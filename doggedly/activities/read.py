"""The tool calls: search, fetch and analyse."""

import asyncio
from datetime import UTC, datetime

from sqlalchemy import Connection

from doggedly.activities.choose_text import read, require_in_scope
from doggedly.activities.outgoing import outgoing_query
from doggedly.activities.reason import rarity
from doggedly.activities.services import Services
from doggedly.core.evidence import Snapshot
from doggedly.core.extractive.leads import worth_reading
from doggedly.core.memory.reuse import max_age
from doggedly.core.papers import identities
from doggedly.core.run.steps import Analysed, AnalyzeStep, Fetched, FetchStep, Found, SearchStep
from doggedly.core.scope import UNDATED, days_of
from doggedly.core.spec import RunSpec
from doggedly.core.urls import host_of
from doggedly.library.feed_sources import FeedFoundError, index_feed
from doggedly.memory.episodic import fresh_page
from doggedly.reports.wording import counted
from doggedly.search.registry import is_plugin
from doggedly.store.locks import lock_run
from doggedly.store.runs import evidence
from doggedly.store.runs.bans import load_scope
from doggedly.store.runs.hits import hits_for, save_hits, source_with_doi
from doggedly.store.runs.runs import load_spec
from doggedly.store.runs.snapshots import load_snapshot, save_snapshots
from doggedly.tools import content_analyzer
from doggedly.tools.web_search import HITS_PER_QUERY


async def search(services: Services, step: SearchStep) -> Found:
    spec = await services.database.ask(load_spec, step.run_id)
    # A deep run's searches overlap, so many of the first hits have been read already.
    limit = HITS_PER_QUERY * (2 if spec.goal.depth == "deep" else 1)
    query = await outgoing_query(services.database, spec, step)
    held = f"; held back as private: {' '.join(query.withheld)}"[:200] if query.withheld else ""
    if query.withheld and not query.text:
        return Found(urls=(), withheld=query.withheld, note=f"not sent{held}")
    scope = await services.database.ask(load_scope, spec, step.banned)
    hits = await services.search.search(step.model_copy(update={"query": query.text}), scope, limit)
    await services.database.change(save_hits, step, hits, private=is_plugin(step.backend))
    worthy = sorted(
        worth_reading(hits, step.name), key=lambda h: host_of(h.url) in step.poor_domains
    )
    return Found(
        urls=tuple(hit.url for hit in worthy),
        aliases={hit.url: others for hit in worthy if (others := identities(hit)[1:])},
        withheld=query.withheld,
        note=counted(len(hits), "hit") + held,
    )


async def fetch(services: Services, step: FetchStep) -> Fetched:
    """Researchers often want a page at the same moment. The later one then finds it known."""
    async with services.fetching.setdefault((step.run_id, step.url), asyncio.Lock()):
        return await _fetch(services, step)


async def _fetch(services: Services, step: FetchStep) -> Fetched:
    database = services.database
    spec = await database.ask(load_spec, step.run_id)
    scope = await database.ask(load_scope, spec, step.banned)
    if step.named:
        scope = scope.model_copy(update={"include_domains": ()})
    hits = await database.ask(hits_for, step.run_id, step.url)
    doi = next((hit.doi for hit in hits if hit.doi), None)
    # Another researcher may have read it, or another search found it at another address.
    if known := await database.ask(_known, step.run_id, step.url, doi):
        others = await database.ask(evidence.others_fact_mark, step, known)
        return Fetched(source=known, reused=True, others_fact_mark=others, note=f"S{known}")
    if remembered := await database.ask(_remembered, spec, step.url):
        require_in_scope(scope, remembered.url, remembered.document.published)
        number = await database.change(_store, step, remembered)
        return Fetched(source=number, reused=True, note=f"S{number}, from memory")
    try:
        snapshot, gaps = await read(services, spec, step, scope, hits)
    except FeedFoundError as feed:
        if not step.named:
            raise
        require_in_scope(scope, feed.url)
        corpus = await asyncio.to_thread(index_feed, database, feed.data, feed.url)
        return Fetched(corpus_id=corpus.id, note=f"a feed of {counted(corpus.documents, 'item')}")
    require_in_scope(scope, snapshot.url, snapshot.document.published)
    if scope.has_dates and not days_of(snapshot.document.published):
        gaps += (UNDATED,)
    number = await database.change(_store, step, snapshot)
    others = (
        await database.ask(evidence.others_fact_mark, step, number) if step.researcher else None
    )
    note = f"S{number} {snapshot.document.title[:120]}"
    return Fetched(source=number, gaps=gaps, others_fact_mark=others, note=note)


async def analyze(services: Services, step: AnalyzeStep) -> Analysed:
    database = services.database
    spec = await database.ask(load_spec, step.run_id)
    source = await database.ask(evidence.load_source, step.run_id, step.source)
    weights = await rarity(services, spec, step.brief)
    findings = await content_analyzer.analyze(services.models, spec, step, source, weights)
    numbers = await database.change(
        evidence.add_facts, step.run_id, step.source, source.document.text, findings
    )
    return Analysed(facts=tuple(numbers), note=counted(len(numbers), "fact"))


def _known(connection: Connection, run_id: str, url: str, doi: str | None) -> int | None:
    return evidence.source_at(connection, run_id, url) or source_with_doi(connection, run_id, doi)


def _remembered(connection: Connection, spec: RunSpec, url: str) -> Snapshot | None:
    if spec.goal.no_memory:
        return None
    since = datetime.now(UTC) - max_age(spec)
    snapshot_id = fresh_page(connection, spec.goal.collection, url, since)
    return load_snapshot(connection, snapshot_id) if snapshot_id else None


def _store(connection: Connection, step: FetchStep, snapshot: Snapshot) -> int:
    run_id = step.run_id
    lock_run(connection, run_id)
    if known := source_with_doi(connection, run_id, snapshot.document.doi):
        return known
    save_snapshots(connection, [snapshot])
    return evidence.add_source(connection, run_id, snapshot.id, step.researcher)
