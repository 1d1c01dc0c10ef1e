"""Puts one search to its backends side by side, and does not wait long for one that lags."""

import asyncio
from collections.abc import Callable, Sequence
from contextlib import suppress

from temporalio import workflow

from doggedly.core.errors import DoggedlyError
from doggedly.core.plan import Batch, Search
from doggedly.core.run.steps import SearchResult, SearchStep
from doggedly.workflows.run import CAPS, Run

# Long enough for a backend that takes one search every 3 s to get through a round's four.
PATIENCE_SECONDS = 12
# For a backend that was too late the last time.
SHORT_PATIENCE_SECONDS = 2

SearchOutcome = SearchResult | DoggedlyError


async def search_backends(run: Run, search: Search) -> list[SearchResult]:
    """Returns the answers that came in time, and notes in the state what became of the search."""
    outcomes = await _ask_all(run, search)
    answers = [outcome for outcome in outcomes if isinstance(outcome, SearchResult)]
    errors = [outcome for outcome in outcomes if isinstance(outcome, DoggedlyError)]
    if any(error.kind in CAPS for error in errors):
        run.state.defer(Batch(searches=(search,)))
    elif errors and not any(answer.urls for answer in answers):
        run.state.search_lost()
    if answers:
        run.state.search_answered()
    return answers


async def _ask_all(run: Run, search: Search) -> list[SearchOutcome]:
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
                ask(others[: max(run.state.tool_calls_left - 1, 0)])
        await workflow.wait_condition(lambda: has_hits() or not waiting())
        await _be_patient(run, waiting)
        for name in waiting():
            run.state.backend_lagged(name)
        return [task.result() for task in asks.values() if task.done()]
    finally:
        for task in asks.values():
            task.cancel()


def _raised(task: asyncio.Task[SearchOutcome]) -> bool:
    return task.done() and (task.cancelled() or task.exception() is not None)


async def _be_patient(run: Run, waiting: Callable[[], list[str]]) -> None:
    """A backend that a pause holds back is not late."""
    while names := waiting():
        known = set(names) <= set(run.state.lagging)
        with suppress(TimeoutError):
            await workflow.wait_condition(
                lambda: not waiting() or run.controls.waiting,
                timeout=SHORT_PATIENCE_SECONDS if known else PATIENCE_SECONDS,
            )
        if not (run.controls.waiting and waiting()):
            return
        await workflow.wait_condition(lambda: not (run.controls.waiting and waiting()))


async def _ask(run: Run, search: Search, backend: str) -> SearchOutcome:
    state = run.state
    state.count_tool_calls(1)
    step = SearchStep(
        run_id=run.spec.id,
        iteration=state.iteration,
        query=search.query,
        backend=backend,
        name=search.name,
        corpus_ids=state.brief.corpus_ids,
        banned=state.brief.banned,
        poor_domains=state.brief.poor_domains,
        cleared=state.brief.typed,
    )
    try:
        found = await run.call(step, SearchResult)
    except DoggedlyError as error:
        if error.kind in CAPS:
            state.refund_tool_call()
        else:
            state.note_gap(f"The search for “{search.query[:100]}” failed: {error.as_gap()}")
        return error
    state.backend_answered(backend, found)
    return found
