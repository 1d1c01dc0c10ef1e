import socket

import httpx
import pytest

from doggedly.core.errors import DoggedlyError, ErrorKind
from doggedly.core.evidence import Hit
from doggedly.search.backend import SearchContext, SearchQuery
from doggedly.search.backends.tavily import tavily
from doggedly.settings import Settings
from testkit.standins.server import Response, json_response
from testkit.standins.web import USD_PER_SEARCH, html_response, tavily_error


async def test_a_search_with_a_key(search, web):
    hits = await search("tavily")
    assert hits[0] == Hit(
        url=f"{web.url}/otters", title="Sea otters", snippet="Sea otters eat urchins."
    )
    assert (len(hits), web.billed_usd) == (2, USD_PER_SEARCH)


async def test_a_search_without_a_key_ignores_the_environment(search, web, monkeypatch):
    monkeypatch.setenv("TAVILY_API_KEY", "tvly-other")
    assert len(await search("tavily", TAVILY_API_KEY="")) == 2
    assert web.requests[0].headers["X-Tavily-Access-Mode"] == "keyless"
    assert web.billed_usd == 0


async def test_the_key_does_not_reach_another_service(search, web):
    await search("tavily")
    await search("duckduckgo")
    assert ["Authorization" in request.headers for request in web.requests] == [True, False]


async def test_the_request_fits_tavilys_limits(search, web):
    assert await search("tavily", "otters " * 100, limit=50, exclude=("spam.example",))
    body = web.requests[0].json()
    assert (len(body["query"]), body["max_results"]) == (398, 20)
    assert body["exclude_domains"] == ["spam.example"]


async def test_no_hits_is_an_empty_list(search):
    assert await search("tavily", "zeppelin") == []


async def test_odd_fields_are_tolerated(search, web):
    result = {"url": "https://a.example/", "title": None, "content": "a\x00\ud83db"}
    web.intercept = lambda request: json_response({"results": [result]})
    assert await search("tavily") == [Hit(url="https://a.example/", snippet="ab")]


async def test_a_wrong_key_is_named_but_not_shown(failure):
    error = await failure("tavily", TAVILY_API_KEY="tvly-wrong")
    assert error.kind is ErrorKind.CREDENTIALS
    assert "TAVILY_API_KEY" in str(error) and "tvly-wrong" not in str(error)


@pytest.mark.parametrize("status", [403, 432, 433])
async def test_an_exhausted_key_is_named(failure, web, status):
    web.intercept = lambda request: tavily_error(status, "Over the limit.")
    error = await failure("tavily")
    assert error.kind is ErrorKind.CREDENTIALS and "TAVILY_API_KEY" in str(error)


@pytest.mark.parametrize(
    ("reply", "kind", "wait", "maybe_billed"),
    [
        (tavily_error(429, "Slow down.", {"Retry-After": "7"}), ErrorKind.THROTTLED, 7, False),
        (tavily_error(429, "Slow down."), ErrorKind.THROTTLED, None, False),
        (tavily_error(400, "Bad query."), ErrorKind.REJECTED, None, False),
        (Response(503), ErrorKind.UNAVAILABLE, None, False),
        (Response(504), ErrorKind.UNAVAILABLE, None, True),
        (html_response("<p>Log in to the Wi-Fi</p>"), ErrorKind.UNAVAILABLE, None, True),
        (json_response({"error": "overloaded"}), ErrorKind.UNAVAILABLE, None, True),
        (json_response({"results": {}}), ErrorKind.UNAVAILABLE, None, True),
    ],
)
async def test_a_failure_is_never_an_empty_list(failure, web, reply, kind, wait, maybe_billed):
    web.intercept = lambda request: reply
    error = await failure("tavily")
    assert (error.kind, error.retry_after, error.maybe_billed) == (kind, wait, maybe_billed)
    assert len(web.requests) == 1


async def test_the_keyless_limit_gives_its_wait_and_suggests_a_key(failure, web):
    body = {"error": {"code": "rate_limited", "message": "Wait.", "retry_after_seconds": 90}}
    web.intercept = lambda request: json_response(body, 429)
    error = await failure("tavily", TAVILY_API_KEY="")
    assert (error.kind, error.retry_after) == (ErrorKind.THROTTLED, 90)
    assert "TAVILY_API_KEY" in error.fix


async def test_a_dropped_connection_may_have_been_billed(failure, web):
    def drop(request):
        raise ConnectionError

    web.intercept = drop
    error = await failure("tavily")
    assert (error.kind, error.maybe_billed) == (ErrorKind.UNAVAILABLE, True)


async def test_a_refused_connection_was_not_billed(failure):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        error = await failure(
            "tavily", TAVILY_BASE_URL=f"http://127.0.0.1:{closed.getsockname()[1]}"
        )
    assert (error.kind, error.maybe_billed) == (ErrorKind.UNAVAILABLE, False)


@pytest.mark.parametrize(
    ("timeout", "maybe_billed"), [(httpx.ConnectTimeout, False), (httpx.ReadTimeout, True)]
)
async def test_only_a_timeout_after_connecting_may_have_been_billed(web, timeout, maybe_billed):
    def time_out(request):
        raise timeout("timed out")

    http = httpx.AsyncClient(transport=httpx.MockTransport(time_out))
    context = SearchContext(Settings.from_variables(web.variables), http)
    with pytest.raises(DoggedlyError) as caught:
        await tavily.search(SearchQuery("otters", 5), context)
    assert (caught.value.kind, caught.value.maybe_billed) == (ErrorKind.UNAVAILABLE, maybe_billed)
