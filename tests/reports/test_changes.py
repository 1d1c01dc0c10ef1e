import re

import pytest
from markdown_it import MarkdownIt

from doggedly.core.monitors.records import Change, Coverage
from doggedly.core.status import Problem
from doggedly.reports.changes import render_check, render_notice
from tests.monitors.delivery.notices import check, notice, quoted, revision

DEAD_KEY = Problem(kind="credentials", cause="The key was refused.", fix="Set a new one.")
FAILED = check(state="failed", problem=DEAD_KEY, report_id=None, coverage=Coverage())


@pytest.mark.parametrize(
    ("given", "outcome"),
    [
        (check(state="baseline"), "baseline taken"),
        (check(state="unchanged"), "nothing changed"),
        (
            check(state="unchanged", coverage=Coverage(down=1)),
            "nothing changed in what could be checked",
        ),
        (check(revision(), revision()), "2 changes (2 revised)"),
        (FAILED, "failed. The key was refused. Set a new one."),
    ],
)
def test_the_outcome_comes_first(given, outcome):
    assert render_check(given).splitlines()[0] == f"# tolls: {outcome}"


def test_a_report_has_both_quotes_their_dates_and_what_was_missed():
    gone = Change(kind="withdrawn", before=quoted("Bikes are free."))
    coverage = Coverage(checked=4, changed=1, down=2, left=3)
    text = render_check(check(revision(), gone, coverage=coverage, gaps=("A search failed.",)))
    expected = [
        *("Revised, high", "€5", "<https://example.com/bridge>", "2026-01-05", "2026-03-01"),
        *("€7", "2026-03-02", "Withdrawn, low", "Bikes are free.", "4 checked", "Down: 2"),
        *("next check: 3", "A search failed.", "$0.00", "`doggedly show run-2`"),
    ]
    assert re.search(".*".join(map(re.escape, expected)), text, re.DOTALL)


def test_page_text_stays_text():
    text = "# [a](https://evil.example) <img src=x> \x1b[2J\n\n# ![b](c) `"
    change = revision(text, title=text, claim=f"{text}!", published=text, url="javascript:`x`")
    html = MarkdownIt().render(render_check(check(change, gaps=(text,))))
    assert re.findall('href="(.*?)"', html) == ["https://example.com/bridge"]
    assert "<img" not in html and "\x1b" not in html and html.count("<h1") == 1


def test_a_digest_goes_check_by_check_and_names_the_newest_report():
    later = check(revision("The toll is €9."), number=3, report_id="run-3")
    text = render_notice(notice(check(revision()), later, kind="digest"))
    assert text.startswith("# tolls: digest of 2 changes")
    assert text.index("€7") < text.index("## Check 3") < text.index("€9")
    assert "show run-3" in text and "show run-2" not in text


def test_a_failing_notice_gives_the_cause_and_the_fix():
    text = render_notice(notice(FAILED, FAILED, kind="failing"))
    assert text.startswith("# tolls: checks keep failing")
    assert "Cause: The key was refused.\n\nFix: Set a new one." in text
