"""Start, find and end the processes of one stack, and keep their output.

Each names the stack's folder on its command line, and that is how it is found. A recorded process
id proves nothing: after a reboot it belongs to a stranger.
"""

import os
import signal
import subprocess
import sys
import time
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO, Literal

import psutil

from doggedly.local.state import StackFolder

Role = Literal["supervisor", "server", "worker"]
MAX_BYTES = 5_000_000
_TAIL_BYTES = 20_000
# A worker waits up to five minutes for a paid reply. The supervisor has nothing to save.
GRACE_SECONDS: Mapping[Role, float] = {"supervisor": 0, "worker": 320, "server": 5}


class LogFile:
    """A process appends to it itself. Through a pipe, it would die with the supervisor."""

    def __init__(self, folder: Path, role: Role) -> None:
        self.path = folder / f"stack-{role}.log"
        self._start = 0

    def open(self) -> BinaryIO:
        """Opens the file for a new process. `recent` leaves out what earlier ones wrote."""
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
        """Rotates a large file by copying and truncating, because the writer keeps it open."""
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


def python_command(folder: StackFolder, role: Role, module: str) -> list[str]:
    # Python ignores -X options that it does not know.
    return [sys.executable, "-X", _mark(folder, role), "-u", "-m", module]


def _mark(folder: StackFolder, role: Role) -> str:
    if role == "server":
        return f"--db-filename={folder.database}"
    return f"doggedly-{role}={folder.path}"


def spawn(
    command: Sequence[str],
    folder: StackFolder,
    environment: Mapping[str, str],
    log: LogFile,
    descriptor: int,
) -> subprocess.Popen[bytes]:
    """Starts a detached process that holds `descriptor`, in a folder that has no `.env`."""
    with log.open() as output:
        return subprocess.Popen(
            command,
            cwd=folder.path,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            pass_fds=[descriptor],
            start_new_session=True,
        )


def find(folder: StackFolder, role: Role) -> list[psutil.Process]:
    signature = {_mark(folder, role), "start-dev" if role == "server" else "-X"}
    found = []
    for pid in psutil.pids():
        with suppress(psutil.Error):
            process = psutil.Process(pid)
            if signature <= set(process.cmdline()):
                found.append(process)
    return found


def is_alive(process: psutil.Process) -> bool:
    """Counts a zombie as dead: in a container with no init process it stays one for ever."""
    try:
        if not process.is_running():
            return False
        # A killed process shows as a zombie while its other threads still hold its ports.
        return process.status() != psutil.STATUS_ZOMBIE or process.num_threads() > 1
    except psutil.Error:
        return False


def ask_to_end(process: psutil.Process) -> None:
    with suppress(psutil.NoSuchProcess):
        process.terminate()
        process.resume()  # a stopped process would not see the signal


def kill(process: psutil.Process) -> None:
    """Kills the process and whatever it started, since they share its process group."""
    with suppress(psutil.NoSuchProcess):
        process.kill()
    # While a group has members, its id is given to no other process.
    if process.is_running() or not psutil.pid_exists(process.pid):
        with suppress(OSError):
            os.killpg(process.pid, signal.SIGKILL)


def end(processes: Sequence[psutil.Process], role: Role) -> None:
    doomed = list(processes)
    # The worker's document readers are in process groups of their own.
    for process in processes if role == "worker" else ():
        with suppress(psutil.Error):
            doomed += process.children(recursive=True)
    if grace := GRACE_SECONDS[role]:
        for process in processes:
            ask_to_end(process)
        _await_death(processes, grace)
    for process in doomed:
        kill(process)
    _await_death(doomed, 10)


def dismiss(supervisors: Sequence[psutil.Process]) -> None:
    """Has supervisors end their worker and then their server, even if we are interrupted."""
    for supervisor in supervisors:
        ask_to_end(supervisor)
    _await_death(supervisors, sum(GRACE_SECONDS.values()))


def _await_death(processes: Iterable[psutil.Process], seconds: float) -> None:
    deadline = time.monotonic() + seconds
    while any(map(is_alive, processes)) and time.monotonic() < deadline:
        time.sleep(0.02)
