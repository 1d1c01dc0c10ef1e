"""Measuring research quality over a suite of questions."""

import asyncio
import shlex
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter, validators
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

from doggedly.cli.commands import options
from doggedly.cli.commands.shared import Json
from doggedly.cli.streams import Exit, emit_result, say
from doggedly.core.run.controls import parse_budget
from doggedly.settings import Settings

Count = Annotated[int | None, Parameter(validator=validators.Number(gte=1))]


async def evaluate(
    suite: Path | None = None,
    /,
    *,
    corpus: Path | None = None,
    variant: list[str] | None = None,
    limit: Count = None,
    seed: int = 0,
    parallel: Annotated[int, Parameter(validator=validators.Number(gte=1))] = 4,
    total_budget: float = 10,
    judge: str | None = None,
    output: Annotated[Path | None, Parameter(alias="-o")] = None,
    flags: options.EvalFlags = None,
    json: Json = False,
) -> Exit:
    """Research every question of a suite, score the runs and compare variants.

    The same command with the same --output resumes an interrupted evaluation.

    The options of research, such as --budget, hold for each run.

    Args:
        suite: A questions.jsonl or its folder, a SimpleQA CSV or a FRAMES TSV. By default, a
            small suite that ships with Doggedly. A claims.jsonl measures the checker instead.
        corpus: Documents to serve as an offline web. By default, corpus.jsonl.gz beside the suite.
        variant: Options to compare, such as persona=concise or model=none,depth=quick, or
            default. Repeatable. The first is the baseline.
        limit: Run a random sample of this many questions.
        seed: Fixes the sample and the confidence intervals.
        parallel: How many runs go on at once.
        total_budget: The most that all runs and verdicts spend together, in US dollars.
        judge: A model that grades each answer.
        output: The folder for results and progress. By default, a new one in DOGGEDLY_HOME.
    """
    from doggedly.evals import claims, evaluation
    from doggedly.evals.evaluation import parse_variants
    from doggedly.evals.folder import Folder
    from doggedly.evals.rendering import render_table
    from doggedly.evals.suites import load_suite, sample

    flags = flags or {}
    variants, settings = parse_variants(flags, variant or ()), Settings.load()
    if file := claims.claims_file(suite):
        cap = parse_budget(total_budget)
        checked = await claims.evaluate_claims(file, settings, flags.get("model"), limit, seed, cap)
        emit_result(checked, claims.render_claims(checked), json=json)
        return Exit.INCOMPLETE if checked.not_judged else Exit.DONE
    loaded = load_suite(suite, corpus)
    cases = sample(loaded.cases, limit, seed)
    wanted = evaluation.Evaluation(
        loaded, cases, variants, parse_budget(total_budget), parallel, judge, seed
    )
    folder = Folder(output or settings.doggedly_home / f"evals/{datetime.now():%Y%m%d-%H%M%S-%f}")
    resume = f"To go on, repeat the command with: --output {shlex.quote(str(folder.path))}"
    try:
        with _progress(len(cases) * len(variants), resume) as on_progress:
            work = asyncio.create_task(evaluation.evaluate(wanted, settings, folder, on_progress))
            asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, work.cancel)
            results = await work
    except asyncio.CancelledError:
        return Exit.INTERRUPTED
    emit_result(results, render_table(results), json=json)
    say(f"Plots and traces: {folder.path / 'results.html'}")
    if results.not_run or results.failed or results.not_judged:
        say(resume)
        return Exit.INCOMPLETE
    return Exit.DONE


@contextmanager
def _progress(total: int, resume: str) -> Iterator[Callable[[int, float], None]]:
    """A bar on a terminal, and a line for each twentieth anywhere else."""
    console = Console(stderr=True)
    animated = sys.stderr.isatty() and console.is_interactive
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    bar = Progress(*columns, console=console, transient=True, refresh_per_second=2)
    task, shown = bar.add_task("", total=total), -1

    def on_progress(done: int, spent: float) -> None:
        nonlocal shown
        if animated:
            bar.update(task, completed=done, description=f"${spent:.2f} spent")
            bar.start()
        elif 20 * done // total > shown:
            say(f"{done:,} of {total:,} runs, ${spent:.2f} spent")
        shown = 20 * done // total

    try:
        yield on_progress
    except BaseException:
        if shown >= 0:
            say(resume)
        raise
    finally:
        if animated:
            bar.stop()


TITLE = "Measure"
COMMANDS = {"eval": evaluate}
