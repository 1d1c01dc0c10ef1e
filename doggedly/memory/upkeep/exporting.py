"""Writes a home to one file: gzipped JSON lines, a header, each collection's rows, and an end."""

import gzip
import json
import os
import tempfile
from collections import Counter
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

from sqlalchemy import ColumnElement, Connection, Table, select, union

from doggedly.core.errors import DoggedlyError, ErrorKind
from doggedly.core.value import Value
from doggedly.memory.forget import within
from doggedly.store.tables.episode_tables import episodes, experience, known_pages
from doggedly.store.tables.fact_tables import banned_sources, barred, memories, memory_runs
from doggedly.store.tables.graph_tables import contradictions, mentions, relations
from doggedly.store.tables.run_tables import (
    calls,
    drafts,
    facts,
    journal,
    private_texts,
    reports,
    runs,
    snapshots,
    sources,
    withheld,
)

FORMAT = "doggedly-memory"
# A change to the tables below needs a new version. Version 2 added bans and private texts.
VERSION = 2

_OF_RUNS = (
    *(journal, sources, facts, drafts, reports, calls),
    *(episodes, experience, withheld),
)
_OF_FACTS = (mentions, relations, contradictions)
_OF_COLLECTIONS = (known_pages, barred, banned_sources, memories)
# Each comes after those that it refers to.
TABLES = (snapshots, private_texts, runs, *_OF_RUNS, *_OF_COLLECTIONS, memory_runs, *_OF_FACTS)

_ROWS_AT_ONCE = 50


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
    named = [select(table.c.collection) for table in (memories, barred, banned_sources)]
    return sorted(connection.scalars(union(select(runs.c.goal["collection"].as_string()), *named)))


def export_home(connection: Connection, path: Path, collection: str | None) -> Moved:
    """The file appears whole or not at all, and only its owner can read it."""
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
            for row in connection.execute(query.execution_options(yield_per=_ROWS_AT_ONCE)):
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
        *(
            select(t.c.snapshot_id).filter_by(collection=collection)
            for t in (memories, known_pages)
        ),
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
