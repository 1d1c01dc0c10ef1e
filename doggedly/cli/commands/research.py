"""Starting a run and following it to its report."""

from asyncio import CancelledError

from doggedly.cli.commands import options
from doggedly.cli.commands.shared import Json, Output, ReportFormat, RunId, open_client
from doggedly.cli.destination import choose_destination
from doggedly.cli.following import follow, pausing_on_interrupt
from doggedly.cli.goal_file import build_goal
from doggedly.cli.progress import Progress
from doggedly.cli.streams import Exit, command_for, emit_result, say
from doggedly.core.errors import DoggedlyError, ErrorKind


async def research(
    question: str | None = None,
    /,
    *,
    flags: options.ResearchFlags = None,
    goal: options.GoalFile = None,
    id: str | None = None,
    detach: bool | None = None,
    format: ReportFormat = None,
    output: Output = None,
    json: Json = False,
) -> Exit:
    """Research a question and print a cited report.

    Ctrl-C pauses the run, and keeps what it has gathered.

    Args:
        question: What to research, in quotes. Optional with --goal.
        id: A name for the run. An id in use is refused.
        detach: Print the run's id and leave it running.
    """
    wanted = build_goal(goal, {"question": question, **(flags or {})})
    if detach and (output or format):
        raise DoggedlyError(
            ErrorKind.USAGE,
            "--detach does not wait for a report, so it cannot take --format or -o.",
            "Give them to `doggedly watch ID` instead.",
        )
    destination = choose_destination(output, format, json=json)
    async with open_client() as client:
        with Progress() as progress:
            started = await client.start(wanted, id=id, on_indexing=progress.indexing)
            progress.introduce(started)
        if detach:
            say(f"Follow it with: {command_for('watch', started.id)}")
            emit_result(started, started.id, json=json)
            return Exit.DONE
        async with pausing_on_interrupt(client, started.id, json=json):
            report = await follow(client, started.id, progress)
        return await destination.deliver(client, report)


async def watch(
    id: RunId, /, *, format: ReportFormat = None, output: Output = None, json: Json = False
) -> Exit:
    """Follow a run to its end and print its report.

    Ctrl-C only stops watching.
    """
    destination = choose_destination(output, format, json=json)
    async with open_client() as client:
        try:
            report = await follow(client, id, Progress())
        except CancelledError:
            say(f"\nStopped watching; the run is untouched. Go on with: {command_for('watch', id)}")
            raise
        return await destination.deliver(client, report)


async def ask(
    id: RunId,
    question: str,
    /,
    *,
    budget: float | None = None,
    format: ReportFormat = None,
    output: Output = None,
    json: Json = False,
) -> Exit:
    """Ask a follow-up that builds on an earlier run, and research only what is missing.

    Args:
        question: The follow-up, in quotes.
        budget: The most to spend, in US dollars. The default is the earlier run's cap.
    """
    destination = choose_destination(output, format, json=json)
    async with open_client() as client:
        with Progress() as progress:
            started = await client.ask(id, question, budget=budget)
            progress.introduce(started)
        async with pausing_on_interrupt(client, started.id, json=json):
            report = await follow(client, started.id, progress)
        return await destination.deliver(client, report)


TITLE = "Research"
COMMANDS = {"research": research, "ask": ask, "watch": watch}
