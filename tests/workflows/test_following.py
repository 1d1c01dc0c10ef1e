"""Whole runs that read what the question names, and follow links and references."""

import re
from dataclasses import replace

import pytest

from doggedly.store.runs.journal import hits_for
from testkit.pages import ANSWER, PAGES, QUESTION
from testkit.standins.catalogues import ARXIV_PATH, OPENALEX_PATH, Paper
from testkit.standins.researcher import searching, sensible
from testkit.standins.server import Response, json_response
from testkit.standins.web import TAVILY_PATH, html_response

DOI, ARXIV_ID = "10.1234/skerry(5)", "2301.12345"
DOI_URL, ARXIV_URL = f"https://doi.org/{DOI}", f"https://arxiv.org/abs/{ARXIV_ID}v2"
ABSTRACT = "We measure how much power the Skerry barrage gives."
OUTPUT = PAGES["/output"]
HEARSAY = "The Skerry tidal barrage is said to give a lot of power"


def publish(lab, **fields):
    """Lists a paper whose full text no search finds."""
    url = f"{lab.web.url}/paper"
    paper = Paper(url, "Skerry tidal power", ABSTRACT, DOI, f"{url}.html", arxiv_id=ARXIV_ID)
    lab.web.papers = [replace(paper, **fields)]
    lab.web.pages = {"/paper.html": OUTPUT.html.encode()}


def page(body):
    return f"<html><head><title>News</title></head><body><main>{body}</main></body></html>"


def links_in(call):
    listed = call.user.partition("Links and references")[2].partition("</hits>")[0]
    return dict(re.findall(r"^(\d+)\. (.+)", listed, re.MULTILINE))


def follow_first(call):
    return {"follow": [1]} if links_in(call) else sensible(call)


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


async def test_a_record_that_was_looked_up_is_kept_as_a_hit(lab):
    """By it a monitor knows an abstract from a page, which it would poll."""
    publish(lab, full_text_url="")
    report = await lab.research(sources=[DOI_URL], model="none")
    [record] = await lab.database.query(hits_for, report.id, DOI_URL)
    assert record.abstract == ABSTRACT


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


@pytest.mark.parametrize("options", [{}, {"model": "none"}], ids=["model", "rules"])
@pytest.mark.parametrize("named", ["<{}/paper.html>", f"doi:{DOI}", f"arXiv:{ARXIV_ID}"])
async def test_what_the_question_names_is_a_source(lab, named, options):
    publish(lab)
    lab.web.intercept = lambda r: r.path == TAVILY_PATH and json_response({"results": []})
    question = f"{QUESTION[:-1]} (see {named.format(lab.web.url)})?"
    report = await lab.research(question, **options)

    assert ANSWER in report.answer
    assert [source.url for source in report.sources] == [f"{lab.web.url}/paper.html"]


async def test_the_rules_take_a_bare_address_to_ask_what_its_page_says(lab):
    lab.web.intercept = lambda r: r.path == TAVILY_PATH and json_response({"results": []})
    report = await lab.research(f"Summarise {lab.web.url}/output", model="none")
    assert ANSWER in report.answer


async def test_a_link_is_followed(lab):
    body = f'<p>{HEARSAY}, as <a href="/a1">an engineer found</a>.</p>'
    body += '<p>Our other stories this week are about <a href="/a2">baking pies</a> at home.</p>'
    lab.web.pages = {"/skerry": html_response(page(body)), "/a1": OUTPUT.html.encode()}
    lab.researcher.first("reason", follow_first)
    report = await lab.research()

    assert lab.web.fetches == ["/skerry", "/a1"] and ANSWER in {f.quote for f in report.facts}
    assert not any("/a1" in link for link in links_in(lab.calls("reason")[1]).values())


@pytest.mark.parametrize("address", [f"doi:{DOI}", f"arXiv:{ARXIV_ID}", ""])
async def test_a_reference_is_followed_to_the_study(lab, address):
    publish(lab)
    review = (
        f"<p>{HEARSAY} [2].</p><h2>References</h2><p>1. Li C. Counting grey seals. 2018.</p>"
        f"<p>2. Moray A. Winter on the estuary. Tidal Letters. 2021. {address}</p>"
    )
    lab.web.pages["/skerry"] = html_response(page(review))
    lab.researcher.first("reason", follow_first)
    report = await lab.research()

    assert {source.doi for source in report.sources} == {None, DOI}
    assert ANSWER in {fact.quote for fact in report.facts}
    assert ("Winter on the estuary Moray 2021" in lab.web.searches) == (not address)


@pytest.mark.parametrize("share_private", [False, True])
async def test_a_private_files_link_leaves_only_if_it_is_shared(lab, tmp_path, share_private):
    lab.web.pages = {"/a1": OUTPUT.html.encode()}
    notes = tmp_path / "notes.md"
    notes.write_text(f"{HEARSAY}, as [our engineer found]({lab.web.url}/a1).")
    lab.researcher.first("reason", follow_first)
    await lab.research(sources=[str(notes)], search=["tavily"], share_private=share_private)

    assert lab.web.fetches == (["/a1"] if share_private else [])
    assert bool(links_in(lab.calls("reason")[0])) == share_private


async def test_a_link_between_files_is_followed_with_no_request(lab, tmp_path):
    folder = tmp_path / "notes"
    folder.mkdir()
    links = f"[our survey](<the survey (2).md>) and [theirs]({lab.web.url}/output)"
    (folder / "notes.md").write_text(f"{HEARSAY}, by {links}.")
    (folder / "the survey (2).md").write_text("We measured 240 megawatts.")
    lab.researcher.first("reason", follow_first)
    await lab.research(sources=[str(folder)], share_private=True)

    assert len(links_in(lab.calls("reason")[0])) == 1 and not lab.web.requests
    assert "We measured 240 megawatts." in lab.calls("analyze")[1].user


async def test_a_relevant_hit_is_read_before_those_that_the_backend_put_above_it(lab):
    pies = [{"url": f"{lab.web.url}/pie{n}", "content": "Pies need butter."} for n in range(7)]
    results = [*pies, {"url": f"{lab.web.url}/output", "content": ANSWER}]
    lab.web.intercept = lambda r: r.path == TAVILY_PATH and json_response({"results": results})
    lab.researcher.first("plan", searching("Skerry barrage power"))
    report = await lab.research(max_sources=1)

    assert lab.web.fetches == ["/output"] and ANSWER in report.answer
