"""Marks the private text that the first release stored under web addresses, as if it were public.

Revision 0002 and the import of a version 1 export both use this, so it names the tables and
backends as they were then.
"""

import hashlib
from collections.abc import Iterable, Iterator

from sqlalchemy import JSON, Boolean, Connection, column, delete, insert, select, table, update

_FILES = "sources"
_PUBLIC_BACKENDS = ("arxiv", "duckduckgo", "openalex", "pubmed", "searxng", "tavily")

_runs = table("runs", column("id"), column("goal", JSON), column("standing", JSON))
_journal = table(
    "journal", column("run_id"), column("activity"), column("backend"), column("hits", JSON)
)
_sources = table("sources", column("run_id"), column("snapshot_id"))
_snapshots = table("snapshots", column("id"), column("url"), column("sha256"))
_private_texts = table("private_texts", column("sha256"), column("origin"))
_memories = table("memories", column("snapshot_id"), column("private", Boolean))
_episodes = table("episodes", column("run_id"), column("private", Boolean))
_known_pages = table("known_pages", column("snapshot_id"))


def mark_private_text(connection: Connection, run_ids: Iterable[str]) -> None:
    """Marks the text of plugins and feed files, so that no run recalls or searches for it."""
    marked = set(connection.scalars(select(_private_texts.c.sha256)))
    private_episodes = update(_episodes).values(private=True)
    for run_id in run_ids:
        origins = dict(_private_texts_of(connection, run_id))
        if new := [{"sha256": each, "origin": origins[each]} for each in origins.keys() - marked]:
            connection.execute(insert(_private_texts), new)
        if origins:
            connection.execute(private_episodes.filter_by(run_id=run_id))
        marked.update(origins)
    texts = select(_snapshots.c.id).where(_snapshots.c.sha256.in_(select(_private_texts.c.sha256)))
    # A run that only recalled such a text may have searched for it, and its queries are lessons.
    readers = select(_sources.c.run_id).where(_sources.c.snapshot_id.in_(texts))
    connection.execute(private_episodes.where(_episodes.c.run_id.in_(readers)))
    facts = update(_memories).where(_memories.c.snapshot_id.in_(texts))
    connection.execute(facts.values(private=True))
    connection.execute(delete(_known_pages).where(_known_pages.c.snapshot_id.in_(texts)))


def _private_texts_of(connection: Connection, run_id: str) -> Iterator[tuple[str, str]]:
    """The digest of each, and the backend that gave it."""
    searches = select(_journal.c.backend, _journal.c.hits).filter_by(
        run_id=run_id, activity="search"
    )
    entries: set[str] = set()
    for backend, hits in connection.execute(
        searches.where(_journal.c.backend.not_in(_PUBLIC_BACKENDS))
    ).all():
        if backend == _FILES:
            entries.update(hit["url"] for hit in hits if _is_url(hit["url"]))
            continue
        given = _snapshots.c.id.in_([hit["snapshot_id"] for hit in hits if hit.get("snapshot_id")])
        digests = connection.scalars(select(_snapshots.c.sha256).where(given)).all()
        abstracts = (hit["abstract"].encode() for hit in hits if hit.get("abstract"))
        for digest in (*digests, *(hashlib.sha256(text).hexdigest() for text in abstracts)):
            yield digest, backend
    if entries and not _named_only_addresses(connection, run_id):
        read = _snapshots.c.id.in_(select(_sources.c.snapshot_id).filter_by(run_id=run_id))
        pages = connection.execute(select(_snapshots.c.url, _snapshots.c.sha256).where(read)).all()
        yield from ((digest, _FILES) for url, digest in pages if url in entries)


def _named_only_addresses(connection: Connection, run_id: str) -> bool:
    """Nothing else tells a feed on the web from one in a file. In doubt, it is private."""
    run = connection.execute(select(_runs).filter_by(id=run_id)).one()
    added_a_path = any("add /" in notice for notice in run.standing.get("notices", ()))
    return bool(run.goal["sources"]) and all(map(_is_url, run.goal["sources"])) and not added_a_path


def _is_url(source: str) -> bool:
    return source.lower().startswith(("http://", "https://"))
