"""Consolidate: relates a run's remembered facts to the older ones. It cannot fail the run."""

from doggedly.core.errors import DoggedlyError
from doggedly.core.run.steps import ConsolidateStep, ReportResult, Result
from doggedly.workflows.run import Run

# After these the user wants nothing more paid for, or waited for.
_CUT_SHORT = ("cancelled", "finish_requested", "max_time", "budget", "max_tokens")


async def consolidate(run: Run, report: ReportResult) -> None:
    state = run.state
    step = ConsolidateStep(
        run_id=run.spec.id,
        iteration=state.iteration,
        brief=state.brief,
        use_model=state.model_works and report.stop_reason not in _CUT_SHORT,
    )
    try:
        await run.call(step, Result)
    except DoggedlyError as error:
        run.controls.notify(f"This run's facts are kept, but not consolidated: {error.cause}")
