"""The blocks that `Document.text` is made of."""

import re
from collections.abc import Iterator, Sequence
from itertools import zip_longest

from doggedly.core.text.sentences import LONGEST_SENTENCE

_UNSPACED = "\u3000-\u30ff\u3400-\u9fff\uff00-\uffef"
_WRAP_WITHOUT_SPACE = re.compile(rf"\n(?<=[{_UNSPACED}]\n)[ \t]*(?=[{_UNSPACED}])")
_BLOCK_MARKER = re.compile(r"#{1,6} |```[^`]*$|~~~[^~]*$")

_LONGEST_NAME = 120


def unwrap(text: str) -> str:
    """Joins wrapped lines, with a space unless their script has none."""
    return " ".join((text if text.isascii() else _WRAP_WITHOUT_SPACE.sub("", text)).split())


def paragraph(text: str) -> str:
    line = unwrap(text)
    return f"\\{line}" if _BLOCK_MARKER.match(line) else line


def heading(text: str, level: int) -> str:
    return f"{'#' * min(level, 6)} {unwrap(text)}"


def code_block(code: str) -> str:
    lines = "\n".join(line.rstrip() for line in code.split("\n")).strip("\n")
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`{3,}", lines))])
    return f"{fence}\n{lines}\n{fence}" if lines else ""


def table(rows: Sequence[Sequence[str]]) -> str:
    """Writes a Markdown table whose header is the first row."""
    width = max(map(len, rows))
    cells = [[unwrap(cell).replace("|", "\\|") for cell in row] for row in rows]
    cells.insert(1, ["---"] * width)
    return "\n".join(f"| {' | '.join(row + [''] * (width - len(row)))} |" for row in cells)


def first_heading(text: str) -> str:
    """Finds the heading that names the document, which must be near the top."""
    for block in text.split("\n\n", 5)[:5]:
        if block.startswith("```"):
            break
        if found := re.match("#{1,6} (.+)", block):
            return found[1]
    return ""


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
