"""What memory saves, by `doggedly eval` against --no-memory, and whether runs learn.

Usage: python -m benchmarks.memory_pays SUITE_FOLDER [GROUPS]

Each group is a question, the same again, and another with the same gold documents. The model is
the tests' scripted one, so tokens follow the prompts' sizes and not a real model's habits.
"""

import asyncio
import json
import os
import random
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

from doggedly.client import Client, Settings
from doggedly.core.run.steps import Step
from doggedly.evals.suites import Case, Suite, load_suite
from doggedly.evals.web import OfflineWeb
from doggedly.local.stack import stop_stack
from doggedly.store.database import Database
from doggedly.store.runs.journal import load_actions
from testkit.standins.models import ModelServer
from testkit.standins.researcher import Researcher

ROLES = ("first", "again", "related")
VARIANTS = ("no-memory=true", "default")
USELESS = """
from doggedly.plugins import Hit, search_backend

@search_backend(description="Always the same page.")
async def useless(query, context):
    return [Hit(url="useless:home", title="Welcome", text="Sign up for our weekly newsletter.")]
"""


def groups_of(suite: Suite, count: int) -> list[tuple[Case, Case, Case]]:
    by_gold = defaultdict(list)
    for case in suite.cases:
        by_gold[tuple(case.gold_ids)].append(case)
    chance = random.Random(1)
    families = chance.sample([cases for cases in by_gold.values() if len(cases) > 1], count)
    return [(one, one, other) for one, other in (chance.sample(cases, 2) for cases in families)]


def savings(source: Path, suite: Suite, count: int, scratch: Path) -> None:
    questions, output = scratch / "questions.jsonl", scratch / "results"
    lines = (
        case.model_copy(update={"id": f"{role}-{number}", "type": role}).model_dump_json()
        for number, group in enumerate(groups_of(suite, count))
        for role, case in zip(ROLES, group, strict=True)
    )
    questions.write_text("\n".join(lines))
    command = [sys.executable, "-m", "doggedly", "eval", str(questions), "--parallel", "1"]
    command += ["--corpus", str(source / "corpus.jsonl.gz"), "--output", str(output)]
    command += [f"--variant={variant}" for variant in VARIANTS]
    with ModelServer(Researcher()) as model:
        subprocess.run(command, env=os.environ | model.variables, check=True, stdout=sys.stderr)
    totals: defaultdict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    for run in json.loads((output / "results.json").read_text())["runs"]:
        totals[run["type"], run["variant"]].update(run["scores"])
    for line in (output / "runs.jsonl").read_text().splitlines():
        run = json.loads(line)
        totals[run["case_id"].split("-")[0], run["variant"]]["fetches"] += run["usage"]["fetches"]
    for role in ROLES[1:]:
        without, remembering = (totals[role, variant] for variant in VARIANTS)
        for score in ("tool_calls", "fetches", "tokens", "gold_read"):
            share = remembering[score] / (without[score] or 1)
            print(
                f"{role:8} {score:11} {without[score]:.0f} -> {remembering[score]:.0f}: {share:.0%}"
            )


async def learning(suite: Suite, scratch: Path) -> None:
    (plugin := scratch / "useless.py").write_text(USELESS)
    variables = {"DOGGEDLY_HOME": str(scratch / "home")}
    options = {"model": "none", "depth": "quick", "search": ["tavily", "useless"]}
    async with OfflineWeb(suite.pages) as web:
        settings = web.settings(Settings.from_variables(os.environ | variables))
        settings = settings.model_copy(update={"doggedly_plugins": plugin})
        database, calls = Database(settings.database_url), []
        try:
            async with Client(settings) as client:
                for case in random.Random(2).sample(suite.cases, 20):
                    run = await client.start(options | {"question": case.question})
                    await client.result(run.id)
                    actions = await database.query(load_actions, Step(run_id=run.id, iteration=99))
                    calls.append(Counter(entry.backend for entry in actions))
        finally:
            stop_stack(settings)
    for name in ("tavily", "useless"):
        print(f"{name:8} calls in each of 20 runs:", *(each[name] for each in calls))


def main(source: Path, count: int) -> None:
    suite = load_suite(source)
    with tempfile.TemporaryDirectory() as scratch:
        savings(source, suite, count, Path(scratch))
        asyncio.run(learning(suite, Path(scratch)))


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]) if len(sys.argv) > 2 else 10)
