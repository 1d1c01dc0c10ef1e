"""From a draft, by a model or by the rules, to the report with its sources and status."""

from collections.abc import Mapping, Sequence
from datetime import datetime

from doggedly.core.agreement.confidence import confidence_of, weighed
from doggedly.core.agreement.corroboration import Agreement, agreement_in
from doggedly.core.evidence import Document
from doggedly.core.persona import Persona
from doggedly.core.report import (
    Checks,
    Criterion,
    Report,
    ReportFact,
    ReportSource,
    ReportStatus,
    Section,
    Sentence,
    StopReason,
    Usage,
)
from doggedly.core.run.steps import SynthesizeStep
from doggedly.core.run.working_memory import Fact, WorkingMemory
from doggedly.core.urls import in_domain
from doggedly.core.value import Value

ANSWERED = "The question is answered."
# These end a run whatever it still meant to do, so its report is never complete.
_CUT_SHORT: dict[StopReason, str] = {
    "budget": "The research stopped at its budget.",
    "max_tokens": "The research stopped at its limit on tokens.",
    "max_time": "The research stopped at its limit on working time.",
    "cancelled": "The research was cancelled.",
}
_LIMITED: dict[StopReason, str] = {
    "max_iterations": "The research stopped at its limit on iterations.",
    "max_sources": "The research stopped at its limit on sources.",
    "max_tool_calls": "The research stopped at its limit on searches and fetches.",
    "finish_requested": "The research was told to finish early.",
}


class Draft(Value):
    """`criteria` are the goal's own, constraints included.

    `unanswered` are parts of the user's question, and `open_questions` are leads not found.
    """

    model: str | None = None
    answer: str | None = None
    answer_fact_ids: tuple[str, ...] = ()
    answer_inference: bool = False
    sections: tuple[Section, ...] = ()
    criteria: tuple[Criterion, ...] = ()
    unanswered: tuple[str, ...] = ()
    open_questions: tuple[str, ...] = ()
    gaps: tuple[str, ...] = ()
    checks: Checks = Checks()


def unmet_criteria(memory: WorkingMemory) -> list[Criterion]:
    goal = memory.spec.goal
    return [
        *(Criterion(text=text, met=False) for text in goal.criteria),
        *(Criterion(text=text, met=False, kind="constraint") for text in goal.constraints),
    ]


def finish_report(
    draft: Draft, memory: WorkingMemory, step: SynthesizeStep, usage: Usage, now: datetime
) -> Report:
    criteria = draft.criteria or tuple(unmet_criteria(memory))
    only_constraints = all(criterion.kind == "constraint" for criterion in criteria)
    if only_constraints or (draft.unanswered and all(each.met for each in criteria)):
        met = bool(draft.answer) and not draft.unanswered
        criteria = (Criterion(text=ANSWERED, met=met, fact_ids=draft.answer_fact_ids), *criteria)
    criteria = _without_retracted(criteria, memory)
    status = _status(draft, criteria, step)
    stop_reason = step.stop_reason
    if stop_reason == "criteria_met" and not all(criterion.met for criterion in criteria):
        stop_reason = "criteria_unmet"
    limit = _CUT_SHORT.get(stop_reason) or (status != "complete" and _LIMITED.get(stop_reason))
    cited = {
        *draft.answer_fact_ids,
        *(id for section in draft.sections for line in section.statements for id in line.fact_ids),
        *(id for criterion in criteria for id in criterion.fact_ids),
    }
    agreement = agreement_in(memory)
    levels = {fact.id: confidence_of(fact, memory, agreement) for fact in memory.facts}
    # A run that found no evidence has nothing to dispute.
    disputes = agreement.disputes if cited else ()
    disputes = tuple(sorted(disputes, key=lambda each: all(map(cited.isdisjoint, each.sides))))
    shown = cited.union(*(side for each in disputes for side in each.sides))
    sections = tuple(weighed(section, levels, agreement.disputed) for section in draft.sections)
    gaps = [*([limit] if limit else []), *(f"Not answered: {part}" for part in draft.unanswered)]
    gaps += [*draft.gaps, *(f"Open question: {text}" for text in draft.open_questions)]
    gaps += [*_retractions(memory, cited), *_left_out(memory), *_read_in_part(memory)]
    gaps += [*_unread_pages(memory), *step.gaps]
    return Report(
        id=step.run_id,
        version=step.version,
        question=memory.spec.goal.question,
        status=status,
        stop_reason=stop_reason,
        created_at=now,
        model=draft.model,
        answer=draft.answer,
        answer_inference=draft.answer_inference,
        answer_fact_ids=draft.answer_fact_ids,
        answer_disputed=not agreement.disputed.isdisjoint(draft.answer_fact_ids),
        sections=sections,
        disputes=disputes,
        facts=_facts(memory, levels, agreement),
        sources=_sources(memory, shown, agreement.groups.original),
        criteria=criteria,
        gaps=tuple(dict.fromkeys(gaps)),
        confidence=_summary(sections, memory),
        checks=draft.checks,
        usage=usage,
    )


def laid_out(draft: Draft, persona: Persona | None) -> Draft:
    """Holds a draft to its persona's layout, whatever its writer did."""
    if persona is None or persona.layout == "sections" or not draft.sections:
        return draft
    sentences = [sentence for section in draft.sections for sentence in section.sentences]
    if persona.layout == "bullets":
        heading = draft.sections[0].heading if draft.model else "Findings"
        bullets = Section(heading=heading, sentences=tuple(sentences), style="bullets")
        return draft.model_copy(update={"sections": (bullets,)})
    first = draft.sections[0].sentences
    summary = first if draft.model and len(draft.sections) > 1 else first[:1]
    findings = tuple(sentences[len(summary) :]) or summary
    sections = (
        Section(heading="Summary", sentences=summary),
        Section(heading="Findings", sentences=findings, style="bullets"),
    )
    return draft.model_copy(update={"sections": sections})


def _status(draft: Draft, criteria: Sequence[Criterion], step: SynthesizeStep) -> ReportStatus:
    if step.stop_reason == "declined":
        return "declined"
    # Research that was cut off or failed cannot say that there is no evidence.
    if step.branch_lost or step.stop_reason in _CUT_SHORT:
        return "partial"
    if not (draft.sections or draft.answer):
        return "partial" if step.brief.read_shares else "no_evidence"
    return "complete" if all(criterion.met for criterion in criteria) else "partial"


def _without_retracted(
    criteria: Sequence[Criterion], memory: WorkingMemory
) -> tuple[Criterion, ...]:
    """Retracted papers alone meet no criterion."""
    void = {fact.id for fact in memory.facts if memory.sources[fact.source].document.retracted}
    return tuple(
        each.model_copy(update={"met": False})
        if each.fact_ids and void.issuperset(each.fact_ids)
        else each
        for each in criteria
    )


def _retractions(memory: WorkingMemory, cited: set[str]) -> list[str]:
    sources = (memory.sources[fact.source] for fact in memory.facts if fact.id in cited)
    names = (each.document.title or each.url for each in sources if each.document.retracted)
    return [f"A cited paper has been retracted: {name}" for name in names]


def _left_out(memory: WorkingMemory) -> list[str]:
    return [
        f"What was read on {domain} is left out, because the site was banned."
        for domain in memory.brief.banned
        if any(in_domain(source.url, domain) for source in memory.sources.values())
    ]


def _read_in_part(memory: WorkingMemory) -> list[str]:
    names = [
        f"{(source.document.title or source.url)[:100]} ({min(share, 0.99):.0%})"
        for number, share in memory.brief.read_shares.items()
        if (source := memory.sources.get(number))
        and not any(in_domain(source.url, domain) for domain in memory.brief.banned)
    ]
    lead_in = (
        "These documents were read only in part by the model, the most relevant passages first"
    )
    return [f"{lead_in}: {'; '.join(names)}."] if names else []


def _unread_pages(memory: WorkingMemory) -> list[str]:
    documents = (source.document for source in memory.sources.values())
    return [f"{each.title}: {each.unread_notice()}" for each in documents if each.unread_pages]


def _summary(sections: Sequence[Section], memory: WorkingMemory) -> str | None:
    statements = [each for section in sections for each in section.statements]
    levels = [each.confidence for each in statements if each.confidence is not None]
    if not (levels and memory.spec.persona and memory.spec.persona.layout == "structured"):
        return None
    cited = {id for each in statements for id in each.fact_ids}
    sources = {fact.source for fact in memory.facts if fact.id in cited}
    return (
        f"Quotes cited: {len(cited)}. Sources cited: {len(sources)}. "
        f"Confidence in a finding is at least {min(levels):.0%} and at most {max(levels):.0%}."
    )


def _facts(
    memory: WorkingMemory, levels: Mapping[str, float], agreement: Agreement
) -> tuple[ReportFact, ...]:
    return tuple(
        ReportFact(
            id=fact.id,
            claim=fact.claim,
            recalled=fact.recalled,
            quote=fact.quote,
            source_id=f"S{fact.source}",
            confidence=levels[fact.id],
            status=agreement.status(fact.id),
            page=memory.sources[fact.source].document.page_at(fact.start),
            header=fact.header or None,
            context=fact.context or None,
            ocr=_is_recognised(fact, memory.sources[fact.source].document),
        )
        for fact in memory.facts
    )


def _sources(
    memory: WorkingMemory, shown: set[str], original: Mapping[int, int]
) -> tuple[ReportSource, ...]:
    cited = {fact.source for fact in memory.facts if fact.id in shown}
    return tuple(
        ReportSource(
            id=f"S{number}",
            url=snapshot.url,
            title=snapshot.document.title,
            sha256=snapshot.sha256,
            fetched_at=snapshot.fetched_at,
            cited=number in cited,
            authors=snapshot.document.authors,
            names=snapshot.document.names,
            published=snapshot.document.published,
            venue=snapshot.document.venue,
            doi=snapshot.document.doi,
            retracted=snapshot.document.retracted,
            readers=snapshot.readers,
            copy_of=None if original[number] == number else f"S{original[number]}",
        )
        for number, snapshot in memory.sources.items()
    )


def quoted(fact: Fact) -> Sentence:
    return Sentence(text=fact.quote, fact_ids=(fact.id,), verbatim=True)


def _is_recognised(fact: Fact, document: Document) -> bool:
    return any(document.page_at(at) in document.ocr_pages for at in (fact.start, fact.end - 1))
