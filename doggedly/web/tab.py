"""One page in the browser. Whatever it asks for comes through the guarded downloader, or not."""

import asyncio
import time
from contextlib import suppress

import httpx
from playwright.async_api import Browser, Error, Page, Request, Route

from doggedly.core.errors import DoggedlyError, ErrorKind
from doggedly.readers.source import Source
from doggedly.web.body import MAX_BYTES
from doggedly.web.download import Download, Downloader
from doggedly.web.protocol import user_agent
from doggedly.web.robots import Robots

MAX_REQUESTS = 150
SETTLE_SECONDS = 15.0

_POLL_SECONDS = 0.25
_QUIET_POLLS = 3
# A page with next to no text may be waiting on a timer.
_QUIET_POLLS_WHEN_EMPTY = 12
_LITTLE_TEXT = 100
_PARTS_AT_ONCE = 6
# Even with UDP forbidden, WebRTC looks up the route to a public address.
_WITHOUT_WEBRTC = "delete window.RTCPeerConnection; delete window.webkitRTCPeerConnection"
_FORWARDED = ("Accept", "Origin", "Referer")
_ALLOW_ORIGIN = "Access-Control-Allow-Origin"


class Tab:
    def __init__(self, page: Download, downloader: Downloader, robots: Robots) -> None:
        self._page = page
        self._downloader = downloader
        self._robots = robots
        self._opened = False
        self._moved: str | None = None
        self._requests = self._bytes = 0
        self._turns = asyncio.Semaphore(_PARTS_AT_ONCE)
        self._pending: set[asyncio.Task[None]] = set()
        self._outage: DoggedlyError | None = None

    async def load(self, browser: Browser) -> bytes | str:
        context = await browser.new_context(
            user_agent=user_agent(), service_workers="block", accept_downloads=False
        )
        await context.add_init_script(_WITHOUT_WEBRTC)
        tab = await context.new_page()
        await context.route("**/*", lambda route: self._answer(route, tab))
        try:
            await tab.goto(self._page.url, wait_until="commit")
            length = await self._settle(tab)
            if self._outage and length < _LITTLE_TEXT and not self._moved:
                raise self._outage
            html = (await tab.content()).encode(errors="replace")
        except Error:
            if self._moved is None:
                raise
        finally:
            self._requests = MAX_REQUESTS
            for task in self._pending:
                task.cancel()
        if self._moved is None and len(html) > MAX_BYTES:
            cause = f"The page grows to more than {MAX_BYTES / 1e6:g} MB."
            raise DoggedlyError(ErrorKind.TOO_LARGE, cause)
        return self._moved or html

    async def _settle(self, tab: Page) -> int:
        """Waits until nothing is loading and the text stands still. Returns the text's length."""
        deadline, length, quiet = time.monotonic() + SETTLE_SECONDS, 0, 0
        while quiet < (_QUIET_POLLS if length >= _LITTLE_TEXT else _QUIET_POLLS_WHEN_EMPTY):
            if self._moved or time.monotonic() > deadline:
                break
            await asyncio.sleep(_POLL_SECONDS)
            now = await tab.evaluate("document.body ? document.body.innerText.length : 0")
            length, quiet = now, quiet + 1 if now == length and not self._pending else 0
        return length

    async def _answer(self, route: Route, tab: Page) -> None:
        request = route.request
        with suppress(Error):  # the tab may be closing
            if request.is_navigation_request():
                await self._navigate(route, tab)
            elif request.resource_type == "stylesheet":
                # No use to the text, but an app may refuse to start if it fails.
                await route.fulfill(content_type="text/css", body="")
            elif self._is_wanted(request):
                self._requests += 1
                task = asyncio.create_task(self._supply(route))
                self._pending.add(task)
                task.add_done_callback(self._pending.discard)
                await asyncio.wait([task])
            else:
                await route.abort()

    async def _navigate(self, route: Route, tab: Page) -> None:
        if not self._opened:
            self._opened = True
            source = Source(self._page.data, self._page.url, self._page.content_type)
            html = await asyncio.to_thread(lambda: source.text)
            await route.fulfill(content_type="text/html; charset=utf-8", body=html)
            return
        await route.abort("aborted")  # this reason leaves the page in place
        if route.request.method == "GET" and route.request.frame == tab.main_frame:
            self._moved = route.request.url

    def _is_wanted(self, request: Request) -> bool:
        """Only GET, so that a page cannot make the agent submit anything."""
        is_content = request.resource_type in ("script", "xhr", "fetch")
        return is_content and request.method == "GET" and self._requests < MAX_REQUESTS

    async def _supply(self, route: Route) -> None:
        with suppress(Error):
            try:
                part = await self._download(route.request)
            except DoggedlyError as error:
                if error.kind in (ErrorKind.THROTTLED, ErrorKind.UNAVAILABLE):
                    self._outage = error
                await route.abort()
                return
            # Left out, Playwright would add a header that lets the page read any site.
            allowed = part.headers.get(_ALLOW_ORIGIN, "https://nowhere.invalid")
            # The browser sees no redirect, so it would take another site's data for this one's.
            changed_site = _origin(part.url) != _origin(route.request.url)
            is_shared = allowed in ("*", _origin(self._page.url))
            if changed_site and not is_shared and route.request.resource_type != "script":
                await route.abort()
                return
            headers = {"Content-Type": part.content_type, _ALLOW_ORIGIN: allowed}
            await route.fulfill(headers=headers, body=part.data)

    async def _download(self, request: Request) -> Download:
        async def prepare(url: httpx.URL) -> dict[str, str]:
            await self._robots.require_permission(url)
            given = ((name, request.headers.get(name.lower(), "")) for name in _FORWARDED)
            return {name: value for name, value in given if value and value.isascii()}

        async with self._turns:
            if self._bytes > MAX_BYTES:
                raise DoggedlyError(ErrorKind.TOO_LARGE, "The page loads too much.")
            part = await self._downloader.get(request.url, prepare)
            self._bytes += len(part.data)
            return part


def _origin(url: str) -> str:
    parsed = httpx.URL(url)
    return f"{parsed.scheme}://{parsed.netloc.decode()}"
