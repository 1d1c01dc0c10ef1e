"""Earlier runs and the pages that they read."""

from collections.abc import Iterable
from datetime import datetime

from sqlalchemy import Connection, delete, insert, select

from doggedly.core.evidence import Snapshot
from doggedly.core.goal import Goal
from doggedly.core.memory.reuse import SIMILAR_GOAL, similarity
from doggedly.core.report import ReportStatus, StopReason
from doggedly.core.run.steps import PromptContext
from doggedly.core.urls import canonical_url
from doggedly.core.value import Value
from doggedly.readers import readers_version
from doggedly.store.database import insert_new
from doggedly.store.tables.memory_tables import episodes, known_pages
from doggedly.store.tables.run_tables import snapshots, validators

_EPISODES_SEARCHED = 2000


class Episode(Value):
    run_id: str
    collection: str
    question: str
    digest: str
    kind: str
    private: bool
    particular: bool
    status: ReportStatus
    stop_reason: StopReason
    queries: tuple[str, ...]
    brief: PromptContext
    searched_at: datetime


def save_episode(connection: Connection, episode: Episode) -> None:
    connection.execute(delete(episodes).filter_by(run_id=episode.run_id))
    row = episode.model_dump(mode="json") | {"searched_at": episode.searched_at}
    connection.execute(insert(episodes), row)


def same_episode(connection: Connection, digests: Iterable[str], since: datetime) -> Episode | None:
    """The latest run of this very goal that ran its course."""
    query = select(episodes).where(
        episodes.c.digest.in_(digests),
        episodes.c.searched_at >= since,
        episodes.c.stop_reason.in_(["criteria_met", "max_sources", "max_tool_calls", "stalled"]),
    )
    row = connection.execute(query.order_by(episodes.c.searched_at.desc())).first()
    return Episode.model_validate(row, from_attributes=True) if row else None


def similar_episodes(
    connection: Connection, collection: str, question: str, *, private: bool
) -> list[Episode]:
    """Finds similar runs, the closest first. One with its own constraints teaches no other."""
    query = select(episodes.c.run_id, episodes.c.question).filter_by(
        collection=collection, particular=False, **({} if private else {"private": False})
    )
    newest = query.order_by(episodes.c.searched_at.desc())
    recent = connection.execute(newest.limit(_EPISODES_SEARCHED))
    scored = sorted(((similarity(question, asked), id) for id, asked in recent), reverse=True)
    ids = [id for score, id in scored[:3] if score >= SIMILAR_GOAL]
    rows = connection.execute(select(episodes).where(episodes.c.run_id.in_(ids)))
    found = (Episode.model_validate(row, from_attributes=True) for row in rows)
    return sorted(found, key=lambda episode: ids.index(episode.run_id))


def has_episodes(connection: Connection, collection: str) -> bool:
    query = select(episodes.c.run_id).filter_by(collection=collection).limit(1)
    return connection.scalar(query) is not None


def note_pages(
    connection: Connection, collection: str, read: Iterable[tuple[Snapshot, datetime]]
) -> None:
    for snapshot, at in read:
        page = {"collection": collection, "url": canonical_url(snapshot.url)}
        older = known_pages.c.checked_at < at
        connection.execute(delete(known_pages).filter_by(**page).where(older))
        insert_new(connection, known_pages, [page | {"snapshot_id": snapshot.id, "checked_at": at}])


def fresh_page(connection: Connection, goal: Goal, url: str, since: datetime) -> str | None:
    """The snapshot of an address, if it was read recently enough.

    Earlier readers may have misread it, so their text counts only if the user set an age.
    """
    page = {"collection": goal.collection, "url": canonical_url(url)}
    query = select(known_pages.c.snapshot_id).filter_by(**page)
    if goal.max_age is None:
        was_fetched = select(validators).where(validators.c.url == snapshots.c.url).exists()
        query = query.join(snapshots).where(
            (snapshots.c.readers == readers_version()) | ~was_fetched
        )
    snapshot_id: str | None = connection.scalar(query.where(known_pages.c.checked_at >= since))
    return snapshot_id
