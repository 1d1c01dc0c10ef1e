import json

import pytest

from doggedly.core.evidence import Name
from doggedly.readers import read_document

STORY = (
    "<p>" + "The nine gates of the barrier closed in time, and the town stayed dry. " * 12 + "</p>"
)
HEADLINE = "<h1>Barrier holds</h1>"


def read(body=HEADLINE, head="", url="https://www.quillby.example/a", lang="en"):
    page = f"<html lang='{lang}'><head>{head}</head><body>{body}{STORY}</body></html>"
    return read_document(page.encode(), url=url)


def meta(name, *values):
    return "".join(f'<meta name="{name}" content="{value}">' for value in values)


def linked(data):
    return f"<script type='application/ld+json'>{json.dumps(data)}</script>"


@pytest.mark.parametrize(
    ("head", "body", "title"),
    [
        ("<title>pg_move</title>", "<h2>pg_move</h2><h3>Warning</h3>", "pg_move"),
        ("<title>pg_move</title>", "<h3>Warning</h3>", "pg_move"),
        ("<title>Gates — Tides 3.1 manual</title>", "<h1>Gates<a href='#g'>¶</a></h1>", "Gates"),
        ("<title>Gates | Quillby</title>", "<h1>Quillby</h1>", "Gates"),
        ("<title>Gates | The Post</title>", "<h1>The Post</h1><h2>Gates</h2>", "Gates"),
        ("<title>Costs - and who pays</title>", "", "Costs - and who pays"),
        ("<title>Why gates hold</title>", "<h1>Cookies</h1>", "Why gates hold"),
        ("<title>Barrier holds</title>", "<h1><b>Local</b> Barrier holds</h1>", "Barrier holds"),
        ("<title>C# in brief</title>", "<h1>C# in brief</h1>", "C# in brief"),
        ("", f"<svg><title>Menu</title></svg>{HEADLINE}", "Barrier holds"),
    ],
)
def test_the_title_is_the_pages_own(head, body, title):
    assert read(body, head).title == title


def test_a_papers_page_gives_its_whole_record():
    head = (
        meta("citation_title", "Tides: a review")
        + meta("citation_author", "van der Berg, Jan", "King, Martin, Jr.", "Ana Núñez", "et al.")
        + meta("citation_author", "University of Quillby, Harbour Campus")
        + meta("citation_publication_date", "2021/3")
        + meta("citation_journal_title", "Coastal Letters")
        + meta("citation_doi", "doi:10.1000/CL.7")
    )
    paper = read(head=head)
    assert (paper.title, paper.published) == ("Tides: a review", "2021-03")
    assert (paper.venue, paper.doi) == ("Coastal Letters", "10.1000/cl.7")
    assert paper.authors == (
        *("Jan van der Berg", "Martin King Jr.", "Ana Núñez"),
        "University of Quillby, Harbour Campus",
    )
    assert paper.names == (
        Name(family="van der Berg", given="Jan"),
        Name(family="King", given="Martin", suffix="Jr."),
        Name(family="University of Quillby, Harbour Campus"),
    )


def test_linked_data_is_read_for_the_article_and_not_its_comments():
    graph = [
        {"@type": "Comment", "datePublished": "2025-01-01", "author": "Angry Reader"},
        {"@type": "NewsArticle", "datePublished": "2024-03-04T10:00Z", "author": {"@id": "#a"}},
        {"@type": "Person", "@id": "#a", "givenName": "Ana", "familyName": "Núñez Rey"},
    ]
    article = read(head=linked({"@graph": graph}))
    assert (article.published, article.authors) == ("2024-03-04", ("Ana Núñez Rey",))
    assert article.names == (Name(family="Núñez Rey", given="Ana"),)


@pytest.mark.parametrize(
    "data", [3, [None], {"@type": ["Article", 1], "author": [{"name": 5}, []], "headline": {}}]
)
def test_odd_linked_data_is_passed_over(data):
    head = linked(data) + "<script type='application/ld+json'>{</script>"
    assert read(head=head).title == "Barrier holds"


@pytest.mark.parametrize(
    ("markup", "published"),
    [
        ("<p>Published 3 March 2024</p>", "2024-03-03"),
        ("<p>Release date: 2024-03-03</p>", "2024-03-03"),
        ("<p>By Ana Rey on Sunday, March 3rd, 2024 at 11:04 a.m.</p>", "2024-03-03"),
        ("<div>Berlin, 3. März 2024 | Technik</div>", "2024-03-03"),
        ("<time datetime='2024-03-03T09:00'>Yesterday</time>", "2024-03-03"),
        ("<p>Updated 9 May 2024 · Published 3 March 2024</p>", "2024-03-03"),
        ("<p class='date'>03/04/2024</p>", "2024"),
        (f"{STORY}<footer><time datetime='2024-03-03'>Sunday</time></footer>", "2024-03-03"),
        ("<p>Entries close on <time datetime='2024-03-03'>3 March</time> at noon.</p>", None),
        ("<p>Deadline: 3 March 2024</p>", None),
        ("<p>Copyright © March 2024</p>", None),
        ("<pre>2001-09-28</pre><p><code>2001-09-28</code></p>", None),
        ("<table><tr><td>2001-09-28</td></tr></table>", None),
        ("<h2>Version 2</h2><p>3 March 2024</p>", None),
        ("<div class='comment'><time itemprop='datePublished'>2024-03-03</time></div>", None),
        (f"{STORY}<article><header><time>2024-03-03</time></header></article>", None),
    ],
)
def test_a_dateline_gives_the_date_and_nothing_else_in_the_body_does(markup, published):
    assert read(f"<article>{HEADLINE}{markup}</article>").published == published


def test_the_day_that_readers_see_counts_where_metadata_is_in_another_zone():
    head = meta("article:published_time", "2024-03-04T01:00:00Z")
    assert read(f"{HEADLINE}<p>3 March 2024</p>", head).published == "2024-03-03"
    assert read(f"{HEADLINE}<p>9 May 2024</p>", head).published == "2024-03-04"


def test_a_placeholder_is_no_date_but_an_address_may_hold_one():
    head = meta("date", "0001-01-01T00:00:00Z") + meta("dc.date", "1970-01-01")
    assert read(head=head).published is None
    assert read(head=head, url="https://a.example/2024/03/04/gates").published == "2024-03-04"


@pytest.mark.parametrize(
    ("field", "authors"),
    [
        ("By Ana Rey, Jan van Berg and Li Wu", ("Ana Rey", "Jan van Berg", "Li Wu")),
        ("Rey, Ana; Wu, Li", ("Ana Rey", "Li Wu")),
        ("Martin King, Jr.", ("Martin King, Jr.",)),
        ("Food and Drug Office", ("Food and Drug Office",)),
        ("Ana Rey {et al.}", ("Ana Rey",)),
        ("https://social.example/ana", ()),
        ("admin", ()),
    ],
)
def test_a_list_of_authors_is_parted_only_between_people(field, authors):
    assert read(head=meta("author", field)).authors == authors


def test_a_byline_counts_for_more_than_the_publishers_name():
    assert read(f"{HEADLINE}<p>By Ana Rey</p>", meta("author", "Quillby")).authors == ("Ana Rey",)
