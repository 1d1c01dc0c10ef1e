"""Finds what a check should look at: known sources, and new files, feed entries and hits."""

from doggedly.core.errors import DoggedlyError
from doggedly.core.monitors.steps import CheckPlan, CheckPlanRequest, DiscoverySource, ScanStep
from doggedly.core.run.steps import Result, SearchResult, SearchStep
from doggedly.workflows.calls import call
from doggedly.workflows.run import CAPS, Run

# Keeps one check's history far below Temporal's limit. The next check takes up the rest.
MOST_SOURCES = 1000


async def load_check_plan(run: Run) -> CheckPlan:
    most = min(run.state.tool_calls_left, MOST_SOURCES)
    return await call(CheckPlanRequest(run_id=run.spec.id, most_sources=most), CheckPlan)


async def scan(
    run: Run, source: DiscoverySource, urls: tuple[str, ...] = (), cause: str = ""
) -> None:
    await run.call(ScanStep(run_id=run.spec.id, listing=source, urls=urls, cause=cause), Result)


async def search_and_scan(run: Run, source: DiscoverySource) -> None:
    context = run.state.brief
    step = SearchStep(
        run_id=run.spec.id,
        query=source.target,
        backend=source.backend,
        banned=context.banned,
        cleared=(*context.typed, *context.sent_queries),
    )
    try:
        found = await run.call(step, SearchResult)
    except DoggedlyError as error:
        if error.kind not in CAPS:
            await scan(run, source, cause=error.cause)
        return
    run.state.note_withheld(found.withheld)
    await scan(run, source, urls=found.urls)
