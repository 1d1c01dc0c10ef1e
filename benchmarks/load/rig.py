"""Temporal, Postgres and worker processes under load, and what can be measured of them."""

import asyncio
import os
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path
from typing import NamedTuple

import psutil
import psycopg

from benchmarks.load.services import Bill, Model, Web, tag_for
from doggedly.client import Client, Report, Settings
from doggedly.connection import connect
from doggedly.local.server import server_environment
from testkit.cluster import Cluster
from testkit.postgres import Postgres, provide_postgres

MB = 10**6


class Outcome(NamedTuple):
    kind: str
    seconds: float
    cap: float
    report: Report
    billed: Counter[str]


class Rig:
    def __init__(self, cluster: Cluster, postgres: Postgres, model: Model, web: Web) -> None:
        self.cluster, self.postgres, self.model = cluster, postgres, model
        self.workers: list[psutil.Popen] = []
        self._subjects = list(web.pages)
        self._runs = 0

    async def open(self, resources: AsyncExitStack) -> None:
        await self.cluster.start_server()
        self.client = await resources.enter_async_context(Client(self.cluster.settings))
        self.temporal = await connect(self.cluster.settings)
        self._sql = resources.enter_context(psycopg.connect(self.postgres.url, autocommit=True))
        resources.callback(self._kill_workers)

    async def start_worker(self) -> None:
        """As a user starts one, and not forked, so that its memory is its own."""
        settings = self.cluster.settings
        log = settings.doggedly_home / f"worker-{time.monotonic_ns()}.log"
        with log.open("wb") as output:
            worker = psutil.Popen(
                [sys.executable, "-m", "doggedly.worker"],
                env=server_environment() | settings.as_variables(),
                stdout=output,
                stderr=subprocess.STDOUT,
            )
        self.workers.append(worker)
        while "worker started" not in log.read_text():
            assert worker.poll() is None, log.read_text()
            await asyncio.sleep(0.1)

    async def run(self, kind: str, **options: object) -> Outcome:
        """With memory on, in a collection of its own: no run is spared work by another."""
        self._runs += 1
        tag, subject = tag_for(self._runs), self._subjects[self._runs % len(self._subjects)]
        question = f"How does {subject} work with threads and processes in {tag}?"
        goal = {"question": question, "search": "tavily", "collection": tag.lower(), **options}
        start = time.monotonic()
        status = await self.client.start(goal, id=tag.lower())
        await self.temporal.get_workflow_handle(status.id).result()
        seconds, report = time.monotonic() - start, await self.client.report(status.id)
        return Outcome(kind, seconds, status.budget_usd, report, self.model.billed.by_run[tag])

    def cpu_seconds(self) -> Counter[str]:
        server, database = psutil.Process(self.cluster.server_pid), self._postmaster()
        parts = {
            "workers": self.workers,
            "parsers": [child for worker in self.workers for child in worker.children()],
            "Temporal": [server],
            "Postgres": [database, *database.children()],
        }
        used = Counter({name: sum(map(_cpu_seconds, each)) for name, each in parts.items()})
        used["stand-ins"] = sum(os.times()[:2])
        return used

    def megabytes(self) -> dict[str, float]:
        """Resident, of the largest worker and of the largest set of parsers."""
        return {
            "worker": max(worker.memory_info().rss for worker in self.workers) / MB,
            "its parsers": max(
                sum(child.memory_info().rss for child in worker.children()) / MB
                for worker in self.workers
            ),
        }

    def ask(self, query: str) -> float:
        return float(self._sql.execute(query).fetchone()[0] or 0)

    async def history(self, run_id: str) -> Counter[str]:
        """Of the run and its researchers."""
        found: Counter[str] = Counter()
        async for event in self.temporal.get_workflow_handle(run_id).fetch_history_events():
            found.update(events=1, history_bytes=event.ByteSize())
            found["steps"] += event.HasField("activity_task_scheduled_event_attributes")
            found["retries"] += event.activity_task_started_event_attributes.attempt > 1
            found["task_timeouts"] += event.HasField("workflow_task_timed_out_event_attributes")
            child = event.child_workflow_execution_started_event_attributes.workflow_execution
            if child.workflow_id:
                found.update(await self.history(child.workflow_id))
        return found

    def _postmaster(self) -> psutil.Process:
        return psutil.Process(int(self.ask("select pg_backend_pid()"))).parent()

    def _kill_workers(self) -> None:
        for worker in self.workers:
            worker.kill()
            worker.wait()


def _cpu_seconds(process: psutil.Process) -> float:
    """With its children that have ended."""
    try:
        return sum(process.cpu_times()[:4])
    except psutil.NoSuchProcess:
        return 0


@asynccontextmanager
async def running_rig(workers: int, **web_options: int) -> AsyncIterator[Rig]:
    """Of the user's settings, the cache and DOGGEDLY_EMBEDDINGS are used."""
    own = Settings.from_variables(os.environ)
    programs, bill = await asyncio.to_thread(provide_postgres, own), Bill()
    async with AsyncExitStack() as resources:
        folder = Path(resources.enter_context(tempfile.TemporaryDirectory(prefix="load-")))
        model = resources.enter_context(Model(bill))
        web = resources.enter_context(Web(bill, **web_options))
        postgres = resources.enter_context(Postgres(programs))
        variables = model.variables | web.variables
        variables["DOGGEDLY_DATABASE_URL"] = postgres.url
        variables["DOGGEDLY_CACHE_DIR"] = str(own.doggedly_cache_dir)
        variables["DOGGEDLY_EMBEDDINGS"] = "off" if own.embeddings == "off" else "local"
        rig = Rig(resources.enter_context(Cluster(folder, variables)), postgres, model, web)
        await rig.open(resources)
        await asyncio.gather(*(rig.start_worker() for _ in range(workers)))
        yield rig
