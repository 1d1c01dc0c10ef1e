import re
import tomllib
from importlib.resources import files

import pytest
from markdown_it import MarkdownIt

from doggedly.core.report import Criterion, Section, Sentence
from doggedly.core.writing.draft import ANSWERED
from doggedly.reports import render
from doggedly.reports.languages import language_of
from tests.reports.samples import fact, full_report, quoting, report


def headings(document):
    return re.findall("^## (.*)", document, re.MULTILINE)


def test_everything_stands_in_order_and_once():
    document = render(full_report(), "markdown")
    assert headings(document) == ["Comparison", "Findings", "Disagreements", "Gaps", "Sources"]
    assert "| Alder | 19 euros [1] | unknown |" in document
    assert "> The Alder weighs 3 kg.\n  >\n  > — Shop, 2025-01-02 [1]" in document
    assert "> — Paper, undated [2] (p. 2) **Retracted.**" in document
    assert "It is heavy, at 5 kg. [2] (p. 2) (disputed, retracted source)" in document
    assert (
        "checked: 5 (4 also by a model); repaired: 1; replaced by a quote: 2; dropped: 0."
        in document
    )
    assert document.count("The Alder weighs 3 kg.") == 1


@pytest.mark.parametrize("format", ["markdown", "text"])
def test_the_answers_quote_is_not_a_finding_too(format):
    repeating = quoting("Boilers reach 90%.", answer="Boilers reach 90%.", answer_fact_ids=("f1",))
    document = render(repeating, format)
    assert (document.count("Boilers reach"), "Findings" in document) == (1, False)


def test_confidence_stands_once_and_on_a_weak_sentence():
    levels = {"Sure.": 0.9, "Likely.": 0.7, "Weak.": 0.2}
    sentences = [Sentence(text=t, fact_ids=["f1"], confidence=c) for t, c in levels.items()]
    document = render(report(sections=[Section(heading="A", sentences=sentences)]), "markdown")
    assert "Sure. [2] Likely. [2] Weak. [2] (low confidence)\n\nConfidence: 20–90%\n" in document


def test_the_implicit_criterion_is_no_section():
    criteria = [
        Criterion(text=ANSWERED, met=True),
        Criterion(text="Brief", met=True, kind="constraint"),
    ]
    found = headings(render(report(criteria=criteria), "markdown"))
    assert ("Criteria" in found, "Constraints" in found) == (False, True)


def test_a_bar_stays_in_its_cell_and_a_wide_table_fits_the_page():
    wide = full_report(cell="a | `b|c` \\| " + "long " * 20)
    tokens = MarkdownIt("commonmark").enable("table").parse(render(wide, "markdown"))
    cells = [tokens[at + 1].content for at, token in enumerate(tokens) if token.type == "td_open"]
    assert (len(cells), cells[-1]) == (3, "unknown")
    text = render(wide, "text")
    assert "- warranty: unknown" in text
    assert max(map(len, text.splitlines())) <= 80


def test_rows_of_one_table_share_its_header():
    rows = {"a": "| A | 1 |", "b": "| B | 2 |"}
    facts = [fact(id, "alpha", row, header="| N | V |") for id, row in rows.items()]
    sentences = [Sentence(text=row, fact_ids=[id], verbatim=True) for id, row in rows.items()]
    joined = quoting(facts=facts, sections=[Section(heading="T", sentences=sentences)])
    assert "```\n| N | V |\n| A | 1 |\n| B | 2 |\n```" in render(joined, "markdown")


@pytest.mark.parametrize(
    ("question", "language", "sources"),
    [
        ("Wie funktionieren Wärmepumpen?", "de", "Quellen"),
        ("Quelle est la longueur de la Loire ?", "fr", "Sources"),
        ("¿Cuál es la capital de Perú?", "es", "Fuentes"),
        ("Đường sắt Bắc Nam dài bao nhiêu km?", "vi", "Nguồn"),
        ("Python 的 GIL 是什么？", "zh", "来源"),
        ("東京タワーはいつ完成しましたか？", "ja", "出典"),
        ("What is 青藏铁路?", "en", "Sources"),
        ("Who wrote Die Hard, and when?", "en", "Sources"),
        ("heat pumps", "en", "Sources"),
    ],
)
def test_headings_follow_the_question(question, language, sources):
    assert language_of(question) == language
    found = headings(render(full_report(question=question), "markdown"))
    assert (found[-1], "Disagreements" in found) == (sources, language == "en")


def test_every_phrase_has_every_language():
    words = tomllib.loads(files("doggedly.reports").joinpath("words.toml").read_text("utf-8"))
    for english, others in words.items():
        assert set(others) == {"de", "fr", "es", "vi", "zh", "ja"}
        assert {each.count("{}") for each in others.values()} == {english.count("{}")}
