"""One run from its question to its report. Each step is in the module of its name."""

from typing import Final, Literal

from temporalio import workflow

from doggedly.core.report import StopReason
from doggedly.core.run.steps import ReportResult
from doggedly.workflows.act import act
from doggedly.workflows.analyze import finish_reading
from doggedly.workflows.delegate import delegate, has_work_to_delegate
from doggedly.workflows.reason import reason, reflect, reflection_is_due
from doggedly.workflows.recall import recall
from doggedly.workflows.remember import remember
from doggedly.workflows.run import Run
from doggedly.workflows.steering import take_steering
from doggedly.workflows.timekeeping import until_stopped
from doggedly.workflows.write import write_report

LONGEST_HISTORY_BYTES = 2_000_000
CONTINUE_AS_NEW: Final = "continue_as_new"
ContinueAsNew = Literal["continue_as_new"]


async def research(run: Run) -> StopReason | ContinueAsNew:
    """Recall and plan; then reason, act, observe and reflect until there is cause to stop."""
    if not (run.state.planned or run.is_researcher):
        await recall(run, opening=True)
    while True:
        await take_steering(run)  # pauses and redirects, and the plan that they call for
        if stop_reason := run.stop_reason():
            await finish_reading(run, stop_reason)
            return stop_reason
        run.state.start_round()
        if has_work_to_delegate(run):
            acted = await delegate(run)
        else:
            acted = await act(run, await reason(run))
        run.state.observe(acted=acted)
        if reflection_is_due(run):
            await reflect(run)
        if _history_is_long():
            return CONTINUE_AS_NEW


async def research_and_report(run: Run) -> ReportResult | ContinueAsNew:
    """Research, write and check the report, and remember what was learnt."""
    stop_reason = await until_stopped(run, research(run))
    if run.controls.cancelled:
        stop_reason = "cancelled"  # a request to cancel would not reach the next execution
    if stop_reason == CONTINUE_AS_NEW:
        return CONTINUE_AS_NEW
    report = await write_report(run, stop_reason)
    await remember(run, report)
    return report


def _history_is_long() -> bool:
    info = workflow.info()
    too_large = info.get_current_history_size() > LONGEST_HISTORY_BYTES
    return too_large or info.is_continue_as_new_suggested()
