"""Carries out a batch. Each hit is fetched and analysed as soon as it arrives."""

import asyncio
from typing import Literal

from doggedly.core.errors import DoggedlyError
from doggedly.core.plan import Batch, Read, Search
from doggedly.core.run.batches import fit_batch, fuse_hits, search_of_own_sources
from doggedly.core.run.steps import AnalyzeResult, AnalyzeStep, FetchResult, FetchStep
from doggedly.workflows.calls import side_by_side
from doggedly.workflows.run import Run
from doggedly.workflows.search import search_backends

# A page that cannot be read gives its place to the next hit, but only so often.
_SPARE_HITS = 2

# Another page is tried in place of one that is lost, or taken by another researcher.
ReadOutcome = Literal["done", "lost", "taken"]


async def act(run: Run, batch: Batch) -> bool:
    """Does as much of the batch as the limits allow. Returns whether there was anything to do."""
    state = run.state
    new_reads = tuple(read for read in batch.reads if state.may_read(read.url))
    batch = batch.model_copy(update={"reads": new_reads})
    batch = fit_batch(batch, state.sources_left, state.tool_calls_left, run.backends)
    await side_by_side(
        [
            *(analyze(run, source) for source in batch.analyses),
            *(_read(run, read) for read in batch.reads),
            *(_search_and_read(run, search) for search in batch.searches),
        ]
    )
    return bool(batch)


async def analyze(run: Run, source: int, query: str = "", *, use_model: bool = True) -> None:
    state = run.state
    step = AnalyzeStep(
        run_id=run.spec.id,
        iteration=state.iteration,
        brief=state.brief,
        source=source,
        query=query,
        use_model=use_model,
    )
    try:
        facts = (await run.call_model_or_rules(step, AnalyzeResult)).facts
    except DoggedlyError as error:
        facts = ()
        state.note_gap(f"S{source} could not be analysed: {error.cause}")
    state.source_analyzed(source, facts)


async def _search_and_read(run: Run, search: Search) -> None:
    if not await _still_wanted(run):
        return
    answers = await search_backends(run, search)
    hits, spare, tried = iter(fuse_hits(answers)), iter(range(_SPARE_HITS)), []

    async def read_one() -> None:
        for url in filter(run.state.may_read, hits):
            tried.append(url)
            outcome = await _read(run, Read(url=url, query=search.query))
            if outcome == "done" or (outcome == "lost" and next(spare, None) is None):
                return

    await side_by_side(read_one() for _ in range(search.take))
    if answers and search.sub_question:
        run.state.hits_read(search.sub_question, tried)


async def _read(run: Run, read: Read) -> ReadOutcome:
    state, named = run.state, not read.query
    if not state.may_read(read.url):
        return "lost"
    if not (state.sources_left and state.tool_calls_left):
        return "done"
    with state.claim_page(read.url):
        try:
            if not await _still_wanted(run):
                state.release_page(read, still_wanted=named)
                return "done"
            step = FetchStep(
                run_id=run.spec.id,
                iteration=state.iteration,
                url=read.url,
                named=named,
                corpus_ids=state.brief.corpus_ids,
                banned=state.brief.banned,
            )
            fetched = await run.call(step, FetchResult)
        except asyncio.CancelledError:
            # A researcher that is called back leaves the page to its parent.
            state.release_page(read, still_wanted=True)
            raise
        except DoggedlyError as error:
            state.page_failed(read.url, error)
            return "lost"
    return await _use_page(run, read, fetched)


async def _use_page(run: Run, read: Read, fetched: FetchResult) -> ReadOutcome:
    """Analyses a new page, or searches a feed's entries."""
    state, source = run.state, fetched.source
    for gap in fetched.gaps:
        state.note_gap(gap)
    if source is None:
        state.feed_read(read.url, fetched.corpus_id or "")
        await act(run, Batch(searches=(search_of_own_sources(run.spec),)))
        return "done"
    if fetched.reused:
        state.refund_tool_call()
    if fetched.others_fact_mark is not None and run.spec.strong_model:
        # Another researcher has it analysed for the whole plan.
        state.advance_marks(source=source, fact=fetched.others_fact_mark)
        return "taken"
    if not state.page_read(read.url, source, reused=fetched.reused):
        return "lost"
    await analyze(run, source, read.query)
    return "done"


async def _still_wanted(run: Run) -> bool:
    """Waits out a pause. After a redirect, what the old plan had not yet begun is dropped."""
    await run.wait_until_running()
    return not run.controls.redirects
