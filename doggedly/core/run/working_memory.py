"""What a run has gathered up to one step. Prompts and rules are both built from it alone."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence, Set
from dataclasses import dataclass, field, replace
from functools import cached_property

from doggedly.core.evidence import Hit, Snapshot
from doggedly.core.privacy import typed_since
from doggedly.core.run.steps import PromptContext
from doggedly.core.spec import RunSpec
from doggedly.core.text.terms import terms
from doggedly.core.urls import canonical_url, in_domain
from doggedly.core.value import Value

SAME_QUERY_OVERLAP = 0.8
_FORBIDS = re.compile(r"(no|not|never|avoid|exclude|ignore|skip|do not|don['’]t)\b", re.IGNORECASE)


class Cell(Value):
    thing: str
    attribute: str
    value: str


class Finding(Value):
    """A claim and the place in a snapshot's text that supports it.

    `header` is the header row of the table that the place is in, if it lies outside the place.
    `background` is for a claim that the answer could do without.
    """

    start: int
    end: int
    claim: str
    confidence: float
    header: str = ""
    sub_question: int = 0
    cells: tuple[Cell, ...] = ()
    background: bool = False


class Fact(Finding):
    """`context` is not stored: it is found in the snapshot when the fact is loaded."""

    number: int
    source: int
    quote: str
    recalled: bool = False
    context: str = ""

    @property
    def id(self) -> str:
        return f"F{self.number}"

    def as_quoted(self) -> "Fact":
        """Without what a model made of the quote."""
        return self.model_copy(update={"claim": self.quote, "cells": ()})


class JournalEntry(Value):
    """A line of the run's journal. `note` is None while the step is under way.

    `withheld` are the words of a search's query that were not sent.
    """

    iteration: int
    activity: str
    target: str
    backend: str = ""
    note: str | None = None
    failed: bool = False
    hits: tuple[Hit, ...] = ()
    withheld: tuple[str, ...] | None = None


@dataclass(frozen=True)
class WorkingMemory:
    """`actions` are the searches, fetches and tools' calls of earlier iterations, oldest first.

    `rarity` has the IDF of the goal's terms in the user's own files, if the run has any. `private`
    are the sources whose text may not leave the run.
    """

    spec: RunSpec
    brief: PromptContext
    sources: dict[int, Snapshot]
    facts: tuple[Fact, ...]
    actions: tuple[JournalEntry, ...]
    rarity: Mapping[str, float] = field(default_factory=dict)
    private: frozenset[int] = frozenset()

    @property
    def directions(self) -> list[str]:
        """The user's directions that ask for something, as far as rules can tell."""
        return [text for text in self.brief.directions if not forbids(text)]

    def focused(self) -> "WorkingMemory":
        """For the rules of a researcher, to which its sub-question is the question."""
        if not self.brief.focus:
            return self
        goal = self.spec.goal.model_copy(update={"question": self.brief.focus, "criteria": ()})
        brief = self.brief.model_copy(update={"comparison": None})
        return replace(self, spec=self.spec.model_copy(update={"goal": goal}), brief=brief)

    @cached_property
    def queries(self) -> list[str]:
        """Not one that went without a word which the user has since typed: it may be asked anew."""
        searches = [e for e in self.actions if e.activity == "search" and not e.failed]
        latest = {(e.target, e.backend): e for e in searches}.values()
        cleared = typed_since((word for e in latest for word in e.withheld or ()), self.brief.typed)
        cut = {e.target for e in latest if cleared.intersection(e.withheld or ())}
        return list(dict.fromkeys(e.target for e in searches if e.target not in cut))

    @cached_property
    def unread_hits(self) -> list[tuple[Hit, str]]:
        """Each with the query that found it: the best ranked first, and of those the newest."""
        tried = {canonical_url(entry.target) for entry in self.actions if entry.activity == "fetch"}
        ranked = [
            (rank, hit, entry.target)
            for entry in reversed(self.actions)
            for rank, hit in enumerate(entry.hits)
        ]
        unread: dict[str, tuple[Hit, str]] = {}
        for _, hit, query in sorted(ranked, key=lambda found: found[0]):
            page = canonical_url(hit.url)
            if page not in tried and not any(in_domain(page, ban) for ban in self.brief.banned):
                unread.setdefault(page, (hit, query))
        return list(unread.values())


def forbids(text: str) -> bool:
    """Whether a constraint or direction rules something out, so that its words are not wanted."""
    return bool(_FORBIDS.match(text.strip()))


def aims_of(spec: RunSpec, brief: PromptContext) -> list[str]:
    """Each thing that the user wants passages about."""
    goal = spec.goal
    wishes = (text for text in (*goal.constraints, *brief.directions) if not forbids(text))
    return [*filter(None, [brief.focus]), goal.question, *goal.criteria, *wishes]


def repeats(query: str, earlier: list[str]) -> bool:
    """Whether a query is too close to an earlier one to find anything new."""
    words = set(terms(query) or query.casefold().split())
    for other in earlier:
        others = set(terms(other) or other.casefold().split())
        if len(words & others) >= SAME_QUERY_OVERLAP * len(words | others):
            return True
    return not words


def one_for_each_quote(facts: Iterable[Fact]) -> list[Fact]:
    """Joins the claims that share a quote. Memory and monitors know a fact by its quote's place."""
    by_place: dict[tuple[int, int, int], Fact] = {}
    for fact in facts:
        first = by_place.setdefault((fact.source, fact.start, fact.end), fact)
        if first is not fact and fact.claim != fact.quote:
            claim = fact.claim if first.claim == first.quote else f"{first.claim} {fact.claim}"
            both = {"claim": claim, "cells": (*first.cells, *fact.cells)}
            by_place[fact.source, fact.start, fact.end] = first.model_copy(update=both)
    return list(by_place.values())


def facts_within(
    facts: Sequence[Fact],
    characters: int,
    shown: Callable[[Fact], str],
    first: Set[str] = frozenset(),
) -> list[Fact]:
    """As many as fit, in order. Each source's best comes before any source's second best.

    Those that are only background come after all others.
    """
    seen: Counter[tuple[bool, int]] = Counter()
    turn = {}
    for fact in facts:
        seen[fact.background, fact.source] += 1
        own_turn = (fact.background, seen[fact.background, fact.source])
        turn[fact.number] = (False, 0) if fact.id in first else own_turn
    kept = []
    for fact in sorted(facts, key=lambda fact: (turn[fact.number], -fact.confidence, -fact.number)):
        size = len(shown(fact)) + 40
        if size <= characters:
            characters -= size
            kept.append(fact)
    return sorted(kept, key=lambda fact: fact.number)
