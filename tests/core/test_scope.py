from datetime import date

import pytest

from doggedly.core.errors import DoggedlyError, ErrorKind
from doggedly.core.evidence import Document, Hit, Snapshot
from doggedly.core.goal import parse_goal
from doggedly.core.papers import described, doi_in, merge_hits


def goal(**options):
    return parse_goal({"question": "?", **options})


def test_a_year_or_month_stands_for_all_its_days():
    wanted = goal(since=2020, until="2024-02")
    assert (wanted.since, wanted.until) == (date(2020, 1, 1), date(2024, 2, 29))
    assert parse_goal(wanted.model_dump(mode="json")) == wanted


@pytest.mark.parametrize(
    ("options", "advice"),
    [
        ({"since": "last week"}, "2024-03-15"),
        ({"until": "2023-02-30"}, "2024-03-15"),
        ({"since": "2024", "until": "2023"}, "before since"),
        ({"include-domain": "a.example, b.example"}, "one domain at a time"),
    ],
)
def test_a_bad_option_is_explained(options, advice):
    with pytest.raises(DoggedlyError, match=advice) as caught:
        goal(**options)
    assert caught.value.kind is ErrorKind.USAGE


@pytest.mark.parametrize(
    ("published", "kept"),
    [
        ("2023-06-15T23:00:00Z", True),
        ("2023-06-14", False),
        ("2023-09-30", True),
        ("2023-10", False),
        ("2023", True),
        ("Spring 2022", False),
        ("Tue, 03 Oct 2023 10:00:00 GMT", False),
        ("0000-00-00", True),
        (None, True),
    ],
)
def test_a_date_is_out_only_if_none_of_its_days_is_in(published, kept):
    scope = goal(since="2023-06-15", until="2023-09").scope()
    assert (scope.objection("https://a.example/", published) is None) == kept


@pytest.mark.parametrize(
    ("url", "kept"),
    [
        ("https://docs.a.example/", True),
        ("https://blog.a.example/", False),
        ("https://old.a.example/", False),
        ("https://nota.example/", False),
        ("file:///notes.md", True),
    ],
)
def test_exclusion_and_bans_win_over_inclusion(url, kept):
    wanted = goal(include_domain="https://www.A.example/x", exclude_domains=["blog.a.example"])
    assert (wanted.scope(("old.a.example",)).objection(url) is None) == kept


@pytest.mark.parametrize(
    ("url", "doi"),
    [
        ("https://dx.doi.org/10.1000/AB%3C1", "10.1000/ab<1"),
        ("https://journal.example/doi/full/10.1000/ab?via=x", "10.1000/ab"),
        ("https://arxiv.org/pdf/2202.12139v3.pdf", "10.48550/arxiv.2202.12139"),
        ("http://arxiv.org/abs/astro-ph/0601001v1", "10.48550/arxiv.astro-ph/0601001"),
        ("https://a.example/10.1000/ab", None),
    ],
)
def test_an_address_can_name_a_doi(url, doi):
    assert doi_in(url) == doi


def test_a_catalogue_outranks_a_web_search_and_the_file_itself():
    web = Hit(url="https://a.example/", title="Tides | Publisher", published="2024")
    record = Hit(url="https://b.example/", title="Tides", doi="10.1000/x", retracted=True)
    page = Document(text="Text.", title="draft3.docx")

    assert merge_hits([web, record]) == record.model_copy(
        update={"url": web.url, "published": "2024"}
    )
    assert described(page, record) == Document(
        text="Text.", title="Tides", doi="10.1000/x", retracted=True
    )
    assert described(page, web) == Document(text="Text.", title="draft3.docx", published="2024")


def test_a_retraction_makes_another_snapshot():
    documents = (Document(text="Text.", retracted=flag) for flag in (False, True))
    assert len({Snapshot(url="u", document=d, fetched_at=0).id for d in documents}) == 2
