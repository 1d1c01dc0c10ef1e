"""Looking into what is remembered, and changing it."""

import os
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter
from cyclopts.validators import Number

from doggedly.cli.commands.shared import Json, open_client
from doggedly.cli.streams import emit_result, say
from doggedly.reports.wording import counted
from doggedly.settings import Settings

if TYPE_CHECKING:
    from doggedly.client.memory import Memory

_One = Annotated[str | None, Parameter(help='The collection to look in, if not "default".')]
_Only = Annotated[str | None, Parameter(help="Only this collection, and not all of them.")]
_Source = Annotated[str, Parameter(help="A domain, a page's URL, or the path of a file or folder.")]
_Limit = Annotated[int, Parameter(help="The most facts.", validator=Number(gte=1, lte=1000))]


async def search(
    query: str, /, *, limit: _Limit = 10, collection: _One = None, json: Json = False
) -> None:
    """Find remembered facts.

    Args:
        query: What to look for, in quotes.
    """
    from doggedly.cli.memory_views import describe_facts

    async with _open_memory() as memory:
        facts = await memory.search(query, collection=collection, limit=limit)
    if facts or json:
        emit_result(facts, describe_facts(facts), json=json)
    else:
        say("No remembered fact matches.")


async def show(what: str, /, *, collection: _One = None, json: Json = False) -> None:
    """Show a fact with its provenance, or an entity with its relations.

    Args:
        what: A fact's id, or an entity's name.
    """
    from doggedly.cli.memory_views import describe_shown

    async with _open_memory() as memory:
        shown = await memory.show(what, collection=collection)
    emit_result(shown, describe_shown(shown), json=json)


async def forget(what: str, /, *, collection: _Only = None, json: Json = False) -> None:
    """Forget a fact, a source or a run. Stored reports are kept.

    Args:
        what: A fact's id, a run's id, a URL, or the path of a file or folder.
    """
    async with _open_memory() as memory:
        ids = await memory.forget(what, collection=collection)
    text = f"Forgot {counted(len(ids), 'fact')}. Stored reports are kept."
    if not what.isdecimal():
        text += " A later run can read the same pages again; `doggedly memory ban` prevents that."
    emit_result({"forgotten": ids}, text, json=json)


async def ban(source: _Source, /, *, collection: _One = None, json: Json = False) -> None:
    """Forget a source, and keep every later run of the collection off it."""
    async with _open_memory() as memory:
        banned = await memory.ban(_path_or_address(source), collection=collection)
    what = banned.source if "://" in banned.source else f"the site {banned.source}"
    text = (
        f"Banned {what} from the collection {collection or 'default'}, "
        f"and forgot {counted(len(banned.fact_ids), 'fact')}. Stored reports are kept."
    )
    emit_result(banned, text, json=json)


async def unban(source: _Source, /, *, collection: _One = None, json: Json = False) -> None:
    """Let runs read a banned source again."""
    async with _open_memory() as memory:
        await memory.unban(_path_or_address(source), collection=collection)
    emit_result({"unbanned": True}, "The ban is lifted.", json=json)


async def bans(*, collection: _One = None, json: Json = False) -> None:
    """List the banned sources."""
    async with _open_memory() as memory:
        sources = await memory.bans(collection=collection)
    if sources or json:
        emit_result(sources, "\n".join(sources), json=json)
    else:
        say("No source is banned.")


async def stats(*, collection: _Only = None, json: Json = False) -> None:
    """Count what is remembered, and show the state of the index."""
    from doggedly.cli.memory_views import describe_stats

    async with _open_memory() as memory:
        counts = await memory.stats(collection=collection)
    emit_result(counts, describe_stats(counts), json=json)


async def export(file: Path, /, *, collection: _Only = None, json: Json = False) -> None:
    """Write memory, ended runs, reports and their sources to one file.

    Args:
        file: The file to write, such as home.jsonl.gz.
    """
    from doggedly.cli.memory_views import describe_moved

    async with _open_memory() as memory:
        moved = await memory.export(file, collection=collection)
    emit_result(moved, f"Exported {describe_moved(moved)}.", json=json)


async def import_(file: Path, /, *, collection: _Only = None, json: Json = False) -> None:
    """Add what an exported file holds and this home lacks.

    Args:
        file: A file that `memory export` wrote.
    """
    from doggedly.cli.memory_views import describe_moved

    async with _open_memory() as memory:
        moved = await memory.import_(file, collection=collection)
    emit_result(moved, f"Added {describe_moved(moved)}.", json=json)


async def reindex(*, collection: _Only = None, json: Json = False) -> None:
    """Rebuild the graph, and the vectors and index of all collections."""
    from doggedly.cli.memory_views import describe_stats

    async with _open_memory() as memory:
        counts = await memory.reindex(
            collection=collection, on_progress=lambda done, total: say(f"{done} of {total} facts")
        )
    emit_result(counts, describe_stats(counts), json=json)


def _path_or_address(source: str) -> str | Path:
    """A name such as notes.md could be a domain, unless there is such a file."""
    return Path(source) if os.path.lexists(source) else source


@asynccontextmanager
async def _open_memory() -> AsyncIterator["Memory"]:
    from doggedly.logs import configure_logs

    async with open_client() as client:
        # Or a warning about the index would be logged to stdout, amid the JSON.
        configure_logs(Settings.load(), to_stderr=False)
        yield client.memory
        if notice := client.memory.notice:
            say(notice)


TITLE = "Memory"
HELP = "Search, inspect, forget and move what is remembered."
COMMANDS: dict[str, Callable[..., object]] = {
    "search": search,
    "show": show,
    "forget": forget,
    "ban": ban,
    "unban": unban,
    "bans": bans,
    "stats": stats,
    "export": export,
    "import": import_,
    "reindex": reindex,
}
