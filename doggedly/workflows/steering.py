"""Works the user's redirects into a run. All that was gathered is kept."""

from collections.abc import Sequence

from doggedly.core.errors import DoggedlyError
from doggedly.core.goal import is_url
from doggedly.core.plan import Batch, Read, Search
from doggedly.core.privacy import added_words
from doggedly.core.run.controls import PlanItem, Redirect, edited_plan
from doggedly.core.run.steps import INDEXING_SECONDS, AddSourcesRequest, AddSourcesResult
from doggedly.core.spec import OWN_SOURCES
from doggedly.workflows.calls import call
from doggedly.workflows.run import Run

MOST_DIRECTIONS = 10


async def take_redirects(run: Run) -> bool:
    """Returns whether the user's last word was a plan of their own."""
    await run.gate()
    has_plan = False
    while run.controls.redirects:
        redirect, searches = run.controls.redirects[0], run.notebook.pending.searches
        await _take(run, redirect)
        if has_plan := bool(redirect.plan):
            _follow(run, redirect.plan, searches)
        run.controls.redirect_taken()
    return has_plan


def _follow(run: Run, items: Sequence[PlanItem], planned: Sequence[Search]) -> None:
    """A sub-question that stays keeps its answer and searches. A new one is itself searched for."""
    notebook, take = run.notebook, run.spec.effort.hits_per_search
    old = {item.text: item for item in notebook.brief.plan if item.state != "pruned"}
    searches = [s for s in planned if not s.sub_question and s not in notebook.pending.searches]
    for number, item in enumerate(items, 1):
        kept = old.get(item.text)
        own = [search for search in planned if kept and search.sub_question == kept.number]
        # Without a model, nothing would come back to a sub-question that waits.
        if not (kept or (item.after and run.spec.strong_model)):
            own = [Search(query=item.text, take=take)]
        searches += [search.model_copy(update={"sub_question": number}) for search in own]
    # As directions, the new ones are looked for in what is read, with or without a model.
    added = [item.text for item in items if item.text not in old]
    directions = (*notebook.brief.directions, *added)[-MOST_DIRECTIONS:]
    shown = " ".join(item.text for item in notebook.brief.plan)
    edits = {text: added_words(text, shown) for text in added} | dict(notebook.brief.edits)
    notebook.revise(
        plan=edited_plan(notebook.brief.plan, items),
        directions=directions,
        edits={text: edits[text] for text in directions if text in edits},
    )
    notebook.pending += Batch(searches=tuple(searches))
    notebook.planned, notebook.delegated, notebook.dry_searches = True, [], {}


async def _take(run: Run, redirect: Redirect) -> None:
    notebook = run.notebook
    brief = notebook.brief
    directions = [*brief.directions, *([redirect.text] if redirect.text else [])]
    notebook.revise(directions=tuple(directions[-MOST_DIRECTIONS:]), advice="")
    notebook.ban(redirect.ban)
    # Pages that the user named stay wanted. Rules can look at what was read again, for nothing.
    # A deep run also has the pages that its researchers had begun to fetch.
    named = [read for read in notebook.pending.reads if not read.query or notebook.researchers]
    named += [Read(url=source) for source in redirect.sources if is_url(source)]
    again = notebook.sources if redirect.text and not run.spec.strong_model else []
    in_files = tuple(s for s in notebook.pending.searches if s.backends == (OWN_SOURCES,))
    kept = Batch(searches=in_files, reads=tuple(named), analyses=notebook.pending.analyses)
    notebook.pending = kept + Batch(analyses=tuple(again))
    notebook.start_afresh()
    notebook.make_room(run.spec)
    if corpus_id := await _index(run, redirect):
        notebook.revise(corpus_ids=tuple(dict.fromkeys([corpus_id, *brief.corpus_ids])))
        # The new plan will not ask what has been asked before, though these files never were.
        take = run.spec.effort.hits_per_search
        search = Search(query=run.spec.goal.question, take=take, backends=(OWN_SOURCES,))
        notebook.pending += Batch(searches=(search,))


async def _index(run: Run, redirect: Redirect) -> str | None:
    if paths := tuple(source for source in redirect.sources if not is_url(source)):
        try:
            request = AddSourcesRequest(run_id=run.spec.id, paths=paths)
            return (await call(request, AddSourcesResult, INDEXING_SECONDS)).corpus_id
        except DoggedlyError as error:
            run.controls.notify(f"Could not add a source: {error}")
    return None
