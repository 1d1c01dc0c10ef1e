"""Which stored text is private, and where each text that a run has met came from."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import starmap

from sqlalchemy import ColumnElement, Connection, func, select, update

from doggedly.core.evidence import Snapshot, text_digest
from doggedly.core.goal import Goal, is_url
from doggedly.core.spec import OWN_SOURCES
from doggedly.core.tool_urls import is_public_result, tool_origin
from doggedly.store.database import insert_new
from doggedly.store.tables.library_tables import documents, members
from doggedly.store.tables.monitor_tables import checks, watched
from doggedly.store.tables.run_tables import journal, private_texts, runs, snapshots, sources

_MARKED = snapshots.outerjoin(private_texts, private_texts.c.sha256 == snapshots.c.sha256)
# The steps that write no query and no arguments.
_ACTIONS = ("search", "fetch", "call_tool", "analyze")
_PRIVATE_CALL = (journal.c.activity == "call_tool") & (journal.c.backend != "")


def mark_private(connection: Connection, texts: Iterable[str], origin: str) -> None:
    hashes = sorted(set(map(text_digest, texts)))
    insert_new(connection, private_texts, [{"sha256": each, "origin": origin} for each in hashes])


def mark_private_call(connection: Connection, run_id: str, key: str, origin: str) -> None:
    """Notes in the journal that a tool gave private text, as its result or in its error."""
    connection.execute(update(journal).filter_by(run_id=run_id, key=key).values(backend=origin))


def private_origin(connection: Connection, snapshot: Snapshot) -> str | None:
    """The backend or tool that a private text came from. None for a public text."""
    query = select(private_texts.c.origin).filter_by(sha256=snapshot.sha256)
    return origin_at(snapshot.url, connection.scalar(query))


def origin_at(url: str, marked: str | None) -> str | None:
    """Gives a text's origin, or None if public. `marked` is its origin in `private_texts`."""
    if not marked and (tool := tool_origin(url)):
        return None if is_public_result(url) else tool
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
    """Who gave the private texts among the runs' sources and in the corpora.

    A tool counts once something has been decided since it answered. What runs beside a call was
    written without its result, and must not depend on which of the two is quicker.
    """
    indexed = select(documents.c.snapshot_id).join(members)
    met = _read_by(run_ids) | snapshots.c.id.in_(indexed.where(members.c.corpus_id.in_(corpus_ids)))
    texts = select(snapshots.c.url, private_texts.c.origin).select_from(_MARKED).where(met)
    origins = set(filter(None, starmap(origin_at, connection.execute(texts))))
    in_runs = journal.c.run_id.in_(run_ids)
    last = select(journal.c.run_id, func.max(journal.c.number)).group_by(journal.c.run_id)
    rows = connection.execute(last.where(in_runs, journal.c.activity.not_in(_ACTIONS)))
    decided = {run_id: number or 0 for run_id, number in rows}
    query = select(journal.c.run_id, journal.c.number, journal.c.backend)
    calls = connection.execute(query.where(in_runs, _PRIVATE_CALL)).all()
    seen = {tool for run_id, number, tool in calls if number and number < decided.get(run_id, 0)}
    return (origins - {call.backend for call in calls}) | seen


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


def errors_shown(
    connection: Connection, run_ids: Collection[str]
) -> Iterator[tuple[str, list[str]]]:
    """What private tools said when they failed, each with its origin."""
    failed = (journal.c.run_id.in_(run_ids), _PRIVATE_CALL, journal.c.failed)
    for origin, note in connection.execute(
        select(journal.c.backend, journal.c.note).where(*failed)
    ):
        yield origin, [note]


def _read_by(run_ids: Collection[str]) -> ColumnElement[bool]:
    return snapshots.c.id.in_(select(sources.c.snapshot_id).where(sources.c.run_id.in_(run_ids)))
