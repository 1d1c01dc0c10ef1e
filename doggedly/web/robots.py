"""Each site's robots.txt, obeyed as RFC 9309 asks."""

import asyncio
import time
from dataclasses import dataclass, field
from weakref import WeakValueDictionary

import httpx
from protego import Protego

from doggedly.core.errors import DoggedlyError, ErrorKind
from doggedly.web.download import Downloader
from doggedly.web.protocol import ROBOT_NAME

KEEP_SECONDS = 3600
# Some sites ask for minutes, which would leave a run one page of theirs.
LONGEST_CRAWL_DELAY = 5.0
_MAX_SITES = 500
_MAX_PARSED_BYTES = 512 * 1024


@dataclass
class _Site:
    rules: Protego
    read_at: float
    next_turn: float = 0
    queue: asyncio.Lock = field(default_factory=asyncio.Lock)


class Robots:
    def __init__(self, downloader: Downloader) -> None:
        self._downloader = downloader
        self._known: dict[str, _Site] = {}
        self._locks: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    async def require_permission(self, url: httpx.URL) -> None:
        site = await self._site(url)
        if not site.rules.can_fetch(str(url), ROBOT_NAME):
            raise DoggedlyError(ErrorKind.REJECTED, "The site's robots.txt forbids this page.")

    async def wait_for_turn(self, url: httpx.URL) -> None:
        """Keeps the site's `Crawl-delay`. A caller that gives up takes no turn from the others."""
        site = await self._site(url)
        if delay := site.rules.crawl_delay(ROBOT_NAME):
            async with site.queue:
                await asyncio.sleep(site.next_turn - time.monotonic())
                site.next_turn = time.monotonic() + min(LONGEST_CRAWL_DELAY, delay)

    async def _site(self, url: httpx.URL) -> _Site:
        address = str(url.copy_with(raw_path=b"/robots.txt"))
        async with self._locks.setdefault(address, asyncio.Lock()):
            known = self._known.get(address)
            if known and time.monotonic() - known.read_at < KEEP_SECONDS:
                return known
            rules = await asyncio.to_thread(Protego.parse, await self._text(address))
            self._known.pop(address, None)
            site = self._known[address] = _Site(rules, time.monotonic())
            if len(self._known) > _MAX_SITES:
                del self._known[next(iter(self._known))]
            return site

    async def _text(self, address: str) -> str:
        """A site without the file has no rules. One that is down has unknown rules: that raises."""
        try:
            download = await self._downloader.get(address)
        except DoggedlyError as error:
            if error.kind in (ErrorKind.THROTTLED, ErrorKind.UNAVAILABLE):
                raise
            return ""
        return download.data[:_MAX_PARSED_BYTES].decode("utf-8-sig", errors="replace")
