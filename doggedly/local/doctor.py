"""Check each part of an installation. Nothing here starts the stack or pays for anything."""

import asyncio
import os
import platform
import shutil
import sqlite3
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import closing, suppress
from datetime import timedelta
from pathlib import Path

from sqlalchemy import make_url
from temporalio.api.enums.v1 import TaskQueueType
from temporalio.api.taskqueue.v1 import TaskQueue
from temporalio.api.workflowservice.v1 import DescribeTaskQueueRequest
from temporalio.client import Client
from temporalio.service import RPCError

from doggedly.connection import CONNECT_SECONDS, connect
from doggedly.core.errors import DoggedlyError, ErrorKind
from doggedly.core.run.steps import TASK_QUEUE
from doggedly.core.value import Value
from doggedly.llm.catalog import check_model, choose_models
from doggedly.local.binary import find_temporal
from doggedly.local.processes import LogFile
from doggedly.local.server import server_environment, server_version
from doggedly.local.stack import Stack, running_stack, worker_problem
from doggedly.memory.semantic.embedders import local, voyage
from doggedly.memory.semantic.indexes import open_weaviate
from doggedly.memory.semantic.vector_log import Head, load_head
from doggedly.search.registry import default_backends
from doggedly.settings import Settings
from doggedly.store.database import Database
from doggedly.web.addresses import AddressPolicy

# The one in CLI 1.7, the oldest that the stack is tested with.
_OLDEST_SERVER = (1, 31)
_LEAST_FREE_BYTES = 200_000_000
# A live worker renews its poll every minute; Temporal lists a dead one for five.
_POLL_SECONDS = 90
# A worker that was started a moment ago is still importing.
_STARTING_SECONDS = 10


class Diagnosis(Value):
    name: str
    ok: bool
    detail: str
    fix: str = ""


async def examine(settings: Settings) -> list[Diagnosis]:
    """Checks each part. One that will be set up on first use is in order, and says so."""
    (home, database, search, embeddings, index), temporal, models, tools = await asyncio.gather(
        asyncio.gather(
            _check("Home", _home, settings),
            _check("Database", _database, settings),
            _check("Search", _search, settings),
            _check("Embeddings", _embeddings, settings),
            _check("Vector index", _index, settings),
        ),
        _embedded(settings) if settings.embedded else _server(settings, "Temporal", None),
        _models(settings),
        _tools(settings),
    )
    versions = f"{platform.python_version()} with SQLite {sqlite3.sqlite_version}"
    python = Diagnosis(name="Python", ok=True, detail=f"{versions}, {sys.executable}")
    return [python, home, database, *temporal, *models, search, *tools, embeddings, index]


async def _check(name: str, probe: Callable[[Settings], str], settings: Settings) -> Diagnosis:
    try:
        return Diagnosis(name=name, ok=True, detail=await asyncio.to_thread(probe, settings))
    except DoggedlyError as error:
        return _failed(name, error)


def _failed(name: str, error: DoggedlyError) -> Diagnosis:
    return Diagnosis(name=name, ok=False, detail=error.cause, fix=error.fix)


def _home(settings: Settings) -> str:
    free = shutil.disk_usage(_writable(settings.doggedly_home, "DOGGEDLY_HOME")).free
    _writable(settings.log_folder, "LOG_DIR")
    if free < _LEAST_FREE_BYTES:
        raise DoggedlyError(
            ErrorKind.USAGE,
            f"{settings.doggedly_home} has only {free / 1e6:.0f} MB free.",
            "Free some space, or set DOGGEDLY_HOME to a folder on another disk.",
        )
    return f"{settings.doggedly_home}, {free / 1e9:.1f} GB free"


def _writable(folder: Path, variable: str) -> Path:
    """Returns the folder, or the nearest one above it that exists."""
    nearest = next(path for path in (folder, *folder.parents) if os.access(path, os.F_OK))
    if not (nearest.is_dir() and os.access(nearest, os.W_OK | os.X_OK)):
        raise DoggedlyError(
            ErrorKind.USAGE,
            f"{nearest} is not a writable folder.",
            f"Set {variable} to one, or correct the permissions.",
        )
    return nearest


def _database(settings: Settings) -> str:
    file = settings.database_url.removeprefix("sqlite:///")
    if file != settings.database_url and not os.access(file, os.F_OK):
        _writable(Path(file).absolute().parent, "DOGGEDLY_HOME")
        return f"{file} will be created by the first run"
    Database(settings.database_url).close()
    return str(make_url(settings.database_url).set(query={}))


def _search(settings: Settings) -> str:
    AddressPolicy(settings.doggedly_allow_hosts)
    backends = " and ".join(default_backends(settings))
    if settings.tavily_api_key:
        return f"{backends}; TAVILY_API_KEY is set but was not tried"
    if settings.searxng_url:
        return f"{backends}; SEARXNG_URL is set but was not tried"
    return f"{backends} without a key, which throttle early; TAVILY_API_KEY lifts that"


async def _tools(settings: Settings) -> list[Diagnosis]:
    """Asks each MCP server for its tools, and calls none. Says nothing if the user has none."""
    from doggedly.toolbox.catalog import find_tools  # few commands need it

    try:
        offered, passed_over = await find_tools(
            settings.doggedly_plugins, settings.doggedly_mcp_config
        )
    except DoggedlyError as error:
        return [_failed("Tools", error)]
    fix = "Runs go on without them. See docs/sources.md, under Tools."
    problems = [Diagnosis(name="Tools", ok=False, detail=gap, fix=fix) for gap in offered.gaps]
    if not offered.tools:
        return problems
    detail = ", ".join(each.offer.name for each in offered.tools)
    if passed_over:
        detail += f"; neither marked read-only nor listed, so not offered: {', '.join(passed_over)}"
    return [Diagnosis(name="Tools", ok=True, detail=detail), *problems]


def _embeddings(settings: Settings) -> str:
    if settings.embeddings == "off":
        return "off, so recall is by words alone"
    if settings.embeddings == "voyage":
        voyage.require_key(settings)
        _stored_head(settings).require_model(voyage.MODEL)
        return f"{voyage.MODEL}; VOYAGE_API_KEY is set but was not tried"
    _stored_head(settings).require_model(local.MODEL)
    state = "is in" if local.is_downloaded(settings) else "will be downloaded (90 MB) into"
    return f"{local.MODEL} {state} {settings.doggedly_cache_dir}"


def _index(settings: Settings) -> str:
    if not settings.weaviate_url:
        return "in process"
    return f"Weaviate {asyncio.run(_weaviate_version(settings))}, {settings.weaviate_url}"


async def _weaviate_version(settings: Settings) -> str:
    index = open_weaviate(settings)
    try:
        return await index.version()
    finally:
        await index.close()


def _stored_head(settings: Settings) -> Head:
    url = settings.database_url
    # A database that cannot be opened has a check of its own.
    with suppress(DoggedlyError, OSError):
        if not url.startswith("sqlite:///") or Path(url.removeprefix("sqlite:///")).exists():
            with closing(Database(url)) as database, database.read() as connection:
                return load_head(connection)
    return Head()


def _binary(settings: Settings) -> str:
    binary = find_temporal(settings)
    if binary is None:
        _writable(settings.doggedly_cache_dir, "DOGGEDLY_CACHE_DIR")
        return f"the first run will download the server into {settings.doggedly_cache_dir}"
    try:
        output = subprocess.run(
            [binary, "--version"], capture_output=True, env=server_environment(), timeout=30
        ).stdout
    except (OSError, subprocess.TimeoutExpired):
        output = b""
    version = server_version(output.decode(errors="replace"))
    if version is None or version < _OLDEST_SERVER:
        fault = "older than Doggedly is tested with" if version else "not a working Temporal CLI"
        raise DoggedlyError(
            ErrorKind.USAGE,
            f"{binary} is {fault}.",
            "Upgrade it to 1.7 or newer, or remove it so that Doggedly downloads its own.",
        )
    return f"server {version[0]}.{version[1]}, {binary}"


async def _embedded(settings: Settings) -> list[Diagnosis]:
    binary = await _check("Temporal", _binary, settings)
    try:
        stack = await asyncio.to_thread(running_stack, settings)
    except DoggedlyError as error:
        return [binary, _failed("Stack", error)]
    if stack is None:
        return [binary, Diagnosis(name="Stack", ok=True, detail="not running; it starts on demand")]
    return [binary, *await _server(settings, "Stack", stack)]


async def _server(settings: Settings, name: str, stack: Stack | None) -> list[Diagnosis]:
    """Of the embedded `stack`, or else of the user's cluster."""
    try:
        client = await connect(settings, stack.address if stack else None)
        polling = await _count_workers(client)
        deadline = time.monotonic() + _STARTING_SECONDS
        while stack and not (polling or worker_problem(settings)) and time.monotonic() < deadline:
            await asyncio.sleep(0.2)
            polling = await _count_workers(client)
    except DoggedlyError as error:
        return [_failed(name, error)]
    address = client.service_client.config.target_host
    where = f"{address}, UI at {stack.ui_url}" if stack else f"{address}, {client.namespace}"
    return [Diagnosis(name=name, ok=True, detail=where), _worker(settings, polling)]


async def _count_workers(client: Client) -> int:
    request = DescribeTaskQueueRequest(
        namespace=client.namespace,
        task_queue=TaskQueue(name=TASK_QUEUE),
        task_queue_type=TaskQueueType.TASK_QUEUE_TYPE_WORKFLOW,
    )
    try:
        queue = await client.workflow_service.describe_task_queue(
            request, timeout=timedelta(seconds=CONNECT_SECONDS)
        )
    except RPCError as error:
        raise DoggedlyError(
            ErrorKind.UNAVAILABLE,
            f"Temporal answered: {error.message.rstrip('.')}.",
            "Check TEMPORAL_NAMESPACE and that your credentials may use it.",
        ) from error
    since = time.time() - _POLL_SECONDS
    return sum(poller.last_access_time.seconds > since for poller in queue.pollers)


def _worker(settings: Settings, polling: int) -> Diagnosis:
    detail, fix = f"Nothing polls the task queue {TASK_QUEUE}.", "Run `doggedly worker`."
    if settings.embedded:
        fix = f"See {LogFile(settings.log_folder, 'worker').path}, then run `doggedly down`."
        if problem := worker_problem(settings):
            detail, polling = f"It keeps dying: {problem}", 0
    if polling:
        return Diagnosis(name="Worker", ok=True, detail=f"polling the task queue {TASK_QUEUE}")
    return Diagnosis(name="Worker", ok=False, detail=detail, fix=fix)


async def _models(settings: Settings) -> list[Diagnosis]:
    try:
        choice = choose_models(settings)
    except DoggedlyError as error:
        return [_failed("Model", error)]
    if choice is None:
        detail = "none, so reports are made of quotes; ANTHROPIC_API_KEY or LLM_MODEL chooses one"
        return [Diagnosis(name="Model", ok=True, detail=detail)]
    checks = [_model(settings, "Model", choice.strong)]
    if choice.fast != choice.strong:
        checks.append(_model(settings, "Fast model", choice.fast))
    return list(await asyncio.gather(*checks))


async def _model(settings: Settings, name: str, model: str) -> Diagnosis:
    try:
        await check_model(settings, model)
    except DoggedlyError as error:
        return _failed(name, error)
    return Diagnosis(name=name, ok=True, detail=model)
