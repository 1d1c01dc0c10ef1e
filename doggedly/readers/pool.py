"""Reads documents in parser processes, for async callers."""

import asyncio
from concurrent.futures import ThreadPoolExecutor

from doggedly.core.evidence import Document
from doggedly.readers.parsers import Parsers

_SAMPLE = b"<html><body><p>A page that makes a process load its HTML parser.</p></body></html>"


class ReaderPool:
    def __init__(self, size: int) -> None:
        self._size = size
        self._parsers = Parsers(size)
        # Threads of its own: waiting documents must not use up the loop's default executor.
        self._threads = ThreadPoolExecutor(size, thread_name_prefix="reader")

    async def read(self, data: bytes, *, url: str, content_type: str = "") -> Document:
        return await asyncio.get_running_loop().run_in_executor(
            self._threads, self._parsers.read, data, url, content_type
        )

    async def warm(self) -> None:
        """Starts every process now, so that the first pages do not wait for it."""
        await asyncio.gather(*(self.read(_SAMPLE, url="about:blank") for _ in range(self._size)))

    async def close(self) -> None:
        await asyncio.to_thread(self._parsers.close)
        self._threads.shutdown(wait=False)
