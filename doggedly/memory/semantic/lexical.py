"""Finds remembered facts by their words, in a time that hardly grows with their number."""

import math
from collections import defaultdict
from collections.abc import Sequence
from heapq import nlargest

from sqlalchemy import Connection, Select, bindparam, func, select

from doggedly.core.text.terms import terms
from doggedly.memory.semantic.facts import recallable
from doggedly.store.tables.memory_tables import memories, memory_terms

_MOST_TERMS = 32
# A term with more facts than this is common: only its newest are read.
_MOST_POSTINGS = 500
_SHORTLIST = 300
_JOINED_TERMS = 3
_MOST_JOINED_POSTINGS = 10_000


def matching(
    connection: Connection, collection: str, query: str, limit: int, private: bool
) -> list[int]:
    """Ranks facts, the best first, by the rarity of the terms that they share with the query."""
    newest = _postings(collection).limit(_MOST_POSTINGS)
    postings = {
        term: found
        for term in list(dict.fromkeys(terms(query)))[:_MOST_TERMS]
        if (found := connection.scalars(newest, {"term": term}).all())
    }
    if not postings:
        return []
    last = connection.scalar(select(func.max(memories.c.id))) or 0
    rarity = {term: _rarity(found, last) for term, found in postings.items()}
    common = [term for term, found in postings.items() if len(found) == _MOST_POSTINGS]
    common.sort(key=rarity.__getitem__, reverse=True)
    shared: defaultdict[int, set[str]] = defaultdict(set)
    for term, found in postings.items():
        for fact_id in found:
            shared[fact_id].add(term)

    def score(fact_id: int) -> tuple[float, int]:
        return math.fsum(rarity[term] for term in shared[fact_id]), fact_id

    ranked = sorted(shared, key=score, reverse=True)
    shortlist = _recallable(connection, ranked, max(limit, _SHORTLIST), private)
    if len(common) > 1:
        together = _with_all(connection, collection, common[:_JOINED_TERMS])
        shortlist |= _recallable(connection, together, _SHORTLIST, private)
    if common:
        unread = select(memory_terms.c.memory, memory_terms.c.term).where(
            memory_terms.c.collection == collection,
            memory_terms.c.term.in_(common),
            memory_terms.c.memory.in_(shortlist),
        )
        for fact_id, term in connection.execute(unread):
            shared[fact_id].add(term)
    return nlargest(limit, shortlist, key=score)


def _postings(collection: str) -> Select[int]:
    return (
        select(memory_terms.c.memory)
        .where(memory_terms.c.collection == collection, memory_terms.c.term == bindparam("term"))
        .order_by(memory_terms.c.memory.desc())
    )


def _rarity(postings: Sequence[int], last: int) -> float:
    """Weighs a term. A common one's share of all facts is taken to be its share of the newest."""
    span = last - postings[-1] + 1 if len(postings) == _MOST_POSTINGS else last
    return math.log(1 + max(span, 1) / len(postings))


def _recallable(
    connection: Connection, ranked: Sequence[int], enough: int, private: bool
) -> set[int]:
    kept: set[int] = set()
    for at in range(0, len(ranked), enough):
        these = memories.c.id.in_(ranked[at : at + enough])
        kept.update(connection.scalars(select(memories.c.id).where(these, recallable(private))))
        if len(kept) >= enough // 2:
            break
    return kept


def _with_all(connection: Connection, collection: str, wanted: Sequence[str]) -> Sequence[int]:
    """Finds facts with all these terms: older ones, whose words are rare only together."""
    first = _postings(collection).limit(_MOST_JOINED_POSTINGS).subquery()
    query = select(first.c.memory).limit(_SHORTLIST)
    for term in wanted[1:]:
        other = memory_terms.alias()
        same = (other.c.collection == collection, other.c.memory == first.c.memory)
        query = query.where(select(other.c.memory).where(*same, other.c.term == term).exists())
    return connection.scalars(query, {"term": wanted[0]}).all()
