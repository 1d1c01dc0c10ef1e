"""The background process that keeps one home's server and worker alive, until they are idle.

Its own environment is the worker's, so keys live in memory only. To change them, a command kills
the supervisor and launches another, which takes over the running server.
"""

import logging
import os
import signal
import sys
import time
from dataclasses import replace
from pathlib import Path

from doggedly.local.children import Server, ServerWillNotStartError, Worker
from doggedly.local.logfile import LogFile
from doggedly.local.state import StackFolder, holding
from doggedly.local.workload import may_have_work

_logger = logging.getLogger(__name__)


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
        if may_have_work(self._state.ui_port):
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
