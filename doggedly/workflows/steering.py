"""Works the user's pauses and redirects into a run, between two rounds."""

from doggedly.core.errors import DoggedlyError
from doggedly.core.goal import is_url
from doggedly.core.plan import Batch
from doggedly.core.run.batches import search_of_own_sources
from doggedly.core.run.controls import Redirect
from doggedly.core.run.steps import INDEXING_SECONDS, AddSourcesRequest, AddSourcesResult
from doggedly.workflows.calls import call
from doggedly.workflows.reason import plan
from doggedly.workflows.run import Run


async def take_steering(run: Run) -> None:
    """Returns when the run is not paused, has taken every redirect, and has a plan for them."""
    if run.controls.waiting:
        await run.wait_until_running()  # first, so that a redirect during the pause is seen
    while run.controls.redirects or not run.state.planned:
        if not await _take_redirects(run):
            await plan(run)


async def _take_redirects(run: Run) -> bool:
    """Returns whether the user's last word was a plan of their own."""
    await run.wait_until_running()
    has_plan = False
    while run.controls.redirects:
        redirect, searches = run.controls.redirects[0], run.state.pending.searches
        run.state.redirected(redirect, run.spec)
        await _add_files(run, redirect)
        if has_plan := bool(redirect.plan):
            run.state.plan_edited(redirect.plan, searches, run.spec)
        run.controls.redirect_taken()
    return has_plan


async def _add_files(run: Run, redirect: Redirect) -> None:
    paths = tuple(source for source in redirect.sources if not is_url(source))
    if not paths:
        return
    try:
        request = AddSourcesRequest(run_id=run.spec.id, paths=paths)
        added = await call(request, AddSourcesResult, INDEXING_SECONDS)
    except DoggedlyError as error:
        run.controls.notify(f"Could not add a source: {error}")
        return
    run.state.add_corpus(added.corpus_id)
    # The new plan will not ask what has been asked before, though these files never were.
    run.state.add_pending(Batch(searches=(search_of_own_sources(run.spec),)))
