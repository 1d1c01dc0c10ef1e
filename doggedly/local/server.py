"""How the Temporal dev server is launched: its ports and its options."""

import os
import re
import socket
from collections.abc import Collection
from pathlib import Path

LOOPBACK = "127.0.0.1"
SEARCH_ATTRIBUTES = {
    "DoggedlyState": "Keyword",
    "DoggedlyPhase": "Keyword",
    "DoggedlyCostUsd": "Double",
}
_OPTIONS = (
    # Together these cut the server's cost per step to about a third.
    "--dynamic-config-value=system.enableActivityEagerExecution=true",
    "--dynamic-config-value=history.transferProcessorMaxPollRPS=1000",
    "--sqlite-pragma=journal_mode=WAL",
    # NORMAL is faster, but loses the last commits when the power fails.
    "--sqlite-pragma=synchronous=FULL",
    *(f"--search-attribute={name}={kind}" for name, kind in SEARCH_ATTRIBUTES.items()),
)


def server_command(binary: Path, database: Path, port: int, ui_port: int) -> list[str]:
    return [
        str(binary),
        "server",
        "start-dev",
        f"--ip={LOOPBACK}",
        f"--port={port}",
        f"--ui-port={ui_port}",
        f"--db-filename={database}",
        *_OPTIONS,
    ]


def server_environment() -> dict[str, str]:
    """No keys, no proxy, no profile of another cluster, and no check for new versions."""
    kept = ("PATH", "HOME", "TMPDIR", "TZ", "SYSTEMROOT", "APPDATA")
    return {name: os.environ[name] for name in kept if name in os.environ} | {
        "TEMPORAL_VERSION_CHECK_DISABLED": "1"
    }


def announces_ready(output: str, port: int) -> bool:
    """The server prints its address once it listens and has registered the search attributes.

    Probing the port instead could take a stranger's server for ours.
    """
    return any(
        "Server:" in line and line.rstrip().endswith(f":{port}") for line in output.splitlines()
    )


def server_version(output: str) -> tuple[int, int] | None:
    """From `temporal --version`. Some builds give the CLI's own version as 0.0.0."""
    match = re.search(r"Server (\d+)\.(\d+)", output)
    return (int(match[1]), int(match[2])) if match else None


def free_port(*preferred: int, avoid: Collection[int] = ()) -> int:
    """The first preferred port that is free, or else any free one."""
    for port in (*(port for port in preferred if port and port not in avoid), 0):
        with socket.socket() as probe:
            if os.name == "posix":
                # As the server does, so that its own closed connections do not count as busy.
                probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            try:
                probe.bind((LOOPBACK, port))
                probe.listen()
            except OSError:
                continue
            return int(probe.getsockname()[1])
    raise OSError(f"no port is free on {LOOPBACK}")


def is_listening(port: int) -> bool:
    with socket.socket() as probe:
        probe.settimeout(1)
        return probe.connect_ex((LOOPBACK, port)) == 0
