"""Search: one query to one backend."""

import asyncio

from doggedly.activities.outgoing import outgoing_query
from doggedly.activities.services import Services
from doggedly.core.evidence import Hit
from doggedly.core.extractive.leads import worth_reading
from doggedly.core.papers import identities
from doggedly.core.run.steps import SearchResult, SearchStep
from doggedly.core.sources.ranking import rank_hits
from doggedly.core.spec import OWN_SOURCES
from doggedly.core.urls import host_of
from doggedly.reports.wording import counted
from doggedly.search.registry import is_plugin
from doggedly.store.runs.bans import load_scope
from doggedly.store.runs.journal import save_hits
from doggedly.store.runs.runs import load_spec
from doggedly.tools.web_search import HITS_PER_QUERY


async def search(services: Services, step: SearchStep) -> SearchResult:
    spec = await services.database.query(load_spec, step.run_id)
    # A deep run's searches overlap, so many of the first hits have been read already.
    limit = HITS_PER_QUERY * (2 if spec.goal.depth == "deep" else 1)
    query = await outgoing_query(services.database, spec, step)
    held = f"; held back as private: {' '.join(query.withheld)}"[:200] if query.withheld else ""
    if query.withheld and not query.text:
        return SearchResult(urls=(), withheld=query.withheld, note=f"not sent{held}")
    scope = await services.database.query(load_scope, spec, step.banned)
    hits = await services.search.search(step.model_copy(update={"query": query.text}), scope, limit)

    def is_poor(hit: Hit) -> bool:
        return host_of(hit.url) in step.poor_domains

    weak: tuple[str, ...] = ()
    # The index of the user's files has weighed their whole text against the same words.
    if spec.strong_model and step.backend != OWN_SOURCES:
        ranked, weak = await asyncio.to_thread(rank_hits, hits, query.text, spec.goal.question)
        hits = sorted(ranked, key=is_poor)
    await services.database.transact(save_hits, step, hits, private=is_plugin(step.backend))
    worthy = sorted(worth_reading(hits, step.name), key=is_poor)
    return SearchResult(
        urls=tuple(hit.url for hit in worthy),
        aliases={hit.url: others for hit in worthy if (others := identities(hit)[1:])},
        withheld=query.withheld,
        weak=weak,
        note=counted(len(hits), "hit") + held,
    )
