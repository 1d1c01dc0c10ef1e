"""Indexes the files that a redirect adds to a run."""

import asyncio

from doggedly.activities.research import corpus_of
from doggedly.activities.services import Services
from doggedly.core.run.steps import AddSourcesRequest, AddSourcesResult


async def add_sources(services: Services, request: AddSourcesRequest) -> AddSourcesResult:
    corpus = await asyncio.to_thread(corpus_of, services, request.paths)
    return AddSourcesResult(corpus_id=corpus.id)
