"""A report in each of its formats, and the audit that checks one."""

from collections.abc import Mapping
from typing import Literal, get_args

from doggedly.core.errors import DoggedlyError, ErrorKind
from doggedly.core.evidence import Document
from doggedly.core.report import Report
from doggedly.reports import bibliography, html, markdown, outline, text
from doggedly.reports.bundle import write_bundle
from doggedly.reports.printable import printable_json

Format = Literal[
    "markdown", "text", "json", "html", "pdf", "docx", "bibtex", "ris", "csl-json", "bundle"
]
# Each format's usual extension, and its media type.
FILE_TYPES: dict[Format, tuple[str, str]] = {
    "markdown": (".md", "text/markdown"),
    "text": (".txt", "text/plain"),
    "json": (".json", "application/json"),
    "html": (".html", "text/html"),
    "pdf": (".pdf", "application/pdf"),
    "docx": (".docx", "application/vnd.openxmlformats-officedocument.wordprocessingml.document"),
    "bibtex": (".bib", "application/x-bibtex"),
    "ris": (".ris", "application/x-research-info-systems"),
    "csl-json": (".csl.json", "application/vnd.citationstyles.csl+json"),
    "bundle": (".zip", "application/zip"),
}
BINARY: tuple[Format, ...] = ("pdf", "docx", "bundle")
WITH_SNAPSHOTS: tuple[Format, ...] = ("html", "bundle")


def export(report: Report, format: Format, documents: Mapping[str, Document]) -> bytes:
    """Writes a report. Only `WITH_SNAPSHOTS` formats read `documents`, which are by source id."""
    # The libraries for PDF and Word are slow to load, and most commands need neither.
    match format:
        case "pdf":
            from doggedly.reports.paged import pdf

            return pdf.write(report)
        case "docx":
            from doggedly.reports.paged import docx

            return docx.write(report)
        case "html":
            return html.write(report, documents).encode()
        case "bundle":
            views = {"report.md": export(report, "markdown", documents)}
            views["report.html"] = export(report, "html", documents)
            return write_bundle(report, documents, views)
    return render(report, format).encode()


def render(report: Report, format: Format) -> str:
    """Writes a report in a text format that needs no snapshot, ending in a newline."""

    match format:
        case "json":
            return printable_json(report.model_dump(mode="json")) + "\n"
        case "markdown":
            return markdown.write(outline.outline(report)) + "\n"
        case "text":
            return text.write(outline.outline(report)) + "\n"
        case "bibtex":
            return bibliography.bibtex(outline.cited_sources(report))
        case "ris":
            return bibliography.ris(outline.cited_sources(report))
        case "csl-json":
            return bibliography.csl_json(outline.cited_sources(report))
    fix = f"Use one of: {', '.join(get_args(Format))}."
    raise DoggedlyError(ErrorKind.USAGE, f"There is no format {format!r}.", fix)
