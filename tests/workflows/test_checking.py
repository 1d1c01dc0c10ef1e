import re

import pytest

from testkit.lab import lines_of
from testkit.pages import ANSWER, PAGES
from testkit.standins.endless import QUESTION, gauge_pages
from testkit.standins.models import Fault
from testkit.standins.researcher import facts_in, searching, sentences_in, statements_in

OVERSTATED = "The barrage can always produce 240 megawatts."
MENDED = "The barrage can produce 240 megawatts."


@pytest.fixture
def lab(lab):
    """One page, so that F1 is always the answer."""
    lab.web.pages = {path: page for path, page in PAGES.items() if ANSWER in page.text}
    return lab


def writing(*texts):
    lines = [{"text": text, "fact_ids": ["F1"]} for text in texts]
    answer = {"text": "It can produce 240 megawatts.", "fact_ids": ["F1"]}
    return {"answer": answer, "sections": [{"heading": "Output", "sentences": lines}]}


def strict(repair):
    """A checker that sees through one word, which no rule can."""

    def rule(call):
        statements = statements_in(call)
        refused = [{"number": n, "repair": repair} for n in statements if "always" in statements[n]]
        # One that is in both lists has not passed.
        return {"unsupported": refused, "supported": list(statements)}

    return rule


async def test_a_sentence_that_is_not_entailed_is_repaired(lab):
    lab.researcher.always("synthesize", writing(OVERSTATED))
    lab.researcher.always("check", strict(MENDED))
    report = await lab.research(depth="quick")
    assert [line.text for line in lines_of(report)] == [MENDED]
    assert (report.checks.sentences, report.checks.by_model, report.checks.repaired) == (2, 2, 1)


async def test_a_repair_that_fails_too_gives_way_to_the_quote(lab):
    lab.researcher.always("synthesize", writing(OVERSTATED))
    lab.researcher.always("check", strict("The barrage always produces 240 megawatts."))
    report = await lab.research(depth="quick")
    assert [(line.text, line.verbatim) for line in lines_of(report)] == [(ANSWER, True)]
    assert (report.checks.replaced, len(lab.calls("check"))) == (1, 2)


async def test_a_claim_that_is_not_entailed_becomes_its_quote(lab):
    def overstating(call):
        number = next(n for n, text in sentences_in(call).items() if text == ANSWER)
        return {"facts": [{"first": number, "last": number, "claim": OVERSTATED}]}

    lab.researcher.always("analyze", overstating)
    lab.researcher.always("synthesize", writing(MENDED))
    lab.researcher.always("check", strict(""))
    report = await lab.research(depth="quick")
    assert [fact.claim for fact in report.facts] == [ANSWER]
    assert report.checks.claims == 1


async def test_a_report_says_when_only_the_rules_checked_it(lab):
    lab.researcher.always("check", Fault(400))
    report = await lab.research(depth="quick")
    assert report.checks.sentences > report.checks.by_model == 0
    assert any(gap.startswith("Only the rules checked") for gap in report.gaps)


async def test_a_model_that_invents_at_every_step_gets_nothing_into_the_report(lab):
    lies = [
        "Invented reactors poisoned the harbour.",
        "The barrage can produce 9999 megawatts.",
        "The barrage is described at https://invented.example/barrage.",
        'Its owner calls the barrage "an invented wonder of the world".',
    ]
    lines = [{"text": lie, "fact_ids": ids} for lie in lies for ids in (["F1"], ["F404"], [])]
    lab.researcher.always(
        "plan",
        searching(
            "barrage megawatts",
            sub_questions=[{"text": lies[2]}],
            things=["9999 reactors", "invented.example/a"],
            attributes=["9999 tonnes"],
        ),
    )
    lab.researcher.always(
        "analyze",
        lambda call: {
            "facts": [
                {"first": number, "last": number, "claim": lie, "quote": lie}
                for number, lie in zip([*sentences_in(call), 404, 405], lies, strict=False)
            ]
        },
    )
    answered = [{"sub_question": 1, "answer": lies[1], "fact_ids": ["F1"]}]
    lab.researcher.always("reason", {"answered": answered, "done": True})
    sections = [{"heading": lies[1], "sentences": lines}]
    lab.researcher.always(
        "synthesize", {"answer": lines[0], "sections": sections, "gaps": lies[1:]}
    )
    lab.researcher.always("check", lambda call: {"supported": list(statements_in(call))})
    report = await lab.research()
    assert lines_of(report)
    assert not re.search(r"(?i)invented|9999 |F404", report.model_dump_json())


async def test_sections_are_written_side_by_side_each_from_its_own_facts(lab):
    lab.web.pages = gauge_pages(12)
    topics = ["Which gauge records a low range?", "Which gauge records a high range?"]
    plan = searching(
        *(f"gauge{n:04} gauge{n + 1:04} gauge{n + 2:04}" for n in (1, 4, 7, 10)),
        sub_questions=[{"text": topic} for topic in topics],
    )

    def by_range(call):
        number, text = next(iter(sentences_in(call).items()))
        topic = 1 if int(re.search(r"gauge(\d+)", text)[1]) <= 6 else 2
        return {"facts": [{"first": number, "last": number, "claim": text, "sub_question": topic}]}

    lab.researcher.always("plan", plan)
    lab.researcher.always("analyze", by_range)
    lab.researcher.always("synthesize", {"answer": {"text": "", "fact_ids": []}})
    lab.researcher.first("section", Fault(400))
    report = await lab.research(QUESTION, words=240)

    assert all("at most 100 words" in call.user for call in lab.calls("section"))
    one, other = (set(facts_in(call)) for call in lab.calls("section"))
    assert (len(one), len(other), one & other) == (6, 6, set())
    assert [section.heading for section in report.sections] == topics
    assert sorted(len(section.sentences) for section in report.sections) == [4, 6]
    assert any("Rules stood in" in gap for gap in report.gaps)


async def test_a_sentence_that_the_checker_passes_over_gives_way_to_its_quote(lab):
    lab.researcher.always("synthesize", writing(OVERSTATED))
    lab.researcher.always("check", {"supported": []})
    report = await lab.research(depth="quick")
    assert [line.text for line in lines_of(report)] == [ANSWER]


async def test_a_sub_question_that_waits_keeps_its_share_of_the_pages(lab):
    lab.web.pages = gauge_pages(12)
    branches = [{"text": "Which gauge?"}, {"text": "What does that one show?", "after": 1}]
    query = " ".join(f"gauge{n:04}" for n in range(1, 7))
    lab.researcher.always("plan", searching(query, sub_questions=branches))
    await lab.research(QUESTION, max_sources=4)
    assert "There is room for 2 more pages." in lab.calls("reason")[0].user
