"""Plan, reason and reflect: the steps that decide what a run does next."""

from typing import TypeVar

from temporalio import workflow

from doggedly.core.errors import DoggedlyError, ErrorKind
from doggedly.core.plan import Batch
from doggedly.core.run.steps import Decision, DecisionStep, PlanStep, ReasonStep, ReflectStep
from doggedly.workflows.recall import recall
from doggedly.workflows.run import Run

D = TypeVar("D", bound=DecisionStep)


async def plan(run: Run) -> None:
    """Makes the plan, and waits for its approval if the user asked to review it."""
    state, controls = run.state, run.controls
    try:
        state.adopt(await run.call_model_or_rules(_step(run, PlanStep), Decision))
    except DoggedlyError as error:
        if error.kind is not ErrorKind.DECLINED:
            raise
        state.plan_declined(error.cause)
    state.plan_made()
    if run.spec.goal.review_plan and not (run.is_researcher or state.verdict or controls.redirects):
        controls.awaiting_approval = True
        await workflow.wait_condition(lambda: not controls.awaiting_approval)


async def reason(run: Run) -> Batch:
    """Chooses the round's actions. A plan or a reflection brings its own, which saves a call."""
    state = run.state
    if not state.pending:
        await recall(run, opening=False)
        decision = await run.call_model_or_rules(_step(run, ReasonStep), Decision)
        state.adopt(decision)
        overruled = False
        if decision.done and _deserves_second_look(run):
            state.second_look_taken()
            overruled = bool((await reflect(run, about_to_stop=True)).batch)
        if decision.done and not overruled:
            state.criteria_met()
    return state.take_pending()


def reflection_is_due(run: Run) -> bool:
    is_time = run.state.iteration % run.spec.reflection_interval == 0
    return is_time and not run.state.stop_reason(run.budget_usd)


async def reflect(run: Run, *, about_to_stop: bool = False) -> Decision:
    """Reviews the plan against what was found. It also gives a failing model another chance."""
    step = _step(run, ReflectStep).model_copy(update={"about_to_stop": about_to_stop})
    decision = await run.call_model_or_rules(step, Decision, even_if_failing=True)
    run.state.adopt(decision)
    if decision.done:
        run.state.criteria_met()
    return decision


def _deserves_second_look(run: Run) -> bool:
    state, goal = run.state, run.spec.goal
    has_model = bool(run.spec.strong_model) and state.model_works
    is_brief = goal.depth == "quick" or goal.follows or state.brief.simple
    return has_model and not (is_brief or state.second_guessed)


def _step(run: Run, kind: type[D]) -> D:
    state, persona = run.state, run.spec.persona
    return kind(
        run_id=run.spec.id,
        iteration=state.iteration,
        brief=state.brief,
        sources_left=state.sources_left,
        tool_calls_left=state.tool_calls_left,
        may_stop=not persona or state.tool_calls >= persona.min_tool_calls,
    )
