"""How the pages of a run link up by the names in them, and which names to look up next."""

from collections.abc import Sequence
from typing import NamedTuple

from doggedly.core.evidence import Hit
from doggedly.core.run.working_memory import Fact, WorkingMemory
from doggedly.core.text.names import names_in, subjects_of, title_match, without_tail
from doggedly.core.text.passages import Relevance, split_document
from doggedly.core.text.terms import root, terms

LEAST_TITLE_MATCH = 0.5
SAME_THING = 0.7
# How far a page is trusted to lead on, when it is not about something that the question names.
LINKED, MERELY_FOUND = 0.4, 0.7


class Lead(NamedTuple):
    """A name in a fact. `source` is the page about it, if one has been read."""

    name: str
    promise: float
    fact: Fact
    source: int | None


def worth_reading(hits: Sequence[Hit], name: str) -> list[Hit]:
    """Of the hits for a name, those about it, the closest first."""
    if not name:
        return list(hits)
    matches = {hit: title_match(name, hit.title) for hit in hits}
    least = max([LEAST_TITLE_MATCH, *(match - 0.1 for match in matches.values())])
    return sorted((hit for hit in hits if matches[hit] >= least), key=lambda hit: -matches[hit])


def source_about(name: str, memory: WorkingMemory) -> int | None:
    matches = [
        (title_match(name, source.document.title), source.url, number)
        for number, source in memory.sources.items()
    ]
    match, _, number = max(matches, default=(0, "", 0))
    return number if match >= SAME_THING else None


def subject_sources(memory: WorkingMemory) -> set[int]:
    """The pages about something that the question names."""
    question = memory.spec.goal.question
    found = {source_about(name, memory) for name in subjects_of(question)}
    for number, source in memory.sources.items():
        title = source.document.title
        if " " in title and title.casefold() in question.casefold():
            found.add(number)
    return {number for number in found if number}


def find_leads(memory: WorkingMemory) -> list[Lead]:
    """Lists leads, best first: names near the question's words, on pages near its subjects."""
    pages = {number: split_document(source.document) for number, source in memory.sources.items()}
    relevance = Relevance(memory.spec.goal.question, pages.values(), memory.rarity)
    subjects = subject_sources(memory)
    covered = {n: relevance.coverage([*p.spread, *p.title_terms]) for n, p in pages.items()}
    trust = {n: 1 if n in subjects else MERELY_FOUND * share**2 for n, share in covered.items()}
    mentions = []
    for fact in memory.facts:
        title = set(terms(without_tail(memory.sources[fact.source].document.title)))
        wanted = relevance.weights.keys() - title
        for name in names_in(fact.quote):
            words, about = set(terms(name)), source_about(name, memory)
            if about != fact.source and not words <= title | relevance.weights.keys():
                mentions.append(Lead(name, _promise(name, fact, wanted), fact, about))
    for lead in mentions:
        if lead.source and lead.fact.source in subjects:
            trust[lead.source] = max(trust[lead.source], LINKED * min(lead.promise, 1.5))
    leads = [lead._replace(promise=lead.promise * trust[lead.fact.source]) for lead in mentions]
    leads.sort(key=lambda lead: (-lead.promise, lead.name))
    best: dict[str, Lead] = {}
    for lead in leads:
        best.setdefault(lead.name, lead)
    return list(best.values())


def _promise(name: str, fact: Fact, wanted: set[str]) -> float:
    before, _, after = fact.quote.partition(name)
    roots = {root(word) for word in wanted}
    nearness = [
        *(1 / (1 + 0.5 * far) for far, w in enumerate(terms(before)[::-1]) if root(w) in roots),
        *(0.5 / (1 + 0.5 * far) for far, w in enumerate(terms(after)) if root(w) in roots),
    ]
    early = 1 / (1 + (fact.start + len(before)) / 400)
    # A single capitalised word is as often a nationality or a job as a name.
    return (0.6 * early + max(nearness, default=0)) * (1 if " " in name else 0.6)
