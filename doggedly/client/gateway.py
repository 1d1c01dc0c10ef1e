"""A client's calls to Temporal: the embedded stack, started on demand, or the user's cluster."""

import asyncio
import json
import time
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from datetime import timedelta
from urllib.parse import quote

from temporalio.api.enums.v1 import PendingActivityState, TaskQueueType
from temporalio.api.taskqueue.v1 import TaskQueue
from temporalio.api.workflowservice.v1 import DescribeTaskQueueRequest
from temporalio.client import Client, WorkflowExecutionStatus
from temporalio.common import Priority, WorkflowIDReusePolicy
from temporalio.exceptions import WorkflowAlreadyStartedError
from temporalio.service import RPCError, RPCStatusCode

from doggedly.connection import connect
from doggedly.core.errors import DoggedlyError, ErrorKind
from doggedly.core.goal import Goal
from doggedly.core.run.start import research_start
from doggedly.core.run.steps import OTHER_DATABASE, TASK_QUEUE, StartOptions
from doggedly.core.status import Problem
from doggedly.local import stack
from doggedly.settings import Settings

# A run records its own end, unless it is terminated. Only that shows this much later in a list.
_RUNNING_CACHE_SECONDS = 30
_SCHEDULED = PendingActivityState.PENDING_ACTIVITY_STATE_SCHEDULED


class TemporalGateway:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._client: Client | None = None
        self._address: str | None = None
        self._running: set[str] = set()
        self._running_until = 0.0

    @property
    def is_up(self) -> bool:
        """Whether Temporal can be asked without starting anything."""
        return not self._settings.embedded or stack.running_stack(self._settings) is not None

    @property
    def stopped_by_user(self) -> bool:
        return self._settings.embedded and stack.stopped_by_user(self._settings)

    def workflows_url(self) -> str | None:
        """Returns the address at which the Temporal UI lists the runs."""
        if self._settings.embedded:
            running = stack.running_stack(self._settings)
            ui = running.ui_url if running else None
        else:
            ui = self._settings.doggedly_temporal_ui_url
        namespace = quote(self._settings.temporal.get("TEMPORAL_NAMESPACE", "default"), safe="")
        namespace = "default" if self._settings.embedded else namespace
        return ui and f"{ui.rstrip('/')}/namespaces/{namespace}/workflows"

    async def connect(self, *, adopt_settings: bool = False) -> Client:
        """Connects, after starting the embedded stack if it is needed.

        `adopt_settings` gives the embedded worker this process's keys and settings.
        """
        address = None
        if self._settings.embedded:
            started = await asyncio.to_thread(
                stack.ensure_stack, self._settings, adopt_settings=adopt_settings
            )
            address = started.address
        if self._client is None or address != self._address:
            self._client, self._address = await connect(self._settings, address), address
        return self._client

    async def start(self, run_id: str, goal: Goal, options: StartOptions) -> bool:
        """Starts a run, or returns False if its id is taken. Only a new budget may reuse an id."""
        client, start = await self.connect(), research_start(goal, options)
        reuse = WorkflowIDReusePolicy.REJECT_DUPLICATE
        if options.budget_usd is not None:
            reuse = WorkflowIDReusePolicy.ALLOW_DUPLICATE
        try:
            with explained():
                await client.start_workflow(
                    start.workflow,
                    args=start.arguments,
                    id=run_id,
                    task_queue=TASK_QUEUE,
                    id_reuse_policy=reuse,
                    task_timeout=start.task_timeout,
                    priority=Priority(priority_key=start.priority_key),
                    static_summary=start.summary,
                )
        except WorkflowAlreadyStartedError:
            return False
        return True

    async def signal(self, run_id: str, name: str, arguments: Sequence[object] = ()) -> bool:
        """Sends a signal, or returns False if the run has ended. `cancel` is Temporal's own."""
        if name == "cancel" and await self.ending(run_id):
            return False  # Temporal would accept the request all the same
        client = await self.connect(adopt_settings=name not in ("pause", "cancel"))
        handle = client.get_workflow_handle(run_id)
        with unless_missing():
            await (handle.cancel() if name == "cancel" else handle.signal(name, args=arguments))
            return True
        return False

    async def terminate(self, run_id: str) -> None:
        client = await self.connect()
        with unless_missing():
            await client.get_workflow_handle(run_id).terminate()

    async def ending(self, run_id: str) -> str | None:
        """Says how the workflow ended, or None if it is open."""
        client = await self.connect()
        with explained():
            try:
                status = (await client.get_workflow_handle(run_id).describe()).status
            except RPCError as error:
                if error.status != RPCStatusCode.NOT_FOUND:
                    raise
                return "missing"
        still_open = (WorkflowExecutionStatus.RUNNING, WorkflowExecutionStatus.CONTINUED_AS_NEW)
        return None if not status or status in still_open else status.name.lower().replace("_", " ")

    async def pending_problem(self, workflow_id: str) -> Problem | None:
        """Says why the run or a researcher of it waits, if its worker cannot write that to SQL."""
        client = await self.connect()
        with unless_missing():
            described = (await client.get_workflow_handle(workflow_id).describe()).raw_description
            for pending in described.pending_activities:
                failure = pending.last_failure.application_failure_info
                if failure.type == OTHER_DATABASE and pending.state == _SCHEDULED:
                    return Problem.model_validate_json(failure.details.payloads[0].data)
            for child in described.pending_children:
                if problem := await self.pending_problem(child.workflow_id):
                    return problem
        return None

    async def running_among(self, run_ids: Sequence[str]) -> set[str]:
        """Returns those that Temporal lists as running. It lags, so ask `ending` about the rest."""
        if time.monotonic() > self._running_until:
            self._running, self._running_until = set(), time.monotonic() + _RUNNING_CACHE_SECONDS
        if self._running.issuperset(run_ids):
            return set(run_ids)
        client, ids = await self.connect(), ", ".join(map(json.dumps, run_ids))
        query = f"ExecutionStatus = 'Running' AND WorkflowId IN ({ids})"
        with suppress(RPCError):
            self._running |= {workflow.id async for workflow in client.list_workflows(query)}
        return self._running.intersection(run_ids)

    async def require_healthy(self) -> None:
        with explained():
            await (await self.connect()).service_client.check_health(timeout=timedelta(seconds=3))

    async def worker_problem(self) -> str | None:
        if self._settings.embedded:
            problem = stack.worker_problem(self._settings)
            return problem and f"The worker keeps stopping: {problem}"
        client = await self.connect()
        request = DescribeTaskQueueRequest(
            namespace=client.namespace,
            task_queue=TaskQueue(name=TASK_QUEUE),
            task_queue_type=TaskQueueType.TASK_QUEUE_TYPE_WORKFLOW,
        )
        with explained():
            queue = await client.workflow_service.describe_task_queue(request)
        return None if queue.pollers else "No worker is running. Start one with `doggedly worker`."


@contextmanager
def explained() -> Iterator[None]:
    """Turns an error of Temporal's into a `DoggedlyError`."""
    try:
        yield
    except RPCError as error:
        raise DoggedlyError(
            ErrorKind.UNAVAILABLE, f"Temporal answered: {error.message}", "Run `doggedly doctor`."
        ) from error


class unless_missing(AbstractContextManager[None, bool]):
    """Leaves the block quietly if Temporal does not have what it asks for."""

    def __exit__(self, _: object, error: BaseException | None, __: object) -> bool:
        if isinstance(error, RPCError) and error.status != RPCStatusCode.NOT_FOUND:
            with explained():
                raise error
        return isinstance(error, RPCError)
