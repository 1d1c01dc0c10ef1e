"""Starts a run on the embedded stack over its HTTP API, and so before Temporal's SDK is imported.

That import would be a third of the way from a command to its first request.
"""

import asyncio
import json
import uuid
from contextlib import closing
from http import HTTPStatus
from http.client import HTTPConnection, HTTPException
from urllib.parse import quote

from doggedly.core.errors import DoggedlyError, ErrorKind
from doggedly.core.goal import Goal
from doggedly.core.run.steps import PRIORITIES, TASK_QUEUE, WORKFLOW_TASK_TIMEOUT, StartOptions
from doggedly.local import stack
from doggedly.local.server import LOOPBACK
from doggedly.settings import Settings

_ANSWER_SECONDS = 30
_FIX = "Run the command again; if it still fails, run `doggedly doctor`."


def arguments_for(goal: Goal, opening: StartOptions) -> list[dict[str, object]]:
    arguments = [value.model_dump(mode="json", exclude_defaults=True) for value in (goal, opening)]
    return [argument for argument in arguments if argument]


def summary_of(goal: Goal) -> str:
    return " ".join(goal.question.split())[:60]


class Express:
    """Takes the place of `Link` for a new run."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._port = 0

    async def reach(self, *, adopt_settings: bool) -> None:
        started = await asyncio.to_thread(
            stack.ensure_stack, self._settings, adopt_settings=adopt_settings
        )
        self._port = started.http_port

    async def start(self, run_id: str, goal: Goal, opening: StartOptions) -> bool:
        """Returns False if the id is taken."""
        request = {
            "workflowType": {"name": "Research"},
            "taskQueue": {"name": TASK_QUEUE},
            "input": arguments_for(goal, opening),
            "requestId": str(uuid.uuid4()),
            "workflowIdReusePolicy": "WORKFLOW_ID_REUSE_POLICY_REJECT_DUPLICATE",
            "workflowTaskTimeout": f"{WORKFLOW_TASK_TIMEOUT.total_seconds()}s",
            "priority": {"priorityKey": PRIORITIES[goal.depth]},
            "userMetadata": {"summary": summary_of(goal)},
        }
        try:
            return await asyncio.to_thread(self._post, run_id, json.dumps(request))
        except (OSError, HTTPException) as error:
            cause = f"Cannot reach Temporal at {LOOPBACK}:{self._port}: {error}."
            raise DoggedlyError(ErrorKind.UNAVAILABLE, cause, _FIX) from error

    def _post(self, run_id: str, body: str) -> bool:
        path = f"/api/v1/namespaces/default/workflows/{quote(run_id, safe='')}"
        with closing(HTTPConnection(LOOPBACK, self._port, timeout=_ANSWER_SECONDS)) as connection:
            connection.request("POST", path, body, {"Content-Type": "application/json"})
            response = connection.getresponse()
            if response.status not in (HTTPStatus.OK, HTTPStatus.CONFLICT):
                cause = f"Temporal answered: {response.read(300).decode(errors='replace')}"
                raise DoggedlyError(ErrorKind.UNAVAILABLE, cause, _FIX)
            return response.status == HTTPStatus.OK
