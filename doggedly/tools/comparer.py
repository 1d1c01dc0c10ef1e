"""A model says what became of the watched facts in a changed text. Code cuts the quotes."""

import asyncio
from collections.abc import Sequence
from typing import Literal, NamedTuple

from pydantic import BaseModel, ConfigDict, Field

from doggedly.core.evidence import Document, Snapshot
from doggedly.core.monitors.changes.edits import Edit
from doggedly.core.monitors.changes.judging import Shift, SourceChanges, judge
from doggedly.core.monitors.records import Quoted
from doggedly.core.run.steps import PromptContext
from doggedly.core.run.working_memory import Finding, aims_of
from doggedly.core.spec import RunSpec
from doggedly.core.text.passages import SplitDocument, context_at
from doggedly.core.text.windows import best_spans, with_contexts
from doggedly.tools.content_analyzer import LONGEST_QUOTE, Claim, finding_for, numbered, scored
from doggedly.tools.model_client import ModelClient, ModelRequest

MOST_FACTS = 8
_KNOWN_SHOWN = 40


class ChangedSource(NamedTuple):
    """`known` are the facts of the monitor's current report, from all its sources."""

    spec: RunSpec
    context: PromptContext
    old: Document | None
    new: Snapshot
    edit: Edit
    known: Sequence[Quoted]


class Fate(BaseModel):
    model_config = ConfigDict(validate_by_name=True)

    number: int
    verdict: Literal["same", "revised", "contradicted", "withdrawn"]
    first: int = Field(default=0, validation_alias="from")
    last: int = Field(default=0, validation_alias="to")
    claim: str = ""


class NewClaim(Claim):
    contradicts: int = 0


class Changes(BaseModel):
    watched: list[Fate] = []
    new: list[NewClaim] = Field(default=[], max_length=MOST_FACTS)


async def compare(
    models: ModelClient, case: ChangedSource
) -> tuple[SourceChanges, dict[Finding, Quoted]]:
    """Gives the source's changes, and the known fact that each new one contradicts, if any."""
    spec, edit, document = case.spec, case.edit, case.new.document
    quotes = [case.old.text[each.start : each.end] for each in edit.disturbed if case.old]
    contexts = [context_at(case.old, each.start) for each in edit.disturbed if case.old]
    aims = aims_of(spec, case.context)
    page, scores = await asyncio.to_thread(scored, document, [*aims, *quotes])
    changed = _changed_text(page, edit, quotes)
    known = [
        each
        for each in case.known
        if each.url != case.new.url or (each.quote in document.text and each.quote not in quotes)
    ][:_KNOWN_SHOWN]

    def variables(characters: int) -> dict[str, object]:
        return {
            "spec": spec,
            "brief": case.context,
            "source": case.new,
            "is_new": case.old is None,
            "watched": list(zip(edit.disturbed, quotes, contexts, strict=True)),
            "known": known[: characters // 200],
            "lines": numbered(page, _within(page, scores, changed, characters)),
            "most_facts": MOST_FACTS,
            "longest_quote": LONGEST_QUOTE,
        }

    tokens = 1500 + 120 * len(quotes)
    request = ModelRequest("compare", Changes, variables, 9000, tokens, strong=False)
    reply = (await models.ask(spec, request)).value
    outcome = await asyncio.to_thread(_with_fates, case, page, reply.watched, aims)
    rivals = {}
    for claim in reply.new:
        finding = finding_for(claim, page, document, None)
        if finding and _is_news(finding, page, edit, outcome.facts):
            outcome.facts.append(finding)
            outcome.shifts.append(Shift("new", None, finding))
            if 1 <= claim.contradicts <= len(known):
                rivals[finding] = known[claim.contradicts - 1]
    return outcome, rivals


def _changed_text(page: SplitDocument, edit: Edit, quotes: Sequence[str]) -> set[int]:
    """The fresh spans, and what still stands of the disturbed quotes."""
    remnants = (at for at in range(len(page.spans)) if any(page.sentence(at) in q for q in quotes))
    return {*edit.fresh, *remnants}


def _within(
    page: SplitDocument, scores: list[float], changed: set[int], characters: int
) -> list[int]:
    """The changed spans that fit, each with its context and the sentence that it may refer to."""
    if len(changed) > len(page.spans) / 2:
        return with_contexts(page, best_spans(page, scores, range(len(page.spans)), characters))
    shown: set[int] = set()
    for index in sorted(changed, key=lambda at: (-scores[at], at)):
        same_block = index and page.spans[index - 1].block == page.spans[index].block
        before = index - 1 if same_block and index not in page.headers else index
        for at in (index, *reversed(page.contexts[index].spans), before):
            if at not in shown and (size := len(page.sentence(at)) + 6) <= characters:
                characters -= size
                shown.add(at)
    return sorted(shown)


def _with_fates(
    case: ChangedSource, page: SplitDocument, fates: Sequence[Fate], aims: Sequence[str]
) -> SourceChanges:
    """The rules judge the facts that the model passed over, or gave no usable quote for."""
    document, by_number = case.new.document, {fate.number: fate for fate in fates}
    outcome, unjudged = SourceChanges(list(case.edit.kept), []), []
    for number, fact in enumerate(case.edit.disturbed, 1):
        fate = by_number.get(number)
        if fate and fate.verdict == "withdrawn":
            outcome.shifts.append(Shift("withdrawn", fact, None))
        elif fate and (now := _successor(fate, fact, page, document)):
            outcome.facts.append(now)
            if fate.verdict != "same":
                outcome.shifts.append(Shift(fate.verdict, fact, now))
        else:
            unjudged.append(fact)
    if unjudged:
        rest = Edit(kept=[], disturbed=unjudged, fresh=case.edit.fresh)
        ruled = judge(case.old, document, rest, aims)
        added = [shift.after for shift in ruled.shifts if shift.kind == "new"]
        outcome.facts.extend(fact for fact in ruled.facts if fact not in added)
        outcome.shifts.extend(shift for shift in ruled.shifts if shift.kind != "new")
    return outcome


def _successor(
    fate: Fate, fact: Finding, page: SplitDocument, document: Document
) -> Finding | None:
    is_same = fate.verdict == "same"
    claim = Claim(
        first=fate.first,
        last=fate.last,
        claim=fact.claim if is_same else fate.claim,
        sub_question=fact.sub_question,
    )
    found = finding_for(claim, page, document, None)
    kept = {"confidence": fact.confidence, "cells": fact.cells if is_same else ()}
    return found and found.model_copy(update=kept)


def _is_news(finding: Finding, page: SplitDocument, edit: Edit, facts: Sequence[Finding]) -> bool:
    """It must hold fresh text that no other fact accounts for."""
    spans = (page.spans[at] for at in edit.fresh)
    return any(
        finding.start <= span.start < finding.end
        and not any(other.start <= span.start < other.end for other in facts)
        for span in spans
    )
