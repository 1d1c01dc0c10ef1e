"""Works the user's redirects into a run. All that was gathered is kept."""

from doggedly.core.controls import Redirect
from doggedly.core.errors import DoggedlyError
from doggedly.core.goal import is_url
from doggedly.core.plan import Batch, Read, Search
from doggedly.core.spec import OWN_SOURCES
from doggedly.core.steps import INDEXING_SECONDS, AddSources, SourcesAdded
from doggedly.workflows.calls import call
from doggedly.workflows.run import Run

MOST_DIRECTIONS = 10


async def take_redirects(run: Run) -> None:
    await run.gate()
    while run.controls.redirects:
        await _take(run, run.controls.redirects[0])
        run.controls.redirects.pop(0)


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
            request = AddSources(run_id=run.spec.id, paths=paths)
            return (await call(request, SourcesAdded, INDEXING_SECONDS)).corpus_id
        except DoggedlyError as error:
            run.controls.notify(f"Could not add a source: {error}")
    return None
