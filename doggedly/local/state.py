"""What commands and the supervisor share on disk: one record, two locks and a timestamp.

The kernel frees a lock when its holder dies, so neither a crash nor a reboot leaves a stale one.
The record is believed only while the supervisor's lock is held.
"""

import json
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, fields
from pathlib import Path

from doggedly.local.server import LOOPBACK


@dataclass
class State:
    # Written by the command that launches a supervisor.
    binary: str = ""
    worker_module: str = ""
    log_folder: str = ""
    idle_seconds: int = 0
    salt: str = ""
    fingerprint: str = ""
    database: str = ""
    # Kept up to date by the supervisor, and handed on to the next one.
    port: int = 0
    ui_port: int = 0
    server_pid: int = 0
    worker_pid: int = 0
    ready: bool = False
    server_problem: str = ""
    worker_problem: str = ""

    @property
    def address(self) -> str:
        return f"{LOOPBACK}:{self.port}"


class StackFolder:
    def __init__(self, path: Path) -> None:
        self.path = path.resolve()
        self.database = self.path / "temporal.db"
        # Held for as long as a supervisor lives.
        self.supervisor_lock = self.path / "supervisor.lock"
        # Held by whoever starts, replaces or stops the stack.
        self.change_lock = self.path / "change.lock"
        self._record = self.path / "state.json"
        self._last_use = self.path / "last-use"

    def read(self) -> State:
        """Reads the record. A missing or damaged one is empty: all it holds can be found again."""
        try:
            stored = json.loads(self._record.read_bytes())
        except (OSError, ValueError):
            return State()
        known = {field.name for field in fields(State)}
        return State(**{name: stored[name] for name in known if name in stored})

    def write(self, state: State) -> None:
        draft = self._record.with_suffix(".draft")
        draft.write_text(json.dumps(asdict(state), indent=1))
        draft.replace(self._record)

    def supervised_state(self) -> State | None:
        import fcntl  # not on Windows, where this module is still imported

        with suppress(OSError), self.supervisor_lock.open("rb") as lock:
            try:
                # Shared, so that two commands that look at once do not see each other.
                fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
            except BlockingIOError:
                return self.read()
        return None

    def note_use(self) -> None:
        self._last_use.touch()

    def forget_use(self) -> None:
        if self._last_use.exists():
            self._last_use.unlink(missing_ok=True)

    def seconds_unused(self) -> float:
        try:
            return time.time() - self._last_use.stat().st_mtime
        except FileNotFoundError:
            return float("inf")


@contextmanager
def holding(lock: Path, wait_seconds: float) -> Iterator[int]:
    """Yields the lock's descriptor. A child that inherits it holds the lock after the block."""
    import fcntl

    deadline = time.monotonic() + wait_seconds
    descriptor = os.open(lock, os.O_RDWR | os.O_CREAT, 0o600)
    try:
        while True:
            try:
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            except BlockingIOError:
                if time.monotonic() >= deadline:
                    raise TimeoutError(f"another process holds {lock}") from None
                time.sleep(0.02)
        yield descriptor
    finally:
        os.close(descriptor)
