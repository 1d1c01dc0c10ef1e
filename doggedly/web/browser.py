"""Recognises a page that needs its scripts, and runs them in a Chromium that has no network.

`tab` gives the browser what it asks for.
"""

import asyncio
import os
import re
import shutil
from importlib.util import find_spec
from typing import TYPE_CHECKING

from doggedly.core.errors import DoggedlyError, ErrorKind
from doggedly.web.download import Download, Downloader
from doggedly.web.robots import Robots

# Lengths in characters of the extracted text.
_LONGEST_NOTICE = 500
_LONGEST_FRAME = 200

_SCRIPT = re.compile(rb"<script\b", re.I)
_NOTICE = re.compile(
    r"(enable|turn on|requires?|needs?|without|aktivieren sie|activez|activa) javascript"
    r"|javascript (is |must be |to be )?(required|disabled|enabled|aktivier|を有効)"
    r"|启用 ?javascript|^\W*(loading|please wait)\b.{0,20}$",
    re.I | re.M,
)
_EMPTY_MOUNT = re.compile(
    rb"""<(div|main)\b[^<>]{0,200}\bid=["']?_*(app|root|next|nuxt|main|content)\b[^<>]{0,200}>"""
    rb"\s*</\1>|<(main|app-root)\b[^<>]{0,200}>\s*</\3>",
    re.I,
)

if TYPE_CHECKING:
    from playwright.async_api import Browser, Playwright

BROWSERS_AT_ONCE = 2

_PROGRAMS = ("chromium", "chromium-browser", "google-chrome")
_FLAGS = (
    # Every name and every number fails to resolve, without a DNS query.
    "--host-resolver-rules=MAP * ^NOTFOUND",
    # All traffic, also to loopback, is bound to a proxy, which therefore cannot be found.
    "--proxy-server=http://nowhere.invalid",
    "--proxy-bypass-list=<-loopback>",
    # WebRTC would send UDP past both. Chromium and its headless shell name the flag differently.
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--disable-quic",
    "--js-flags=--max-old-space-size=512",
)
# The worker's environment holds keys.
_INHERITED = ("PATH", "HOME", "TMPDIR", "LANG", "LD_LIBRARY_PATH", "SYSTEMROOT", "TEMP")


def asks_for_scripts(text: str) -> bool:
    """Whether the text says little but that scripts are needed or that something is loading."""
    return len(text) <= _LONGEST_NOTICE and bool(_NOTICE.search(text))


def needs_scripts(page: Download, text: str) -> bool:
    """Whether the page needs its scripts. `text` is what could be read without them."""
    if not (page.is_html and _SCRIPT.search(page.data)):
        return False
    if not text or asks_for_scripts(text):
        return True
    return len(text) <= _LONGEST_FRAME and bool(_EMPTY_MOUNT.search(page.data))


class Renderer:
    """Renders each page in a new browser, so none is idle and nothing passes between pages."""

    def __init__(self, downloader: Downloader, robots: Robots) -> None:
        self._downloader = downloader
        self._robots = robots
        self._turns = asyncio.Semaphore(BROWSERS_AT_ONCE)

    async def render(self, page: Download) -> bytes | str:
        """The HTML that the scripts leave, in UTF-8, or the URL that they lead to.

        The caller sets the deadline.
        """
        if find_spec("playwright") is None:
            raise _missing("Install doggedly[browser] to read it.")
        from playwright.async_api import Error, async_playwright

        from doggedly.web.tab import Tab

        async with self._turns:
            # Cancelled halfway, the start would leave Playwright's process behind.
            starting = asyncio.create_task(async_playwright().start())
            try:
                browser = await _launch(await asyncio.shield(starting))
                return await Tab(page, self._downloader, self._robots).load(browser)
            except Error as error:
                raise DoggedlyError(
                    ErrorKind.UNREADABLE, "The browser failed while running the page's scripts."
                ) from error
            finally:
                await (await starting).stop()  # ends the browser too


def installed_chromium() -> str | None:
    return next(filter(None, map(shutil.which, _PROGRAMS)), None)


async def _launch(playwright: "Playwright") -> "Browser":
    from playwright.async_api import Error

    try:
        return await playwright.chromium.launch(
            executable_path=installed_chromium(),
            args=_FLAGS,
            env={name: os.environ[name] for name in _INHERITED if name in os.environ},
            # Chromium refuses to sandbox itself as root.
            chromium_sandbox=not hasattr(os, "geteuid") or os.geteuid() != 0,
        )
    except Error as error:
        if "sandbox" in error.message.lower() and installed_chromium():
            fix = "Chromium did not start; check that it runs with its sandbox."
        else:
            fix = "Put a working Chromium on PATH, or run `playwright install chromium`."
        raise _missing(fix) from error


def _missing(fix: str) -> DoggedlyError:
    # The fix is part of the cause, which is all that a report's gap shows.
    return DoggedlyError(ErrorKind.UNREADABLE, f"The page is empty without JavaScript. {fix}")
