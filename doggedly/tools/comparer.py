"""A model says what became of the watched facts in a changed text. Code cuts the quotes."""

import asyncio
from collections.abc import Sequence
from typing import Literal, NamedTuple

from pydantic import BaseModel, ConfigDict, Field

from doggedly.core.budget import Amount
from doggedly.core.evidence import Document, Snapshot
from doggedly.core.monitors.changes.edits import Edit
from doggedly.core.monitors.changes.judging import Shift, SourceChanges, judge
from doggedly.core.monitors.records import Quoted
from doggedly.core.run.reading import SMALLEST_WINDOW, WINDOWS_AT_ONCE, ReadingModel
from doggedly.core.run.steps import PromptContext
from doggedly.core.run.working_memory import Finding, aims_of
from doggedly.core.spec import RunSpec
from doggedly.core.text.passages import SplitDocument, context_at
from doggedly.core.text.terms import terms
from doggedly.core.text.windows import best_spans, size_of, windows_of, with_contexts
from doggedly.tools.content_analyzer import LONGEST_QUOTE, Claim, finding_for, numbered, scored
from doggedly.tools.model_client import ModelClient, ModelRequest

MOST_FACTS = 12
# The most of a check's budget that one source may take.
_SHARE_OF_BUDGET = 0.25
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


class Compared(NamedTuple):
    """`rivals` has the known fact that each new one contradicts. `is_whole` says that a model saw
    all of the changed text."""

    changes: SourceChanges
    rivals: dict[Finding, Quoted]
    is_whole: bool = True


async def compare(models: ModelClient, case: ChangedSource, reader: ReadingModel) -> Compared:
    """Has the changed text read in windows, side by side. Unchanged text is not paid for again."""
    spec, edit, document = case.spec, case.edit, case.new.document
    quotes = [case.old.text[each.start : each.end] for each in edit.disturbed if case.old]
    aims = aims_of(spec, case.context)
    page, scores = await asyncio.to_thread(scored, document, [*aims, *quotes])
    changed = await asyncio.to_thread(_changed_text, page, edit, quotes)
    money = Amount.of(spec.goal.budget * _SHARE_OF_BUDGET, spec.limits.max_tokens)
    size = max(reader.affordable_size(money), SMALLEST_WINDOW)
    chosen = await asyncio.to_thread(best_spans, page, scores, changed, size)
    windows = windows_of(page, chosen, reader.window_size) or [[]]
    watched = await asyncio.to_thread(_dealt_out, quotes, page, windows)
    known = [
        each
        for each in case.known
        if each.url != case.new.url or (each.quote in document.text and each.quote not in quotes)
    ][:_KNOWN_SHOWN]
    turns = asyncio.Semaphore(WINDOWS_AT_ONCE)

    async def ask(window: list[int], numbers: list[int]) -> tuple[Changes, bool]:
        request = _request(case, _Window(page, scores, window, numbers), known)
        async with turns:
            answer = await models.ask(spec, request)
        own = dict(enumerate(numbers, 1))
        fates = [each for each in answer.value.watched if each.number in own]
        renumbered = [each.model_copy(update={"number": own[each.number] + 1}) for each in fates]
        is_whole = answer.characters >= request.characters
        return Changes(watched=renumbered, new=answer.value.new), is_whole

    # A window that fails lets the others end, so that their replies are stored for the retry.
    results = await asyncio.gather(*map(ask, windows, watched), return_exceptions=True)
    answers = []
    for result in results:
        if isinstance(result, BaseException):
            raise result
        answers.append(result)
    fates = [fate for reply, _ in answers for fate in reply.watched]
    outcome = await asyncio.to_thread(_with_fates, case, page, fates, aims)
    rivals = {}
    for claim in (claim for reply, _ in answers for claim in reply.new):
        finding = finding_for(claim, page, document, None)
        if finding and _is_news(finding, page, edit, outcome.facts):
            outcome.facts.append(finding)
            outcome.shifts.append(Shift("new", None, finding))
            if 1 <= claim.contradicts <= len(known):
                rivals[finding] = known[claim.contradicts - 1]
    return Compared(outcome, rivals, chosen == changed and all(whole for _, whole in answers))


class _Window(NamedTuple):
    """`watched` are the places, among the disturbed facts, of those that it is asked about."""

    page: SplitDocument
    scores: list[float]
    spans: list[int]
    watched: list[int]


def _request(case: ChangedSource, window: _Window, known: list[Quoted]) -> ModelRequest[Changes]:
    page, old = window.page, case.old
    facts = (case.edit.disturbed[at] for at in window.watched)
    watched = [(f, old.text[f.start : f.end], context_at(old, f.start)) for f in facts if old]

    def variables(size: int) -> dict[str, object]:
        shown = best_spans(page, window.scores, window.spans, size)
        return {
            "spec": case.spec,
            "brief": case.context,
            "source": case.new,
            "is_new": old is None,
            "watched": watched,
            "known": known[: size // 200],
            "lines": numbered(page, with_contexts(page, shown)),
            "most_facts": MOST_FACTS,
            "longest_quote": LONGEST_QUOTE,
        }

    size, tokens = max(size_of(page, window.spans), 200 * _KNOWN_SHOWN), 1500 + 120 * len(watched)
    return ModelRequest("compare", Changes, variables, size, tokens, strong=False)


def _changed_text(page: SplitDocument, edit: Edit, quotes: Sequence[str]) -> list[int]:
    """Lists the fresh spans, what stands of the disturbed quotes, and what those may refer to."""
    remnants = (at for at in range(len(page.spans)) if any(page.sentence(at) in q for q in quotes))
    changed = {*edit.fresh, *remnants}
    if len(changed) > len(page.spans) / 2:
        return list(range(len(page.spans)))
    goes_on = (at for at in changed if at and page.spans[at - 1].block == page.spans[at].block)
    return sorted(changed.union(at - 1 for at in goes_on if at not in page.headers))


def _dealt_out(
    quotes: Sequence[str], page: SplitDocument, windows: Sequence[list[int]]
) -> list[list[int]]:
    """Gives each quote to the window with the sentence most like it."""
    dealt: list[list[int]] = [[] for _ in windows]
    for place, quote in enumerate(quotes):
        words = set(terms(quote))
        likeness = [
            max((len(words.intersection(page.terms[at])) for at in window), default=0)
            for window in windows
        ]
        dealt[likeness.index(max(likeness))].append(place)
    return dealt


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
