"""Remember: keeps what a run found, for later ones. A failure here does not fail the run."""

from doggedly.core.errors import DoggedlyError
from doggedly.core.run.steps import RememberStep, ReportResult, Result
from doggedly.workflows.consolidate import consolidate
from doggedly.workflows.run import Run


async def remember(run: Run, report: ReportResult) -> None:
    state = run.state
    if run.spec.goal.no_memory or report.status == "declined":
        return
    step = RememberStep(
        run_id=run.spec.id,
        iteration=state.iteration,
        brief=state.brief,
        fetched=tuple(state.fetched),
        flawed=state.research_fell_short,
        searched_at=state.searched_at,
    )
    try:
        await run.call(step, Result)
    except DoggedlyError as error:
        run.controls.notify(f"This run could not be remembered: {error.cause}")
        return
    await consolidate(run, report)
