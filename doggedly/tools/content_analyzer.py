"""The content_analyzer tool: a model points at numbered sentences, and code cuts the quotes."""

import asyncio
from array import array
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache, lru_cache
from itertools import dropwhile, takewhile
from typing import Literal, NamedTuple

from pydantic import BaseModel, ConfigDict, Field, create_model

from doggedly.core.claims import unsupported
from doggedly.core.errors import DoggedlyError
from doggedly.core.evidence import Document, Snapshot
from doggedly.core.extractive.comparison import cell_findings
from doggedly.core.extractive.quoting import pick_findings
from doggedly.core.plan import Comparison
from doggedly.core.run.reading import MOST_FACTS, ReadParts
from doggedly.core.run.steps import AnalyzeStep
from doggedly.core.run.working_memory import Cell, Finding, aims_of
from doggedly.core.spec import RunSpec
from doggedly.core.text.context import parts_of
from doggedly.core.text.passages import Relevance, SplitDocument, span_at, split_document
from doggedly.core.text.terms import terms
from doggedly.core.text.windows import best_spans, size_of, spans_in, stretches_of, with_contexts
from doggedly.tools.model_client import ModelClient, ModelRequest

LONGEST_QUOTE = 6
# For a step with no window, which is shown the best passages.
_EXCERPT_SIZE, _EXCERPT_FACTS = 9000, 16
_TOKENS_A_FACT = 90
_MOST_KNOWN = 2 * MOST_FACTS
# Showing less than this saves next to nothing.
_LEAST_ROOM = 1000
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


class TableEntry(BaseModel):
    thing: int
    attribute: int
    value: str


class ReadClaim(Claim):
    key: bool = True
    lead: int = 0
    cells: list[TableEntry] = Field(default=[], max_length=8)


class Analysis(BaseModel):
    facts: list[ReadClaim]


class Reading(NamedTuple):
    """`parts` are what a model was shown, and `leads` are the numbers of those that it found."""

    findings: list[Finding]
    parts: ReadParts | None = None
    leads: tuple[int, ...] = ()


def pick(
    spec: RunSpec, step: AnalyzeStep, source: Snapshot, rarity: Mapping[str, float]
) -> Reading:
    """Takes facts by the rules."""
    table = step.brief.comparison
    found = pick_findings(source.document, aims_of(spec, step.brief), rarity)
    return Reading([*(cell_findings(source.document, table) if table else ()), *found])


async def read(
    models: ModelClient,
    spec: RunSpec,
    step: AnalyzeStep,
    source: Snapshot,
    known: Sequence[Finding] = (),
) -> Reading:
    """Has a model take facts from the step's window. `known` are the source's earlier ones.

    A window with more facts than one reply holds is asked about once more.
    """
    first, is_full = await _read_once(models, spec, step, source, known)
    if is_full:
        # Whatever stops the second call, the first one's facts are paid for and stand.
        with suppress(DoggedlyError):
            more, _ = await _read_once(models, spec, step, source, [*known, *first.findings])
            return Reading(first.findings + more.findings, first.parts, first.leads + more.leads)
    return first


async def _read_once(
    models: ModelClient,
    spec: RunSpec,
    step: AnalyzeStep,
    source: Snapshot,
    known: Sequence[Finding],
) -> tuple[Reading, bool]:
    """Also returns whether the reply ran out of room."""
    document, window, table = source.document, step.window, step.brief.comparison
    page = await asyncio.to_thread(split_document, document)
    spans = spans_in(page, window.stretches) if window else range(len(page.spans))
    size = size_of(page, spans) if window else _EXCERPT_SIZE
    most_facts = window.most_facts if window else _EXCERPT_FACTS

    @cache
    def scores() -> list[float]:
        return scored(document, aims_for(spec, step))[1]

    def shown(room: int) -> list[int]:
        """Less than the window is shown only if the model or the money is too small for it."""
        if window and room >= size:
            return list(spans)
        return best_spans(page, scores(), spans, max(room, _LEAST_ROOM))

    def variables(room: int) -> dict[str, object]:
        own = shown(room)
        starts = {page.spans[at].start for at in own}
        return {
            "spec": spec,
            "brief": step.brief,
            "query": step.query,
            "question": step.question,
            "source": source,
            "lines": numbered(page, with_contexts(page, own)),
            "is_whole": len(own) == len(page.spans),
            "known": [each.claim for each in known if each.start in starts][:_MOST_KNOWN],
            "most_facts": most_facts,
            "longest_quote": LONGEST_QUOTE,
        }

    needless = (*(() if table else ("cells",)), *(() if step.brief.leads else ("lead",)))
    tokens = 300 + _TOKENS_A_FACT * most_facts * (2 if table else 1)
    request = ModelRequest(
        step.activity,
        _analysis(most_facts),
        variables,
        size,
        tokens,
        strong=False,
        needless=needless,
    )
    answer = await models.ask(spec, request)
    found = await asyncio.to_thread(_findings, answer.value.facts, page, document, table)
    read = stretches_of(page, await asyncio.to_thread(shown, answer.characters))
    reading = Reading(
        findings=[finding for finding, _ in found],
        parts=ReadParts(length=len(page.text), read=read),
        leads=tuple(sorted({lead for _, lead in found if 0 < lead <= len(step.brief.leads)})),
    )
    # A small model fills any list, and runs on past any limit.
    is_full = answer.cut_off or len(answer.value.facts) == MOST_FACTS
    return reading, is_full and most_facts == MOST_FACTS


def aims_for(spec: RunSpec, step: AnalyzeStep) -> list[str]:
    """Lists what decides which passages a model sees, when it cannot see them all."""
    if step.question:
        return [step.question]
    context = step.brief
    return [
        *(aim for aim in aims_of(spec, context) if aim not in spec.goal.constraints),
        step.query,
        *(item.text for item in context.plan if item.state == "open"),
        *(lead.text for lead in context.leads if not lead.found),
        *(context.comparison.attributes if context.comparison else ()),
    ]


def scored(document: Document, aims: list[str]) -> tuple[SplitDocument, list[float]]:
    page = split_document(document)
    by_aim = [_scores(document, aim) for aim in dict.fromkeys(aims) if aim]
    return page, [max(scores) for scores in zip(*by_aim, strict=True)]


# A long document is surveyed again each time that there is money to read on.
@lru_cache(maxsize=96)
def _scores(document: Document, aim: str) -> Sequence[float]:
    page = split_document(document)
    return array("f", Relevance(aim, [page]).scores(page))


def numbered(page: SplitDocument, shown: list[int]) -> list[str]:
    lines = []
    for before, index in zip([-1, *shown], shown, strict=False):
        if index > before + 1:
            lines.append("…")
        depth = len(page.contexts[index].headings)
        marker = f"{'#' * depth} " if page.spans[index].kind == "heading" else ""
        lines.append(f"[{index + 1}] {marker}{page.sentence(index)}")
    return lines


@cache
def _analysis(most_facts: int) -> type[Analysis]:
    """A local server's grammar holds a weak model to this bound, so that it does not run on."""
    facts = (list[ReadClaim], Field(max_length=most_facts))
    return create_model("Analysis", __base__=Analysis, facts=facts)


def _findings(
    claims: Sequence[ReadClaim], page: SplitDocument, document: Document, table: Comparison | None
) -> list[tuple[Finding, int]]:
    """Returns each finding with the number of the lead that it answers, or 0."""
    found: list[tuple[Finding, int]] = []
    for claim in claims:
        finding = finding_for(claim, page, document, table)
        if finding and not _adds_nothing(finding, [each for each, _ in found], page):
            found.append((finding.model_copy(update={"background": not claim.key}), claim.lead))
    return found


def _adds_nothing(finding: Finding, earlier: list[Finding], page: SplitDocument) -> bool:
    """Whether it is a bare quote of text that is already quoted for its sub-question."""
    is_quoted = any(
        other.start <= finding.start
        and finding.end <= other.end
        and finding.sub_question in (0, other.sub_question)
        for other in earlier
    )
    return is_quoted and finding.claim == page.text[finding.start : finding.end]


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
    holds = related and not unsupported(text, evidence)
    entries = claim.cells if isinstance(claim, ReadClaim) and holds else []
    return Finding(
        start=start,
        end=end,
        claim=text if holds else quote,
        header=header,
        confidence=_CONFIDENCE[claim.confidence if holds else "low"],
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
