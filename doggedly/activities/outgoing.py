"""The one place that decides which words may leave a run for a search backend or a tool."""

import asyncio
from collections.abc import Mapping, Sequence
from itertools import chain
from typing import NamedTuple

from sqlalchemy import Connection

from doggedly.core.extractive.second_source import LAST_WORD
from doggedly.core.goal import is_url
from doggedly.core.plan import ToolOffer
from doggedly.core.privacy import SentQuery, private_words, public_part
from doggedly.core.run.steps import SearchStep, ToolStep
from doggedly.core.spec import OWN_SOURCES, RunSpec
from doggedly.search.registry import built_in_names, is_plugin
from doggedly.store.database import Database
from doggedly.store.runs import journal, privacy
from doggedly.store.runs.runs import last_context


class _Seen(NamedTuple):
    typed: list[str]
    public: list[str]
    private: list[str]


async def outgoing_query(database: Database, spec: RunSpec, step: SearchStep) -> SentQuery:
    """Decides what may be sent for this search, whoever wrote it."""
    if spec.goal.share_private or step.backend == OWN_SOURCES:
        return SentQuery(step.query)
    # A backend that gave private text learns nothing by getting it back.
    if await database.query(private_origins, spec.id, step.corpus_ids) <= {step.backend}:
        return SentQuery(step.query)
    seen = await database.query(_seen_by, step, step.backend)
    query = await asyncio.to_thread(
        public_part, step.query, typed=seen.typed, public=seen.public, private=seen.private
    )
    return await database.transact(journal.save_sent, step, query)


async def private_arguments(
    database: Database,
    spec: RunSpec,
    step: ToolStep,
    offer: ToolOffer,
    arguments: Mapping[str, object],
    receiver: str | None,
) -> tuple[str, ...]:
    """The words of a call that may not go to the function or server `receiver`, or to anyone."""
    if await database.query(private_origins, spec.id, step.corpus_ids) <= {receiver}:
        return ()
    seen = await database.query(_seen_by, step, receiver)
    public = [offer.name, offer.description, offer.parameters, *seen.public]
    return await asyncio.to_thread(
        private_words, arguments, spec.today, typed=seen.typed, public=public, private=seen.private
    )


def private_origins(connection: Connection, run_id: str, corpus_ids: Sequence[str]) -> set[str]:
    """The backends and tools whose private text may reach the run's model or rules.

    What the goal names counts from the start, so that no query depends on which step came first.
    """
    goals = privacy.goals_followed(connection, run_id)
    origins = {name for goal in goals.values() for name in goal.search if is_plugin(name)}
    if any(goal.recall_private or not all(map(is_url, goal.sources)) for goal in goals.values()):
        origins.add(OWN_SOURCES)
    added_by_redirects = () if OWN_SOURCES in origins else corpus_ids
    return origins | privacy.origins_met(connection, goals, added_by_redirects)


def _seen_by(connection: Connection, step: SearchStep | ToolStep, receiver: str | None) -> _Seen:
    """Sorts the texts that the run has met into typed, public and private, for one receiver."""
    goals = privacy.goals_followed(connection, step.run_id)
    typed = [*step.cleared, LAST_WORD]
    public: list[str] = []
    private: list[str] = []
    for run_id, goal in goals.items():
        typed += last_context(connection, run_id).typed
        typed += [goal.question, *goal.criteria, *goal.constraints, *goal.include_domains]
        typed += filter(is_url, goal.sources)
    known = {None, receiver, *built_in_names()}
    met = chain(
        privacy.texts_read(connection, goals),
        privacy.hits_shown(connection, goals),
        privacy.errors_shown(connection, goals),
    )
    for origin, texts in met:
        (public if origin in known else private).extend(texts)
    return _Seen(typed=typed, public=public, private=private)
