"""A report as Markdown, text or JSON."""

from typing import TYPE_CHECKING, Literal

from doggedly.core.errors import DoggedlyError, ErrorKind
from doggedly.reports.printable import printable_json

if TYPE_CHECKING:
    from doggedly.core.report import Report

Format = Literal["markdown", "text", "json"]


def render(report: "Report", format: Format) -> str:
    """The whole document, ending in a newline."""
    # The CLI imports this package for `Format`, and its --help must not wait for pydantic.
    from doggedly.reports import markdown, outline, text

    match format:
        case "json":
            return printable_json(report.model_dump(mode="json")) + "\n"
        case "markdown":
            return markdown.write(outline.outline(report)) + "\n"
        case "text":
            return text.write(outline.outline(report)) + "\n"
    raise DoggedlyError(
        ErrorKind.USAGE, f"There is no format {format!r}.", "Use markdown, text or json."
    )
