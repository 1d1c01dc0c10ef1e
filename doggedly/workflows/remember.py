"""A run's two dealings with memory. Neither can fail it."""

from doggedly.core.errors import DoggedlyError
from doggedly.core.run.steps import (
    ConsolidateStep,
    RecallResult,
    RecallStep,
    RememberStep,
    ReportResult,
    Result,
)
from doggedly.workflows.run import Run

# After these the user wants nothing more paid for, or waited for.
_CUT_SHORT = ("cancelled", "finish_requested", "max_time", "budget", "max_tokens")


async def recall(run: Run, *, opening: bool) -> None:
    notebook, goal = run.notebook, run.spec.goal
    follows = opening and goal.follows
    if not follows and (goal.no_memory or notebook.nothing_to_recall or run.researcher):
        return
    step = RecallStep(
        run_id=run.spec.id,
        iteration=notebook.iteration,
        brief=notebook.brief,
        opening=opening,
        sources_left=notebook.sources_left,
    )
    try:
        recalled = await run.do(step, RecallResult)
    except DoggedlyError as error:
        notebook.nothing_to_recall = True
        notebook.note_gap(f"Memory could not be searched: {error.cause}")
        return
    notebook.take_recalled(recalled, whole=bool(follows or recalled.stop_reason))
    if follows:
        notebook.make_room(run.spec)


async def remember(run: Run, written: ReportResult) -> None:
    notebook = run.notebook
    if run.spec.goal.no_memory or written.status == "declined":
        return
    step = RememberStep(
        run_id=run.spec.id,
        iteration=notebook.iteration,
        brief=notebook.brief,
        fetched=tuple(notebook.fetched),
        flawed=notebook.evidence_was_lost or notebook.page_outage or notebook.model_failures > 0,
        searched_at=notebook.searched_at,
    )
    try:
        await run.do(step, Result)
    except DoggedlyError as error:
        run.controls.notify(f"This run could not be remembered: {error.cause}")
        return
    tidying = ConsolidateStep(
        run_id=step.run_id,
        iteration=step.iteration,
        brief=step.brief,
        use_model=notebook.model_works and written.stop_reason not in _CUT_SHORT,
    )
    try:
        await run.do(tidying, Result)
    except DoggedlyError as error:
        run.controls.notify(f"This run's facts are kept, but not consolidated: {error.cause}")
