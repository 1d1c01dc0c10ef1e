import logging
import math
import signal
import socket
from contextlib import asynccontextmanager

import httpx
import pytest

from doggedly.core.errors import DoggedlyError
from doggedly.core.scope import Scope
from doggedly.core.urls import host_of
from doggedly.evals import web as web_module
from doggedly.evals.suites import CorpusPage, load_suite
from doggedly.evals.web import Index, OfflineWeb, page_html, page_id_of
from doggedly.readers import read_document
from doggedly.search.backend import SearchContext, SearchQuery
from doggedly.search.backends.tavily import tavily
from doggedly.settings import Settings
from doggedly.tools.web_fetch import WebFetcher

PAGES = load_suite(None).pages


class Readers:
    async def read(self, data, **about):
        return read_document(data, **about)


@asynccontextmanager
async def visiting(web):
    """The product's own search backend and fetcher."""
    async with web, httpx.AsyncClient() as http:
        settings = web.settings(
            Settings.load().model_copy(update={"tavily_api_key": "the-users-key"})
        )
        assert not tavily.is_paid(settings)
        fetcher = WebFetcher(settings, Readers())

        async def search(text, *excluded):
            return await tavily.search(
                SearchQuery(text, 5, Scope(exclude_domains=excluded)), SearchContext(settings, http)
            )

        async def read(url):
            return (await fetcher.fetch(url)).document

        try:
            yield search, read
        finally:
            await fetcher.close()


async def test_every_page_is_found_and_read_back_whole():
    async with visiting(web := OfflineWeb(PAGES)) as (search, read):
        for page in PAGES:
            assert web.url_of(page.id) in [hit.url for hit in await search(page.title)]
            document = await read(web.url_of(page.id))
            assert document.title == page.title
            assert document.text.split() == f"# {page.title} {page.text}".split()


@pytest.mark.parametrize("length", [1, 5, 12, 14, 15, 16, 18, 40])
def test_a_short_page_comes_back_without_its_menus(length):
    text = " ".join(f"Gate {number} <b> & co." for number in range(length))
    page = CorpusPage(id="a", title="Gates", text=text, published="2020-03-04")
    document = read_document(page_html(page).encode(), url="http://127.0.0.1/pages/a")

    assert (document.text.removeprefix("# Gates\n\n"), document.published) == (text, "2020-03-04")


async def test_pages_can_be_replaced_and_removed_while_it_runs():
    page = CorpusPage(id="a/b é", title="Ferry", text="The crossing takes five hours.")
    async with visiting(web := OfflineWeb([page])) as (search, read):
        (hit,) = await search("crossing")
        assert page_id_of(hit.url) == page.id

        web.put(page.model_copy(update={"text": "The voyage takes four hours."}))
        assert await search("crossing") == []
        assert [found.url for found in await search("voyage")] == [hit.url]
        assert (await read(hit.url)).text == "The voyage takes four hours."

        web.remove(page.id)
        assert await search("voyage") == []
        with pytest.raises(DoggedlyError, match="not found"):
            await read(hit.url)


async def test_pages_are_spread_over_hosts_that_a_search_can_exclude():
    async with visiting(web := OfflineWeb(PAGES)) as (search, _):
        hosts = {host_of(web.url_of(page.id)) for page in PAGES}
        if hosts == {"127.0.0.1"}:
            pytest.skip("This system has one loopback address.")
        assert len(hosts) > 8
        banned = host_of((await search("Verrowan"))[0].url)
        hits = await search("Verrowan", banned)
        assert len(hits) == 5 and banned not in {host_of(hit.url) for hit in hits}


async def test_it_makes_do_with_one_address_and_another_port(monkeypatch):
    monkeypatch.setattr(web_module, "SITES", ("127.0.0.1",))  # taken, so binding it fails
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        async with visiting(web := OfflineWeb(PAGES, port)) as (search, read):
            assert web.port != port
            assert (await read((await search("Tessock"))[0].url)).title == "Tessock"


async def test_it_leaves_signals_and_logging_to_its_host(caplog, capfd):
    def handlers():
        signals = [signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)]
        return signals, [list(logging.getLogger(name).handlers) for name in ("", "uvicorn")]

    caplog.set_level(logging.INFO)
    before = handlers()
    async with visiting(OfflineWeb(PAGES)) as (search, _):
        assert await search("Tessock")
        assert handlers() == before

    assert not [record for record in caplog.records if record.name.startswith("uvicorn")]
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize("body", [b"", b"\xff", b"[]", b"{}", b'{"query": 1}'])
async def test_a_search_without_a_query_is_refused(body):
    async with OfflineWeb(PAGES) as web, httpx.AsyncClient() as http:
        reply = await http.post(f"http://127.0.0.1:{web.port}/search", content=body)

    assert (reply.status_code, reply.text) == (400, "Send JSON with a query.")


def test_the_ranking_is_bm25_and_the_snippet_bears_on_the_query():
    index = Index()
    index.put(CorpusPage(id="a", title="Slate", text="slate roofs"))
    index.put(CorpusPage(id="b", text="wool"))
    expected = math.log(2) * 2 * 2.2 / (2 + 1.2 * (0.25 + 0.75 * 3 / 2))
    assert index.rank("the slates") == [("a", pytest.approx(expected))]

    long = CorpusPage(id="c", text="Nothing of note here. " * 60 + "Wool is dear.")
    assert index.snippet(long, "wool").endswith("Wool is dear.")
    assert len(index.snippet(long, "wool")) <= 400
