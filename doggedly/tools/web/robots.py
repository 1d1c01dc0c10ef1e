"""Each site's robots.txt, obeyed as RFC 9309 asks."""

import asyncio
import time
from weakref import WeakValueDictionary

import httpx
from protego import Protego

from doggedly.core.errors import DoggedlyError, ErrorKind
from doggedly.tools.web.download import Downloader
from doggedly.tools.web.protocol import ROBOT_NAME

KEEP_SECONDS = 3600
_MAX_SITES = 500
_MAX_PARSED_BYTES = 512 * 1024


class Robots:
    def __init__(self, downloader: Downloader) -> None:
        self._downloader = downloader
        self._known: dict[str, tuple[float, Protego]] = {}
        self._locks: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    async def require_permission(self, url: httpx.URL) -> None:
        rules = await self._rules(str(url.copy_with(raw_path=b"/robots.txt")))
        if not rules.can_fetch(str(url), ROBOT_NAME):
            raise DoggedlyError(ErrorKind.REJECTED, "The site's robots.txt forbids this page.")

    async def _rules(self, address: str) -> Protego:
        async with self._locks.setdefault(address, asyncio.Lock()):
            known = self._known.get(address)
            if known and time.monotonic() - known[0] < KEEP_SECONDS:
                return known[1]
            rules = await asyncio.to_thread(Protego.parse, await self._text(address))
            self._known.pop(address, None)
            self._known[address] = (time.monotonic(), rules)
            if len(self._known) > _MAX_SITES:
                del self._known[next(iter(self._known))]
            return rules

    async def _text(self, address: str) -> str:
        """A site without the file has no rules. One that is down has unknown rules: that raises."""
        try:
            download = await self._downloader.get(address)
        except DoggedlyError as error:
            if error.kind in (ErrorKind.THROTTLED, ErrorKind.UNAVAILABLE):
                raise
            return ""
        return download.data[:_MAX_PARSED_BYTES].decode("utf-8-sig", errors="replace")
