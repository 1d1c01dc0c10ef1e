"""Monitors: questions that are checked again on a schedule."""

from asyncio import CancelledError
from collections.abc import Callable
from typing import Annotated

from cyclopts import Parameter

from doggedly.cli.commands import options
from doggedly.cli.commands.shared import Json, Move, Output, ReportFormat, open_client
from doggedly.cli.destination import choose_destination
from doggedly.cli.goal_file import build_goal
from doggedly.cli.monitor_views import (
    after_a_reboot,
    describe_history,
    describe_monitor,
    describe_monitors,
)
from doggedly.cli.streams import Exit, command_for, emit_result, say
from doggedly.core.errors import DoggedlyError, ErrorKind
from doggedly.reports.changes import render_check
from doggedly.settings import Settings

Name = Annotated[str, Parameter(name="NAME", help="The monitor's name.")]


async def add(
    name: Name,
    question: str | None = None,
    /,
    *,
    watching: options.WatchFlags = None,
    flags: options.MonitorFlags = None,
    goal: options.GoalFile = None,
    json: Json = False,
) -> None:
    """Check a question on a schedule, and report only what changed.

    Args:
        question: What to watch, in quotes. Optional with --goal.
    """
    given = build_goal(goal, {"question": question, **(flags or {})})
    async with open_client() as client:
        added = await client.monitors.add(name, given, **(watching or {}))
    emit_result(added, describe_monitor(added), json=json)
    say(f"The first check is the baseline. Take it now with: {command_for('monitor run', name)}")
    say(after_a_reboot(embedded=Settings.load().embedded))


async def edit(
    name: Name,
    question: str | None = None,
    /,
    *,
    clear: list[str] | None = None,
    watching: options.WatchFlags = None,
    flags: options.MonitorFlags = None,
    goal: options.GoalFile = None,
    json: Json = False,
) -> None:
    """Change a monitor. What is not given stays, and a repeatable flag replaces its whole list.

    Args:
        question: A new question, in quotes.
        clear: What to drop: a kind of target, digest, or a research option. Repeatable.
    """
    async with open_client() as client:
        asked = (await client.monitors.get(name)).goal.question
        given = build_goal(goal, {"question": question, **(flags or {})}, asked)
        edited = await client.monitors.edit(name, given, clear=clear or (), **(watching or {}))
    emit_result(edited, describe_monitor(edited), json=json)
    if edited.new_baseline:
        say("What it watches has changed, so the next check takes a new baseline.")


async def list_monitors(*, json: Json = False) -> None:
    """List the monitors, as Temporal has them now."""
    async with open_client() as client:
        found = await client.monitors.list()
    if found or json:
        emit_result(found, describe_monitors(found), json=json)
    else:
        say('No monitors yet. Add one with: doggedly monitor add NAME "QUESTION" --every 1d')


async def run(name: Name, /, *, json: Json = False) -> Exit:
    """Check now, and print what changed.

    Ctrl-C only stops waiting.
    """
    async with open_client() as client:
        say(f"Checking {name}…")
        try:
            check = await client.monitors.run(name)
        except CancelledError:
            say(f"\nStopped waiting; the check goes on. See: {command_for('monitor show', name)}")
            raise
        emit_result(check, render_check(check), json=json)
        if check.state == "failed":
            return Exit.FAILURE
        whole = not check.coverage.left
        if check.state == "baseline" and check.report_id:
            whole = whole and (await client.report(check.report_id)).status == "complete"
        return Exit.DONE if whole else Exit.INCOMPLETE


async def show(
    name: Name,
    /,
    *,
    check: int | None = None,
    report: Annotated[bool, Parameter(show_default=False)] = False,
    format: ReportFormat = None,
    output: Output = None,
    json: Json = False,
) -> Exit:
    """Show a monitor with its timeline and deliveries.

    Args:
        check: Print the change report of the check with this number.
        report: Print the current full report.
    """
    if report and check is not None:
        raise DoggedlyError(ErrorKind.USAGE, "Give --check or --report, not both.")
    if (format or output) and not report:
        raise DoggedlyError(ErrorKind.USAGE, "--format and -o are for --report.", "Add it.")
    async with open_client() as client:
        if report:
            destination = choose_destination(output, format, json=json)
            return await destination.deliver(client, await client.monitors.report(name))
        if check is not None:
            found = await client.monitors.check(name, check)
            emit_result(found, render_check(found), json=json)
            return Exit.DONE
        monitor, checks = await client.monitors.get(name), await client.monitors.checks(name)
    text = f"{describe_monitor(monitor)}\n\n{describe_history(monitor, checks)}"
    emit_result(monitor.model_dump(mode="json") | {"checks": checks}, text, json=json)
    return Exit.DONE


async def pause(name: Name, /, *, json: Json = False) -> None:
    """Stop the scheduled checks. `run` still works."""
    async with open_client() as client:
        monitor = await client.monitors.pause(name)
    emit_result(monitor, describe_monitor(monitor), json=json)


async def resume(name: Name, /, *, move: Move = False, json: Json = False) -> None:
    """Go on with the scheduled checks."""
    async with open_client() as client:
        monitor = await client.monitors.resume(name, move=move)
    emit_result(monitor, describe_monitor(monitor), json=json)


async def remove(name: Name, /, *, json: Json = False) -> None:
    """Delete a monitor and its timeline, and end a check under way. Full reports are kept."""
    async with open_client() as client:
        await client.monitors.remove(name)
    emit_result({"removed": name}, f"Removed {name}. Its full reports are kept.", json=json)


TITLE = "Monitors"
HELP = "Check a question on a schedule, and report only what changed."
COMMANDS: dict[str, Callable[..., object]] = {
    "add": add,
    "list": list_monitors,
    "run": run,
    "show": show,
    "edit": edit,
    "pause": pause,
    "resume": resume,
    "remove": remove,
}
