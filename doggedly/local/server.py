"""The Temporal dev server: its options, its ports, and whether it has anything to do."""

import json
import os
import re
import socket
from collections.abc import Collection, Iterator
from contextlib import closing
from http.client import HTTPConnection, HTTPException
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

LOOPBACK = "127.0.0.1"
SERVER_START_SECONDS = 60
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
    """Gives the server no keys, no proxy, no cluster's profile and no check for new versions."""
    kept = ("PATH", "HOME", "TMPDIR", "TZ", "SYSTEMROOT", "APPDATA")
    return {name: os.environ[name] for name in kept if name in os.environ} | {
        "TEMPORAL_VERSION_CHECK_DISABLED": "1"
    }


def announces_ready(output: str, port: int) -> bool:
    """Looks for the address that the server prints once it listens and is fully set up.

    Probing the port instead could take a stranger's server for ours.
    """
    return any(
        "Server:" in line and line.rstrip().endswith(f":{port}") for line in output.splitlines()
    )


def server_version(output: str) -> tuple[int, int] | None:
    """Reads `temporal --version`, in which some builds give the CLI's own version as 0.0.0."""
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


def claim_port(preferred: int, *, ours: bool) -> socket.socket:
    """Keeps other stacks off a port. `ours` joins the claim of this stack's surviving processes.

    A worker dials its server's port before the server listens, and after it has died. If another
    home's server took the port meanwhile, the worker would do that home's work against the wrong
    database. So a stack binds the UDP port of the same number, and its server and worker inherit
    that socket: the claim lasts exactly as long as any of them.
    """
    port = preferred if ours else free_port(preferred)
    for _ in range(20):
        claim = socket.socket(type=socket.SOCK_DGRAM)
        claim.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEPORT, ours)
        try:
            claim.bind((LOOPBACK, port))
        except OSError:
            claim.close()
            port, ours = free_port(), False
            continue
        claim.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEPORT, True)
        return claim
    raise OSError(f"no port is free on {LOOPBACK}")


def may_have_work(ui_port: int) -> bool:
    """False only when the server says that no workflow runs and every schedule is paused."""
    try:
        running = _get(ui_port, "workflow-count", query="ExecutionStatus='Running'")
        return int(running.get("count", 0)) > 0 or any(_active_schedules(ui_port))
    except (OSError, HTTPException, ValueError):
        return True


def open_work(ui_port: int) -> tuple[list[str], list[str]]:
    """The ids of open runs, and of active schedules. Empty if the server does not say."""
    query = "ExecutionStatus='Running' AND WorkflowType='Research'"
    try:
        listed = _get(ui_port, "workflows", query=query).get("executions", [])
        schedules = list(_active_schedules(ui_port))
    except (OSError, HTTPException, ValueError):
        return [], []
    return [each["execution"]["workflowId"] for each in listed], schedules


def _active_schedules(ui_port: int) -> Iterator[str]:
    token = ""
    while True:
        page = _get(ui_port, "schedules", nextPageToken=token)
        for entry in page.get("schedules", []):
            if not entry.get("info", {}).get("paused"):
                yield entry["scheduleId"]
        if not (token := page.get("nextPageToken", "")):
            return


def _get(ui_port: int, resource: str, **query: str) -> Any:
    """Asks the web UI's JSON API, which spares the supervisor the memory of the Temporal SDK."""
    with closing(HTTPConnection(LOOPBACK, ui_port, timeout=3)) as connection:
        connection.request("GET", f"/api/v1/namespaces/default/{resource}?{urlencode(query)}")
        response = connection.getresponse()
        if response.status != 200:
            raise HTTPException(response.reason)
        return json.load(response)
