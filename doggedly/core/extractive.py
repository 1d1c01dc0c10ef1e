"""Analysis and writing without a model: the rules pick sentences, and the report quotes them."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from doggedly.core.draft import Draft, unmet_criteria
from doggedly.core.evidence import Document
from doggedly.core.passages import Page, Relevance, best_passages, page_of
from doggedly.core.report import Criterion, Section, Sentence
from doggedly.core.terms import terms
from doggedly.core.working_memory import Fact, Finding, WorkingMemory, forbids

PASSAGES_PER_AIM = 6
REPORT_WORDS = 400
LEAST_SCORE = 0.15
LEAST_SHARE_OF_BEST = 0.55
ANSWER_COVERAGE = 0.6
SAME_PASSAGE_OVERLAP = 0.8


class Ranked(NamedTuple):
    """`context` has the terms of the quote, its heading and its document's title."""

    fact: Fact
    score: float
    heading: str
    context: frozenset[str]


def pick_findings(document: Document, aims: Iterable[str]) -> list[Finding]:
    """The passages that best match each aim, such as the question or a criterion."""
    page = page_of(document)
    taken: set[int] = set()
    findings = []
    for aim in dict.fromkeys(aims):
        scores = Relevance(aim, [page]).scores(page)
        for passage, score in best_passages(page, scores, PASSAGES_PER_AIM):
            if taken.isdisjoint(passage):
                taken.update(passage)
                start, end = page.spans[passage[0]].start, page.spans[passage[-1]].end
                confidence = round(0.3 + 0.5 * min(score, 1), 2)
                claim = page.text[start:end]
                findings.append(Finding(start=start, end=end, claim=claim, confidence=confidence))
    return findings


def rank_facts(memory: WorkingMemory, aim: str) -> tuple[list[Ranked], Relevance]:
    """The best first. The order does not depend on which page happened to arrive first."""
    pages = {number: page_of(source.document) for number, source in memory.sources.items()}
    relevance = Relevance(aim, pages.values())
    scores = {number: relevance.scores(page) for number, page in pages.items()}
    ranked = [_rank(fact, pages[fact.source], scores[fact.source]) for fact in memory.facts]
    ranked.sort(key=lambda one: (-one.score, memory.sources[one.fact.source].url, one.fact.start))
    return ranked, relevance


def compose(memory: WorkingMemory) -> Draft:
    """A report made of quotes, grouped by the place they come from."""
    ranked, relevance = rank_facts(memory, memory.spec.goal.question)
    best = ranked[0] if ranked else None
    answer = next((r for r in ranked[:3] if relevance.coverage(r.context) >= ANSWER_COVERAGE), None)
    judged = [_judge(criterion, memory) for criterion in unmet_criteria(memory)]
    directed = [rank_facts(memory, aim)[0][:4] for aim in memory.directions]
    floor = max(LEAST_SCORE, LEAST_SHARE_OF_BEST * best.score) if best else 0
    chosen = _within_length(
        [
            *([answer] if answer else []),
            *(one for found in reversed(directed) for one in found if one.score >= LEAST_SCORE),
            *(one for _, support in judged for one in support),
            *(one for one in ranked if one.score >= floor),
        ]
    )
    gaps = [] if answer else ["No passage that was read answers the question itself."]
    gaps += [
        f"Without a model, this constraint cannot be checked: {text}"
        for text in memory.spec.goal.constraints
        if forbids(text)
    ]
    return Draft(
        answer=answer.fact.quote if answer else None,
        answer_fact_ids=(answer.fact.id,) if answer else (),
        sections=_sections(chosen, memory),
        criteria=tuple(criterion for criterion, _ in judged),
        gaps=tuple(gaps),
    )


def _rank(fact: Fact, page: Page, scores: list[float]) -> Ranked:
    first = bisect_left(page.spans, fact.start, key=lambda span: span.start)
    last = bisect_left(page.spans, fact.end, key=lambda span: span.start)
    heading = page.spans[first].heading
    context = page.title_terms.union(page.heading_terms[heading], *page.terms[first:last])
    return Ranked(fact, max(scores[first:last]), heading, context)


def _judge(criterion: Criterion, memory: WorkingMemory) -> tuple[Criterion, list[Ranked]]:
    if criterion.kind == "constraint" and forbids(criterion.text):
        return criterion, []
    ranked, relevance = rank_facts(memory, criterion.text)
    support = [one for one in ranked if relevance.coverage(one.context) >= ANSWER_COVERAGE][:2]
    verdict = {"met": bool(support), "fact_ids": tuple(one.fact.id for one in support)}
    return criterion.model_copy(update=verdict), support


def _within_length(candidates: Sequence[Ranked]) -> list[Ranked]:
    chosen: list[Ranked] = []
    said: list[set[str]] = []
    words_left = REPORT_WORDS
    for one in candidates:
        words, content = len(one.fact.quote.split()), set(terms(one.fact.quote))
        repeated = any(
            len(content & other) >= SAME_PASSAGE_OVERLAP * len(content | other) for other in said
        )
        if not repeated and (words <= words_left or not chosen):
            chosen.append(one)
            said.append(content)
            words_left -= words
    return chosen


def _sections(chosen: Sequence[Ranked], memory: WorkingMemory) -> tuple[Section, ...]:
    places: dict[tuple[int, str], list[Fact]] = {}
    for one in chosen:
        places.setdefault((one.fact.source, one.heading), []).append(one.fact)
    return tuple(
        Section(
            heading=heading or memory.sources[source].document.title or "Findings",
            sentences=tuple(quoted(fact) for fact in sorted(facts, key=lambda fact: fact.start)),
            style="bullets",
        )
        for (source, heading), facts in places.items()
    )


def quoted(fact: Fact) -> Sentence:
    return Sentence(text=fact.quote, fact_ids=(fact.id,), verbatim=True, confidence=fact.confidence)


def heading_of(fact: Fact, document: Document) -> str:
    spans = page_of(document).spans
    return spans[bisect_left(spans, fact.start, key=lambda span: span.start)].heading
