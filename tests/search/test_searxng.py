from datetime import date, timedelta

import pytest

from doggedly.core.errors import ErrorKind
from doggedly.search.registry import default_backends
from doggedly.settings import Settings
from testkit.standins.server import Response, json_response


@pytest.fixture
def address(web):
    return {"SEARXNG_URL": f"{web.url}/searxng/"}


async def test_hits_and_no_hits(search, address):
    assert [hit.title for hit in await search("searxng", **address)] == ["Sea otters", "Kelp"]
    assert await search("searxng", "zebras", **address) == []


async def test_it_needs_an_address_and_is_then_the_default(failure, address):
    assert "SEARXNG_URL" in (await failure("searxng")).fix
    assert default_backends(Settings.from_variables(address)) == ("searxng",)


@pytest.mark.parametrize(
    ("reply", "kind", "said"),
    [
        (Response(403), ErrorKind.REJECTED, "search.formats"),
        (
            json_response({"results": [], "unresponsive_engines": [["a", "CAPTCHA"]]}),
            ErrorKind.THROTTLED,
            "a (CAPTCHA)",
        ),
        (
            json_response({"results": [], "unresponsive_engines": [["a", "timeout"]]}),
            ErrorKind.UNAVAILABLE,
            "a (timeout)",
        ),
    ],
)
async def test_failures(failure, web, address, reply, kind, said):
    web.intercept = lambda request: reply
    error = await failure("searxng", **address)
    assert error.kind is kind and said in str(error)


async def test_general_backends_are_told_the_scope_and_held_to_it(search, web, address):
    since = date.today() - timedelta(days=10)
    scope = {"since": since, "include_domains": ["a.example"]}
    for backend in ("searxng", "duckduckgo", "tavily"):
        assert await search(backend, "otters", exclude=["b.example"], scope=scope, **address) == []

    searxng, duckduckgo, tavily = web.requests
    assert web.searches[:2] == ["otters site:a.example -site:b.example"] * 2
    assert "time_range=month" in searxng.path and f"df={since}.." in duckduckgo.body.decode()
    body = tavily.json()
    assert (body["include_domains"], body["start_date"]) == (["a.example"], str(since))
