"""Writes a home to one file, and reads it into another.

The file is gzipped JSON lines: a header, each collection's rows, and an end.
"""

import gzip
import json
import os
import tempfile
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import datetime
from itertools import groupby, islice
from pathlib import Path
from typing import Any

from sqlalchemy import ColumnElement, Connection, Table, func, select, union, update
from sqlalchemy.exc import StatementError

from doggedly.core.errors import DoggedlyError, ErrorKind
from doggedly.core.value import Value
from doggedly.memory.forget import within
from doggedly.memory.semantic.facts import NewFact, add_remembered
from doggedly.store.database import OUTAGES, insert_new
from doggedly.store.migrations.private_text import mark_private_text
from doggedly.store.tables import memory_tables, run_tables
from doggedly.store.tables.columns import UtcDateTime
from doggedly.store.tables.memory_tables import known_pages, memories, memory_runs
from doggedly.store.tables.run_tables import private_texts, reports, runs, snapshots, sources

FORMAT = "doggedly-memory"
# A change to the tables below needs a new version. Version 2 added bans and private texts.
VERSION = 4
# The version from which a table has these columns, and their values in an older file.
_ADDED_COLUMNS: dict[Table, tuple[int, dict[str, object]]] = {
    snapshots: (3, {"ocr_pages": [], "unread_pages": [], "names": [], "links": [], "readers": ""}),
    memories: (3, {"context": ""}),
    run_tables.facts: (4, {"background": False}),
}

_OF_RUNS = (
    *(run_tables.journal, sources, run_tables.facts, run_tables.drafts, reports, run_tables.calls),
    *(memory_tables.episodes, memory_tables.experience, run_tables.withheld),
)
_OF_FACTS = (memory_tables.mentions, memory_tables.relations, memory_tables.contradictions)
_RULED_OUT = (memory_tables.barred, memory_tables.banned_sources)
_OF_COLLECTIONS = (known_pages, *_RULED_OUT, memories)
# Each comes after those that it refers to.
TABLES = (snapshots, private_texts, runs, *_OF_RUNS, *_OF_COLLECTIONS, memory_runs, *_OF_FACTS)

_ROWS_EXPORTED_AT_ONCE = 50
Row = dict[str, Any]

_ROWS_IMPORTED_AT_ONCE = 100
_LONGEST_HEADER = 200
_DAMAGE = (gzip.BadGzipFile, EOFError, zlib.error, ValueError, LookupError, TypeError)


class Moved(Value):
    """What an export holds, or what an import added."""

    facts: int
    runs: int
    reports: int
    snapshots: int

    @classmethod
    def of(cls, rows: Counter[str]) -> "Moved":
        others = {name: rows[name] for name in ("runs", "reports", "snapshots")}
        return cls(facts=rows[memories.name], **others)


def collections_in(connection: Connection) -> list[str]:
    named = [select(table.c.collection) for table in (memories, *_RULED_OUT)]
    return sorted(connection.scalars(union(select(runs.c.goal["collection"].as_string()), *named)))


def export_home(connection: Connection, path: Path, collection: str | None) -> Moved:
    """Writes the file, which appears whole or not at all, and only its owner can read."""
    # One view of the database throughout, though runs go on writing.
    if connection.dialect.name == "sqlite":
        connection.exec_driver_sql("BEGIN")
    else:
        connection.exec_driver_sql("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
    counts = Counter[str]()
    try:
        with tempfile.TemporaryDirectory(dir=path.parent) as folder:
            draft = Path(folder, "memory")
            draft.touch(mode=0o600)
            with gzip.open(draft, "wt", compresslevel=3, encoding="ascii") as file:
                for line in _lines(connection, collection, counts):
                    print(json.dumps(line, default=datetime.isoformat), file=file)
            with draft.open("rb+") as written:
                os.fsync(written)
            draft.replace(path)
    except OSError as error:
        cause = f"Cannot write {path}: {error.strerror}."
        raise DoggedlyError(ErrorKind.USAGE, cause, "Choose another file.") from None
    return Moved.of(counts)


def _lines(connection: Connection, only: str | None, counts: Counter[str]) -> Iterator[object]:
    yield {"format": FORMAT, "version": VERSION}
    for collection in collections_in(connection) if only is None else [only]:
        yield {"collection": collection}
        conditions = _conditions(collection)
        for table in TABLES:
            query = select(table).where(conditions[table]).order_by(*table.primary_key)
            for row in connection.execute(
                query.execution_options(yield_per=_ROWS_EXPORTED_AT_ONCE)
            ):
                counts[table.name] += 1
                yield {"table": table.name, "row": row._asdict()}
    yield {"end": counts.total()}


def _conditions(collection: str) -> dict[Table, ColumnElement[bool]]:
    # An open run lives in Temporal too, and could not go on elsewhere.
    ended = runs.c.standing["state"].as_string().not_in(["running", "paused"])
    run_ids = select(runs.c.id).where(within(runs, collection), ended).correlate(None)
    fact_ids = select(memories.c.id).filter_by(collection=collection)
    pages = union(
        select(sources.c.snapshot_id).where(sources.c.run_id.in_(run_ids)),
        select(memories.c.snapshot_id).filter_by(collection=collection),
        select(known_pages.c.snapshot_id).filter_by(collection=collection),
    )
    return {
        snapshots: snapshots.c.id.in_(pages),
        private_texts: private_texts.c.sha256.in_(
            select(snapshots.c.sha256).where(snapshots.c.id.in_(pages))
        ),
        runs: runs.c.id.in_(run_ids),
        **{table: table.c.run_id.in_(run_ids) for table in (*_OF_RUNS, memory_runs)},
        **{table: within(table, collection) for table in _OF_COLLECTIONS},
        **{table: table.c.memory.in_(fact_ids) for table in _OF_FACTS},
    }


def import_home(connection: Connection, path: Path, collection: str | None) -> Moved:
    """Adds what the home lacks, in the caller's transaction, so that a bad file leaves nothing."""
    before = _sizes(connection)
    try:
        with gzip.open(path) as file:
            version = _read_version(file, path)
            importer = _Importer(connection)
            for table, lines in groupby(_rows(file, version, collection), lambda line: line[0]):
                rows = (row for _, row in lines)
                while some := list(islice(rows, _ROWS_IMPORTED_AT_ONCE)):
                    importer.add(table, some)
            importer.link_facts()
            if version == 1:
                mark_private_text(connection, importer.run_ids)
    except OUTAGES:
        raise
    except (*_DAMAGE, StatementError) as error:
        reason = str(getattr(error, "orig", error)).partition("\n")[0][:120].rstrip(".")
        raise _refusal(f"{path} is damaged: {reason}.", "Export it again.") from None
    except OSError as error:
        raise _refusal(f"Cannot read {path}: {error.strerror}.", "Check the path.") from None
    return Moved.of(_sizes(connection) - before)


class _Importer:
    """Facts get new ids, since the home may have facts of its own."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._last_known = connection.scalar(select(func.max(memories.c.id))) or 0
        self.run_ids: list[str] = []
        self._ids: dict[int, int] = {}
        self._links: list[tuple[int, str, int]] = []

    def add(self, table: Table, rows: list[Row]) -> None:
        if table is memories:
            for collection, same in groupby(rows, lambda row: row["collection"]):
                self._add_facts(collection, list(same))
            return
        if table is runs:
            self._require_same_runs(rows)
            self.run_ids += [row["id"] for row in rows]
        for row in rows:
            row.update({key: self._ids[row[key]] for key in ("memory", "rival") if key in row})
        insert_new(self._connection, table, rows)

    def link_facts(self) -> None:
        for id, column, heir in self._links:
            this = update(memories).filter_by(id=id)
            self._connection.execute(this.values({column: self._ids[heir]}))

    def _add_facts(self, collection: str, rows: list[Row]) -> None:
        new = [NewFact.model_validate(row) for row in rows]
        ids = add_remembered(self._connection, collection, None, new)
        for row, id in zip(rows, ids, strict=True):
            self._ids[row["id"]] = id
            if id > self._last_known:
                links = ("duplicate_of", "superseded_by")
                self._links += [(id, column, row[column]) for column in links if row[column]]

    def _require_same_runs(self, rows: list[Row]) -> None:
        started = {row["id"]: row["started_at"] for row in rows}
        known = select(runs.c.id, runs.c.started_at).where(runs.c.id.in_(started))
        for id, at in self._connection.execute(known).all():
            if at != started[id]:
                cause = f"Another run here has the id {id!r}."
                raise _refusal(cause, "Import into a home that has no such run.")


def _read_version(file: gzip.GzipFile, path: Path) -> int:
    try:
        header = json.loads(file.readline(_LONGEST_HEADER))
        version = header["version"] if header["format"] == FORMAT else None
    except _DAMAGE:
        version = None
    if version is None:
        cause = f"{path} is not an export of Doggedly's memory."
        raise _refusal(cause, "Make one with `doggedly memory export`.")
    if version not in range(1, VERSION + 1):
        cause = (
            f"{path} has version {version} of the format, and this Doggedly reads 1 to {VERSION}."
        )
        raise _refusal(cause, "Upgrade this Doggedly.")
    return int(version)


def _rows(file: Iterable[bytes], version: int, only: str | None) -> Iterator[tuple[Table, Row]]:
    """Reads to the very end, where gzip checks its checksum."""
    tables = {table.name: table for table in TABLES}
    count, promised, collection, seen = 0, None, None, {None}
    for line in map(json.loads, file):
        if "end" in line:
            promised = line["end"]
        elif "collection" in line:
            seen.add(collection := line["collection"])
        else:
            count += 1
            if only in (None, collection):
                table = tables[line["table"]]
                since, added = _ADDED_COLUMNS.get(table, (0, {}))
                lacking = added if version < since else {}
                yield table, _decoded(table, lacking | line["row"])
    if count != promised:
        raise ValueError("rows are missing")
    if only not in seen:
        raise _refusal(f"The file has no collection {only!r}.", "Leave out --collection.")


def _decoded(table: Table, row: Row) -> Row:
    if set(row) != set(table.c.keys()):
        raise ValueError(f"a row of {table.name} has other columns")
    times = (column.name for column in table.c if isinstance(column.type, UtcDateTime))
    return row | {name: datetime.fromisoformat(row[name]) for name in times if row[name]}


def _sizes(connection: Connection) -> Counter[str]:
    count = select(func.count()).select_from
    counted = (memories, runs, reports, snapshots)
    return Counter({table.name: connection.scalar(count(table)) or 0 for table in counted})


def _refusal(cause: str, fix: str) -> DoggedlyError:
    return DoggedlyError(ErrorKind.USAGE, cause, f"Nothing was imported. {fix}")
