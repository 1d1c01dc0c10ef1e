"""Which stored text is private, and where each text that a run has met came from."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import starmap

from sqlalchemy import ColumnElement, Connection, select

from doggedly.core.evidence import Snapshot, text_digest
from doggedly.core.goal import Goal, is_url
from doggedly.core.spec import OWN_SOURCES
from doggedly.store.database import insert_new
from doggedly.store.tables.library_tables import documents, members
from doggedly.store.tables.monitor_tables import checks, watched
from doggedly.store.tables.run_tables import journal, private_texts, runs, snapshots, sources

_MARKED = snapshots.outerjoin(private_texts, private_texts.c.sha256 == snapshots.c.sha256)


def mark_private(connection: Connection, texts: Iterable[str], origin: str) -> None:
    hashes = sorted(set(map(text_digest, texts)))
    insert_new(connection, private_texts, [{"sha256": each, "origin": origin} for each in hashes])


def private_origin(connection: Connection, snapshot: Snapshot) -> str | None:
    """The backend that a private text came from. None for a public text."""
    query = select(private_texts.c.origin).filter_by(sha256=snapshot.sha256)
    return origin_at(snapshot.url, connection.scalar(query))


def origin_at(url: str, marked: str | None) -> str | None:
    """Gives a text's origin, or None if public. `marked` is its origin in `private_texts`."""
    is_own_file = url.startswith("file:")
    return OWN_SOURCES if is_own_file else marked or (None if is_url(url) else OWN_SOURCES)


def goals_followed(connection: Connection, run_id: str) -> dict[str, Goal]:
    """The run's goal and those of the runs that it follows, whose answers it is told."""
    goals: dict[str, Goal] = {}
    id: str | None = run_id
    while id and id not in goals:
        if not (stored := connection.scalar(select(runs.c.goal).filter_by(id=id))):
            break  # pruned
        goals[id] = Goal.model_validate(stored)
        id = goals[id].follows
    return goals


def origins_met(
    connection: Connection, run_ids: Collection[str], corpus_ids: Sequence[str]
) -> set[str]:
    """The backends that gave the private texts among the runs' sources and in the corpora."""
    indexed = select(documents.c.snapshot_id).join(members)
    met = _read_by(run_ids) | snapshots.c.id.in_(indexed.where(members.c.corpus_id.in_(corpus_ids)))
    texts = select(snapshots.c.url, private_texts.c.origin).select_from(_MARKED).where(met)
    return set(filter(None, starmap(origin_at, connection.execute(texts))))


def texts_read(
    connection: Connection, run_ids: Collection[str]
) -> Iterator[tuple[str | None, list[str]]]:
    """Yields each text with its origin, or None if public. A check has its monitor's too."""
    baseline = select(watched.c.snapshot_id).join(checks, checks.c.monitor == watched.c.monitor)
    met = _read_by(run_ids) | snapshots.c.id.in_(baseline.where(checks.c.run_id.in_(run_ids)))
    query = select(snapshots.c.url, private_texts.c.origin, snapshots.c.title, snapshots.c.text)
    for url, marked, title, text in connection.execute(query.select_from(_MARKED).where(met)):
        yield origin_at(url, marked), [title, text]


def hits_shown(connection: Connection, run_ids: Collection[str]) -> Iterator[tuple[str, list[str]]]:
    """The titles and snippets of each search, with its backend."""
    searches = select(journal.c.backend, journal.c.hits).where(journal.c.run_id.in_(run_ids))
    for backend, hits in connection.execute(searches.where(journal.c.activity == "search")):
        yield backend, [hit[part] for hit in hits for part in ("title", "snippet")]


def _read_by(run_ids: Collection[str]) -> ColumnElement[bool]:
    return snapshots.c.id.in_(select(sources.c.snapshot_id).where(sources.c.run_id.in_(run_ids)))
