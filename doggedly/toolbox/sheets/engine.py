"""Describes or queries sheets, as a process of its own, which can be killed and has its own heap.

It reads a `Job` from stdin and writes an `Answer`. It opens no file.
"""

import sqlite3
import sys
import time
from collections.abc import Sequence
from decimal import Decimal
from functools import partial
from itertools import islice
from typing import Any

from doggedly.core.value import Value
from doggedly.readers.blocks import unwrap
from doggedly.readers.tables.writing import shortened_caption, table_blocks
from doggedly.toolbox.sheets.tables import Column, Table, tables_in

MOST_ROWS = 200
QUERY_SECONDS = 15
_MOST_MEMORY = 500_000_000
_LONGEST_VALUE, _LONGEST_SHOWN = 1_000_000, 2000
_DETAIL_CHARACTERS, _NAME_CHARACTERS, _TABLE_CHARACTERS = 6000, 1500, 2500
_SAMPLES, _LONGEST_SAMPLE = 3, 30
_ALLOWED = (sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ, sqlite3.SQLITE_RECURSIVE)


class File(Value):
    """`name` is for SQL, and `title` for people."""

    name: str
    title: str
    text: str


class Job(Value):
    """With no `sql`, the tables are described."""

    files: tuple[File, ...]
    sql: str | None = None


class Answer(Value):
    text: str = ""
    caveats: tuple[str, ...] = ()
    error: str = ""


def answer(job: Job) -> Answer:
    tables = [table for each in job.files for table in tables_in(each.name, each.title, each.text)]
    if job.sql is None:
        return Answer(text=_description(tables))
    query = _Query(tables)
    try:
        return query.run(job.sql)
    except MemoryError:
        return Answer(error=f"It needs more than {_MOST_MEMORY // 1_000_000} MB of memory")
    except (sqlite3.Error, ValueError) as error:
        return Answer(error=query.cause(error))


def _description(tables: Sequence[Table]) -> str:
    lines: list[str] = []
    room = _DETAIL_CHARACTERS
    for at, table in enumerate(tables):
        line = _described(table)
        if len(line) > room:
            names = ", ".join(each.name for each in tables[at:])
            lines.append(f"{len(tables) - at} more tables: {_clipped(names, _NAME_CHARACTERS)}")
            break
        lines.append(line)
        room -= len(line)
    return "\n".join(lines)


def _described(table: Table) -> str:
    def sampled(column: Column) -> str:
        values = islice(dict.fromkeys(v for v in column.values[:500] if v is not None), _SAMPLES)
        samples = (_clipped(_shown(value), _LONGEST_SAMPLE) for value in values)
        kind = f"number{' in ' if column.unit else ''}{column.unit}" if column.is_number else "text"
        return f"{column.name} ({kind}: {' | '.join(samples)})"

    columns = ", ".join(map(sampled, table.columns))
    if len(columns) > _TABLE_CHARACTERS:
        columns = _clipped(", ".join(each.name for each in table.columns), _TABLE_CHARACTERS)
    rows = f"{len(table.columns[0].values)} rows{', without its totals' if table.totals else ''}"
    return " ".join(
        [f"{table.name} ({_clipped(table.place, 200)}; {rows}): {columns}.", *table.doubts]
    )


class _Query:
    def __init__(self, tables: Sequence[Table]) -> None:
        self._tables = {table.name: table for table in tables}
        self._read: dict[str, set[str]] = {}
        self._fault = ""
        self._deadline = 0.0

    def run(self, sql: str) -> Answer:
        database = self._database()
        self._deadline = time.process_time() + QUERY_SECONDS
        database.set_progress_handler(self._is_late, 100_000)
        database.set_authorizer(self._authorize)
        cursor = database.execute(sql)
        rows = cursor.fetchmany(MOST_ROWS + 1)
        if not self._read:
            return Answer(error="It reads none of the tables")
        caveats = []
        if len(rows) > MOST_ROWS:
            caveats.append(f"There are more rows than these first {MOST_ROWS}.")
        if any(len(_shown(value)) > _LONGEST_SHOWN for row in rows for value in row):
            caveats.append(f"Long values were cut at {_LONGEST_SHOWN:,} characters.")
        places = []
        for name, used in self._read.items():
            table = self._tables[name]
            columns = [each for each in table.columns if each.name in used]
            caveats += [*table.doubts, *(doubt for each in columns for doubt in each.doubts)]
            places.append(f"{table.place}{', without its rows of totals' if table.totals else ''}")
            places += [f"{each.name} is in {each.unit}" for each in columns if each.unit]
        caption = f"From {'; '.join(places)}"
        if not rows:
            return Answer(text=f"{caption}: no rows match the query.", caveats=tuple(caveats))
        header = [unwrap(each[0]) for each in cursor.description]
        body = [dict(enumerate(map(_cell, row))) for row in rows[:MOST_ROWS]]
        text = "\n\n".join(table_blocks(header, body, shortened_caption(caption)))
        return Answer(text=text, caveats=tuple(caveats))

    def cause(self, error: Exception) -> str:
        """Adds what there is, since the model writes its next query from this."""
        if self._fault:
            return self._fault
        if "no such table" in str(error):
            return f"{error}. There are: {', '.join(self._tables)}"
        if "no such column" in str(error):
            names = (each.name for table in self._tables.values() for each in table.columns)
            return f"{error}. There are: {', '.join(dict.fromkeys(names))}"
        is_syntax = "syntax error" in str(error)
        return f"{error}{'. Put a name that is a keyword in [brackets]' if is_syntax else ''}"

    def _database(self) -> sqlite3.Connection:
        database = sqlite3.connect(":memory:", isolation_level=None)
        database.execute("PRAGMA temp_store = MEMORY")
        database.execute("BEGIN")
        for table in self._tables.values():
            # Whole numbers are REAL too, or 7 / 2 would be 3.
            kinds = (f"[{c.name}] {'REAL' if c.is_number else 'TEXT'}" for c in table.columns)
            database.execute(f"CREATE TABLE [{table.name}] ({', '.join(kinds)})")
            insert = f"INSERT INTO [{table.name}] VALUES ({', '.join('?' * len(table.columns))})"
            database.executemany(insert, zip(*(c.values for c in table.columns), strict=True))
        database.execute("COMMIT")
        database.execute("PRAGMA query_only = ON")
        database.setlimit(sqlite3.SQLITE_LIMIT_ATTACHED, 0)
        database.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, _LONGEST_VALUE)
        for name in ("sum", "total", "avg"):
            database.create_window_function(name, 1, partial(_Sum, self, name == "avg"))
        return database

    def _authorize(self, action: int, first: str | None, second: str | None, *_: object) -> int:
        if action == sqlite3.SQLITE_READ and first in self._tables:
            self._read.setdefault(first, set()).add(second or "")
        if action in _ALLOWED or (action == sqlite3.SQLITE_FUNCTION and second != "load_extension"):
            return sqlite3.SQLITE_OK
        self.fail("Only a SELECT from the tables is allowed")
        return sqlite3.SQLITE_DENY

    def _is_late(self) -> bool:
        if is_late := time.process_time() > self._deadline:
            self.fail(f"It took over {QUERY_SECONDS} s")
        return is_late

    def fail(self, cause: str) -> None:
        """Keeps a cause that SQLite would replace with its own."""
        self._fault = cause


class _Sum:
    """Adds exactly, and refuses text, which SQLite would count as its leading digits or as 0."""

    def __init__(self, query: _Query, is_mean: bool) -> None:
        self._query, self._is_mean = query, is_mean
        self._sum, self._count = Decimal(0), 0

    def step(self, value: Any, sign: int = 1) -> None:
        if value is None:
            return
        try:
            self._sum += sign * Decimal(str(value))
        except ArithmeticError:
            self._query.fail(f"It adds up text that is not a number, such as {value!r:.40}")
            raise
        self._count += sign

    def inverse(self, value: Any) -> None:
        self.step(value, -1)

    def value(self) -> float | None:
        if not self._count:
            return None
        return float(self._sum / self._count if self._is_mean else self._sum)

    finalize = value


def _shown(value: object) -> str:
    if isinstance(value, float):
        return f"{Decimal(f'{value + 0.0:.15g}'):f}"
    return "null" if value is None else str(value)


def _cell(value: object) -> str:
    return unwrap(_clipped(_shown(value), _LONGEST_SHOWN))


def _clipped(text: str, length: int) -> str:
    return text if len(text) <= length else f"{text[:length]}…"


if __name__ == "__main__":
    # This holds for every connection of the process.
    sqlite3.connect(":memory:").execute(f"PRAGMA hard_heap_limit = {_MOST_MEMORY}")
    reply = answer(Job.model_validate_json(sys.stdin.buffer.read()))
    sys.stdout.buffer.write(reply.model_dump_json().encode())
