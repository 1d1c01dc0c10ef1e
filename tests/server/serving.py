"""The real server on a free port, in this process."""

import asyncio
import socket
from contextlib import asynccontextmanager

import httpx
import uvicorn

from doggedly.client import CallerLimits, Client
from doggedly.server.app import build_app
from doggedly.server.gate import API


@asynccontextmanager
async def served(lab, port=0):
    """Takes `lab.variables` as they are now. Yields an httpx client, without the token."""
    settings = lab.settings
    limits = CallerLimits.for_callers(settings, remote=bool(settings.doggedly_token))
    async with Client(settings, limits=limits) as client:
        app = build_app(client, settings.doggedly_token)
        config = uvicorn.Config(app, log_config=None, ws="none", timeout_graceful_shutdown=0)
        server = uvicorn.Server(config)
        with socket.create_server(("127.0.0.1", port)) as listener:
            listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            url = f"http://127.0.0.1:{listener.getsockname()[1]}{API}"
            serving = asyncio.create_task(server.serve([listener]))
            try:
                async with httpx.AsyncClient(base_url=url, timeout=60) as api:
                    yield api
            finally:
                server.should_exit = True
                await serving
