"""What each run did, step by step, and what its searches said about each work."""

import hashlib
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import Connection, bindparam, delete, func, select, update

from doggedly.core.evidence import Document, Hit, Snapshot
from doggedly.core.papers import described, identities
from doggedly.core.privacy import SentQuery
from doggedly.core.run.steps import AnalyzeStep, SearchStep, Step
from doggedly.core.run.working_memory import JournalEntry
from doggedly.core.urls import canonical_url
from doggedly.store.database import insert_new
from doggedly.store.locks import lock_run
from doggedly.store.runs.privacy import mark_private
from doggedly.store.runs.snapshots import load_snapshot, save_snapshots
from doggedly.store.tables.run_tables import journal, sent_queries, snapshots, sources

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
    """Numbers a step that has ended. A `reused` fetch made no request, and counts as none."""
    lock_run(connection, step.run_id)
    number = (connection.scalar(_LAST_NUMBER, {"run": step.run_id}) or 0) + 1
    _set(connection, step, number=number, note=note, failed=failed, reused=reused)


def drop_entry(connection: Connection, step: Step) -> None:
    """Drops a step's entry. One that has ended stays, so that its number is not used again."""
    this_entry = delete(journal).filter_by(run_id=step.run_id, key=entry_key(step), number=None)
    connection.execute(this_entry)


def save_sent(connection: Connection, step: SearchStep, query: SentQuery) -> SentQuery:
    """Returns the one that was stored first."""
    row = {"run_id": step.run_id, "key": entry_key(step), **query._asdict()}
    insert_new(connection, sent_queries, [row])
    return load_sent(connection, step.run_id)[entry_key(step)]


def load_sent(connection: Connection, run_id: str) -> Mapping[str, SentQuery]:
    """Loads the queries as they were sent, by the key of the search in the journal."""
    rows = connection.execute(select(sent_queries).filter_by(run_id=run_id))
    return {row.key: SentQuery(row.text, tuple(row.withheld)) for row in rows}


def load_actions(connection: Connection, step: Step) -> tuple[JournalEntry, ...]:
    """Searches, fetches and tools' calls, in an order that does not depend on which ended first.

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
            journal.c.activity.in_(["search", "fetch", "call_tool"]),
            journal.c.note.is_not(None),
        )
        .order_by(journal.c.iteration, journal.c.activity.desc(), journal.c.key)
    )
    return tuple(JournalEntry.model_validate(row, from_attributes=True) for row in rows)


def entry_key(step: Step) -> str:
    """Gives a key that is the same for every attempt at a step, by model or by the rules."""
    backend = step.backend if isinstance(step, SearchStep) else ""
    identity = f"{step.researcher}\n{step.iteration}\n{step.activity}\n{backend}\n{step.target}"
    if isinstance(step, AnalyzeStep) and step.window:
        identity += f"\n{step.window.stretches}\n{step.question}"
    return hashlib.sha256(identity.encode()).hexdigest()[:32]


class StoredHit(Hit):
    """Every prompt loads the journal, so a hit's `text` is kept apart, as a snapshot."""

    identities: tuple[str, ...] = ()
    snapshot_id: str | None = None


def save_hits(
    connection: Connection, step: Step, hits: Sequence[Hit], *, private: bool = False
) -> None:
    """Stores a search's hits, or the record that a fetch looked up."""
    stored = []
    for hit in hits:
        fields: dict[str, Any] = dict(hit) | {"text": "", "identities": identities(hit)}
        if hit.text:
            document = described(Document(text=hit.text), hit)
            snapshot = Snapshot(url=hit.url, document=document, fetched_at=datetime.now(UTC))
            save_snapshots(connection, [snapshot])
            fields["snapshot_id"] = snapshot.id
        if private and isinstance(step, SearchStep):
            mark_private(connection, filter(None, (hit.text, hit.abstract)), step.backend)
        if hit.retracted:
            _mark_retracted(connection, step.run_id, hit)
        stored.append(StoredHit(**fields).model_dump(mode="json"))
    _set(connection, step, hits=stored)


def hits_for(connection: Connection, run_id: str, url: str) -> list[StoredHit]:
    """The hits at this address, and then those for the same work elsewhere."""
    searches = (journal.c.run_id == run_id, journal.c.activity.in_(["search", "fetch"]))
    lists = connection.scalars(select(journal.c.hits).where(*searches).order_by(journal.c.key))
    rows = [row for hits in lists for row in hits if row.get("identities")]
    page = canonical_url(url)
    here = [row for row in rows if row["identities"][0] == page]
    names = {page, *(name for row in here for name in row["identities"])}
    elsewhere = [row for row in rows if names & set(row["identities"]) and row not in here]
    return [StoredHit.model_validate(row) for row in here + elsewhere]


def source_with_doi(connection: Connection, run_id: str, doi: str | None) -> int | None:
    query = select(sources.c.number).join(snapshots).where(sources.c.run_id == run_id)
    return connection.scalar(query.where(snapshots.c.doi == doi)) if doi else None


def _mark_retracted(connection: Connection, run_id: str, hit: Hit) -> None:
    """One backend may know of a retraction after another's hit was read. The text stays as it
    is, and so do the facts cut from it."""
    lock_run(connection, run_id)
    in_run, names = sources.c.run_id == run_id, set(identities(hit))
    query = select(snapshots.c.id, snapshots.c.url, snapshots.c.doi, snapshots.c.retracted)
    read = connection.execute(query.join(sources).where(in_run)).all()
    for row in read:
        if not row.retracted and names & set(identities(Hit(url=row.url, doi=row.doi))):
            old = load_snapshot(connection, row.id)
            new = old.model_copy(update={"document": described(old.document, hit)})
            if all(other.id != new.id for other in read):
                save_snapshots(connection, [new])
                this_one = (in_run, sources.c.snapshot_id == old.id)
                connection.execute(update(sources).where(*this_one).values(snapshot_id=new.id))


def _set(connection: Connection, step: Step, **values: object) -> None:
    connection.execute(_UPDATE, {"run": step.run_id, "entry": entry_key(step), **values})
