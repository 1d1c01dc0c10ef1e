"""Whether the embedded server has anything to do.

This asks the web UI's JSON API, which spares the supervisor the memory of the Temporal SDK.
"""

import json
from collections.abc import Iterator
from contextlib import closing
from http.client import HTTPConnection, HTTPException
from typing import Any
from urllib.parse import urlencode

from doggedly.local.server import LOOPBACK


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
    with closing(HTTPConnection(LOOPBACK, ui_port, timeout=3)) as connection:
        connection.request("GET", f"/api/v1/namespaces/default/{resource}?{urlencode(query)}")
        response = connection.getresponse()
        if response.status != 200:
            raise HTTPException(response.reason)
        return json.load(response)
