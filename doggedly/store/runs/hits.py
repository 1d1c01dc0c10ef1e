"""What a run's searches said about each work, for the step that reads it."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import Connection, select, update

from doggedly.core.evidence import Document, Hit, Snapshot
from doggedly.core.papers import described, identities
from doggedly.core.run.steps import SearchStep
from doggedly.core.urls import canonical_url
from doggedly.store.locks import lock_run
from doggedly.store.runs import journal
from doggedly.store.runs.privacy import mark_private
from doggedly.store.runs.snapshots import load_snapshot, save_snapshots
from doggedly.store.tables.run_tables import journal as entries
from doggedly.store.tables.run_tables import snapshots, sources


class StoredHit(Hit):
    """Every prompt loads the journal, so a hit's `text` is kept apart, as a snapshot."""

    identities: tuple[str, ...] = ()
    snapshot_id: str | None = None


def save_hits(
    connection: Connection, step: SearchStep, hits: Sequence[Hit], *, private: bool = False
) -> None:
    stored = []
    for hit in hits:
        fields: dict[str, Any] = dict(hit) | {"text": "", "identities": identities(hit)}
        if hit.text:
            document = described(Document(text=hit.text), hit)
            snapshot = Snapshot(url=hit.url, document=document, fetched_at=datetime.now(UTC))
            save_snapshots(connection, [snapshot])
            fields["snapshot_id"] = snapshot.id
        if private:
            mark_private(connection, filter(None, (hit.text, hit.abstract)), step.backend)
        if hit.retracted:
            _mark_retracted(connection, step.run_id, hit)
        stored.append(StoredHit(**fields))
    journal.save_hits(connection, step, stored)


def hits_for(connection: Connection, run_id: str, url: str) -> list[StoredHit]:
    """The hits at this address, and then those for the same work elsewhere."""
    searches = (entries.c.run_id == run_id, entries.c.activity == "search")
    lists = connection.scalars(select(entries.c.hits).where(*searches).order_by(entries.c.key))
    rows, page = (
        [row for hits in lists for row in hits if row.get("identities")],
        canonical_url(url),
    )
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
