import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from doggedly.core.errors import DoggedlyError, ErrorKind
from doggedly.core.text.passages import split_document
from doggedly.readers import read_document

PROSE = (
    "<p>The harbour authority said on Monday that the new tidal barrier had held through the "
    "winter, and that the cost of running it was lower than the council had feared.</p>"
    "<p>Engineers will now inspect each of the nine gates in turn, a job that is expected to take "
    "until the end of the summer, and will publish what they find in the autumn.</p>"
)


def article(body="", head=""):
    return (
        f"<!DOCTYPE html><html><head><title>Barrier holds</title>{head}</head><body>"
        "<nav><a href='/'>Home</a> <a href='/sport'>Sport</a></nav>"
        f"<article><h1>Barrier holds</h1>{PROSE}{body}</article>"
        "<footer>All rights reserved</footer><script>track()</script></body></html>"
    )


def manual(body=""):
    return (
        "<html><body><div class='sidebar'>Next topic</div><div role='main'>"
        f"<h1>Tasks<a class='headerlink' href='#tasks'>¶</a></h1>{PROSE}{body}</div></body></html>"
    )


def read(content, name="page", content_type=""):
    data = content if isinstance(content, bytes) else content.encode()
    return read_document(data, url=f"https://example.com/{name}", content_type=content_type)


def blocks(content, name="page"):
    return read(content, name).text.split("\n\n")


either_page = pytest.mark.parametrize("page", [article, manual])


def test_an_article_keeps_its_metadata_and_loses_its_furniture():
    head = (
        "<meta name='author' content='Harbour Desk'>"
        "<meta property='article:published_time' content='2024-03-04T10:00:00Z'>"
    )
    document = read(article(head=head))
    assert (document.title, document.published) == ("Barrier holds", "2024-03-04")
    assert document.authors == ("Harbour Desk",)
    assert "nine gates" in document.text
    assert not any(word in document.text for word in ("Sport", "rights", "track"))


def test_newspaper_is_the_second_try_even_in_a_language_it_lacks(monkeypatch):
    monkeypatch.setattr("trafilatura.bare_extraction", lambda *args, **options: None)
    page = article("<img src='http://127.0.0.1:9/a.png'>").replace("<html>", "<html lang='ja'>")
    assert "nine gates" in read(page).text


@either_page
def test_inline_markup_leaves_only_its_words(page):
    body = (
        "<p>Call <a href='/x'><code>__init__()</code></a> with <em>a_b</em>\nup to "
        "<b>10<sup>6</sup></b> times, as the people who built the gates advise.</p>"
    )
    assert blocks(page(body))[-1] == (
        "Call `__init__()` with a_b up to 10^6 times, as the people who built the gates advise."
    )


@either_page
def test_code_keeps_its_lines_even_inside_a_list(page):
    code = "<pre><span>def</span> f(x):\n    if x &lt; 1:\n\n        return '```'</pre>"
    text = read(page(f"<ul><li><p>For example, write this:</p>{code}</li></ul>{PROSE}")).text
    assert "````\ndef f(x):\n    if x < 1:\n\n        return '```'\n````" in text


@either_page
def test_cells_stay_apart_and_under_their_headers(page):
    table = (
        "<table><tr><th>Model</th><th>Score</th><th>Note</th></tr>"
        "<tr><td rowspan='2'>Zed0</td><td>90.1</td><td>a|b</td></tr>"
        "<tr><td></td><td><p>one</p><p>two</p></td></tr></table>"
    )
    rows = blocks(page(table))[-1].split("\n")
    assert rows[:3] == [
        "| Model | Score | Note |",
        "| --- | --- | --- |",
        r"| Zed0 | 90.1 | a\|b |",
    ]
    assert rows[3].endswith("|  | one two |")


@either_page
def test_numbered_lists_keep_their_numbers(page):
    steps = "<ol><li>Close the outer gate.</li><li>Drain the lock.</li></ol>"
    assert blocks(page(steps))[-2:] == ["1. Close the outer gate.", "2. Drain the lock."]


def headings_of_sentences(content):
    document = read(content)
    split = split_document(document)
    return {
        document.text[span.start : span.end]: split.heading(number)
        for number, span in enumerate(split.spans)
    }


@either_page
def test_a_definition_term_is_the_heading_of_its_sentences(page):
    body = "<dl><dt>wait(<em>delay</em>)<a href='#w'>¶</a></dt><dd><p>Waits a while.</p></dd></dl>"
    assert headings_of_sentences(page(body))["Waits a while."] == "wait(delay)"


def test_nested_definitions_name_their_owner_and_give_the_heading_back():
    body = (
        "<dl><dt id='lib.Task'>class lib.Task</dt><dd><dl><dt id='lib.Task.stop'>stop()</dt>"
        "<dd><dl><dt>Returns</dt><dd>Whether it ran.</dd></dl></dd></dl><p>Tasks are cheap.</p>"
        "</dd></dl><p>That is all.</p>"
    )
    headings = headings_of_sentences(manual(body))
    assert "### Task.stop()\n\n#### Returns\n\nWhether it ran." in read(manual(body)).text
    assert headings["Tasks are cheap."] == "class lib.Task"
    assert headings["That is all."] == "Tasks"


def test_a_manual_keeps_every_section_but_not_its_table_of_contents():
    contents = "<ul>" + "<li><a href='#c'>Entry</a></li>" * 3 + "</ul>"
    section = "<section id='comments' class='share'><p>Comments start with a hash.</p></section>"
    document = read(manual(contents + section))
    assert document.title == "Tasks"
    assert document.text.endswith("Comments start with a hash.")
    assert not any(word in document.text for word in ("Entry", "Next topic", "¶"))


def test_markdown():
    document = read(
        "---\ntitle: Notes\ndate: 2024-05-06\nauthor: Harbour Desk\n---\nGates\n=====\n\n"
        "A **bold** [link](https://example.com) to\nList<String> and `a_b`.\n\n"
        "* one\n  more\n\n~~~py\nif x:\n    y()\n~~~\n\na | b\n--|--\n1 | 2\n",
        "notes.md",
    )
    assert document.text == (
        "# Gates\n\nA bold link to List<String> and `a_b`.\n\n- one more\n\n"
        "```\nif x:\n    y()\n```\n\n| a | b |\n| --- | --- |\n| 1 | 2 |"
    )
    assert (document.title, document.published) == ("Notes", "2024-05-06")
    assert document.authors == ("Harbour Desk",)


def test_markdown_that_opens_with_html_is_still_markdown():
    assert blocks("<p align='center'>Logo</p>\n\n# Use\n\n*Run* it.", "README.md")[-1] == "Run it."


def test_plain_text_is_unwrapped_but_not_taken_for_markdown():
    assert blocks(
        "Gates\n=====\n\nThe __init__ method of a <gate> was written long ago in\n"
        "Rotterdam, and nobody has touched it since then.\n\nOpen: Monday\nShut: Friday\n\n"
        "Like so::\n\n    if x:\n        y()\n\n* one\n  more\n* two\n\n碳捕集技术可以\n减少排放。"
    ) == [
        "# Gates",
        "The __init__ method of a <gate> was written long ago in Rotterdam, and nobody has touched "
        "it since then.",
        "Open: Monday",
        "Shut: Friday",
        "Like so::",
        "```\nif x:\n    y()\n```",
        "- one more",
        "- two",
        "碳捕集技术可以减少排放。",
    ]


@pytest.mark.parametrize(
    ("name", "content_type"), [("a.pdf", "application/pdf"), ("a.txt", "text/plain")]
)
def test_the_bytes_outrank_the_name_and_the_media_type(name, content_type):
    assert read(article(), name, content_type) == read(article())


@pytest.mark.parametrize("declared", ["", "in the header", "in the page"])
@pytest.mark.parametrize(
    ("encoding", "sentence"),
    [
        ("iso-8859-1", "Le café est très apprécié à Noël, où les élèves mangent des crêpes."),
        ("gb2312", "碳捕集技术可以减少工业排放，但是成本仍然很高。中国已经建设了多个示范项目。"),
        (
            "shift_jis",
            "量子コンピュータは特定の問題を高速に解くことができます。研究が進んでいます。",
        ),
        ("windows-1251", "Квантовые компьютеры решают некоторые задачи быстрее обычных."),
    ],
)
def test_legacy_encodings(encoding, sentence, declared):
    head = f"<meta charset='{encoding}'>" if declared == "in the page" else ""
    page = f"<html><head>{head}</head><body><p>{sentence}</p></body></html>"
    header = f"text/html; charset={encoding}" if declared == "in the header" else ""
    assert read(page.encode(encoding), content_type=header).text == sentence


def test_a_page_with_a_wrong_label_shows_the_damage_or_names_it():
    page = "<html><head><meta charset='utf-8'></head><body><p>{}</p></body></html>"

    assert read(page.format("Le café est bon.").encode("cp1252")).text == "Le caf\ufffd est bon."
    with pytest.raises(DoggedlyError, match="not in the encoding that it declares"):
        read(page.format("Квантовые компьютеры быстрее.").encode("cp1251"))


@settings(derandomize=True, deadline=None, max_examples=60)
@given(
    words=st.lists(st.sampled_from(["gate", "Größe", "排放", "🌊", "3.5", "\n", "\n\n"])),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-32"]),
    line_end=st.sampled_from(["\n", "\r\n", "\r"]),
)
def test_unicode_encodings_and_line_endings_give_the_same_text(words, encoding, line_end):
    text = " ".join(["Notes on the barrier", *words])
    assert read(text.replace("\n", line_end).encode(encoding)) == read(text)


def test_text_that_is_cut_within_a_character_keeps_its_encoding():
    assert read("Größe, Maße, Fuß".encode()[:-1]).text == "Größe, Maße, Fu\ufffd"


def test_terminal_colours_leave_no_trace():
    assert read(b"\x1b[1;32mok\x1b[0m " * 3).text == "ok ok ok"


@either_page
def test_what_cannot_be_stored_is_removed(page):
    dirty = page("<p>The ga\0te\ufffes of the <code>b&#1;arrier</code> were painted blue.</p>")
    text = read(dirty.encode()).text
    assert text.endswith("The gates of the `barrier` were painted blue.")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b" \n", "empty"),
        (b"<html><body><div id='app'></div><script>go()</script></body></html>", "no text"),
        (b"<html><main>" + b"<a href='/a'>A page</a> " * 9 + b"</main></html>", "only links"),
        (b"%PDF-1.4\n1 0 obj\n<< /Type /Catalog >>\nendobj", "damaged"),
        (b"\x7fELF" + bytes(range(256)) * 4, "not HTML"),
        (b"<?xml version='1.0'?><rss><p>News</p></rss>", "not HTML"),
    ],
)
def test_anything_else_is_unreadable(content, cause):
    with pytest.raises(DoggedlyError, match=cause) as raised:
        read(content)
    assert raised.value.kind is ErrorKind.UNREADABLE
