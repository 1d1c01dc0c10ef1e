"""What is left of the changes in single sources once all sources are seen together."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import get_args

from doggedly.core.agreement.contradictions import (
    SAME_MATTER,
    SourcedStatement,
    confirms,
    difference,
)
from doggedly.core.agreement.independence import SourceGroups
from doggedly.core.agreement.namesakes import Relation, Subject, relation_of, subject_of
from doggedly.core.agreement.statements import statements_in
from doggedly.core.evidence import Document, Snapshot
from doggedly.core.monitors.changes.meaning import bears_out, is_fragment, is_telling, meaning_of
from doggedly.core.monitors.records import Change, Importance, Quoted
from doggedly.core.text.context import parts_of
from doggedly.core.text.terms import terms

# A page that only quotes a short known one is no mirror of it.
MIRROR_LENGTH = 3
_MOST_COMPARED = 12


def is_copy(new: Snapshot, known: Sequence[Snapshot]) -> bool:
    words, subject = set(terms(new.document.text)), subject_of(new.document)
    for other in known:
        theirs = _vocabulary(other.document)
        if 2 * len(words & theirs) < min(len(words), len(theirs)):
            continue
        if len(new.document.text) > MIRROR_LENGTH * len(other.document.text):
            continue
        groups = SourceGroups({0: other, 1: new})
        # Pages that are written to one pattern, such as each year's report, are no copies.
        apart = (
            relation_of(subject_of(other.document), subject, groups.overlap(0, 1)) == "namesakes"
        )
        if groups.original[1] == 0 and not apart:
            return True
    return False


def reconcile(changes: Sequence[Change], unchanged: Sequence[Quoted]) -> list[Change]:
    """Drops changes that other facts already tell. `unchanged` are the facts that still hold."""
    if not changes:
        return []
    still_true = _Facts(unchanged)
    # Before the changes that may repeat them come those with two sides, and the more important.
    ranks = get_args(Importance)
    order = sorted(changes, key=lambda c: (not (c.before and c.after), ranks.index(c.importance)))
    befores = _Facts(change.before for change in changes if change.before)
    afters = _Facts(change.after for change in changes if change.after)
    told_before, told_after = _Facts(()), _Facts(())
    left: dict[int, Change] = {}
    for change in order:
        before, after, result = change.before, change.after, change
        if before and after:
            twins = (c for c in left.values() if c.kind == change.kind and c.before and c.after)
            if any(_is_twin(twin, before, after) for twin in twins):
                continue
        elif after:
            if any(facts.say(after) for facts in (still_true, befores, told_after)):
                continue
            if rival := still_true.rival_of(after):
                result = change.model_copy(update={"kind": "contradicted", "before": rival})
        elif before and any(facts.say(before) for facts in (still_true, afters, told_before)):
            continue
        left[id(change)] = result
        told_before.add(before)
        told_after.add(after)
    return [left.pop(id(change)) for change in changes if id(change) in left]


class _Facts:
    """Finds the few facts that have many words in common with another."""

    def __init__(self, facts: Iterable[Quoted]) -> None:
        self._facts: list[Quoted] = []
        self._holders: dict[str, list[int]] = defaultdict(list)
        for fact in facts:
            self.add(fact)

    def add(self, fact: Quoted | None) -> None:
        if fact:
            for term in set(terms(f"{fact.claim} {fact.quote} {fact.title}")):
                self._holders[term].append(len(self._facts))
            self._facts.append(fact)

    def say(self, fact: Quoted) -> bool:
        return any(_says(other, fact) for other in self._near(fact))

    def rival_of(self, fact: Quoted) -> Quoted | None:
        for other in self._near(fact):
            relation = _relation(fact, other)
            pairs = ((one, two) for one in _sourced(fact) for two in _sourced(other))
            if other.url != fact.url and any(difference(*pair, relation) for pair in pairs):
                return other
        return None

    def _near(self, fact: Quoted) -> Iterator[Quoted]:
        words = set(terms(fact.claim))
        shared = Counter(
            at for word in words.union(terms(fact.title)) for at in self._holders[word]
        )
        for at in sorted(shared, key=lambda at: (-shared[at], at))[:_MOST_COMPARED]:
            if shared[at] >= min(SAME_MATTER * len(words), 3):
                yield self._facts[at]


def _is_twin(told: Change, before: Quoted, after: Quoted) -> bool:
    """Whether a change was told already. One under two headings of a page is two changes."""
    if told.after and told.after.url == after.url and told.after.context != after.context:
        return False
    return _says(told.before, before) and _says(told.after, after)


def _are_apart(witness: Quoted, fact: Quoted) -> bool:
    """Whether a quote needs its context, and the witness has another on a page of that name."""
    leans = is_fragment(fact.quote) or not is_telling(fact.quote)
    here, there = (set(parts_of(each.context)) for each in (witness, fact))
    return leans and witness.title == fact.title and not (here <= there or there <= here)


def _says(witness: Quoted | None, fact: Quoted) -> bool:
    if witness is None or _are_apart(witness, fact):
        return False
    relation = _relation(witness, fact)
    if " ".join(fact.quote.split()) in " ".join(witness.quote.split()):
        telling = is_telling(fact.quote) and relation != "namesakes"
        if telling or witness.title == fact.title or witness.sha256 == fact.sha256:
            return True
    claims, witnessed = _sourced(fact), _sourced(witness)
    return bool(claims) and all(any(_bears_out(w, c, relation) for w in witnessed) for c in claims)


def _bears_out(witness: SourcedStatement, claim: SourcedStatement, relation: Relation) -> bool:
    return confirms(witness, claim, relation) and bears_out(
        meaning_of(witness.statement.text), meaning_of(claim.statement.text)
    )


def _sourced(fact: Quoted) -> list[SourcedStatement]:
    subject, year = _subject(fact.title, fact.quote), (fact.published or "")[:4]
    return [SourcedStatement(statement, subject, year) for statement in statements_in(fact.claim)]


def _relation(one: Quoted, other: Quoted) -> Relation:
    if one.url == other.url:
        return "same_title"
    return relation_of(_subject(one.title, one.quote), _subject(other.title, other.quote), 0)


@lru_cache(maxsize=2048)
def _subject(title: str, quote: str) -> Subject:
    return subject_of(Document(title=title, text=quote))


@lru_cache(maxsize=256)
def _vocabulary(document: Document) -> frozenset[str]:
    return frozenset(terms(document.text))
