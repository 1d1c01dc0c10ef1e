"""OpenAlex's catalogue of works. It has a small daily allowance, and a key brings a larger one."""

import html
import re
from typing import Any
from urllib.parse import quote

import httpx

from doggedly.core.errors import DoggedlyError, ErrorKind
from doggedly.core.evidence import Hit
from doggedly.search.backend import SearchContext, SearchQuery, search_backend
from doggedly.search.requests import send
from doggedly.web.protocol import retry_after

_FIELDS = (
    "id,doi,display_name,publication_date,authorships,primary_location,best_oa_location,"
    "is_retracted,abstract_inverted_index"
)
_INLINE_MARKUP = re.compile(r"</?(?:i|b|em|strong|su[bp]|scp)>")


@search_backend(
    description="Scholarly papers and books in every field; takes a few keywords.",
    min_interval_seconds=0.1,
    key_variable="OPENALEX_API_KEY",
    is_paid=lambda settings: bool(settings.openalex_api_key),
)
async def openalex(query: SearchQuery, context: SearchContext) -> list[Hit]:
    scope = query.scope
    words = re.sub(r"[?*|!~]", " ", query.text).split()  # these are operators
    parameters = {"search": " ".join(words), "per_page": str(query.limit)}
    if scope.has_dates:
        bounds = (("from", scope.since), ("to", scope.until))
        parameters["filter"] = ",".join(f"{end}_publication_date:{d}" for end, d in bounds if d)
    works = (await _ask(context, "works", parameters)).raise_for_status().json()["results"]
    if not isinstance(works, list):
        raise TypeError("results is not a list")
    return [_hit(work) for work in works]


@openalex.with_function
async def by_doi(query: SearchQuery, context: SearchContext) -> list[Hit]:
    response = await _ask(context, f"works/doi:{quote(query.text)}", {})
    return [] if response.status_code == 404 else [_hit(response.raise_for_status().json())]


async def _ask(context: SearchContext, path: str, parameters: dict[str, str]) -> httpx.Response:
    key = context.settings.openalex_api_key
    url = f"{context.settings.openalex_base_url.rstrip('/')}/{path}"
    asked = parameters | {"select": _FIELDS}
    response = await send(context, "GET", url, token=key, params=asked)
    # Not a fault of credentials, which would stop a run whose user never asked for OpenAlex.
    if not key and response.status_code in (401, 402, 403, 429):
        raise DoggedlyError(
            ErrorKind.THROTTLED if response.status_code == 429 else ErrorKind.REJECTED,
            f"openalex is limiting searches without a key (HTTP {response.status_code}).",
            "Wait, or set OPENALEX_API_KEY.",
            retry_after=retry_after(response),
        )
    return response


def _hit(work: dict[str, Any]) -> Hit:
    primary, open_copy = work.get("primary_location") or {}, work.get("best_oa_location") or {}
    authors = (each.get("author") or {} for each in work.get("authorships") or ())
    index = work.get("abstract_inverted_index") or {}
    words = sorted((place, word) for word, places in index.items() for place in places)
    return Hit(
        url=primary.get("landing_page_url") or work.get("doi") or work["id"],
        title=_plain(work.get("display_name") or ""),
        published=work.get("publication_date"),
        authors=tuple(author.get("display_name") or "" for author in authors),
        venue=(primary.get("source") or {}).get("display_name"),
        doi=work.get("doi"),
        retracted=bool(work.get("is_retracted")),
        full_text_url=open_copy.get("pdf_url") or open_copy.get("landing_page_url"),
        abstract=_plain(" ".join(word for _, word in words)),
    )


def _plain(text: str) -> str:
    return _INLINE_MARKUP.sub("", html.unescape(text))
