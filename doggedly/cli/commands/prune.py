"""Freeing space in the database."""

from typing import Annotated

from cyclopts import Parameter

from doggedly.cli.commands.shared import Json, open_client
from doggedly.cli.streams import emit_result

_Flag = Annotated[bool, Parameter(show_default=False)]


async def prune(
    *,
    older_than: str,
    delete_runs: _Flag = False,
    delete_facts: _Flag = False,
    dry_run: _Flag = False,
    json: Json = False,
) -> None:
    """Remove old prompts, replies and unused snapshots. Reports stay whole.

    Args:
        older_than: An age, such as 12h, 90d or 52w.
        delete_runs: Also delete the runs that ended that long ago, with their reports.
        delete_facts: With --delete-runs, also the old remembered facts that no kept run used.
        dry_run: Only count what would go.
    """
    from doggedly.reports.wording import counted

    async with open_client() as client:
        pruned = await client.prune(
            older_than, delete_runs=delete_runs, delete_facts=delete_facts, dry_run=dry_run
        )
    parts = [counted(pruned.deleted_runs, "whole run")] if delete_runs else []
    parts += [counted(pruned.facts, "remembered fact")] if delete_facts else []
    parts += [counted(pruned.snapshots, "snapshot")]
    trimmed = counted(pruned.trimmed_runs, "run")
    listed = f"{', '.join(parts)} and the prompts and replies of {trimmed}"
    text = f"{'Would remove' if dry_run else 'Removed'} {listed}."
    emit_result(pruned.model_dump(), text, json=json)
