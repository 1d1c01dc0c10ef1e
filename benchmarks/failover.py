"""Times how long a run stands still when its worker is killed and a second worker is up.

Usage: python -m benchmarks.failover
"""

import asyncio
import sys
import tempfile
import threading
import time
from pathlib import Path

from doggedly.client import Client
from testkit.cluster import Cluster
from testkit.providers import Errand, Fate, Providers, goal_for

LIMIT_SECONDS = 15
PATIENCE_SECONDS = 90
STEPS = ("plan", "search", "fetch", "analyze", "reason", "reflect", "synthesize")
# A kill that comes a moment after the reply finds the worker recording it or choosing what is next.
KILLS = (*((step, None) for step in STEPS), ("search", 0.01), ("analyze", 0.03))


class Trap:
    """Holds a run's first request at one step, and notes when each errand is first seen."""

    def __init__(self) -> None:
        self.set("", "")

    def set(self, run_id: str, step: str) -> None:
        self._target = run_id, step
        self.sprung, self.released = threading.Event(), threading.Event()
        self.first_seen: dict[Errand, float] = {}

    def __call__(self, errand: Errand) -> Fate:
        self.first_seen.setdefault(errand, time.monotonic())
        if errand[:2] == self._target and not self.sprung.is_set():
            self.sprung.set()
            self.released.wait(PATIENCE_SECONDS)
        return Fate()


async def stall(
    cluster: Cluster, client: Client, trap: Trap, run_id: str, step: str, delay: float | None
) -> float:
    """From the kill to the next step's request or the run's end. A repeat is not yet a move."""
    trap.set(run_id, step)
    await client.start(goal_for(run_id, max_iterations=3), id=run_id)
    if not await asyncio.to_thread(trap.sprung.wait, PATIENCE_SECONDS):
        raise RuntimeError(f"The run never came to {step}.")
    # Only now, so that the older worker is known to be the busy one.
    await cluster.start_worker()
    if delay is not None:
        trap.released.set()
        await asyncio.sleep(delay)
    killed = time.monotonic()
    cluster.kill_worker()
    trap.released.set()
    async with asyncio.timeout(PATIENCE_SECONDS):
        await client.result(run_id)
    moves = [moment for moment in trap.first_seen.values() if moment > killed]
    return min(moves, default=time.monotonic()) - killed


async def main(folder: Path) -> bool:
    trap, stalls = Trap(), []
    with (
        Providers(trap, width=1).serving() as variables,
        Cluster(folder, variables | {"AGENT_REFLECTION_INTERVAL": "2"}) as cluster,
    ):
        await cluster.start_server()
        await cluster.start_worker()
        async with Client(cluster.settings) as client:
            for number, (step, delay) in enumerate(KILLS, 1):
                stalls.append(await stall(cluster, client, trap, f"run{number}", step, delay))
                moment = "during" if delay is None else f"{delay * 1000:.0f} ms after the reply to"
                print(f"{stalls[-1]:5.1f} s  killed {moment} {step}", flush=True)
    print(f"{max(stalls):5.1f} s  at worst; the limit is {LIMIT_SECONDS} s")
    return max(stalls) < LIMIT_SECONDS


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(not asyncio.run(main(Path(scratch))))
