"""A monitor's later check: scan for new sources, revisit the known ones, compare what changed."""

from collections.abc import Sequence

from doggedly.core.errors import DoggedlyError, ErrorKind
from doggedly.core.monitors.steps import (
    CheckPlan,
    CheckPlanRequest,
    CompareStep,
    DiscoverySource,
    GatherResult,
    GatherStep,
    RevisitResult,
    RevisitStep,
    ScanStep,
)
from doggedly.core.report import StopReason
from doggedly.core.run.steps import ReportResult, Result, SearchResult, SearchStep
from doggedly.workflows.calls import call, side_by_side
from doggedly.workflows.run import CAPS, Run
from doggedly.workflows.timekeeping import until_stopped
from doggedly.workflows.write import write_report

# Keeps one check's history far below Temporal's limit. The next check takes up the rest.
MOST_SOURCES = 1000
_VISITS_AT_ONCE = 8


async def recheck(run: Run) -> ReportResult:
    """The full report is written again only if a claim has changed."""
    stop_reason = await until_stopped(run, _look(run)) or "criteria_met"
    step = GatherStep(run_id=run.spec.id, brief=run.notebook.brief)
    if brief := (await run.do(step, GatherResult)).brief:
        run.notebook.brief = brief
        return await write_report(run, stop_reason)
    return ReportResult(
        status="complete", stop_reason=stop_reason, answer=None, markdown="No change."
    )


async def _look(run: Run) -> StopReason:
    notebook, agenda = run.notebook, await _agenda(run)
    notebook.brief, notebook.planned = agenda.brief, True
    listings = [each for each in agenda.listings if each.kind != "search"]
    searches = [each for each in agenda.listings if each.kind == "search"]
    # However many sources there are, a limit on tool calls leaves room to find new ones.
    searches = searches[: (notebook.tool_calls_left + 1) // 3]
    notebook.tool_calls += len(searches)

    await side_by_side(run.do(ScanStep(run_id=run.spec.id, listing=e), Result) for e in listings)
    agenda = await _agenda(run) if listings else agenda
    visited = await _visit_all(run, agenda.sources)
    if not _is_capped(run):
        await side_by_side(_search(run, each) for each in searches)
        found = (each for each in (await _agenda(run)).sources if each not in visited)
        await _visit_all(run, list(found)[: notebook.limits.max_sources])
    if _is_capped(run):
        return "max_tokens" if notebook.out_of_tokens else "budget"
    return "criteria_met"


async def _agenda(run: Run) -> CheckPlan:
    most = min(run.notebook.tool_calls_left, MOST_SOURCES)
    return await call(CheckPlanRequest(run_id=run.spec.id, most_sources=most), CheckPlan)


async def _search(run: Run, listing: DiscoverySource) -> None:
    run_id, brief = run.spec.id, run.notebook.brief
    search = SearchStep(
        run_id=run_id,
        query=listing.target,
        backend=listing.backend,
        banned=brief.banned,
        cleared=(*brief.typed, *brief.sent_queries),
    )
    try:
        found = await run.do(search, SearchResult)
        run.notebook.note_withheld(found.withheld)
        scan = ScanStep(run_id=run_id, listing=listing, urls=found.urls)
    except DoggedlyError as error:
        if error.kind in CAPS:
            return
        scan = ScanStep(run_id=run_id, listing=listing, cause=error.cause)
    await run.do(scan, Result)


async def _visit_all(run: Run, sources: Sequence[str]) -> Sequence[str]:
    """It goes on past the cap, as an unchanged source costs nothing."""
    sources = sources[: run.notebook.tool_calls_left]
    run.notebook.tool_calls += len(sources)
    waiting = iter(sources)

    async def visit_some() -> None:
        for source in waiting:
            try:
                await _visit(run, source)
            except DoggedlyError as error:
                if error.kind not in CAPS:
                    run.notebook.note_gap(f"Could not check {source[:200]}: {error.cause}")

    await side_by_side(visit_some() for _ in range(_VISITS_AT_ONCE))
    return sources


async def _visit(run: Run, source: str) -> None:
    found = await run.do(RevisitStep(run_id=run.spec.id, source=source), RevisitResult)
    if not found.snapshot_id:
        return
    step = CompareStep(
        run_id=run.spec.id,
        brief=run.notebook.brief,
        source=source,
        snapshot_id=found.snapshot_id,
        is_page=found.is_page,
    )
    if run.spec.strong_model and run.notebook.model_works:
        try:
            await run.do(step, Result)
            return
        except DoggedlyError as error:
            if error.kind in CAPS:
                raise
            run.notebook.model_failures += error.kind is not ErrorKind.DECLINED
            run.notebook.note_gap(f"Rules stood in for the model to compare: {error.as_gap()}")
    await run.do(step.model_copy(update={"use_model": False}), Result)


def _is_capped(run: Run) -> bool:
    return run.notebook.capped_at is not None or run.notebook.out_of_tokens
