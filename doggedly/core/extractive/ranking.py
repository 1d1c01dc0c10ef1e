"""Ranks a run's facts against one aim, such as the question or a criterion."""

from typing import NamedTuple

from doggedly.core.run.working_memory import Fact, WorkingMemory
from doggedly.core.text.passages import (
    Relevance,
    SplitDocument,
    opening_of,
    span_at,
    split_document,
)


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
    pages = {number: split_document(source.document) for number, source in memory.sources.items()}
    relevance = Relevance(aim, pages.values(), memory.rarity)
    scores = {number: relevance.scores(page) for number, page in pages.items()}
    ranked = [_rank(fact, pages[fact.source], scores[fact.source]) for fact in memory.facts]
    ranked.sort(key=lambda one: (-one.score, memory.sources[one.fact.source].url, one.fact.start))
    return Ranking(ranked, relevance)


def _rank(fact: Fact, page: SplitDocument, scores: list[float]) -> Ranked:
    first, last = span_at(page, fact.start), span_at(page, fact.end)
    heading = page.spans[first].heading
    opens = bool(heading) and opening_of(page, first) == first
    above = page.heading_terms[heading].union(page.header_terms(first))
    context = page.title_terms.union(above, *page.terms[first:last])
    return Ranked(fact, max(scores[first:last]), heading, opens, context)
