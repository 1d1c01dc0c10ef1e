"""What released code did where today's code differs, kept so that its histories still replay.

Each function here is one seam: it asks `workflow.patched`, and holds the old branch whole.
See "Changing a workflow" in docs/architecture.md.
"""

import asyncio

from temporalio import workflow

from doggedly.core.errors import DoggedlyError
from doggedly.core.run.controls import IGNORED, Controls, parse_redirect


def raise_if_cancelled() -> None:
    """Raises a cancellation that came together with an activity's outcome, and so was swallowed.

    The first release went on with its research then, although it had been told to stop.
    """
    task = asyncio.current_task()
    if task and task.cancelling() and workflow.patched("cancellation-beside-a-result"):
        raise asyncio.CancelledError


def redirect(controls: Controls, raw: object) -> None:
    """The first release ignored a ban after `finish`, and did not publish a pending plan."""
    if workflow.patched("late-bans-and-pending-plans"):
        controls.redirect(raw)
        return
    try:
        parsed = parse_redirect(raw)
    except DoggedlyError as error:
        controls.notify(f"{IGNORED}{error}")
        return
    if controls.finishing or controls.cancelled:
        controls.notify(f"{IGNORED}the run is ending.")
    else:
        controls.enqueue(parsed)
