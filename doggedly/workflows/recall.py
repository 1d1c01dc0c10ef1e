"""Recall: brings in what earlier runs found. A failure here does not fail the run."""

from doggedly.core.errors import DoggedlyError
from doggedly.core.run.steps import RecallResult, RecallStep
from doggedly.workflows.run import Run


async def recall(run: Run, *, opening: bool) -> None:
    state, goal = run.state, run.spec.goal
    follows = opening and goal.follows
    if not follows and (goal.no_memory or state.nothing_to_recall or run.is_researcher):
        return
    step = RecallStep(
        run_id=run.spec.id,
        iteration=state.iteration,
        brief=state.brief,
        opening=opening,
        sources_left=state.sources_left,
    )
    try:
        recalled = await run.call(step, RecallResult)
    except DoggedlyError as error:
        state.recall_failed(error)
        return
    state.take_recalled(recalled, whole=bool(follows or recalled.stop_reason))
    if follows:
        state.make_room(run.spec)
