"""Puts one search to its backends side by side, and does not wait long for one that lags."""

import asyncio
from collections.abc import Callable, Sequence
from contextlib import suppress

from temporalio import workflow

from doggedly.core.errors import DoggedlyError
from doggedly.core.plan import Search
from doggedly.core.run.steps import SearchResult, SearchStep
from doggedly.workflows.run import CAPS, Run

# Long enough for a backend that takes one search every 3 s to get through a round's four.
PATIENCE_SECONDS = 12
# For a backend that was too late the last time.
SHORT_PATIENCE_SECONDS = 2

SearchOutcome = SearchResult | DoggedlyError


async def poll(run: Run, search: Search) -> list[SearchOutcome]:
    """If the search names its backends and none of them answers, the run's others stand in."""
    asks: dict[str, asyncio.Task[SearchOutcome]] = {}

    def ask(names: Sequence[str]) -> None:
        asks.update({name: asyncio.create_task(_ask(run, search, name)) for name in names})

    def outcomes() -> list[SearchOutcome]:
        return [task.result() for task in asks.values() if task.done() and not _raised(task)]

    def waiting() -> list[str]:
        """Nothing, once a backend has ended the run."""
        if any(map(_raised, asks.values())):
            return []
        return [name for name, task in asks.items() if not task.done()]

    def has_hits() -> bool:
        return any(isinstance(outcome, SearchResult) and outcome.urls for outcome in outcomes())

    try:
        ask(search.backends or run.backends)
        if others := [name for name in run.backends if name not in asks]:
            await _be_patient(run, waiting)
            failed = all(isinstance(o, DoggedlyError) and o.kind not in CAPS for o in outcomes())
            if failed and (waiting() or outcomes()):
                ask(others[: max(run.notebook.tool_calls_left - 1, 0)])
        await workflow.wait_condition(lambda: has_hits() or not waiting())
        await _be_patient(run, waiting)
        for name in waiting():
            _leave_out(run, name)
        return [task.result() for task in asks.values() if task.done()]
    finally:
        for task in asks.values():
            task.cancel()


def _raised(task: asyncio.Task[SearchOutcome]) -> bool:
    return task.done() and (task.cancelled() or task.exception() is not None)


async def _be_patient(run: Run, waiting: Callable[[], list[str]]) -> None:
    """A backend that a pause holds back is not late."""
    while names := waiting():
        known = set(names) <= set(run.notebook.lagging)
        with suppress(TimeoutError):
            await workflow.wait_condition(
                lambda: not waiting() or run.controls.waiting,
                timeout=SHORT_PATIENCE_SECONDS if known else PATIENCE_SECONDS,
            )
        if not (run.controls.waiting and waiting()):
            return
        await workflow.wait_condition(lambda: not (run.controls.waiting and waiting()))


def _leave_out(run: Run, backend: str) -> None:
    if backend not in run.notebook.lagging:
        run.notebook.lagging.append(backend)
    run.notebook.note_gap(
        f"{backend} was slow, down or throttled, so at least one search went on without it."
    )


async def _ask(run: Run, search: Search, backend: str) -> SearchOutcome:
    notebook = run.notebook
    notebook.tool_calls += 1
    step = SearchStep(
        run_id=run.spec.id,
        iteration=notebook.iteration,
        query=search.query,
        backend=backend,
        name=search.name,
        corpus_ids=notebook.brief.corpus_ids,
        banned=notebook.brief.banned,
        poor_domains=notebook.brief.poor_domains,
        cleared=notebook.brief.typed,
    )
    try:
        found = await run.do(step, SearchResult)
    except DoggedlyError as error:
        if error.kind in CAPS:
            notebook.tool_calls -= 1
        else:
            notebook.note_gap(f"The search for “{search.query[:100]}” failed: {error.as_gap()}")
        return error
    notebook.note_withheld(found.withheld)
    if backend in notebook.lagging:
        notebook.lagging.remove(backend)
    return found
