"""A monitor's later check: discover new sources, read known ones again, compare what changed."""

from doggedly.core.report import StopReason
from doggedly.core.run.steps import ReportResult
from doggedly.workflows.calls import side_by_side
from doggedly.workflows.monitor.compare import compare_sources, gather_changes
from doggedly.workflows.monitor.discover import load_check_plan, scan, search_and_scan
from doggedly.workflows.run import Run
from doggedly.workflows.timekeeping import until_stopped
from doggedly.workflows.write import write_report


async def check_for_changes(run: Run) -> ReportResult:
    """Looks for changes, and writes the full report again only if a claim has changed."""
    stop_reason = await until_stopped(run, _look(run))
    if context := await gather_changes(run):
        run.state.use_context(context)
        return await write_report(run, stop_reason)
    return ReportResult(
        status="complete", stop_reason=stop_reason, answer=None, markdown="No change."
    )


async def _look(run: Run) -> StopReason:
    state, plan = run.state, await load_check_plan(run)
    state.use_context(plan.brief)
    files_and_feeds = [each for each in plan.listings if each.kind != "search"]
    searches = [each for each in plan.listings if each.kind == "search"]
    # However many sources there are, a limit on tool calls leaves room to find new ones.
    searches = searches[: (state.tool_calls_left + 1) // 3]
    state.count_tool_calls(len(searches))

    await side_by_side(scan(run, each) for each in files_and_feeds)
    if files_and_feeds:
        plan = await load_check_plan(run)
    compared = await compare_sources(run, plan.sources)
    if not state.is_capped:
        await side_by_side(search_and_scan(run, each) for each in searches)
        found = (each for each in (await load_check_plan(run)).sources if each not in compared)
        await compare_sources(run, list(found)[: state.limits.max_sources])
    if state.is_capped:
        return "max_tokens" if state.out_of_tokens else "budget"
    return "criteria_met"
