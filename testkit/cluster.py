"""A real Temporal server and real worker processes, for benchmarks that kill them."""

import asyncio
import multiprocessing
import os
import subprocess
import time
from collections.abc import Callable, Mapping
from multiprocessing.process import BaseProcess
from pathlib import Path
from typing import Self

from doggedly.local.binary import provide_temporal
from doggedly.local.server import announces_ready, free_port, server_command, server_environment
from doggedly.settings import Settings
from doggedly.worker import serve

_START_SECONDS = 60
# Workers are forked from a process that has imported these, which saves seconds for each kill.
_PRELOADED = [__name__, "doggedly.llm.claude", "anthropic.resources", "tavily"]


class Cluster:
    """Databases and logs go in `folder`. Of the user's settings, only the cache is used."""

    def __init__(self, folder: Path, variables: Mapping[str, str]) -> None:
        self._folder = folder
        self._binary = provide_temporal(Settings.from_variables(os.environ))
        self._port = free_port()
        self._server: subprocess.Popen[bytes] | None = None
        self._workers: list[BaseProcess] = []
        self._starts = 0
        self._forks = multiprocessing.get_context("forkserver")
        self._forks.set_forkserver_preload(_PRELOADED)
        own = {"DOGGEDLY_HOME": str(folder), "TEMPORAL_ADDRESS": f"127.0.0.1:{self._port}"}
        self.settings = Settings.from_variables({**variables, **own})

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        while self._workers:
            self.kill_worker()
        self.kill_server()

    @property
    def server_pid(self) -> int:
        assert self._server
        return self._server.pid

    async def start_server(self) -> None:
        log = self._new_log("server")
        command = server_command(
            self._binary, self._folder / "temporal.db", self._port, free_port()
        )
        with log.open("wb") as output:
            self._server = server = subprocess.Popen(
                command, stdout=output, stderr=output, env=server_environment()
            )
        await _started(
            log, lambda text: announces_ready(text, self._port), lambda: server.poll() is None
        )

    async def start_worker(self) -> None:
        log = self._new_log("worker")
        worker = self._forks.Process(target=_work, args=(self.settings, log))
        worker.start()
        self._workers.append(worker)
        await _started(log, lambda text: "worker started" in text, worker.is_alive)

    def kill_server(self) -> None:
        if self._server:
            self._server.kill()
            self._server.wait()

    def kill_worker(self) -> None:
        """The oldest one."""
        worker = self._workers.pop(0)
        worker.kill()
        worker.join()

    def _new_log(self, name: str) -> Path:
        self._starts += 1
        log = self._folder / f"{self._starts:04}-{name}.log"
        log.touch()
        return log


async def _started(log: Path, ready: Callable[[str], bool], alive: Callable[[], bool]) -> None:
    deadline = time.monotonic() + _START_SECONDS
    while not ready(log.read_text()):
        if not alive() or time.monotonic() > deadline:
            raise RuntimeError(f"It did not start. {log.name} says:\n{log.read_text()}")
        await asyncio.sleep(0.02)


def _work(settings: Settings, log: Path) -> None:
    environment = server_environment()
    os.environ.clear()
    os.environ.update(environment)
    with log.open("ab") as output:
        for stream in (1, 2):
            os.dup2(output.fileno(), stream)
    asyncio.run(serve(settings))
