"""Two workers finish their runs while Postgres, Weaviate and Temporal are killed in turn.

Usage: python -m benchmarks.store_outages --weaviate COMMAND [--runs 20] [--keep DIR]
"""

import argparse
import asyncio
import os
import sys
import tempfile
import time
from collections import Counter
from contextlib import ExitStack, closing
from pathlib import Path

from sqlalchemy import Connection, select

from benchmarks.weaviate_server import HELP, WeaviateServer
from doggedly.client import Client
from doggedly.connection import connect
from doggedly.memory.semantic import vector_log
from doggedly.memory.semantic.embedders.local import LocalEmbedder
from doggedly.memory.semantic.indexes import open_weaviate
from doggedly.settings import Settings
from doggedly.store.database import Database
from doggedly.store.runs.reports import load_report
from doggedly.store.tables import run_tables
from doggedly.store.tables.memory_tables import memories, memory_runs
from testkit.cluster import Cluster
from testkit.postgres import Postgres, provide_postgres
from testkit.providers import Fate, Providers, goal_for

VICTIMS = ("Postgres", "Weaviate", "Temporal")
WAVES, SECONDS_DOWN, SECONDS_TO_FINISH, SECONDS_TO_CATCH_UP = 2, 3, 400, 120


class Trial:
    def __init__(self, cluster: Cluster, postgres: Postgres, weaviate: WeaviateServer) -> None:
        self._cluster = cluster
        self._servers = {"Postgres": postgres, "Weaviate": weaviate}
        self.run_ids: list[str] = []
        self.open_at_kills: list[tuple[str, int]] = []

    async def run(self, runs: int, database: Database) -> None:
        """New runs start before each kill, and the kill waits until facts are being remembered."""
        turns = VICTIMS * WAVES
        async with Client(self._cluster.settings) as client:
            for turn, victim in enumerate(turns, 1):
                before = len(await database.query(_remembered))
                while len(self.run_ids) < runs * turn // len(turns):
                    run_id = f"run{len(self.run_ids) + 1}"
                    await client.start(goal_for(run_id, max_iterations=3), id=run_id)
                    self.run_ids.append(run_id)
                while len(await database.query(_remembered)) == before and await self.count_open():
                    await asyncio.sleep(0.3)
                self.open_at_kills.append((victim, await self.count_open()))
                print(f"killing {victim}, {self.open_at_kills[-1][1]} runs open", file=sys.stderr)
                await self._interrupt(victim)
        deadline = time.monotonic() + SECONDS_TO_FINISH
        while await self.count_open() and time.monotonic() < deadline:
            await asyncio.sleep(1)

    async def endings(self) -> dict[str, str]:
        temporal = await connect(self._cluster.settings)
        handles = map(temporal.get_workflow_handle, self.run_ids)
        return {handle.id: (await handle.describe()).status.name for handle in handles}

    async def count_open(self) -> int:
        return list((await self.endings()).values()).count("RUNNING")

    async def _interrupt(self, victim: str) -> None:
        server = self._servers.get(victim)
        (server.kill if server else self._cluster.kill_server)()
        await asyncio.sleep(SECONDS_DOWN)
        await (asyncio.to_thread(server.start) if server else self._cluster.start_server())


def _remembered(connection: Connection) -> list[tuple[str, str, int, int]]:
    place = (memories.c.snapshot_id, memories.c.start, memories.c.end)
    return list(map(tuple, connection.execute(select(memory_runs.c.run_id, *place).join(memories))))


def _found(connection: Connection) -> list[tuple[str, str, int, int]]:
    facts, sources = run_tables.facts, run_tables.sources
    its_source = (sources.c.run_id == facts.c.run_id) & (sources.c.number == facts.c.source)
    query = select(facts.c.run_id, sources.c.snapshot_id, facts.c.start, facts.c.end)
    return list(map(tuple, connection.execute(query.join(sources, its_source))))


async def audit_index(settings: Settings, database: Database) -> dict[str, list[object]]:
    """Only the workers write to it. Each fact must be found by its own vector."""
    with database.read() as connection:
        ids = set(connection.scalars(select(memories.c.id)))
    index, deadline = open_weaviate(settings), time.monotonic() + SECONDS_TO_CATCH_UP
    while True:
        head = await database.query(vector_log.load_head)
        if (held := await index.count(head)) >= len(ids) or time.monotonic() > deadline:
            break
        await asyncio.sleep(1)
    for entry in await database.query(vector_log.entries_after, head, 0, head.position):
        if entry.vector:
            near = await index.nearest(head, entry.collection, entry.vector, 100, True)
            ids -= {entry.fact_id} & dict(near).keys()
    await index.close()
    print(f"in Weaviate: {held}")
    embedded = await database.query(vector_log.count_vectors)
    return {
        "Weaviate finds every fact": sorted(ids),
        "Weaviate holds nothing else": [held] if held > embedded else [],
    }


async def audit(trial: Trial, settings: Settings, database: Database) -> bool:
    found, remembered = await database.query(_found), await database.query(_remembered)
    with database.read() as connection:
        texts = Counter(connection.execute(select(memories.c.snapshot_id, memories.c.quote)))
        quotes = Counter(
            connection.execute(select(run_tables.facts.c.run_id, run_tables.facts.c.quote))
        )
    print(f"runs open at each kill: {trial.open_at_kills}")
    print(f"runs: {len(trial.run_ids)}; facts in them: {len(found)}; in memory: {texts.total()}")
    breaches = {
        "every run ends in a report": [
            (run_id, ending)
            for run_id, ending in (await trial.endings()).items()
            if ending != "COMPLETED" or not await database.query(load_report, run_id, None)
        ],
        "every run has facts": sorted(set(trial.run_ids) - {fact[0] for fact in found}),
        "every kill met an open run": [kill for kill in trial.open_at_kills if not kill[1]],
        "no fact is lost": sorted(set(found) - set(remembered)),
        "no fact is doubled": [fact for fact, count in (texts + quotes).items() if count > 1],
        **await audit_index(settings, database),
    }
    for check, faults in breaches.items():
        print(f"FAILED {check}: {len(faults)} {faults[:5]}" if faults else f"ok {check}")
    return not any(breaches.values())


async def main(options: argparse.Namespace, folder: Path) -> bool:
    started, own = time.monotonic(), Settings.from_variables(os.environ)
    await LocalEmbedder(own).prepare()
    programs = await asyncio.to_thread(provide_postgres, own)
    with ExitStack() as stack:
        postgres = stack.enter_context(Postgres(programs))
        weaviate = stack.enter_context(WeaviateServer(options.weaviate, folder / "weaviate"))
        variables = stack.enter_context(Providers(lambda _: Fate(seconds=0.2), width=2).serving())
        variables |= weaviate.variables | {
            "DOGGEDLY_DATABASE_URL": postgres.url,
            "DOGGEDLY_EMBEDDINGS": "local",
            "DOGGEDLY_CACHE_DIR": str(own.doggedly_cache_dir),
        }
        print(f"Postgres {postgres.version}, Weaviate {weaviate.version}")
        database = stack.enter_context(closing(Database(postgres.url)))
        cluster = stack.enter_context(Cluster(folder, variables))
        await cluster.start_server()
        await asyncio.gather(cluster.start_worker(), cluster.start_worker())
        trial = Trial(cluster, postgres, weaviate)
        await trial.run(options.runs, database)
        passed = await audit(trial, cluster.settings, database)
    print(f"{time.monotonic() - started:.0f} s")
    return passed


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--weaviate", metavar="COMMAND", required=True, help=HELP)
    parser.add_argument("--runs", type=int, default=20)
    parser.add_argument("--keep", type=Path, help="a new folder for the logs")
    arguments = parser.parse_args()
    if arguments.keep:
        arguments.keep.mkdir(parents=True)
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(not asyncio.run(main(arguments, arguments.keep or Path(scratch))))
