"""Call a tool: stores what it returns as a source."""

import asyncio
from datetime import UTC, datetime

from sqlalchemy import Connection

from doggedly.activities.outgoing import private_arguments
from doggedly.activities.services import Services
from doggedly.core.errors import DoggedlyError, ErrorKind
from doggedly.core.evidence import Snapshot
from doggedly.core.run.steps import FetchResult, ToolStep
from doggedly.core.spec import RunSpec
from doggedly.core.tool_urls import tool_origin, tool_url
from doggedly.store.runs import evidence, privacy
from doggedly.store.runs.journal import entry_key
from doggedly.store.runs.runs import load_spec
from doggedly.store.runs.snapshots import save_snapshots
from doggedly.toolbox.results import document_of
from doggedly.toolbox.tool import Arguments, Tool, ToolError, parse_arguments

_WORDS_NAMED = 10
_NOTHING = "The call returned no results."


async def call_tool(services: Services, step: ToolStep) -> FetchResult:
    database = services.database
    spec = await database.query(load_spec, step.run_id)
    tool = await services.toolbox.find(spec, step)
    arguments = parse_arguments(step.call.arguments)
    public = await _cleared(services, spec, step, tool, arguments)
    url = tool_url(tool.address, arguments, public=public)
    async with services.fetching.setdefault((step.run_id, url), asyncio.Lock()):
        # A redirect may have added to the files that a local tool reads.
        if not tool.is_local and (known := await database.query(evidence.source_at, spec.id, url)):
            others = await database.query(evidence.others_fact_mark, step, known)
            return FetchResult(source=known, reused=True, others_fact_mark=others, note=f"S{known}")
        try:
            output = await services.toolbox.call(step, tool, arguments)
        except ToolError:
            await database.transact(_note_origin, step, url)
            raise
        if not output.text:
            if output.caveats:
                raise DoggedlyError(ErrorKind.UNREADABLE, " ".join([_NOTHING, *output.caveats]))
            # That there are no orders, or no outages, is an answer too.
            output = output.model_copy(update={"text": _NOTHING})
        document = document_of(tool.offer.name, arguments, output)
        snapshot = Snapshot(url=url, document=document, fetched_at=datetime.now(UTC))
        number = await database.transact(_store, step, snapshot)
    return FetchResult(
        source=number,
        gaps=tuple(f"{document.title}: {caveat}" for caveat in output.caveats),
        others_fact_mark=await database.query(evidence.others_fact_mark, step, number),
        note=" ".join([f"S{number}", *output.caveats]),
    )


async def _cleared(
    services: Services, spec: RunSpec, step: ToolStep, tool: Tool, arguments: Arguments
) -> bool:
    """Raises if the arguments may not leave. Otherwise says whether the result is public."""

    async def held(receiver: str | None) -> tuple[str, ...]:
        return await private_arguments(
            services.database, spec, step, tool.offer, arguments, receiver
        )

    if tool.is_local:
        return False
    if not spec.goal.share_private and (words := await held(tool_origin(tool.address))):
        raise DoggedlyError(
            ErrorKind.REJECTED,
            "It was not called, to protect the private sources: neither the user nor a public "
            f"source said {', '.join(word[:40] for word in words[:_WORDS_NAMED])}. "
            "--share-private allows the call.",
        )
    # A result repeats its arguments, and must not make private words public.
    return tool.public and not await held(None)


def _store(connection: Connection, step: ToolStep, snapshot: Snapshot) -> int:
    save_snapshots(connection, [snapshot])
    number = evidence.add_source(connection, step.run_id, snapshot.id, step.researcher)
    _note_origin(connection, step, snapshot.url)
    return number


def _note_origin(connection: Connection, step: ToolStep, url: str) -> None:
    if origin := privacy.origin_at(url, None):
        privacy.mark_private_call(connection, step.run_id, entry_key(step), origin)
