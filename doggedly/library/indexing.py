"""Indexes what the user gives as sources: files, folders and feeds."""

from collections.abc import Callable, Sequence
from pathlib import Path

from sqlalchemy import select

from doggedly.core.errors import DoggedlyError, ErrorKind
from doggedly.core.evidence import Snapshot
from doggedly.core.spec import OWN_SOURCES
from doggedly.library.feeds import HEAD_BYTES, LARGEST_FEED, is_feed, parse_feed
from doggedly.library.folders import index_sources
from doggedly.library.search import Corpus, Library
from doggedly.library.writer import save_corpus, save_read
from doggedly.store.database import Database
from doggedly.store.runs.privacy import mark_private
from doggedly.store.tables.library_tables import documents, members


def index_feed(database: Database, data: bytes, url: str) -> Corpus:
    ids = _save(database, parse_feed(data, url))
    return Library(database).corpus(save_corpus(database, [], ids, []))


def index_paths(
    database: Database,
    paths: Sequence[Path],
    on_progress: Callable[[int, int], None] | None = None,
) -> Corpus:
    """One corpus of the files, the folders and the entries of the feed files. Blocks."""
    feeds = [path for path in paths if _is_feed_file(path)]
    if not feeds:
        return index_sources(database, paths, on_progress)
    ids = {id for path in feeds for id in _save(database, _entries_in(path), private=True)}
    skipped: Sequence[str] = ()
    if others := [path for path in paths if path not in feeds]:
        rest = index_sources(database, others, on_progress)
        query = select(documents.c.snapshot_id).join(members).where(members.c.corpus_id == rest.id)
        with database.read() as connection:
            ids.update(connection.scalars(query))
        skipped = rest.skipped
    return Library(database).corpus(save_corpus(database, paths, ids, skipped))


def _is_feed_file(path: Path) -> bool:
    try:
        return path.is_file() and is_feed(_head(path, HEAD_BYTES))
    except (OSError, ValueError):
        return False  # indexing it as a file says what is wrong


def _entries_in(path: Path) -> list[Snapshot]:
    try:
        return parse_feed(_head(path, LARGEST_FEED + 1), path.resolve().as_uri())
    except DoggedlyError as error:
        raise DoggedlyError(ErrorKind.USAGE, f"Cannot read {path}: {error.cause}") from None


def _head(path: Path, size: int) -> bytes:
    with path.open("rb") as file:
        return file.read(size)


def _save(database: Database, entries: Sequence[Snapshot], *, private: bool = False) -> set[str]:
    with database.write() as connection:
        save_read(connection, entries)
        if private:
            mark_private(connection, (entry.document.text for entry in entries), OWN_SOURCES)
    return {entry.id for entry in entries}
