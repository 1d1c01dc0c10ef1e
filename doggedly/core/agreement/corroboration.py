"""Compares a run's facts across sources: which are confirmed, and which are disputed."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import combinations, islice
from typing import Literal

from doggedly.core.agreement.contradictions import (
    SAME_MATTER,
    SourcedStatement,
    confirms,
    difference,
    for_different_years,
    other_figure,
)
from doggedly.core.agreement.independence import SourceGroups
from doggedly.core.agreement.namesakes import Relation, relation_of, subject_of
from doggedly.core.agreement.statements import statements_in
from doggedly.core.evidence import Snapshot
from doggedly.core.report import Dispute
from doggedly.core.run.working_memory import Fact, WorkingMemory

FactStatus = Literal["single_source", "corroborated", "disputed"]
# A fact's number, and the values in it that another source contradicts.
ContestedValue = tuple[int, frozenset[str]]
# Whole logs and tables give thousands of facts that are all alike. Each meets only its likest.
_MOST_RIVALS = 30


class Agreement:
    """Compares the facts. `publishers` counts, by a fact's id, the publishers that state it."""

    def __init__(self, facts: Sequence[Fact], sources: Mapping[int, Snapshot]) -> None:
        self.groups = SourceGroups(sources)
        self._facts = {fact.number: fact for fact in facts}
        self._subjects = {n: subject_of(source.document) for n, source in sources.items()}
        self._relations: dict[tuple[int, int], Relation] = {}
        years = {n: (source.document.published or "")[:4] for n, source in sources.items()}
        sourced = [
            (fact, SourcedStatement(statement, self._subjects[fact.source], years[fact.source]))
            for fact in facts
            for statement in statements_in(fact.claim)
        ]
        self._values: dict[int, set[str]] = defaultdict(set)
        for fact, each in sourced:
            self._values[fact.number].update(token.value for token in each.statement.tokens)
        retracted = {n for n, source in sources.items() if source.document.retracted}
        witnesses: list[set[int]] = [set() for _ in sourced]
        clashes = list(_clashing_cells(facts, sourced))
        for at, place in _on_one_matter(sourced):
            (fact, one), (rival, other) = sourced[at], sourced[place]
            relation = self._relation(fact.source, rival.source)
            if swap := difference(one, other, relation):
                own, theirs = (frozenset(token.value for token in side) for side in swap)
                clashes.append(((fact.number, own), (rival.number, theirs)))
                continue
            for claim, witness in ((at, place), (place, at)):
                other_fact, statement = sourced[witness]
                source = other_fact.source
                if source not in retracted and confirms(statement, sourced[claim][1], relation):
                    witnesses[claim].add(self.groups.publisher[source])
        # A fact of several sentences is as well attested as the least of them.
        counts = defaultdict(list)
        for (fact, _), publishers in zip(sourced, witnesses, strict=True):
            counts[fact.id].append(len(publishers | {self.groups.publisher[fact.source]}))
        self.publishers = {fact.id: min(counts[fact.id], default=1) for fact in facts}
        self.disputes = tuple(dict.fromkeys(map(self._dispute, _connected(clashes))))
        self.disputed = {id for each in self.disputes for side in each.sides for id in side}

    def status(self, id: str) -> FactStatus:
        if id in self.disputed:
            return "disputed"
        return "corroborated" if self.publishers[id] > 1 else "single_source"

    def disputes_among(self, ids: set[str]) -> list[list[list[str]]]:
        """The sides of each dispute, as far as these facts take them."""
        cut = ([[id for id in side if id in ids] for side in each.sides] for each in self.disputes)
        taken = (list(filter(None, sides)) for sides in cut)
        return [sides for sides in taken if len(sides) > 1]

    def _relation(self, one: int, other: int) -> Relation:
        if (one, other) not in self._relations:
            overlap = self.groups.overlap(one, other)
            self._relations[one, other] = relation_of(
                self._subjects[one], self._subjects[other], overlap
            )
        return self._relations[one, other]

    def _is_about(self, source: int, origin: int) -> bool:
        relation, name = self._relation(origin, source), self._subjects[origin].name
        if relation == "unknown":
            return bool(name) and name <= self._subjects[source].vocabulary
        return relation in ("versions", "same_title")

    def _dispute(self, rivals: Mapping[ContestedValue, set[ContestedValue]]) -> Dispute:
        sides: list[list[ContestedValue]] = []
        for value in sorted(rivals, key=lambda each: (each[0], sorted(each[1]))):
            fits = (s for s in sides if s[0][1] == value[1] and rivals[value].isdisjoint(s))
            if side := next(fits, None):
                side.append(value)
            else:
                sides.append([value])
        taken = {number for number, _ in rivals}
        ids = []
        for side in sides:
            echoes = [n for n in self._echoes(side[0], rivals[side[0]]) if n not in taken]
            taken.update(echoes)
            ids.append(tuple(f"F{n}" for n in (*(number for number, _ in side), *echoes)))
        return Dispute(sides=tuple(dict.fromkeys(ids)))

    def _echoes(self, value: ContestedValue, rivals: set[ContestedValue]) -> Iterator[int]:
        """Other facts on the same thing that repeat the contested value."""
        origin = self._facts[value[0]].source
        contested = value[1].difference(*(values for _, values in rivals))
        for fact in self._facts.values() if contested else ():
            if contested <= self._values[fact.number] and (
                fact.source == origin or self._is_about(fact.source, origin)
            ):
                yield fact.number


def agreement_in(memory: WorkingMemory) -> Agreement:
    return _agreement(memory.facts, tuple(memory.sources.items()))


# Each part of a report asks, and then the whole.
@lru_cache(maxsize=8)
def _agreement(facts: tuple[Fact, ...], sources: tuple[tuple[int, Snapshot], ...]) -> Agreement:
    return Agreement(facts, dict(sources))


def _on_one_matter(sourced: Sequence[tuple[Fact, SourcedStatement]]) -> Iterator[tuple[int, int]]:
    """The pairs from different sources that share enough words to be worth comparing."""
    places: dict[str, list[int]] = defaultdict(list)
    sizes = [len(each.statement.keys) for _, each in sourced]
    for place, (fact, one) in enumerate(sourced):
        keys, shared = one.statement.keys, Counter[int]()
        for key in keys:
            shared.update(places[key])
            places[key].append(place)
        alike = (
            at
            for at, count in shared.most_common()
            if count >= max(SAME_MATTER * min(len(keys), sizes[at]), 2)
            and sourced[at][0].source != fact.source
        )
        yield from ((at, place) for at in sorted(islice(alike, _MOST_RIVALS)))


def _clashing_cells(
    facts: Sequence[Fact], sourced: Sequence[tuple[Fact, SourcedStatement]]
) -> Iterator[tuple[ContestedValue, ContestedValue]]:
    """Two figures for one cell of a comparison, however their sentences are worded."""
    by_fact = {fact.number: one for fact, one in sourced}
    cells = defaultdict(list)
    for fact in facts:
        for cell in fact.cells if fact.number in by_fact else ():
            for value in statements_in(cell.value)[:1]:
                cells[cell.thing, cell.attribute].append((fact, value))
    for entries in cells.values():
        for (fact, value), (rival, other) in combinations(entries, 2):
            dated = for_different_years(by_fact[fact.number], by_fact[rival.number])
            if fact.source != rival.source and not dated and (swap := other_figure(value, other)):
                own, theirs = (frozenset(token.value for token in side) for side in swap)
                yield (fact.number, own), (rival.number, theirs)


def _connected(
    clashes: Sequence[tuple[ContestedValue, ContestedValue]],
) -> Iterator[dict[ContestedValue, set[ContestedValue]]]:
    """Groups the contested values that clash with one another, with the rivals of each."""
    rivals = defaultdict(set)
    for one, other in clashes:
        rivals[one].add(other)
        rivals[other].add(one)
    while rivals:
        group, waiting = {}, [next(iter(rivals))]
        while waiting:
            if (value := waiting.pop()) in rivals:
                group[value] = rivals.pop(value)
                waiting += group[value]
        yield group
