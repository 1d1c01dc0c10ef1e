"""What released code did where today's code differs, kept so that its histories still replay.

Each function here is one seam: it asks `workflow.patched`, and holds the old branch whole.
See "Changing a workflow" in docs/architecture.md.
"""

from temporalio import workflow

from doggedly.core.errors import DoggedlyError
from doggedly.core.run.controls import IGNORED, Controls, parse_redirect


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
