"""The real Chromium, on pages whose every address is a loopback server that the test started."""

import asyncio
import json
import os
import select
import socket
import sys
from contextlib import closing, suppress
from importlib.util import find_spec

import psutil
import pytest

from doggedly.core.errors import DoggedlyError, ErrorKind
from doggedly.readers import read_document
from doggedly.settings import Settings
from doggedly.store.database import Database
from doggedly.tools.web_fetch import WebFetcher
from doggedly.web import browser
from testkit.standins.server import Response, json_response
from testkit.standins.web import Page, WebServer, html_response

TEXT = (
    "Sea otters near Ålesund eat urchins, which would otherwise strip the kelp from whole bays "
    "within a few summers, and so they keep the forest standing."
)
SHOW = "const show = text => root.innerHTML = `<article><p>${text}</p></article>`;"
LOAD = "fetch('/data').then(reply => reply.json()).then(show)"

needs_chromium = pytest.mark.skipif(
    not (find_spec("playwright") and browser.installed_chromium()),
    reason="needs the playwright package and a Chromium on PATH",
)


class InlineReaders:
    async def read(self, data, **source):
        return read_document(data, **source)


def app(script, body="<div id='root'></div>"):
    return html_response(f"<!doctype html><body>{body}<script>{SHOW}{script}</script></body>")


def browsers():
    """This test's own: Playwright's driver and whatever it started."""
    found = []
    for child in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            found += [child] if "playwright" in " ".join(child.cmdline()) else []
    return found


@pytest.fixture
def web():
    with WebServer({"/data": json_response(TEXT)}) as server:
        yield server


@pytest.fixture
async def fetcher(tmp_path):
    settings = Settings(doggedly_allow_hosts="127.0.0.1")
    with closing(Database(f"sqlite:///{tmp_path}/db")) as database:
        fetcher = WebFetcher(settings, InlineReaders(), database)
        yield fetcher
        await fetcher.close()
    assert browsers() == []


async def failure(fetching):
    with pytest.raises(DoggedlyError) as caught:
        await fetching
    return caught.value


@pytest.mark.parametrize(
    "body",
    [
        "<div id='root'></div>",
        "<p>Loading…</p>",
        "<noscript>You need to enable JavaScript to run this app.</noscript>",
        "<h1>Otter watch</h1><p>All about the coast.</p><div id='app'></div>",
    ],
)
async def test_without_the_extra_the_cause_names_the_fix(fetcher, web, monkeypatch, body):
    monkeypatch.setitem(sys.modules, "playwright", None)
    web.pages["/app"] = app(LOAD, body)
    error = await failure(fetcher.fetch(f"{web.url}/app"))
    assert error.kind is ErrorKind.UNREADABLE and "doggedly[browser]" in error.cause


async def test_a_short_page_or_a_wall_gets_no_browser(fetcher, web, monkeypatch):
    monkeypatch.setitem(sys.modules, "playwright", None)
    web.pages["/short"] = app(LOAD, "<p>The ferry leaves at nine.</p>")
    web.pages["/wall"] = app(LOAD, "<p>Enable JavaScript and cookies to continue</p>")
    assert (await fetcher.fetch(f"{web.url}/short")).document.text == "The ferry leaves at nine."
    assert "bot check" in (await failure(fetcher.fetch(f"{web.url}/wall"))).cause


@needs_chromium
async def test_without_chromium_the_cause_names_the_fix(fetcher, web, monkeypatch, tmp_path):
    monkeypatch.setattr(browser, "installed_chromium", lambda: None)
    monkeypatch.setenv("PLAYWRIGHT_BROWSERS_PATH", str(tmp_path))
    web.pages["/app"] = app(LOAD)
    assert "playwright install chromium" in (await failure(fetcher.fetch(f"{web.url}/app"))).cause


@needs_chromium
async def test_scripts_supply_the_text_and_are_run_again_for_each_fetch(fetcher, web):
    shell = app("", "<div id='root'></div><img src='/a.png'><script src='/old.js' defer></script>")
    web.pages |= {
        "/app": Response(200, shell.body, {**shell.headers, "ETag": '"shell"'}),
        "/old.js": Response(302, headers={"Location": "/app.js"}),
        "/app.js": Response(200, LOAD.encode(), {"Content-Type": "text/javascript"}),
    }
    snapshot = await fetcher.fetch(f"{web.url}/app")
    assert (snapshot.url, snapshot.document.text) == (f"{web.url}/app", TEXT)
    assert web.fetches == ["/app", "/old.js", "/app.js", "/data"]

    web.pages["/data"] = json_response(TEXT.replace("urchins", "crabs"))
    assert "crabs" in (await fetcher.fetch(snapshot.url)).document.text
    assert not any(request.headers["If-None-Match"] for request in web.requests)
    assert all(request.headers["User-Agent"].startswith("Doggedly/") for request in web.requests)


@needs_chromium
async def test_the_browser_makes_no_connection_of_its_own(web, monkeypatch):
    """Only the page's host name is allowed, so its address is as private as any other."""
    lookup = socket.getaddrinfo
    monkeypatch.setattr(
        socket, "getaddrinfo", lambda _, *rest, **named: lookup("127.0.0.1", *rest, **named)
    )
    with (
        socket.create_server(("127.0.0.1", 0)) as tcp,
        socket.socket(type=socket.SOCK_DGRAM) as udp,
    ):
        udp.bind(("127.0.0.1", 0))
        inside, datagrams = (f"127.0.0.1:{each.getsockname()[1]}" for each in (tcp, udp))
        web.pages["/away"] = Response(302, headers={"Location": f"http://{inside}/"})
        web.pages["/app"] = app(
            f"""
            const url = 'http://{inside}/', socket = `new WebSocket('ws://{inside}/')`;
            fetch(url); fetch('/away'); navigator.sendBeacon(url); new EventSource(url);
            eval(socket);
            new Worker(URL.createObjectURL(new Blob([`${{socket}}; fetch('${{url}}')`])));
            window.open(url);
            setTimeout(() => {LOAD}, 500);
            const peer = new RTCPeerConnection({{iceServers: [
                {{urls: 'stun:{datagrams}'}},
                {{urls: 'turn:{inside}?transport=tcp', username: 'a', credential: 'b'}}]}});
            peer.createDataChannel('a');
            peer.setLocalDescription();
            """,
            f"<div id='root'></div><link rel='preconnect' href='http://{inside}'>"
            f"<link rel='prefetch' href='http://{inside}'><iframe src='http://{inside}'></iframe>"
            f"<img src='http://{inside}'><script src='http://{inside}'></script>",
        )
        settings = Settings(doggedly_allow_hosts="wiki.test")
        fetcher = WebFetcher(settings, InlineReaders())
        snapshot = await fetcher.fetch(f"{web.url.replace('127.0.0.1', 'wiki.test')}/app")
        await fetcher.close()
        assert snapshot.document.text == TEXT and "/away" in web.fetches
        assert select.select([tcp, udp], [], [], 0)[0] == []


@needs_chromium
async def test_a_page_reads_only_what_is_shared_with_it(fetcher, web, tmp_path):
    (tmp_path / "notes.txt").write_text("secret")
    shared = Response(200, b"shared", {"Access-Control-Allow-Origin": "*"})
    with WebServer({"/secret": b"secret", "/shared": shared}) as other:
        urls = [f"{other.url}/shared", f"{other.url}/secret", "/away", "/forbidden"]
        web.pages |= {
            "/robots.txt": b"User-agent: *\nDisallow: /forbidden",
            "/forbidden": b"secret",
            "/away": Response(302, headers={"Location": f"{other.url}/secret"}),
            "/app": app(
                f"""fetch('/submit', {{method: 'POST'}});
                const urls = {json.dumps([*urls, (tmp_path / "notes.txt").as_uri()])};
                Promise.all(urls.map(url => fetch(url).then(r => r.text(), () => 'no')))
                    .then(texts => show('{TEXT} ' + texts.join(' ')))"""
            ),
        }
        snapshot = await fetcher.fetch(f"{web.url}/app")
    assert snapshot.document.text == f"{TEXT} shared no no no no"
    assert sorted(web.fetches) == ["/app", "/away"]


@needs_chromium
async def test_a_redirect_by_script_is_followed_by_the_downloader(fetcher, web):
    web.pages |= {"/app": app("location.replace('/new')"), "/new": Page("Otters", TEXT)}
    snapshot = await fetcher.fetch(f"{web.url}/app")
    assert snapshot.url == f"{web.url}/new" and TEXT in snapshot.document.text


@needs_chromium
@pytest.mark.parametrize(("status", "kind"), [(503, "unavailable"), (403, "unreadable")])
async def test_text_that_never_loads_is_a_failure(fetcher, web, status, kind):
    web.pages |= {"/app": app(LOAD, "<div id='root'>Loading…</div>"), "/data": Response(status)}
    assert (await failure(fetcher.fetch(f"{web.url}/app"))).kind == kind


@needs_chromium
async def test_a_browser_holds_no_key_and_ends_even_if_a_script_never_does(
    fetcher, web, monkeypatch
):
    monkeypatch.setenv("TAVILY_API_KEY", "tvly-secret")
    web.pages["/app"] = app(f"{LOAD}.then(() => {{ for (;;); }})")
    fetching = asyncio.create_task(fetcher.fetch(f"{web.url}/app"))
    while "/data" not in web.fetches and not fetching.done():
        await asyncio.sleep(0.05)
    (driver,) = (each for each in browsers() if each.ppid() == os.getpid())
    started = driver.children(recursive=True)
    assert started and "TAVILY_API_KEY" not in started[0].environ()
    fetching.cancel()
    with pytest.raises(asyncio.CancelledError):
        await fetching
    _, alive = psutil.wait_procs(started, 10)
    assert all(each.status() == psutil.STATUS_ZOMBIE for each in alive)


@needs_chromium
async def test_the_deadline_covers_the_browser(fetcher, web):
    web.pages["/app"] = app("for (;;);")
    error = await failure(fetcher.fetch(f"{web.url}/app", 0.5))
    assert (error.kind, error.cause) == (ErrorKind.UNAVAILABLE, "The page took longer than 0.5 s.")
