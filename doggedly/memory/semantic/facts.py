"""Remembered facts as SQL holds them."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime

from sqlalchemy import ColumnElement, Connection, and_, func, select, true, update

from doggedly.core.text.terms import terms
from doggedly.core.value import Value
from doggedly.store.database import insert_new
from doggedly.store.tables.memory_tables import memories, memory_runs, memory_terms, unembedded
from doggedly.store.tables.run_tables import snapshots

# Both databases limit the parameters of one statement.
_MOST_PARAMETERS = 5000

QuotePosition = tuple[str, int, int]


class NewFact(Value):
    """A fact to remember, whose snapshot is stored. A `private` one is from the user's files."""

    snapshot_id: str
    start: int
    end: int
    claim: str
    quote: str
    header: str = ""
    context: str = ""
    confidence: float
    url: str
    private: bool
    checked_at: datetime


class Remembered(NewFact):
    """A stored fact. `score` orders the results of one search, and means nothing outside it."""

    id: int
    collection: str
    duplicate_of: int | None = None
    superseded_by: int | None = None
    title: str = ""
    published: str | None = None
    score: float = 0


def add_remembered(
    connection: Connection, collection: str, run_id: str | None, new: Sequence[NewFact]
) -> list[int]:
    """Stores facts and returns their ids. A known one gains the run and a later `checked_at`."""
    # In one order, so that two writers of the same facts cannot deadlock.
    given = dict(sorted({_position(one): one for one in reversed(new)}.items()))
    known = _ids_at(connection, collection, given)
    fresh = {position: one for position, one in given.items() if position not in known}
    fields = set(NewFact.model_fields)
    rows = [{"collection": collection, **one.model_dump(include=fields)} for one in fresh.values()]
    insert_new(connection, memories, rows)
    ids = _ids_at(connection, collection, given)
    for position in sorted(known):
        checked_at = given[position].checked_at
        older = (memories.c.id == ids[position], memories.c.checked_at < checked_at)
        connection.execute(update(memories).where(*older).values(checked_at=checked_at))
    _make_searchable(connection, [ids[position] for position in fresh])
    if run_id is not None:
        insert_new(connection, memory_runs, [{"memory": ids[p], "run_id": run_id} for p in given])
    return [ids[_position(one)] for one in new]


def load_remembered(
    connection: Connection, ids: Iterable[int], *conditions: ColumnElement[bool]
) -> list[Remembered]:
    """Loads facts in the order of `ids`, without those that are gone or fail the conditions."""
    wanted = list(ids)
    query = select(memories, snapshots.c.title, snapshots.c.published).join(snapshots)
    found = {
        row.id: Remembered.model_validate(row, from_attributes=True)
        for some in portions(wanted)
        for row in connection.execute(query.where(memories.c.id.in_(some), *conditions))
    }
    return [found[number] for number in wanted if number in found]


def recallable(private: bool) -> ColumnElement[bool]:
    # As one expression, or SQLite would walk the index of a column that is nearly always null.
    current = func.coalesce(memories.c.duplicate_of, memories.c.superseded_by).is_(None)
    return and_(current, true() if private else ~memories.c.private)


def searchable_text(fact: Remembered) -> str:
    parts = (fact.claim, fact.quote, fact.context or fact.header, fact.title)
    return "\n".join(dict.fromkeys(filter(None, parts)))


def portions(ids: Sequence[int]) -> Iterator[Sequence[int]]:
    return (ids[at : at + _MOST_PARAMETERS] for at in range(0, len(ids), _MOST_PARAMETERS))


def _position(fact: NewFact) -> QuotePosition:
    return fact.snapshot_id, fact.start, fact.end


def _ids_at(
    connection: Connection, collection: str, positions: Iterable[QuotePosition]
) -> dict[QuotePosition, int]:
    wanted = set(positions)
    query = select(memories.c.start, memories.c.end, memories.c.id)
    return {
        (snapshot_id, start, end): number
        for snapshot_id in {position[0] for position in wanted}
        for start, end, number in connection.execute(
            query.where(memories.c.collection == collection, memories.c.snapshot_id == snapshot_id)
        )
        if (snapshot_id, start, end) in wanted
    }


def _make_searchable(connection: Connection, ids: Sequence[int]) -> None:
    postings = [
        {"collection": fact.collection, "term": term, "memory": fact.id}
        for fact in load_remembered(connection, ids)
        for term in sorted(set(terms(searchable_text(fact))))
    ]
    insert_new(connection, memory_terms, postings)
    now = datetime.now(UTC)
    insert_new(connection, unembedded, [{"memory": number, "not_before": now} for number in ids])
