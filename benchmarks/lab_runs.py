"""Whole runs against the stand-ins, with a scripted or a relayed model, and their bills."""

import asyncio
import os
import sys
import tempfile
from collections import Counter
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from contextlib import asynccontextmanager, contextmanager
from datetime import timedelta
from pathlib import Path
from typing import Any

from benchmarks.relay import Relay
from doggedly.core.report import Report
from doggedly.local.binary import find_temporal
from doggedly.logs import configure_logs
from doggedly.settings import Settings
from doggedly.store.billing import ledger
from doggedly.workflows import calls
from testkit.lab import Lab
from testkit.offline import loopback_only
from testkit.standins.models import Call
from testkit.standins.server import DEAD_URL
from testkit.temporal_server import temporal_server

# A run's limit on working time is a multiple of this.
REPLY_SECONDS = 12 * 3600

Bill = Sequence[tuple[Call, float]]


@contextmanager
def new_home() -> Iterator[Path]:
    """Gives this process an empty home, none of the developer's settings, and only loopback."""
    loopback_only.install()
    ours = {name.upper() for name in Settings.model_fields} - {"DOGGEDLY_CACHE_DIR"}
    for name in list(os.environ):
        if name in ours or name.startswith("TEMPORAL_") or name.upper().endswith("_PROXY"):
            del os.environ[name]
    os.environ |= {name: DEAD_URL for name in ours if name.endswith("_BASE_URL")}
    os.environ |= {"DOGGEDLY_EMBEDDINGS": "off", "LLM_TIMEOUT": str(REPLY_SECONDS)}
    with tempfile.TemporaryDirectory() as home:
        os.environ["DOGGEDLY_HOME"] = home
        yield Path(home)


@asynccontextmanager
async def open_lab(logs: Path, answer: Callable[[Call], object]) -> AsyncIterator[Lab]:
    """A lab with a Temporal server of its own, in the home that `new_home` made."""
    settings = Settings.from_variables(os.environ | {"LOG_DIR": str(logs)})
    configure_logs(settings, to_stderr=False)
    if (binary := find_temporal(settings)) is None:
        sys.exit("The Temporal CLI is missing. Run scripts/test, which downloads it.")
    # No worker dies here. On a busy machine a late sign of life would pass for that, and the call
    # would be made and billed again.
    calls.HEARTBEAT = ledger.LEASE = timedelta(hours=1)
    with temporal_server(binary, settings.doggedly_home / "temporal.db") as address:
        async with Lab(address) as lab:
            lab.model.answer = answer
            try:
                yield lab
            finally:
                if isinstance(answer, Relay):
                    answer.stop()


async def research(lab: Lab, question: str, **options: Any) -> Report:
    """Makes one run, without memory. It looks seldom, since a relayed run mostly waits."""
    run_id = await lab.start(question, no_memory=True, **options)
    while (status := await lab.client.status(run_id)).is_open and not status.problem:
        await asyncio.sleep(1)
    return await lab.client.result(run_id)


async def save_report(lab: Lab, report: Report, folder: Path, name: str) -> None:
    for format, extension in (("markdown", "md"), ("json", "json")):
        (folder / f"{name}.{extension}").write_bytes(await lab.client.export(report.id, format))


def prompts_of(bill: Bill) -> list[str]:
    return [f"{call.system}\n{call.user}" for call, _ in bill]


def describe_run(report: Report, bill: Bill, search_usd: float = 0) -> list[str]:
    """Says how the run ended, and what the stand-ins billed for each kind of request."""
    counts, costs = Counter[str](), Counter[str]()
    for call, usd in bill:
        counts[step := f"{call.step}, {call.model}"] += 1
        costs[step] += usd
    lines = [
        f"{report.status} ({report.stop_reason}); rounds: {report.usage.iterations}; "
        f"sources: {len(report.sources)}; facts: {len(report.facts)}",
        f"${costs.total() + search_usd:.3f} at list prices; "
        f"the run's own figure is ${report.usage.cost_usd:.3f}",
        *(f"  ${usd:.3f} {counts[step]:4} × {step}" for step, usd in costs.most_common()),
    ]
    if search_usd:
        lines.append(f"  ${search_usd:.3f} {report.usage.searches:4} × search")
    distinct = {(call.model, call.system, call.user, call.max_tokens) for call, _ in bill}
    if repeats := len(bill) - len(distinct):
        lines.append(f"  {repeats} of these requests repeat an earlier one")
    return lines
