"""Connections and transactions. `read` and `write` block; `query` and `transact` use a thread."""

import asyncio
import sqlite3
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, TypeVar

from filelock import FileLock
from sqlalchemy import URL, Connection, Engine, Insert, Table, create_engine, event, make_url
from sqlalchemy.exc import ArgumentError, DBAPIError, InterfaceError, OperationalError
from sqlalchemy.exc import TimeoutError as PoolTimeoutError

from doggedly.core.errors import DoggedlyError, ErrorKind
from doggedly.store.migrations import is_current, migrate

OUTAGES = (OperationalError, InterfaceError, PoolTimeoutError)
_BUSY_SECONDS = 30
# Of reads, and of writes. The remaining connections are free for `transact_with_retry`.
_AT_ONCE = 4
_CONNECTIONS = 15
# Without these, a server that vanishes from the network holds a thread for hours.
_POSTGRES_OPTIONS = {"connect_timeout": "5", "keepalives_idle": "20", "keepalives_interval": "5"}

P = ParamSpec("P")
T = TypeVar("T")


class Database:
    """Opens the database at `url`, and creates or upgrades its schema."""

    def __init__(self, url: str) -> None:
        self._engine = _engine_for(url)
        self._is_sqlite = self._engine.dialect.name == "sqlite"
        # Its own, so that a lease is renewed in time however much the steps have to compute.
        self._threads = ThreadPoolExecutor(_CONNECTIONS, thread_name_prefix="database")
        self._reads, self._writes = asyncio.Semaphore(_AT_ONCE), asyncio.Semaphore(_AT_ONCE)
        # SQLite's waiting writers poll; a lock hands over at once between this process's threads.
        self._writer: AbstractContextManager[Any] = (
            threading.Lock() if self._is_sqlite else nullcontext()
        )
        try:
            self._bring_up_to_date()
        except (DBAPIError, OSError) as error:
            self.close()
            reason = str(getattr(error, "orig", error)).partition("\n")[0]
            raise DoggedlyError(
                ErrorKind.UNAVAILABLE,
                f"Cannot open the database {self._engine.url.set(query={})}: {reason}.",
                "Check DOGGEDLY_HOME and DOGGEDLY_DATABASE_URL.",
            ) from None

    def read(self) -> Connection:
        return self._engine.connect()

    @contextmanager
    def write(self) -> Iterator[Connection]:
        """One transaction, committed at the end of the block."""
        with self._writer, self._engine.begin() as connection:
            if self._is_sqlite:
                # A read that later turns into a write would fail instead of waiting its turn.
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            yield connection

    async def query(
        self, query: Callable[Concatenate[Connection, P], T], *args: P.args, **options: P.kwargs
    ) -> T:
        def run() -> T:
            # It ends in a commit, because a rollback makes psycopg drop its prepared statements.
            with self._engine.begin() as connection:
                return query(connection, *args, **options)

        async with self._reads:
            return await self._in_thread(run)

    async def transact(
        self, change: Callable[Concatenate[Connection, P], T], *args: P.args, **options: P.kwargs
    ) -> T:
        async with self._writes:
            return await self._in_thread(lambda: self._apply(change, *args, **options))

    async def transact_with_retry(
        self, change: Callable[Concatenate[Connection, P], T], *args: P.args, **options: P.kwargs
    ) -> T:
        """Writes ahead of the queue, and retries until an outage is over.

        Use it for what only this process knows, such as a reply that is paid for.
        """
        while True:
            try:
                return await self._in_thread(lambda: self._apply(change, *args, **options))
            except OUTAGES:
                await asyncio.sleep(1)

    def close(self) -> None:
        self._engine.dispose()

    async def _in_thread(self, job: Callable[[], T]) -> T:
        return await asyncio.get_running_loop().run_in_executor(self._threads, job)

    def _apply(
        self, change: Callable[Concatenate[Connection, P], T], *args: P.args, **options: P.kwargs
    ) -> T:
        with self.write() as connection:
            return change(connection, *args, **options)

    def _bring_up_to_date(self) -> None:
        first_contact: AbstractContextManager[Any] = nullcontext()
        if self._is_sqlite and self._engine.url.database:
            file = Path(self._engine.url.database)
            file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            # Switching a new file to WAL does not wait for another process doing the same.
            first_contact = FileLock(f"{file}.lock")
        with first_contact:
            with self.read() as connection:
                if is_current(connection):
                    return
            with self.write() as connection:
                migrate(connection)


def outage_error(error: Exception) -> DoggedlyError:
    reason = str(getattr(error, "orig", error)).partition("\n")[0]
    fix = "Check that it is running, then try again."
    return DoggedlyError(ErrorKind.UNAVAILABLE, f"The database failed: {reason}.", fix)


def insert_new(connection: Connection, table: Table, rows: Sequence[Mapping[str, Any]]) -> None:
    """Insert the rows whose keys are not there yet."""
    if rows:
        connection.execute(_insert_new(connection.dialect.name, table), rows)


@cache
def _insert_new(dialect: str, table: Table) -> Insert:
    insert = import_module(f"sqlalchemy.dialects.{dialect}").insert
    statement: Insert = insert(table).on_conflict_do_nothing()
    # With something to return, many rows go to Postgres in one statement.
    return statement.returning(table.c[0]) if dialect == "postgresql" else statement


def _engine_for(url: str) -> Engine:
    try:
        if (parsed := make_url(url)).get_backend_name() != "sqlite":
            return _postgres_engine(parsed)
    except (ArgumentError, ImportError, ValueError) as error:
        raise DoggedlyError(
            ErrorKind.USAGE,
            f"DOGGEDLY_DATABASE_URL cannot be used: {error}.",
            "Correct it, or unset it to use SQLite.",
        ) from None
    engine = create_engine(
        url,
        connect_args={"timeout": _BUSY_SECONDS, "isolation_level": None},
        pool_size=_CONNECTIONS,
        max_overflow=-1,
    )
    event.listen(engine, "connect", _configure_sqlite)
    return engine


def _postgres_engine(url: URL) -> Engine:
    if url.get_backend_name() not in ("postgres", "postgresql"):
        raise ValueError("it must start with postgresql:// or sqlite:///")
    engine = create_engine(
        url.set(drivername="postgresql+psycopg", query={**_POSTGRES_OPTIONS, **url.query}),
        pool_pre_ping=True,
        # A connection beyond the pool's size is closed after one use, and costs Postgres a process.
        pool_size=_CONNECTIONS,
        max_overflow=0,
    )
    event.listen(engine, "before_cursor_execute", _without_nulls, named=True, retval=True)
    return engine


def _without_nulls(statement: str, parameters: Any, **_: object) -> tuple[str, Any]:
    """Replaces U+0000, which Postgres refuses, with one character, so that offsets hold."""

    def mended(row: Mapping[str, Any]) -> dict[str, Any]:
        return {k: v.replace("\0", "\ufffd") if isinstance(v, str) else v for k, v in row.items()}

    many = not isinstance(parameters, Mapping)
    return statement, [mended(row) for row in parameters] if many else mended(parameters)


def _configure_sqlite(connection: sqlite3.Connection, _record: object) -> None:
    connection.execute("PRAGMA journal_mode=WAL")
    connection.execute("PRAGMA synchronous=FULL")
    connection.execute("PRAGMA foreign_keys=ON")
