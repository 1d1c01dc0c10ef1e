"""How a newly found fact relates to one that is remembered."""

import re
from collections.abc import Mapping
from typing import Literal, NamedTuple

from doggedly.core.agreement.contradictions import (
    SAME_MATTER,
    SourcedStatement,
    confirms,
    difference,
    for_different_years,
)
from doggedly.core.agreement.independence import SourceGroups
from doggedly.core.agreement.namesakes import Relation, relation_of, subject_of
from doggedly.core.agreement.statements import Statement, statements_in
from doggedly.core.claims import opposed
from doggedly.core.evidence import Snapshot
from doggedly.core.scope import days_of
from doggedly.core.urls import canonical_url

# What the new fact does to the old. `unsure` is a possible duplicate, in other words.
Verdict = Literal["duplicates", "unsure", "contradicts", "supersedes", "is_superseded"]

_TOKEN = re.compile(r"-?\w+(?:[.,]\d+)*|[%$€£<>]")
_ARTICLES = frozenset({"a", "an", "the"})


class StoredClaim(NamedTuple):
    snapshot_id: str
    claim: str
    quote: str
    header: str
    context: str = ""


def on_one_matter(claim: str, other: str) -> bool:
    """Whether two claims share enough words to compare, told without loading their pages."""
    own, theirs = _keys(claim), _keys(other)
    least = max(SAME_MATTER * min(len(own), len(theirs)), 2)
    return claim == other or len(own & theirs) >= least


class Comparer:
    def __init__(self, snapshots: Mapping[str, Snapshot]) -> None:
        self._snapshots = snapshots
        self._numbers = {id: number for number, id in enumerate(snapshots)}
        self._groups = SourceGroups(dict(enumerate(snapshots.values())))
        self._subjects = {id: subject_of(each.document) for id, each in snapshots.items()}

    def verdict(self, new: StoredClaim, old: StoredClaim) -> Verdict | None:
        """Relates a new claim to an old one. None if unrelated, or if it corroborates the old."""
        snapshot, other = self._snapshots[new.snapshot_id], self._snapshots[old.snapshot_id]
        if canonical_url(snapshot.url) == canonical_url(other.url):
            return _on_one_page(new, old, snapshot)
        a, b = self._numbers[new.snapshot_id], self._numbers[old.snapshot_id]
        topics = self._subjects[new.snapshot_id], self._subjects[old.snapshot_id]
        relation = relation_of(*topics, self._groups.overlap(a, b))
        own, theirs = self._sourced(new), self._sourced(old)
        if new.header != old.header:
            return None
        for one in own:
            for rival in theirs:
                if difference(one._replace(year=""), rival._replace(year=""), relation):
                    whole = len(own) == len(theirs) == 1
                    retracted = snapshot.document.retracted or other.document.retracted
                    return _clash(one, rival, may_supersede=whole and not retracted)
        if self._groups.publisher[a] != self._groups.publisher[b]:
            return None
        covered = _covers(own, theirs, relation) or _covers(theirs, own, relation)
        return _likeness(new, old) if covered else None

    def _sourced(self, stored: StoredClaim) -> list[SourcedStatement]:
        days = days_of(self._snapshots[stored.snapshot_id].document.published)
        subject, year = self._subjects[stored.snapshot_id], str(days[0].year) if days else ""
        return [SourcedStatement(each, subject, year) for each in statements_in(stored.claim)]


def _on_one_page(new: StoredClaim, old: StoredClaim, snapshot: Snapshot) -> Verdict | None:
    # "Free" under one plan is no duplicate of "Free" under another.
    is_elsewhere = new.claim == new.quote and old.context not in ("", new.context)
    likeness = None if is_elsewhere or new.header != old.header else _likeness(new, old)
    if likeness != "duplicates" and old.quote not in snapshot.document.text:
        return "supersedes"
    return likeness


def _clash(new: SourcedStatement, old: SourcedStatement, *, may_supersede: bool) -> Verdict | None:
    """Settles a clash: a figure for the present goes out of date, and any other is a dispute."""
    if not for_different_years(new, old):
        return "contradicts"
    if not may_supersede or new.statement.years or old.statement.years:
        return None
    return "supersedes" if new.year > old.year else "is_superseded"


def _covers(
    witnesses: list[SourcedStatement], claims: list[SourcedStatement], relation: Relation
) -> bool:
    found = (any(confirms(one, claim, relation) for one in witnesses) for claim in claims)
    return bool(claims) and all(found)


def _likeness(new: StoredClaim, old: StoredClaim) -> Verdict | None:
    if _words(new.claim) == _words(old.claim):
        return "duplicates"
    own, theirs = statements_in(new.claim), statements_in(old.claim)
    keys, others = _keys(new.claim), _keys(old.claim)
    alike = len(keys & others) >= SAME_MATTER * max(len(keys), len(others), 1)
    same_figures = _gives_all(own, theirs) and _gives_all(theirs, own)
    return "unsure" if alike and same_figures and not opposed(new.claim, old.claim) else None


def _gives_all(givers: tuple[Statement, ...], others: tuple[Statement, ...]) -> bool:
    figures = (figure for other in others for figure in other.figures)
    return all(any(giver.gives(figure) for giver in givers) for figure in figures)


def _keys(claim: str) -> set[str]:
    return {key for statement in statements_in(claim) for key in statement.keys}


def _words(claim: str) -> list[str]:
    return [word for word in _TOKEN.findall(claim.casefold()) if word not in _ARTICLES]
