"""Conditional requests, and asking whether a page has changed."""

from contextlib import asynccontextmanager, closing

import pytest

from doggedly.core.errors import DoggedlyError
from doggedly.core.evidence import Document
from doggedly.settings import Settings
from doggedly.store.database import Database
from doggedly.tools import web_fetch
from doggedly.tools.web_fetch import WebFetcher
from doggedly.web.download import PageGoneError
from testkit.standins.server import Response
from testkit.standins.web import WebServer

DATE = "Mon, 04 Mar 2024 10:00:00 GMT"
OLD, NEW = b"The toll is 4 euros.", b"The toll is 5 euros."


class PlainReaders:
    async def read(self, data, **source):
        return Document(text=data.decode())


def unless_known(request, page):
    pairs = [("If-None-Match", "ETag"), ("If-Modified-Since", "Last-Modified")]
    known = any(request.headers[ask] == page.headers.get(name, "") for ask, name in pairs)
    return Response(304) if known else None


@pytest.fixture
def web():
    with WebServer({"/a": Response(200, OLD, {"ETag": '"1"'})}) as server:
        server.intercept = lambda request: unless_known(request, server.pages["/a"])
        yield server


@pytest.fixture
def new_fetcher(tmp_path):
    settings = Settings(doggedly_allow_hosts="127.0.0.1")

    @asynccontextmanager
    async def make():
        with closing(Database(f"sqlite:///{tmp_path}/db")) as database:
            fetcher = WebFetcher(settings, PlainReaders(), database)
            yield fetcher
            await fetcher.close()

    return make


@pytest.fixture
async def fetcher(new_fetcher):
    async with new_fetcher() as fetcher:
        yield fetcher


@pytest.mark.parametrize("validator", [{"ETag": 'W/"1"'}, {"Last-Modified": DATE}])
async def test_another_worker_reuses_the_snapshot_on_304(fetcher, new_fetcher, web, validator):
    web.pages["/a"] = Response(200, OLD, validator)
    first = await fetcher.fetch(f"{web.url}/a")
    web.pages["/a"] = Response(200, b"This is never sent.", validator)
    async with new_fetcher() as other:
        assert await other.fetch(f"{web.url}/a") == first
    assert web.fetches == ["/a", "/a"]


async def test_validators_go_only_to_the_address_that_gave_them(fetcher, web):
    web.pages["/old"] = Response(302, headers={"Location": "/a"})
    assert await fetcher.fetch(f"{web.url}/old") == await fetcher.fetch(f"{web.url}/old")
    assert [request.headers["If-None-Match"] for request in web.requests[-2:]] == [None, '"1"']


async def test_304_gives_the_latest_snapshot_and_not_an_older_one(fetcher, web):
    await fetcher.fetch(f"{web.url}/a")
    web.pages["/a"] = Response(200, NEW, {"ETag": '"2"'})
    for sent in ['"1"', '"2"']:
        assert (await fetcher.fetch(f"{web.url}/a")).document.text == NEW.decode()
        assert web.requests[-1].headers["If-None-Match"] == sent


@pytest.mark.parametrize(
    ("reply", "is_gone"),
    [
        (Response(404), True),
        (Response(410), True),
        (Response(500), False),
        (Response(429), False),
        (Response(403), False),
        (Response(200, b"Please verify you are human."), False),
    ],
)
async def test_gone_is_told_from_down_or_blocked(fetcher, web, reply, is_gone):
    await fetcher.fetch(f"{web.url}/a")
    web.pages["/a"] = reply
    with pytest.raises(DoggedlyError) as raised:
        await fetcher.fetch(f"{web.url}/a")
    assert isinstance(raised.value, PageGoneError) == is_gone


async def test_new_readers_read_the_page_anew(fetcher, new_fetcher, web, monkeypatch):
    await fetcher.fetch(f"{web.url}/a")
    monkeypatch.setattr(web_fetch, "readers_version", lambda: "next")
    async with new_fetcher() as upgraded:
        await upgraded.fetch(f"{web.url}/a")
    assert web.requests[-1].headers["If-None-Match"] is None


async def test_a_validator_that_cannot_be_sent_is_left_out(fetcher, web):
    web.pages["/a"] = Response(200, OLD, {"ETag": '"Köln"'})
    for _ in range(2):
        assert (await fetcher.fetch(f"{web.url}/a")).document.text == OLD.decode()
    assert web.requests[-1].headers["If-None-Match"] is None
