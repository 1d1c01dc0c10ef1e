"""The output of a background process.

Processes append to the file themselves. Through a pipe, they would die with the supervisor.
"""

import os
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO, Literal

Role = Literal["supervisor", "server", "worker"]
MAX_BYTES = 5_000_000
_TAIL_BYTES = 20_000


class LogFile:
    def __init__(self, folder: Path, role: Role) -> None:
        self.path = folder / f"stack-{role}.log"
        self._start = 0

    def open(self) -> BinaryIO:
        """For a new process. `recent` leaves out what earlier ones wrote."""
        self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        file = self.path.open("ab")
        self._start = file.tell()
        return file

    def recent(self) -> str:
        return self._tail(_TAIL_BYTES, self._start).decode(errors="replace")

    def last_line(self) -> str:
        lines = self.recent().strip().splitlines()
        return lines[-1].strip()[:500] if lines else ""

    def trim(self) -> None:
        """Copy and truncate, because the writer keeps the file open."""
        with suppress(OSError):
            if self.path.stat().st_size > MAX_BYTES:
                kept = self._tail(MAX_BYTES, 0)
                os.truncate(self.path, 0)
                self._start = 0
                self.path.with_suffix(".log.1").write_bytes(kept)

    def _tail(self, limit: int, start: int) -> bytes:
        try:
            with self.path.open("rb") as file:
                file.seek(max(start, file.seek(0, os.SEEK_END) - limit))
                return file.read(limit)
        except OSError:
            return b""
