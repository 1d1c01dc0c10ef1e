"""Whether the embedded server has anything to do.

This asks the web UI's JSON API, which spares the supervisor the memory of the Temporal SDK.
"""

import json
from contextlib import closing
from http.client import HTTPConnection, HTTPException
from typing import Any
from urllib.parse import urlencode

from doggedly.local.server import LOOPBACK


def may_have_work(ui_port: int) -> bool:
    """False only when the server says that no workflow runs and every schedule is paused."""
    try:
        running = _get(ui_port, "workflow-count", query="ExecutionStatus='Running'")
        return int(running.get("count", 0)) > 0 or _has_active_schedule(ui_port)
    except (OSError, HTTPException, ValueError):
        return True


def _has_active_schedule(ui_port: int) -> bool:
    token = ""
    while True:
        page = _get(ui_port, "schedules", nextPageToken=token)
        if any(not entry.get("info", {}).get("paused") for entry in page.get("schedules", [])):
            return True
        if not (token := page.get("nextPageToken", "")):
            return False


def _get(ui_port: int, resource: str, **query: str) -> Any:
    with closing(HTTPConnection(LOOPBACK, ui_port, timeout=3)) as connection:
        connection.request("GET", f"/api/v1/namespaces/default/{resource}?{urlencode(query)}")
        response = connection.getresponse()
        if response.status != 200:
            raise HTTPException(response.reason)
        return json.load(response)
