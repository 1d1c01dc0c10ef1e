"""A small web: pages with general searches over them, and papers with scholarly ones."""

import re
from dataclasses import dataclass
from html import escape
from urllib.parse import parse_qs, quote, unquote, urlsplit

from testkit.standins import catalogues
from testkit.standins.server import LoopbackServer, Response, json_response

TAVILY_KEY = "tvly-standin"
TAVILY_PATH = "/tavily/search"
DUCKDUCKGO_PATH = "/duckduckgo/html/"
SEARXNG_PATH = "/searxng/search"
USD_PER_SEARCH = 0.008


@dataclass(frozen=True)
class Page:
    """Each line of `text` becomes a paragraph."""

    title: str
    text: str
    published: str = ""

    @property
    def html(self):
        title = escape(self.title)
        paragraphs = "".join(f"<p>{escape(line)}</p>" for line in self.text.splitlines() if line)
        date = f'<meta property="article:published_time" content="{self.published}">'
        return (
            f'<!doctype html><html><head><meta charset="utf-8"><title>{title}</title>'
            f"{date if self.published else ''}</head><body>"
            '<nav><a href="/">Home</a></nav>'
            f"<main><article><h1>{title}</h1>{paragraphs}</article></main></body></html>"
        )


def html_response(html, status=200):
    return Response(status, html.encode(), {"Content-Type": "text/html; charset=utf-8"})


def tavily_error(status, message, headers=None):
    return json_response({"detail": {"error": message}}, status, headers)


class WebServer(LoopbackServer):
    """Serves `pages`, a mapping from a path such as "/a" to a `Page`, bytes or a `Response`.

    Searches rank by shared words: those of a `Page`, or those in the path of anything else.
    `intercept(request)` may return a `Response` to send in place of the usual one. `searches` and
    `fetches` list intercepted requests too, but these are never billed. Every scholarly search
    finds all of `papers`. SearXNG would change the default backends, so `variables` leaves it out.
    A DOI's page is the one at "/doi/" and the DOI.
    """

    snippet_characters = 300

    def __init__(self, pages):
        super().__init__()
        self.pages = dict(pages)
        self.papers = []
        self.intercept = None
        self.searches = []
        self.fetches = []
        self._billed = []

    @property
    def variables(self):
        return {
            "TAVILY_API_KEY": TAVILY_KEY,
            "TAVILY_BASE_URL": f"{self.url}/tavily",
            "DUCKDUCKGO_BASE_URL": f"{self.url}/duckduckgo",
            "ARXIV_BASE_URL": f"{self.url}/arxiv",
            "PUBMED_BASE_URL": f"{self.url}/pubmed",
            "OPENALEX_BASE_URL": f"{self.url}/openalex",
            "DOI_BASE_URL": f"{self.url}/doi",
            "DOGGEDLY_ALLOW_HOSTS": "127.0.0.1",
        }

    @property
    def billed_usd(self):
        return round(len(self._billed) * USD_PER_SEARCH, 6)

    def handle(self, request):
        path = unquote(urlsplit(request.path).path)
        if path == TAVILY_PATH:
            self.searches.append(request.json()["query"])
        elif path in (DUCKDUCKGO_PATH, SEARXNG_PATH):
            self.searches.append(_form_query(request))
        elif path != "/robots.txt" and not catalogues.serves(path):
            self.fetches.append(path)
        if self.intercept and (response := self.intercept(request)):
            return response
        if path == TAVILY_PATH:
            return self._tavily(request)
        if path == DUCKDUCKGO_PATH:
            return self._duckduckgo(request)
        if path == SEARXNG_PATH:
            ranked = self._ranked(_form_query(request))
            results = [{"url": url, "title": p.title, "content": p.text} for url, p in ranked]
            return json_response({"results": results, "unresponsive_engines": []})
        if catalogues.serves(path):
            return catalogues.reply(request, self.papers)
        return self._page(path)

    def _page(self, path):
        match self.pages.get(path):
            case None:
                return html_response("<h1>Not Found</h1>", 404)
            case Page() as page:
                return html_response(page.html)
            case bytes() as data:
                return Response(200, data)
            case response:
                return response

    def _tavily(self, request):
        assert request.method == "POST"
        assert request.headers["Content-Type"] == "application/json"
        keyless = request.headers["X-Tavily-Access-Mode"] == "keyless"
        if request.headers["Authorization"] != (None if keyless else f"Bearer {TAVILY_KEY}"):
            return tavily_error(401, "Unauthorized: missing or invalid API key.")
        body = request.json()
        assert body.get("search_depth", "basic") == "basic", "other depths have other prices"
        assert not body.get("auto_parameters"), "it can double the price"
        query, limit = body["query"], body.get("max_results", 5)
        if not 0 < len(query.strip()) <= 400:
            return tavily_error(400, "The query must have 1 to 400 characters.")
        if not 0 <= limit <= 20:
            return tavily_error(400, "max_results must be between 0 and 20.")
        excluded = "127.0.0.1" in body.get("exclude_domains", ())
        size = self.snippet_characters
        results = [
            {"url": url, "title": page.title, "content": page.text[:size], "score": 1 / rank}
            for rank, (url, page) in enumerate([] if excluded else self._ranked(query), 1)
        ]
        if not keyless:
            self._billed.append(query)
        return json_response({"query": query, "results": results[:limit], "response_time": 0.01})

    def _duckduckgo(self, request):
        query = _form_query(request)
        assert 0 < len(query) < 500
        results = "".join(
            '<div class="result results_links web-result"><h2 class="result__title">'
            f'<a class="result__a" href="//duckduckgo.com/l/?uddg={quote(url, safe="")}&amp;rut=0">'
            f'{escape(page.title)}</a></h2><a class="result__snippet">{escape(page.text[:300])}</a>'
            "</div>"
            for url, page in self._ranked(query)[:10]
        )
        results = results or '<div class="no-results">No results.</div>'
        return html_response(f'<html><body><div id="links">{results}</div></body></html>')

    def _ranked(self, query):
        listed = [
            (self.url + quote(path), page if isinstance(page, Page) else Page(path, ""))
            for path, page in self.pages.items()
        ]
        shared = {url: len(_words(query) & _words(f"{p.title} {p.text}")) for url, p in listed}
        return sorted((hit for hit in listed if shared[hit[0]]), key=lambda hit: -shared[hit[0]])


def _form_query(request):
    form = request.body.decode() or urlsplit(request.path).query
    return parse_qs(form).get("q", [""])[0]


def _words(text):
    return set(re.findall(r"\w{3,}", text.casefold())) - {"the", "and", "are", "for", "was"}
