"""The research loop: plan, then reason, act, observe and reflect until there is cause to stop."""

from typing import TypeVar

from temporalio import workflow

from doggedly.core.errors import DoggedlyError, ErrorKind
from doggedly.core.plan import Batch
from doggedly.core.report import StopReason
from doggedly.core.run.steps import Decision, DecisionStep, PlanStep, ReasonStep, ReflectStep
from doggedly.workflows.act import act
from doggedly.workflows.delegate import delegate, has_work_to_delegate
from doggedly.workflows.remember import recall
from doggedly.workflows.run import Run
from doggedly.workflows.steering import take_redirects

C = TypeVar("C", bound=DecisionStep)

LONGEST_HISTORY_BYTES = 2_000_000


async def research(run: Run) -> StopReason | None:
    """Returns why it stopped, or None when the history is long and should continue as new."""
    notebook = run.notebook
    if not (notebook.planned or run.researcher):
        await recall(run, opening=True)
    while True:
        if run.controls.waiting:
            await run.gate()  # here, so that a redirect during the pause comes before the round
        while run.controls.redirects or not notebook.planned:
            if not await take_redirects(run):
                await _plan(run)
        if stop_reason := notebook.stop_reason(run.budget_usd):
            return stop_reason
        # One more page is not worth a round. The lead has better use for it.
        if (
            run.researcher
            and notebook.iteration
            and notebook.sources_left < 2
            and not notebook.pending
        ):
            return "max_sources"
        notebook.iteration, notebook.round_unfinished = notebook.next_iteration, False
        facts_before = notebook.brief.fact_mark

        if has_work_to_delegate(run):
            acted = await delegate(run)
        else:
            acted = await act(run, await _reason(run))
        notebook.observe(acted=acted, new_facts=notebook.brief.fact_mark - facts_before)
        due = notebook.iteration % run.spec.reflection_interval == 0
        if due and not notebook.stop_reason(run.budget_usd):
            await _reflect(run, about_to_stop=False)
        if _history_is_long():
            return None


async def _plan(run: Run) -> None:
    notebook, controls = run.notebook, run.controls
    try:
        notebook.adopt(await run.think(_choice(run, PlanStep), Decision))
    except DoggedlyError as error:
        if error.kind is not ErrorKind.DECLINED:
            raise
        notebook.note_gap(error.cause)
        # A refused redirect does not undo the research before it.
        notebook.verdict = None if notebook.planned else "declined"
    notebook.planned, notebook.delegated, notebook.dry_searches = True, [], {}
    if run.spec.goal.review_plan and not (run.researcher or notebook.verdict or controls.redirects):
        controls.awaiting_approval = True
        await workflow.wait_condition(lambda: not controls.awaiting_approval)


async def _reason(run: Run) -> Batch:
    """The plan and each reflection bring their own first actions, which saves a model round."""
    notebook = run.notebook
    if not notebook.pending:
        await recall(run, opening=False)
        decision = await run.think(_choice(run, ReasonStep), Decision)
        notebook.adopt(decision)
        overruled = False
        if decision.done and _deserves_second_look(run):
            notebook.second_guessed = True
            overruled = bool((await _reflect(run, about_to_stop=True)).batch)
        if decision.done and not overruled:
            notebook.verdict = "criteria_met"
    batch, notebook.pending = notebook.pending, Batch()
    return batch


async def _reflect(run: Run, *, about_to_stop: bool) -> Decision:
    step = _choice(run, ReflectStep).model_copy(update={"about_to_stop": about_to_stop})
    decision = await run.think(step, Decision, insist=True)
    run.notebook.adopt(decision)
    if decision.done:
        run.notebook.verdict = "criteria_met"
    return decision


def _deserves_second_look(run: Run) -> bool:
    has_model = bool(run.spec.strong_model) and run.notebook.model_works
    return (
        has_model
        and run.spec.goal.depth != "quick"
        and not (run.notebook.second_guessed or run.spec.goal.follows)
    )


def _choice(run: Run, kind: type[C]) -> C:
    notebook, persona = run.notebook, run.spec.persona
    return kind(
        run_id=run.spec.id,
        iteration=notebook.iteration,
        brief=notebook.brief,
        sources_left=notebook.sources_left,
        tool_calls_left=notebook.tool_calls_left,
        may_stop=not persona or notebook.tool_calls >= persona.min_tool_calls,
    )


def _history_is_long() -> bool:
    info = workflow.info()
    too_large = info.get_current_history_size() > LONGEST_HISTORY_BYTES
    return too_large or info.is_continue_as_new_suggested()
