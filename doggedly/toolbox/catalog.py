"""Which of the user's tools a run is offered, and finding one of them again to call it."""

import asyncio
import importlib
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from doggedly.core.binding import BoundTool, BoundTools
from doggedly.core.errors import DoggedlyError, ErrorKind
from doggedly.core.tool_urls import tool_origin
from doggedly.toolbox.functions import installed_tools, listed_tools
from doggedly.toolbox.mcp.config import Server, load_servers
from doggedly.toolbox.sheets.query import NAME as BUILT_IN
from doggedly.toolbox.tool import Tool

# Every decision pays for the offers, and a small model must still have room for the rest.
_MOST_CHARACTERS = 30_000


class Catalog(NamedTuple):
    """`passed_over` names the servers' tools that are neither marked read-only nor listed."""

    offered: BoundTools
    passed_over: list[str]


def check_setup(plugins: Path | None, mcp_config: Path | None) -> None:
    """Raises if a file is broken. It starts no server."""
    listed_tools(plugins)
    load_servers(mcp_config)


async def find_tools(plugins: Path | None, mcp_config: Path | None) -> Catalog:
    """Raises if a file is broken. A server or a package that fails is only a gap."""
    servers = await asyncio.to_thread(load_servers, mcp_config)
    listed = await asyncio.to_thread(listed_tools, plugins)
    packaged, gaps = await asyncio.to_thread(installed_tools)
    tools = [
        BoundTool(offer=each.offer, address=each.address, is_listed=name in listed)
        for name, each in (packaged | listed).items()
    ]
    passed_over = []
    for catalog in await asyncio.gather(*map(_of_server, servers)):
        tools += catalog.offered.tools
        gaps += catalog.offered.gaps
        passed_over += catalog.passed_over
    kept, left_out = _fitting(_named_apart(tools))
    if left_out:
        gaps.append(
            f"There are too many tools, so these were left out: {', '.join(left_out)[:400]}. "
            '"disabledTools" in the entry of a server makes room.'
        )
    return Catalog(BoundTools(tools=tuple(kept), gaps=tuple(gaps)), passed_over)


def load_tool(bound: BoundTool, plugins: Path | None, mcp_config: Path | None) -> Tool:
    """Gives the tool as it is now, with the name and the price that the run was offered."""
    name, found = bound.offer.name, None
    try:
        if bound.is_served:
            origin, _, own_name = bound.address.rpartition("/")
            if server := next((s for s in load_servers(mcp_config) if s.origin == origin), None):
                from doggedly.toolbox.mcp.tools import tool_of  # the SDK is slow to load

                found = tool_of(server, unquote(own_name), bound.offer)
        else:
            found = (listed_tools(plugins) if bound.is_listed else installed_tools()[0]).get(name)
    except DoggedlyError as error:
        raise DoggedlyError(ErrorKind.REJECTED, error.cause) from None
    if found is None:
        raise DoggedlyError(ErrorKind.REJECTED, f"{name} was removed after the run began.")
    return replace(found, offer=bound.offer)


async def _of_server(server: Server) -> Catalog:
    # The SDK takes long enough to load that it would hold up the worker's heartbeats.
    await asyncio.to_thread(importlib.import_module, "doggedly.toolbox.mcp.tools")
    from doggedly.toolbox.mcp.tools import list_tools

    try:
        listing = await list_tools(server)
    except DoggedlyError as error:
        return Catalog(BoundTools(gaps=(f"{error} Its tools were not used.",)), [])
    tools = tuple(BoundTool(offer=each.offer, address=each.address) for each in listing.tools)
    known = {*(each.offer.name for each in tools), *server.disabled_tools, "*"}
    gaps = [
        f"The MCP server {server.name} has no tool {n}." for n in server.tools if n not in known
    ]
    if not tools and not gaps:
        gaps.append(
            f"The MCP server {server.name} was not used, as it marks no tool read-only. List those "
            'that are safe to repeat under "tools" in its entry.'
        )
    passed_over = [f"{server.name}.{name}" for name in listing.passed_over]
    return Catalog(BoundTools(tools=tools, gaps=tuple(gaps)), passed_over)


def _named_apart(tools: list[BoundTool]) -> list[BoundTool]:
    """Puts its server's name before a tool's, where the name alone would not tell which it is."""
    counts = Counter([BUILT_IN, *(each.offer.name for each in tools)])

    def renamed(each: BoundTool) -> BoundTool:
        server = (tool_origin(each.address) or "").removeprefix("mcp://")
        offer = each.offer.model_copy(update={"name": f"{server}.{each.offer.name}"})
        return each.model_copy(update={"offer": offer})

    return [renamed(e) if e.is_served and counts[e.offer.name] > 1 else e for e in tools]


def _fitting(tools: list[BoundTool]) -> tuple[list[BoundTool], list[str]]:
    kept, left_out, room = [], [], _MOST_CHARACTERS
    for each in tools:
        size = len(each.offer.name) + len(each.offer.description) + len(each.offer.parameters)
        if size <= room:
            kept.append(each)
            room -= size
        else:
            left_out.append(each.offer.name)
    return kept, left_out
