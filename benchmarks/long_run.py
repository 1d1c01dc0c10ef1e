"""The history size of each execution of one long run.

Usage: python -m benchmarks.long_run [ROUNDS]
"""

import asyncio
import sys
import tempfile

from doggedly.client import Client, Settings
from doggedly.connection import connect
from doggedly.local.stack import ensure_stack, stop_stack
from testkit.standins.endless import QUESTION, gauge_pages, keep_searching
from testkit.standins.models import ModelServer
from testkit.standins.researcher import Researcher
from testkit.standins.web import WebServer


async def measure(settings: Settings, rounds: int) -> None:
    limits = {"max_iterations": rounds, "max_sources": 2 * rounds, "max_tokens": 10**9}
    async with Client(settings) as client:
        run = await client.start({"question": QUESTION, "budget": 1000, "max_time": "9h", **limits})
        report = await client.result(run.id)
    print(f"{report.usage.iterations} iterations, {len(report.facts)} facts, {report.stop_reason}")
    temporal = await connect(settings, ensure_stack(settings, adopt_settings=False).address)
    async for execution in temporal.list_workflows():
        handle = temporal.get_workflow_handle(run.id, run_id=execution.run_id)
        events = (await handle.fetch_history()).events
        print(f"{sum(event.ByteSize() for event in events) / 1e6:.2f} MB, {len(events)} events")


def main(rounds: int) -> None:
    with (
        tempfile.TemporaryDirectory() as home,
        ModelServer(keep_searching(Researcher())) as model,
        WebServer(gauge_pages(rounds)) as web,
    ):
        settings = Settings.from_variables(
            model.variables | web.variables | {"DOGGEDLY_HOME": home}
        )
        try:
            asyncio.run(measure(settings, rounds))
        finally:
            stop_stack(settings)


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 500)
