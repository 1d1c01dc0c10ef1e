"""Every request here goes to a server that the test started; names resolve only to loopback."""

import asyncio
import gzip
import itertools
import socket
import threading
import time
import tracemalloc
import zlib
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime

import pytest

from doggedly.core.errors import DoggedlyError, ErrorKind
from doggedly.core.evidence import Document
from doggedly.settings import Settings
from doggedly.tools.web_fetch import WebFetcher
from doggedly.web import body, robots
from doggedly.web.download import REQUESTS_PER_HOST
from testkit.standins.server import Response
from testkit.standins.web import WebServer, html_response

TEXT = b"Sea otters eat urchins."


class PlainReaders:
    async def read(self, data, *, url, content_type=""):
        return Document(text=data.decode(), title=content_type)


@pytest.fixture
def web():
    with WebServer({"/a": TEXT}) as server:
        yield server


@pytest.fixture
async def fetcher_allowing():
    made = []

    def make(hosts, readers=None):
        made.append(WebFetcher(Settings(doggedly_allow_hosts=hosts), readers or PlainReaders()))
        return made[-1]

    yield make
    for fetcher in made:
        await fetcher.close()


@pytest.fixture
def fetcher(fetcher_allowing):
    return fetcher_allowing("127.0.0.1")


@pytest.fixture
def lookups(monkeypatch):
    """Every name but gone.test is 127.0.0.1."""
    asked = []

    def resolve(host, port, *args, **options):
        asked.append(host)
        if host == "gone.test":
            raise socket.gaierror(socket.EAI_NONAME, "unknown")
        return [(socket.AF_INET, socket.SOCK_STREAM, 6, "", ("127.0.0.1", port))]

    monkeypatch.setattr(socket, "getaddrinfo", resolve)
    return asked


def named(web, host):
    return web.url.replace("127.0.0.1", host)


def redirect(location, **headers):
    return Response(302, headers={"Location": location, **headers})


async def failure(fetching):
    with pytest.raises(DoggedlyError) as caught:
        await fetching
    return caught.value


async def test_a_snapshot_has_the_final_address(fetcher, web):
    web.pages["/old"] = redirect("/é#part".encode().decode("latin-1"))
    web.pages["/é"] = Response(200, TEXT, {"Content-Type": "text/plain"})
    snapshot = await fetcher.fetch(f"{named(web, 'me:secret@127.0.0.1')}/old")
    assert snapshot.url == f"{web.url}/%C3%A9"
    assert snapshot.document == Document(text=TEXT.decode(), title="text/plain")
    assert all(request.headers["User-Agent"].startswith("Doggedly/") for request in web.requests)


async def test_cookies_last_for_one_fetch(fetcher, web):
    web.pages["/gate"] = redirect("/a", **{"Set-Cookie": "seen=1"})
    await fetcher.fetch(f"{web.url}/gate")
    await fetcher.fetch(f"{web.url}/a")
    assert [r.headers["Cookie"] for r in web.requests if r.path == "/a"] == ["seen=1", None]


async def test_a_cookie_that_cannot_be_sent_is_left_out(fetcher, web):
    web.pages["/gate"] = redirect("/a", **{"Set-Cookie": "town=Köln"})
    assert (await fetcher.fetch(f"{web.url}/gate")).url == f"{web.url}/a"


def refresh(content, around="{}"):
    return html_response(around.format(f'<META content="{content}" HTTP-EQUIV=Refresh>'))


@pytest.mark.parametrize(
    ("page", "final"),
    [
        (refresh("0; url=/a"), "/a"),
        (refresh("3.5,URL = 'a#top'"), "/a"),
        (refresh("0;a"), "/a"),
        (refresh("600; url=/a"), "/old"),
        (refresh("5"), "/old"),
        (refresh("0; url=/old"), "/old"),
        (refresh("0; url=/a", "<noscript>{}</noscript>"), "/old"),
        (refresh("0; url=/a", "<!-- {} -->"), "/old"),
        (Response(200, refresh("0; url=/a").body, {"Content-Type": "text/plain"}), "/old"),
    ],
)
async def test_a_prompt_meta_refresh_is_a_redirect(fetcher, web, page, final):
    web.pages["/old"] = page
    assert (await fetcher.fetch(f"{web.url}/old")).url == web.url + final


async def test_a_meta_refresh_obeys_the_rules_of_redirects(
    fetcher_allowing, web, lookups, tmp_path
):
    fetcher = fetcher_allowing("wiki.test")
    web.pages |= {"/robots.txt": b"User-agent: *\nDisallow: /a", "/back": refresh("0; url=/old")}
    for target, cause in [
        (f"{web.url}/b", "private"),
        (tmp_path.as_uri(), "web address"),
        ("/a", "robots.txt"),
        ("/back", "without end"),
    ]:
        web.pages["/old"] = refresh(f"0; url={target}")
        assert cause in (await failure(fetcher.fetch(f"{named(web, 'wiki.test')}/old"))).cause
    assert set(web.fetches) == {"/old", "/back"}


async def test_a_redirect_loop_ends(fetcher, web):
    web.pages["/loop"] = redirect("/loop")
    assert (await failure(fetcher.fetch(f"{web.url}/loop"))).kind is ErrorKind.REJECTED
    assert len(web.fetches) == 11


@pytest.mark.parametrize("host", ["127.0.0.1", "inside.test", "2130706433"])
async def test_a_private_address_gets_no_request(fetcher_allowing, web, lookups, host):
    error = await failure(fetcher_allowing("").fetch(f"{named(web, host)}/a"))
    assert error.kind is ErrorKind.REJECTED and "DOGGEDLY_ALLOW_HOSTS" in error.fix
    assert web.requests == []


@pytest.mark.parametrize("allowed", ["other.test, Wiki.test", "127.0.0.0/8", "127.0.0.1"])
async def test_an_allowed_host_is_resolved_once(fetcher_allowing, web, lookups, allowed):
    await fetcher_allowing(allowed).fetch(f"{named(web, 'wiki.test')}/a")
    assert lookups == ["wiki.test"] * len(lookups) and 0 < len(lookups) <= len(web.requests)
    assert web.requests[-1].headers["Host"].startswith("wiki.test:")


@pytest.mark.parametrize("path", ["/a", "/robots.txt"])
async def test_a_redirect_cannot_reach_a_private_address(fetcher_allowing, web, lookups, path):
    with WebServer({"/a": TEXT}) as inside:
        web.pages = {path: redirect(f"{inside.url}/a")}
        error = await failure(fetcher_allowing("wiki.test").fetch(f"{named(web, 'wiki.test')}/a"))
    assert error.kind is ErrorKind.REJECTED
    assert path in [request.path for request in web.requests]
    assert inside.requests == []


async def test_a_proxy_setting_does_not_get_round_the_check(fetcher_allowing, web, monkeypatch):
    with WebServer({}) as proxy:
        monkeypatch.setenv("HTTP_PROXY", proxy.url)
        await failure(fetcher_allowing("").fetch(f"{web.url}/a"))
    assert proxy.requests == web.requests == []


async def test_a_local_file_is_never_read(fetcher, web, tmp_path):
    (tmp_path / "notes.txt").write_text("private")
    web.pages["/out"] = redirect((tmp_path / "notes.txt").as_uri())
    for url in [(tmp_path / "notes.txt").as_uri(), str(tmp_path / "notes.txt"), f"{web.url}/out"]:
        error = await failure(fetcher.fetch(url))
        assert error.kind is ErrorKind.REJECTED and "web address" in error.cause


@pytest.mark.parametrize(
    "url",
    ["", "http://", "http://[x", "http://a.test:99999/", "http://a.test/\x00", "http://xn--/"],
)
async def test_junk_is_rejected(fetcher, lookups, url):
    assert (await failure(fetcher.fetch(url))).kind is ErrorKind.REJECTED
    assert lookups == []


async def test_an_unknown_host_is_named(fetcher, lookups):
    error = await failure(fetcher.fetch("http://gone.test/"))
    assert (error.kind, error.cause) == ("unavailable", "The host gone.test was not found.")


async def test_robots_rules_are_read_once_and_hold_after_a_redirect(fetcher, web):
    rules = "\ufeffUser-agent: doggedly\nDisallow: /private\n\nUser-agent: *\nDisallow: /\n"
    web.pages |= {"/robots.txt": rules.encode(), "/private": TEXT, "/b": redirect("/private")}
    await asyncio.gather(*(fetcher.fetch(f"{web.url}/a") for _ in range(3)))
    for path in ["/private", "/b"]:
        error = await failure(fetcher.fetch(web.url + path))
        assert error.kind is ErrorKind.REJECTED and "robots.txt" in error.cause
    paths = [request.path for request in web.requests]
    assert paths.count("/robots.txt") == 1 and "/private" not in paths


@pytest.mark.parametrize("asked", ["0.2", "86400"])
async def test_a_crawl_delay_is_kept_up_to_a_limit(fetcher, web, monkeypatch, asked):
    if asked == "86400":
        monkeypatch.setattr(robots, "LONGEST_CRAWL_DELAY", 0.2)
    web.pages["/robots.txt"] = f"User-agent: *\nCrawl-delay: {asked}".encode()
    started = time.monotonic()
    await asyncio.gather(*(fetcher.fetch(f"{web.url}/a") for _ in range(3)))
    assert time.monotonic() - started >= 0.4


async def test_a_crawl_delay_holds_up_neither_a_redirect_nor_another_site(
    fetcher, web, lookups, monkeypatch
):
    monkeypatch.setattr(robots, "LONGEST_CRAWL_DELAY", 3600)
    web.pages |= {"/robots.txt": b"User-agent: *\nCrawl-delay: 3600", "/old": redirect("/a")}
    await fetcher.fetch(f"{web.url}/old")
    assert (await failure(fetcher.fetch(f"{web.url}/a", 0.1))).kind is ErrorKind.UNAVAILABLE
    await fetcher.fetch(f"{named(web, 'other.test')}/a")
    assert web.fetches == ["/old", "/a", "/a"]


async def test_robots_rules_expire(fetcher, web, monkeypatch):
    await fetcher.fetch(f"{web.url}/a")
    web.pages["/robots.txt"] = b"User-agent: *\nDisallow: /"
    monkeypatch.setattr(robots, "KEEP_SECONDS", 0)
    assert "robots.txt" in (await failure(fetcher.fetch(f"{web.url}/a"))).cause


async def test_an_outage_of_robots_txt_is_neither_permission_nor_remembered(fetcher, web):
    web.pages["/robots.txt"] = Response(500)
    assert (await failure(fetcher.fetch(f"{web.url}/a"))).kind is ErrorKind.UNAVAILABLE
    assert web.fetches == []
    web.pages["/robots.txt"] = Response(403)
    assert (await fetcher.fetch(f"{web.url}/a")).document.text == TEXT.decode()


async def test_a_busy_host_makes_only_its_own_pages_wait(fetcher, web, lookups):
    release = threading.Event()

    def hold(request):
        if request.path == "/slow":
            release.wait(30)

    web.pages["/slow"], web.intercept = TEXT, hold
    slow = asyncio.gather(*(fetcher.fetch(f"{web.url}/slow") for _ in range(REQUESTS_PER_HOST + 3)))
    async with asyncio.timeout(20):
        while len(web.fetches) < REQUESTS_PER_HOST:
            await asyncio.sleep(0.01)
    await fetcher.fetch(f"{named(web, 'other.test')}/a")
    held = web.fetches.count("/slow")
    release.set()
    assert (held, len(await slow)) == (REQUESTS_PER_HOST, REQUESTS_PER_HOST + 3)


async def test_pages_that_trickle_meet_the_deadline_and_free_their_turns(fetcher, web):
    def trickle():
        while not web.stopping.wait(0.02):
            yield b"x"

    web.intercept = lambda request: Response(200, trickle()) if request.path == "/slow" else None
    errors = await asyncio.gather(
        *(failure(fetcher.fetch(f"{web.url}/slow", 0.3)) for _ in range(REQUESTS_PER_HOST))
    )
    assert {(e.kind, e.cause) for e in errors} == {
        (ErrorKind.UNAVAILABLE, "The page took longer than 0.3 s.")
    }
    assert (await fetcher.fetch(f"{web.url}/a", 10)).document.text == TEXT.decode()


@pytest.mark.parametrize(
    "reply",
    [
        Response(200, itertools.repeat(b"x" * 65536)),
        Response(200, iter([b"x"]), {"Content-Length": str(10**10)}),
    ],
    ids=["endless", "declared"],
)
async def test_a_huge_page_is_refused(fetcher, web, monkeypatch, reply):
    monkeypatch.setattr(body, "MAX_BYTES", 1_000_000)
    web.pages["/a"] = reply
    error = await failure(fetcher.fetch(f"{web.url}/a"))
    assert (error.kind, error.cause) == (ErrorKind.TOO_LARGE, "The page is larger than 1 MB.")


@pytest.mark.parametrize("layers", [1, 2])
async def test_inflating_stops_at_the_cap(fetcher, web, monkeypatch, layers):
    monkeypatch.setattr(body, "MAX_BYTES", 1_000_000)
    data = bytes(40_000_000)
    for _ in range(layers):
        data = gzip.compress(data, 1)
    web.pages["/a"] = Response(200, data, {"Content-Encoding": ", ".join(["gzip"] * layers)})
    tracemalloc.start()
    try:
        error = await failure(fetcher.fetch(f"{web.url}/a"))
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert error.kind is ErrorKind.TOO_LARGE and "inflates" in error.cause
    assert peak < 20_000_000


@pytest.mark.parametrize(
    ("coding", "data"),
    [
        ("gzip", gzip.compress(TEXT)),
        ("GZIP", gzip.compress(TEXT[:5]) + gzip.compress(TEXT[5:])),
        ("deflate", zlib.compress(TEXT)),
        ("deflate", zlib.compress(TEXT, wbits=-15)),
        ("gzip", TEXT),
        ("utf-8", TEXT),
    ],
    ids=["gzip", "members", "deflate", "bare deflate", "mislabelled", "charset"],
)
async def test_compressed_pages_are_read(fetcher, web, coding, data):
    web.pages["/a"] = Response(200, data, {"Content-Encoding": coding})
    assert (await fetcher.fetch(f"{web.url}/a")).document.text == TEXT.decode()


@pytest.mark.parametrize(
    ("reply", "kind", "wait", "cause"),
    [
        (Response(429, headers={"Retry-After": "12"}), "throttled", 12, "limiting"),
        (Response(429, headers={"Retry-After": "nan"}), "throttled", None, "HTTP 429"),
        (Response(503, headers={"Retry-After": "0"}), "throttled", 0, "HTTP 503"),
        (Response(503), "unavailable", None, "HTTP 503"),
        (Response(500, headers={"Retry-After": "5"}), "unavailable", None, "HTTP 500"),
        (Response(403), "rejected", None, "refused access"),
        (Response(404), "rejected", None, "not found"),
        (Response(302), "rejected", None, "HTTP 302"),
        (Response(200, b"x", {"Content-Encoding": "br"}), "unreadable", None, "compressed"),
        (Response(200, b"\x1f\x8b\x08", {"Content-Encoding": "gzip"}), "unreadable", None, "damag"),
        (Response(200, b"Please verify you are human."), "unreadable", None, "bot check"),
    ],
)
async def test_each_failure_has_its_kind_and_cause(fetcher, web, reply, kind, wait, cause):
    web.pages["/a"] = reply
    error = await failure(fetcher.fetch(f"{web.url}/a"))
    assert (error.kind, error.retry_after) == (kind, wait) and cause in error.cause
    assert web.fetches == ["/a"]


async def test_retry_after_may_be_a_date(fetcher, web):
    date = format_datetime(datetime.now(UTC) + timedelta(hours=1), usegmt=True)
    web.pages["/a"] = Response(429, headers={"Retry-After": date})
    assert 3000 < (await failure(fetcher.fetch(f"{web.url}/a"))).retry_after <= 3600


async def test_half_a_page_is_not_a_page(fetcher, web):
    def cut_off():
        yield TEXT
        raise ConnectionError

    web.pages["/a"] = Response(200, cut_off())
    error = await failure(fetcher.fetch(f"{web.url}/a"))
    assert (error.kind, error.cause) == (ErrorKind.UNAVAILABLE, "The site broke off its reply.")
