"""Checking a report against its snapshots."""

from collections.abc import Iterator
from contextlib import nullcontext
from typing import Annotated

from cyclopts import Parameter
from cyclopts.validators import Number

from doggedly.cli.commands.shared import Json, open_client
from doggedly.cli.streams import Exit, emit_result
from doggedly.core.audit import Audit
from doggedly.reports.bundle import is_bundle
from doggedly.reports.printable import one_line
from doggedly.reports.wording import counted

_Target = Annotated[str, Parameter(name="ID_OR_BUNDLE", help="A run's id, or a bundle's zip file.")]


async def audit(
    target: _Target,
    /,
    *,
    version: Annotated[int | None, Parameter(validator=Number(gte=1, lte=1_000_000))] = None,
    live: Annotated[bool, Parameter(show_default=False)] = False,
    json: Json = False,
) -> Exit:
    """Check a report's hashes, quotes and citations, offline.

    Args:
        version: An earlier version of a run's report. The default is the latest.
        live: Also fetch the cited pages, and say which quotes have left them.
    """
    client = open_client()
    async with nullcontext() if is_bundle(target) else client:
        result = await client.audit(target, version=version, live=live)
    emit_result(result, "\n".join(_described(result)), json=json)
    return Exit.DONE if result.ok else Exit.FAILURE


def _described(result: Audit) -> Iterator[str]:
    for fault in result.faults:
        yield one_line(f"{fault.place} {fault.problem}{':' if fault.text else '.'}")
        yield from [f"    {one_line(fault.text)}"] if fault.text else []
    for page in result.pages:
        news = {
            "intact": "every cited quote is still there.",
            "changed": "the page no longer has:",
            "gone": "the page is gone, and with it:",
            "unknown": f"not checked. {page.detail}",
        }
        yield one_line(f"{page.url}: {news[page.state]}")
        yield from (f"    {one_line(quote)}" for quote in page.lost)
        yield from [page.detail] if page.lost and page.detail else []
    verdict = "passes" if result.ok else f"FAILS, with {counted(len(result.faults), 'fault')}"
    yield one_line(
        f"The report of {result.id} {verdict}. Checked: {counted(result.snapshots, 'snapshot')},"
        f" {counted(result.quotes, 'quote')}, {counted(result.statements, 'statement')}."
    )


TITLE = "Check"
COMMANDS = {"audit": audit}
