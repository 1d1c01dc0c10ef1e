"""Recordings hold the addresses of pages, so the stand-in web must always be at the same one."""

import asyncio
from contextlib import asynccontextmanager, closing, suppress
from urllib.parse import urlsplit

# Below the ports that a system hands out by itself.
HOST, PORT = "127.0.0.1", 24817
_TURN_SECONDS = 180


@asynccontextmanager
async def at_fixed_address(web):
    """Relays to `web`. Tests in other processes wait for the port, and so take turns."""
    own = urlsplit(web.url)
    connections = {}

    async def relay(reader, writer):
        connections[asyncio.current_task()] = writer
        with closing(writer), suppress(ConnectionError):
            web_reader, web_writer = await asyncio.open_connection(own.hostname, own.port)
            await asyncio.gather(_copy(reader, web_writer), _copy(web_reader, writer))

    with closing(await _listen(relay)):
        web.url = f"http://{HOST}:{PORT}"
        try:
            yield
        finally:
            for writer in connections.values():
                writer.close()
            await asyncio.gather(*connections)


async def _listen(relay):
    for _ in range(_TURN_SECONDS * 10):
        with suppress(OSError):
            return await asyncio.start_server(relay, HOST, PORT)
        await asyncio.sleep(0.1)
    raise TimeoutError(f"Another program keeps the port {PORT}, which the recordings need.")


async def _copy(reader, writer):
    with closing(writer), suppress(ConnectionError):
        while data := await reader.read(65536):
            writer.write(data)
            await writer.drain()
