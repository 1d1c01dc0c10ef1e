"""python -m benchmarks.load crowd [RUNS…] | costs [RUNS] | starving [RUNS] | memory [RUNS] | drain

Real Temporal, Postgres and workers; stand-ins for the model, search and pages. It stops with an
error if a run passes its cap, differs from the stand-ins' bill, or pays for a request twice.
"""

import asyncio
import statistics
import sys
import time
from collections import Counter
from collections.abc import Awaitable, Sequence

from benchmarks.load.rig import MB, Outcome, Rig, running_rig

KINDS = {
    "quick": {"depth": "quick"},
    "standard": {"depth": "standard"},
    "deep": {"depth": "deep"},
    "capped": {"depth": "quick", "budget": 0.03},
    "short": {"depth": "quick", "max_sources": 2},
    "tiny": {"depth": "quick", "max_sources": 1},
}
TEN = ("quick", "capped", *["short"] * 8)
_CONNECTIONS = "select count(*) from pg_stat_activity where backend_type = 'client backend'"
_STORED = "select pg_database_size(current_database())"


async def crowd(*sizes: int) -> None:
    """So many runs at once on two workers."""
    async with running_rig(workers=2) as rig:
        await _together(rig, ["short"] * 4)
        for size in sizes or (10, 100):
            await _measure(rig, [TEN[number % len(TEN)] for number in range(size)])


async def costs(size: int = 4) -> None:
    """What a run of the default depth uses."""
    async with running_rig(workers=2) as rig:
        await _together(rig, ["short"] * 4)
        await _measure(rig, ["standard"] * size)


async def starving(size: int = 6) -> None:
    """Quick runs alone, and one after another for as long as deep ones keep the workers busy."""
    async with running_rig(workers=2) as rig:
        await _together(rig, ["short"] * 4)
        print("alone:", _times(await _together(rig, ["quick"])), flush=True)
        deep = asyncio.create_task(_together(rig, ["deep"] * size))
        await asyncio.sleep(10)
        while not deep.done():
            print("among deep runs:", _times(await _together(rig, ["quick"])), flush=True)
        print(_times(await deep))


async def memory(size: int = 500) -> None:
    """Runs of one source on one worker, ten at a time, with a model that answers at once."""
    async with running_rig(workers=1, largest=45_000) as rig:
        rig.model.pace = 0
        for done in range(10, size + 1, 10):
            await _together(rig, ["tiny"] * 10)
            if done % 50 == 0:
                print(f"after {done} runs, MB: {_listed(rig.megabytes(), '.0f')}", flush=True)


async def drain() -> None:
    """SIGTERM while calls of about a minute are in flight, and then to an idle worker."""
    async with running_rig(workers=1) as rig:
        rig.model.pace = 30
        runs = asyncio.create_task(_together(rig, ["quick"] * 5))
        while len(rig.model.in_flight) < 5:
            await asyncio.sleep(0.1)
        rig.model.pace = 0
        stopped, _ = await asyncio.gather(_stop_worker(rig), rig.start_worker())
        print(f"with 5 calls in flight, the worker ended in {stopped:.1f} s;", _times(await runs))
        print(f"idle, it ended in {await _stop_worker(rig):.1f} s")


async def _stop_worker(rig: Rig) -> float:
    worker, start = rig.workers.pop(0), time.monotonic()
    worker.terminate()
    assert await asyncio.to_thread(worker.wait) == 0
    return time.monotonic() - start


async def _together(rig: Rig, kinds: Sequence[str]) -> list[Outcome]:
    outcomes = await asyncio.gather(*(rig.run(kind, **KINDS[kind]) for kind in kinds))
    for _, _, cap, report, billed in outcomes:
        assert report.facts and not billed["repeats"], (report.id, billed)
        assert billed["usd"] - 1e-6 < report.usage.cost_usd <= cap, (report.usage, billed)
    return outcomes


async def _measure(rig: Rig, kinds: Sequence[str]) -> None:
    size, cpu, stored = len(kinds), rig.cpu_seconds(), rig.ask(_STORED)
    billed_before = rig.model.billed.usd
    outcomes, peaks = await _with_peaks(rig, _together(rig, kinds))
    # The odd request holds no tag, and is on no one run's bill.
    reported = sum(each.report.usage.cost_usd for each in outcomes)
    assert abs(rig.model.billed.usd - billed_before - reported) < 1e-5, reported
    cpu, used = rig.cpu_seconds() - cpu, Counter(stored_MB=(rig.ask(_STORED) - stored) / MB)
    for each in outcomes:
        used.update(await rig.history(each.report.id))
        used.update(each.billed, sources=len(each.report.sources))
    faults = {name: used.pop(name) for name in ("repeats", "retries", "task_timeouts")}
    mean = statistics.mean(each.seconds for each in outcomes)
    fullest = max(each.report.usage.cost_usd / each.cap for each in outcomes)
    print(f"{size} at once, {mean:.1f} s a run:", _times(outcomes))
    print("  stopped by:", _listed(Counter(each.report.stop_reason for each in outcomes)))
    gaps = Counter(gap.rpartition(": ")[2] for each in outcomes for gap in each.report.gaps)
    print("  gaps:", gaps.most_common(5))
    print(f"  the highest bill is {fullest:.0%} of its cap; in all:", _listed(faults))
    print("  CPU seconds a run:", _listed({k: v / size for k, v in cpu.items()}, ".2f"))
    print("  a run:", _listed({k: v / size for k, v in used.items()}, ".6g"))
    print("  peaks (MB):", _listed(peaks, ".0f"), flush=True)


async def _with_peaks(
    rig: Rig, work: Awaitable[list[Outcome]]
) -> tuple[list[Outcome], Counter[str]]:
    task, peaks = asyncio.ensure_future(work), Counter[str]()
    while not task.done():
        peaks |= Counter(rig.megabytes(), connections=rig.ask(_CONNECTIONS))
        await asyncio.wait([task], timeout=1)
    return task.result(), peaks


def _times(outcomes: Sequence[Outcome]) -> str:
    kinds = {each.kind: [o.seconds for o in outcomes if o.kind == each.kind] for each in outcomes}
    return ", ".join(
        f"{len(times)} {kind} {statistics.median(times):.1f} s (slowest {max(times):.1f})"
        for kind, times in kinds.items()
    )


def _listed(amounts: dict[str, float], form: str = "") -> str:
    return ", ".join(f"{name} {amount:{form}}" for name, amount in amounts.items())


if __name__ == "__main__":
    trials = {trial.__name__: trial for trial in (crowd, costs, starving, memory, drain)}
    if len(sys.argv) < 2 or sys.argv[1] not in trials:
        sys.exit(__doc__)
    asyncio.run(trials[sys.argv[1]](*map(int, sys.argv[2:])))
