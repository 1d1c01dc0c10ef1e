"""DuckDuckGo's HTML endpoint, which needs no key."""

import re
from datetime import UTC, datetime
from urllib.parse import parse_qs, urljoin, urlsplit

import httpx
import lxml.etree
import lxml.html

from doggedly.core.errors import DoggedlyError, ErrorKind
from doggedly.core.evidence import Hit
from doggedly.core.urls import in_domain
from doggedly.search.backend import SearchContext, SearchQuery, search_backend
from doggedly.search.requests import send, with_sites
from doggedly.web.protocol import retry_after

# DuckDuckGo turns away a client that searches too often with any of these, and names no wait.
_TURNED_AWAY = (202, 403, 418, 429)
_COOL_OFF_SECONDS = 30.0
_LONGEST_QUERY = 499
_SITE = "duckduckgo.com"


@search_backend(
    description="General web search; takes a few keywords, and site: or quoted phrases.",
    max_query_length=_LONGEST_QUERY,
    min_interval_seconds=2,
)
async def duckduckgo(query: SearchQuery, context: SearchContext) -> list[Hit]:
    form, scope = {"q": with_sites(query, _LONGEST_QUERY)}, query.scope
    if scope.has_dates:
        form["df"] = f"{scope.since or '1970-01-01'}..{scope.until or datetime.now(UTC).date()}"
    url = f"{context.settings.duckduckgo_base_url.rstrip('/')}/html/"
    response = await send(context, "POST", url, data=form)
    if response.status_code in _TURNED_AWAY:
        raise _throttled(f"is limiting searches (HTTP {response.status_code})", response)
    response.raise_for_status()
    page = _parse(response.content)
    if page.xpath("//*[@id='challenge-form' or contains(@class, 'anomaly-modal')]"):
        raise _throttled("answered with a CAPTCHA", response)
    results = [result for result in page.find_class("result") if result.find_class("result__a")]
    if not results and not page.xpath("//*[contains(@class, 'no-results')]"):
        raise ValueError("neither results nor a notice that there are none")
    hits = [_hit(result) for result in results if "result--ad" not in result.classes]
    return [hit for hit in hits if hit.url]


def _parse(html: bytes) -> lxml.html.HtmlElement:
    parser = lxml.html.HTMLParser(encoding="utf-8")
    try:
        return lxml.html.document_fromstring(html.replace(b"\0", b""), parser=parser)
    except lxml.etree.ParserError as error:
        raise ValueError("an empty page") from error


def _throttled(what: str, response: httpx.Response) -> DoggedlyError:
    return DoggedlyError(
        ErrorKind.THROTTLED,
        f"duckduckgo {what}.",
        "Wait, or choose another --search.",
        retry_after=retry_after(response) or _COOL_OFF_SECONDS,
    )


def _hit(result: lxml.html.HtmlElement) -> Hit:
    link = result.find_class("result__a")[0]
    notes = result.xpath(".//*[contains(@class, 'result__extras__url')]/span/text()")
    date = re.search(r"\d{4}-\d\d-\d\d", " ".join(notes))
    return Hit(
        url=_destination(link.get("href", "")),
        title=link.text_content(),
        snippet=" ".join(part.text_content() for part in result.find_class("result__snippet")),
        published=date[0] if date else None,
    )


def _destination(href: str) -> str:
    """Where a link really leads. Empty for an ad and for junk."""
    try:
        url = urljoin(f"https://{_SITE}/", href) if href.startswith("/") else href
        if in_domain(url, _SITE) and urlsplit(url).path == "/l/":
            url = parse_qs(urlsplit(url).query).get("uddg", [""])[0]
        return "" if in_domain(url, _SITE) and urlsplit(url).path == "/y.js" else url
    except ValueError:
        return ""
