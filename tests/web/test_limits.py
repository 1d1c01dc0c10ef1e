"""How much time and room a fetch gets for a long document."""

import asyncio
import time

import pytest

from doggedly.core.errors import DoggedlyError
from doggedly.core.evidence import Document
from doggedly.settings import Settings
from doggedly.tools.web_fetch import WebFetcher
from doggedly.web import body, deadline
from testkit.standins.server import Response
from testkit.standins.web import WebServer


class CountingReaders:
    async def read(self, data, **source):
        return Document(text=f"{len(data)} bytes.")


async def fetched(reply, readers=None, seconds=45):
    fetcher = WebFetcher(Settings(doggedly_allow_hosts="127.0.0.1"), readers or CountingReaders())
    with WebServer({"/a": reply}) as web:
        try:
            return (await fetcher.fetch(f"{web.url}/a", seconds)).document.text
        finally:
            await fetcher.close()


async def test_reading_is_not_counted_against_the_deadline():
    class SlowReaders(CountingReaders):
        async def read(self, data, **source):
            await asyncio.sleep(2.1)
            return await super().read(data)

    assert await fetched(b"Nine.", SlowReaders(), seconds=2) == "5 bytes."


async def test_the_deadline_runs_on_after_a_pause():
    with pytest.raises(DoggedlyError, match=r"longer than 0\.05 s"):
        async with deadline.within(0.05):
            with deadline.paused():
                pass
            await asyncio.Event().wait()


async def test_a_pdf_may_be_larger_than_a_page(monkeypatch):
    monkeypatch.setattr(body, "MAX_BYTES", 1_000_000)
    monkeypatch.setattr(body, "LARGEST_PDF", 2_000_000)
    assert await fetched(Response(200, b"%PDF-" + bytes(1_500_000))) == "1500005 bytes."
    with pytest.raises(DoggedlyError, match="larger than 2 MB"):
        await fetched(Response(200, b"%PDF-" + bytes(2_000_000)))


async def test_a_large_pdf_gets_time_as_it_arrives(monkeypatch):
    def chunks():
        yield b"%PDF-" + bytes(995)
        time.sleep(2.1)
        yield bytes(1000)

    monkeypatch.setattr(body, "_SLOWEST_BYTES_A_SECOND", 10)
    assert await fetched(Response(200, chunks()), seconds=2) == "2000 bytes."
