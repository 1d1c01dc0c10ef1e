from datetime import UTC, datetime

from doggedly.core.report import (
    Criterion,
    Report,
    ReportFact,
    ReportSource,
    Section,
    Sentence,
    Usage,
)

NOON = datetime(2026, 3, 1, 12, tzinfo=UTC)


def source(name, **fields):
    defaults = {"url": f"https://{name}.example/page", "title": name.title(), "cited": True}
    return ReportSource(id=name, sha256="0" * 64, fetched_at=NOON, **(defaults | fields))


def fact(id, source_id, quote, **fields):
    return ReportFact(
        id=id, claim=quote, quote=quote, source_id=source_id, confidence=0.9, **fields
    )


def report(**fields):
    summary = (
        Sentence(text="They move heat.", fact_ids=("f2",)),
        Sentence(text="So they beat boilers.", fact_ids=("f1", "f2"), inference=True),
    )
    findings = (Sentence(text="Output falls in frost.", fact_ids=("f3",), confidence=0.85),)
    defaults = {
        "id": "heat",
        "question": "How do heat pumps work?",
        "status": "complete",
        "stop_reason": "criteria_met",
        "created_at": NOON,
        "model": "claude-test",
        "answer": "By compressing a refrigerant.",
        "answer_fact_ids": ("f2",),
        "sections": (
            Section(heading="Summary", sentences=summary),
            Section(heading="Findings", sentences=findings, style="bullets"),
        ),
        "facts": (
            fact("f1", "alpha", "Boilers reach 90%."),
            fact("f2", "beta", "A compressor moves heat."),
            fact("f3", "alpha", "Frost lowers output.", status="disputed"),
            fact("f4", "gamma", "Never cited."),
        ),
        "sources": (
            source("alpha"),
            source("beta", authors=("Energy Agency",), published="2025-01-02"),
            source("gamma", cited=False),
        ),
        "criteria": (
            Criterion(text="Explains the cycle", met=True, fact_ids=("f2",)),
            Criterion(text="Recent sources", met=False, kind="constraint"),
        ),
        "gaps": ("One page was blocked.",),
        "usage": Usage(
            cost_usd=0.0123, input_tokens=1200, output_tokens=300, model_calls=4, searches=2
        ),
    }
    return Report(**(defaults | fields))


def quoting(*texts, style="bullets", **fields):
    """An extractive report of these quotes."""
    sentences = tuple(Sentence(text=text, fact_ids=("f1",), verbatim=True) for text in texts)
    section = Section(heading="Findings", sentences=sentences, style=style)
    return report(
        **{"model": None, "answer": None, "sections": (section,), "criteria": ()} | fields
    )
