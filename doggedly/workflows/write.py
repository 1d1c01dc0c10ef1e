"""Has the report written: its parts side by side, each checked as soon as it is drafted."""

import asyncio

from temporalio import workflow

from doggedly.core.errors import DoggedlyError
from doggedly.core.report import StopReason
from doggedly.core.run.steps import (
    CHECK_BATCH,
    CheckStep,
    DraftStep,
    ReportResult,
    Result,
    Step,
    SynthesizeStep,
    VerifyStep,
)
from doggedly.workflows.analyze import analyze_at_once
from doggedly.workflows.calls import abandon, side_by_side
from doggedly.workflows.run import Run

FACTS_WORTH_SEVERAL_WRITERS = 12
# Writers take longest, and should not share the processor with checks while their prompts are made.
_WRITERS_HEAD_START_SECONDS = 1


async def write_report(run: Run, stop_reason: StopReason) -> ReportResult:
    """A cancelled run pays for nothing more: its report is made of quotes."""
    state, controls = run.state, run.controls
    unread = state.unanalysed[:]
    await side_by_side(analyze_at_once(run, source, use_model=False) for source in unread)
    # A ban holds even if the run ends before it could replan.
    state.ban(controls.waiting_bans)
    topics, gaps = _topics(run, stop_reason), state.all_gaps
    has_model = run.spec.strong_model and state.brief.fact_mark and stop_reason != "declined"
    if has_model and not controls.cancelled:
        writing = asyncio.create_task(_draft_and_check(run, topics, gaps))
        await workflow.wait_condition(lambda: writing.done() or controls.cancelled)
        await (writing if writing.done() else abandon(writing))
    step = SynthesizeStep(
        run_id=run.spec.id,
        iteration=state.iteration,
        brief=state.brief,
        use_model=not controls.cancelled,
        version=state.version,
        topics=topics,
        stop_reason="cancelled" if controls.cancelled else stop_reason,
        gaps=tuple(gaps),
        branch_lost=state.evidence_was_lost,
    )
    return await run.call(step, ReportResult)


def _topics(run: Run, stop_reason: StopReason) -> tuple[int, ...]:
    """The sub-questions that get a writer each. A short or capped report has just one writer."""
    brief = run.state.brief
    topics = tuple(item.number for item in brief.plan if item.state != "pruned")
    is_short = brief.fact_mark < FACTS_WORTH_SEVERAL_WRITERS or run.spec.persona or brief.comparison
    return () if is_short or len(topics) < 2 or stop_reason in ("budget", "max_tokens") else topics


async def _draft_and_check(run: Run, topics: tuple[int, ...], gaps: list[str]) -> None:
    state = run.state
    pin = {"run_id": run.spec.id, "iteration": state.iteration, "brief": state.brief}

    async def attempt(step: Step, instead: str) -> bool:
        try:
            await run.call(step, Result)
        except DoggedlyError as error:
            if (gap := f"{instead}: {error.as_gap()}") not in gaps:
                gaps.append(gap)
            return False
        return True

    async def part(number: int) -> None:
        place = pin | {"version": state.version, "part": number}
        drafting = DraftStep.model_validate(place | {"topics": topics})
        if await attempt(drafting, "Rules stood in for the model to synthesize"):
            await attempt(CheckStep.model_validate(place), "Only the rules checked some sentences")

    async def facts(first: int) -> None:
        if topics:
            await workflow.sleep(_WRITERS_HEAD_START_SECONDS)
        step = VerifyStep.model_validate(pin | {"first": first})
        await attempt(step, "Only the rules checked some facts")

    writers = [part(number) for number in range(len(topics) + 1)]
    batches = range(1, state.brief.fact_mark + 1, CHECK_BATCH)
    if not state.is_capped:
        await side_by_side([*writers, *map(facts, batches)])
    else:
        # With little money left, what the reader sees comes first.
        await side_by_side(writers)
        await side_by_side(map(facts, batches))
