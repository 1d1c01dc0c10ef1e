"""How much of its cap a run uses when it wants more. The bill is the stand-in providers' own.

Usage, from the repository's root: python -m benchmarks.budget_use [CAP_IN_USD ...] [OPTIONS]
"""

import argparse
import asyncio
import itertools
import json
import logging
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import structlog

from doggedly.llm.catalog import DEFAULT_FAST
from doggedly.local.binary import find_temporal
from doggedly.local.server import announces_ready, free_port, server_command, server_environment
from doggedly.settings import Settings
from testkit.lab import Lab
from testkit.standins.models import BYTES_PER_TOKEN, CLAUDE_RATES
from testkit.standins.researcher import searching, sensible, step_of
from testkit.standins.server import DEAD_URL
from testkit.standins.web import Page

CAPS = (0.03, 0.05, 0.1, 0.25, 0.5, 1)
SEARCHES = ("paid", "free")
# The text alone. The stand-in adds thinking by the effort of the call.
REPLY_TOKENS = {"plan": 500, "reason": 600, "reflect": 600, "analyze": 500, "synthesize": 2200}
SEARCHES_A_ROUND = 3
TOPICS = 200
ROOM = {"max_iterations": 200, "max_sources": 1000}


def page(topic: int, part: int) -> Page:
    """About 9,000 characters, which fit one window."""
    lines = (
        f"In survey {topic}-{part}-{line} the Skerry tidal barrage was found to produce "
        f"{100 + line} megawatts of power, as engineers noted in their account of that season."
        for line in range(60)
    )
    return Page(f"topic{topic} part{part}", "\n".join(lines))


def keep_researching(lab: Any) -> None:
    topics = itertools.count()

    def reply(call: Any) -> str:
        step = step_of(call)
        if step in ("analyze", "synthesize"):
            answer = sensible(call)
            for section in answer.get("sections", ()):
                del section["sentences"][25:]
        else:
            answer = searching(*(f"topic{next(topics)}" for _ in range(SEARCHES_A_ROUND)))
        return json.dumps(answer).ljust(min(REPLY_TOKENS[step], call.text_tokens) * BYTES_PER_TOKEN)

    lab.web.pages = {f"/{t}/{p}": page(t, p) for t in range(TOPICS) for p in range(3)}
    for step in REPLY_TOKENS:
        lab.researcher.always(step, reply)


async def measure(address: str, cap: float, search: str, fast: str) -> str:
    async with Lab(address) as lab:
        keep_researching(lab)
        lab.variables["LLM_FAST_MODEL"] = fast
        if search == "free":
            del lab.variables["TAVILY_API_KEY"]
        run_id = await lab.start(budget=cap, search=["tavily"], **ROOM)
        report = await lab.client.result(run_id)
        return (
            f"${cap:<5.2f} {search} search {lab.billed_usd / cap:6.1%}  "
            f"{len(report.sources):3} pages  {report.stop_reason}  {report.model or 'extractive'}"
        )


@contextmanager
def temporal_server(folder: Path) -> Iterator[str]:
    binary = find_temporal(Settings.from_variables(os.environ))
    if binary is None:
        sys.exit("The Temporal CLI is missing. Run scripts/test, which downloads it.")
    log, port = folder / "server.log", free_port()
    command = server_command(binary, folder / "temporal.db", port, free_port())
    with log.open("wb") as output:
        server = subprocess.Popen(command, stdout=output, stderr=output, env=server_environment())
    try:
        while not announces_ready(log.read_text(), port):
            if server.poll() is not None:
                sys.exit(log.read_text())
            time.sleep(0.05)
        yield f"127.0.0.1:{port}"
    finally:
        server.kill()
        server.wait()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("caps", nargs="*", type=float, default=CAPS)
    parser.add_argument("--fast", choices=CLAUDE_RATES, default=DEFAULT_FAST)
    parser.add_argument("--search", nargs="+", choices=SEARCHES, default=SEARCHES)
    options = parser.parse_args()
    # Each call that the cap refuses would be logged.
    structlog.configure(wrapper_class=structlog.make_filtering_bound_logger("error"))
    logging.disable(logging.WARNING)
    # The developer's settings could send a run to something other than the stand-ins.
    ours = {name.upper() for name in Settings.model_fields} - {"DOGGEDLY_CACHE_DIR"}
    for name in [name for name in os.environ if name in ours or name.startswith("TEMPORAL_")]:
        del os.environ[name]
    os.environ |= {name: DEAD_URL for name in ours if name.endswith("_BASE_URL")}
    with tempfile.TemporaryDirectory() as folder, temporal_server(Path(folder)) as address:
        for cap, search in itertools.product(options.caps, options.search):
            os.environ["DOGGEDLY_HOME"] = tempfile.mkdtemp(dir=folder)
            print(asyncio.run(measure(address, cap, search, options.fast)), flush=True)


if __name__ == "__main__":
    main()
