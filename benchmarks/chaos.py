"""Kills the worker, the Temporal server or both while runs are open and the providers misbehave.

Usage: python -m benchmarks.chaos [--kills 200] [--runs 50] [--at-once 16] [--seed 1] [--keep DIR]
"""

import argparse
import asyncio
import random
import sys
import tempfile
import time
from collections import Counter, defaultdict
from contextlib import closing
from pathlib import Path

from sqlalchemy import select

from benchmarks.cluster import Cluster
from benchmarks.providers import Bill, Errand, Fate, Providers, bill_numbers, goal_for
from doggedly.client import Client, Report
from doggedly.connection import connect
from doggedly.memory import tables
from doggedly.memory.database import Database
from doggedly.memory.reports import load_report

CAPS_USD = (0.04, 0.06, 0.09, 0.13, 0.2, 1.0)
ODDS = {"answer": 86, "throttle": 3, "fail": 4, "drop": 4, "hang": 3}
VICTIMS = ("worker", "server", "both")
SECONDS_BETWEEN_KILLS = (0.3, 2.0)
MODEL_TIMEOUT_SECONDS = 3
SECONDS_TO_FINISH = 240


class Weather:
    """The fate of each attempt depends on the seed alone, not on the order of the requests."""

    def __init__(self, seed: int) -> None:
        self._seed = seed
        self._attempts: Counter[Errand] = Counter()
        self.counts: Counter[str] = Counter()
        self.busy_until = 0.0

    def __call__(self, errand: Errand) -> Fate:
        self._attempts[errand] += 1
        dice = random.Random(f"{self._seed} {errand} {self._attempts[errand]}")
        [outcome] = dice.choices(list(ODDS), list(ODDS.values()))
        self.counts[outcome] += 1
        # Long replies bring the true cost near the reservation, where a cap is most at risk.
        length = min(dice.uniform(0, 1.3), 0.99)
        if outcome == "hang":
            return Fate("answer", MODEL_TIMEOUT_SECONDS + 1, length)
        seconds = dice.uniform(0.02, 0.3)
        self.busy_until = max(self.busy_until, time.monotonic() + seconds)
        return Fate(outcome, seconds, length)


class Runs:
    """The runs that were started, each with its cap, and those that Temporal has closed."""

    def __init__(self, client: Client, temporal, seed: int) -> None:
        self._client, self._temporal = client, temporal
        self._dice = random.Random(f"{seed} caps")
        self.caps: dict[str, float] = {}
        self.endings: dict[str, str] = {}

    async def start(self) -> None:
        run_id = f"run{len(self.caps) + 1}"
        self.caps[run_id] = self._dice.choice(CAPS_USD)
        goal = goal_for(run_id, budget=self.caps[run_id], max_iterations=3)
        await self._client.start(goal, id=run_id)

    async def count_open(self) -> int:
        for run_id in self.caps.keys() - self.endings.keys():
            described = await self._temporal.get_workflow_handle(run_id).describe()
            if described.status.name != "RUNNING":
                self.endings[run_id] = described.status.name
        return len(self.caps) - len(self.endings)


async def torment(
    cluster: Cluster, runs: Runs, weather: Weather, options: argparse.Namespace
) -> None:
    """New runs take the place of those that end, so that every kill meets open ones."""
    dice, kills = random.Random(f"{options.seed} kills"), Counter[str]()
    victims: list[str] = []
    mid_request = 0
    while kills.total() < options.kills or len(runs.caps) < options.runs:
        for _ in range(options.at_once - await runs.count_open()):
            await runs.start()
        await asyncio.sleep(dice.uniform(*SECONDS_BETWEEN_KILLS))
        if not await runs.count_open():
            continue
        victims = victims or dice.sample(VICTIMS, len(VICTIMS))
        victim = victims.pop()
        kills[victim] += 1
        mid_request += time.monotonic() < weather.busy_until
        if victim != "server":
            cluster.kill_worker()
        if victim != "worker":
            cluster.kill_server()
            await cluster.start_server()
        if victim != "server":
            await cluster.start_worker()
        progress = f"{len(runs.endings)} of {len(runs.caps)} runs have ended"
        print(f"kill {kills.total()}: {victim}; {progress}", file=sys.stderr)
    deadline = time.monotonic() + SECONDS_TO_FINISH
    while await runs.count_open() and time.monotonic() < deadline:
        await asyncio.sleep(0.5)
    print(f"kills: {_listed(kills)}; {mid_request} with a request in flight")


def audit(database: Database, runs: Runs, bills: list[Bill]) -> bool:
    """Prints the figures and the checks, and says whether every check held."""
    with database.read() as connection:
        reports = {run_id: load_report(connection, run_id, None) for run_id in runs.caps}
        replies = connection.scalars(select(tables.calls.c.reply)).all()
        facts = Counter(connection.execute(select(tables.facts.c.run_id, tables.facts.c.quote)))
    recorded = bill_numbers(" ".join(filter(None, replies)))
    billed: dict[str, float] = defaultdict(float)
    previous: dict[Errand, Bill] = {}
    repeated, paid_twice = [], []
    for bill in bills:
        billed[bill.errand.run_id] += bill.usd
        if earlier := previous.get(bill.errand):
            (paid_twice if earlier.number in recorded else repeated).append(earlier)
        previous[bill.errand] = bill

    written: list[Report] = [report for report in reports.values() if report]
    total = sum(billed.values())
    highest = max(billed[run_id] / cap for run_id, cap in runs.caps.items())
    print(f"runs: {_listed(Counter(report.stop_reason for report in written))}")
    print(f"reports: {_listed(Counter(report.status for report in written))}")
    print(f"facts: {facts.total()}")
    print(f"billed calls: {len(bills)}, ${total:.2f}; the ledger recorded {len(recorded)} replies")
    print(f"highest bill: {highest:.1%} of its cap")
    causes = Counter(bill.errand.step for bill in repeated)
    print(f"repeated calls in flight: {_listed(causes)}, ${sum(b.usd for b in repeated):.2f}")
    breaches = {
        "every run ends in a report": [
            f"{run_id} is {runs.endings.get(run_id, 'still open')}"
            for run_id, report in reports.items()
            if not report or runs.endings.get(run_id) != "COMPLETED"
        ],
        "every bill is within its cap": [
            f"{run_id} was billed ${billed[run_id]:.4f} of ${cap}"
            for run_id, cap in runs.caps.items()
            if round(billed[run_id], 9) > cap
        ],
        "no recorded call is paid twice": [" ".join(bill.errand) for bill in paid_twice],
        "no fact is stored twice": [" ".join(fact) for fact, count in facts.items() if count > 1],
        "there was something to check": [] if recorded and facts else ["no reply or no fact"],
    }
    for check, found in breaches.items():
        print(f"FAILED {check}: {len(found)} ({'; '.join(found[:10])})" if found else f"ok {check}")
    return not any(breaches.values())


def _listed(counts: Counter[str]) -> str:
    return f"{counts.total()} ({', '.join(f'{n} {name}' for name, n in counts.most_common())})"


async def main(options: argparse.Namespace, folder: Path) -> bool:
    started, weather = time.monotonic(), Weather(options.seed)
    providers = Providers(weather, width=2)
    tuning = {"LLM_TIMEOUT": str(MODEL_TIMEOUT_SECONDS), "AGENT_REFLECTION_INTERVAL": "2"}
    with providers.serving() as variables, Cluster(folder, variables | tuning) as cluster:
        await cluster.start_server()
        await cluster.start_worker()
        async with Client(cluster.settings) as client:
            runs = Runs(client, await connect(cluster.settings), options.seed)
            await torment(cluster, runs, weather, options)
    print(f"seed {options.seed}, {time.monotonic() - started:.0f} s")
    print(f"requests: {_listed(weather.counts)}")
    with closing(Database(cluster.settings.database_url)) as database:
        return audit(database, runs, providers.bills)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--kills", type=int, default=200, help="at least this many")
    parser.add_argument("--runs", type=int, default=50, help="at least this many")
    parser.add_argument("--at-once", type=int, default=16, help="runs open at a time")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--keep", type=Path, help="a new folder for the databases and logs")
    arguments = parser.parse_args()
    if arguments.keep:
        arguments.keep.mkdir(parents=True)
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(not asyncio.run(main(arguments, arguments.keep or Path(scratch))))
