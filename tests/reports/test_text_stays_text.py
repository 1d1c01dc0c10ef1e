"""A CommonMark parser judges what the Markdown would do."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from doggedly.core.report import Criterion, Section, Sentence
from doggedly.reports import render
from tests.reports.samples import fact, quoting, report, source

PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"])
FRAGMENTS = [
    *"`\\*_~[]()<>!#|&:-+=. \n\ta1",
    *(
        "``",
        "```",
        "~~~",
        "\n\n",
        "    ",
        "1. ",
        "<b>",
        "<!--",
        "&lt;",
        "![a](b)",
        "[1]: x",
        "](x)",
    ),
    *("<a@b.example>", "https://x.example/a_b", "www.x.example", "\x1b[2J", "\r", "\x9b", "|-|\n"),
]
markup = st.lists(st.sampled_from(FRAGMENTS), min_size=1, max_size=12).map("".join)


def tokens(document):
    return [part for token in PARSER.parse(document) for part in [token, *(token.children or [])]]


def everywhere(text, other):
    sentences = tuple(Sentence(text=each, fact_ids=("f",)) for each in (text, other, text))
    return report(
        question=text,
        answer=text,
        answer_fact_ids=("f",),
        sections=[
            Section(heading=other, sentences=sentences, style=style)
            for style in ("prose", "bullets")
        ],
        facts=[fact("f", "alpha", text).model_copy(update={"context": other})],
        sources=[source("alpha", title=text, authors=[other], url=f"file:///{other}")],
        criteria=[Criterion(text=text, met=True, fact_ids=("f",))],
        gaps=[text, other],
    )


@settings(deadline=None, max_examples=200, derandomize=True, database=None)
@given(markup, markup)
def test_no_text_becomes_markup(text, other):
    hostile = everywhere(text, other)
    found = tokens(render(hostile, "markdown"))
    kinds = [token.type for token in found]
    live = {"html_inline", "html_block", "link_open", "image", "em_open", "s_open", "table_open"}
    assert not (live | {"hr", "code_block"}) & set(kinds)
    assert [kinds.count(kind) for kind in ("strong_open", "ordered_list_open")] == [1, 1]
    assert [token.tag for token in found if token.type == "heading_open"].count("h1") == 1
    assert found[-2].content.startswith("Run heat")
    assert not any("https://x." in token.content for token in found if token.type == "text")
    for format in ("markdown", "text", "json"):
        assert render(hostile, format).replace("\n", "").replace("\t", "").isprintable()


@pytest.mark.parametrize(
    "prose",
    [
        "It costs $5 (about 4.5%) - or less! See R&D, C# and snake_case_name.",
        "If a < b and c > d, then 2 * 3 holds for p<0.05 at ~5 km or ~6 km.",
        r"Open C:\Users\me and read items[0].",
        "Call `f(*args, **kwargs)` or ``a`b`` on `<div>` and `[a](b)`.",
        "-40 is cold; 3.14 is not.",
    ],
)
def test_ordinary_prose_and_inline_code_are_untouched(prose):
    assert f"- {prose} [1]\n" in render(quoting(prose), "markdown")


@pytest.mark.parametrize(
    "text",
    [
        "<script>x</script>",
        "![a](b) [c](d)",
        "# Big",
        "__init__ *x*",
        r"&amp; \* `",
        "2. b",
        "~~x~~",
    ],
)
def test_markup_reads_as_it_was_written(text):
    shown = [t.content for t in tokens(render(quoting(text), "markdown")) if t.type == "text"]
    assert f"{text} [1]" in shown


def test_a_bare_address_becomes_code():
    document = render(
        quoting("See https://x.example/a_b, www.x.example or a@x.example."), "markdown"
    )
    assert "See `https://x.example/a_b`, `www.x.example` or `a@x.example`. [1]" in document


@pytest.mark.parametrize(
    ("url", "links"),
    [
        ("https://x.example/a b><i>", ["https://x.example/a%20b%3E%3Ci%3E"]),
        ("javascript:alert(1)", []),
        ("file:///notes/a.md", []),
    ],
)
def test_only_the_web_address_of_a_source_is_a_link(url, links):
    found = tokens(render(quoting("A.", sources=[source("alpha", url=url)]), "markdown"))
    assert [token.attrs["href"] for token in found if token.type == "link_open"] == links
    assert "html_inline" not in [token.type for token in found]
