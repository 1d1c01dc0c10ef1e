"""What each round may use, and what a later round is told of an earlier one."""

import pytest

from doggedly.core.writing.draft import ANSWERED
from testkit.pages import ANSWER, COST, QUESTION
from testkit.standins.researcher import searching, sensible, sentences_in
from testkit.standins.web import Page

TOPICS = ("gates", "ferries", "herons", "anchors", "beacons", "kelp", "moorings", "pilots")
PARTS = [{"text": f"What of the {topic}?"} for topic in TOPICS[:5]]


def publish(lab, lines=2):
    """Ten pages on each topic."""
    lab.web.pages = {
        f"/{topic}{n}": Page(
            f"{topic} {n}", "\n".join(f"Note {n}-{k} is on {topic} alone." for k in range(lines))
        )
        for topic in TOPICS
        for n in range(10)
    }


def first_sentence(call):
    number, text = next(iter(sentences_in(call).items()))
    return {"facts": [{"from": number, "to": number, "claim": text}]}


def watch_first_reasoning(lab):
    """Returns a list that gets the pages fetched and the dollars billed by then."""
    seen = []

    def reason(_):
        seen.extend([len(lab.web.fetches), lab.billed_usd])
        return searching(*TOPICS[5:])

    lab.researcher.first("reason", reason)
    return seen


async def test_the_first_round_leaves_two_fifths_of_the_sources(lab):
    publish(lab)
    lab.researcher.first("plan", searching(*TOPICS[:5], sub_questions=PARTS))
    lab.researcher.always("analyze", first_sentence)
    seen = watch_first_reasoning(lab)

    report = await lab.research(max_sources=20)

    assert seen[0] == 12
    assert {"kelp", "pilots"} <= {source.title.split()[0] for source in report.sources}
    assert len(report.sources) <= 20


async def test_the_first_round_leaves_two_fifths_of_the_money(lab):
    publish(lab, lines=1200)
    lab.variables["LLM_FAST_MODEL"] = "claude-sonnet-5-6"
    lab.researcher.first("plan", searching(*TOPICS[:2], sub_questions=PARTS))
    lab.researcher.always("analyze", first_sentence)
    seen = watch_first_reasoning(lab)

    report = await lab.research(budget=0.5)

    assert 0.15 < seen[1] <= 0.3
    assert "kelp" in lab.web.searches
    assert lab.billed_usd <= 0.5
    assert report.model == "claude-sonnet-5-6"


@pytest.mark.parametrize("options", [{"depth": "quick"}, {"max_iterations": 1}])
async def test_a_round_that_may_be_the_only_one_holds_nothing_back(lab, options):
    publish(lab)
    lab.researcher.first("plan", searching(*TOPICS[:2], sub_questions=PARTS))
    lab.researcher.always("analyze", first_sentence)

    report = await lab.research(max_sources=6, **options)

    assert (len(report.sources), report.usage.iterations) == (6, 1)


async def test_the_researchers_of_a_deep_run_leave_sources_for_their_parent(lab):
    publish(lab)
    parts = [{"text": f"What of the {topic}?"} for topic in TOPICS[:4]]
    lab.researcher.first("plan", searching(*TOPICS[:4], sub_questions=parts))
    lab.researcher.always("analyze", first_sentence)
    by_then = []

    def reason(call):
        if "this sub-question alone" in call.user:
            return {"read": [1, 2, 3, 4, 5, 6]}
        by_then.append(len(lab.web.fetches))
        return {"done": True}

    lab.researcher.always("reason", reason)

    await lab.research(depth="deep", max_sources=20)

    assert 8 <= by_then[0] <= 12


async def test_a_simple_question_takes_one_round_and_under_ten_cents(lab):
    for n in range(4):
        filler = "\n".join(f"Entry {k} of log {n} is about the weather." for k in range(9000))
        lab.web.pages[f"/long{n}"] = Page(f"Skerry barrage {n}", f"{ANSWER}\n{filler}")
    lab.researcher.first("plan", lambda call: sensible(call) | {"simple": True})

    report = await lab.research()

    assert (report.status, report.answer) == ("complete", ANSWER)
    assert (lab.web.searches, report.usage.reflections) == ([QUESTION], 0)
    assert lab.billed_usd < 0.10


async def test_a_page_with_no_fact_gives_its_place_back(lab):
    publish(lab)
    lab.researcher.first("plan", searching(*TOPICS[:2], sub_questions=PARTS))
    lab.researcher.first("reason", searching(*TOPICS[2:4]))
    lab.researcher.always(
        "analyze", lambda c: first_sentence(c) if "on anchors" in c.user else {"facts": []}
    )

    report = await lab.research(depth="quick")

    assert len(report.sources) > 8
    assert len(report.facts) == 3


async def test_a_search_whose_pages_gave_nothing_reads_its_next_hits(lab):
    publish(lab)
    lab.researcher.first("plan", searching("gates"))
    lab.researcher.always(
        "analyze", lambda c: first_sentence(c) if "Note 5-" in c.user else {"facts": []}
    )

    report = await lab.research(max_iterations=1)

    assert (len(report.sources), len(report.facts)) == (6, 1)


async def test_a_lead_is_looked_for_and_is_an_open_question_if_it_is_not_found(lab):
    leads = ["What is its peak output?", "Does silt build up?", "Is its life 120 years?", "Why?"]
    lab.researcher.first("plan", lambda call: sensible(call) | {"leads": leads})
    lab.researcher.first("reason", lambda call: sensible(call) | {"leads_closed": [4]})

    def analyze(call):
        facts = sensible(call)["facts"]
        return {"facts": [each | {"lead": int(each["claim"] == ANSWER)} for each in facts]}

    lab.researcher.always("analyze", analyze)

    report = await lab.research()

    assert all(lead in lab.calls("analyze")[0].user for lead in leads)
    assert [lead in lab.calls("reason")[0].user for lead in leads] == [False, True, True, True]
    # A figure that only the model knows may not reach the report, even as a question.
    assert report.gaps == ("Open question: Does silt build up?",)
    assert report.status == "complete"


@pytest.mark.parametrize("criteria", [(), ("Says what construction cost in euros",)])
async def test_a_report_is_partial_if_a_part_of_the_question_is_not_answered(lab, criteria):
    asked = [{"part": "its power", "fact_ids": ["F1"]}, {"part": "its owner", "fact_ids": ["F99"]}]
    lab.researcher.always("synthesize", lambda call: sensible(call) | {"asked": asked})

    report = await lab.research(f"{QUESTION} And who owns it?", criteria=criteria)

    assert (report.answer, report.status) == (ANSWER, "partial")
    assert [each.text for each in report.criteria if not each.met] == [ANSWERED]
    assert "Not answered: its owner" in report.gaps


@pytest.mark.parametrize("second, status", [("Who owns it?", "partial"), (COST, "complete")])
async def test_the_plan_gives_the_parts_if_the_writer_names_none(lab, second, status):
    plan = [{"text": QUESTION}, {"text": second}]
    lab.researcher.first("plan", searching(QUESTION, COST, sub_questions=plan))

    report = await lab.research(f"{QUESTION} {second}")

    assert report.status == status
