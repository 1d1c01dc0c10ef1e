"""A real Postgres from conda-forge, for the tests and the benchmarks."""

import asyncio
import os
import pwd
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil
import psycopg
from filelock import FileLock
from platformdirs import site_cache_path

from doggedly.local.server import free_port

CONDA_PACKAGE = "postgresql >=18,<19"
_START_SECONDS = 60


def find_postgres(settings):
    """The folder of its programs, if it is downloaded."""
    folder = _cache(settings)
    return folder / "prefix" / "bin" if (folder / "complete").exists() else None


def provide_postgres(settings):
    folder = _cache(settings)
    if not find_postgres(settings):
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(folder / "download.lock"), tempfile.TemporaryDirectory(dir=folder) as scratch:
            if not find_postgres(settings):
                print("Downloading Postgres from conda-forge (once)…", file=sys.stderr)
                asyncio.run(_install(folder / "prefix", Path(scratch)))
                (folder / "complete").touch()
    return find_postgres(settings)


def _cache(settings):
    """Under root it runs as another user, who cannot reach root's home."""
    cache = site_cache_path("doggedly") if os.geteuid() == 0 else settings.doggedly_cache_dir
    return cache / "postgres"


async def _install(prefix, scratch):
    from rattler import Gateway, VirtualPackage, install, solve

    shutil.rmtree(prefix, ignore_errors=True)
    records = await solve(
        ["conda-forge"],
        [CONDA_PACKAGE],
        gateway=Gateway(cache_dir=scratch / "index"),
        virtual_packages=VirtualPackage.detect(),
    )
    await install(records, prefix, cache_dir=scratch / "packages", show_progress=False)


class Postgres:
    """Serves an empty database at `url` while in a `with` block."""

    def __init__(self, programs, *, durable=True):
        self._programs, self._durable = programs, durable
        self._port = free_port()
        self.url = f"postgresql://doggedly@127.0.0.1:{self._port}/postgres"

    def __enter__(self):
        self._folder = Path(tempfile.mkdtemp(prefix="doggedly-postgres-"))
        self._process_options = {"cwd": self._folder, "env": {"TZ": "UTC0"}}
        if os.geteuid() == 0:
            self._hand_to_nobody()
        options = ["--username=doggedly", "--auth=trust", "-E", "UTF8", "--no-locale", "--no-sync"]
        made = subprocess.run(
            [self._programs / "initdb", *options, "data"],
            capture_output=True,
            **self._process_options,
        )
        if made.returncode:
            raise RuntimeError(f"initdb failed:\n{made.stderr.decode()}")
        self.start()
        return self

    def __exit__(self, *_):
        self._process.send_signal(signal.SIGQUIT)  # at once, but it frees its shared memory
        self._process.wait()
        shutil.rmtree(self._folder)

    def start(self):
        settings = ["listen_addresses=127.0.0.1", f"port={self._port}", "unix_socket_directories="]
        settings.append(f"fsync={self._durable}")
        log = self._folder / "server.log"
        with log.open("ab") as output:
            self._process = subprocess.Popen(
                [self._programs / "postgres", "-D", "data", *(f"--{each}" for each in settings)],
                stdout=output,
                stderr=output,
                **self._process_options,
            )
        deadline = time.monotonic() + _START_SECONDS
        while self._process.poll() is None and time.monotonic() < deadline:
            with suppress(psycopg.OperationalError), psycopg.connect(self.url) as connection:
                self.version = connection.info.parameter_status("server_version")
                return
            time.sleep(0.05)
        self._process.kill()
        raise RuntimeError(f"Postgres did not start:\n{log.read_text()}")

    def kill(self):
        """All its processes, without warning."""
        server = psutil.Process(self._process.pid)
        server.suspend()
        for process in [*server.children(), server]:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        self._process.wait()

    def _hand_to_nobody(self):
        """Postgres refuses to run as root."""
        nobody = pwd.getpwnam("nobody")
        os.chown(self._folder, nobody.pw_uid, nobody.pw_gid)
        self._process_options |= {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
