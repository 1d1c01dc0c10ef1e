"""Reads the light Markdown of a quote into paragraphs and code."""

import re
import textwrap
from collections.abc import Callable, Iterable, Iterator
from itertools import groupby, zip_longest

from rich.cells import cell_len, set_cell_size

from doggedly.core.report import ReportFact, Sentence
from doggedly.core.text.context import SEPARATOR
from doggedly.reports.blocks import Code, Paragraph
from doggedly.reports.printable import one_line, printable

_PIECE = re.compile(
    r"""^[ \t]*(?P<fence>(?P<mark>[`~])(?P=mark){2,}+)(?P<info>[^`\n]*)\n
            (?P<code>.*?)(?:^[ \t]*(?P=fence)(?P=mark)*[ \t]*$|\Z)
      | ^(?P<table>[ \t]*\|[^\n]*(?:\n[ \t]*\|[^\n]*)+)
      | ^[^\n]+""",
    re.VERBOSE | re.MULTILINE | re.DOTALL,
)
_RULE = re.compile(r"[|: ]*-[-|: ]*")
_BAR = re.compile(r"(?<!\\)\|")


def with_headers(text: str, facts: Iterable[ReportFact]) -> str:
    """Puts each row that the text quotes under the header of its table."""
    for quote, header in {fact.quote: fact.header for fact in facts if fact.header}.items():
        if f"{header}\n" not in text:
            text = text.replace(quote, f"\n\n{header}\n{quote}\n\n", 1)
    return text


def place_of(fact: ReportFact, title: str, heading: str = "") -> str:
    """Gives a quote's context, less what the reader already sees.

    That is its source's title, the `heading` that it is printed under, and a row's header.
    """
    parts = (fact.context or "").removesuffix(fact.header or "").split(SEPARATOR)
    last = heading.rpartition(SEPARATOR)[2]
    if last and last in parts:
        parts = parts[parts.index(last) + 1 :]
    return one_line(SEPARATOR.join(part for part in parts if part and part != title))


def with_rows_joined(
    sentences: Iterable[Sentence], facts_of: Callable[[Iterable[str]], list[ReportFact]]
) -> Iterator[Sentence]:
    """Neighbours that quote rows of one table become one table."""

    def table_of(sentence: Sentence) -> tuple[str, str | None, str, str] | None:
        match facts_of(sentence.fact_ids):
            case [fact] if fact.header and fact.quote == sentence.text:
                return fact.header, fact.context, fact.source_id, fact.status
        return None

    for table, group in groupby(sentences, table_of):
        if table is None:
            yield from group
        else:
            rows = list(group)
            text = "\n".join([table[0], *(row.text for row in rows)])
            ids = tuple(row.fact_ids[0] for row in rows)
            yield rows[0].model_copy(update={"text": text, "fact_ids": ids})


def read_passage(text: str, *, quoted: bool = False) -> Iterator[Paragraph | Code]:
    """Splits a quote into blocks. Several table rows become code, which keeps their columns."""
    for piece in _PIECE.finditer(printable(text)):
        if piece["fence"]:
            language = piece["info"].strip()
            known = re.fullmatch(r"[\w+-]{1,20}", language)
            if code := textwrap.dedent(piece["code"]).strip("\n").rstrip():
                yield Code(code, language if known else "")
        elif piece["table"]:
            table = textwrap.dedent(piece["table"])
            rows = (cells_of(row) for row in table.split("\n") if not _RULE.fullmatch(row))
            yield Code(_aligned(table), rows=tuple(rows))
        elif line := one_line(piece[0]):
            if line.startswith("|"):
                line = line.strip("| ") or line
            yield Paragraph((f"“{line}”" if quoted else line,))


def cells_of(row: str) -> tuple[str, ...]:
    cells = _BAR.split(row.strip().removeprefix("|").removesuffix("|"))
    return tuple(one_line(cell).replace("\\|", "|") for cell in cells)


def in_one_cell(text: str, column: str, facts: Iterable[ReportFact]) -> str:
    """Of a quoted row, the values under the same column's name, or else all with their names."""
    header = next((fact.header for fact in facts if fact.quote == text), None)
    if not header or "\n" in text:
        return one_line(text)
    pairs = list(zip(cells_of(header), cells_of(text), strict=False))
    if same := [value for name, value in pairs if name.casefold() == column.casefold()]:
        return "; ".join(same)
    alike = [(name, value) for name, value in pairs if column.casefold() in name.casefold()]
    return "; ".join(f"{name}: {value}" for name, value in alike or pairs)


def _aligned(table: str) -> str:
    rows = [_BAR.split(row) for row in table.split("\n")]
    widths = [max(map(cell_len, column)) for column in zip_longest(*rows, fillvalue="")]
    return "\n".join("|".join(map(set_cell_size, row, widths)).rstrip() for row in rows)
