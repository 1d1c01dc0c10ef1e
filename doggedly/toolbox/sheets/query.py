"""The tool `query_tables`, over the stored text of a run's CSV files and spreadsheets."""

import asyncio
import os
import re
import sys
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import PurePosixPath
from typing import Annotated, NamedTuple
from urllib.parse import unquote

from pydantic import Field
from sqlalchemy import Connection, func, or_, select

from doggedly.core.errors import DoggedlyError, ErrorKind
from doggedly.core.spec import RunSpec
from doggedly.store.database import Database
from doggedly.store.runs.bans import load_scope
from doggedly.store.tables.library_tables import documents, members
from doggedly.store.tables.run_tables import snapshots
from doggedly.toolbox.results import Output
from doggedly.toolbox.sheets.engine import Answer, File, Job
from doggedly.toolbox.sheets.tables import sql_names
from doggedly.toolbox.tool import Tool, tool

NAME = "query_tables"

_SUFFIXES = (".csv", ".tsv", ".xlsx", ".xlsm", ".xls", ".ods")
_MOST_FILES, _MOST_CHARACTERS = 200, 20_000_000
_SECONDS = 60
_DESCRIPTIONS_KEPT = 100


class _Stored(NamedTuple):
    name: str
    title: str
    snapshot_id: str
    length: int


class Sheets:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._descriptions: dict[tuple[_Stored, ...], Answer] = {}

    async def tool(self, spec: RunSpec, corpus_ids: Sequence[str]) -> Tool | None:
        """None if the corpora have no table."""
        found = await self._database.query(_sheets_of, spec, corpus_ids) if corpus_ids else []
        files = _fitting(found)
        left_out = ", ".join(each.title for each in found if each not in files)[:300]
        if left_out and not files:
            cause = f"There is too much in {left_out}: over {_MOST_CHARACTERS:,} characters."
            raise DoggedlyError(ErrorKind.TOO_LARGE, cause)
        if not files or not (tables := await self._describe(files)):
            return None

        @tool(timeout=_SECONDS, read_only=True)
        async def query_tables(sql: Annotated[str, Field(max_length=10_000)]) -> Output:
            """Runs one SQLite SELECT over all rows of the user's CSV files and spreadsheets.
            Use it to count, add up, rank or filter, and name each result column for what it holds.
            Numbers have lost their signs of currency and percent: 12% is 12. The tables are:"""
            words = {word.partition("__")[0] for word in re.findall(r"\w+", sql.lower())}
            answer = await self._run([each for each in files if each.name in words] or files, sql)
            if answer.error:
                raise DoggedlyError(ErrorKind.REJECTED, f"The query failed: {answer.error}.")
            return Output(text=answer.text, caveats=answer.caveats)

        missing = (
            f"\nThese files are too many or too large to query: {left_out}" if left_out else ""
        )
        description = f"{query_tables.offer.description}\n{tables}{missing}"
        offer = query_tables.offer.model_copy(update={"description": description})
        return replace(query_tables, offer=offer, is_local=True)

    async def _describe(self, files: tuple[_Stored, ...]) -> str:
        """A failure is kept too, or each of a run's decisions would wait for it again."""
        if (answer := self._descriptions.get(files)) is None:
            try:
                async with asyncio.timeout(_SECONDS):
                    answer = await self._run(files, None)
            except TimeoutError:
                answer = Answer(error=f"Reading the tables took over {_SECONDS} s")
            if len(self._descriptions) >= _DESCRIPTIONS_KEPT:
                del self._descriptions[next(iter(self._descriptions))]
            self._descriptions[files] = answer
        if answer.error:
            raise DoggedlyError(ErrorKind.UNREADABLE, f"{answer.error}.")
        return answer.text

    async def _run(self, files: Sequence[_Stored], sql: str | None) -> Answer:
        job = await self._database.query(_job, files, sql)
        command, pipe = (sys.executable, "-P", "-m", Job.__module__), asyncio.subprocess.PIPE
        environment = os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))}
        process = await asyncio.create_subprocess_exec(
            *command, env=environment, stdin=pipe, stdout=pipe, stderr=pipe
        )
        try:
            reply, errors = await process.communicate(job)
        finally:
            with suppress(ProcessLookupError):
                process.kill()
            await process.wait()
        if process.returncode:
            said = "".join(errors.decode(errors="replace").splitlines()[-1:])[:200]
            return Answer(error=f"Reading the tables failed: {said or 'its process was killed'}")
        return Answer.model_validate_json(reply)


def _sheets_of(connection: Connection, spec: RunSpec, corpus_ids: Sequence[str]) -> list[_Stored]:
    """Where two corpora have one file, the later has it as it is now."""
    is_sheet = or_(*(func.lower(members.c.url).endswith(suffix) for suffix in _SUFFIXES))
    query = (
        select(members.c.url, snapshots.c.id, func.length(snapshots.c.text))
        .select_from(members.join(documents).join(snapshots))
        .where(is_sheet, members.c.url.startswith("file:"))
    )
    scope = load_scope(connection, spec)
    found: dict[str, tuple[str, int]] = {}
    for corpus_id in corpus_ids:
        rows = sorted(map(tuple, connection.execute(query.where(members.c.corpus_id == corpus_id))))
        found |= {url: (id, length) for url, id, length in rows if not scope.objection(url)}
    paths = [PurePosixPath(unquote(url)) for url in found]
    names = [path.name for path in paths]
    # Files of one name are told apart by their folders.
    titles = [f"{p.parent.name}/{p.name}" if names.count(p.name) > 1 else p.name for p in paths]
    stems = (re.sub("^sqlite", "file sqlite", t.rpartition(".")[0].lower()) for t in titles)
    described = zip(sql_names(stems, "file"), titles, found.values(), strict=True)
    return [_Stored(name, title, *stored) for name, title, stored in described]


def _fitting(files: Sequence[_Stored]) -> tuple[_Stored, ...]:
    """A file is queried whole or not at all, so that no sum is that of a part."""
    kept: list[_Stored] = []
    room = _MOST_CHARACTERS
    for each in files:
        if each.length <= room and len(kept) < _MOST_FILES:
            kept.append(each)
            room -= each.length
    return tuple(kept)


def _job(connection: Connection, files: Sequence[_Stored], sql: str | None) -> bytes:
    def text_of(file: _Stored) -> str:
        return str(connection.scalar(select(snapshots.c.text).filter_by(id=file.snapshot_id)))

    whole = tuple(File(name=each.name, title=each.title, text=text_of(each)) for each in files)
    return Job(files=whole, sql=sql).model_dump_json().encode()
