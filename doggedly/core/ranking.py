"""Ranks a run's facts against one aim, such as the question or a criterion."""

from bisect import bisect_left
from typing import NamedTuple

from doggedly.core.evidence import Document
from doggedly.core.passages import Page, Relevance, opening_of, page_of
from doggedly.core.working_memory import Fact, WorkingMemory


class Ranked(NamedTuple):
    """`context` has the terms of the quote, its heading and its document's title."""

    fact: Fact
    score: float
    heading: str
    opens_section: bool
    context: frozenset[str]


class Ranking(NamedTuple):
    """The best first. The order does not depend on which page happened to arrive first."""

    facts: list[Ranked]
    relevance: Relevance


def rank_facts(memory: WorkingMemory, aim: str) -> Ranking:
    pages = {number: page_of(source.document) for number, source in memory.sources.items()}
    relevance = Relevance(aim, pages.values(), memory.rarity)
    scores = {number: relevance.scores(page) for number, page in pages.items()}
    ranked = [_rank(fact, pages[fact.source], scores[fact.source]) for fact in memory.facts]
    ranked.sort(key=lambda one: (-one.score, memory.sources[one.fact.source].url, one.fact.start))
    return Ranking(ranked, relevance)


def heading_of(fact: Fact, document: Document) -> str:
    page = page_of(document)
    return page.spans[_span_at(page, fact.start)].heading


def _rank(fact: Fact, page: Page, scores: list[float]) -> Ranked:
    first, last = _span_at(page, fact.start), _span_at(page, fact.end)
    heading = page.spans[first].heading
    opens = bool(heading) and opening_of(page, first) == first
    above = page.heading_terms[heading].union(page.header_terms(first))
    context = page.title_terms.union(above, *page.terms[first:last])
    return Ranked(fact, max(scores[first:last]), heading, opens, context)


def _span_at(page: Page, offset: int) -> int:
    return bisect_left(page.spans, offset, key=lambda span: span.start)
