"""The background process that keeps one home's server and worker alive, until they are idle.

Its own environment is the worker's, so keys live in memory only. To change them, a command kills
the supervisor and launches another, which takes over the running server.
"""

import logging
import os
import signal
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import psutil

from doggedly.local import processes, server
from doggedly.local.processes import LogFile, Role
from doggedly.local.state import StackFolder, State, holding

_SERVER_ATTEMPTS = 3
_LONGEST_PAUSE_SECONDS = 15

_logger = logging.getLogger(__name__)


class ServerWillNotStartError(Exception):
    pass


class _Child:
    """The server or the worker. Either may be taken over, still running, from a predecessor."""

    def __init__(self, role: Role, folder: StackFolder, state: State) -> None:
        self.log = LogFile(Path(state.log_folder), role)
        self._role = role
        self._folder = folder
        self._state = state
        self._process: psutil.Process | None = None
        self._handle: subprocess.Popen[bytes] | None = None
        self._started = time.monotonic()

    def stop(self) -> None:
        if self._process:
            processes.end([self._process], self._role)
            self._bury(self._process)

    @property
    def _age(self) -> float:
        return time.monotonic() - self._started

    def _start(self, command: Sequence[str], environment: Mapping[str, str], claim: int) -> int:
        self._handle = processes.spawn(command, self._folder, environment, self.log, claim)
        self._process = psutil.Process(self._handle.pid)
        self._started = time.monotonic()
        _logger.info("Started the %s as process %d", self._role, self._handle.pid)
        return self._handle.pid

    def _bury(self, process: psutil.Process) -> int | None:
        """The exit status, which is unknown for a process that was taken over."""
        processes.kill(process)
        status = self._handle.wait() if self._handle else None
        _logger.info("The %s ended with status %s", self._role, status)
        self._process = self._handle = None
        return status


class Server(_Child):
    def __init__(self, folder: StackFolder, state: State) -> None:
        super().__init__("server", folder, state)
        self._failures = 0
        found = processes.find(folder, "server")
        survivors = bool(found or processes.find(folder, "worker"))
        self.claim = server.claim_port(state.port, ours=survivors and state.port > 0)
        state.port = self.claim.getsockname()[1]
        self._process = next(filter(self._is_current, found), None)
        if self._process is None:
            state.server_pid = 0
            # Two servers must never share the database.
            processes.end(found, "server")

    def tend(self) -> None:
        """Sets `state.server_pid` while the server is up."""
        state = self._state
        if self._process is None:
            self._launch()
        elif processes.is_alive(self._process) and state.server_pid:
            return
        elif not processes.is_alive(self._process) or self._age > server.SERVER_START_SECONDS:
            self._failures = 0 if state.server_pid else self._failures + 1
            state.server_pid = 0
            too_slow = processes.is_alive(self._process)
            status = self._bury(self._process)
            if too_slow:
                raise ServerWillNotStartError(
                    f"it was not up in {server.SERVER_START_SECONDS} seconds"
                )
            if self._failures >= _SERVER_ATTEMPTS:
                raise ServerWillNotStartError(self.log.last_line() or f"exit status {status}")
        elif server.announces_ready(self.log.recent(), state.port):
            state.server_pid = self._process.pid

    def _launch(self) -> None:
        state = self._state
        if server.free_port(state.port) != state.port:
            self.claim.close()
            self.claim = server.claim_port(0, ours=False)
            state.port = self.claim.getsockname()[1]
        state.ui_port = server.free_port(state.ui_port, avoid=[state.port])
        self._start(self._command(), server.server_environment(), self.claim.fileno())

    def _command(self) -> list[str]:
        state = self._state
        return server.server_command(
            Path(state.binary), self._folder.database, state.port, state.ui_port
        )

    def _is_current(self, process: psutil.Process) -> bool:
        """A new version of Doggedly may need other options, such as a search attribute."""
        options = self._command()[1:]
        try:
            same_options = process.cmdline()[-len(options) :] == options
        except psutil.Error:
            return False
        return same_options and process.pid == self._state.server_pid


class Worker(_Child):
    def __init__(self, folder: StackFolder, state: State) -> None:
        super().__init__("worker", folder, state)
        self._address = state.address
        self._failures = 0
        self._due = self._trusted_age = 0.0
        found = processes.find(folder, "worker")
        self._process = next((each for each in found if each.pid == state.worker_pid), None)
        # A worker that is replaced stops taking tasks now, and drains beside its successor.
        self._retired = [each for each in found if each is not self._process]
        self._drained_by = time.monotonic() + processes.GRACE_SECONDS["worker"]
        for process in self._retired:
            processes.ask_to_end(process)

    def tend(self, claim: int) -> None:
        state = self._state
        for process in self._retired[:]:
            if time.monotonic() > self._drained_by or not processes.is_alive(process):
                processes.kill(process)
                self._retired.remove(process)
        if self._process and self._address != state.address:
            # Whoever has the old port now is a stranger.
            self._bury(self._process)
        if self._process and not processes.is_alive(self._process):
            self._note_death(self._bury(self._process))
        if self._process and self._age > self._trusted_age:
            self._failures, state.worker_problem = 0, ""
        if self._process is None and time.monotonic() >= self._due:
            self._address = state.address
            state.worker_pid = self._start(
                processes.python_command(self._folder, "worker", state.worker_module),
                {**os.environ, "TEMPORAL_ADDRESS": state.address},
                claim,
            )

    def stop(self) -> None:
        super().stop()
        processes.end(self._retired, "worker")

    def _note_death(self, status: int | None) -> None:
        self._state.worker_pid = 0
        if status in (None, -signal.SIGKILL, -signal.SIGTERM):
            return  # not its own fault, so it is restarted at once
        self._failures += 1
        self._due = time.monotonic() + min(0.2 * self._failures**2, _LONGEST_PAUSE_SECONDS)
        # The next one is healthy once it has clearly outlived this one.
        self._trusted_age = min(2 * self._age + 5, 60)
        if self._failures > 1:
            self._state.worker_problem = self.log.last_line() or f"exit status {status}"


class Supervisor:
    def __init__(self, folder: StackFolder, lock: int) -> None:
        self._folder = folder
        self._lock = lock
        self._state = folder.read()
        self._published = replace(self._state)
        self._log = LogFile(Path(self._state.log_folder), "supervisor")
        self._signalled = False
        self._busy_at = self._asked_at = time.monotonic()
        self._server = Server(folder, self._state)
        if self._state.port != self._published.port:
            self._state.worker_pid = 0
        self._worker = Worker(folder, self._state)

    def run(self) -> None:
        signal.signal(signal.SIGTERM, self._on_signal)
        try:
            while not (reason := self._reason_to_stop()):
                self._server.tend()
                self._worker.tend(self._server.claim.fileno())
                self._state.ready = self._state.server_pid > 0
                self._publish()
                for log in (self._log, self._server.log, self._worker.log):
                    log.trim()
                time.sleep(0.2 if self._state.ready else 0.02)
            _logger.info("Stopping: %s", reason)
        except (ServerWillNotStartError, OSError) as error:
            _logger.error("Giving up: %s", error)
            self._state.server_problem = str(error)
        finally:
            self._state.ready = False
            self._state.server_pid = self._state.worker_pid = 0
            self._publish()
            self._worker.stop()
            self._server.stop()

    def _on_signal(self, *_: object) -> None:
        self._signalled = True

    def _reason_to_stop(self) -> str:
        if self._signalled:
            return "asked to"
        if not self._has_home():
            return "the stack's folder was removed"
        if self._state.ready and self._is_idle() and self._withdraw():
            return f"idle for {self._state.idle_seconds} seconds"
        return ""

    def _has_home(self) -> bool:
        try:
            return os.path.samestat(os.fstat(self._lock), self._folder.supervisor_lock.stat())
        except OSError:
            return False

    def _is_idle(self) -> bool:
        now, limit = time.monotonic(), self._state.idle_seconds
        if now - self._asked_at < min(limit / 4, 30):
            return False
        self._asked_at = now
        if server.may_have_work(self._state.ui_port):
            self._busy_at = now
        return min(now - self._busy_at, self._folder.seconds_unused()) > limit

    def _withdraw(self) -> bool:
        """A command notes its use and then reads the record; this does the reverse.

        So either the command sees that the stack is going, or the stack sees the command and stays.
        """
        try:
            with holding(self._folder.change_lock, wait_seconds=0):
                self._state.ready = False
                self._publish()
                return self._folder.seconds_unused() > self._state.idle_seconds
        except TimeoutError:
            return False

    def _publish(self) -> None:
        if self._state != self._published and self._has_home():
            try:
                self._folder.write(self._state)
            except OSError as error:
                _logger.error("Cannot record the stack's state: %s", error)
            else:
                self._published = replace(self._state)


if __name__ == "__main__":
    # The launching process may live long, and must not be left with a zombie child.
    if os.fork() == 0:
        logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s")
        Supervisor(StackFolder(Path.cwd()), lock=int(sys.argv[1])).run()
