"""Reads a monitor's sources again, compares those that changed, and gathers the changes."""

from collections.abc import Sequence

from doggedly.core.errors import DoggedlyError
from doggedly.core.monitors.steps import (
    CompareStep,
    GatherResult,
    GatherStep,
    RevisitResult,
    RevisitStep,
)
from doggedly.core.run.steps import PromptContext, Result
from doggedly.workflows.calls import side_by_side
from doggedly.workflows.run import CAPS, Run

_SOURCES_AT_ONCE = 8


async def compare_sources(run: Run, sources: Sequence[str]) -> Sequence[str]:
    """Returns those that it tried. It goes on past the cap, as an unchanged one costs nothing."""
    sources = sources[: run.state.tool_calls_left]
    run.state.count_tool_calls(len(sources))
    waiting = iter(sources)

    async def compare_some() -> None:
        for source in waiting:
            try:
                await _compare(run, source)
            except DoggedlyError as error:
                if error.kind not in CAPS:
                    run.state.note_gap(f"Could not check {source[:200]}: {error.cause}")

    await side_by_side(compare_some() for _ in range(_SOURCES_AT_ONCE))
    return sources


async def gather_changes(run: Run) -> PromptContext | None:
    """Returns the context for a new full report, or None if the last one still holds."""
    step = GatherStep(run_id=run.spec.id, brief=run.state.brief)
    return (await run.call(step, GatherResult)).brief


async def _compare(run: Run, source: str) -> None:
    found = await run.call(RevisitStep(run_id=run.spec.id, source=source), RevisitResult)
    if not found.snapshot_id:
        return
    step = CompareStep(
        run_id=run.spec.id,
        brief=run.state.brief,
        source=source,
        snapshot_id=found.snapshot_id,
        is_page=found.is_page,
    )
    if run.spec.strong_model and run.state.model_works:
        try:
            await run.call(step, Result)
            return
        except DoggedlyError as error:
            if error.kind in CAPS:
                raise  # a later check can pay for it, so the rules do not stand in
            run.state.model_failed(step.activity, error)
    await run.call(step.model_copy(update={"use_model": False}), Result)
