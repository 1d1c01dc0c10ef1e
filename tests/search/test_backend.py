import asyncio

import pytest

from doggedly.core.errors import DoggedlyError, ErrorKind
from doggedly.core.evidence import Hit
from doggedly.search import backend
from doggedly.search.backend import search_backend
from doggedly.search.registry import backend_named, default_backends
from doggedly.settings import Settings


def returning(*hits):
    @search_backend(description="Fixed hits.")
    async def fixed(query, context):
        return list(hits)

    return fixed


@search_backend(description="Returns its query.", max_query_length=12)
async def echo(query, context):
    return [Hit(url="https://example.com/", title=query.text)]


@pytest.mark.parametrize(
    ("text", "sent"),
    [
        ("sea otters eat urchins", "sea otters"),
        ("exactly this one", "exactly this"),
        ("a " + "海" * 30, "a " + "海" * 10),
        (" sea\x00\n\ud800 otters ", "sea otters"),
    ],
)
async def test_the_query_is_cleaned_and_clipped(search, text, sent):
    assert (await search(echo, text))[0].title == sent


async def test_an_empty_query_is_a_failure(failure):
    assert (await failure(echo, " \x00 ")).kind is ErrorKind.REJECTED


async def test_excluded_repeated_and_non_web_hits_do_not_use_up_the_limit(search):
    urls = [
        "https://blog.spam.example/a",
        "file:///notes.txt",
        "javascript:void(0)",
        "https://notspam.example/a",
        "https://notspam.example/a?utm_source=x",
        "https://b.example/",
        "https://c.example/",
    ]
    hits = await search(returning(*(Hit(url=u) for u in urls)), limit=2, exclude=("spam.example",))
    assert [hit.url for hit in hits] == ["https://notspam.example/a", "https://b.example/"]


async def test_hits_can_be_stored(search):
    dirty = Hit(url="https://a.example/\x00", title="A\x00B", snippet="C\ud800D", published="1\x00")
    assert await search(returning(dirty)) == [
        Hit(url="https://a.example/", title="AB", snippet="CD", published="1")
    ]


@pytest.mark.parametrize("paid", [True, False])
async def test_a_backend_that_hangs_is_cut_off(failure, monkeypatch, paid):
    monkeypatch.setattr(backend, "SEARCH_SECONDS", 0.01)

    @search_backend(description="Hangs.", is_paid=lambda settings: paid)
    async def stuck(query, context):
        await asyncio.Event().wait()

    error = await failure(stuck)
    assert (error.kind, error.maybe_billed) == (ErrorKind.UNAVAILABLE, paid)
    assert error.cause == "stuck did not answer in time."


async def test_a_bug_in_a_backend_is_named(failure):
    @search_backend(description="Broken.")
    async def broken(query, context):
        raise RuntimeError("no index")

    error = await failure(broken)
    assert error.kind is ErrorKind.INTERNAL
    assert error.cause == "broken failed with RuntimeError: no index."


@pytest.mark.parametrize("name", ["bing", "", "../backend", "__init__"])
def test_an_unknown_name_lists_the_known_ones(name):
    with pytest.raises(DoggedlyError, match=r"duckduckgo.*tavily") as caught:
        backend_named(Settings(), name)
    assert caught.value.kind is ErrorKind.USAGE


def test_only_tavily_with_a_key_costs_money():
    keyless, keyed = Settings(), Settings(tavily_api_key="tvly-x")
    assert default_backends(keyed) == ("tavily",)
    assert backend_named(keyed, "tavily").is_paid(keyed)
    assert default_backends(keyless) == ("tavily", "duckduckgo")
    assert not any(backend_named(keyless, n).is_paid(keyless) for n in default_backends(keyless))
