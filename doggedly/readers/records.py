"""Rows of data, laid out so that each can be quoted with the names of its fields."""

from collections.abc import Iterator, Sequence
from itertools import zip_longest

from doggedly.core.text.sentences import LONGEST_SENTENCE
from doggedly.readers import blocks

_LONGEST_NAME = 120


def record_blocks(header: Sequence[str], rows: Sequence[Sequence[str]]) -> Iterator[str]:
    """Writes a table. A row too long to quote follows it as a section, whose sentences can be."""
    short = [row for row in rows if _fits(header) and _fits(row)]
    if short or not rows:
        yield blocks.table([header, *short])
    for number, row in enumerate(rows, 1):
        if not (_fits(header) and _fits(row)):
            yield from section(number, list(zip_longest(header, row, fillvalue="")))


def section(number: int, fields: Sequence[tuple[str, str]]) -> Iterator[str]:
    filled = [(name, value) for name, value in fields if value.strip()]
    names = [value for _, value in filled if len(value) <= _LONGEST_NAME][:2]
    yield blocks.heading(", ".join([f"Record {number}", *names]), 3)
    yield from (field(name, value) for name, value in filled)


def field(name: str, value: str) -> str:
    return blocks.unwrap(f"- {name}: {value}" if name else f"- {value}")


def _fits(row: Sequence[str]) -> bool:
    return sum(map(len, row)) + 3 * len(row) <= LONGEST_SENTENCE
