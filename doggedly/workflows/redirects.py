"""Works the user's redirects into a run. All that was gathered is kept."""

from doggedly.core.controls import Redirect
from doggedly.core.errors import DoggedlyError
from doggedly.core.goal import is_url
from doggedly.core.plan import Batch, Read
from doggedly.core.steps import AddSources, SourcesAdded
from doggedly.workflows.calls import INDEXING_SECONDS, call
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
    notebook.revise(
        directions=tuple(directions[-MOST_DIRECTIONS:]),
        banned=tuple(dict.fromkeys([*brief.banned, *redirect.ban])),
        advice="",
    )
    # Pages that the user named stay wanted. Rules can look at what was read again, for nothing.
    named = [read for read in notebook.pending.reads if not read.query]
    named += [Read(url=source) for source in redirect.sources if is_url(source)]
    again = notebook.sources if redirect.text and not run.spec.strong_model else []
    notebook.pending = Batch(reads=tuple(named), analyses=(*notebook.pending.analyses, *again))
    notebook.start_afresh()
    notebook.make_room(run.spec)
    if corpus_id := redirect.corpus_id or await _index(run, redirect):
        notebook.revise(corpus_ids=tuple(dict.fromkeys([corpus_id, *brief.corpus_ids])))


async def _index(run: Run, redirect: Redirect) -> str | None:
    if paths := tuple(source for source in redirect.sources if not is_url(source)):
        try:
            request = AddSources(run_id=run.spec.id, paths=paths)
            return (await call(request, SourcesAdded, INDEXING_SECONDS)).corpus_id
        except DoggedlyError as error:
            run.controls.notify(f"Could not add a source: {error}")
    return None
