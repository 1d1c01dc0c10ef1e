"""The content_analyzer tool: a model points at numbered sentences, and code cuts the quotes."""

import asyncio
from collections.abc import Iterator, Mapping, Sequence
from itertools import dropwhile, takewhile
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from doggedly.core.claims import unsupported
from doggedly.core.evidence import Document, Snapshot
from doggedly.core.extractive.comparison import cell_findings
from doggedly.core.extractive.quoting import pick_findings
from doggedly.core.plan import Comparison
from doggedly.core.run.steps import AnalyzeStep
from doggedly.core.run.working_memory import Cell, Finding, aims_of
from doggedly.core.spec import RunSpec
from doggedly.core.text.context import parts_of
from doggedly.core.text.passages import Relevance, SplitDocument, excerpt, span_at, split_document
from doggedly.core.text.terms import terms
from doggedly.tools.model_client import ModelClient, ModelRequest

MOST_FACTS = 8
LONGEST_QUOTE = 4
_CONFIDENCE = {"high": 0.9, "medium": 0.65, "low": 0.35}
_LEAST_SHARED_TERMS = 0.5


# A round waits for its slowest reply, and a third of a reply is these keys, so they are short.
class Claim(BaseModel):
    model_config = ConfigDict(validate_by_name=True)

    first: int = Field(validation_alias="from")
    last: int = Field(validation_alias="to")
    claim: str
    sub_question: int = Field(default=0, validation_alias="on")
    confidence: Literal["high", "medium", "low"] = Field(default="medium", validation_alias="trust")


class Analysis(BaseModel):
    facts: list[Claim] = Field(max_length=MOST_FACTS)


class TableEntry(BaseModel):
    thing: int
    attribute: int
    value: str


class TableClaim(Claim):
    cells: list[TableEntry] = Field(default=[], max_length=8)


class TableAnalysis(BaseModel):
    facts: list[TableClaim] = Field(max_length=2 * MOST_FACTS)


async def analyze(
    models: ModelClient,
    spec: RunSpec,
    step: AnalyzeStep,
    source: Snapshot,
    rarity: Mapping[str, float],
) -> list[Finding]:
    aims, table = aims_of(spec, step.brief), step.brief.comparison
    if not step.use_model:
        found = await asyncio.to_thread(pick_findings, source.document, aims, rarity)
        return [*(cell_findings(source.document, table) if table else ()), *found]
    aims = [aim for aim in aims if aim not in spec.goal.constraints]
    aims += [step.query, *(item.text for item in step.brief.plan if item.state == "open")]
    aims += table.attributes if table else ()
    page, scores = await asyncio.to_thread(scored, source.document, aims)

    def variables(characters: int) -> dict[str, object]:
        return {
            "spec": spec,
            "brief": step.brief,
            "query": step.query,
            "source": source,
            "lines": numbered(page, excerpt(page, scores, characters)),
            "most_facts": 2 * MOST_FACTS if table else MOST_FACTS,
            "longest_quote": LONGEST_QUOTE,
        }

    shape: type[Analysis | TableAnalysis] = TableAnalysis if table else Analysis
    request = ModelRequest(step.activity, shape, variables, 9000, 2000, strong=False)
    analysis = (await models.ask(spec, request)).value
    return await asyncio.to_thread(_findings, analysis.facts, page, source.document, table)


def _findings(
    claims: Sequence[Claim], page: SplitDocument, document: Document, table: Comparison | None
) -> list[Finding]:
    findings: list[Finding] = []
    for claim in claims:
        finding = finding_for(claim, page, document, table)
        if finding and not _adds_nothing(finding, findings, page):
            findings.append(finding)
    return findings


def scored(document: Document, aims: list[str]) -> tuple[SplitDocument, list[float]]:
    page = split_document(document)
    by_aim = [Relevance(aim, [page]).scores(page) for aim in dict.fromkeys(aims) if aim]
    return page, [max(scores) for scores in zip(*by_aim, strict=True)]


def numbered(page: SplitDocument, shown: list[int]) -> list[str]:
    lines = []
    for before, index in zip([-1, *shown], shown, strict=False):
        if index > before + 1:
            lines.append("…")
        depth = len(page.contexts[index].headings)
        marker = f"{'#' * depth} " if page.spans[index].kind == "heading" else ""
        lines.append(f"[{index + 1}] {marker}{page.sentence(index)}")
    return lines


def _adds_nothing(finding: Finding, earlier: list[Finding], page: SplitDocument) -> bool:
    """Whether it is a bare quote of text that is already quoted."""
    overlaps = any(other.start < finding.end and finding.start < other.end for other in earlier)
    return overlaps and finding.claim == page.text[finding.start : finding.end]


def finding_for(
    claim: Claim, page: SplitDocument, document: Document, table: Comparison | None
) -> Finding | None:
    """Cuts a claim's quote. A claim that its quote does not support is replaced by the quote."""
    if not 1 <= claim.first <= len(page.spans):
        return None
    last = min(max(claim.last, claim.first), claim.first + LONGEST_QUOTE - 1, len(page.spans))
    # A quote stays within one section.
    body = dropwhile(lambda span: span.kind == "heading", page.spans[claim.first - 1 : last])
    spans = list(takewhile(lambda span: span.kind != "heading", body))
    if not spans:
        return None
    start, end = spans[0].start, spans[-1].end
    quote, text = page.text[start:end], " ".join(claim.claim.split())
    first = span_at(page, start)
    header = page.header(first)
    evidence = [quote, *parts_of(page.context(first)), document.title]
    own, known = set(terms(text)), set(terms(" ".join(evidence)))
    related = bool(own) and len(own & known) >= _LEAST_SHARED_TERMS * len(own)
    if not related or unsupported(text, evidence):
        return Finding(
            start=start, end=end, claim=quote, confidence=_CONFIDENCE["low"], header=header
        )
    entries = claim.cells if isinstance(claim, TableClaim) else []
    return Finding(
        start=start,
        end=end,
        claim=text,
        header=header,
        confidence=_CONFIDENCE[claim.confidence],
        sub_question=min(max(claim.sub_question, 0), 1000),
        cells=tuple(_cells(entries, table, evidence)) if table else (),
    )


def _cells(entries: list[TableEntry], table: Comparison, evidence: list[str]) -> Iterator[Cell]:
    things, attributes = dict(enumerate(table.things, 1)), dict(enumerate(table.attributes, 1))
    for entry in entries:
        value = " ".join(entry.value.split())
        in_table = entry.thing in things and entry.attribute in attributes
        if in_table and value and not unsupported(value, evidence):
            yield Cell(
                thing=things[entry.thing], attribute=attributes[entry.attribute], value=value
            )
