"""A run's steps, sources and facts in the order in which they came."""

from datetime import UTC, datetime
from typing import NamedTuple

from sqlalchemy import Connection, bindparam, func, select

from doggedly.core.progress import Cursor, Event, FactFound, SourceRead, StepDone
from doggedly.store.billing.ledger import ENDED
from doggedly.store.locks import no_such_run
from doggedly.store.tables.run_tables import calls, facts, journal, runs, snapshots, sources

_AT_ONCE = 200
_MARKER = select(
    runs.c.standing,
    select(func.count()).where(journal.c.run_id == runs.c.id).scalar_subquery(),
    select(func.count()).where(calls.c.run_id == runs.c.id, ENDED).scalar_subquery(),
    *(
        select(func.max(table.c.number)).where(table.c.run_id == runs.c.id).scalar_subquery()
        for table in (journal, sources, facts)
    ),
).where(runs.c.id == bindparam("run"))


class ProgressMarker(NamedTuple):
    """Changes whenever a run has something new to show, and is cheaper to read than its status."""

    published: object
    steps_begun: int
    calls_ended: int
    reached: Cursor


def load_marker(connection: Connection, run_id: str) -> ProgressMarker:
    row = connection.execute(_MARKER, {"run": run_id, "now": datetime.now(UTC)}).first()
    if row is None:
        raise no_such_run(run_id)
    published, steps, paid, *reached = row
    return ProgressMarker(published, steps, paid, Cursor(*(number or 0 for number in reached)))


def load_events(connection: Connection, run_id: str, at: Cursor, until: Cursor) -> list[Event]:
    """Loads the next few events. A source comes before its facts."""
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
            if kind == "source":
                data: object = SourceRead(id=f"S{row.number}", **fields)
            elif kind == "fact":
                data = FactFound(id=f"F{row.number}", source_id=f"S{row.source}", **fields)
            else:
                data = StepDone(**fields)
            events.append(Event.model_validate({"id": str(at), "kind": kind, "data": data}))
        if len(events) >= _AT_ONCE:
            break
    return events
