"""Turns the research of a monitor's first check into what the later ones compare with."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime

from sqlalchemy import Connection, insert, select, update

from doggedly.core.goal import is_url
from doggedly.core.monitors.steps import DiscoverySource
from doggedly.core.report import Report
from doggedly.core.run.state import ResearchState
from doggedly.core.run.steps import ModelStep, PromptContext
from doggedly.core.run.working_memory import (
    Finding,
    JournalEntry,
    WorkingMemory,
    one_for_each_quote,
)
from doggedly.core.spec import OWN_SOURCES, RunSpec
from doggedly.core.urls import canonical_url
from doggedly.monitors import watched
from doggedly.monitors.monitors import forget_baseline
from doggedly.monitors.watched import CheckRef, Watched
from doggedly.readers import readers_version
from doggedly.store.runs import evidence
from doggedly.store.runs.journal import hits_for, load_sent
from doggedly.store.runs.runs import load_state
from doggedly.store.tables.monitor_tables import listings, monitors
from doggedly.store.tables.run_tables import journal, snapshots

# Every check makes these searches again, and most backends charge for each.
MOST_SEARCHES = 6
_CAPPED = ("budget", "max_tokens", "max_time")


def adopt_baseline(connection: Connection, ref: CheckRef, report: Report) -> None:
    state = ResearchState.model_validate_json(load_state(connection, report.id) or "")
    step = ModelStep(run_id=report.id, iteration=state.iteration, brief=state.brief)
    memory = evidence.load_working_memory(connection, step, checked=True)
    searches = _searches(connection, report.id)
    listed = {
        canonical_url(url): Watched.at(url, snapshot_id=id, listed_id=id)
        for corpus_id in state.brief.corpus_ids
        for url, id in watched.entries_of(connection, corpus_id).items()
    }
    named = [url for url in memory.spec.goal.sources if is_url(url)]
    feeds = [url for url in named if state.is_feed(url)]
    unread = (url for url in named if not state.was_read(url))
    hits_left = memory.spec.effort.hits_per_search if report.stop_reason in _CAPPED else 0

    forget_baseline(connection, ref.monitor)
    sources = [
        *_read(connection, memory, report, listed, ref),
        *listed.values(),
        *(Watched.at(url, polled=True, readers=readers_version()) for url in unread),
        *_found(connection, report.id, searches, hits_left, state),
    ]
    watched.add_watched(connection, ref.monitor, sources)
    asked = _discovery_sources(memory.spec, feeds, searches)
    if rows := [each.model_dump() for each in asked]:
        connection.execute(
            insert(listings).values(monitor=ref.monitor, readers=readers_version()), rows
        )
    kept = state.brief.model_dump(include={"plan", "comparison", "directions", "edits", "banned"})
    sent = [each.target for each in asked if each.kind == "search"]
    context = PromptContext.model_validate(kept | {"sent_queries": sent}).model_dump(mode="json")
    connection.execute(update(monitors).filter_by(key=ref.monitor).values(brief=context))


def _searches(connection: Connection, run_id: str) -> list[JournalEntry]:
    """Each with its query as it was sent, which may lack private words."""
    sent = load_sent(connection, run_id)
    query = select(journal).filter_by(run_id=run_id, activity="search")
    rows = connection.execute(
        query.where(journal.c.backend != OWN_SOURCES).order_by(journal.c.started_at, journal.c.key)
    )
    targets = ((row, sent[row.key].text if row.key in sent else row.target) for row in rows)
    return [
        JournalEntry.model_validate(row._asdict() | {"target": text})
        for row, text in targets
        if text
    ]


def _read(
    connection: Connection,
    memory: WorkingMemory,
    report: Report,
    listed: dict[str, Watched],
    ref: CheckRef,
) -> Iterator[Watched]:
    idle_copies = {each.id for each in report.sources if each.copy_of and not each.cited}
    named = {canonical_url(url) for url in memory.spec.goal.sources if is_url(url)}
    for number, snapshot in memory.sources.items():
        entry = listed.get(canonical_url(snapshot.url))
        hits = hits_for(connection, report.id, snapshot.url)
        if f"S{number}" in idle_copies and not (entry or canonical_url(snapshot.url) in named):
            yield Watched.at(snapshot.url)
            continue
        facts = one_for_each_quote(fact for fact in memory.facts if fact.source == number)
        given = [entry.listed_id if entry else None, *(hit.snapshot_id for hit in hits)]
        hashes = connection.scalars(select(snapshots.c.sha256).where(snapshots.c.id.in_(given)))
        is_page = snapshot.sha256 not in set(hashes) and all(
            hit.abstract != snapshot.document.text for hit in hits
        )
        yield Watched.at(
            snapshot.url,
            snapshot_id=snapshot.id,
            facts=[Finding.model_validate(dict(each)) for each in facts],
            listed_id=entry and entry.listed_id,
            polled=is_page and is_url(snapshot.url),
            tried_in=ref.number,
            seen_at=datetime.now(UTC),
        )


def _found(
    connection: Connection,
    run_id: str,
    searches: Sequence[JournalEntry],
    hits_left: int,
    state: ResearchState,
) -> Iterator[Watched]:
    """A hit that was passed over is not news later, unless a cap kept it from being read."""
    for search in searches:
        for hit in search.hits[:hits_left]:
            if not state.was_tried(hit.url):
                yield Watched.at(hit.url, hits=hits_for(connection, run_id, hit.url), due=True)
    yield from (Watched.at(hit.url) for search in searches for hit in search.hits)


def _discovery_sources(
    spec: RunSpec, feeds: Sequence[str], searches: Sequence[JournalEntry]
) -> list[DiscoverySource]:
    asked = [(each.target, each.backend) for each in searches if not each.failed]
    asked = asked or [(spec.goal.question, backend) for backend in spec.backends]
    has_files = not all(map(is_url, spec.goal.sources))
    found = [{"kind": "files", "target": ""}] if has_files else []
    found += [{"kind": "feed", "target": url} for url in feeds]
    for query, backend in list(dict.fromkeys(asked))[:MOST_SEARCHES]:
        found.append({"kind": "search", "target": query, "backend": backend})
    return [DiscoverySource.model_validate(each | {"number": n}) for n, each in enumerate(found, 1)]
