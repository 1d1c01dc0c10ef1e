"""The parameters that several commands take, and the client that they call."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from doggedly.reports import Format

if TYPE_CHECKING:
    from doggedly.client import Client

RunId = Annotated[str, Parameter(name="ID", help="The run's id, as `list` shows it.")]
Json = Annotated[
    bool, Parameter(help="Print the result, or the error, as JSON.", show_default=False)
]
Move = Annotated[
    bool,
    Parameter(
        help="Switch to the providers and prices that are set now. They get what it has read.",
        show_default=False,
    ),
]
ReportFormat = Annotated[
    Format | None,
    Parameter(help="The report's format. By default markdown, or what -o's extension says."),
]
Output = Annotated[
    Path | None,
    Parameter(alias="-o", help="Write the report to this file."),
]


def open_client() -> "Client":
    """Imports the client, and with it Temporal's SDK, only once a command needs it."""
    from doggedly.client import Client

    return Client()
