"""Which text is read for an address: a page, a paper's full text or abstract, or stored text."""

import asyncio
import time
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import NamedTuple

from doggedly.activities.services import Services
from doggedly.activities.wrapper import retry_state
from doggedly.core.errors import DoggedlyError, ErrorKind
from doggedly.core.evidence import Document, Hit, Snapshot
from doggedly.core.goal import is_url
from doggedly.core.papers import (
    arxiv_id_in,
    described,
    doi_address,
    doi_in,
    is_arxiv_text,
    is_catalogued,
    is_doi_address,
    merge_hits,
)
from doggedly.core.run.steps import PAGE_SECONDS, FetchStep
from doggedly.core.scope import Scope
from doggedly.core.spec import RunSpec
from doggedly.core.urls import canonical_url
from doggedly.library.feeds import has_own_page
from doggedly.settings import Settings
from doggedly.store.runs.bindings import load_run_settings
from doggedly.store.runs.journal import StoredHit, save_hits
from doggedly.store.runs.privacy import private_origin
from doggedly.store.runs.snapshots import load_snapshot

# A feed entry with less text than this is taken for a summary of the page that it links to.
_LONGEST_SUMMARY = 1000
# arXiv takes a request every three seconds, so a batch of its papers has to queue.
_LOOK_UP_SECONDS = 20
_LINKS_WITHHELD = (
    "The links in your feed file were held back as private, so only its summaries were read. "
    "--share-private follows them."
)


class ChosenText(NamedTuple):
    snapshot: Snapshot
    gaps: tuple[str, ...] = ()


async def choose_text(
    services: Services, spec: RunSpec, step: FetchStep, scope: Scope, hits: Sequence[StoredHit]
) -> ChosenText:
    """Reads the best text for an address. `hits` are all that searches found for this work."""
    if given := next((hit.snapshot_id for hit in hits if hit.snapshot_id), None):
        snapshot = await services.database.query(load_snapshot, given)
        return ChosenText(_described(snapshot, merge_hits(hits)))
    if indexed := await asyncio.to_thread(_indexed, services, step):
        snapshot = await services.database.query(load_snapshot, indexed)
        return await read_entry(services, spec, snapshot, scope)
    if not is_url(step.url):
        raise DoggedlyError(ErrorKind.REJECTED, "It is not among this run's sources.")
    hit = merge_hits([Hit(url=step.url), *hits])
    if (is_doi_address(step.url) or arxiv_id_in(step.url)) and not is_catalogued(hit):
        return await _read_paper(services, step, hit, scope)
    # A catalogue's page for a paper holds no more than the abstract that came with the hit.
    page = canonical_url(step.url)
    is_record = not step.named and any(h.abstract and h.identities[0] == page for h in hits)
    addresses = [hit.full_text_url, None if is_record else step.url]
    return await _fullest(
        services, await _resolved(services, step, addresses), hit, scope, "the abstract"
    )


async def read_entry(
    services: Services, spec: RunSpec, listed: Snapshot, scope: Scope
) -> ChosenText:
    """Reads a file as it was indexed, or for a feed's summary the page that it links to."""
    # A run on files alone makes no request.
    on_the_web = bool(spec.backends) or any(map(is_url, spec.goal.sources))
    document = listed.document
    if not (on_the_web and has_own_page(listed.url) and len(document.text) < _LONGEST_SUMMARY):
        return ChosenText(listed)
    is_private = await services.database.query(private_origin, listed) is not None
    if is_private and not spec.goal.share_private:
        return ChosenText(listed, (_LINKS_WITHHELD,))
    record = document.model_dump(include={"title", "authors", "published"})
    entry = Hit(url=listed.url, abstract=document.text, **record)
    return await _fullest(services, [listed.url], entry, scope, "the feed's summary")


def require_in_scope(scope: Scope, url: str, published: str | None = None) -> None:
    if objection := scope.objection(url, published):
        raise DoggedlyError(ErrorKind.REJECTED, objection)


async def _read_paper(services: Services, step: FetchStep, hit: Hit, scope: Scope) -> ChosenText:
    """Reads a paper of which only the DOI or arXiv id is known. It can do without its record."""
    require_in_scope(scope, step.url)
    gaps: tuple[str, ...] = ()
    try:
        async with asyncio.timeout(_LOOK_UP_SECONDS):
            record = await services.search.look_up(step)
    except (DoggedlyError, TimeoutError) as error:
        cause = error.cause if isinstance(error, DoggedlyError) else "The catalogue took too long."
        record, gaps = None, (f"{step.url[:200]} was not checked for a retraction: {cause}",)
    if record:
        hit = merge_hits([hit, record])
        await services.database.transact(save_hits, step, [hit])
    addresses, abstract_page = [hit.full_text_url, step.url], None
    if is_arxiv_text(step.url):
        addresses.reverse()
    elif arxiv_id := arxiv_id_in(step.url):
        site = (await _settings(services, step)).arxiv_base_url.rstrip("/")
        abstract_page = None if hit.abstract else f"{site}/abs/{arxiv_id}"
        addresses = [hit.full_text_url or f"{site}/pdf/{arxiv_id}", abstract_page]
    resolved = await _resolved(services, step, addresses)
    chosen = await _fullest(services, resolved, hit, scope, "the abstract")
    if chosen.snapshot.url == abstract_page:
        gaps += (f"Only the abstract of {step.url[:200]} was read.",)
    return chosen._replace(gaps=chosen.gaps + gaps)


async def _resolved(
    services: Services, step: FetchStep, addresses: Sequence[str | None]
) -> list[str]:
    """Lists each address once, and a DOI's at the resolver that the run is bound to."""
    resolved = []
    for url in filter(None, addresses):
        if is_doi_address(url):
            url = doi_address(doi_in(url) or "", (await _settings(services, step)).doi_base_url)
        resolved.append(url)
    return list(dict.fromkeys(resolved))


async def _settings(services: Services, step: FetchStep) -> Settings:
    run = await services.database.query(load_run_settings, services.settings, step.run_id)
    return run.settings


async def _fullest(
    services: Services, addresses: Sequence[str], hit: Hit, scope: Scope, fallback: str
) -> ChosenText:
    """The first address that can be read, or else the abstract. All share one page's time."""
    deadline = time.monotonic() + PAGE_SECONDS - retry_state().seconds
    cause = "No open full text is known."
    for url in addresses:
        try:
            require_in_scope(scope, url)
            snapshot = await services.fetcher.fetch(url, max(deadline - time.monotonic(), 1))
            require_in_scope(scope, snapshot.url)
        except DoggedlyError as error:
            if url == addresses[-1] and not hit.abstract:
                raise
            cause = error.cause
        else:
            if len(snapshot.document.text) >= len(hit.abstract):
                return ChosenText(_described(snapshot, hit))
            cause = "Its page holds less."
    document = described(Document(text=hit.abstract), hit)
    snapshot = Snapshot(url=hit.url, document=document, fetched_at=datetime.now(UTC))
    return ChosenText(snapshot, (f"Only {fallback} of {hit.url[:200]} was read: {cause}",))


def _indexed(services: Services, step: FetchStep) -> str | None:
    """A file is only ever read from the index of what the user named, never from the disk."""
    found = (services.library.snapshot_id(corpus_id, step.url) for corpus_id in step.corpus_ids)
    return next(filter(None, found), None)


def _described(snapshot: Snapshot, hit: Hit) -> Snapshot:
    return snapshot.model_copy(update={"document": described(snapshot.document, hit)})
