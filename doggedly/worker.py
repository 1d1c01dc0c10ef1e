"""The worker: the one place that wires implementations together."""

import asyncio
import ctypes
import os
import signal
import sys
import time
from collections.abc import AsyncIterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from datetime import timedelta

import structlog
from temporalio.api.operatorservice.v1 import ListSearchAttributesRequest
from temporalio.client import Client
from temporalio.service import RPCError
from temporalio.worker import Worker
from temporalio.worker.workflow_sandbox import SandboxedWorkflowRunner, SandboxRestrictions

from doggedly.activities import (
    act,
    analyze,
    call_tool,
    consolidate,
    reason,
    recall,
    remember,
    research,
    search,
    status,
    steering,
    write,
)
from doggedly.activities.monitor import compare, discover, lifecycle
from doggedly.activities.services import Services
from doggedly.activities.wrapper import ActivityFunction, as_activity
from doggedly.connection import connect
from doggedly.core.errors import DoggedlyError
from doggedly.core.run.steps import TASK_QUEUE
from doggedly.library.feeds import FeedSpotter
from doggedly.library.search import Library
from doggedly.logs import configure_logs
from doggedly.memory.semantic.semantic_memory import SemanticMemory
from doggedly.monitors.delivery.sender import Sender
from doggedly.readers.parsers import ReaderPool
from doggedly.settings import Settings
from doggedly.store.billing.paid_calls import PaidCalls
from doggedly.store.database import Database
from doggedly.telemetry import observing
from doggedly.toolbox.box import Toolbox
from doggedly.tools.model_client import ModelClient
from doggedly.tools.web_fetch import WebFetcher
from doggedly.tools.web_search import WebSearch
from doggedly.workflows.monitor.lifecycle import DeliveryWorkflow, MonitorWorkflow
from doggedly.workflows.research import ResearchWorkflow
from doggedly.workflows.researcher import ResearcherWorkflow
from doggedly.workflows.status import SEARCH_ATTRIBUTES

WORKFLOWS = [ResearchWorkflow, ResearcherWorkflow, MonitorWorkflow, DeliveryWorkflow]
ACTIVITIES: list[ActivityFunction] = [
    *(research.begin, steering.add_sources, status.publish),
    *(recall.recall, remember.remember, consolidate.consolidate),
    *(reason.plan, reason.reason, reason.reflect),
    *(search.search, act.fetch, call_tool.call_tool, analyze.survey, analyze.analyze),
    *(write.draft, write.verify, write.check, write.synthesize),
    *(lifecycle.open_check, lifecycle.close_check, lifecycle.deliver),
    *(discover.plan_check, discover.scan, compare.revisit, compare.compare, compare.gather),
]
# Importing these anew for every run would cost more than the run's own logic.
RUNNER = SandboxedWorkflowRunner(
    restrictions=SandboxRestrictions.default.with_passthrough_modules(
        "doggedly", "pydantic", "pydantic_core", "annotated_types", "encodings"
    )
)

# A stopping worker gives up its steps after the first, and its paid calls after the second.
_STEP_DRAIN_SECONDS, _CALL_DRAIN_SECONDS = 8, 300
_CONNECT_SECONDS = 30
_MOST_READERS = 4
_MOST_STEPS = 100
# asyncio looks up host names in the threads that steps compute in. With more threads than steps, a
# lookup never waits for one. They start only when needed.
_THREADS = _MOST_STEPS + 28
_M_ARENA_MAX = -8  # from glibc's malloc.h

log = structlog.get_logger()


@asynccontextmanager
async def running_worker(
    settings: Settings, client: Client, *, reads_local_files: bool = False
) -> AsyncIterator[asyncio.Task[None]]:
    """Runs a worker, and yields the task that polls. Leaving the block drains the worker."""
    async with AsyncExitStack() as resources:
        await resources.enter_async_context(observing(settings))
        database = await asyncio.to_thread(Database, settings.database_url)
        resources.callback(database.close)
        paid_calls, library = PaidCalls(database), Library(database)
        readers = ReaderPool(min(os.cpu_count() or 1, _MOST_READERS))
        models = ModelClient(settings, database, paid_calls)
        search = WebSearch(settings, database, paid_calls, library)
        fetcher = WebFetcher(settings, FeedSpotter(readers), database)
        semantic_memory, sender = SemanticMemory(settings, database, paid_calls), Sender(settings)
        for resource in (readers, models, search, fetcher, semantic_memory, sender):
            resources.push_async_callback(resource.close)
        resources.push_async_callback(paid_calls.drain, _CALL_DRAIN_SECONDS)
        resources.callback(asyncio.create_task(semantic_memory.keep_up()).cancel)
        resources.callback(asyncio.create_task(models.preload()).cancel)
        indexed = await _has_search_attributes(client)
        services = Services(
            settings,
            database,
            library,
            models,
            search,
            fetcher,
            semantic_memory,
            sender,
            Toolbox(settings, database, paid_calls),
            reads_local_files,
            indexed,
        )
        worker = Worker(
            client,
            task_queue=TASK_QUEUE,
            workflows=WORKFLOWS,
            activities=[as_activity(action, services) for action in ACTIVITIES],
            workflow_runner=RUNNER,
            # These two bound how soon a run moves on after its worker dies.
            sticky_queue_schedule_to_start_timeout=timedelta(seconds=2),
            max_heartbeat_throttle_interval=timedelta(seconds=2.5),
            graceful_shutdown_timeout=timedelta(seconds=_STEP_DRAIN_SECONDS),
            max_concurrent_activities=_MOST_STEPS,
            max_cached_workflows=200,
            # Each has a thread, and counts as deadlocked if it is kept from running for 2 s.
            max_concurrent_workflow_tasks=12,
        )
        polling = asyncio.create_task(worker.run())
        try:
            yield polling
        finally:
            if not polling.done():
                await worker.shutdown()
            await polling


async def serve(settings: Settings, address: str | None = None, *, embedded: bool = False) -> None:
    """Works until SIGINT or SIGTERM."""
    configure_logs(settings, to_stderr=not embedded)
    _limit_heaps()
    loop, stop = asyncio.get_running_loop(), asyncio.Event()
    loop.set_default_executor(ThreadPoolExecutor(_THREADS))
    client = await _connect(settings, address, _CONNECT_SECONDS if embedded else 0)
    for number in (signal.SIGINT, signal.SIGTERM):
        with suppress(NotImplementedError):
            loop.add_signal_handler(number, stop.set)
    # A second worker on the embedded stack is the user's own too, and takes the same tasks.
    local = embedded or settings.embedded
    async with running_worker(settings, client, reads_local_files=local) as polling:
        polling.add_done_callback(lambda _: stop.set())
        log.info("worker started", task_queue=TASK_QUEUE)
        await stop.wait()
        with suppress(NotImplementedError):
            loop.remove_signal_handler(signal.SIGINT)  # a second Ctrl-C does not wait for the drain


def _limit_heaps() -> None:
    """Has all threads share two heaps, so that a worker's memory does not grow with the cores.

    glibc would make up to eight a core, and each stays at its largest size.
    """
    if sys.platform == "linux" and (mallopt := getattr(ctypes.CDLL(None), "mallopt", None)):
        mallopt(_M_ARENA_MAX, 2)


async def _connect(settings: Settings, address: str | None, patience: float) -> Client:
    """Tries for `patience` seconds: the embedded server starts at the same time as its worker."""
    deadline = time.monotonic() + patience
    while True:
        try:
            return await connect(settings, address)
        except DoggedlyError:
            if time.monotonic() >= deadline:
                raise
        await asyncio.sleep(0.05)


async def _has_search_attributes(client: Client) -> bool:
    """Whether the server has our search attributes. Setting an unknown one would stall a run."""
    request = ListSearchAttributesRequest(namespace=client.namespace)
    try:
        listed = await client.operator_service.list_search_attributes(request)
    except RPCError:
        return False
    return all(key.name in listed.custom_attributes for key in SEARCH_ATTRIBUTES)


def main() -> None:
    """Runs a worker with the settings in the environment. The embedded stack starts this."""
    try:
        settings = Settings.from_variables(os.environ)
        asyncio.run(serve(settings, embedded="DOGGEDLY_EMBEDDED_WORKER" in os.environ))
    except DoggedlyError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
