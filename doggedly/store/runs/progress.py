"""A run's steps, sources and facts in the order in which they came."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import Connection, bindparam, func, select

from doggedly.core.progress import Cursor, Event, FactFound, SourceRead, StepDone
from doggedly.store.tables.run_tables import facts, journal, runs, snapshots, sources

_AT_ONCE = 200
_PULSES = select(
    runs.c.id,
    runs.c.published_at,
    runs.c.standing["state"].as_string(),
    select(func.count()).where(journal.c.run_id == runs.c.id).scalar_subquery(),
    *(
        select(func.max(table.c.number)).where(table.c.run_id == runs.c.id).scalar_subquery()
        for table in (journal, sources, facts)
    ),
).where(runs.c.id.in_(bindparam("ids")))


class Pulse(NamedTuple):
    """Differs whenever there is something new to tell of a run."""

    published_at: datetime | None
    state: str
    steps_begun: int
    reached: Cursor


def load_pulses(connection: Connection, ids: Sequence[str]) -> dict[str, Pulse]:
    rows = connection.execute(_PULSES, {"ids": ids}).all()
    return {
        id: Pulse(published_at, state, begun, Cursor(*(number or 0 for number in reached)))
        for id, published_at, state, begun, *reached in rows
    }


def load_events(connection: Connection, run_id: str, at: Cursor, until: Cursor) -> list[Event]:
    """The next few. A source comes before its facts."""
    events = []
    about = (snapshots.c.url, snapshots.c.title, snapshots.c.published, snapshots.c.fetched_at)
    for kind, table, query in (
        ("source", sources, select(sources.c.number, *about).join(snapshots)),
        ("fact", facts, select(facts)),
        ("step", journal, select(*(column for column in journal.c if column.name != "hits"))),
    ):
        first, last = getattr(at, kind) + 1, getattr(until, kind)
        if first > last:
            continue
        query = query.where(table.c.run_id == run_id, table.c.number.between(first, last))
        for row in connection.execute(query.order_by(table.c.number).limit(_AT_ONCE)):
            at, fields = at._replace(**{kind: row.number}), dict(row._mapping)
            data = (
                SourceRead(id=f"S{row.number}", **fields)
                if kind == "source"
                else FactFound(id=f"F{row.number}", source_id=f"S{row.source}", **fields)
                if kind == "fact"
                else StepDone(**fields)
            )
            events.append(Event.model_validate({"id": str(at), "kind": kind, "data": data}))
        if len(events) >= _AT_ONCE:
            break
    return events
