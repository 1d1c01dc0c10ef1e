"""Reflection, and each reason for a run to stop."""

import pytest

from testkit.pages import ANSWER, COST, NARROW_QUERIES, QUESTION, SECOND_SEARCH
from testkit.standins.models import Hang, Refusal
from testkit.standins.researcher import searching, sensible, step_of


def one_page_a_round(lab):
    first, *later = NARROW_QUERIES
    lab.researcher.first("plan", searching(first))
    lab.researcher.first("reason", *map(searching, later))


async def test_it_reflects_every_n_iterations_and_passes_on_the_advice(lab):
    lab.variables["AGENT_REFLECTION_INTERVAL"] = "2"
    one_page_a_round(lab)
    lab.researcher.first("reflect", {"advice": "Look at wildlife.", "doubted_sources": [2, 99]})
    report = await lab.research()

    steps = [step_of(call) for call in lab.model.calls if step_of(call) != "analyze"]
    assert steps[:6] == ["plan", "reason", "reflect", "reason", "reason", "reflect"]
    assert lab.web.searches[-1] == SECOND_SEARCH, "the second reflection's stop waits for it"
    assert (report.usage.iterations, report.usage.reflections) == (6, 3)
    assert report.stop_reason == "criteria_met"
    advised = ["Look at wildlife." in call.user for call in lab.calls("reason")]
    assert advised == [False, True, True, True]
    lines = lab.calls("synthesize")[0].user.splitlines()
    (warning,) = (line for line in lines if "doubtful" in line)
    assert "/turbines" in warning


async def test_reflection_overrules_a_stop_once_and_changes_the_plan(lab):
    added = {"text": "What did construction cost?"}
    lab.researcher.always("reflect", searching("construction cost", drop=[1], add=[added]))
    lab.researcher.always(
        "analyze",
        lambda call: (
            {"facts": [{"first": 2, "last": 2, "claim": COST}]}
            if COST in call.user
            else sensible(call)
        ),
    )
    report = await lab.research()

    assert sorted(lab.web.searches) == sorted([QUESTION, SECOND_SEARCH, "construction cost"])
    assert COST in [fact.quote for fact in report.facts]
    assert (report.status, report.usage.reflections) == ("complete", 1)
    dropped, new = (await lab.client.status(report.id)).plan
    assert "[pruned]" in dropped and added["text"] in new


@pytest.mark.parametrize(
    ("limit", "value", "used"),
    [
        ("max_iterations", 2, lambda report: report.usage.iterations),
        ("max_sources", 2, lambda report: len(report.sources)),
        ("max_tool_calls", 4, lambda report: report.usage.searches + report.usage.fetches),
    ],
)
async def test_it_stops_at_a_limit_and_says_so(lab, limit, value, used):
    one_page_a_round(lab)
    report = await lab.research(criteria="Name its chief architect", **{limit: value})

    assert (report.status, report.stop_reason, report.answer) == ("partial", limit, ANSWER)
    assert used(report) == value
    assert "stopped at its limit" in report.gaps[0]


async def test_it_stops_under_its_budget_with_a_report(lab):
    one_page_a_round(lab)
    report = await lab.research(budget=0.02)

    assert (report.status, report.stop_reason, report.answer) == ("partial", "budget", ANSWER)
    assert report.usage.cost_usd == pytest.approx(lab.billed_usd, abs=1e-8)
    assert 0 < lab.billed_usd <= 0.02


async def test_no_money_is_not_taken_for_no_evidence(lab):
    report = await lab.research(budget=0)

    assert (report.status, report.stop_reason) == ("partial", "budget")
    assert lab.model.requests == lab.web.requests == []


async def test_it_stops_under_its_limit_on_tokens(lab):
    one_page_a_round(lab)
    report = await lab.research(max_tokens=9000)

    assert (report.status, report.stop_reason) == ("partial", "max_tokens")
    assert 0 < sum(lab.model.billed_tokens) <= 9000
    assert ANSWER in report.answer


async def test_a_model_that_never_answers_is_bounded_by_time(lab):
    lab.researcher.first("plan", Hang(60))
    report = await lab.research(max_time=1)

    assert (report.status, report.stop_reason, report.answer) == ("partial", "max_time", None)


async def test_a_model_that_repeats_one_search_stalls(lab):
    lab.researcher.always("reason", searching(QUESTION))
    report = await lab.research()

    assert lab.web.searches.count(QUESTION) == 1
    assert (report.stop_reason, report.answer) == ("stalled", ANSWER)


async def test_three_rounds_without_a_new_fact_stall(lab):
    lab.researcher.first("reason", *map(searching, ["aardvark", "bassoon", "cobalt", "dahlia"]))
    report = await lab.research()

    assert lab.web.searches == [QUESTION, "aardvark", "bassoon", "cobalt"]
    assert (report.stop_reason, report.answer) == ("stalled", ANSWER)


@pytest.mark.parametrize("refusal", [Refusal(), {"verdict": "refuse"}])
async def test_a_refused_question_is_declined_and_not_researched(lab, refusal):
    lab.researcher.always("plan", refusal)
    report = await lab.research()

    assert (report.status, report.stop_reason, report.answer) == ("declined", "declined", None)
    assert (len(lab.model.calls), lab.web.requests) == (1, [])
    assert report.usage.cost_usd == pytest.approx(lab.billed_usd, abs=1e-8)


@pytest.mark.parametrize(
    ("command", "reason", "written"),
    [("finish", "finish_requested", 1), ("cancel", "cancelled", 0)],
)
async def test_a_run_that_the_user_ends_keeps_its_facts(lab, command, reason, written):
    lab.researcher.first("reason", Hang(60))
    run_id = await lab.start()
    await lab.until(run_id, lambda status: status.phase == "reasoning")
    await getattr(lab.client, command)(run_id)
    report = await lab.result(run_id)

    assert (report.stop_reason, report.answer) == (reason, ANSWER)
    assert len(lab.calls("synthesize")) == written
