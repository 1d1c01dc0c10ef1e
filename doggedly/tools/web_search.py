"""The web_search tool: one query to one backend, or to the user's own files."""

import asyncio
import hashlib
from collections.abc import Sequence
from itertools import chain, zip_longest

import httpx
from pydantic import TypeAdapter

from doggedly.binding import RunSettings
from doggedly.core.errors import DoggedlyError
from doggedly.core.evidence import Hit
from doggedly.core.papers import arxiv_id_in, doi_in
from doggedly.core.run.steps import FetchStep, SearchStep, Step
from doggedly.core.scope import Scope
from doggedly.core.spec import OWN_SOURCES
from doggedly.library.search import Library
from doggedly.llm.model import Charge
from doggedly.search.backend import Backend, SearchContext, SearchQuery
from doggedly.search.backends.arxiv import by_arxiv_id
from doggedly.search.backends.openalex import by_doi
from doggedly.search.registry import backend_named, is_plugin, service_of
from doggedly.settings import Settings
from doggedly.store.billing.ledger import CallOption, PaidRequest
from doggedly.store.billing.paid_calls import PaidCalls
from doggedly.store.database import Database
from doggedly.store.runs.bindings import load_run_settings

HITS_PER_QUERY = 10
# The index knows no dates or domains, so a scope is applied to a longer list.
_HITS_TO_SIFT = 500
_SEARCHES_IN_FLIGHT = 16
_HITS = TypeAdapter(list[Hit])


class WebSearch:
    def __init__(
        self, settings: Settings, database: Database, paid_calls: PaidCalls, library: Library
    ) -> None:
        self._settings = settings
        self._database = database
        self._paid_calls = paid_calls
        self._library = library
        self._http = httpx.AsyncClient()

    async def describe(self, run_id: str, names: Sequence[str]) -> dict[str, str]:
        """Says what each backend is good for, in words for a model."""
        run = await self._database.query(load_run_settings, self._settings, run_id)
        with run.calling(*map(service_of, filter(is_plugin, names))):
            return {name: _description(run.settings, name) for name in names}

    async def search(
        self, step: SearchStep, scope: Scope, limit: int = HITS_PER_QUERY
    ) -> list[Hit]:
        if step.backend == OWN_SOURCES:
            return await asyncio.to_thread(self._search_files, step, scope)
        run = await self._database.query(load_run_settings, self._settings, step.run_id)
        with run.calling(service_of(step.backend)):
            backend = await asyncio.to_thread(backend_named, run.settings, step.backend)
            return await self._ask(backend, step, SearchQuery(step.query, limit, scope), run)

    async def look_up(self, step: FetchStep) -> Hit | None:
        """Asks a catalogue for the paper at an arXiv or DOI address. None if it knows of none."""
        arxiv_id = arxiv_id_in(step.url)
        backend = by_arxiv_id if arxiv_id else by_doi
        query = SearchQuery(arxiv_id or doi_in(step.url) or "", limit=1)
        run = await self._database.query(load_run_settings, self._settings, step.run_id)
        with run.calling(backend.name):
            return next(iter(await self._ask(backend, step, query, run)), None)

    async def close(self) -> None:
        await self._http.aclose()

    async def _ask(
        self, backend: Backend, step: Step, query: SearchQuery, run: RunSettings
    ) -> list[Hit]:
        context = SearchContext(run.settings, self._http)
        await self._paid_calls.wait_turn(backend.name, backend.interval(run.settings))
        if not backend.is_paid(run.settings):
            try:
                return await backend.search(query, context)
            except DoggedlyError as error:
                await self._paid_calls.note_rate_limit(backend.name, error)
                raise
        prices = run.prices
        price = Charge(cost_usd=prices.search(backend.name))

        async def call(_option: int) -> tuple[str, Charge]:
            return _HITS.dump_json(await backend.search(query, context)).decode(), price

        text = f"{backend.name}: {query}"
        key = hashlib.sha256(text.encode()).hexdigest()
        request = PaidRequest(
            step.run_id, step.activity, key, text, [CallOption(backend.name, price)], prices
        )
        stored_reply = await self._paid_calls.pay(
            request, call, [backend.name], _SEARCHES_IN_FLIGHT
        )
        return _HITS.validate_json(stored_reply.reply)

    def _search_files(self, step: SearchStep, scope: Scope) -> list[Hit]:
        limit = HITS_PER_QUERY if scope == Scope() else _HITS_TO_SIFT
        rankings = []
        for id in step.corpus_ids:
            found = self._library.search(id, step.query, limit)
            kept = [hit for hit in found if not scope.objection(hit.url, hit.published)]
            rankings.append(kept[:HITS_PER_QUERY])
        return [hit for hit in chain.from_iterable(zip_longest(*rankings)) if hit]


def _description(settings: Settings, name: str) -> str:
    if name == OWN_SOURCES:
        return "the user's own files and feeds, matched by keywords"
    return backend_named(settings, name).description
