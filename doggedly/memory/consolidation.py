"""Sets a run's new facts beside the remembered ones. Nothing is deleted: facts only gain links."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from sqlalchemy import Connection, and_, select, update

from doggedly.core.memory.consolidation import Comparer, StoredClaim, Verdict, on_one_matter
from doggedly.memory.semantic import lexical
from doggedly.memory.semantic.facts import Remembered, load_remembered, recallable
from doggedly.store.database import insert_new
from doggedly.store.runs.snapshots import load_snapshot
from doggedly.store.tables.memory_tables import contradictions, memories, memory_runs
from doggedly.store.tables.run_tables import facts, sources

# These bound the time that it adds to a run, however much is remembered.
_MOST_FACTS = 200
_NEIGHBOURS = 8
_MOST_PAGES = 40


class FactPair(NamedTuple):
    new: Remembered
    old: Remembered
    verdict: Verdict


def found_by(connection: Connection, run_id: str) -> Sequence[int]:
    """The remembered facts that the run did not merely recall."""
    source = and_(sources.c.run_id == run_id, sources.c.snapshot_id == memories.c.snapshot_id)
    fact = and_(
        facts.c.run_id == run_id,
        facts.c.source == sources.c.number,
        facts.c.start == memories.c.start,
        facts.c.end == memories.c.end,
    )
    query = select(memories.c.id).join(memory_runs).join(sources, source).join(facts, fact)
    ours = query.where(memory_runs.c.run_id == run_id, ~facts.c.recalled)
    return connection.scalars(ours.order_by(memories.c.id)).all()


def revive(connection: Connection, ids: Sequence[int]) -> None:
    """Makes a text's facts current again, when their page has gone back to that text."""
    for fact in load_remembered(connection, ids, ~recallable(private=True)):
        for heir in load_remembered(connection, [fact.duplicate_of or fact.superseded_by or 0]):
            if heir.url == fact.url and heir.snapshot_id != fact.snapshot_id:
                this = update(memories).where(memories.c.id == fact.id)
                connection.execute(this.values(duplicate_of=None, superseded_by=None))


def compare(connection: Connection, ids: Sequence[int]) -> list[FactPair]:
    """Pairs new facts with old ones, but never private with public: one could betray the other."""
    candidates, pages, own = [], set[str](), set(ids)
    for new in load_remembered(connection, ids[:_MOST_FACTS], recallable(private=True)):
        near = lexical.matching(connection, new.collection, new.claim, _NEIGHBOURS, new.private)
        for old in load_remembered(connection, near, memories.c.private == new.private):
            both = pages | {new.snapshot_id, old.snapshot_id}
            is_earlier = old.id not in own or old.id < new.id
            if is_earlier and len(both) <= _MOST_PAGES and on_one_matter(new.claim, old.claim):
                candidates.append((new, old))
                pages = both
    comparer = Comparer({id: load_snapshot(connection, id) for id in sorted(pages)})
    return [
        FactPair(new, old, verdict)
        for new, old in candidates
        if (verdict := comparer.verdict(_claim(new), _claim(old)))
    ]


def link(connection: Connection, pairs: Iterable[FactPair]) -> None:
    """Merges come first, so that a fact which is said again is not taken to be replaced."""
    for new, old, verdict in sorted(pairs, key=lambda pair: pair.verdict != "duplicates"):
        # Only between current facts, and under a lock, so that links never form a circle.
        both = select(memories.c.id).where(memories.c.id.in_([new.id, old.id]), recallable(True))
        if len(connection.scalars(both.order_by(memories.c.id).with_for_update()).all()) < 2:
            continue
        if verdict == "contradicts":
            ways = ((new.id, old.id), (old.id, new.id))
            insert_new(connection, contradictions, [{"memory": a, "rival": b} for a, b in ways])
        elif verdict != "unsure":
            gone, heir = (new, old) if verdict == "is_superseded" else (old, new)
            column = "duplicate_of" if verdict == "duplicates" else "superseded_by"
            connection.execute(update(memories).filter_by(id=gone.id).values({column: heir.id}))


def _claim(fact: Remembered) -> StoredClaim:
    return StoredClaim(fact.snapshot_id, fact.claim, fact.quote, fact.header, fact.context)
