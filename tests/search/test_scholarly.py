from dataclasses import replace
from urllib.parse import parse_qsl, urlsplit

import pytest

from doggedly.core.errors import ErrorKind
from doggedly.core.goal import parse_goal
from doggedly.search.backends.arxiv import by_arxiv_id
from doggedly.search.backends.openalex import by_doi
from doggedly.search.registry import search_names, split_backends
from doggedly.settings import Settings
from testkit.standins.catalogues import EFETCH_PATH, Paper
from testkit.standins.server import Response, json_response

SCHOLARLY = ("arxiv", "pubmed", "openalex")
PAPER = Paper(
    "https://papers.example/1", "Ebb & flood", "The tide turns the tide mill.", "10.1000/AB"
)
OLDER = replace(
    PAPER, url="https://papers.example/2", doi="10.1000/cd", published="2015-01-02", retracted=True
)


def sent(web):
    request = web.requests[0]
    return dict(parse_qsl(request.body.decode() or urlsplit(request.path).query))


@pytest.mark.parametrize("backend", SCHOLARLY)
async def test_hits_carry_the_record(search, web, backend):
    assert await search(backend) == []
    web.papers = [PAPER, OLDER]
    first, second = await search(backend)

    assert (first.title, first.abstract, first.snippet) == (PAPER.title, *[PAPER.abstract] * 2)
    assert (first.authors, first.venue, first.doi) == (("A Author",), PAPER.venue, "10.1000/ab")
    assert (first.published, first.retracted, second.retracted) == ("2021-03-04", False, True)


@pytest.mark.parametrize(
    ("backend", "parameter", "value"),
    [
        (
            "arxiv",
            "search_query",
            '(all:"tides" AND all:"turn") AND submittedDate:[202001010000 TO 202212312359]',
        ),
        ("pubmed", "maxdate", "2022/12/31"),
        ("openalex", "filter", "from_publication_date:2020-01-01,to_publication_date:2022-12-31"),
    ],
)
async def test_dates_are_passed_on_and_enforced(search, web, backend, parameter, value):
    web.papers = [OLDER, PAPER]
    hits = await search(
        backend, "How do tides turn?", scope={"since": "2020-01-01", "until": "2022-12-31"}
    )

    assert sent(web)[parameter] == value
    assert [hit.published for hit in hits] == [PAPER.published]


@pytest.mark.parametrize("backend", SCHOLARLY)
@pytest.mark.parametrize(
    ("reply", "kind"),
    [
        (Response(429), ErrorKind.THROTTLED),
        (Response(502), ErrorKind.UNAVAILABLE),
        (Response(403), ErrorKind.REJECTED),
        (Response(200, b"<html><body>Back soon</body></html>"), ErrorKind.UNAVAILABLE),
        (Response(200), ErrorKind.UNAVAILABLE),
    ],
)
async def test_a_failure_is_not_an_empty_result(failure, web, backend, reply, kind):
    web.intercept = lambda request: reply
    assert (await failure(backend)).kind is kind


@pytest.mark.parametrize(
    ("backend", "body", "kind", "said"),
    [
        ("arxiv", "<feed><totalResults>7</totalResults></feed>", "unavailable", "not a list"),
        (
            "arxiv",
            "<feed><entry><id>/api/errors#x</id><summary>bad id</summary></entry></feed>",
            "rejected",
            "bad id",
        ),
        (
            "pubmed",
            "<eSearchResult><ERROR>Backend failed</ERROR></eSearchResult>",
            "unavailable",
            "Backend failed",
        ),
    ],
)
async def test_an_error_inside_a_success(failure, web, backend, body, kind, said):
    web.intercept = lambda request: Response(200, body.encode())
    error = await failure(backend)
    assert error.kind == kind and said in error.cause


async def test_a_pubmed_record_keeps_its_labels_and_not_its_references_ids(search, web):
    record = b"""<PubmedArticleSet><PubmedArticle><MedlineCitation><PMID>1</PMID><Article>
    <Journal><JournalIssue><PubDate><MedlineDate>1998 Dec-1999 Jan</MedlineDate></PubDate>
    </JournalIssue></Journal><ArticleTitle>On <i>Fucus</i> beds</ArticleTitle><Abstract>
    <AbstractText Label="AIM">To count.</AbstractText><AbstractText>Many.</AbstractText></Abstract>
    <AuthorList><Author><CollectiveName>Shore Group</CollectiveName></Author></AuthorList>
    </Article></MedlineCitation><PubmedData>
    <ArticleIdList><ArticleId IdType="pmc">PMC1</ArticleId></ArticleIdList>
    <ReferenceList><Reference>
    <ArticleIdList><ArticleId IdType="doi">10.1000/cited</ArticleId></ArticleIdList>
    </Reference></ReferenceList></PubmedData></PubmedArticle></PubmedArticleSet>"""
    web.papers = [PAPER]
    web.intercept = lambda request: request.path == EFETCH_PATH and Response(200, record)
    (hit,) = await search("pubmed")

    assert (hit.title, hit.abstract) == ("On Fucus beds", "AIM: To count.\n\nMany.")
    assert (hit.authors, hit.published, hit.doi) == (("Shore Group",), "1998", None)
    assert hit.full_text_url.endswith("/articles/PMC1/")


@pytest.mark.parametrize(
    ("backend", "reply"),
    [("pubmed", json_response({"error": "API key invalid"}, 400)), ("openalex", Response(401))],
)
async def test_a_wrong_key_is_named_and_never_in_the_address(failure, web, backend, reply):
    web.intercept, variable = lambda request: reply, f"{backend.upper()}_API_KEY"
    error = await failure(backend, **{variable: "mistyped"})

    (request,) = web.requests
    assert error.kind is ErrorKind.CREDENTIALS and variable in str(error)
    assert "mistyped" in f"{request.headers}{request.body}" and "mistyped" not in request.path


@pytest.mark.parametrize(
    ("options", "has_model", "backends"),
    [
        ({}, True, (("tavily",), SCHOLARLY)),
        ({}, False, (("tavily",), ())),
        ({"search": "arxiv"}, True, (("arxiv",), ())),
        ({"sources": "notes"}, True, ((), ())),
        ({"search": "scholarly"}, True, (SCHOLARLY, ())),
        ({"search": ["tavily", "scholarly"]}, False, (("tavily", *SCHOLARLY), ())),
    ],
)
def test_which_backends_a_run_gets(options, has_model, backends):
    goal, settings = parse_goal({"question": "?", **options}), Settings(tavily_api_key="tvly-x")
    names = search_names(settings, goal, has_model=has_model)
    assert split_backends(names, has_model=has_model) == backends


@pytest.mark.parametrize(
    ("backend", "known", "unknown"),
    [(by_doi, "10.1000/c#d?", "10.1000/c"), (by_arxiv_id, "hep-th/9901001v2", "2301.12345")],
)
async def test_one_paper_is_looked_up(search, web, backend, known, unknown):
    web.papers = [PAPER, replace(OLDER, doi="10.1000/c#d?", arxiv_id="hep-th/9901001")]
    [hit] = await search(backend, known)
    assert (hit.published, hit.retracted, hit.abstract) == ("2015-01-02", True, PAPER.abstract)
    assert await search(backend, unknown) == []
