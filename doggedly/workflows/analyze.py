"""Has a source read: a model reads it in windows, side by side, as far as the money goes."""

from contextlib import suppress

from doggedly.core.budget import Amount
from doggedly.core.errors import DoggedlyError
from doggedly.core.plan import Batch, Reread
from doggedly.core.run.allowance import Allowance, part_of
from doggedly.core.run.reading import Window
from doggedly.core.run.steps import AnalyzeResult, AnalyzeStep, SurveyRequest, SurveyResult
from doggedly.workflows.calls import call, side_by_side
from doggedly.workflows.run import CAPS, Run

# What short documents leave of their shares goes to the long ones, in this many turns.
_TURNS = 3


async def analyze(
    run: Run, allowance: Allowance, share: Amount, source: int, query: str = ""
) -> None:
    """Reads as much of a source as its `share` of the round's money pays for."""
    step = _step(run, source).model_copy(update={"query": query})
    if survey := await _survey(run, step, share):
        await _read_windows(run, allowance, step, survey)
    else:
        await analyze_at_once(run, source, query)


async def reread(run: Run, allowance: Allowance, share: Amount, request: Reread) -> None:
    """Reads a source again, with a new question in mind."""
    step = _step(run, request.source).model_copy(update={"question": request.question})
    if survey := await _survey(run, step, share):
        await _read_windows(run, allowance, step, survey)


async def read_on(run: Run, allowance: Allowance) -> bool:
    """Spends what the round has left on documents that were too long for their shares.

    Returns whether it read anything.
    """

    async def more_of(source: int, share: Amount) -> bool:
        step = _step(run, source)
        survey = await _survey(run, step, share, at_least_one=False)
        if survey:
            await _read_windows(run, allowance, step, survey, at_least_one=False)
        return bool(survey and survey.windows)

    for turn in range(_TURNS):
        sources = run.state.worth_reading_on[: allowance.affordable_pages]
        if not sources or run.state.is_capped or run.controls.redirects:
            return turn > 0
        share = part_of(allowance.money, 1 / len(sources))
        if not any(await side_by_side(more_of(source, share) for source in sources)):
            return turn > 0
    return True


async def analyze_at_once(
    run: Run, source: int, query: str = "", *, use_model: bool = True
) -> None:
    """One step: the rules go through the whole source, or a model reads its best passages."""
    step = _step(run, source).model_copy(update={"query": query, "use_model": use_model})
    try:
        run.state.facts_taken(source, await run.call_model_or_rules(step, AnalyzeResult))
    except DoggedlyError as error:
        run.state.note_gap(f"S{source} could not be analysed: {error.cause}")
    run.state.source_analyzed(source)


def _step(run: Run, source: int) -> AnalyzeStep:
    state = run.state
    return AnalyzeStep(
        run_id=run.spec.id, iteration=state.iteration, brief=state.brief, source=source
    )


async def _survey(
    run: Run, step: AnalyzeStep, money: Amount, *, at_least_one: bool = True
) -> SurveyResult | None:
    """Returns None if no model can read windows. `analyze_at_once` then meets the cause itself."""
    if not (run.state.costs and run.state.model_works):
        return None
    coverage = None if step.question else run.state.coverage.get(step.source)
    request = SurveyRequest(
        run_id=step.run_id,
        step=step,
        money=money,
        read=coverage.read if coverage else (),
        at_least_one=at_least_one,
    )
    with suppress(DoggedlyError):
        return await call(request, SurveyResult)
    return None


async def _read_windows(
    run: Run,
    allowance: Allowance,
    step: AnalyzeStep,
    survey: SurveyResult,
    *,
    at_least_one: bool = True,
) -> None:
    state, source = run.state, step.source
    waiting, errors = list(survey.windows), list[DoggedlyError]()

    def may_start(window: Window) -> bool:
        if at_least_one and window is survey.windows[0]:
            return True
        is_stopped = run.controls.redirects or not state.model_works or any(map(_is_cap, errors))
        return not is_stopped and allowance.money.covers(window.cost)

    async def read_some() -> None:
        while waiting and may_start(waiting[0]):
            window = waiting.pop(0)
            with allowance.promise(window.cost):
                try:
                    found = await run.call(
                        step.model_copy(update={"window": window}), AnalyzeResult
                    )
                except DoggedlyError as error:
                    errors.append(error)
                else:
                    state.model_answered()
                    state.facts_taken(source, found, again=bool(step.question))

    await side_by_side(read_some() for _ in range(survey.at_once))
    if failure := next((error for error in errors if not _is_cap(error)), None):
        state.model_failed(step.activity, failure)
    if step.question:
        request = Reread(source=source, question=step.question)
        if any(map(_is_cap, errors)):
            state.defer(Batch(rereads=(request,)))
        else:
            state.source_reread(request)
        return
    state.set_unfinished(source, survey.has_more or bool(waiting))
    if any(map(_is_cap, errors)):
        state.defer(Batch(analyses=(source,)))
    if errors:
        await analyze_at_once(run, source, step.query, use_model=False)
    state.source_analyzed(source)


def _is_cap(error: DoggedlyError) -> bool:
    return error.kind in CAPS
