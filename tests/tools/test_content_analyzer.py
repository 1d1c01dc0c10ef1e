from datetime import UTC, datetime

from doggedly.core.evidence import Document, Snapshot
from doggedly.core.run.steps import AnalyzeStep, PromptContext
from doggedly.tools.content_analyzer import Analysis, read
from doggedly.tools.model_client import Answer
from tests.core.pages import memory_of

TEXT = "# Tides\n\nThe tide turns twice a day. It is strongest in spring.\n\n# Waves\n\nWind."


async def quotes_for(*places):
    class Pointing:
        async def ask(self, spec, question):
            facts = [{"first": first, "last": last, "claim": ""} for first, last in places]
            return Answer(Analysis(facts=facts), "model", question.characters)

    source = Snapshot(url="u", document=Document(text=TEXT), fetched_at=datetime.now(UTC))
    step = AnalyzeStep(run_id="run", brief=PromptContext(), source=1)
    findings = (await read(Pointing(), memory_of("tides", {}).spec, step, source)).findings
    return [TEXT[finding.start : finding.end] for finding in findings]


async def test_a_quote_stays_within_one_section():
    assert await quotes_for((1, 2), (3, 5)) == [
        "The tide turns twice a day.",
        "It is strongest in spring.",
    ]


async def test_a_claim_about_a_row_may_draw_on_the_header():
    claim = "The 2023 population of Tessin is 4100."

    class Claiming:
        async def ask(self, spec, question):
            facts = [{"first": 2, "last": 2, "claim": claim}]
            return Answer(Analysis(facts=facts), "model", question.characters)

    table = Document(text="| Town | Population 2023 |\n| --- | --- |\n| Tessin | 4100 |")
    source = Snapshot(url="u", document=table, fetched_at=datetime.now(UTC))
    step = AnalyzeStep(run_id="run", brief=PromptContext(), source=1)
    (found,) = (await read(Claiming(), memory_of("Tessin", {}).spec, step, source)).findings
    assert (found.claim, found.header) == (claim, "| Town | Population 2023 |")


async def test_the_same_words_are_not_quoted_twice_for_nothing():
    assert len(await quotes_for((2, 3), (3, 3), (4, 4))) == 1
