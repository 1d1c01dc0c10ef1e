"""How fast the server answers with 1,000 stored runs and 50 live event streams.

python -m benchmarks.serving [SECONDS]
"""

import asyncio
import itertools
import os
import random
import statistics
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing
from pathlib import Path

import httpx
from sqlalchemy import Connection, select

from doggedly.client import Client
from doggedly.settings import Settings
from doggedly.store.database import Database
from doggedly.store.tables import run_tables
from testkit.cluster import Cluster
from testkit.standins.models import ModelServer
from testkit.standins.researcher import Researcher, sensible
from testkit.standins.web import Page, WebServer

STORED, STREAMS = 1000, 50
QUESTION = "How much power does each tidal barrage produce?"
# About as long as a hosted model takes, so that the followed runs are under way throughout.
MODEL_SECONDS = (4, 16)
VARIABLES = {"DOGGEDLY_EMBEDDINGS": "off", "LLM_CONCURRENCY": "200"}
PAGES = {
    f"/{number}": Page(
        f"Tidal barrage {number}",
        "\n".join(
            f"In {1900 + year} tidal barrage {number} could produce {number * 97 + year} "
            f"megawatts of power with its {year + 2} turbines."
            for year in range(120)
        ),
    )
    for number in range(1, 25)
}


def store_copies(connection: Connection, run_id: str) -> list[str]:
    """Each has all of the run's rows: its steps, calls, facts and report."""
    ids = [f"stored-{number}" for number in range(STORED)]
    for name in ("runs", "journal", "calls", "sources", "facts", "reports"):
        table, key = getattr(run_tables, name), "id" if name == "runs" else "run_id"
        rows = connection.execute(select(table).where(table.c[key] == run_id)).mappings().all()
        connection.execute(table.insert(), [{**row, key: id} for id in ids for row in rows])
    return ids


@asynccontextmanager
async def server(settings: Settings) -> AsyncIterator[httpx.AsyncClient]:
    process = await asyncio.create_subprocess_exec(
        *(sys.executable, "-m", "doggedly", "serve", "--port=0"),
        env=os.environ | settings.as_variables(),
        stdout=asyncio.subprocess.PIPE,
    )
    assert process.stdout
    url = (await process.stdout.readline()).decode().split()[3].rstrip(".")
    unlimited = httpx.Limits(max_connections=None)
    try:
        async with httpx.AsyncClient(
            base_url=f"{url}/api/v1", timeout=120, limits=unlimited
        ) as api:
            yield api
    finally:
        process.terminate()
        await process.wait()


async def follow(api: httpx.AsyncClient, events: list[str], opened: asyncio.Barrier) -> None:
    """A run that ends is replaced, so that the number of streams holds."""
    for turn in itertools.count():
        run = (await api.post("/runs", json={"question": QUESTION, "no_memory": True})).json()
        async with api.stream("GET", f"/runs/{run['id']}/events") as stream:
            if not turn:
                await opened.wait()
            async for line in stream.aiter_lines():
                if line.startswith("event:"):
                    events.append(line)


async def browse(api: httpx.AsyncClient, ids: list[str], seconds: float) -> dict[str, list[float]]:
    times, deadline = defaultdict(list), time.monotonic() + seconds
    while time.monotonic() < deadline:
        run = random.choice(ids)
        for name, path in (
            ("list", "/runs"),
            ("list, a later page", f"/runs?cursor={run}"),
            ("list, searched", f"/runs?q=barrage+{run[-3:]}"),
            ("status", f"/runs/{run}"),
            ("report", f"/runs/{run}/report"),
            ("quote", f"/runs/{run}/facts/F1?context=3000"),
        ):
            began = time.monotonic()
            (await api.get(path)).raise_for_status()
            times[name].append(1000 * (time.monotonic() - began))
            await asyncio.sleep(0.1)
    return times


async def main(seconds: float) -> None:
    researcher = Researcher()
    with (
        tempfile.TemporaryDirectory() as folder,
        ModelServer(researcher) as model,
        WebServer(PAGES) as web,
        Cluster(Path(folder), model.variables | web.variables | VARIABLES) as cluster,
    ):
        await cluster.start_server()
        await cluster.start_worker()
        async with Client(cluster.settings) as client:
            report = await client.result((await client.start(QUESTION)).id)
        with closing(Database(cluster.settings.database_url)) as database:
            ids = await database.transact(store_copies, report.id)
        for step in ("plan", "reason", "analyze", "section", "synthesize", "check"):
            researcher.always(
                step,
                lambda call: (model.stopping.wait(random.uniform(*MODEL_SECONDS)), sensible(call))[
                    1
                ],
            )
        async with server(cluster.settings) as api:
            events: list[str] = []
            opened = asyncio.Barrier(STREAMS + 1)
            followers = [asyncio.create_task(follow(api, events, opened)) for _ in range(STREAMS)]
            await opened.wait()
            times = await browse(api, ids, seconds)
            alive = sum(follower.cancel() for follower in followers)
    print(f"{STORED} runs of {len(report.facts)} facts; {alive} streams told {len(events)} events")
    for name, found in times.items():
        p95 = statistics.quantiles(found, n=20)[-1]
        print(
            f"{name:20} n={len(found)}  median {statistics.median(found):.0f} ms  p95 {p95:.0f} ms"
        )


if __name__ == "__main__":
    asyncio.run(main(float(sys.argv[1]) if sys.argv[1:] else 60))
