"""Serves a corpus on loopback as a small web: a search shaped like Tavily's, and HTML pages."""

import asyncio
import math
import re
import socket
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterable
from contextlib import AbstractContextManager, nullcontext, suppress
from functools import lru_cache
from html import escape
from itertools import islice
from typing import Any, Self
from urllib.parse import quote, unquote, urlsplit

import uvicorn
from starlette.applications import Starlette
from starlette.requests import ClientDisconnect, Request
from starlette.responses import HTMLResponse, JSONResponse, PlainTextResponse, Response
from starlette.routing import Route

from doggedly.core.scope import Scope
from doggedly.core.text.terms import terms
from doggedly.evals.suites import CorpusPage
from doggedly.settings import Settings

K1, B = 1.2, 0.75

_PASSAGE = re.compile(r"\S.{0,399}(?:(?<=[.!?])(?=\s)|$)|\S.{0,399}(?=\s)|\S{1,400}", re.S)
SEARCH_HOST = "127.0.0.1"
SITES = tuple(f"127.0.0.{number}" for number in range(2, 34))

_PAGES = "/pages/"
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


class Index:
    """The search engine: plain BM25 over title and text, in memory."""

    def __init__(self) -> None:
        self.pages: dict[str, CorpusPage] = {}
        self._lengths: dict[str, int] = {}
        self._postings: defaultdict[str, dict[str, int]] = defaultdict(dict)

    def put(self, page: CorpusPage) -> None:
        self.remove(page.id)
        counts = _counts(page)
        self.pages[page.id], self._lengths[page.id] = page, counts.total()
        for term, count in counts.items():
            self._postings[term][page.id] = count

    def remove(self, page_id: str) -> None:
        if page := self.pages.pop(page_id, None):
            del self._lengths[page_id]
            for term in _counts(page):
                del self._postings[term][page_id]

    def rank(self, query: str) -> list[tuple[str, float]]:
        """The ids of the pages that hold a word of the query, with their scores, the best first."""
        mean_length = sum(self._lengths.values()) / max(len(self._lengths), 1)
        scores: defaultdict[str, float] = defaultdict(float)
        for term in terms(query):
            weight = self._weight(term)
            for page_id, count in self._postings.get(term, {}).items():
                damping = K1 * (1 - B + B * self._lengths[page_id] / mean_length)
                scores[page_id] += weight * count * (K1 + 1) / (count + damping)
        return sorted(scores.items(), key=lambda scored: (-scored[1], scored[0]))

    def snippet(self, page: CorpusPage, query: str) -> str:
        """The passage of up to 400 characters that holds most of the query."""
        weights = {term: self._weight(term) for term in terms(query)}
        return max(
            _passages(page.text),
            key=lambda passage: sum(weights[term] for term in weights if term in passage[1]),
            default=("",),
        )[0]

    def _weight(self, term: str) -> float:
        holders = len(self._postings.get(term, ()))
        return math.log(1 + (len(self.pages) - holders + 0.5) / (holders + 0.5))


class OfflineWeb:
    """A search service and its pages, served on the caller's event loop.

    Use it as `async with OfflineWeb(pages) as web`, and give `web.settings(…)` to a client. `port`
    is a wish: another is taken if it is in use.
    """

    def __init__(self, pages: Iterable[CorpusPage], port: int = 0) -> None:
        self.port = port
        self._index = Index()
        self._hosts: list[str] = []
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
        for listener in (search, *sites):
            # Without it each reply waits 40 ms between its head and its body.
            listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        routes = [
            Route("/search", self._serve_search, methods=["POST"]),
            Route(_PAGES + "{id:path}", self._serve_page),
        ]
        self._server = _GuestServer(Starlette(routes=routes))
        self._serving = asyncio.create_task(self._server.serve([search, *sites]))
        return self

    async def __aexit__(self, *_: object) -> None:
        self._server.should_exit = True
        await self._serving

    def put(self, page: CorpusPage) -> None:
        """Adds the page, or replaces the one with its id, at the same address."""
        self._index.put(page)

    def remove(self, page_id: str) -> None:
        self._index.remove(page_id)

    def url_of(self, page_id: str) -> str:
        host = self._hosts[zlib.crc32(page_id.encode()) % len(self._hosts)]
        return f"http://{host}:{self.port}{_PAGES}{quote(page_id, safe='')}"

    def settings(self, base: Settings) -> Settings:
        """Points the `tavily` backend here, without a key, so that it is free of charge.

        The user's own tools are left out, so that the suite's pages are the only evidence.
        """
        ours = {
            "tavily_base_url": f"http://{SEARCH_HOST}:{self.port}",
            "tavily_api_key": "",
            "doggedly_allow_hosts": ",".join(self._hosts),
            "doggedly_plugins": None,
            "doggedly_mcp_config": None,
        }
        return base.model_copy(update=ours)

    async def _serve_search(self, request: Request) -> Response:
        try:
            return JSONResponse(self._search(await request.json()))
        except (ValueError, LookupError, TypeError, AttributeError, ClientDisconnect):
            return PlainTextResponse("Send JSON with a query.", 400)

    async def _serve_page(self, request: Request) -> Response:
        if page := self._index.pages.get(request.path_params["id"]):
            return HTMLResponse(page_html(page))
        return PlainTextResponse("Not found.", 404)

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


class _GuestServer(uvicorn.Server):
    """Leaves the process's signal handlers and logging as they are."""

    def __init__(self, app: Starlette) -> None:
        config = uvicorn.Config(
            app,
            log_config=None,
            log_level="warning",
            lifespan="off",
            ws="none",
            # A request fails if it is sent just as the server closes an idle connection.
            timeout_keep_alive=3600,
            timeout_graceful_shutdown=1,
        )
        super().__init__(config)

    def capture_signals(self) -> AbstractContextManager[None]:  # type: ignore[override]
        return nullcontext()


def page_id_of(url: str) -> str:
    """The id of the page at `url`, or an empty string if it is no page's address."""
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


def _counts(page: CorpusPage) -> Counter[str]:
    return Counter(terms(f"{page.title}\n{page.text}"))


@lru_cache(maxsize=512)
def _passages(text: str) -> list[tuple[str, frozenset[str]]]:
    return [(passage, frozenset(terms(passage))) for passage in _PASSAGE.findall(text)]
