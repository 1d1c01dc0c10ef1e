"""Whatever sees a quote sees its context: each model, the checks, memory and the reader."""

import pytest

from doggedly.reports import render
from doggedly.reports.audit import audit_report
from doggedly.reports.stored import load_documents
from testkit.standins.researcher import sentences_in

PRICES = """# Ledgerly

## Pricing

### Basic

$9 a month, with a ~~$20~~ $5 fee.

### Pro

$29 a month.
"""
QUESTION = "What is the pricing of Pro?"
CLAIM = "Ledgerly Pro costs $29 a month."
CONTEXT = "Ledgerly > Pricing > Pro"


@pytest.fixture
def prices(tmp_path):
    (file := tmp_path / "prices.md").write_text(PRICES)
    return [str(file)]


async def test_an_extractive_answer_names_the_place_of_its_quote(lab, prices):
    report = await lab.research(QUESTION, sources=prices, model="none")

    assert {fact.quote: fact.context for fact in report.facts}["$29 a month."] == CONTEXT
    assert "29 a month. [1] (Pricing > Pro)" in render(report, "text")
    remembered = await lab.client.memory.search("Pro")
    assert CONTEXT in [fact.context for fact in remembered]


async def test_each_model_sees_the_context_and_a_claim_may_rest_on_it(lab, prices):
    def analyze(call):
        at = {text: number for number, text in sentences_in(call).items()}
        claims = {at["$29 a month."]: CLAIM, min(at.values()): "Basic has a $20 fee."}
        return {"facts": [{"from": n, "to": n, "claim": claim} for n, claim in claims.items()]}

    lab.researcher.always("analyze", analyze)
    report = await lab.research(QUESTION, sources=prices)

    assert [fact.claim for fact in report.facts] == [
        CLAIM,
        "$9 a month, with a [struck out: $20] $5 fee.",
    ]
    assert "### Pro" in lab.calls("analyze")[0].user
    assert f"Under: {CONTEXT}" in lab.calls("synthesize")[0].user
    assert all(CONTEXT in call.user for call in lab.calls("check"))
    assert report.answer == CLAIM
    assert "(Pricing > Pro)" in render(report, "text")

    documents = await lab.database.query(load_documents, report.id, ["S1"])
    moved = [fact.model_copy(update={"context": "Enterprise"}) for fact in report.facts]
    assert audit_report(report, documents).ok
    faults = audit_report(report.model_copy(update={"facts": moved}), documents).faults
    assert any("has a context that is not above it" in fault.problem for fault in faults)


async def test_a_page_that_other_readers_read_is_not_reused_from_memory(lab, monkeypatch):
    await lab.research(model="none")
    assert (await lab.research(model="none")).usage.fetches == 0

    monkeypatch.setattr("doggedly.memory.episodic.readers_version", lambda: "next")
    assert (await lab.research(model="none", max_age=3600)).usage.fetches == 0
    assert (await lab.research(model="none")).usage.fetches > 0
