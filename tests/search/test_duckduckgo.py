import pytest

from doggedly.core.errors import ErrorKind
from doggedly.core.evidence import Hit
from testkit.standins.server import Response
from testkit.standins.web import html_response

RESULTS = """
<div class="result result--ad"><a class="result__a" href="https://shop.example/">Buy</a></div>
<div class="result"><a class="result__a"
  href="//duckduckgo.com/l/?uddg=https%3A%2F%2Fduckduckgo.com%2Fy.js%3Fad%3D1">Buy more</a></div>
<div class="result web-result">
  <a class="result__a" href="//duckduckgo.com/l/?uddg=https%3A%2F%2Fa.example%2Fx%2520y&amp;rut=1"
    >Loutres &amp; <b>forêts</b></a>
  <div class="result__extras__url"><a class="result__url">a.example/1999-01-01</a>
    <span>&nbsp; 2024-05-06T00:00:00.0000000</span></div>
  <a class="result__snippet">How a <b>CAPTCHA</b>
    works.</a>
</div>
<div class="result"><a class="result__a" href="http://[broken">Junk</a></div>
<div class="result"><a class="result__a" href="https://b.example/l/?uddg=1">Direct</a></div>
"""


async def test_a_search(search, web):
    hits = await search("duckduckgo")
    assert [hit.url for hit in hits] == [f"{web.url}/otters", f"{web.url}/kelp"]
    assert web.requests[0].headers["User-Agent"].startswith("Doggedly/")


async def test_ads_are_dropped_and_links_unwrapped(search, web):
    web.intercept = lambda request: html_response(RESULTS)
    assert await search("duckduckgo") == [
        Hit(
            url="https://a.example/x%20y",
            title="Loutres & forêts",
            snippet="How a CAPTCHA works.",
            published="2024-05-06",
        ),
        Hit(url="https://b.example/l/?uddg=1", title="Direct"),
    ]


async def test_a_long_query_is_clipped(search, web):
    assert await search("duckduckgo", "otters " * 100)
    assert len(web.searches[0]) == 496


async def test_no_hits_is_an_empty_list(search):
    assert await search("duckduckgo", "zeppelin") == []


@pytest.mark.parametrize(
    ("reply", "kind", "wait"),
    [
        (html_response('<form id="challenge-form">Pick the ducks</form>'), "throttled", 30),
        (html_response("<p>Wait</p>", 202), "throttled", 30),
        (Response(403), "throttled", 30),
        (Response(429, headers={"Retry-After": "4"}), "throttled", 4),
        (Response(500), "unavailable", None),
        (Response(200), "unavailable", None),
        (html_response("<p>A page of some other layout</p>"), "unavailable", None),
    ],
)
async def test_a_failure_is_never_an_empty_list(failure, web, reply, kind, wait):
    web.intercept = lambda request: reply
    error = await failure("duckduckgo")
    assert (error.kind, error.retry_after, error.maybe_billed) == (ErrorKind(kind), wait, False)
