from dataclasses import replace
from datetime import UTC, date, datetime

import pytest

from doggedly.core.evidence import Document, Link, Snapshot
from doggedly.core.goal import Goal
from doggedly.core.plan import Lead, SubQuestion
from doggedly.core.run.steps import PromptContext
from doggedly.core.run.working_memory import Fact, JournalEntry, WorkingMemory
from doggedly.core.sources.links import Pointer, links_worth_following
from doggedly.core.spec import RunSpec, limits_for
from doggedly.readers import read_document

SITE = "https://news.org"
NEWS = """# News

The barrage was surveyed, as [an engineer found](https://survey.org/1).

We also have [pie recipes](/pies), [Skerry barrage output tables](/tables) and [grey seals](/seals).

See [Skerry barrage output](/chart.png), [mail](mailto:a@news.org) or [the top](#top).
"""
PAPER = """# Review

Output fell in winter [2]. Seals are many [1,3].

## References

1. Li C. Counting grey seals. Tides. 2018. arXiv:1801.00001

2. Moray A. Winter on the estuary. Tides. 2019. doi:10.1234/Winter

3. Dam D, Li C. Skerry barrage output measured. [Tides](https://tides.org/). 2020.
"""
QUERY = "Skerry barrage output measured Dam 2020"


def memory_of(pages, quotes=(), backends=("tavily",), **options):
    goal = Goal(question="What is the output of the Skerry barrage?", **options)
    limits = limits_for(goal, 50, 0)
    spec = RunSpec(id="run", goal=goal, today=date(2026, 1, 1), limits=limits, backends=backends)
    sources, facts = {}, []
    for number, (url, text) in enumerate(pages.items(), 1):
        document = read_document(text.encode(), url=url, content_type="text/markdown")
        sources[number] = Snapshot(url=url, document=document, fetched_at=datetime.now(UTC))
        for quote in (quote for quote in quotes if quote in document.text):
            start = document.text.index(quote)
            place = {"source": number, "start": start, "end": start + len(quote)}
            facts.append(Fact(number=len(facts), quote=quote, claim=quote, confidence=0.9, **place))
    return WorkingMemory(spec, PromptContext(), sources, tuple(facts), ())


def offered(memory, limit=10, **options):
    return [each.url or each.text for each in links_worth_following(memory, limit, **options)]


def test_what_a_fact_leans_on_comes_first_and_then_what_is_asked():
    memory = memory_of({SITE: NEWS}, ["The barrage was surveyed, as an engineer found."])
    first, second, *rest = links_worth_following(memory, 10)

    assert first.text == "an engineer found, in “The barrage was surveyed, as an engineer found.”"
    assert second == Pointer(url=f"{SITE}/tables", text="Skerry barrage output tables", source=1)
    assert {each.url for each in rest} == {f"{SITE}/pies", f"{SITE}/seals"}
    assert offered(memory, 1) == ["https://survey.org/1"] and offered(memory, 0) == []


@pytest.mark.parametrize(("state", "is_first"), [("open", True), ("answered", False)])
def test_an_open_sub_question_raises_its_links(state, is_first):
    plan = (SubQuestion(number=1, text="How many grey seals?", state=state),)
    memory = replace(memory_of({SITE: NEWS}), brief=PromptContext(plan=plan))
    assert (f"{SITE}/seals" in offered(memory, 2)) == is_first


@pytest.mark.parametrize("found", [False, True])
def test_a_lead_raises_its_links_until_it_is_found(found):
    leads = (Lead(text="Grey seals?", found=found),)
    memory = replace(memory_of({SITE: NEWS}), brief=PromptContext(leads=leads))
    assert (f"{SITE}/seals" in offered(memory, 2)) != found


def test_a_cited_reference_comes_first_and_one_with_no_address_gives_a_query():
    memory = memory_of({SITE: PAPER}, ["Output fell in winter [2]."])
    doi, arxiv = "https://doi.org/10.1234/Winter", "https://arxiv.org/abs/1801.00001"
    assert offered(memory) == [doi, QUERY, arxiv]


def test_what_was_read_or_tried_is_left_out():
    memory = memory_of({SITE: PAPER, "https://arxiv.org/pdf/1801.00001v2": "Seals."}, ["Seals are"])
    fetch = JournalEntry(iteration=1, activity="fetch", target="http://dx.doi.org/10.1234/winter")
    search = JournalEntry(iteration=1, activity="search", target=QUERY)
    assert offered(replace(memory, actions=(fetch,))) == [QUERY]
    assert offered(replace(memory, actions=(fetch, search))) == []

    pages = {SITE: PAPER, "https://b.org/": "# Skerry Barrage Output Measured\n\nText."}
    assert QUERY not in offered(memory_of(pages))


def test_a_work_that_two_sources_point_to_is_offered_once():
    urls = offered(memory_of({SITE: PAPER, "https://b.org/": PAPER.replace("Review", "Notes")}))
    assert urls.count(QUERY) == 1


def test_the_scope_holds():
    memory = memory_of({SITE: NEWS})
    assert "https://survey.org/1" in offered(memory)
    assert offered(replace(memory, brief=PromptContext(banned=("news.org",)))) == [
        "https://survey.org/1"
    ]
    assert offered(memory_of({SITE: NEWS}, include_domains=["survey.org"])) == [
        "https://survey.org/1"
    ]


@pytest.mark.parametrize("text", [NEWS, PAPER])
def test_nothing_leaves_a_private_source_unless_it_is_shared(text):
    assert offered(memory_of({SITE: text}), private={1}) == []
    assert offered(memory_of({SITE: text}, share_private=True), private={1})
    assert offered(memory_of({"file:///notes/a.md": text}, sources=["/notes"])) == []


def test_a_run_with_no_search_reads_only_what_it_was_given():
    pages = {SITE: NEWS, "file:///notes/a.md": PAPER}
    assert (
        offered(memory_of(pages, backends=(), sources=[SITE, "/notes"], share_private=True)) == []
    )


@pytest.mark.parametrize("source", ["/my notes", "/tmp/../my notes", "/a/symbolic/link"])
def test_a_file_leads_to_the_files_beside_it(source):
    text = "[Skerry](<sub/b (é).md#top>), [barrage](../secret.md), [output](sub/), [Skerry](a.md)."
    memory = memory_of({"file:///my%20notes/a.md": text}, backends=(), sources=[source])
    assert offered(memory, private={1}) == ["file:///my%20notes/sub/b%20%28%C3%A9%29.md"]


def test_a_page_does_not_lead_to_a_file():
    page = '<html><head><base href="file:///notes/"></head><p>See <a href="a.md">Skerry</a>.</p>'
    assert [link.url for link in read_document(page.encode(), url=SITE).links] == [f"{SITE}/a.md"]

    memory = memory_of({SITE: "Skerry."}, sources=["/notes"])
    document = Document(text="Skerry.", links=(Link(url="file:///notes/a.md", text="Skerry"),))
    source = memory.sources[1].model_copy(update={"document": document})
    assert offered(replace(memory, sources={1: source})) == []
