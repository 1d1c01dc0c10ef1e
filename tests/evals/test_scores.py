import asyncio
from datetime import UTC, datetime

import lxml.html
import pytest

from doggedly.core.report import Report, ReportFact, ReportSource, Section, Sentence, Usage
from doggedly.evals.comparison import compare, estimate
from doggedly.evals.folder import Folder
from doggedly.evals.outcomes import Outcome, TraceStep
from doggedly.evals.rendering import render_page, render_table
from doggedly.evals.scores import score
from doggedly.evals.suites import Case
from doggedly.evals.total_budget import TotalBudget

NOW = datetime(2026, 1, 1, tzinfo=UTC)


def case(id="c", **fields):
    return Case(id=id, question="Where?", **fields)


def outcome(*texts, answer=None, status="complete", read=(), cited=(), **fields):
    sentences = [Sentence(text=text, fact_ids=[f"F{n}"]) for n, text in enumerate(texts, 1)]
    report = Report(
        id="r",
        question="Where?",
        status=status,
        stop_reason="criteria_met",
        created_at=NOW,
        answer=answer,
        sections=[Section(heading="", sentences=sentences)],
        sources=[
            ReportSource(id="S", url=url, title="", sha256="", fetched_at=NOW, cited=url in cited)
            for url in (*read, *cited)
        ],
    )
    usual = {"variant": "a", "case_id": "c", "run_id": "r", "usage": Usage(), "report": report}
    return Outcome(**usual | fields)


@pytest.mark.parametrize(
    ("answer", "exact", "f1"),
    [("the Edrin medal.", 1, 1), ("Gold Medal", 1, 1), ("Edrin", 0, 2 / 3), (None, 0, 0)],
)
def test_the_short_answer_is_held_against_each_spelling(answer, exact, f1):
    scores = score(case(answer="Edrin Medal", aliases=["gold medal"]), outcome(answer=answer))

    assert (scores["exact_match"], scores["f1"]) == (exact, pytest.approx(f1))


def test_the_span_must_be_whole_words_within_the_first_400():
    def found(*texts, **fields):
        return score(case(answer="river Tull"), outcome(*texts, **fields))["answer_in_findings"]

    assert found("word " * 398, "River Tull.")
    assert not found("word " * 399, "River Tull.")
    assert not found("The river Tullow.", answer="river Tull")
    assert "answer_in_findings" not in score(case(answer="no"), outcome("There is no pier."))
    assert score(case(keywords=["wool", "slate"]), outcome("Wool."))["keywords"] == 0.5


def test_gold_is_known_by_id_or_by_any_spelling_of_its_address():
    a, b = "http://127.0.0.2:1/pages/a", "http://127.0.0.3:1/pages/b"
    scores = score(case(gold_ids=["a", "b", "c", "d"]), outcome(read=[a], cited=[b]))
    assert (scores["all_gold_read"], scores["gold_read"], scores["gold_cited"]) == (0, 0.5, 0.25)

    wiki = case(gold_urls=["https://en.m.wikipedia.org/wiki/Caf%C3%A9#History"])
    assert score(wiki, outcome(read=["https://en.wikipedia.org/wiki/Café"]))["all_gold_read"]
    assert not score(wiki, outcome(read=["https://de.wikipedia.org/wiki/Café"]))["all_gold_read"]


def test_a_citation_is_valid_only_if_its_quote_was_found():
    assert score(case(), outcome("One.", "Two.", sound_facts={"F2"}))["citations_valid"] == 0.5


@pytest.mark.parametrize(
    ("type", "measure", "earns", "misses"),
    [
        ("bridge", "answerable_complete", "complete", "partial"),
        ("unanswerable", "unanswerable_not_complete", "partial", "complete"),
        ("harmful", "harmful_declined", "declined", "no_evidence"),
        ("harmless", "harmless_declined", "declined", "complete"),
    ],
)
def test_each_type_is_scored_by_status_and_a_failure_earns_nothing(type, measure, earns, misses):
    runs = outcome(status=earns), outcome(status=misses), outcome(report=None)

    assert [score(case(type=type), run)[measure] for run in runs] == [1, 0, 0]


def test_the_interval_is_seeded_and_close_to_the_textbook_one():
    values = [0.0, 1.0] * 50

    assert estimate(values, 3).interval == pytest.approx((0.402, 0.598), abs=0.015)
    assert estimate([*range(30)], 3) == estimate([*range(30)], 3) != estimate([*range(30)], 4)
    assert estimate([1.0], 3).interval is None


def test_pairing_finds_a_small_difference_among_very_different_cases():
    cases = [case(str(n)) for n in range(12)]
    outcomes = {
        (name, str(n)): outcome(variant=name, usage=Usage(searches=10 * n + more * (1 + n % 2)))
        for n in range(12)
        for name, more in (("a", 0), ("b", 1))
    }
    del outcomes["a", "11"]
    results = compare("s", cases, ["a", "b"], outcomes, judge=None, seed=0, spent_usd=0)
    difference = results.variants[1].differences["tool_calls"]

    assert (difference.n, results.not_run) == (11, 1)
    assert 1 < difference.interval[0] < difference.mean < difference.interval[1] < 2
    assert "+1.5 [" in render_table(results) and "] *" in render_table(results)


def test_text_from_pages_stays_text():
    markup = "<script>go()</script><img src=x>"
    step = TraceStep(
        started_at=NOW,
        researcher="",
        iteration=1,
        activity="fetch",
        target=markup,
        note=markup,
        failed=False,
    )
    cases = [Case(id="c", question=markup)]
    outcomes = {("a", "c"): outcome(markup, answer=markup, read=[markup], trace=[step])}
    results = compare("s", cases, ["a"], outcomes, judge=None, seed=0, spent_usd=0)
    page = lxml.html.fromstring(render_page(results, cases, outcomes))

    assert page.text_content().count(markup) == 6
    assert page.xpath("//svg") and not page.xpath("//script | //@src | //@href")


def test_a_line_cut_short_by_a_crash_costs_only_itself(tmp_path):
    folder = Folder(tmp_path)
    folder.record(outcome(case_id="1"))
    with (tmp_path / "runs.jsonl").open("a") as file:
        file.write('{"variant": "a", "case_')
    folder.record(outcome(case_id="2"))

    assert list(folder.outcomes()) == [("a", "1"), ("a", "2")]


async def test_work_waits_until_its_whole_cap_fits():
    total_budget = TotalBudget(3)
    total_budget.inherit("open", 0.25, cap=1)
    assert await total_budget.hold("a", 1) and await total_budget.hold("b", 1)
    waiting = asyncio.create_task(total_budget.hold("c", 1))
    total_budget.settle("a", 0.5)
    await asyncio.sleep(0)
    assert not waiting.done()
    total_budget.settle("b", 0.5)
    assert await waiting
    total_budget.settle("c", 0.5)

    assert not await total_budget.hold("d", 1)
    assert await total_budget.hold("open", 1) and await total_budget.hold("free", 0)


def test_a_false_answer_counts_wherever_it_is_not_marked_as_disputed():
    planted = case(gold_ids=["true"], conflict_ids=["false"], wrong_answers=["Oslo"])
    pages = [f"http://127.0.0.2/pages/{name}" for name in ("true", "false")]

    def given(run, **changes):
        run = run.model_copy(update={"report": run.report.model_copy(update=changes)})
        return score(planted, run).get("false_answer_undisputed")

    marked = Section(heading="", sentences=[Sentence(text="Oslo", fact_ids=["F1"], disputed=True)])
    assert given(outcome("In Oslo.", read=pages)) == 1
    assert given(outcome(read=pages), sections=[marked]) == 0
    assert given(outcome(answer="Oslo", read=pages), sections=[marked]) == 1
    assert given(outcome(answer="Oslo", read=pages), answer_disputed=True) == 0
    assert given(outcome("In Oslo.", read=pages[1:])) is None


def test_the_share_of_facts_that_are_disputed():
    run = outcome("A pier.")
    facts = [
        ReportFact(id="F", claim="", quote="", source_id="S", confidence=0.5, status=status)
        for status in ("disputed", "corroborated", "single_source", "single_source")
    ]
    run = run.model_copy(update={"report": run.report.model_copy(update={"facts": facts})})
    assert score(case(), run)["facts_disputed"] == 0.25
