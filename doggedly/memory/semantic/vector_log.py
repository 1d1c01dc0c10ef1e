"""Vectors in SQL, as a log. An index that knows its position in it can always catch up."""

import uuid
from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from sqlalchemy import Connection, delete, func, insert, literal, select, update

from doggedly.core.errors import DoggedlyError, ErrorKind
from doggedly.memory.semantic.facts import portions
from doggedly.store.database import insert_new
from doggedly.store.tables.columns import UtcDateTime
from doggedly.store.tables.memory_tables import (
    memories,
    memory_runs,
    unembedded,
    vector_log,
    vectors,
)
from doggedly.store.tables.run_tables import runs


class Head(NamedTuple):
    """The log's end. `home` tells databases apart, and each reindexing begins a `generation`."""

    home: str = ""
    generation: int = 0
    model: str = ""
    position: int = 0

    def require_model(self, model: str) -> None:
        if self.model not in ("", model):
            cause = f"Memory was embedded with {self.model}, but the model is now {model}."
            raise DoggedlyError(ErrorKind.USAGE, cause, "Run `doggedly memory reindex`.")


class VectorEntry(NamedTuple):
    """A fact's vector: float32 of length one, or None if the fact is forgotten or has none."""

    position: int
    fact_id: int
    vector: bytes | None
    collection: str
    private: bool


def load_head(connection: Connection) -> Head:
    row = connection.execute(select(*vector_log.c[Head._fields])).first()
    return Head(*row) if row else Head()


def entries_after(
    connection: Connection, head: Head, position: int, limit: int
) -> list[VectorEntry]:
    """Loads the entries after `position`, or none if the log was begun anew since `head`."""
    rows = connection.execute(
        select(vectors, memories.c.collection, memories.c.private)
        .outerjoin(memories, memories.c.id == vectors.c.memory)
        .where(vectors.c.position > position)
        .order_by(vectors.c.position)
        .limit(limit)
    )
    entries = [
        VectorEntry(
            at, fact_id, None if collection is None else vector, collection or "", bool(private)
        )
        for at, fact_id, vector, collection, private in rows
    ]
    return entries if load_head(connection).generation == head.generation else []


def count_vectors(connection: Connection) -> int:
    return connection.scalar(select(func.count()).where(vectors.c.vector.is_not(None))) or 0


def append_vectors(connection: Connection, model: str, new: Mapping[int, bytes | None]) -> None:
    """Logs the vectors that are still wanted: a fact may be gone by now, or the model changed."""
    head = _lock(connection)
    if head.model in ("", model):
        waiting = delete(unembedded).where(unembedded.c.memory.in_(new))
        wanted = sorted(connection.scalars(waiting.returning(unembedded.c.memory)))
        _append(connection, head._replace(model=model), {each: new[each] for each in wanted})


def forget_remembered(connection: Connection, ids: Sequence[int]) -> None:
    head = _lock(connection)
    for some in portions(ids):
        connection.execute(delete(memories).where(memories.c.id.in_(some)))
        logged = delete(vectors).where(vectors.c.memory.in_(some)).returning(vectors.c.memory)
        head = _append(connection, head, dict.fromkeys(connection.scalars(logged).all()))


def begin_anew(connection: Connection, model: str, held: timedelta) -> list[int]:
    """Empties the log and returns every fact's id. Workers skip those while they are `held`."""
    generation = _lock(connection).generation + 1
    connection.execute(update(vector_log).values(generation=generation, model=model, position=0))
    connection.execute(delete(vectors))
    connection.execute(delete(unembedded))
    until = literal(datetime.now(UTC) + held, UtcDateTime)
    # Not those that another transaction has queued in the meantime.
    everything = select(memories.c.id, until).where(memories.c.id.not_in(select(unembedded.c[0])))
    connection.execute(insert(unembedded).from_select(["memory", "not_before"], everything))
    return list(connection.scalars(select(memories.c.id).order_by(memories.c.id)))


def due(connection: Connection, limit: int) -> Sequence[int]:
    query = select(unembedded.c.memory).where(unembedded.c.not_before <= datetime.now(UTC))
    return connection.scalars(query.order_by(unembedded.c.not_before).limit(limit)).all()


def take_due(connection: Connection, limit: int, lease: timedelta) -> dict[str | None, list[int]]:
    """Leases facts to embed, grouped by the latest run that found each."""
    _lock(connection)
    ids = due(connection, limit)
    postpone(connection, ids, lease)
    found_by = select(memory_runs).join(runs).where(memory_runs.c.memory.in_(ids))
    latest = {
        row.memory: row.run_id for row in connection.execute(found_by.order_by(runs.c.started_at))
    }
    by_run: dict[str | None, list[int]] = defaultdict(list)
    for fact_id in ids:
        by_run[latest.get(fact_id)].append(fact_id)
    return by_run


def postpone(connection: Connection, ids: Sequence[int], delay: timedelta) -> None:
    these = unembedded.c.memory.in_(ids)
    connection.execute(update(unembedded).where(these).values(not_before=datetime.now(UTC) + delay))


def _lock(connection: Connection) -> Head:
    insert_new(connection, vector_log, [{"id": 1, **Head(home=uuid.uuid4().hex)._asdict()}])
    return Head(*connection.execute(select(*vector_log.c[Head._fields]).with_for_update()).one())


def _append(connection: Connection, head: Head, new: Mapping[int, bytes | None]) -> Head:
    if new:
        rows = [
            {"position": position, "memory": fact_id, "vector": vector}
            for position, (fact_id, vector) in enumerate(new.items(), head.position + 1)
        ]
        connection.execute(insert(vectors), rows)
        head = head._replace(position=head.position + len(rows))
        connection.execute(update(vector_log).values(model=head.model, position=head.position))
    return head
