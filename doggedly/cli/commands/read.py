"""Reading one page or file, without a run."""

from typing import Annotated

from cyclopts import Parameter

from doggedly.cli.commands.shared import Json, open_client
from doggedly.cli.streams import emit_result, say

_Source = Annotated[str, Parameter(name="PATH_OR_URL", help="A file or a web address.")]


async def read(source: _Source, /, *, json: Json = False) -> None:
    """Print the text that the agent would see in a file or page."""
    snapshot = await open_client().read(source)
    fields = {"url": snapshot.url, "sha256": snapshot.sha256}
    emit_result(fields | dict(snapshot.document), snapshot.document.text, json=json)
    if notice := snapshot.document.unread_notice():
        say(notice)


TITLE = "Sources"
COMMANDS = {"read": read}
