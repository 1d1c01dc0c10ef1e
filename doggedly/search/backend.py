"""A search backend is one decorated function. The decorator adds what all of them owe."""

import asyncio
import inspect
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass, field, replace

import httpx

from doggedly.core.errors import DoggedlyError, ErrorKind
from doggedly.core.evidence import Hit
from doggedly.core.papers import merge_hits, plain_doi
from doggedly.core.scope import Scope
from doggedly.core.text.decoding import storable
from doggedly.core.urls import canonical_url, is_web_url, without_login
from doggedly.settings import Settings
from doggedly.web.protocol import failure_kind, retry_after

SEARCH_SECONDS = 30

_LONGEST_URL = 2000
_SNIPPET_CHARACTERS = 500

_NEVER_SENT = (httpx.ConnectError, httpx.ConnectTimeout, httpx.PoolTimeout, httpx.ProxyError)
# What taking apart a reply of the wrong shape raises.
_MALFORMED = (ValueError, LookupError, TypeError, AttributeError, SyntaxError)


@dataclass(frozen=True)
class SearchQuery:
    """What to search for. Hits are held to `scope`, whether or not a backend passes it on."""

    text: str
    limit: int
    scope: Scope = field(default_factory=Scope)


@dataclass(frozen=True)
class SearchContext:
    """What a backend works with. `http` is shared: pass headers with each request, not on it."""

    settings: Settings
    http: httpx.AsyncClient


SearchFunction = Callable[[SearchQuery, SearchContext], Awaitable[list[Hit]] | list[Hit]]


@dataclass(frozen=True)
class Backend:
    name: str
    description: str
    min_interval_seconds: float | Callable[[Settings], float]
    max_query_length: int
    key_variable: str | None
    is_paid: Callable[[Settings], bool]
    _function: SearchFunction

    def interval(self, settings: Settings) -> float:
        seconds = self.min_interval_seconds
        return seconds(settings) if callable(seconds) else seconds

    def with_function(self, function: SearchFunction) -> "Backend":
        """Gives another kind of request to the same service, under the same limits and price."""
        return replace(self, _function=function)

    async def search(self, query: SearchQuery, context: SearchContext) -> list[Hit]:
        """Searches, or raises. An empty list means that the service answered and had nothing."""
        text = _clip(_storable_line(query.text), self.max_query_length)
        if not text:
            raise DoggedlyError(ErrorKind.REJECTED, "The search query is empty.")
        try:
            async with asyncio.timeout(SEARCH_SECONDS):
                # In a thread, in case it is a plain function that blocks.
                hits = await asyncio.to_thread(self._function, replace(query, text=text), context)
                return _usable(await hits if inspect.isawaitable(hits) else hits, query)
        except DoggedlyError:
            raise
        except httpx.HTTPStatusError as error:
            raise self._refusal(error.response, context.settings) from error
        except Exception as error:
            raise self._breakdown(error, context.settings) from error

    def _refusal(self, response: httpx.Response, settings: Settings) -> DoggedlyError:
        status, kind = response.status_code, failure_kind(response)
        wait, maybe_billed = None, False
        if self.key_variable and status in (401, 402, 403):
            kind, what = ErrorKind.CREDENTIALS, "refused the search for want of a valid key"
            fix = f"Set {self.key_variable} to a working key"
        elif kind is ErrorKind.THROTTLED:
            what, fix, wait = "is limiting searches", "Wait", retry_after(response)
        elif kind is ErrorKind.UNAVAILABLE:
            what, fix = "failed", "Try again later"
            # These two say that the work never began; after the others it may have been done.
            maybe_billed = self.is_paid(settings) and status not in (408, 503)
        else:
            what, fix = "rejected the search", "Check its address in the settings"
        cause, fix = f"{self.name} {what} (HTTP {status}).", f"{fix}, or choose another --search."
        return DoggedlyError(kind, cause, fix, retry_after=wait, maybe_billed=maybe_billed)

    def _breakdown(self, error: Exception, settings: Settings) -> DoggedlyError:
        if isinstance(error, (httpx.InvalidURL, httpx.UnsupportedProtocol)):
            cause = f"The address of {self.name} is not valid."
            return DoggedlyError(ErrorKind.USAGE, cause, "Correct it in the settings.")
        kind, fix = ErrorKind.UNAVAILABLE, "Try again later, or choose another --search."
        if isinstance(error, _NEVER_SENT):
            what, fix = "could not be reached", "Check the network and its address in the settings."
        elif isinstance(error, (TimeoutError, httpx.TimeoutException)):
            what = "did not answer in time"
        elif isinstance(error, httpx.HTTPError):
            what = "broke off its reply"
        elif isinstance(error, _MALFORMED):
            what = "sent a reply that is not a list of results"
        else:
            kind, fix = ErrorKind.INTERNAL, "Choose another --search."
            what = f"failed with {type(error).__name__}: {_storable_line(str(error))[:200]}"
        maybe_billed = self.is_paid(settings) and not isinstance(error, _NEVER_SENT)
        return DoggedlyError(kind, f"{self.name} {what}.", fix, maybe_billed=maybe_billed)


def search_backend(
    *,
    description: str,
    max_query_length: int = 400,
    min_interval_seconds: float | Callable[[Settings], float] = 0,
    key_variable: str | None = None,
    is_paid: Callable[[Settings], bool] = lambda _: False,
) -> Callable[[SearchFunction], Backend]:
    """Make a backend, named after the function.

    The function may raise anything; `response.raise_for_status()` is enough for HTTP failures.
    `key_variable` is the setting to name when the service turns the caller away.
    """

    def decorate(function: SearchFunction) -> Backend:
        return Backend(
            function.__name__,
            description,
            min_interval_seconds,
            max_query_length,
            key_variable,
            is_paid,
            function,
        )

    return decorate


def _storable_line(text: str) -> str:
    return " ".join(storable(text).split())


def _clip(text: str, length: int) -> str:
    """Clips at a word's end, unless that loses half: not every script has spaces."""
    if len(text) <= length:
        return text
    space = text.rfind(" ", length // 2, length + 1)
    return text[: space if space > 0 else length]


def _usable(hits: Iterable[Hit], query: SearchQuery) -> list[Hit]:
    by_work: dict[str, list[Hit]] = {}
    pages: dict[str, str] = {}
    for hit in map(_tidy, hits):
        # One that brings its text is never fetched, so any address will do to cite it by.
        readable = is_web_url(hit.url) or bool(hit.url and hit.text)
        in_scope = not query.scope.objection(hit.url, hit.published)
        if readable and in_scope and len(hit.url) <= _LONGEST_URL:
            page = canonical_url(hit.url)
            by_work.setdefault(pages.setdefault(page, hit.doi or page), []).append(hit)
    return [merge_hits(same) for same in by_work.values()][: query.limit]


def _tidy(hit: Hit) -> Hit:
    lines = {name: _storable_line(value) for name, value in hit if isinstance(value, str)}
    full_text = without_login(lines.get("full_text_url", ""))
    tidied = {
        "url": without_login(lines["url"]),
        "snippet": lines["snippet"] or (lines["abstract"] or lines["text"])[:_SNIPPET_CHARACTERS],
        "authors": tuple(filter(None, map(_storable_line, hit.authors))),
        "doi": plain_doi(lines.get("doi")),
        "full_text_url": full_text if is_web_url(full_text) else None,
        "abstract": storable(hit.abstract).strip(),
        "text": storable(hit.text).strip(),
    }
    return hit.model_copy(update=lines | tidied)
