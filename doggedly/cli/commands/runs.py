"""Looking at runs and their stored reports."""

from typing import Annotated

from cyclopts import Parameter
from cyclopts.validators import Number

from doggedly.cli.commands.shared import Json, Output, ReportFormat, RunId, open_client
from doggedly.cli.destination import choose_destination
from doggedly.cli.streams import Exit, emit_result, say
from doggedly.cli.views import describe_run, describe_runs

_Positive = Parameter(validator=Number(gte=1, lte=1_000_000))


async def list_runs(*, limit: Annotated[int, _Positive] = 50, json: Json = False) -> None:
    """List recent runs.

    Args:
        limit: The most runs to list.
    """
    async with open_client() as client:
        runs = await client.runs(limit=limit)
    if runs or json:
        emit_result(runs, describe_runs(runs), json=json)
    else:
        say('No runs yet. Start one with: doggedly research "QUESTION"')


async def status(id: RunId, /, *, json: Json = False) -> None:
    """Show where a run stands and what it has spent."""
    async with open_client() as client:
        run = await client.status(id)
    emit_result(run, describe_run(run), json=json)


async def show(
    id: RunId,
    /,
    *,
    version: Annotated[int | None, _Positive] = None,
    format: ReportFormat = None,
    output: Output = None,
    json: Json = False,
) -> Exit:
    """Print a stored report.

    Args:
        version: An earlier version of the report, counted from 1. The default is the latest.
    """
    destination = choose_destination(output, format, json=json)
    async with open_client() as client:
        report = await client.report(id, version=version)
        return await destination.deliver(client, report)


TITLE = "Look up"
COMMANDS = {"list": list_runs, "status": status, "show": show}
