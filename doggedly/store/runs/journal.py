"""What each run did, step by step."""

import hashlib
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime

from sqlalchemy import Connection, bindparam, delete, func, select, update

from doggedly.core.evidence import Hit
from doggedly.core.privacy import SentQuery
from doggedly.core.run.steps import SearchStep, Step
from doggedly.core.run.working_memory import JournalEntry
from doggedly.store.database import insert_new
from doggedly.store.locks import lock_run
from doggedly.store.tables.run_tables import journal, sent_queries

_IN_RUN = journal.c.run_id == bindparam("run")
_LAST_NUMBER = select(func.max(journal.c.number)).where(_IN_RUN)
_UPDATE = update(journal).where(_IN_RUN, journal.c.key == bindparam("entry"))


def open_entry(connection: Connection, step: Step) -> None:
    row = {
        "run_id": step.run_id,
        "key": entry_key(step),
        "researcher": step.researcher,
        "iteration": step.iteration,
        "activity": step.activity,
        "backend": step.backend if isinstance(step, SearchStep) else "",
        "target": step.target,
        "started_at": datetime.now(UTC),
    }
    insert_new(connection, journal, [row])


def close_entry(
    connection: Connection, step: Step, note: str, *, failed: bool = False, reused: bool = False
) -> None:
    """A `reused` fetch made no request, and does not count as one."""
    lock_run(connection, step.run_id)
    number = (connection.scalar(_LAST_NUMBER, {"run": step.run_id}) or 0) + 1
    _set(connection, step, number=number, note=note, failed=failed, reused=reused)


def drop_entry(connection: Connection, step: Step) -> None:
    """One that has ended stays, so that its number is not given out again."""
    this_entry = delete(journal).filter_by(run_id=step.run_id, key=entry_key(step), number=None)
    connection.execute(this_entry)


def save_hits(connection: Connection, step: Step, hits: Sequence[Hit]) -> None:
    _set(connection, step, hits=[hit.model_dump(mode="json") for hit in hits])


def save_sent(connection: Connection, step: SearchStep, query: SentQuery) -> SentQuery:
    """Returns the one that was stored first."""
    row = {"run_id": step.run_id, "key": entry_key(step), **query._asdict()}
    insert_new(connection, sent_queries, [row])
    return load_sent(connection, step.run_id)[entry_key(step)]


def load_sent(connection: Connection, run_id: str) -> Mapping[str, SentQuery]:
    """By the key of the search in the journal."""
    rows = connection.execute(select(sent_queries).filter_by(run_id=run_id))
    return {row.key: SentQuery(row.text, tuple(row.withheld)) for row in rows}


def load_actions(connection: Connection, step: Step) -> tuple[JournalEntry, ...]:
    """Searches and fetches, in an order that does not depend on which finished first.

    A researcher sees its own. The lead sees those of all its researchers, which have ended.
    """
    own = (journal.c.researcher == step.researcher) & (journal.c.iteration <= step.iteration)
    sent = (sent_queries.c.run_id == journal.c.run_id) & (sent_queries.c.key == journal.c.key)
    rows = connection.execute(
        select(journal, sent_queries.c.withheld)
        .outerjoin(sent_queries, sent)
        .where(
            journal.c.run_id == step.run_id,
            own if step.researcher else own | (journal.c.researcher != ""),
            journal.c.activity.in_(["search", "fetch"]),
            journal.c.note.is_not(None),
        )
        .order_by(journal.c.iteration, journal.c.activity.desc(), journal.c.key)
    )
    return tuple(JournalEntry.model_validate(row, from_attributes=True) for row in rows)


def entry_key(step: Step) -> str:
    """The same for every attempt at a step, with the model or with the rules."""
    backend = step.backend if isinstance(step, SearchStep) else ""
    identity = f"{step.researcher}\n{step.iteration}\n{step.activity}\n{backend}\n{step.target}"
    return hashlib.sha256(identity.encode()).hexdigest()[:32]


def _set(connection: Connection, step: Step, **values: object) -> None:
    connection.execute(_UPDATE, {"run": step.run_id, "entry": entry_key(step), **values})
