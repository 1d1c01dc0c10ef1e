"""Whole runs in which nothing goes wrong."""

import json
import logging
import uuid
from collections import Counter

import pytest
import structlog

from doggedly.client import DoggedlyError, ErrorKind
from doggedly.logs import configure_logs
from testkit.lab import lines_of
from testkit.pages import ANSWER, ASIDE, COST, QUESTION, SECOND_SEARCH, write_folder
from testkit.standins.models import KEY
from testkit.standins.researcher import searching, sensible, step_of
from testkit.standins.web import TAVILY_KEY, Page

STRONG, FAST = "claude-sonnet-5-6", "claude-haiku-5-5"


def calls_with_the_goal(lab):
    """The checker sees only statements and their quotes."""
    return [call for call in lab.model.calls if step_of(call) != "check"]


async def test_claude_researches_the_web_and_the_bill_is_right(lab):
    report = await lab.research()

    assert (report.status, report.stop_reason) == ("complete", "criteria_met")
    assert (report.answer, report.model, report.gaps) == (ANSWER, STRONG, ())
    assert lab.web.searches == [QUESTION, SECOND_SEARCH]
    assert sorted(lab.web.fetches) == ["/output", "/seals", "/turbines"]
    assert {s.url for s in report.sources if s.cited} == {lab.web.url + p for p in lab.web.fetches}
    assert Counter((step_of(call), call.model) for call in lab.model.calls) == {
        ("plan", STRONG): 1,
        ("analyze", FAST): 3,
        ("reason", STRONG): 1,
        ("reflect", STRONG): 1,
        ("synthesize", STRONG): 1,
        ("check", FAST): 1,
    }
    assert all(QUESTION in call.system + call.user for call in calls_with_the_goal(lab))
    usage = report.usage
    assert usage.cost_usd == pytest.approx(lab.billed_usd, abs=1e-8)
    assert (usage.input_tokens, usage.output_tokens) == lab.model.billed_tokens
    assert (usage.model_calls, usage.searches, usage.fetches) == (8, 2, 3)
    status = await lab.client.status(report.id)
    assert (status.state, status.usage, status.sources) == ("finished", usage, 3)
    assert {line.model for line in status.spend} == {STRONG, FAST, "tavily"}


async def test_history_holds_bounded_activities_and_no_key_page_or_prompt(lab):
    events = await lab.history((await lab.research()).id)

    field = "activity_task_scheduled_event_attributes"
    scheduled = [getattr(event, field) for event in events if event.HasField(field)]
    names = Counter(activity.activity_type.name for activity in scheduled)
    del names["publish"]
    once = dict.fromkeys(["begin", "recall", "plan", "reason", "reflect", "draft", "verify"], 1)
    once |= dict.fromkeys(["check", "synthesize", "remember", "consolidate"], 1)
    assert names == once | {"search": 2, "fetch": 3, "survey": 3, "analyze": 3}
    for activity in scheduled:
        assert activity.start_to_close_timeout.seconds > activity.heartbeat_timeout.seconds > 0
        assert activity.retry_policy.maximum_attempts > 1
    # Only the report, which is the workflow's result, quotes a page.
    recorded = [event.SerializeToString() for event in events]
    assert sum(ANSWER.encode() in event for event in recorded) == 2
    assert any(ASIDE in call.user for call in lab.calls("analyze"))
    for text in (KEY, TAVILY_KEY, ASIDE, lab.calls("plan")[0].system[:60]):
        assert not any(text.encode() in event for event in recorded)


@pytest.mark.parametrize("name", ["openai:gpt-5-mini", "openai:llama3"])
async def test_an_openai_compatible_model_does_every_step(lab, name):
    lab.variables = lab.web.variables | lab.model.openai_variables
    report = await lab.research(model=name)

    assert (report.status, report.answer, report.model) == ("complete", ANSWER, name)
    assert report.gaps == ()
    assert {request.path for request in lab.model.requests} == {"/v1/chat/completions"}
    assert {f"openai:{call.model}" for call in lab.model.calls} == {name}
    assert report.usage.cost_usd == pytest.approx(lab.billed_usd, abs=1e-8)
    assert (report.usage.input_tokens, report.usage.output_tokens) == lab.model.billed_tokens


async def test_without_a_model_a_folder_gives_quotes_and_no_request(lab, tmp_path):
    report = await lab.research(sources=write_folder(tmp_path / "notes"), model="none")

    assert (report.status, report.model) == ("complete", None)
    assert ANSWER in report.answer
    assert {line.verbatim for line in lines_of(report)} == {True}
    assert lab.web.requests == lab.model.requests == []
    assert report.usage.cost_usd == 0


async def test_a_model_cannot_take_research_of_documents_to_the_web(lab, tmp_path):
    lab.researcher.first("plan", {"searches": [{"query": QUESTION, "backend": "tavily"}]})
    report = await lab.research(sources=write_folder(tmp_path / "notes"))

    assert (report.answer, report.model) == (ANSWER, STRONG)
    assert lab.web.requests == []
    assert not any(source.url.startswith("http") for source in report.sources)


async def test_named_pages_are_read_and_nothing_is_searched(lab):
    report = await lab.research(sources=[f"{lab.web.url}/output", f"{lab.web.url}/gone"])

    assert (report.status, report.answer) == ("complete", ANSWER)
    assert (lab.web.searches, sorted(lab.web.fetches)) == ([], ["/gone", "/output"])
    (gap,) = report.gaps
    assert "/gone" in gap and "404" in gap


async def test_criteria_and_constraints_are_reported_and_stay_in_their_run(lab):
    criteria = ["Give the construction cost", "Name its chief architect"]
    constraint = "Avoid promotional brochures"

    def keeping_the_constraint(call):
        writing = sensible(call)
        writing["criteria"][2]["met"] = True
        return writing

    lab.researcher.first("synthesize", keeping_the_constraint)
    report = await lab.research(criteria=criteria, constraints=constraint)

    assert [(c.text, c.kind, c.met) for c in report.criteria] == [
        (criteria[0], "criterion", True),
        (criteria[1], "criterion", False),
        (constraint, "constraint", True),
    ]
    assert [f.quote for f in report.facts if f.id in report.criteria[0].fact_ids] == [COST]
    assert (report.status, report.stop_reason) == ("partial", "criteria_unmet")
    assert all(constraint in call.system + call.user for call in calls_with_the_goal(lab))

    lab.model.calls.clear()
    assert (await lab.research(depth="quick")).status == "complete"
    assert not any(constraint in call.system + call.user for call in lab.model.calls)


async def test_a_question_in_another_language_keeps_its_words_and_its_quotes(lab):
    question = "Wie viel Strom erzeugt das Gezeitenkraftwerk Süderoog?"
    quote = "Das Gezeitenkraftwerk Süderoog erzeugt jährlich 1,5 Terawattstunden Strom."
    answer = "Süderoog erzeugt 1,5 Terawattstunden im Jahr."
    lab.web.pages = {"/de": Page("Süderoog", f"{quote}\nIm Frühjahr prüfen Taucher jedes Blatt.")}
    lab.researcher.first("synthesize", {"answer": {"text": answer, "fact_ids": ["F1"]}})
    report = await lab.research(question, depth="quick")

    assert (report.answer, report.facts[0].quote) == (answer, quote)
    (writing,) = lab.calls("synthesize")
    assert question in writing.user and "language of the user's question" in writing.system


async def test_a_hit_that_the_model_picks_is_read(lab):
    lab.web.pages["/fourth"] = Page("Ferries", f"A ferry passes Skerry twice a day.\n{ASIDE}")
    lab.researcher.first("reason", searching(read=[1, 7]))
    await lab.research(depth="quick")

    assert "/fourth" in lab.calls("reason")[0].user
    assert lab.web.fetches[3:] == ["/fourth"]


async def test_an_id_in_use_is_refused(lab):
    run_id = f"barrage-{uuid.uuid4().hex}"
    report = await lab.research(id=run_id, model="none")

    with pytest.raises(DoggedlyError, match="in use") as refusal:
        await lab.start("Another question?", id=run_id)
    assert refusal.value.kind is ErrorKind.USAGE
    assert await lab.client.report(run_id) == report


async def test_an_id_that_only_temporal_knows_is_refused_and_leaves_no_run(lab):
    run_id = f"taken-{uuid.uuid4().hex}"
    other = await lab.temporal.start_workflow("Other", id=run_id, task_queue="nobody")
    await other.terminate()

    with pytest.raises(DoggedlyError, match="in use"):
        await lab.client.start(QUESTION, id=run_id)
    assert await lab.client.runs() == []


@pytest.fixture
def log_file(lab):
    root = logging.getLogger()
    handlers, level = root.handlers[:], root.level
    root.handlers.clear()
    configure_logs(lab.settings, to_stderr=False)
    yield lab.settings.log_folder / "runs.jsonl"
    root.handlers[0].close()
    root.handlers[:] = handlers
    root.setLevel(level)
    structlog.reset_defaults()


async def test_each_line_of_the_log_names_its_own_run(lab, log_file):
    ids = [await lab.start(depth="quick") for _ in range(2)]
    reports = [await lab.result(run_id) for run_id in ids]

    text = log_file.read_text()
    lines = [json.loads(line) for line in text.splitlines()]
    assert {line["run_id"] for line in lines if line["event"] == "step done"} == set(ids)
    calls = Counter(line["run_id"] for line in lines if line["event"] == "model call")
    assert calls == {report.id: report.usage.model_calls for report in reports}
    assert KEY not in text and TAVILY_KEY not in text
