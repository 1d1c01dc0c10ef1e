"""What a document may cost in bytes, time and memory, and the watch that holds a parser to it."""

import threading
from collections.abc import Callable
from contextlib import suppress

import psutil

LARGEST_FILE = 50_000_000
LARGEST_PDF = 250_000_000
MOST_MEMORY = 3_000_000_000

# Times are the processor's, so that a busy machine loses no document.
SECONDS_A_DOCUMENT = 30.0
MOST_SECONDS = 3 * 3600
# The clock only ends a parser that waits for ever. It runs this many times as long.
CLOCK_FACTOR = 10

_SECONDS_A_BYTE = 2e-6
_SECONDS_A_PAGE = 0.05
_TICK_SECONDS = 0.05


def is_pdf(start: bytes | bytearray) -> bool:
    """Whether a file that starts so may be as large as `LARGEST_PDF`."""
    return b"%PDF-" in start[:1024]


def seconds_allowed(size: int, pages: int = 0) -> float:
    """Gives the time for the next page, or for the work on the whole after `pages` of them."""
    return SECONDS_A_DOCUMENT + min(size, LARGEST_FILE) * _SECONDS_A_BYTE + pages * _SECONDS_A_PAGE


class Watch:
    """Stops a parser that exceeds a limit on one document, and then holds the `cause`.

    It looks from outside. The system's own limits differ by platform, and count the address space
    that numpy and onnxruntime reserve without using it.
    """

    def __init__(
        self,
        process: psutil.Process,
        size: int,
        unwanted: threading.Event,
        stop: Callable[[], None],
    ) -> None:
        self.cause = ""
        self._process = process
        self._size = size
        self._unwanted = unwanted
        self._stop = stop
        self._pages = 0
        self._done = threading.Event()
        self._thread = threading.Thread(target=self._run, daemon=True)

    def __enter__(self) -> "Watch":
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._done.set()
        self._thread.join()

    def advance(self) -> None:
        self._pages += 1

    def _run(self) -> None:
        with suppress(psutil.Error):  # it has ended, which its reader sees
            self.cause = self._first_excess()
        if self.cause:
            self._stop()

    def _first_excess(self) -> str:
        start = latest = self._seconds_used()
        # Ticks are counted, so that a sleeping laptop costs one.
        pages, waited = 0, 0.0
        while not self._done.wait(_TICK_SECONDS):
            used = self._seconds_used()
            waited += _TICK_SECONDS
            if pages != self._pages:
                pages, latest, waited = self._pages, used, 0
            allowed = seconds_allowed(self._size, pages)
            if self._unwanted.is_set():
                return "It is no longer wanted."
            if self._process.memory_info().rss > MOST_MEMORY:
                return f"Parsing it needs more than {MOST_MEMORY / 1e9:g} GB of memory."
            if used - latest > allowed or used - start > MOST_SECONDS:
                return f"Parsing it took over {used - start:.0f} s of processor time."
            if waited > allowed * CLOCK_FACTOR:
                return f"Parsing it took over {waited:.0f} s without getting further."
        return ""

    def _seconds_used(self) -> float:
        times = self._process.cpu_times()
        return times.user + times.system
