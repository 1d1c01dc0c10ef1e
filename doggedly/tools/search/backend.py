"""A search backend is one decorated async function. The decorator adds what all of them owe."""

import asyncio
import re
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass, replace

import httpx

from doggedly.core.errors import DoggedlyError, ErrorKind
from doggedly.core.evidence import Hit
from doggedly.core.urls import canonical_url, in_domain, is_web_url
from doggedly.settings import Settings
from doggedly.tools.web.protocol import failure_kind, retry_after

SEARCH_SECONDS = 30

_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")
_NEVER_SENT = (httpx.ConnectError, httpx.ConnectTimeout, httpx.PoolTimeout, httpx.ProxyError)
# What taking apart a reply of the wrong shape raises.
_MALFORMED = (ValueError, LookupError, TypeError, AttributeError, SyntaxError)


@dataclass(frozen=True)
class SearchQuery:
    text: str
    limit: int
    exclude_domains: tuple[str, ...] = ()


@dataclass(frozen=True)
class SearchContext:
    """`http` is shared between backends: pass headers with each request, never set them on it."""

    settings: Settings
    http: httpx.AsyncClient


SearchFunction = Callable[[SearchQuery, SearchContext], Awaitable[list[Hit]]]


@dataclass(frozen=True)
class Backend:
    name: str
    description: str
    min_interval_seconds: float
    max_query_length: int
    key_variable: str | None
    is_paid: Callable[[Settings], bool]
    _function: SearchFunction

    async def search(self, query: SearchQuery, context: SearchContext) -> list[Hit]:
        """An empty list means that the service answered and had nothing. Failures raise."""
        text = _clip(_one_line(query.text), self.max_query_length)
        if not text:
            raise DoggedlyError(ErrorKind.REJECTED, "The search query is empty.")
        try:
            async with asyncio.timeout(SEARCH_SECONDS):
                return _usable(await self._function(replace(query, text=text), context), query)
        except DoggedlyError:
            raise
        except httpx.HTTPStatusError as error:
            raise self._refusal(error.response, context.settings) from error
        except Exception as error:
            raise self._breakdown(error, context.settings) from error

    def _refusal(self, response: httpx.Response, settings: Settings) -> DoggedlyError:
        status, kind = response.status_code, failure_kind(response)
        if self.key_variable and status in (401, 402, 403):
            return DoggedlyError(
                ErrorKind.CREDENTIALS,
                f"{self.name} refused the search for want of a valid key (HTTP {status}).",
                f"Set {self.key_variable} to a working key, or choose another --search.",
            )
        if kind is ErrorKind.THROTTLED:
            return DoggedlyError(
                kind,
                f"{self.name} is limiting searches (HTTP {status}).",
                "Wait, or choose another --search.",
                retry_after=retry_after(response),
            )
        if kind is ErrorKind.UNAVAILABLE:
            return DoggedlyError(
                kind,
                f"{self.name} failed (HTTP {status}).",
                "Try again later, or choose another --search.",
                # These two say that the work never began; after the others it may have been done.
                maybe_billed=self.is_paid(settings) and status not in (408, 503),
            )
        return DoggedlyError(
            kind,
            f"{self.name} rejected the search (HTTP {status}).",
            "Check its address in the settings, or choose another --search.",
        )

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
            what = f"failed with {type(error).__name__}: {_one_line(str(error))[:200]}"
        maybe_billed = self.is_paid(settings) and not isinstance(error, _NEVER_SENT)
        return DoggedlyError(kind, f"{self.name} {what}.", fix, maybe_billed=maybe_billed)


def search_backend(
    *,
    description: str,
    max_query_length: int = 400,
    min_interval_seconds: float = 0,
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


def _one_line(text: str) -> str:
    return " ".join(_UNSTORABLE.sub("", text).split())


def _clip(text: str, length: int) -> str:
    """At a word's end, unless that loses half: not every script has spaces."""
    if len(text) <= length:
        return text
    space = text.rfind(" ", length // 2, length + 1)
    return text[: space if space > 0 else length]


def _usable(hits: Iterable[Hit], query: SearchQuery) -> list[Hit]:
    by_page: dict[str, Hit] = {}
    for found in hits:
        hit = found.model_copy(
            update={name: _one_line(value) for name, value in found if isinstance(value, str)}
        )
        excluded = any(in_domain(hit.url, domain) for domain in query.exclude_domains)
        if is_web_url(hit.url) and not excluded:
            by_page.setdefault(canonical_url(hit.url), hit)
    return list(by_page.values())[: query.limit]
