import hashlib
from datetime import UTC, datetime

from doggedly.core.evidence import Document
from doggedly.core.report import (
    Checks,
    Criterion,
    Dispute,
    Report,
    ReportFact,
    ReportSource,
    Row,
    Section,
    Sentence,
    Table,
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


DOCUMENTS = {
    "S1": Document(
        text="# Lanterns\n\nThe Alder costs 19 euros. The Alder weighs 3 kg. It comes in red.\n\n"
        "# Model 700\n\nIt runs for 12 hours.\n\n# Model 900\n\nIt runs for 12 hours."
    ),
    "S2": Document(text="Page one.\n\nThe Alder weighs 5 kg.", page_starts=(0, 11)),
}


def full_report(cell="19 euros", **fields):
    """With a table, a dispute and a retraction, and true to `DOCUMENTS`."""
    cells = [Sentence(text=cell, fact_ids=["F1"]), Sentence(text="unknown", fact_ids=[])]
    table = Table(columns=["price", "warranty"], rows=[Row(label="Alder", cells=cells)])
    findings = [
        Sentence(text="It is heavy, at 5 kg.", fact_ids=["F3"]),
        Sentence(text="Model 900 runs for 12 hours.", fact_ids=["F4"]),
        Sentence(text="It comes in red.", fact_ids=["F5"], verbatim=True),
    ]
    sources = {"S1": source("shop", published="2025-01-02"), "S2": source("paper", retracted=True)}
    hashes = {id: hashlib.sha256(each.text.encode()).hexdigest() for id, each in DOCUMENTS.items()}
    defaults = {
        "question": "What does the Alder cost?",
        "answer": "The Alder costs €19.",
        "answer_fact_ids": ["F1"],
        "sections": [
            Section(heading="Comparison", sentences=[], table=table),
            Section(heading="Findings", sentences=findings),
        ],
        "disputes": [Dispute(sides=[["F2"], ["F3"]])],
        "facts": [
            fact("F1", "S1", "The Alder costs 19 euros."),
            fact("F2", "S1", "The Alder weighs 3 kg.", status="disputed"),
            fact("F3", "S2", "The Alder weighs 5 kg.", status="disputed", page=2),
            fact("F4", "S1", "It runs for 12 hours."),
            fact("F5", "S1", "It comes in red."),
        ],
        "sources": [
            s.model_copy(update={"id": id, "sha256": hashes[id]}) for id, s in sources.items()
        ],
        "criteria": [Criterion(text="The question is answered.", met=True, fact_ids=["F1"])],
        "checks": Checks(sentences=5, by_model=4, repaired=1, replaced=2),
    }
    return report(**defaults | fields)
