"""The web_fetch tool: from a URL to a snapshot of what the page says."""

import hashlib
from collections.abc import Mapping
from datetime import UTC, datetime

import httpx

from doggedly.core.errors import DoggedlyError, ErrorKind
from doggedly.core.evidence import Document, Snapshot
from doggedly.core.run.steps import PAGE_SECONDS
from doggedly.readers import readers_version
from doggedly.readers.parsers import ParserLostError
from doggedly.readers.source import ONLY_LINKS, Readers
from doggedly.settings import Settings
from doggedly.store.database import Database
from doggedly.store.runs.http_cache import Latest, load_latest, save_latest
from doggedly.store.runs.snapshots import load_snapshot
from doggedly.web import deadline
from doggedly.web.addresses import AddressPolicy
from doggedly.web.block_pages import block_cause
from doggedly.web.browser import Renderer, asks_for_scripts, needs_scripts
from doggedly.web.download import Download, Downloader
from doggedly.web.robots import Robots

_MAX_SCRIPT_REDIRECTS = 2
_RENDERED = "text/html; charset=utf-8"


class WebFetcher:
    """Fetches and reads pages.

    Share one per process: it holds the connections, robots.txt rules and limits per host. With a
    database it stores each snapshot, and asks for a page again only if it has changed.
    """

    def __init__(
        self, settings: Settings, readers: Readers, database: Database | None = None
    ) -> None:
        self._readers = readers
        self._readers_version = readers_version()
        self._database = database
        self._downloader = Downloader(AddressPolicy(settings.doggedly_allow_hosts))
        self._robots = Robots(self._downloader)
        self._renderer = Renderer(self._downloader, self._robots)

    async def fetch(self, url: str, seconds: float = PAGE_SECONDS) -> Snapshot:
        """Returns what the page says now, or raises `PageGoneError` on HTTP 404 or 410.

        `seconds` covers waiting for a turn, robots.txt, redirects and the browser. A large PDF gets
        more, and parsers have their own limits. The cause of a failure does not repeat the URL.
        """
        async with deadline.within(seconds):
            for _ in range(_MAX_SCRIPT_REDIRECTS + 1):
                outcome = await self._visit(url)
                if isinstance(outcome, Snapshot):
                    return outcome
                url = outcome
        raise DoggedlyError(ErrorKind.REJECTED, "The page redirects without end.")

    async def download(
        self, url: str, conditions: Mapping[str, str]
    ) -> tuple[Download, dict[str, str]]:
        """Downloads the bytes unless `conditions` hold, and returns the next conditions too."""

        async def prepare(target: httpx.URL) -> Mapping[str, str]:
            await self._robots.require_permission(target)
            return conditions

        async with deadline.within(PAGE_SECONDS):
            page = await self._downloader.get(url, prepare)
        if page.not_modified:
            return page, dict(conditions)
        return page, _conditions(*_validators(page.headers))

    async def close(self) -> None:
        await self._downloader.close()

    async def _visit(self, url: str) -> Snapshot | str:
        """Returns the page's snapshot, or the URL to which its scripts lead."""
        page = await self._download(url)
        if isinstance(page, Snapshot):
            return page
        if document := await self._read_as_sent(page):
            return await self._keep(page.url, document, page.data, page.headers)
        rendered = await self._renderer.render(page)
        if isinstance(rendered, str):
            return rendered
        document = await self._read(rendered, page.url, _RENDERED)
        _refuse_block_page(document)
        if asks_for_scripts(document.text):
            raise DoggedlyError(ErrorKind.UNREADABLE, "The page's scripts did not load its text.")
        # The validators are the empty page's, which stays the same when the text changes.
        return await self._keep(page.url, document, rendered, httpx.Headers())

    async def _download(self, url: str) -> Download | Snapshot:
        """Downloads the page, or loads its stored snapshot if the server says that it holds."""
        latest: Latest | None = None
        hosts: set[bytes] = set()

        async def prepare(target: httpx.URL) -> dict[str, str]:
            nonlocal latest
            await self._robots.require_permission(target)
            if target.netloc not in hosts:
                hosts.add(target.netloc)
                await self._robots.wait_for_turn(target)
            if self._database:
                latest = await self._database.query(load_latest, str(target), self._readers_version)
            return _conditions(latest.etag, latest.last_modified) if latest else {}

        page = await self._downloader.get(url, prepare)
        if page.not_modified:
            assert self._database and latest
            return await self._database.query(load_snapshot, latest.snapshot_id)
        return page

    async def _read_as_sent(self, page: Download) -> Document | None:
        """Reads the page, or returns None if that takes a browser. A block page never gets one."""
        try:
            document = await self._read(page.data, page.url, page.content_type)
        except ParserLostError:
            raise
        except DoggedlyError as error:
            is_blank = error.kind is ErrorKind.UNREADABLE and error.cause != ONLY_LINKS
            if is_blank and needs_scripts(page, ""):
                return None
            raise
        _refuse_block_page(document)
        return None if needs_scripts(page, document.text) else document

    async def _read(self, data: bytes, url: str, content_type: str) -> Document:
        with deadline.paused():
            return await self._readers.read(data, url=url, content_type=content_type)

    async def _keep(
        self, url: str, document: Document, data: bytes, headers: httpx.Headers
    ) -> Snapshot:
        now, readers = datetime.now(UTC), self._readers_version
        snapshot = Snapshot(url=url, document=document, fetched_at=now, readers=readers)
        if self._database:
            etag, modified = _validators(headers)
            digest = hashlib.sha256(data).hexdigest()
            await self._database.transact(save_latest, snapshot, etag, modified, digest)
        return snapshot


def _refuse_block_page(document: Document) -> None:
    if cause := block_cause(document):
        raise DoggedlyError(ErrorKind.UNREADABLE, cause)


def _validators(headers: httpx.Headers) -> tuple[str | None, str | None]:
    return _sendable(headers.get("ETag")), _sendable(headers.get("Last-Modified"))


def _conditions(etag: str | None, last_modified: str | None) -> dict[str, str]:
    headers = {"If-None-Match": etag, "If-Modified-Since": last_modified}
    return {name: value for name, value in headers.items() if value}


def _sendable(value: str | None) -> str | None:
    return value if value and value.isascii() and value.isprintable() else None
