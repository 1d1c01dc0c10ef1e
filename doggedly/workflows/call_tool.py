"""Calls a tool. One that fails costs only itself: the report lists it, and the run goes on."""

from doggedly.core.errors import DoggedlyError
from doggedly.core.plan import Batch, Read, ToolCall
from doggedly.core.run.steps import FetchResult, ToolStep
from doggedly.workflows.run import CAPS, Run


async def call_tool(run: Run, call: ToolCall) -> FetchResult | None:
    """Returns the source that holds the tool's result, if it gave one."""
    state = run.state
    if not (await run.still_wanted() and state.sources_left and state.tool_calls_left):
        return None
    step = ToolStep(
        run_id=run.spec.id,
        iteration=state.iteration,
        call=call,
        corpus_ids=state.brief.corpus_ids,
        cleared=state.brief.typed,
    )
    with state.claim_page(call.key):
        try:
            return await run.call(step, FetchResult)
        except DoggedlyError as error:
            if error.kind in CAPS:
                state.release_page(Read(url=call.key), still_wanted=False)
                state.defer(Batch(calls=(call,)))
            else:
                state.note_gap(f"The tool {call.tool} failed: {error.cause}")
            return None
