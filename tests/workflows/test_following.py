"""Whole runs that read what the question names, and follow links and references."""

from dataclasses import replace

import pytest

from testkit.pages import ANSWER, PAGES
from testkit.standins.catalogues import ARXIV_PATH, OPENALEX_PATH, Paper
from testkit.standins.server import Response

DOI, ARXIV_ID = "10.1234/skerry(5)", "2301.12345"
DOI_URL, ARXIV_URL = f"https://doi.org/{DOI}", f"https://arxiv.org/abs/{ARXIV_ID}v2"
ABSTRACT = "We measure how much power the Skerry barrage gives."
OUTPUT = PAGES["/output"]


def publish(lab, **fields):
    """Lists a paper whose full text no search finds."""
    url = f"{lab.web.url}/paper"
    paper = Paper(url, "Skerry tidal power", ABSTRACT, DOI, f"{url}.html", arxiv_id=ARXIV_ID)
    lab.web.papers = [replace(paper, **fields)]
    lab.web.pages = {"/paper.html": OUTPUT.html.encode()}


def look_ups(lab):
    return [r.path for r in lab.web.requests if r.path.startswith((ARXIV_PATH, OPENALEX_PATH))]


@pytest.mark.parametrize("url", [DOI_URL, ARXIV_URL])
async def test_a_papers_address_gives_its_full_text_and_its_record(lab, url):
    publish(lab, retracted=True)
    report = await lab.research(sources=[url], model="none")

    [source] = report.sources
    assert (source.title, source.authors) == ("Skerry tidal power", ("A Author",))
    assert (source.published, source.doi, source.retracted) == ("2021-03-04", DOI, True)
    assert ANSWER in {fact.quote for fact in report.facts}
    assert lab.web.fetches == ["/paper.html"] and len(look_ups(lab)) == 1


async def test_a_closed_paper_is_read_at_its_dois_page_or_else_by_its_abstract(lab):
    publish(lab, full_text_url="")
    report = await lab.research(sources=[DOI_URL], model="none", no_memory=True)
    assert [fact.quote for fact in report.facts] == [ABSTRACT]
    assert any("Only the abstract" in gap and "404" in gap for gap in report.gaps)

    lab.web.pages[f"/doi/{DOI}"] = OUTPUT
    report = await lab.research(sources=[DOI_URL], model="none", no_memory=True)
    assert ANSWER in {fact.quote for fact in report.facts} and report.sources[0].doi == DOI


@pytest.mark.parametrize(
    ("url", "path", "gaps"),
    [
        (DOI_URL, f"/doi/{DOI}", ["not checked for a retraction"]),
        (ARXIV_URL, f"/arxiv/pdf/{ARXIV_ID}v2", ["not checked for a retraction"]),
        (ARXIV_URL, f"/arxiv/abs/{ARXIV_ID}v2", ["not checked", "Only the abstract"]),
    ],
)
async def test_a_paper_is_read_though_its_catalogue_is_down(lab, url, path, gaps):
    lab.web.pages = {path: OUTPUT}
    lab.web.intercept = lambda r: r.path.startswith((ARXIV_PATH, OPENALEX_PATH)) and Response(500)
    report = await lab.research(sources=[url], model="none")

    assert ANSWER in {fact.quote for fact in report.facts}
    assert all(any(words in gap for gap in report.gaps) for words in gaps)


async def test_a_doi_that_nobody_knows_is_a_gap(lab):
    report = await lab.research(sources=[DOI_URL, f"{lab.web.url}/output"], model="none")
    assert any(DOI in gap and "404" in gap for gap in report.gaps)


@pytest.mark.parametrize(("budget", "asked"), [(1, 1), (0, 0)])
async def test_a_look_up_with_a_key_is_paid_from_the_budget(lab, budget, asked):
    publish(lab)
    lab.web.pages[f"/doi/{DOI}"] = OUTPUT
    lab.variables["OPENALEX_API_KEY"] = "key"
    report = await lab.research(sources=[DOI_URL], model="none", budget=budget)

    assert len(look_ups(lab)) == asked and report.usage.cost_usd == 0.001 * asked
    assert ANSWER in {fact.quote for fact in report.facts}
