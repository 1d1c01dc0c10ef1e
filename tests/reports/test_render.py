import pytest

from doggedly.core.errors import DoggedlyError
from doggedly.core.report import Report, StopReason
from doggedly.reports import render
from doggedly.reports.wording import STOPPED_BECAUSE, dollars
from tests.reports.samples import quoting, report

MARKDOWN = """\
# How do heat pumps work?

By compressing a refrigerant. [1]

## Summary

They move heat. [1] So they beat boilers. [1][2] (inference)

## Findings

- Output falls in frost. [2] (disputed)

Confidence: 85%

## Criteria

- **Met:** Explains the cycle [1]

## Constraints

- **Not met:** Recent sources

## Gaps

- One page was blocked.

## Sources

1. Beta. Energy Agency. 2025-01-02. <https://beta.example/page> (read 2026-03-01)

   > A compressor moves heat.

2. Alpha. <https://alpha.example/page> (read 2026-03-01)

   > Boilers reach 90%.

   > Frost lowers output.

Read but not cited: 1.

Run heat: 2 searches, 4 model calls, 1,500 tokens, $0.0123. Stopped because the criteria were met.\
 Written by claude-test.
"""


def test_markdown_leads_with_the_answer_and_numbers_sources_as_they_are_cited():
    assert render(report(), "markdown") == MARKDOWN


def test_text_has_the_same_words_without_markup():
    def words(document):
        return [word for token in document.split() if (word := token.strip("#*<>|=-"))]

    text = render(report(), "text")
    assert words(text) == words(MARKDOWN)
    assert not set("#*<>") & set(text)
    assert max(map(len, text.splitlines())) <= 80


def test_json_loses_nothing_and_holds_no_control_character():
    original = report(question="Größe \x1b[2J\x9b\x7f\u202e\u2028?")
    document = render(original, "json")
    assert Report.model_validate_json(document) == original
    assert "Größe" in document
    assert document.replace("\n", "").isprintable()


@pytest.mark.parametrize("format", ["markdown", "text"])
@pytest.mark.parametrize(
    ("fields", "warning"),
    [
        ({"model": None}, "Extractive report."),
        ({"status": "partial", "stop_reason": "budget"}, "The run stopped because it reached its"),
        ({"status": "partial"}, "Some of the research could not be completed."),
        ({"status": "no_evidence", "answer": None, "sections": ()}, "No evidence."),
        ({"status": "declined", "answer": None, "sections": ()}, "Declined."),
    ],
)
def test_says_plainly_what_kind_of_report_it_is(fields, warning, format):
    assert warning in render(report(**fields), format)
    assert warning not in render(report(), format)


def test_an_extractive_report_does_not_repeat_its_quotes():
    assert render(quoting("Boilers reach 90%."), "markdown").count("Boilers reach") == 1


def test_a_quote_among_a_models_sentences_is_marked():
    assert "- “Boilers.” [1]" in render(quoting("Boilers.", model="claude-test"), "markdown")


def test_code_keeps_its_lines_and_gets_a_citation():
    code = quoting("```python\nif x:\n    print('<b>')\n```")
    assert "- From [1]\n\n  ```python\n  if x:\n      print('<b>')\n  ```\n" in render(
        code, "markdown"
    )
    assert "- From [1]\n\n      if x:\n          print('<b>')\n" in render(code, "text")


def test_prose_goes_on_after_code():
    document = render(quoting("Try:\n```\nx\n```", "Then rest.", style="prose"), "markdown")
    assert "Try: [1]\n\n```\nx\n```\n\nThen rest. [1]\n" in document


def test_table_cells_stay_apart():
    document = render(quoting("| A | 1 |", "| B | 2 |\n| C | 3 |"), "markdown")
    assert "- A | 1 [1]" in document
    assert "  ```\n  | B | 2 |\n  | C | 3 |\n  ```" in document


def test_a_missing_fact_is_not_cited():
    document = render(quoting("Boilers.", facts=()), "markdown")
    assert "[1]" not in document
    assert "Read but not cited: 3." in document


def test_every_stop_reason_has_words():
    assert set(STOPPED_BECAUSE) == set(StopReason.__args__)


def test_a_paid_call_never_looks_free():
    amounts = [dollars(amount) for amount in (0, 0.00002, 0.004, 0.5, 1234.5)]
    assert amounts == ["$0.00", "<$0.0001", "$0.0040", "$0.50", "$1,234.50"]


def test_an_unknown_format_is_refused():
    with pytest.raises(DoggedlyError, match="no format 'odt'"):
        render(report(), "odt")
