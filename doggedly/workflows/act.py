"""Carries out a batch. Each hit is fetched and analysed as soon as it arrives."""

import asyncio
from typing import Literal

from doggedly.core.errors import DoggedlyError, ErrorKind
from doggedly.core.plan import Batch, Read, Search
from doggedly.core.run.state import fit_batch, fuse_hits
from doggedly.core.run.steps import AnalyzeResult, AnalyzeStep, FetchResult, FetchStep, SearchResult
from doggedly.core.spec import OWN_SOURCES
from doggedly.core.urls import canonical_url
from doggedly.workflows.calls import side_by_side
from doggedly.workflows.run import CAPS, Run
from doggedly.workflows.search import poll

# A page that cannot be read gives its place to the next hit, but only so often.
_SPARE_HITS = 2


async def act(run: Run, batch: Batch) -> bool:
    """Returns whether there was anything to do."""
    notebook = run.notebook
    new_reads = tuple(read for read in batch.reads if notebook.may_read(read.url))
    batch = fit_batch(
        batch.model_copy(update={"reads": new_reads}),
        notebook.sources_left,
        notebook.tool_calls_left,
        run.backends,
    )
    await side_by_side(
        [
            *(analyze(run, source) for source in batch.analyses),
            *(_read(run, read) for read in batch.reads),
            *(_search(run, search) for search in batch.searches),
        ]
    )
    return bool(batch)


async def analyze(run: Run, source: int, query: str = "", *, use_model: bool = True) -> None:
    notebook = run.notebook
    step = AnalyzeStep(
        run_id=run.spec.id,
        iteration=notebook.iteration,
        brief=notebook.brief,
        source=source,
        query=query,
        use_model=use_model,
    )
    try:
        analysed = await run.think(step, AnalyzeResult)
    except DoggedlyError as error:
        notebook.note_gap(f"S{source} could not be analysed: {error.cause}")
    else:
        notebook.facts_found += len(analysed.facts)
        notebook.fruitful.update([source] if analysed.facts else [])
        notebook.revise(fact_mark=max([notebook.brief.fact_mark, *analysed.facts]))
    if source in notebook.unanalysed:
        notebook.unanalysed.remove(source)


async def _search(run: Run, search: Search) -> None:
    if not await _still_wanted(run):
        return
    outcomes = await poll(run, search)
    answers = [outcome for outcome in outcomes if isinstance(outcome, SearchResult)]
    errors = [outcome for outcome in outcomes if isinstance(outcome, DoggedlyError)]
    if any(error.kind in CAPS for error in errors):
        run.notebook.defer(Batch(searches=(search,)))
    elif errors and not any(found.urls for found in answers):
        run.notebook.branch_lost = True
    run.notebook.search_worked |= bool(answers)
    hits = iter(fuse_hits(answers))
    spare = iter(range(_SPARE_HITS))

    tried = []

    async def read_one() -> None:
        for url in hits:
            if not run.notebook.may_read(url):
                continue
            tried.append(canonical_url(url))
            outcome = await _read(run, Read(url=url, query=search.query))
            if outcome == "done" or (outcome == "lost" and next(spare, None) is None):
                return

    await side_by_side(read_one() for _ in range(search.take))
    if answers and search.sub_question:
        fruitful = run.notebook.fruitful.intersection(map(run.notebook.tried_urls.get, tried))
        run.notebook.note_yield(search.sub_question, len(fruitful))


async def _read(run: Run, read: Read) -> Literal["done", "lost", "taken"]:
    """Another page is tried in place of one that is lost, or taken by another researcher."""
    notebook, page = run.notebook, canonical_url(read.url)
    if not notebook.may_read(page):
        return "lost"
    if not (notebook.sources_left and notebook.tool_calls_left):
        return "done"
    notebook.tried_urls[page] = None
    notebook.tool_calls += 1
    notebook.reading += 1
    try:
        if not await _still_wanted(run):
            notebook.give_back(page)
            if not read.query:
                notebook.pending += Batch(reads=(read,))  # the user named it
            return "done"
        step = FetchStep(
            run_id=run.spec.id,
            iteration=notebook.iteration,
            url=read.url,
            named=not read.query,
            corpus_ids=notebook.brief.corpus_ids,
            banned=notebook.brief.banned,
        )
        fetched = await run.do(step, FetchResult)
    except asyncio.CancelledError:
        # A researcher that is called back leaves the page to its lead.
        notebook.give_back(page)
        notebook.pending += Batch(reads=(read,))
        raise
    except DoggedlyError as error:
        notebook.note_gap(f"Could not read {read.url[:200]}: {error.cause}")
        notebook.page_outage |= error.kind in (ErrorKind.THROTTLED, ErrorKind.UNAVAILABLE)
        return "lost"
    finally:
        notebook.reading -= 1
    for gap in fetched.gaps:
        notebook.note_gap(gap)
    if (source := fetched.source) is None:
        notebook.tried_urls[page] = 0
        await _take_feed(run, fetched)
        return "done"
    notebook.tool_calls -= fetched.reused
    if fetched.others_fact_mark is not None and run.spec.strong_model:
        # Another researcher has it analysed for the whole plan, so the next hit takes its place.
        notebook.revise(
            source_mark=max(notebook.brief.source_mark, source),
            fact_mark=max(notebook.brief.fact_mark, fetched.others_fact_mark),
        )
        return "taken"
    notebook.fetched += [] if fetched.reused else [source]
    is_new = source not in notebook.tried_urls.values()
    notebook.tried_urls[page] = source
    if is_new:
        notebook.unanalysed.append(source)
        notebook.revise(source_mark=max(notebook.brief.source_mark, source))
        await analyze(run, source, read.query)
    return "done" if is_new else "lost"


async def _take_feed(run: Run, feed: FetchResult) -> None:
    """The plan was made before anyone knew that there would be entries to search."""
    notebook = run.notebook
    notebook.revise(corpus_ids=tuple(dict.fromkeys([feed.corpus_id, *notebook.brief.corpus_ids])))
    take = run.spec.effort.hits_per_search
    search = Search(query=run.spec.goal.question, take=take, backends=(OWN_SOURCES,))
    await act(run, Batch(searches=(search,)))


async def _still_wanted(run: Run) -> bool:
    """After a redirect, what the old plan had not yet begun is dropped."""
    await run.gate()
    return not run.controls.redirects
