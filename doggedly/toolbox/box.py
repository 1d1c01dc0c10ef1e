"""What the activities use: a run's offers, and making one of its calls."""

import asyncio
import json
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from doggedly.binding import MCP, PLUGINS, RunSettings
from doggedly.core.binding import BoundTool, BoundTools
from doggedly.core.errors import DoggedlyError, ErrorKind
from doggedly.core.evidence import text_digest
from doggedly.core.plan import ToolOffer
from doggedly.core.run.steps import ToolStep
from doggedly.core.spec import RunSpec
from doggedly.core.tool_urls import tool_origin
from doggedly.llm.model import Charge
from doggedly.settings import Settings
from doggedly.store.billing.ledger import CallOption, PaidRequest
from doggedly.store.billing.paid_calls import PaidCalls
from doggedly.store.database import Database
from doggedly.store.runs import bindings
from doggedly.toolbox.catalog import find_tools, load_tool
from doggedly.toolbox.results import Output, output_of
from doggedly.toolbox.sheets.query import Sheets
from doggedly.toolbox.tool import Arguments, Tool

# For each function or server. A call of a server's tool may start a process.
_CALLS_IN_FLIGHT = 8


class Offers(NamedTuple):
    """`gaps` say which tools the run had to do without."""

    tools: tuple[ToolOffer, ...] = ()
    gaps: tuple[str, ...] = ()


class Toolbox:
    def __init__(self, settings: Settings, database: Database, paid_calls: PaidCalls) -> None:
        self._settings = settings
        self._database = database
        self._paid_calls = paid_calls
        self._sheets = Sheets(database)
        self._slots: dict[str, asyncio.Semaphore] = {}

    async def offers(self, spec: RunSpec, corpus_ids: Sequence[str]) -> Offers:
        """Gives the same at every attempt, so that a step's prompt is paid for once."""
        # A monitor could not check a tool's result again, as it does a page.
        if spec.unattended or not spec.strong_model:
            return Offers()
        run = await self._database.query(bindings.load_run_settings, self._settings, spec.id)
        bound = await self._bound(spec.id, run)
        tools, gaps = [each.offer for each in bound.tools], bound.gaps
        try:
            if query := await self._sheets.tool(spec, corpus_ids):
                tools.insert(0, query.offer)
        except DoggedlyError as error:
            gaps += (f"The spreadsheets could not be queried. {error}",)
        return Offers(tuple(tools), gaps)

    async def has_new_tools(self, spec: RunSpec, earlier_run: str) -> bool:
        """Whether the run has any of the user's tools that the earlier one was not offered."""
        earlier = await self._database.query(bindings.load_binding, earlier_run)
        known = [each.offer for each in earlier.tools.tools] if earlier and earlier.tools else []
        return any(offer not in known for offer in (await self.offers(spec, ())).tools)

    async def find(self, spec: RunSpec, step: ToolStep) -> Tool:
        """Finds the tool that a step calls, among those that the run was offered."""
        name = step.call.tool.strip()
        offers = await self.offers(spec, step.corpus_ids)
        if name not in (names := [each.name for each in offers.tools]):
            cause = (
                f"There is no tool {name[:80]!r}. There are: {', '.join(names)[:300] or 'none'}."
            )
            raise DoggedlyError(ErrorKind.REJECTED, cause)
        run = await self._database.query(bindings.load_run_settings, self._settings, spec.id)
        for each in (await self._bound(spec.id, run)).tools:
            if each.offer.name == name:
                return await asyncio.to_thread(load_tool, each, *_files(run))
        query = await self._sheets.tool(spec, step.corpus_ids)
        assert query, "it was among the offers"
        return query

    async def call(self, step: ToolStep, tool: Tool, arguments: Arguments) -> Output:
        origin = tool_origin(tool.address) or tool.address

        async def run() -> Output:
            return await asyncio.to_thread(output_of, await tool.run(arguments))

        if not tool.offer.price_usd:
            async with self._slots.setdefault(origin, asyncio.Semaphore(_CALLS_IN_FLIGHT)):
                return await run()
        price = Charge(cost_usd=tool.offer.price_usd)

        async def paid(_option: int) -> tuple[str, Charge]:
            return (await run()).model_dump_json(), price

        bound = await self._database.query(bindings.load_run_settings, self._settings, step.run_id)
        text = f"{tool.address}: {json.dumps(arguments, sort_keys=True)}"
        options = [CallOption(tool.offer.name, price)]
        request = PaidRequest(
            step.run_id, step.activity, text_digest(text), text, options, bound.prices
        )
        try:
            stored = await self._paid_calls.pay(request, paid, [origin], _CALLS_IN_FLIGHT)
        except DoggedlyError as error:
            if error.kind is not ErrorKind.BUDGET:
                raise
            # What is left may still buy much else, so this does not end the research.
            cause = f"It costs ${price.cost_usd:g} a call, which is more than the budget has left."
            raise DoggedlyError(ErrorKind.REJECTED, cause) from None
        return Output.model_validate_json(stored.reply)

    async def _bound(self, run_id: str, run: RunSettings) -> BoundTools:
        """Lists the tools once for a run. Raises if this worker has other files than it had."""
        if run.tools is not None:
            with run.calling(*filter(None, map(_service, run.tools.tools))):
                return run.tools
        with run.calling(PLUGINS, MCP):
            catalog = await find_tools(*_files(run))
        return await self._database.transact(bindings.bind_tools, run_id, catalog.offered)


def _files(run: RunSettings) -> tuple[Path | None, Path | None]:
    """A run that began without a file does not get that of a later worker."""
    return (
        run.settings.doggedly_plugins if run.began_with(PLUGINS) else None,
        run.settings.doggedly_mcp_config if run.began_with(MCP) else None,
    )


def _service(tool: BoundTool) -> str | None:
    if tool.is_served:
        return MCP
    return PLUGINS if tool.is_listed else None
