"""Reads documents in parser processes, for async callers."""

import asyncio
from concurrent.futures import ThreadPoolExecutor

from doggedly.core.evidence import Document
from doggedly.readers.parsers import Parsers


class ReaderPool:
    def __init__(self, size: int) -> None:
        self._parsers = Parsers(size)
        # Threads of its own: waiting documents must not use up the loop's default executor.
        self._threads = ThreadPoolExecutor(size, thread_name_prefix="reader")

    async def read(self, data: bytes, *, url: str, content_type: str = "") -> Document:
        return await asyncio.get_running_loop().run_in_executor(
            self._threads, self._parsers.read, data, url, content_type
        )

    async def close(self) -> None:
        await asyncio.to_thread(self._parsers.close)
        self._threads.shutdown(wait=False)
