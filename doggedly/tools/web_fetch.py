"""The web_fetch tool: from a URL to a snapshot of what the page says."""

import asyncio
from datetime import UTC, datetime
from typing import Protocol

from doggedly.core.errors import DoggedlyError, ErrorKind
from doggedly.core.evidence import Document, Snapshot
from doggedly.settings import Settings
from doggedly.tools.web.addresses import AddressPolicy
from doggedly.tools.web.download import Downloader
from doggedly.tools.web.robots import Robots
from doggedly.tools.web.walls import wall_cause


class Readers(Protocol):
    async def read(self, data: bytes, *, url: str, content_type: str = "") -> Document: ...


class WebFetcher:
    """Share one per process: it holds the connections, robots.txt rules and limits per host."""

    def __init__(self, settings: Settings, readers: Readers) -> None:
        self._readers = readers
        self._downloader = Downloader(AddressPolicy(settings.doggedly_allow_hosts))
        self._robots = Robots(self._downloader)

    async def fetch(self, url: str, seconds: float = 45) -> Snapshot:
        """`seconds` covers everything: waiting for a turn, robots.txt, redirects and reading.

        The cause of a failure does not repeat the URL.
        """
        try:
            async with asyncio.timeout(seconds):
                page = await self._downloader.get(url, self._robots.require_permission)
                document = await self._readers.read(
                    page.data, url=page.url, content_type=page.content_type
                )
        except TimeoutError:
            raise DoggedlyError(
                ErrorKind.UNAVAILABLE, f"The page took longer than {seconds:.3g} s."
            ) from None
        if cause := wall_cause(document):
            raise DoggedlyError(ErrorKind.UNREADABLE, cause)
        return Snapshot(url=page.url, document=document, fetched_at=datetime.now(UTC))

    async def close(self) -> None:
        await self._downloader.close()
