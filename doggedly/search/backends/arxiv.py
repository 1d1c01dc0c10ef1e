"""arXiv's Atom API, which needs no key."""

import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import date

from lxml import etree

from doggedly.core.errors import DoggedlyError, ErrorKind
from doggedly.core.evidence import Hit
from doggedly.core.papers import doi_in
from doggedly.core.text.terms import keywords
from doggedly.search.backend import SearchContext, SearchQuery, search_backend
from doggedly.search.requests import parse_xml, send, text_at

# No abstract holds every word of a long query.
_MOST_REQUIRED_WORDS = 4
_WITHDRAWN = re.compile(
    r"^withdrawn\b|\b(?:paper|article|submission|manuscript) (?:has been|is|was) withdrawn", re.I
)


@search_backend(
    description="Preprints in physics, mathematics, computing, statistics and economics, with"
    " their full text; takes two to four English keywords.",
    min_interval_seconds=3,
)
async def arxiv(query: SearchQuery, context: SearchContext) -> list[Hit]:
    asked = {"search_query": _expression(query), "sortBy": "relevance", "max_results": query.limit}
    return await _ask(context, asked)


@arxiv.with_function
async def by_arxiv_id(query: SearchQuery, context: SearchContext) -> list[Hit]:
    return await _ask(context, {"id_list": query.text})


async def _ask(context: SearchContext, asked: Mapping[str, object]) -> list[Hit]:
    url = f"{context.settings.arxiv_base_url.rstrip('/')}/api/query"
    response = await send(context, "GET", url, params=asked)
    if response.status_code == 400:
        with suppress(SyntaxError, ValueError):
            _entries(response.content)
    return [_hit(entry) for entry in _entries(response.raise_for_status().content)]


def _expression(query: SearchQuery) -> str:
    words = re.findall(r"\w+(?:[-.]\w+)*", keywords(query.text))
    if not words:
        raise DoggedlyError(ErrorKind.REJECTED, "The search query holds no words.")
    operator = " AND " if len(words) <= _MOST_REQUIRED_WORDS else " OR "
    expression, scope = operator.join(f'all:"{word}"' for word in words), query.scope
    if not scope.has_dates:
        return expression
    first, last = scope.since or date(1990, 1, 1), scope.until or date(2999, 1, 1)
    return f"({expression}) AND submittedDate:[{first:%Y%m%d}0000 TO {last:%Y%m%d}2359]"


def _entries(reply: bytes) -> list[etree._Element]:
    """Lists the entries. arXiv sends an error as an entry, or counts results but lists none."""
    feed = parse_xml(reply, "feed")
    entries: list[etree._Element] = feed.findall("{*}entry")
    if entries and "/api/errors" in text_at(entries[0], "{*}id"):
        cause = f"arxiv rejected the search: {text_at(entries[0], '{*}summary')[:200]}."
        raise DoggedlyError(ErrorKind.REJECTED, cause)
    if not entries and int(text_at(feed, "{*}totalResults")):
        raise ValueError("results were counted but not listed")
    return entries


def _hit(entry: etree._Element) -> Hit:
    links = {
        link.get("title") or link.get("rel"): link.get("href") for link in entry.iter("{*}link")
    }
    url, abstract = links.get("alternate") or text_at(entry, "{*}id"), text_at(entry, "{*}summary")
    return Hit(
        url=url,
        title=text_at(entry, "{*}title"),
        published=text_at(entry, "{*}published")[:10] or None,
        authors=tuple(map(text_at, entry.iterfind("{*}author/{*}name"))),
        venue=text_at(entry, "{*}journal_ref") or "arXiv",
        doi=text_at(entry, "{*}doi") or doi_in(url),
        retracted=any(map(_WITHDRAWN.search, (text_at(entry, "{*}comment"), abstract))),
        full_text_url=links.get("pdf"),
        abstract=abstract,
    )
