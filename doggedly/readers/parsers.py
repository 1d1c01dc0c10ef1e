"""Parser processes, so that one which hangs, swells or crashes costs one document."""

import asyncio
import json
import queue
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import psutil

from doggedly.core.errors import DoggedlyError, ErrorKind
from doggedly.core.evidence import Document
from doggedly.readers import limits

# Not multiprocessing, which would run the caller's __main__ again.
_PROGRAM = (
    "import sys; sys.path[:] = sys.argv[1:]; from doggedly.readers.child import serve; serve()"
)


class ParserLostError(DoggedlyError):
    """The process ended without an answer, which may not be the document's fault."""


class Parsers:
    """Up to `size` processes, started when needed. It blocks, and threads may share it."""

    def __init__(self, size: int) -> None:
        self._all = [_Parser() for _ in range(size)]
        self._idle: queue.LifoQueue[_Parser] = queue.LifoQueue()
        for parser in self._all:
            self._idle.put(parser)

    def read(
        self, data: bytes, url: str, content_type: str = "", unwanted: threading.Event | None = None
    ) -> Document:
        """Reads a document. Setting `unwanted` stops its parser."""
        parser = self._idle.get()
        try:
            return parser.read(data, url, content_type, unwanted or threading.Event())
        finally:
            self._idle.put(parser)

    def close(self) -> None:
        """Stops the processes. Reads in flight fail at once."""
        for parser in self._all:
            parser.close()


class _Parser:
    _usage: psutil.Process

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        self._closed = False
        self._lifecycle = threading.Lock()
        self._busy = threading.Lock()

    def read(self, data: bytes, url: str, content_type: str, unwanted: threading.Event) -> Document:
        request = {"size": len(data), "url": url, "content_type": content_type}
        with self._busy:
            line = self._ask(json.dumps(request).encode() + b"\n", data, unwanted)
        reply = json.loads(line)
        if "document" not in reply:
            raise DoggedlyError(ErrorKind(reply["kind"]), reply["cause"], reply["fix"])
        return Document.model_validate(reply["document"])

    def close(self) -> None:
        with self._lifecycle:
            self._closed = True
            if self._process:
                self._process.kill()
        with self._busy:
            self._discard()

    def _ask(self, request: bytes, data: bytes, unwanted: threading.Event) -> bytes:
        process = self._running()
        assert process.stdin and process.stdout
        line = b""
        with (
            limits.Watch(self._usage, len(data), unwanted, process.kill) as watch,
            suppress(OSError),
        ):
            process.stdin.write(request)
            process.stdin.write(data)
            process.stdin.flush()
            while (line := process.stdout.readline()) == b"\n":
                watch.advance()
        if line.endswith(b"\n") and not watch.cause:
            with suppress(psutil.Error):
                # What a large document leaves behind must not count against the next.
                if self._usage.memory_info().rss > limits.MOST_MEMORY / 4:
                    self._discard()
            return line
        self._discard()
        if self._closed:
            raise _stopping()
        raise ParserLostError(ErrorKind.UNREADABLE, watch.cause or "Its parser crashed.")

    def _running(self) -> subprocess.Popen[bytes]:
        if self._process and self._process.poll() is None:
            return self._process
        self._discard()
        with self._lifecycle:
            if self._closed:
                raise _stopping()
            self._process = subprocess.Popen(
                [sys.executable, "-c", _PROGRAM, *filter(None, sys.path)],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                start_new_session=True,  # Ctrl-C is for the parent to handle
            )
        assert self._process.stdout
        ready = next((line for line in self._process.stdout if line.endswith(b" ready\n")), None)
        if ready is None:
            self._discard()
            raise DoggedlyError(
                ErrorKind.UNAVAILABLE,
                "A parser process did not start.",
                "Check that there is free memory, then reinstall Doggedly.",
            )
        # It names itself, because on Windows the process that was started may be a launcher.
        self._usage = psutil.Process(int(ready.split()[-2]))
        return self._process

    def _discard(self) -> None:
        with self._lifecycle:
            process, self._process = self._process, None
        if process:
            with suppress(OSError), process:  # closes the pipes and reaps it
                process.kill()
            process.wait()


class ReaderPool:
    """Reads documents in parser processes, for async callers."""

    def __init__(self, size: int) -> None:
        self._parsers = Parsers(size)
        # Threads of its own: waiting documents must not use up the loop's default executor.
        self._threads = ThreadPoolExecutor(size, thread_name_prefix="reader")

    async def read(self, data: bytes, *, url: str, content_type: str = "") -> Document:
        unwanted = threading.Event()
        try:
            return await asyncio.get_running_loop().run_in_executor(
                self._threads, self._parsers.read, data, url, content_type, unwanted
            )
        finally:
            unwanted.set()  # a long document must not keep its parser once it is cancelled

    async def close(self) -> None:
        await asyncio.to_thread(self._parsers.close)
        self._threads.shutdown(wait=False)


def _stopping() -> DoggedlyError:
    return DoggedlyError(ErrorKind.UNAVAILABLE, "The parsers have been shut down.")
