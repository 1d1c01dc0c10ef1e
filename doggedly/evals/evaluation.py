"""One evaluation from start to end: its variants, folder, offline web, stack and runs."""

import asyncio
import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import AsyncExitStack
from dataclasses import dataclass

from doggedly.client import Client, Settings
from doggedly.client.intake import checked_goal
from doggedly.core.errors import DoggedlyError, ErrorKind
from doggedly.core.goal import Goal, parse_goal, require_offered
from doggedly.evals.comparison import Results, compare
from doggedly.evals.folder import Folder
from doggedly.evals.judge import VERDICT_CAP_USD, Judge, earlier_spend
from doggedly.evals.rendering import render_page
from doggedly.evals.runner import Runner, most_cost
from doggedly.evals.suites import Case, Suite
from doggedly.evals.total_budget import TotalBudget
from doggedly.evals.web import OfflineWeb
from doggedly.llm.catalog import check_model
from doggedly.local.stack import ensure_stack, stop_stack
from doggedly.logs import configure_logs
from doggedly.store.database import Database

# Takes how many runs have been dealt with, and the dollars spent.
OnProgress = Callable[[int, float], None]
DEFAULT = "default"

_NEXT_OPTION = re.compile(r",(?=\s*[\w-]+=)")


@dataclass(frozen=True)
class Evaluation:
    """`cases` are those of the suite that are to be run."""

    suite: Suite
    cases: Sequence[Case]
    variants: Mapping[str, Goal]
    total_budget: float
    parallel: int
    judge: str | None = None
    seed: int = 0


def parse_variants(options: Mapping[str, object], texts: Sequence[str]) -> dict[str, Goal]:
    """Reads each variant over the shared options, into a goal that lacks only its question."""
    variants = {}
    for text in texts or [DEFAULT]:
        if text in variants:
            raise DoggedlyError(ErrorKind.USAGE, f"The variant {text} is given twice.", "Drop one.")
        goal = parse_goal({**options, **_overrides(text), "question": "?"})
        require_offered(goal, "eval", "An evaluation")
        variants[text] = goal
    return variants


async def evaluate(
    evaluation: Evaluation, settings: Settings, folder: Folder, on_progress: OnProgress
) -> Results:
    """Goes on from what the folder holds, and writes results.json and results.html there."""
    suite, settings = evaluation.suite, folder.settings(settings)
    variants = {
        name: _settled(evaluation, settings, goal) for name, goal in evaluation.variants.items()
    }
    if evaluation.judge:
        _require_room(evaluation, VERDICT_CAP_USD, "a verdict", "Raise --total-budget.")
        await check_model(settings, evaluation.judge)
    total_budget, done = TotalBudget(evaluation.total_budget), 0

    def on_done() -> None:
        nonlocal done
        done += 1
        on_progress(done, total_budget.spent)

    async with AsyncExitStack() as resources:
        resources.enter_context(folder.held())
        folder.commit_to(suite, variants, evaluation.judge)
        on_progress(0, 0)
        if suite.pages:
            web = await resources.enter_async_context(OfflineWeb(suite.pages, folder.port))
            folder.port, settings = web.port, web.settings(settings)
        # Before the web closes, which the worker needs until it has drained.
        resources.push_async_callback(asyncio.to_thread, stop_stack, settings)
        client = await resources.enter_async_context(Client(settings))
        resources.callback((database := Database(settings.database_url)).close)
        for account, spent in earlier_spend(settings).items():
            total_budget.inherit(account, spent)
        judge = Judge(settings, evaluation.judge, total_budget) if evaluation.judge else None
        if judge:
            configure_logs(settings, to_stderr=False)  # or its calls would be logged to stdout
            resources.push_async_callback(judge.ledger.aclose)
        # A stack that outlived a killed command may have other keys.
        await asyncio.to_thread(ensure_stack, settings, adopt_settings=True)
        offline = bool(suite.pages)
        runner = Runner(client, database, settings, folder, total_budget, judge, offline)
        await runner.run(evaluation.cases, variants, evaluation.parallel, on_done)
    results = compare(
        suite.name,
        evaluation.cases,
        list(variants),
        runner.outcomes,
        judge=evaluation.judge,
        seed=evaluation.seed,
        spent_usd=total_budget.spent,
    )
    page = render_page(results, evaluation.cases, runner.outcomes)
    (folder.path / "results.json").write_text(results.model_dump_json(indent=2), encoding="utf-8")
    (folder.path / "results.html").write_text(page, encoding="utf-8")
    return results


def _settled(evaluation: Evaluation, settings: Settings, goal: Goal) -> Goal:
    """Checked, with its model named and its files read, so that every run gets the same."""
    offline = bool(evaluation.suite.pages)
    if offline and (goal.search or goal.sources):
        cause = "A suite with a corpus is researched on that corpus alone."
        raise DoggedlyError(ErrorKind.USAGE, cause, "Leave out search and source.")
    goal = checked_goal(
        settings, goal.model_copy(update={"search": ("tavily",)} if offline else {})
    )
    fix = "Lower --budget, or raise --total-budget."
    _require_room(evaluation, most_cost(goal, offline=offline), "one run", fix)
    return goal


def _require_room(evaluation: Evaluation, cap: float, what: str, fix: str) -> None:
    if cap > evaluation.total_budget:
        cause = f"The cap of {what}, ${cap:g}, is over the total of ${evaluation.total_budget:g}."
        raise DoggedlyError(ErrorKind.USAGE, cause, fix)


def _overrides(text: str) -> dict[str, str]:
    if text == DEFAULT:
        return {}
    pairs = [part.partition("=") for part in _NEXT_OPTION.split(text)]
    if not all(value for _, _, value in pairs):
        raise DoggedlyError(
            ErrorKind.USAGE,
            f"{text!r} is not a variant.",
            f"Write it like persona=concise or model=none,depth=quick, or as {DEFAULT}.",
        )
    return {name: value for name, _, value in pairs}
