"""Whole runs over pages that are slow, known, empty or out of bounds."""

import asyncio
import sys
import threading

from doggedly.activities import choose_text, wrapper
from testkit.lab import PATIENCE_SECONDS
from testkit.pages import ANSWER, PAGES
from testkit.standins.researcher import searching
from testkit.standins.server import Response
from testkit.standins.web import html_response

SLOW = "/skerry tidal barrage power"


def trickle(web, stopped):
    try:
        while not web.stopping.wait(0.05):
            yield b" "
    finally:
        stopped.set()


async def test_a_trickling_page_holds_up_nothing_else(lab):
    """Its deadline is the real one, so the rest must be done long before."""
    stopped, hang_up = threading.Event(), threading.Event()

    def slow_page():
        for byte in trickle(lab.web, stopped):
            if hang_up.is_set():
                return
            yield byte

    lab.web.pages[SLOW] = Response(200, slow_page())
    run_id = await lab.start(depth="quick")
    async with asyncio.timeout(PATIENCE_SECONDS):
        while SLOW not in lab.web.fetches or not any(
            ANSWER in c.user for c in lab.calls("analyze")
        ):
            await asyncio.sleep(0.05)
    other = await lab.research(sources=[f"{lab.web.url}/output"], depth="quick")
    assert other.answer == ANSWER and not stopped.is_set()

    hang_up.set()
    assert (await lab.result(run_id)).answer == ANSWER


async def test_a_page_that_never_ends_gets_one_deadline_for_all_its_attempts(lab, monkeypatch):
    for module in (choose_text, wrapper):
        monkeypatch.setattr(module, "PAGE_SECONDS", 6)
    await lab.research(sources=[f"{lab.web.url}/output"], model="none")  # starts the parser
    lab.web.pages[SLOW] = Response(200, trickle(lab.web, threading.Event()))
    report = await lab.research(depth="quick")

    assert (report.answer, lab.web.fetches.count(SLOW)) == (ANSWER, 1)
    (gap,) = report.gaps
    assert "took longer than 6 s" in gap


async def test_a_later_run_cites_the_stored_snapshot_of_an_unchanged_page(lab):
    page = html_response(PAGES["/output"].html)
    lab.web.pages["/output"] = Response(200, page.body, {**page.headers, "ETag": '"1"'})
    first = await lab.research(sources=[f"{lab.web.url}/output"], depth="quick")
    lab.web.pages["/output"] = Response(304)
    second = await lab.research(sources=[f"{lab.web.url}/output"], depth="quick")

    assert (second.answer, second.sources[0].sha256) == (ANSWER, first.sources[0].sha256)


async def test_a_page_that_needs_a_browser_is_a_gap_that_names_the_fix(lab, monkeypatch):
    monkeypatch.setitem(sys.modules, "playwright", None)
    lab.web.pages["/app"] = html_response("<html><div id='app'></div><script>go()</script></html>")
    report = await lab.research(sources=[f"{lab.web.url}/output", f"{lab.web.url}/app"])

    (gap,) = report.gaps
    assert "/app" in gap and "doggedly[browser]" in gap


async def test_hits_at_a_private_address_are_gaps_and_get_no_request(lab):
    del lab.variables["DOGGEDLY_ALLOW_HOSTS"]
    report = await lab.research(depth="quick")

    assert lab.web.searches and (lab.web.fetches, report.sources) == ([], ())
    assert any("private address" in gap for gap in report.gaps)


async def test_neither_a_model_nor_a_page_gets_a_local_file_read(lab, tmp_path):
    notes = tmp_path / "notes.txt"
    notes.write_text("The Skerry tidal barrage produces power for a hidden bunker.")
    lab.web.pages[SLOW] = Response(302, headers={"Location": notes.as_uri()})
    lab.researcher.first(
        "reason", searching("construction cost", fetch=[notes.as_uri(), str(notes)])
    )
    report = await lab.research()

    assert SLOW in lab.web.fetches and "/cost" in lab.web.fetches
    assert all(source.url.startswith(lab.web.url) for source in report.sources)
    assert not any("bunker" in call.user for call in lab.model.calls)
