"""One exchange with a server. Each has a connection of its own, so none outlives its step."""

import asyncio
import logging
import os
import shutil
import sys
import tempfile
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack
from pathlib import Path
from typing import TextIO, TypeVar

import anyio
import httpx2
from mcp import Client, MCPError, StdioServerParameters, stdio_client
from mcp.client.sse import sse_client
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.exceptions import ConnectionClosedError

from doggedly.core.errors import DoggedlyError, ErrorKind
from doggedly.core.text.decoding import clean_line
from doggedly.toolbox.mcp.config import Server
from doggedly.toolbox.tool import LONGEST_CAUSE, ToolError, timed_out

T = TypeVar("T")

_LAUNCHER = str(Path(__file__).with_name("launcher.py"))
_STDERR_BYTES = 8000


async def exchange(server: Server, talk: Callable[[Client], Awaitable[T]], seconds: float) -> T:
    """Connects, talks and disconnects, or raises with the cause."""
    # The SDK logs what servers send, and addresses with their keys.
    for name in ("mcp.client", "mcp.shared", "client"):
        logging.getLogger(name).setLevel(logging.CRITICAL)
    scope = anyio.CancelScope(deadline=anyio.current_time() + seconds)
    # The SDK shields its clean-up from anyio's cancellation, but not from asyncio's.
    task = asyncio.create_task(_Exchange(server, seconds).run(talk, scope))
    try:
        return await asyncio.shield(task)
    finally:
        scope.cancel()
        await asyncio.shield(asyncio.gather(task, return_exceptions=True))


class _Exchange:
    def __init__(self, server: Server, seconds: float) -> None:
        self._server, self._seconds = server, seconds
        self._who = f"The MCP server {server.name}"
        self._is_connected = False
        self._status = 0

    async def run(self, talk: Callable[[Client], Awaitable[T]], scope: anyio.CancelScope) -> T:
        answers: list[T] = []
        with tempfile.TemporaryFile("w+") as stderr:
            try:
                with scope:
                    async with AsyncExitStack() as resources:
                        client = await self._connect(resources, stderr)
                        self._is_connected = True
                        answers.append(await talk(client))
            except Exception as error:  # noqa: BLE001
                if not answers:  # an answer stands, even if the farewell fails
                    raise self._failure(error, stderr) from None
        if not answers:
            late = timed_out(self._who, self._seconds)
            late.maybe_billed = self._is_connected
            raise late
        return answers[0]

    async def _connect(self, resources: AsyncExitStack, stderr: TextIO) -> Client:
        server = self._server
        if server.command:
            transport = stdio_client(self._parameters(), stderr)
        elif server.type == "sse" or (not server.type and server.url.endswith("/sse")):
            transport = sse_client(server.url, dict(server.headers), self._seconds)
        else:
            http = httpx2.AsyncClient(
                headers=server.headers, timeout=None, event_hooks={"response": [self._note]}
            )
            await resources.enter_async_context(http)
            transport = streamable_http_client(server.url, http_client=http)
        client = Client(transport, validate_tool_results=False, cache=None)
        return await resources.enter_async_context(client)

    def _parameters(self) -> StdioServerParameters:
        server = self._server
        command = [os.path.expanduser(server.command), *server.args]  # noqa: PTH111
        search_path = server.variables.get("PATH")
        if not (
            shutil.which(command[0], path=search_path) or Path(server.cwd, command[0]).exists()
        ):
            fix = 'Give the program alone as its "command", and the rest as "args".'
            raise DoggedlyError(ErrorKind.REJECTED, f"{self._who}'s command was not found.", fix)
        if sys.platform != "win32":  # where the SDK has a job object for this
            command = [sys.executable, "-I", "-S", _LAUNCHER, str(os.getpid()), *command]
        return StdioServerParameters(
            command=command[0], args=command[1:], env=server.variables, cwd=server.cwd
        )

    async def _note(self, response: httpx2.Response) -> None:
        """Keeps the last status, which the SDK leaves out of its errors."""
        if response.request.method == "POST":
            self._status = response.status_code

    def _failure(self, error: BaseException, stderr: TextIO) -> DoggedlyError:
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        if isinstance(error, DoggedlyError):
            return error
        if isinstance(error, httpx2.HTTPStatusError):
            self._status = error.response.status_code
        kind = ErrorKind.UNAVAILABLE
        if isinstance(error, MCPError) and self._is_refusal(error):
            cause = f"{self._who} refused: {self._quoted(error.message)}."
            return ToolError(ErrorKind.REJECTED, cause)
        if self._status >= 300:
            what = f"answered HTTP {self._status}"
            kind = kind if self._status >= 500 or self._status == 429 else ErrorKind.REJECTED
        elif self._is_connected:
            what = "broke off its reply"
        elif self._server.command:
            what = f"did not start: {self._quoted(_last_line(stderr) or str(error))}"
        elif isinstance(error, httpx2.TransportError | ConnectionClosedError):
            what = "could not be reached"
        else:
            what = f"does not speak MCP ({type(error).__name__})"
        return DoggedlyError(kind, f"{self._who} {what}.", maybe_billed=self._is_connected)

    def _is_refusal(self, error: MCPError) -> bool:
        is_answer = self._is_connected and not isinstance(error, ConnectionClosedError)
        return is_answer and (self._status < 300 or self._status == 400)

    def _quoted(self, text: str) -> str:
        return clean_line(self._server.masked(text, strictly=True))[:LONGEST_CAUSE].rstrip(".")


def _last_line(stderr: TextIO) -> str:
    """The last line that names an error, or else the last of all."""
    with open(stderr.fileno(), "rb", closefd=False) as file:
        start = file.seek(max(file.seek(0, os.SEEK_END) - _STDERR_BYTES, 0))
        # A line that lost its beginning may hold the rest of a secret.
        lines = file.read().decode(errors="replace").strip().splitlines()[1 if start else 0 :]
    return next((line for line in reversed(lines) if "error" in line.lower()), "".join(lines[-1:]))
