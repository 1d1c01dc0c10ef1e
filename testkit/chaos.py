"""Kills the worker, the Temporal server or both while runs are open and the providers misbehave.

The first kills are aimed at the steps that write a report. The rest fall at random.
"""

import argparse
import asyncio
import random
import sys
import threading
import time
from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import ExitStack, closing
from pathlib import Path

from sqlalchemy import Connection, select

from doggedly.client import Client, Report
from doggedly.connection import connect
from doggedly.store.database import Database
from doggedly.store.runs.reports import load_report
from doggedly.store.tables import run_tables
from testkit.cluster import Cluster
from testkit.providers import Bill, Errand, Fate, Providers, bill_numbers, goal_for

CAPS_USD = (0.04, 0.06, 0.09, 0.13, 0.2, 1.0)
ODDS = {"answer": 86, "throttle": 3, "fail": 4, "drop": 4, "hang": 3}
VICTIMS = ("worker", "server", "both")
SECONDS_BETWEEN_KILLS = (0.3, 2.0)
MODEL_TIMEOUT_SECONDS = 3
SECONDS_TO_FINISH = 240
# Killing the worker loses the reply. Killing both leaves it recorded, and the step to run again.
AIMS = tuple(
    (step, victim)
    for victim in ("worker", "both")
    for step in ("synthesize", "section", "verify", "check")
)
RUNS_TO_AIM_AT = 3
SECONDS_TO_AIM = 180
SECONDS_TO_RECORD = 10


class Hold:
    """Keeps one request at `step` waiting for its reply until `released` is set."""

    def __init__(self, step: str) -> None:
        self.step = step
        self.errand: Errand | None = None
        self.released = threading.Event()
        self._free = threading.Lock()

    def catch(self, errand: Errand) -> bool:
        if errand.step != self.step or not self._free.acquire(blocking=False):
            return False
        self.errand = errand
        self.released.wait(SECONDS_TO_AIM)
        return True


class Weather:
    """The fate of each attempt depends on the seed alone, not on the order of the requests."""

    def __init__(self, seed: int) -> None:
        self._seed = seed
        self._attempts: Counter[Errand] = Counter()
        self.counts: Counter[str] = Counter()
        self.busy_until = 0.0
        self.hold: Hold | None = None

    def __call__(self, errand: Errand) -> Fate:
        if (hold := self.hold) and hold.catch(errand):
            self.counts["held"] += 1
            return Fate()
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

    async def top_up(self, count: int, cap: float | None = None) -> None:
        """Starts runs until `count` are open. Without a `cap`, each draws its own."""
        for _ in range(count - await self.count_open()):
            run_id = f"run{len(self.caps) + 1}"
            self.caps[run_id] = cap or self._dice.choice(CAPS_USD)
            goal = goal_for(run_id, budget=self.caps[run_id], max_iterations=3)
            await self._client.start(goal, id=run_id)

    async def count_open(self) -> int:
        for run_id in self.caps.keys() - self.endings.keys():
            described = await self._temporal.get_workflow_handle(run_id).describe()
            if described.status.name != "RUNNING":
                self.endings[run_id] = described.status.name
        return len(self.caps) - len(self.endings)


class AimedKills:
    """Kills at moments that chance seldom finds. `landed` lists the aims that were hit."""

    def __init__(
        self, cluster: Cluster, database: Database, providers: Providers, weather: Weather
    ) -> None:
        self._cluster, self._database = cluster, database
        self._providers, self._weather = providers, weather
        self.landed: list[tuple[str, str]] = []

    async def run(self, runs: Runs) -> None:
        """Gives up at the first aim that it cannot hit in time."""
        for step, victim in AIMS:
            deadline = time.monotonic() + SECONDS_TO_AIM
            while (step, victim) not in self.landed:
                hold = await self._hold(step, runs, deadline)
                if hold is None:
                    return
                if await self._kill(hold, victim):
                    self.landed.append((step, victim))
                    print(f"aimed kill: {victim} during {step}", file=sys.stderr)

    async def _hold(self, step: str, runs: Runs, deadline: float) -> Hold | None:
        hold = self._weather.hold = Hold(step)
        while time.monotonic() < deadline:
            if hold.errand:
                return hold
            # A run that stops at its cap is not written in sections.
            await runs.top_up(RUNS_TO_AIM_AT, max(CAPS_USD))
            await asyncio.sleep(0.1)
        hold.released.set()
        return None

    async def _kill(self, hold: Hold, victim: str) -> bool:
        """False if a reply that was to be recorded first came too late for that."""
        landed = True
        if victim == "both":
            self._cluster.kill_server()
            hold.released.set()
            landed = await self._is_recorded_soon(hold)
        self._cluster.kill_worker()
        hold.released.set()
        if victim == "both":
            await self._cluster.start_server()
        await self._cluster.start_worker()
        return landed

    async def _is_recorded_soon(self, hold: Hold) -> bool:
        deadline = time.monotonic() + SECONDS_TO_RECORD
        while time.monotonic() < deadline:
            numbers = {bill.number for bill in self._providers.bills if bill.errand == hold.errand}
            if numbers & await self._database.query(recorded_bills):
                return True
            await asyncio.sleep(0.1)
        return False


async def torment(
    cluster: Cluster, runs: Runs, weather: Weather, options: argparse.Namespace
) -> None:
    """New runs take the place of those that end, so that every kill meets open ones."""
    dice, kills = random.Random(f"{options.seed} kills"), Counter[str]()
    victims: list[str] = []
    mid_request = 0
    while kills.total() < options.kills or len(runs.caps) < options.runs:
        await runs.top_up(options.at_once)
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
    print(f"kills at random: {_listed(kills)}; {mid_request} with a request in flight")


def recorded_bills(connection: Connection) -> set[int]:
    return bill_numbers(
        " ".join(filter(None, connection.scalars(select(run_tables.calls.c.reply))))
    )


def billed_again(bills: Sequence[Bill]) -> list[Bill]:
    """Those that a later bill charges for again, in whole or in part."""
    latest = {item: bill for bill in bills for item in bill.errand.items()}
    return [bill for bill in bills if any(latest[item] != bill for item in bill.errand.items())]


def audit(database: Database, runs: Runs, bills: list[Bill], landed: list[tuple[str, str]]) -> bool:
    """Prints the figures and the checks, and says whether every check held."""
    with database.read() as connection:
        reports = {run_id: load_report(connection, run_id, None) for run_id in runs.caps}
        recorded = recorded_bills(connection)
        facts = Counter(
            connection.execute(select(run_tables.facts.c.run_id, run_tables.facts.c.quote))
        )
    billed: dict[str, float] = defaultdict(float)
    for bill in bills:
        billed[bill.errand.run_id] += bill.usd
    again = billed_again(bills)
    paid_twice = [bill for bill in again if bill.number in recorded]
    repeated = [bill for bill in again if bill.number not in recorded]

    written: list[Report] = [report for report in reports.values() if report]
    total = sum(billed.values())
    highest = max((billed[run_id] / cap for run_id, cap in runs.caps.items()), default=0)
    print(f"aimed kills: {_listed(Counter(step for step, _ in landed))}")
    print(f"runs: {_listed(Counter(report.stop_reason for report in written))}")
    print(f"reports: {_listed(Counter(report.status for report in written))}")
    print(f"facts: {facts.total()}")
    print(f"billed calls: {_listed(Counter(bill.errand.step for bill in bills))}, ${total:.2f}")
    print(f"replies in the ledger: {len(recorded)}")
    print(f"highest bill: {highest:.1%} of its cap")
    causes = Counter(bill.errand.step for bill in repeated)
    print(f"repeated calls in flight: {_listed(causes)}, ${sum(b.usd for b in repeated):.2f}")
    if paid_twice:
        print(f"paid twice: {_listed(Counter(bill.errand.step for bill in paid_twice))}")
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
        "no recorded call is paid twice": [" ".join(bill.errand.items()[0]) for bill in paid_twice],
        "no fact is stored twice": [" ".join(fact) for fact, count in facts.items() if count > 1],
        "kills landed in every writing step": [
            f"{victim} during {step}" for step, victim in AIMS if (step, victim) not in landed
        ],
        "there was something to check": [] if recorded and facts else ["no reply or no fact"],
    }
    for check, found in breaches.items():
        print(f"FAILED {check}: {len(found)} ({'; '.join(found[:10])})" if found else f"ok {check}")
    return not any(breaches.values())


def _listed(counts: Counter[str]) -> str:
    return f"{counts.total()} ({', '.join(f'{n} {name}' for name, n in counts.most_common())})"


async def main(options: argparse.Namespace, folder: Path) -> bool:
    started, weather = time.monotonic(), Weather(options.seed)
    providers = Providers(weather, width=3, full_reports=True)
    tuning = {"LLM_TIMEOUT": str(MODEL_TIMEOUT_SECONDS), "AGENT_REFLECTION_INTERVAL": "2"}
    with ExitStack() as stack:
        cluster = Cluster(folder, stack.enter_context(providers.serving()) | tuning)
        database = stack.enter_context(closing(Database(cluster.settings.database_url)))
        aimed = AimedKills(cluster, database, providers, weather)
        with cluster:
            await cluster.start_server()
            await cluster.start_worker()
            async with Client(cluster.settings) as client:
                runs = Runs(client, await connect(cluster.settings), options.seed)
                await aimed.run(runs)
                await torment(cluster, runs, weather, options)
        print(f"seed {options.seed}, {time.monotonic() - started:.0f} s")
        print(f"requests: {_listed(weather.counts)}")
        return audit(database, runs, providers.bills, aimed.landed)
