"""Tavily, through its SDK, with or without a key."""

from typing import Any

import httpx
from tavily import AsyncTavilyClient

from doggedly.core.errors import DoggedlyError, ErrorKind
from doggedly.core.evidence import Hit
from doggedly.search.backend import SEARCH_SECONDS, SearchContext, SearchQuery, search_backend
from doggedly.web.protocol import retry_after, user_agent

_MAX_RESULTS = 20
_MAX_INCLUDED_DOMAINS = 300
_MAX_EXCLUDED_DOMAINS = 150
_SPENT_LIMITS = {432: "plan", 433: "pay-as-you-go"}


@search_backend(
    description="General web search; takes keywords or a whole question.",
    key_variable="TAVILY_API_KEY",
    is_paid=lambda settings: bool(settings.tavily_api_key),
)
async def tavily(query: SearchQuery, context: SearchContext) -> list[Hit]:
    key, scope = context.settings.tavily_api_key, query.scope
    headers = {"User-Agent": user_agent()}
    if not key:
        # The SDK leaves this out when it is handed a client.
        headers["X-Tavily-Access-Mode"] = "keyless"
    # The SDK writes the key into the client that it is given, so it never gets the shared one.
    async with httpx.AsyncClient(transport=_Relay(context), headers=headers) as client:
        sdk = AsyncTavilyClient(key, api_base_url=context.settings.tavily_base_url, client=client)
        reply = await sdk.search(
            query.text,
            search_depth="basic",
            max_results=min(query.limit, _MAX_RESULTS),
            include_domains=list(scope.include_domains[:_MAX_INCLUDED_DOMAINS]) or None,
            exclude_domains=list(scope.exclude_domains[:_MAX_EXCLUDED_DOMAINS]) or None,
            start_date=scope.since and scope.since.isoformat(),
            end_date=scope.until and scope.until.isoformat(),
            timeout=SEARCH_SECONDS,
        )
    return [
        Hit(
            url=result["url"],
            title=result.get("title") or "",
            snippet=result.get("content") or "",
            published=result.get("published_date"),
        )
        for result in reply["results"]
    ]


class _Relay(httpx.AsyncBaseTransport):
    """Sends through the shared connections, and raises failures before the SDK sees them.

    The SDK drops Retry-After, merges statuses, and makes an empty list of a reply with no results.
    """

    def __init__(self, context: SearchContext) -> None:
        self._context = context

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        try:
            response = await self._context.http.send(request)
        # The SDK would merge all timeouts too, though only one after connecting can be billed.
        except (httpx.ConnectTimeout, httpx.PoolTimeout) as error:
            raise httpx.ConnectError(str(error)) from error
        except httpx.TimeoutException as error:
            raise TimeoutError from error
        if response.status_code != 200:
            _raise_for_limits(response, keyless=not self._context.settings.tavily_api_key)
            response.raise_for_status()
        if not isinstance(response.json()["results"], list):
            raise TypeError("results is not a list")
        return response


def _raise_for_limits(response: httpx.Response, *, keyless: bool) -> None:
    status = response.status_code
    if keyless:
        wait = _error_details(response).get("retry_after_seconds")
        stated = isinstance(wait, (int, float))
        if stated or status == 429 or status in _SPENT_LIMITS:
            raise DoggedlyError(
                ErrorKind.THROTTLED,
                "tavily's allowance for searches without a key is used up.",
                "Wait, or set TAVILY_API_KEY.",
                retry_after=wait if stated else retry_after(response),
            )
    elif status in _SPENT_LIMITS:
        raise DoggedlyError(
            ErrorKind.CREDENTIALS,
            f"TAVILY_API_KEY has reached its {_SPENT_LIMITS[status]} limit (HTTP {status}).",
            "Raise the limit in your Tavily account, or choose another --search.",
        )


def _error_details(response: httpx.Response) -> dict[str, Any]:
    try:
        return dict(response.json()["error"])
    except (ValueError, LookupError, TypeError):
        return {}
