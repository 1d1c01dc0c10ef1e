"""Changing the course of a run."""

from doggedly.cli.commands.shared import Json, Move, RunId, open_client
from doggedly.cli.streams import emit_result
from doggedly.cli.views import next_step, state_of, tally
from doggedly.core.status import Status
from doggedly.reports.printable import one_line


async def pause(id: RunId, /, *, json: Json = False) -> None:
    """Pause a run: no new paid call starts."""
    async with open_client() as client:
        _confirm(await client.pause(id), json=json)


async def resume(id: RunId, /, *, move: Move = False, json: Json = False) -> None:
    """Resume a paused run, or approve its plan."""
    async with open_client() as client:
        _confirm(await client.resume(id, move=move), json=json)


async def redirect(
    id: RunId,
    text: str = "",
    /,
    *,
    ban: list[str] | None = None,
    source: list[str] | None = None,
    json: Json = False,
) -> None:
    """Have a run plan again, keeping the facts it has.

    Args:
        text: What to do differently, in quotes.
        ban: A domain to stay away from. Repeatable.
        source: A file, folder or URL to add. Repeatable.
    """
    async with open_client() as client:
        run = await client.redirect(id, text, ban=tuple(ban or ()), sources=tuple(source or ()))
    _confirm(run, json=json)


async def budget(id: RunId, usd: float, /, *, json: Json = False) -> None:
    """Change a run's cap, or continue one that ended at its cap.

    Args:
        usd: The new cap for the whole run, in US dollars.
    """
    async with open_client() as client:
        _confirm(await client.set_budget(id, usd), json=json)


async def finish(id: RunId, /, *, json: Json = False) -> None:
    """Have a run write its report now."""
    async with open_client() as client:
        _confirm(await client.finish(id), json=json)


async def cancel(id: RunId, /, *, json: Json = False) -> None:
    """Stop a run promptly, keeping what it has gathered."""
    async with open_client() as client:
        _confirm(await client.cancel(id), json=json)


def _confirm(run: Status, *, json: bool) -> None:
    lines = [f"{run.id}: {state_of(run)} · {tally(run)}"]
    if run.problem:
        lines.append(str(run.problem.as_error()))
    lines += [f"Note: {one_line(notice)}" for notice in run.notices[-1:]]
    emit_result(run, "\n".join(lines + next_step(run)), json=json)


TITLE = "Steer"
COMMANDS = {
    command.__name__: command for command in (pause, resume, redirect, budget, finish, cancel)
}
