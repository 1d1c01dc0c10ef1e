"""Whole runs over papers, feeds, a lagging backend, a scope and a user's own tool."""

from dataclasses import replace
from pathlib import Path

import pytest

from doggedly.core.scope import UNDATED
from doggedly.reports import render
from doggedly.workflows import search
from testkit.pages import ANSWER, COST, QUESTION, SECOND_SEARCH
from testkit.standins.catalogues import ARXIV_PATH, OPENALEX_PATH, Paper
from testkit.standins.server import Response
from testkit.standins.web import DUCKDUCKGO_PATH, Page

ABSTRACT = "We measure how much power the Skerry barrage gives."


def paper(lab, **fields):
    return Paper(f"{lab.web.url}/paper", "Skerry tidal power", ABSTRACT, "10.1000/skerry", **fields)


def feed(*entries):
    items = "".join(
        f"<item><title>Skerry barrage news</title><link>{link}</link>"
        f"<pubDate>{date}</pubDate><description>{text}</description></item>"
        for link, date, text in entries
    )
    return f'<rss version="2.0"><channel>{items}</channel></rss>'.encode()


async def test_a_paper_is_read_once_in_full_or_else_by_its_abstract(lab):
    whole = paper(lab, full_text_url=f"{lab.web.url}/output", retracted=True)
    closed = paper(lab, full_text_url=f"{lab.web.url}/missing")
    lab.web.papers = [whole, replace(closed, url=f"{lab.web.url}/closed", doi="10.1000/closed")]
    report = await lab.research(search=["openalex", "arxiv"], model="none", max_iterations=1)

    sources = {source.doi: source for source in report.sources}
    assert len(report.sources) == 2 and sorted(lab.web.fetches) == ["/missing", "/output"]
    assert (sources[whole.doi].retracted, sources["10.1000/closed"].retracted) == (True, False)
    assert {ANSWER, ABSTRACT} <= {fact.quote for fact in report.facts}
    assert any("Only the abstract" in gap and "404" in gap for gap in report.gaps)
    line = "Retracted. Skerry tidal power. A Author. Tidal Letters. 2021-03-04. doi:10.1000/skerry"
    assert line in " ".join(render(report, "text").split())


async def test_the_planner_picks_scholarly_backends_and_others_stand_in_for_one_that_fails(lab):
    lab.web.papers = [paper(lab, full_text_url=f"{lab.web.url}/output")]
    lab.web.intercept = lambda request: request.path.startswith(OPENALEX_PATH) and Response(403)
    searches = [
        {"query": "tidal power", "backend": "arxiv"},
        {"query": "grey seals", "backend": "openalex"},
        {"query": "regional taxes"},
    ]
    lab.researcher.first("plan", {"searches": searches})
    report = await lab.research()

    assert "- pubmed: " in lab.calls("plan")[0].system
    assert sorted(lab.web.searches) == [SECOND_SEARCH, "grey seals", "regional taxes"]
    assert sum(request.path.startswith(ARXIV_PATH) for request in lab.web.requests) == 1
    assert (report.status, report.answer) == ("complete", ANSWER)
    assert any("openalex is limiting" in gap for gap in report.gaps)


async def test_a_retraction_that_is_learnt_later_reaches_the_source(lab):
    lab.web.papers = [paper(lab, retracted=True, full_text_url=f"{lab.web.url}/output")]
    lab.researcher.first("reason", {"searches": [{"query": "ebb study", "backend": "openalex"}]})
    report = await lab.research(depth="quick")

    assert [s.url for s in report.sources if s.retracted] == [f"{lab.web.url}/output"]


async def test_a_throttled_backend_is_not_waited_out(lab, monkeypatch):
    monkeypatch.setattr(search, "PATIENCE_SECONDS", 0.5)
    throttled = Response(429, headers={"Retry-After": "600"})
    lab.web.intercept = lambda request: request.path == DUCKDUCKGO_PATH and throttled
    report = await lab.research(search=["tavily", "duckduckgo"], depth="quick")

    assert (report.status, report.answer) == ("complete", ANSWER)
    assert any("duckduckgo was slow, down or throttled" in gap for gap in report.gaps)


async def test_a_pages_own_date_and_its_redirect_are_held_to_the_scope(lab):
    elsewhere = lab.web.url.replace("127.0.0.1", "localhost")
    lab.variables["DOGGEDLY_ALLOW_HOSTS"] = "127.0.0.1,localhost"
    lab.web.pages = {
        "/output": Page("Skerry barrage output", ANSWER),
        "/old": Page("Skerry barrage plan", "The tidal barrage may give power.", "2001-05-06"),
        "/skerry/moved": Response(302, headers={"Location": f"{elsewhere}/cost"}),
        "/cost": Page("An account", COST),
    }
    report = await lab.research(since="2020", include_domain="127.0.0.1", depth="quick")

    assert [source.url for source in report.sources] == [f"{lab.web.url}/output"]
    assert UNDATED in report.gaps
    assert any("/old" in gap and "before 2020-01-01" in gap for gap in report.gaps)
    assert any("/moved" in gap and "included domains" in gap for gap in report.gaps)


@pytest.mark.parametrize("given_as", ["url", "file"])
async def test_a_feeds_entries_are_searched_and_read(lab, tmp_path, given_as):
    link, summary = f"{lab.web.url}/output", "The Skerry tidal barrage can produce much power."
    data = feed(
        (link, "Tue, 03 Oct 2023 10:00:00 GMT", summary),
        (f"{lab.web.url}/turbines", "Mon, 03 Oct 2011 10:00:00 GMT", QUESTION),
    )
    lab.web.pages["/feed"] = data
    (file := tmp_path / "news.xml").write_bytes(data)
    (notes := tmp_path / "notes.md").write_text("# Notes\n\nThe Skerry barrage is tidal.\n")
    sources = [f"{lab.web.url}/feed" if given_as == "url" else str(file), str(notes)]
    report = await lab.research(sources=sources, since="2020", model="none")

    dates = {source.url: source.published for source in report.sources}
    assert dates == {link: "2023-10-03", notes.as_uri(): None}
    assert lab.web.fetches == (["/feed", "/output"] if given_as == "url" else [])
    assert (ANSWER if given_as == "url" else summary) in [fact.quote for fact in report.facts]


async def test_a_feed_can_be_the_only_source(lab):
    lab.web.pages = {"/feed": feed((f"{lab.web.url}/gone", "2023-10-03", ANSWER))}
    report = await lab.research(sources=[f"{lab.web.url}/feed"], depth="quick")

    assert (report.status, report.answer) == ("complete", ANSWER)
    assert any("Only the feed's summary" in gap for gap in report.gaps)


async def test_the_example_tool(lab):
    lab.variables["DOGGEDLY_PLUGINS"] = str(Path(__file__).parents[2] / "examples/glossary.py")
    report = await lab.research("What is a neap tide?", search="glossary", model="none")

    assert report.status == "complete" and "weakest tide" in report.answer
    assert [source.url for source in report.sources] == ["glossary:neap"]
    assert not lab.web.requests
