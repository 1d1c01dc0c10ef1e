"""Whole runs in which sources disagree."""

import pytest

from doggedly.reports import render
from testkit.pages import ANSWER
from testkit.standins.web import Page


@pytest.mark.parametrize("options", [{}, {"model": "none"}])
async def test_both_sides_reach_the_writer_and_the_report(lab, options):
    altered = ANSWER.replace(next(word for word in ANSWER.split() if word.isdigit()), "999")
    lab.web.pages["/rival"] = Page("Skerry barrage power", altered)
    report = await lab.research(**options)

    quotes = {fact.id: fact.quote for fact in report.facts}
    (dispute,) = report.disputes
    assert {quotes[side[0]] for side in dispute.sides} == {ANSWER, altered}
    assert report.answer_disputed
    disagreements = render(report, "markdown").partition("## Disagreements")[2]
    assert ANSWER in disagreements and altered in disagreements
    if not options:
        sides = " against ".join(", ".join(side) for side in dispute.sides)
        assert sides in lab.calls("synthesize")[0].user
