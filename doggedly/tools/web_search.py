"""The web_search tool: one query to one backend, or to the user's own files."""

import asyncio
import hashlib
from itertools import chain, zip_longest

import httpx
from pydantic import TypeAdapter

from doggedly.core.errors import DoggedlyError
from doggedly.core.evidence import Hit
from doggedly.core.scope import Scope
from doggedly.core.spec import OWN_SOURCES
from doggedly.core.steps import SearchStep
from doggedly.llm.model import Charge
from doggedly.llm.prices import load_prices
from doggedly.memory.ledger import Offer, Order
from doggedly.memory.library import Library
from doggedly.settings import Settings
from doggedly.tools.cashier import Cashier
from doggedly.tools.search.backend import SearchContext, SearchQuery
from doggedly.tools.search.registry import backend_named

HITS_PER_QUERY = 10
# The index knows no dates or domains, so a scope is applied to a longer list.
_HITS_TO_SIFT = 500
_SEARCHES_IN_FLIGHT = 16
_HITS = TypeAdapter(list[Hit])


class WebSearch:
    def __init__(self, settings: Settings, cashier: Cashier, library: Library) -> None:
        self._settings = settings
        self._cashier = cashier
        self._library = library
        self._context = SearchContext(settings, httpx.AsyncClient())

    def describe(self, name: str) -> str:
        if name == OWN_SOURCES:
            return "the user's own files and feeds, matched by keywords"
        return backend_named(self._settings, name).description

    async def search(
        self, step: SearchStep, scope: Scope, limit: int = HITS_PER_QUERY
    ) -> list[Hit]:
        if step.backend == OWN_SOURCES:
            return await asyncio.to_thread(self._search_files, step, scope)
        backend = await asyncio.to_thread(backend_named, self._settings, step.backend)
        query = SearchQuery(step.query, limit, scope)
        await self._cashier.wait_turn(backend.name, backend.interval(self._settings))
        if not backend.is_paid(self._settings):
            try:
                return await backend.search(query, self._context)
            except DoggedlyError as error:
                await self._cashier.heed(backend.name, error)
                raise
        prices = load_prices(self._settings)
        price = Charge(cost_usd=prices.search(backend.name))

        async def call(_offer: int) -> tuple[str, Charge]:
            return _HITS.dump_json(await backend.search(query, self._context)).decode(), price

        request = f"{backend.name}: {query}"
        key = hashlib.sha256(request.encode()).hexdigest()
        order = Order(
            step.run_id, step.activity, key, request, [Offer(backend.name, price)], prices
        )
        receipt = await self._cashier.pay(order, call, [backend.name], _SEARCHES_IN_FLIGHT)
        return _HITS.validate_json(receipt.reply)

    async def close(self) -> None:
        await self._context.http.aclose()

    def _search_files(self, step: SearchStep, scope: Scope) -> list[Hit]:
        limit = HITS_PER_QUERY if scope == Scope() else _HITS_TO_SIFT
        rankings = []
        for id in step.corpus_ids:
            found = self._library.search(id, step.query, limit)
            kept = [hit for hit in found if not scope.objection(hit.url, hit.published)]
            rankings.append(kept[:HITS_PER_QUERY])
        return [hit for hit in chain.from_iterable(zip_longest(*rankings)) if hit]
