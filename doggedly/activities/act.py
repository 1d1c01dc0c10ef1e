"""The tool calls: search, fetch and analyse."""

import asyncio

from sqlalchemy import Connection

from doggedly.activities.running import setbacks
from doggedly.activities.services import Services
from doggedly.activities.think import rarity
from doggedly.core.errors import DoggedlyError, ErrorKind
from doggedly.core.evidence import Snapshot
from doggedly.core.goal import is_url
from doggedly.core.leads import worth_reading
from doggedly.core.steps import (
    PAGE_SECONDS,
    Analysed,
    AnalyzeStep,
    Fetched,
    FetchStep,
    Found,
    SearchStep,
)
from doggedly.core.urls import in_domain
from doggedly.memory import evidence, journal
from doggedly.memory.runs import load_spec
from doggedly.memory.snapshots import save_snapshots
from doggedly.tools import content_analyzer

_LONGEST_URL = 2000


async def search(services: Services, step: SearchStep) -> Found:
    hits = [hit for hit in await services.search.search(step) if len(hit.url) <= _LONGEST_URL]
    await services.database.change(journal.save_hits, step, hits)
    return Found(
        urls=tuple(hit.url for hit in worth_reading(hits, step.name)), note=f"{len(hits)} hits"
    )


async def fetch(services: Services, step: FetchStep) -> Fetched:
    if not is_url(step.url):
        snapshot_id = await asyncio.to_thread(_indexed, services, step)
        number = await services.database.change(evidence.add_source, step.run_id, snapshot_id)
        return Fetched(source=number, note=f"S{number}")
    # Another researcher of this run may have read it.
    if known := await services.database.ask(evidence.source_at, step.run_id, step.url):
        return Fetched(source=known, note=f"S{known}")
    snapshot = await services.fetcher.fetch(step.url, PAGE_SECONDS - setbacks().seconds)
    if any(in_domain(snapshot.url, domain) for domain in step.banned):
        raise DoggedlyError(ErrorKind.REJECTED, "It leads to a banned site.")
    number = await services.database.change(_store, step.run_id, snapshot)
    return Fetched(source=number, note=f"S{number} {snapshot.document.title[:120]}")


async def analyze(services: Services, step: AnalyzeStep) -> Analysed:
    database = services.database
    spec = await database.ask(load_spec, step.run_id)
    source = await database.ask(evidence.load_source, step.run_id, step.source)
    weights = await rarity(services, spec, step.brief)
    findings = await content_analyzer.analyze(services.models, spec, step, source, weights)
    numbers = await database.change(
        evidence.add_facts, step.run_id, step.source, source.document.text, findings
    )
    return Analysed(facts=tuple(numbers), note=f"{len(numbers)} facts")


def _indexed(services: Services, step: FetchStep) -> str:
    """A file is only ever read from the index of what the user named, never from the disk."""
    for corpus_id in step.corpus_ids:
        if snapshot_id := services.library.snapshot_id(corpus_id, step.url):
            return snapshot_id
    raise DoggedlyError(ErrorKind.REJECTED, "It is not among this run's sources.")


def _store(connection: Connection, run_id: str, snapshot: Snapshot) -> int:
    save_snapshots(connection, [snapshot])
    return evidence.add_source(connection, run_id, snapshot.id)
