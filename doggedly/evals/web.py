"""Serves a corpus on loopback as a small web: a search shaped like Tavily's, and HTML pages."""

import asyncio
import json
import re
import socket
import zlib
from collections.abc import Iterable
from contextlib import suppress
from html import escape
from http import HTTPStatus
from itertools import islice
from typing import Any, Self
from urllib.parse import quote, unquote, urlsplit

from doggedly.core.scope import Scope
from doggedly.evals.index import Index
from doggedly.evals.suites import CorpusPage
from doggedly.settings import Settings

SEARCH_HOST = "127.0.0.1"
SITES = tuple(f"127.0.0.{number}" for number in range(2, 34))

_PAGES = "/pages/"
_CONTENT_LENGTH = re.compile(r"^content-length: *(\d+)", re.I | re.M)
_HTML = """<!doctype html>
<html><head><meta charset="utf-8"><title>{title}</title>{date}</head>
<body>
<header><nav><a href="/">Home</a> <a href="/about">About</a></nav><h1>{title}</h1></header>
<main>
{paragraphs}
</main>
<footer><a href="/terms">Terms of use</a> <a href="/contact">Contact</a></footer>
</body></html>
"""


class OfflineWeb:
    """Use it as `async with OfflineWeb(pages) as web`, and give `web.settings(…)` to a client.

    It serves on the caller's event loop. `port` is a wish: another is taken if it is in use.
    """

    def __init__(self, pages: Iterable[CorpusPage], port: int = 0) -> None:
        self.port = port
        self._index = Index()
        self._hosts: list[str] = []
        self._servers: list[asyncio.Server] = []
        self._visitors: set[asyncio.StreamWriter] = set()
        for page in pages:
            self.put(page)

    async def __aenter__(self) -> Self:
        try:
            search = socket.create_server((SEARCH_HOST, self.port))
        except OSError:
            search = socket.create_server((SEARCH_HOST, 0))
        self.port, sites = search.getsockname()[1], []
        for host in SITES:
            with suppress(OSError):  # macOS has only 127.0.0.1
                sites.append(socket.create_server((host, self.port)))
        self._hosts = [site.getsockname()[0] for site in sites] or [SEARCH_HOST]
        self._servers = [await asyncio.start_server(self._serve, sock=s) for s in (search, *sites)]
        return self

    async def __aexit__(self, *_: object) -> None:
        for server in self._servers:
            server.close()
        for visitor in self._visitors:
            visitor.transport.abort()
        for server in self._servers:
            await server.wait_closed()
        # Before Python 3.12 that leaves the handlers, and a cancelled one prints a traceback.
        while self._visitors:
            await asyncio.sleep(0.01)

    def put(self, page: CorpusPage) -> None:
        """Adds the page, or replaces the one with its id, at the same address."""
        self._index.put(page)

    def remove(self, page_id: str) -> None:
        self._index.remove(page_id)

    def url_of(self, page_id: str) -> str:
        host = self._hosts[zlib.crc32(page_id.encode()) % len(self._hosts)]
        return f"http://{host}:{self.port}{_PAGES}{quote(page_id, safe='')}"

    def settings(self, base: Settings) -> Settings:
        """The `tavily` backend then searches here. Without a key, it is free of charge."""
        ours = {
            "tavily_base_url": f"http://{SEARCH_HOST}:{self.port}",
            "tavily_api_key": "",
            "doggedly_allow_hosts": ",".join(self._hosts),
        }
        return base.model_copy(update=ours)

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._visitors.add(writer)
        try:
            with suppress(OSError, EOFError, ValueError, asyncio.LimitOverrunError):
                while True:
                    head = (await reader.readuntil(b"\r\n\r\n")).decode("latin-1")
                    length = _CONTENT_LENGTH.search(head)
                    body = await reader.readexactly(int(length[1]) if length else 0)
                    _method, path, _rest = head.split(" ", 2)
                    writer.write(self._answer(path, body))
                    await writer.drain()
        finally:
            self._visitors.discard(writer)
            writer.close()

    def _answer(self, path: str, body: bytes) -> bytes:
        if path == "/search":
            try:
                found = self._search(json.loads(body))
            except (ValueError, LookupError, TypeError, AttributeError):
                return _response(HTTPStatus.BAD_REQUEST, "text/plain", "Send JSON with a query.")
            return _response(HTTPStatus.OK, "application/json", json.dumps(found))
        if page := self._index.pages.get(page_id_of(path)):
            return _response(HTTPStatus.OK, "text/html", page_html(page))
        return _response(HTTPStatus.NOT_FOUND, "text/plain", "Not found.")

    def _search(self, request: dict[str, Any]) -> dict[str, object]:
        query, pages = request["query"], self._index.pages
        scope = Scope(
            since=request.get("start_date"),
            until=request.get("end_date"),
            include_domains=request.get("include_domains") or (),
            exclude_domains=request.get("exclude_domains") or (),
        )
        allowed = (
            (pages[page_id], score)
            for page_id, score in self._index.rank(query)
            if not scope.objection(self.url_of(page_id), pages[page_id].published)
        )
        results = [
            {
                "url": self.url_of(page.id),
                "title": page.title,
                "content": self._index.snippet(page, query),
                "score": score,
                "published_date": page.published,
            }
            for page, score in islice(allowed, request.get("max_results", 5))
        ]
        return {"query": query, "results": results}


def page_id_of(url: str) -> str:
    """Empty for an address that is no page's."""
    path = urlsplit(url).path
    return unquote(path.removeprefix(_PAGES)) if path.startswith(_PAGES) else ""


def page_html(page: CorpusPage) -> str:
    lines = (line for line in page.text.split("\n") if line.strip())
    date = f'<meta property="article:published_time" content="{escape(page.published or "")}">'
    return _HTML.format(
        title=escape(page.title),
        date=date if page.published else "",
        paragraphs="\n".join(f"<p>{escape(line)}</p>" for line in lines),
    )


def _response(status: HTTPStatus, media_type: str, text: str) -> bytes:
    body = text.encode()
    head = (
        f"HTTP/1.1 {status.value} {status.phrase}\r\n"
        f"Content-Type: {media_type}; charset=utf-8\r\nContent-Length: {len(body)}\r\n\r\n"
    )
    return head.encode() + body
