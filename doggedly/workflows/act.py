"""Carries out a batch within the round's allowance. Each page is read as soon as it arrives."""

import asyncio
from dataclasses import dataclass
from typing import Literal

from doggedly.core.budget import Amount
from doggedly.core.errors import DoggedlyError
from doggedly.core.plan import Batch, Read, Search, ToolCall
from doggedly.core.run.allowance import Allowance, allot
from doggedly.core.run.batches import fuse_hits, search_of_own_sources
from doggedly.core.run.steps import FetchResult, FetchStep
from doggedly.workflows.analyze import analyze, read_on, reread
from doggedly.workflows.call_tool import call_tool
from doggedly.workflows.calls import side_by_side
from doggedly.workflows.run import Run
from doggedly.workflows.search import search_backends

# A page that cannot be read, or has nothing, gives its place to the next hit, but only so often.
_SPARE_HITS = 2

# Another page is tried in place of one that is lost, or taken by another researcher.
ReadOutcome = Literal["done", "lost", "taken"]


async def act(run: Run, batch: Batch) -> bool:
    """Does as much of the batch as the limits allow. Returns whether there was anything to do."""
    allowance = allot(run.state, run.spec, run.controls)
    acted = await _carry_out(run, allowance, batch)
    if not run.state.verdict:
        acted |= await read_on(run, allowance)
    return acted


async def _carry_out(run: Run, allowance: Allowance, batch: Batch) -> bool:
    state = run.state
    wanted = state.without_tried(batch)
    later = allowance.searches_beyond(wanted)
    state.add_pending(Batch(searches=later))
    now = wanted.searches[: len(wanted.searches) - len(later)]
    batch = allowance.fit(wanted.model_copy(update={"searches": now}), run.backends)
    if left_out := [r.url for r in wanted.reads if not r.query and r not in batch.reads]:
        names = ", ".join(left_out)
        state.note_gap(
            f"The run's limits left no room for {len(left_out)} of your addresses: {names}"
        )
    share = allowance.share_for_a_page(batch)
    actions = _Actions(run, allowance, share)
    await side_by_side(
        [
            *(analyze(run, allowance, share, source) for source in batch.analyses),
            *(reread(run, allowance, share, each) for each in batch.rereads),
            *map(actions.read, batch.reads),
            *map(actions.call, batch.calls),
            *map(actions.search_and_read, batch.searches),
        ]
    )
    return bool(batch)


@dataclass(frozen=True)
class _Actions:
    """`share` is each page's part of the round's money."""

    run: Run
    allowance: Allowance
    share: Amount

    async def search_and_read(self, search: Search) -> None:
        run, state = self.run, self.run.state
        if not await run.still_wanted():
            return
        answers = await search_backends(run, search)
        hits, spare, tried = iter(fuse_hits(answers)), iter(range(_SPARE_HITS)), []

        async def read_one() -> None:
            for url in filter(state.may_read, hits):
                tried.append(url)
                outcome = await self.read(Read(url=url, query=search.query))
                if outcome == "done" or (outcome == "lost" and next(spare, None) is None):
                    return

        await side_by_side(read_one() for _ in range(search.take))
        if state.costs and not (state.gave_facts(tried) or state.is_capped):
            room = min(self.allowance.places, self.allowance.affordable_pages)
            await side_by_side(read_one() for _ in list(spare)[:room])
        if answers and search.sub_question:
            state.hits_read(search.sub_question, tried)

    async def read(self, read: Read) -> ReadOutcome:
        run, state, named = self.run, self.run.state, not read.query
        if not state.may_read(read.url):
            return "lost"
        if not (state.sources_left and state.tool_calls_left):
            return "done"
        with state.claim_page(read.url):
            try:
                if not await run.still_wanted():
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
        return await self._use_page(read, fetched)

    async def call(self, call: ToolCall) -> None:
        if result := await call_tool(self.run, call):
            await self._use_page(Read(url=call.key), result)

    async def _use_page(self, read: Read, fetched: FetchResult) -> ReadOutcome:
        """Analyses a new page, or searches a feed's entries."""
        run, state, source = self.run, self.run.state, fetched.source
        for gap in fetched.gaps:
            state.note_gap(gap)
        if source is None:
            state.feed_read(read.url, fetched.corpus_id or "")
            entries = Batch(searches=(search_of_own_sources(run.spec),))
            await _carry_out(run, self.allowance, entries)
            return "done"
        if fetched.reused:
            state.refund_tool_call()
        if fetched.others_fact_mark is not None and run.spec.strong_model:
            # Another researcher has it analysed for the whole plan.
            state.advance_marks(source=source, fact=fetched.others_fact_mark)
            return "taken"
        if not state.page_read(read.url, source, reused=fetched.reused):
            return "lost"
        await analyze(run, self.allowance, self.share, source, read.query)
        state.give_place_back(source, run.spec)
        return "done"
