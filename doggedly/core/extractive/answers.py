"""Ranks a run's facts against an aim, and finds the quote, or chain of quotes, that answers it."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from doggedly.core.extractive.leads import find_leads, source_about, subject_sources
from doggedly.core.run.working_memory import Fact, Finding, WorkingMemory
from doggedly.core.text.context import SEPARATOR
from doggedly.core.text.names import subjects_of, without_tail
from doggedly.core.text.passages import (
    Relevance,
    SplitDocument,
    opening_of,
    span_at,
    split_document,
)
from doggedly.core.text.terms import root, terms

SETTLED_COVERAGE = 0.9
LEAST_COVERAGE = 0.6
LEAST_OF_ASKED = 0.25
LEAST_LINK = 0.3
_CANDIDATES = 5
# After a preposition, two plain words are most likely a noun and what narrows it.
_MODIFIED = re.compile(r"\b(?:of|for|on|about) ([a-z]{3,}) (?=([a-z]{3,})\b)")


class Ranked(NamedTuple):
    """`context` has the terms of the quote, what it stands under and its document's title."""

    fact: Fact
    score: float
    heading: str
    opens_section: bool
    context: frozenset[str]


class Ranking(NamedTuple):
    """The best first. The order does not depend on which page happened to arrive first."""

    facts: list[Ranked]
    relevance: Relevance


def finding_in(page: SplitDocument, spans: Sequence[int], confidence: float) -> Finding:
    """Makes a finding whose claim is the quote of these spans."""
    start, end = page.spans[spans[0]].start, page.spans[spans[-1]].end
    claim, header = page.text[start:end], page.header(spans[0])
    return Finding(start=start, end=end, claim=claim, confidence=confidence, header=header)


def rank_facts(memory: WorkingMemory, aim: str) -> Ranking:
    pages = {number: split_document(source.document) for number, source in memory.sources.items()}
    relevance = Relevance(aim, pages.values(), memory.rarity)
    scores = {number: relevance.scores(page) for number, page in pages.items()}
    ranked = [_rank(fact, pages[fact.source], scores[fact.source]) for fact in memory.facts]
    ranked.sort(key=lambda one: (-one.score, memory.sources[one.fact.source].url, one.fact.start))
    return Ranking(ranked, relevance)


def is_settled(ranking: Ranking) -> bool:
    """Whether one passage has all but every word of the question, so that no lead could add."""
    coverage = ranking.relevance.coverage
    return any(coverage(one.context) >= SETTLED_COVERAGE for one in ranking.facts)


def meets_aim(quotes: Sequence[Ranked], aim: str, ranking: Ranking) -> bool:
    """Whether the quotes name the aim's subjects and also touch on what is asked about them."""
    found = frozenset().union(*(one.context for one in quotes))
    asked = set(terms(aim)).difference(*map(terms, subjects_of(aim)))
    roots = {root(term) for term in found}
    touched = sum(root(term) in roots for term in asked)
    enough = touched >= LEAST_OF_ASKED * len(asked)
    return enough and ranking.relevance.coverage(found) >= LEAST_COVERAGE


def unfound_subjects(memory: WorkingMemory) -> list[str]:
    """What the question names, and no page that was read is about or mentions."""
    said = [f" {' '.join(terms(fact.context) + terms(fact.quote))} " for fact in memory.facts]
    said += [f" {' '.join(terms(s.document.title))} " for s in memory.sources.values()]
    names = [
        name
        for name in subjects_of(memory.spec.goal.question)
        if not source_about(name, memory)
        and not any(f" {' '.join(terms(without_tail(name)))} " in text for text in said)
    ]
    return names + _unfound_kinds(memory)


def _rank(fact: Fact, page: SplitDocument, scores: list[float]) -> Ranked:
    first, last = span_at(page, fact.start), span_at(page, fact.end)
    # The nearest heading alone is often one that many sections share, such as "Examples".
    outer = page.contexts[first].headings[-2:-1]
    named = [page.sentence(at) for at in outer if not page.title_terms.issuperset(page.terms[at])]
    heading = SEPARATOR.join([*named, page.heading(first)])
    opens = bool(heading) and opening_of(page, first) == first
    above = page.terms_of(page.contexts[first].spans)
    context = page.title_terms.union(above, *page.terms[first:last])
    return Ranked(fact, max(scores[first:last]), heading, opens, context)


def _unfound_kinds(memory: WorkingMemory) -> list[str]:
    """Phrases such as "sick leave", where the pages know only other kinds of leave."""
    pages = [split_document(source.document) for source in memory.sources.values()]
    known = {root(term) for page in pages for term in (*page.spread, *page.title_terms)}
    return [
        f"{kind} {thing}"
        for kind, thing in _MODIFIED.findall(memory.spec.goal.question)
        if terms(kind) and terms(thing)
        if root(terms(kind)[0]) not in known and root(terms(thing)[0]) in known
    ]


def answering_quotes(memory: WorkingMemory, ranking: Ranking) -> list[Ranked]:
    """Finds the quotes that answer the question, or none if what was read only comes near it."""
    if not ranking.facts or unfound_subjects(memory):
        return []
    question = memory.spec.goal.question
    chain = [] if is_settled(ranking) else _chain(memory, ranking)
    # No source words a comparison as the question does: its answer is a quote about each thing.
    side_by_side = len({source_about(name, memory) for name in subjects_of(question)} - {None}) > 1
    enough = ranking.relevance.coverage(t for one in chain for t in one.context) >= LEAST_COVERAGE
    if len(chain) > 1 and (meets_aim(chain, question, ranking) or (side_by_side and enough)):
        return chain
    best = [one for one in ranking.facts[:_CANDIDATES] if meets_aim([one], question, ranking)]
    return sorted(best, key=lambda one: -one.score - _backing(one, ranking))[:1]


def _backing(one: Ranked, ranking: Ranking) -> float:
    """A section with more to say on the question is a likelier home for its answer."""
    place = (one.fact.source, one.heading)
    near = [o for o in ranking.facts if o is not one and (o.fact.source, o.heading) == place]
    return 0.1 * sum(other.score for other in near[:2])


def _chain(memory: WorkingMemory, ranking: Ranking) -> list[Ranked]:
    """For each subject, the quote that leads on from its page, and a quote from where it leads."""
    by_number = {one.fact.number: one for one in ranking.facts}
    links = [lead for lead in find_leads(memory) if lead.source and lead.promise >= LEAST_LINK]
    subjects = subject_sources(memory)
    chain: list[Ranked] = []
    for subject in dict.fromkeys(o.fact.source for o in ranking.facts if o.fact.source in subjects):
        link = next((lead for lead in links if lead.fact.source == subject), None)
        start = by_number[link.fact.number] if link else _best_in(subject, ranking, frozenset())
        end = _best_in(link.source, ranking, start.context) if link and start else None
        chain += [one for one in (start, end) if one and one not in chain]
    return chain


def _best_in(source: int | None, ranking: Ranking, known: frozenset[str]) -> Ranked | None:
    """The quote that adds most to what is known, or else the earliest."""
    return max(
        (one for one in ranking.facts if one.fact.source == source),
        key=lambda one: (ranking.relevance.coverage(one.context - known), -one.fact.start),
        default=None,
    )
