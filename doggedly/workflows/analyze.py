"""Has a source read: a model reads it in windows, side by side, as far as the money goes."""

from contextlib import suppress
from typing import NamedTuple

from doggedly.core.budget import Amount
from doggedly.core.errors import DoggedlyError
from doggedly.core.plan import Batch, Reread
from doggedly.core.report import StopReason
from doggedly.core.run.allowance import Allowance, part_of
from doggedly.core.run.reading import ReadParts, Window
from doggedly.core.run.steps import AnalyzeResult, AnalyzeStep, SurveyRequest, SurveyResult
from doggedly.workflows.calls import call, side_by_side
from doggedly.workflows.run import CAPS, Run

# What short documents leave of their shares goes to the long ones, in this many turns.
_TURNS = 3


class _Outcome(NamedTuple):
    """What became of the windows that were not read."""

    not_begun: list[Window]
    failed: list[Window]
    too_dear: list[Window]


async def analyze(
    run: Run, allowance: Allowance, share: Amount, source: int, query: str = ""
) -> None:
    """Reads as much of a source as its `share` of the round's money pays for."""
    run.state.reading_begun(source)
    step = _step(run, source).model_copy(update={"query": query})
    if survey := await _survey(run, step, share):
        await _read_new_text(run, allowance, step, survey, at_least_one=True)
    else:
        await analyze_at_once(run, source, query)


async def reread(run: Run, allowance: Allowance, share: Amount, request: Reread) -> None:
    """Reads a source again, for a new question alone."""
    step = _step(run, request.source).model_copy(update={"question": request.question})
    if survey := await _survey(run, step, share):
        outcome = await _read_windows(run, allowance, step, survey, at_least_one=True)
        if outcome.too_dear:
            run.state.defer(Batch(rereads=(request,)))
        elif not outcome.failed and outcome.not_begun != list(survey.windows):
            run.state.source_reread(request)


async def read_on(run: Run, allowance: Allowance, *, fruitful_only: bool = False) -> bool:
    """Spends what is left on documents that were too long for their shares.

    Returns whether it read anything.
    """
    state = run.state

    async def more_of(source: int, share: Amount) -> bool:
        step = _step(run, source)
        survey = await _survey(run, step, share, at_least_one=False)
        if survey:
            await _read_new_text(run, allowance, step, survey, at_least_one=False)
        return bool(survey and survey.windows)

    for turn in range(_TURNS):
        # A researcher keeps to its own documents. Those that have given no fact wait for the rest.
        own = [each for each in state.unfinished if not run.is_researcher or each in state.fetched]
        fruitful = [source for source in own if source in state.fruitful]
        sources = fruitful if fruitful or fruitful_only else own
        sources = sources[: allowance.affordable_pages]
        if not sources or state.is_capped or run.controls.redirects:
            return turn > 0
        share = part_of(allowance.money, 1 / len(sources))
        if not any(await side_by_side(more_of(source, share) for source in sources)):
            return turn > 0
    return True


async def finish_reading(run: Run, stop_reason: StopReason) -> None:
    """Reads on with the money that was kept for later rounds, since there will be none."""
    is_answered = stop_reason == "criteria_met"
    is_first_report = run.state.version == 1
    if not (run.is_researcher or (is_answered and run.state.brief.simple and is_first_report)):
        await read_on(run, Allowance.of_all(run.state, run.controls), fruitful_only=is_answered)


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
    parts = ReadParts() if step.question else run.state.parts[step.source]
    request = SurveyRequest(
        run_id=step.run_id,
        step=step,
        money=money,
        # A window that failed is tried again only if the model asks to read on.
        done=parts.read if at_least_one else (*parts.read, *parts.failed),
        at_least_one=at_least_one,
    )
    with suppress(DoggedlyError):
        return await call(request, SurveyResult)
    return None


async def _read_new_text(
    run: Run, allowance: Allowance, step: AnalyzeStep, survey: SurveyResult, *, at_least_one: bool
) -> None:
    """The rules go through a source if the model could not read one of its windows."""
    state, source = run.state, step.source
    outcome = await _read_windows(run, allowance, step, survey, at_least_one=at_least_one)
    has_more = survey.has_more or bool(outcome.not_begun or outcome.too_dear)
    state.reading_ended(source, outcome.failed, has_more=has_more)
    if outcome.too_dear:
        state.defer(Batch(analyses=(source,)))
    if outcome.too_dear or outcome.failed:
        await analyze_at_once(run, source, step.query, use_model=False)
    elif not (outcome.not_begun and run.controls.redirects):
        state.source_analyzed(source)


async def _read_windows(
    run: Run, allowance: Allowance, step: AnalyzeStep, survey: SurveyResult, *, at_least_one: bool
) -> _Outcome:
    state, outcome = run.state, _Outcome(list(survey.windows), [], [])
    failures: list[DoggedlyError] = []

    def may_start(window: Window) -> bool:
        if at_least_one and window is survey.windows[0]:
            return True
        return state.model_works and not outcome.too_dear and allowance.money.covers(window.cost)

    async def read_some() -> None:
        waiting = outcome.not_begun
        while waiting and await run.still_wanted() and waiting and may_start(waiting[0]):
            window = waiting.pop(0)
            try:
                with allowance.promise(window.cost):
                    found = await run.call(
                        step.model_copy(update={"window": window}), AnalyzeResult
                    )
            except DoggedlyError as error:
                if error.kind in CAPS:
                    outcome.too_dear.append(window)
                else:
                    outcome.failed.append(window)
                    failures.append(error)
            else:
                state.model_answered()
                state.facts_taken(step.source, found)

    await side_by_side(read_some() for _ in range(survey.at_once))
    if failures:
        state.model_failed(step.activity, failures[0])
    return outcome
