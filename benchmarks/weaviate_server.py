"""A Weaviate server that a benchmark starts, kills and starts again."""

import os
import shlex
import subprocess
import time
from contextlib import suppress
from pathlib import Path
from typing import Self

import httpx

from doggedly.local.server import free_port

HELP = "the command that starts a Weaviate server; its ports and folder are added"
_START_SECONDS = 180


class WeaviateServer:
    def __init__(self, command: str, folder: Path) -> None:
        self._folder = folder
        folder.mkdir(exist_ok=True)
        port, grpc = str(free_port()), str(free_port())
        self._url = f"http://127.0.0.1:{port}"
        self._command = [*shlex.split(command), "--host=127.0.0.1", f"--port={port}"]
        self._environment = {
            "DISABLE_TELEMETRY": "true",
            "GO_PROFILING_DISABLE": "true",
            "AUTHENTICATION_ANONYMOUS_ACCESS_ENABLED": "true",
            "PERSISTENCE_DATA_PATH": str(folder / "data"),
            "GRPC_PORT": grpc,
            "CLUSTER_HOSTNAME": "node",
            "CLUSTER_ADVERTISE_ADDR": "127.0.0.1",
            "CLUSTER_BIND_ADDR": "127.0.0.1",
        }
        self.variables = {"WEAVIATE_URL": self._url, "WEAVIATE_GRPC_PORT": grpc}

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()

    @property
    def version(self) -> str:
        return httpx.get(f"{self._url}/v1/meta", trust_env=False).json()["version"]

    def start(self) -> None:
        log = self._folder / "server.log"
        with log.open("ab") as output:
            self._process = subprocess.Popen(
                [*self._command, "--scheme=http"],
                env=os.environ | self._environment,
                stdout=output,
                stderr=output,
            )
        deadline = time.monotonic() + _START_SECONDS
        while self._process.poll() is None and time.monotonic() < deadline:
            with suppress(httpx.HTTPError):
                if httpx.get(f"{self._url}/v1/.well-known/ready", trust_env=False).is_success:
                    return
            time.sleep(0.2)
        self.kill()
        raise RuntimeError(f"Weaviate did not start:\n{log.read_text()[-2000:]}")

    def kill(self) -> None:
        self._process.kill()
        self._process.wait()
