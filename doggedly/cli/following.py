"""Stays with a run until it has a report."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING

from doggedly.cli.progress import Progress
from doggedly.cli.review import PlanReview
from doggedly.cli.streams import command_for, emit_json, say
from doggedly.cli.views import awaits_approval, next_step, state_of
from doggedly.core.errors import DoggedlyError
from doggedly.core.report import Report
from doggedly.core.status import Status

if TYPE_CHECKING:
    from doggedly.client import Client


async def follow(client: "Client", run_id: str, progress: Progress) -> Report:
    review = PlanReview(client)
    while waiting := await _until_review_or_end(client, run_id, progress):
        await review.hold(waiting)
    return await client.result(run_id)


@asynccontextmanager
async def pausing_on_interrupt(client: "Client", run_id: str, *, json: bool) -> AsyncIterator[None]:
    """asyncio turns the first Ctrl-C into a cancellation; a second one leaves at once."""
    try:
        yield
    except asyncio.CancelledError:
        say("\nPausing…")
        try:
            run = await client.pause(run_id)
        except DoggedlyError as error:
            say(f"Could not pause the run: {error}\nSee: {command_for('status', run_id)}")
        else:
            say("\n".join([f"Run {run_id} is {state_of(run)}.", *next_step(run)]))
            if json:
                emit_json(run)
        raise


async def _until_review_or_end(client: "Client", run_id: str, progress: Progress) -> Status | None:
    with progress:
        async for run in client.watch(run_id):
            progress.update(run)
            if awaits_approval(run):
                return run
            if run.problem:
                break
    return None
