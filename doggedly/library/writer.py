"""Cuts documents into passages and stores corpora. Each step can be repeated, or raced."""

import hashlib
import struct
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple, TypeVar
from urllib.parse import urlsplit
from urllib.request import url2pathname

from sqlalchemy import Connection, Table, select
from sqlalchemy.dialects import postgresql, sqlite

from doggedly.core.evidence import Document, Snapshot
from doggedly.core.text.context import Context, contexts_of
from doggedly.core.text.sentences import Span, split_sentences
from doggedly.core.text.terms import terms
from doggedly.readers import readers_version
from doggedly.store.database import Database, insert_new
from doggedly.store.runs.snapshots import load_snapshot, save_snapshots
from doggedly.store.tables.library_tables import (
    corpora,
    documents,
    files,
    members,
    postings,
    sources,
)
from doggedly.store.tables.run_tables import snapshots

# A passage ends with the paragraph that takes it past the first size, or at the second.
_ENOUGH_CHARACTERS, _MOST_CHARACTERS = 700, 1400
_HEADING_WEIGHT = 2

_KEYS_A_QUERY = 500
# Keeps memory flat, and each transaction short enough for running research not to wait.
_POSTINGS_A_TRANSACTION = 40_000

T = TypeVar("T")


class IndexedPassage(NamedTuple):
    start: int
    end: int
    length: int  # in terms


class DocumentTerms(NamedTuple):
    passages: list[IndexedPassage]
    frequencies: Counter[str]
    occurrences: dict[str, list[tuple[int, int]]]  # each term's passages, and its count in them


def _analyze(document: Document) -> DocumentTerms:
    """Counts terms by passage. Each also counts the words of its context and of the title."""
    text, title = document.text, terms(document.title)
    analysis = DocumentTerms([], Counter(title + terms(text)), defaultdict(list))
    spans = split_sentences(text)
    contexts = contexts_of(text, spans)
    groups = [(spans[g[0]].start, spans[g[-1]].end, contexts[g[0]]) for g in _groups(spans)]
    for number, (start, end, context) in enumerate(groups or [(0, len(text), Context())]):
        counts = Counter(terms(text[start:end]))
        for at in context.spans:
            if (above := text[spans[at].start : spans[at].end]) != document.title:
                weight = _HEADING_WEIGHT if at in context.headings[-1:] else 1
                counts.update(list(set(terms(above))) * weight)
        counts.update(set(title))
        analysis.passages.append(IndexedPassage(start, end, counts.total()))
        for term, count in counts.items():
            analysis.occurrences[term].append((number, count))
    return analysis


def _pack(rows: Iterable[tuple[int, ...]]) -> bytes:
    numbers = list(chain.from_iterable(rows))
    return struct.pack(f"<{len(numbers)}I", *numbers)


def unpack(data: bytes, width: int) -> Iterator[tuple[int, ...]]:
    return struct.iter_unpack(f"<{width}I", data)


class FileRecord(NamedTuple):
    url: str
    stamp: str
    snapshot_id: str | None = None
    sketch: bytes = b""
    problem: str = ""


class FileHistory(NamedTuple):
    """`readers` made the file's text. There are none if it was refused."""

    readers: str | None
    changed_at: datetime | None
    first_seen_at: datetime | None

    def is_unchanged_since(self, moment: datetime) -> bool:
        return self.changed_at is not None and self.changed_at < moment

    def was_seen_before(self, moment: datetime) -> bool:
        return self.first_seen_at is None or self.first_seen_at < moment


def digest(lines: Iterable[str]) -> str:
    return hashlib.sha256("\n".join(lines).encode(errors="replace")).hexdigest()[:32]


def paths_digest(paths: Sequence[Path]) -> str:
    return digest(sorted({Path(path).expanduser().resolve().as_uri() for path in paths}))


def known_files(database: Database, urls: Iterable[str]) -> dict[str, FileRecord]:
    query = select(*(files.c[name] for name in FileRecord._fields))
    with database.read() as connection:
        return {
            row.url: FileRecord(*row)
            for batch in _batches(urls)
            for row in connection.execute(query.where(files.c.url.in_(batch)))
        }


def save_read(connection: Connection, new: Iterable[Snapshot]) -> None:
    """Stores snapshots that this process's readers have made."""
    label = {"readers": readers_version()}
    labelled = (snapshot.model_copy(update=label) for snapshot in new)
    save_snapshots(connection, sorted(labelled, key=lambda snapshot: snapshot.id))


def save_files(database: Database, records: Sequence[FileRecord], new: Iterable[Snapshot]) -> None:
    now = datetime.now(UTC)
    rows = [
        record._asdict() | {"changed_at": _changed_at(record.url), "first_seen_at": now}
        for record in sorted(records)
    ]
    with database.write() as connection:
        save_read(connection, new)
        _replace(connection, files, rows, keep="first_seen_at")


def file_history(connection: Connection, url: str) -> FileHistory | None:
    query = select(snapshots.c.readers, files.c.changed_at, files.c.first_seen_at)
    row = connection.execute(
        query.outerjoin_from(files, snapshots).where(files.c.url == url)
    ).first()
    return FileHistory(*row) if row else None


def _changed_at(url: str) -> datetime | None:
    """It is asked after the reading, so an edit in between can only make it later."""
    try:
        status = Path(url2pathname(urlsplit(url).path)).stat()
        return datetime.fromtimestamp(max(status.st_mtime, status.st_ctime), UTC)
    except (OSError, ValueError, OverflowError):
        return None


def save_corpus(
    database: Database, paths: Sequence[Path], snapshot_ids: Iterable[str], skipped: Sequence[str]
) -> str:
    """Stores a corpus, whole or not at all, and returns its id."""
    ids = sorted(snapshot_ids)
    corpus_id = digest([*ids, *skipped])
    with database.read() as connection:
        exists = connection.scalar(select(corpora.c.id).where(corpora.c.id == corpus_id))
    if not exists:
        _index_missing(database, ids)
    with database.write() as connection:
        if not exists:
            _insert_corpus(connection, corpus_id, ids, skipped)
        _replace(
            connection, sources, [{"paths_digest": paths_digest(paths), "corpus_id": corpus_id}]
        )
    return corpus_id


def _groups(spans: list[Span]) -> Iterator[list[int]]:
    group: list[int] = []
    for at, span in enumerate(spans):
        if group:
            size = spans[group[-1]].end - spans[group[0]].start
            is_full = size > _ENOUGH_CHARACTERS and span.block != spans[group[-1]].block
            if span.kind == "heading" or is_full or size > _MOST_CHARACTERS:
                yield group
                group = []
        if span.kind != "heading":
            group.append(at)
    if group:
        yield group


def _index_missing(database: Database, ids: Sequence[str]) -> None:
    pending: dict[str, DocumentTerms] = {}
    size = 0
    with database.read() as connection:
        for batch in _batches(ids):
            column = documents.c.snapshot_id
            indexed = set(connection.scalars(select(column).where(column.in_(batch))))
            for snapshot_id in sorted(set(batch) - indexed):
                pending[snapshot_id] = _analyze(load_snapshot(connection, snapshot_id).document)
                size += len(pending[snapshot_id].frequencies)
                if size > _POSTINGS_A_TRANSACTION:
                    _insert_documents(database, pending)
                    pending, size = {}, 0
    _insert_documents(database, pending)


def _insert_documents(database: Database, analyses: dict[str, DocumentTerms]) -> None:
    with database.write() as connection:
        insert = _insert(connection, documents).on_conflict_do_nothing()
        numbered = insert.returning(documents.c.number)
        rows = []
        for snapshot_id, (passages, frequencies, occurrences) in analyses.items():
            document = {
                "snapshot_id": snapshot_id,
                "length": frequencies.total(),
                "passage_count": len(passages),
                "passages": _pack(passages),
            }
            number = connection.scalar(numbered, document)
            if number is None:  # another process was quicker
                continue
            for term, frequency in frequencies.items():
                found = occurrences.get(term, [])
                rows.append((term, number, frequency, len(found) or 1, _pack(found)))
        if rows:
            names = postings.columns.keys()
            in_key_order = [dict(zip(names, row, strict=True)) for row in sorted(rows)]
            connection.execute(postings.insert(), in_key_order)


def _insert_corpus(
    connection: Connection, corpus_id: str, ids: Sequence[str], skipped: Sequence[str]
) -> None:
    query = select(
        documents.c.number, documents.c.length, documents.c.passage_count, snapshots.c.url
    ).join(snapshots)
    rows = [
        row
        for batch in _batches(ids)
        for row in connection.execute(query.where(documents.c.snapshot_id.in_(batch)))
    ]
    corpus = {
        "id": corpus_id,
        "documents": len(rows),
        "skipped": list(skipped),
        "passage_count": sum(row.passage_count for row in rows),
        "mean_length": max(sum(row.length for row in rows) / len(rows), 1),
    }
    insert_new(connection, corpora, [corpus])
    insert_new(
        connection,
        members,
        [
            {"corpus_id": corpus_id, "document": row.number, "url": row.url, "length": row.length}
            for row in rows
        ],
    )


def _insert(connection: Connection, table: Table) -> sqlite.Insert | postgresql.Insert:
    return sqlite.insert(table) if connection.dialect.name == "sqlite" else postgresql.insert(table)


def _replace(
    connection: Connection, table: Table, rows: Sequence[dict[str, object]], keep: str = ""
) -> None:
    insert = _insert(connection, table)
    names = (c.name for c in table.columns if not c.primary_key and c.name != keep)
    values = {name: insert.excluded[name] for name in names}
    upsert = insert.on_conflict_do_update(index_elements=list(table.primary_key), set_=values)
    connection.execute(upsert, rows)


def _batches(keys: Iterable[T]) -> Iterable[list[T]]:
    remaining = iter(keys)
    return iter(lambda: list(islice(remaining, _KEYS_A_QUERY)), [])
