"""A server's tools, as Doggedly's own."""

import asyncio
import json
from functools import partial
from typing import NamedTuple
from urllib.parse import quote

from mcp import Client, types

from doggedly.core.errors import DoggedlyError, ErrorKind
from doggedly.core.plan import ToolOffer
from doggedly.core.text.decoding import clean, clean_line
from doggedly.toolbox.mcp.config import Server
from doggedly.toolbox.mcp.connection import exchange
from doggedly.toolbox.results import Output, output_of
from doggedly.toolbox.tool import LONGEST_CAUSE, Arguments, Tool, ToolError, schema_text

# A run waits so long for a server's list, which may have to be downloaded first.
_LISTING_SECONDS = 30
_MOST_PAGES = 50
_LONGEST_DESCRIPTION = 1500


class Listing(NamedTuple):
    """`passed_over` names the tools that are neither marked read-only nor listed."""

    tools: list[Tool]
    passed_over: list[str]


async def list_tools(server: Server) -> Listing:
    listing = Listing([], [])
    listed = await exchange(server, _listed, min(server.seconds, _LISTING_SECONDS))
    for each in sorted(listed, key=lambda each: each.name):
        if each.name in server.disabled_tools:
            continue
        if not _is_allowed(server, each):
            listing.passed_over.append(clean_line(each.name))
            continue
        offer = ToolOffer(
            name=clean_line(each.name),
            description=clean(server.masked(each.description or ""))[:_LONGEST_DESCRIPTION].strip(),
            parameters=server.masked(schema_text(each.input_schema)),
            price_usd=server.price,
        )
        listing.tools.append(tool_of(server, each.name, offer))
    return listing


def tool_of(server: Server, name: str, offer: ToolOffer) -> Tool:
    """`name` is the server's own for the tool."""
    public = server.public if isinstance(server.public, bool) else name in server.public
    address = f"{server.origin}/{quote(name, safe='')}"
    return Tool(offer, address, partial(_call, server, name), public=public)


def _is_allowed(server: Server, each: types.Tool) -> bool:
    is_read_only = bool(each.annotations and each.annotations.read_only_hint)
    return (is_read_only or each.name in server.tools) and each.name not in server.disabled_tools


async def _listed(client: Client) -> list[types.Tool]:
    tools: dict[str, types.Tool] = {}
    cursor = None
    for _ in range(_MOST_PAGES):
        page = await client.list_tools(cursor=cursor)
        tools |= {each.name: each for each in page.tools}
        if not (cursor := page.next_cursor):
            break
    return list(tools.values())


async def _call(server: Server, name: str, arguments: Arguments) -> Output:
    async def talk(client: Client) -> types.CallToolResult | None:
        # The server or its entry may have changed since the run was offered the tool.
        is_allowed = any(e.name == name and _is_allowed(server, e) for e in await _listed(client))
        return await client.call_tool(name, arguments) if is_allowed else None

    result = await exchange(server, talk, server.seconds)
    if result is None:
        cause = f"The MCP server {server.name} no longer offers {name}."
        raise DoggedlyError(ErrorKind.REJECTED, cause)
    texts = [_text_of(block) for block in result.content]
    if result.is_error:
        said = clean_line(server.masked(" ".join(filter(None, texts)), strictly=True))
        cause = f"{name} failed: {said[:LONGEST_CAUSE].rstrip('.') or 'it gave no cause'}."
        raise ToolError(ErrorKind.REJECTED, cause, maybe_billed=True)
    return await asyncio.to_thread(_output, server, texts, result.structured_content)


def _output(server: Server, texts: list[str | None], data: object) -> Output:
    """Prefers the structured result, unless the text says something of its own."""
    text = "\n\n".join(filter(None, texts))
    if isinstance(data, dict) and data.keys() == {"result"}:  # as SDKs wrap what is no object
        data = data["result"]
    values = [data if isinstance(data, str) else json.dumps(data, ensure_ascii=False)]
    if data is None:
        values = [text]
    elif text != data and not all(each.lstrip()[:1] in "{[" for each in texts if each):
        values = [text, *values] if isinstance(data, dict | list) else [text]
    outputs = [output_of(server.masked(value)) for value in values]
    caveats = [caveat for each in outputs for caveat in each.caveats]
    if None in texts:
        caveats.append("The result also held pictures, sound or files, which were not read.")
    joined = "\n\n".join(each.text for each in outputs if each.text)
    return Output(text=joined, caveats=tuple(dict.fromkeys(caveats)))


def _text_of(block: types.ContentBlock) -> str | None:
    if isinstance(block, types.TextContent):
        return block.text
    if isinstance(block, types.ResourceLink):
        return " ".join(filter(None, (f"- {block.name}:", str(block.uri), block.description)))
    resource = block.resource if isinstance(block, types.EmbeddedResource) else None
    return resource.text if isinstance(resource, types.TextResourceContents) else None
