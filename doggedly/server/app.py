"""The web server: the REST API, and the pages that call it."""

import asyncio
import socket
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path

import uvicorn
from fastapi import Depends, FastAPI, Request
from fastapi.responses import FileResponse
from fastapi.security import HTTPBearer
from fastapi.staticfiles import StaticFiles

from doggedly.client import CallerLimits, Client
from doggedly.core.errors import DoggedlyError, ErrorKind
from doggedly.logs import log_to_stderr
from doggedly.server.errors import Failure, handle_errors
from doggedly.server.gate import API, Access, Gate, is_loopback
from doggedly.server.routes import memory, monitors, reports, runs, service, steering
from doggedly.settings import Settings

_STATIC = Path(__file__).parent / "static"
_PAGES = ("", "runs", "runs/{id}", "monitors", "monitors/{name}", "new-monitor", "memory", "spend")
_SHORTEST_TOKEN = 16


def build_app(client: Client, token: str) -> FastAPI:
    """Builds the API and the pages around a client, which the caller opens and closes."""
    app = FastAPI(
        title="Doggedly",
        version=version("doggedly"),
        openapi_url=f"{API}/openapi.json",
        # FastAPI's own pages load scripts from a CDN.
        docs_url=None,
        redoc_url=None,
        redirect_slashes=False,
        generate_unique_id_function=lambda route: route.name,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    app.state.client, app.state.access = client, Access(token)
    failure = {"model": Failure, "description": "An error"}
    # It only describes the scheme; the gate holds it.
    described = [Depends(HTTPBearer(auto_error=False))] if token else []
    for module in (runs, steering, reports, monitors, memory, service):
        app.include_router(
            module.router, prefix=API, responses={"default": failure}, dependencies=described
        )
    for page in (*_PAGES, "docs"):
        app.add_api_route(f"/{page}", _page, methods=["GET", "HEAD"], include_in_schema=False)
    app.mount("/static", StaticFiles(directory=_STATIC))
    handle_errors(app)
    app.add_middleware(Gate, access=app.state.access)
    return app


async def _page(request: Request) -> FileResponse:
    """Serves the one file behind all pages. It holds no data, and asks for a token if need be."""
    status = 200 if request.app.state.access.admits(request) else 401
    return FileResponse(_STATIC / "index.html", status)


async def serve(settings: Settings, host: str, port: int, on_ready: Callable[[str], None]) -> None:
    """Serves until SIGINT or SIGTERM. `on_ready` is given the server's address."""
    token = settings.doggedly_token
    if not (token or is_loopback(host)) or 0 < len(token) < _SHORTEST_TOKEN:
        cause = f"Serving on {host} needs DOGGEDLY_TOKEN." if not token else "The token is short."
        fix = f"Set DOGGEDLY_TOKEN to {_SHORTEST_TOKEN} or more random characters."
        raise DoggedlyError(ErrorKind.USAGE, cause, fix)
    limits = CallerLimits.for_callers(settings, remote=bool(token))
    log_to_stderr()
    with _listening(host, port) as listener:
        async with Client(settings, limits=limits) as client:
            config = uvicorn.Config(
                build_app(client, token),
                log_level="warning",
                server_header=False,
                ws="none",
                timeout_graceful_shutdown=2,
            )
            on_ready(f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}")
            await _Server(config).serve([listener])


class _Server(uvicorn.Server):
    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        asyncio.get_running_loop().call_later(1, self._hang_up)
        await super().shutdown(sockets)

    def _hang_up(self) -> None:
        """Closes event streams, which never end by themselves and log a traceback if cancelled."""
        for connection in self.server_state.connections:
            connection.transport.close()


def _listening(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family)
    except (OSError, OverflowError, TypeError) as error:
        cause = (
            f"Cannot listen on {host}, port {port}: {getattr(error, 'strerror', None) or error}."
        )
        raise DoggedlyError(ErrorKind.USAGE, cause, "Try another --host or --port.") from None
    # Connections inherit it. Without it each reply waits 40 ms between its head and its body.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
