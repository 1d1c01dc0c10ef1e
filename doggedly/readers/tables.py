"""Writes a table of any format, so that each figure stays under its header."""

from collections.abc import Iterator, Sequence
from itertools import zip_longest

from doggedly.core.text.sentences import LONGEST_SENTENCE
from doggedly.readers.blocks import heading, unwrap

_LONGEST_NAME = 120


def table_text(
    rows: Sequence[Sequence[str]], *, header_rows: int | None = None, caption: str = ""
) -> str:
    """Writes a grid in which a merged cell is repeated in every place that it covers.

    `header_rows` is how many rows the source marks as its header, or None if it does not say.
    """
    written = table([[""], *rows] if header_rows == 0 else rows)
    return f"Table: {unwrap(caption)}\n\n{written}" if caption.strip() else written


def table(rows: Sequence[Sequence[str]]) -> str:
    """Writes a Markdown table whose header is the first row."""
    width = max(map(len, rows))
    cells = [[unwrap(cell).replace("|", "\\|") for cell in row] for row in rows]
    cells.insert(1, ["---"] * width)
    return "\n".join(f"| {' | '.join(row + [''] * (width - len(row)))} |" for row in cells)


def record_blocks(header: Sequence[str], rows: Sequence[Sequence[str]]) -> Iterator[str]:
    """Writes a table. A row too long to quote follows it as a section, whose sentences can be."""
    short = [row for row in rows if _fits(header) and _fits(row)]
    if short or not rows:
        yield table([header, *short])
    for number, row in enumerate(rows, 1):
        if not (_fits(header) and _fits(row)):
            yield from section(number, list(zip_longest(header, row, fillvalue="")))


def section(number: int, fields: Sequence[tuple[str, str]]) -> Iterator[str]:
    filled = [(name, value) for name, value in fields if value.strip()]
    names = [value for _, value in filled if len(value) <= _LONGEST_NAME][:2]
    yield heading(", ".join([f"Record {number}", *names]), 3)
    yield from (field(name, value) for name, value in filled)


def field(name: str, value: str) -> str:
    return unwrap(f"- {name}: {value}" if name else f"- {value}")


def _fits(row: Sequence[str]) -> bool:
    return sum(map(len, row)) + 3 * len(row) <= LONGEST_SENTENCE
