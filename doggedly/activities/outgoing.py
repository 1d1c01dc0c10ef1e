"""The one place that decides which words may leave a run for a search backend."""

import asyncio
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from itertools import starmap

from sqlalchemy import ColumnElement, Connection, select

from doggedly.core.goal import Goal, is_url
from doggedly.core.privacy import SentQuery, public_part
from doggedly.core.second_source import LAST_WORD
from doggedly.core.spec import OWN_SOURCES, RunSpec
from doggedly.core.steps import SearchStep
from doggedly.memory import privacy
from doggedly.memory.database import Database
from doggedly.memory.library_tables import documents, members
from doggedly.memory.privacy import origin_at, private_texts
from doggedly.memory.tables import journal, runs, snapshots, sources
from doggedly.tools.search.registry import built_in_names, is_plugin

_MARKED = snapshots.outerjoin(private_texts, private_texts.c.sha256 == snapshots.c.sha256)


@dataclass
class _Seen:
    """The texts that a run has met, as one backend may know them."""

    typed: list[str]
    public: list[str] = field(default_factory=list)
    private: list[str] = field(default_factory=list)


async def outgoing_query(database: Database, spec: RunSpec, step: SearchStep) -> SentQuery:
    """What may be sent for this search, whoever wrote it."""
    if spec.goal.share_private or step.backend == OWN_SOURCES:
        return SentQuery(step.query)
    # A backend that gave private text learns nothing by getting it back.
    if await database.ask(private_origins, spec.id, step.corpus_ids) <= {step.backend}:
        return SentQuery(step.query)
    seen = await database.ask(_seen_by, step)
    query = await asyncio.to_thread(
        public_part, step.query, typed=seen.typed, public=seen.public, private=seen.private
    )
    return await database.change(privacy.save_sent, step, query)


def private_origins(connection: Connection, run_id: str, corpus_ids: Sequence[str]) -> set[str]:
    """The backends whose private text may reach the run's model or rules.

    What the goal names counts from the start, so that no query depends on which step came first.
    """
    goals = _thread(connection, run_id)
    origins = {name for goal in goals.values() for name in goal.search if is_plugin(name)}
    if any(goal.recall_private or not all(map(is_url, goal.sources)) for goal in goals.values()):
        origins.add(OWN_SOURCES)
    met = _read_by(goals)
    if OWN_SOURCES not in origins:  # a redirect may have added files
        indexed = select(documents.c.snapshot_id).join(members)
        met |= snapshots.c.id.in_(indexed.where(members.c.corpus_id.in_(corpus_ids)))
    texts = select(snapshots.c.url, private_texts.c.origin).select_from(_MARKED).where(met)
    return origins.union(filter(None, starmap(origin_at, connection.execute(texts))))


def _read_by(run_ids: Collection[str]) -> ColumnElement[bool]:
    return snapshots.c.id.in_(select(sources.c.snapshot_id).where(sources.c.run_id.in_(run_ids)))


def _thread(connection: Connection, run_id: str) -> dict[str, Goal]:
    """The run's goal and those of the runs that it follows, whose answers it is told."""
    goals: dict[str, Goal] = {}
    id: str | None = run_id
    while id and id not in goals:
        if not (stored := connection.scalar(select(runs.c.goal).filter_by(id=id))):
            break  # pruned
        goals[id] = Goal.model_validate(stored)
        id = goals[id].follows
    return goals


def _seen_by(connection: Connection, step: SearchStep) -> _Seen:
    goals = _thread(connection, step.run_id)
    seen = _Seen([*step.cleared, LAST_WORD])
    for goal in goals.values():
        seen.typed += [goal.question, *goal.criteria, *goal.constraints, *goal.include_domains]
        seen.typed += filter(is_url, goal.sources)
    _add_sources(connection, seen, goals, step.backend)
    _add_hits(connection, seen, goals, step.backend)
    return seen


def _add_sources(
    connection: Connection, seen: _Seen, run_ids: Collection[str], backend: str
) -> None:
    query = select(snapshots.c.url, private_texts.c.origin, snapshots.c.title, snapshots.c.text)
    rows = connection.execute(query.select_from(_MARKED).where(_read_by(run_ids)))
    for url, marked, title, text in rows:
        is_known = origin_at(url, marked) in (None, backend)
        (seen.public if is_known else seen.private).extend([title, text])


def _add_hits(connection: Connection, seen: _Seen, run_ids: Collection[str], backend: str) -> None:
    searches = select(journal.c.backend, journal.c.hits).where(journal.c.run_id.in_(run_ids))
    for origin, hits in connection.execute(searches.where(journal.c.activity == "search")):
        is_known = origin == backend or origin in built_in_names()
        for hit in hits:
            (seen.public if is_known else seen.private).extend([hit["title"], hit["snippet"]])
