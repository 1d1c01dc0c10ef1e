"""A SearXNG instance of the user's choice."""

from datetime import UTC, datetime
from typing import Any

from doggedly.core.errors import DoggedlyError, ErrorKind
from doggedly.core.evidence import Hit
from doggedly.search.backend import SearchContext, SearchQuery, search_backend
from doggedly.search.requests import send, with_sites

_LONGEST_QUERY = 400
_DAYS_IN_RANGE = {"day": 1, "week": 7, "month": 28, "year": 365}
_THROTTLING = ("too many requests", "captcha", "suspended")


@search_backend(
    description="General web search over several engines; takes a few keywords.",
    max_query_length=_LONGEST_QUERY,
    min_interval_seconds=1,
)
async def searxng(query: SearchQuery, context: SearchContext) -> list[Hit]:
    # A word that starts with ! picks an engine or asks for a redirect.
    words = (word.lstrip("!") for word in with_sites(query, _LONGEST_QUERY).split())
    parameters = {"q": " ".join(words), "format": "json"}
    if since := query.scope.since:
        age = (datetime.now(UTC).date() - since).days
        if narrowest := next((name for name, days in _DAYS_IN_RANGE.items() if age < days), None):
            parameters["time_range"] = narrowest
    url = f"{(context.settings.searxng_url or '').rstrip('/').removesuffix('/search')}/search"
    response = await send(context, "GET", url, params=parameters)
    if response.status_code == 403:
        raise DoggedlyError(
            ErrorKind.REJECTED,
            "searxng refused to answer in JSON (HTTP 403).",
            "Add json to search.formats in its settings.yml.",
        )
    reply = response.raise_for_status().json()
    if not isinstance(reply["results"], list):
        raise TypeError("results is not a list")
    if not reply["results"] and (failed := reply.get("unresponsive_engines")):
        causes = ", ".join(f"{engine} ({cause})" for engine, cause, *_ in failed)[:200]
        throttled = any(word in causes.lower() for word in _THROTTLING)
        raise DoggedlyError(
            ErrorKind.THROTTLED if throttled else ErrorKind.UNAVAILABLE,
            f"searxng found nothing, and these engines did not answer it: {causes}.",
            "Try again later, or choose another --search.",
        )
    return [_hit(result) for result in reply["results"] if result.get("url")]


def _hit(result: dict[str, Any]) -> Hit:
    return Hit(
        url=result["url"],
        title=result.get("title") or "",
        snippet=result.get("content") or "",
        published=(result.get("publishedDate") or "")[:10] or None,
        authors=result.get("authors") or (),
        venue=result.get("journal") or None,
        doi=result.get("doi") or None,
        full_text_url=result.get("pdf_url") or None,
    )
