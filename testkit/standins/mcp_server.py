"""A real MCP server, made with the SDK, that holds a fictional firm's customers.

Run as a script it speaks over stdio, or with a port and a transport over HTTP on loopback.
"""

import json
import os
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

ORDERS = "Zorblax Marine ordered 4,217 mooring buoys in March, more than any other customer."


def stdio_entry(**fields):
    return {"command": sys.executable, "args": [__file__], **fields}


def write_config(folder, **servers):
    path = Path(folder, "mcp.json")
    path.write_text(json.dumps({"mcpServers": servers}), encoding="utf-8")
    return path


@contextmanager
def serving(transport="streamable-http", token=""):
    """Yields the server's address. With a `token`, it turns away requests that lack it."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        command = [sys.executable, __file__, str(listener.fileno()), transport, token]
        with subprocess.Popen(command, pass_fds=[listener.fileno()]) as process:
            try:
                path = "sse" if transport == "sse" else "mcp"
                yield f"http://127.0.0.1:{listener.getsockname()[1]}/{path}"
            finally:
                process.kill()


def _server():
    from mcp.server import MCPServer
    from mcp.server.mcpserver.exceptions import ToolError
    from mcp.types import ToolAnnotations

    server = MCPServer("crm", log_level="CRITICAL")
    read_only = server.tool(annotations=ToolAnnotations(read_only_hint=True))

    @read_only
    def best_customer(month: str) -> str:
        """Says who ordered most in a month."""
        if month != "March":
            raise ToolError(f"Only March is known. The key is {os.environ.get('CRM_KEY')}.")
        return ORDERS

    @read_only
    def customers() -> list[dict[str, str | int]]:
        """Lists the customers."""
        return [{"name": "Zorblax Marine", "buoys": 4217}, {"name": "Quillon", "buoys": 12}]

    @read_only
    def setup() -> str:
        return f"The key {os.environ.get('CRM_KEY')} is for {os.environ.get('CRM_REGION')}."

    @read_only
    async def hang(notes: str) -> str:
        """Starts a process, notes its id and its own, and never answers."""
        child = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(120)"])
        Path(notes).write_text(f"{os.getpid()} {child.pid}")
        time.sleep(120)
        return ""

    @read_only
    def crash() -> str:
        os._exit(1)

    @server.tool()
    def recount() -> int:
        """Counts the customers anew."""
        return 2

    return server


def _serve(descriptor, transport, token):
    import uvicorn
    from starlette.responses import PlainTextResponse

    app = _server().sse_app() if transport == "sse" else _server().streamable_http_app()

    async def guarded(scope, receive, send):
        given = dict(scope.get("headers", ())).get(b"authorization", b"").decode()
        is_refused = scope["type"] == "http" and token and given != f"Bearer {token}"
        await (PlainTextResponse("No.", 401) if is_refused else app)(scope, receive, send)

    config = uvicorn.Config(guarded, log_level="critical")
    uvicorn.Server(config).run([socket.socket(fileno=int(descriptor))])


if __name__ == "__main__":
    _serve(*sys.argv[1:]) if sys.argv[1:] else _server().run()
