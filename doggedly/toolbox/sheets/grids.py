"""Gets a sheet's tables back from its stored text, undoing the cuts made to keep rows quotable."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from doggedly.core.text.sentences import LONGEST_SENTENCE
from doggedly.readers.tables.writing import ELSEWHERE, MOST_COLUMNS

_BAR = re.compile(r"(?<!\\)\|")
_CAPTION = "Table: "


@dataclass
class Grid:
    """`guesses` counts the lines joined to the one above that may be rows of their own."""

    sheet: str
    caption: str
    header: list[str]
    rows: list[list[str]]
    guesses: int = 0


def grids_in(text: str) -> list[Grid]:
    grids: list[Grid] = []
    for grid in _continued(_written(text)):
        if grids and (shared := _shared_columns(grids[-1], grid)) is not None:
            grids[-1].header += grid.header[shared:]
            grids[-1].guesses += grid.guesses
            for row, rest in zip(grids[-1].rows, grid.rows, strict=True):
                row += rest[shared:]
        else:
            grids.append(grid)
    return [grid for grid in grids if grid.rows]


def _written(text: str) -> Iterator[Grid]:
    sheet = caption = ""
    for block in text.split("\n\n"):
        if block.startswith("# "):
            sheet = block[2:]
        elif block.startswith("|") and "\n| --- |" in block:
            header, _, *lines = block.split("\n")
            yield _with_whole_rows(Grid(sheet, caption, _cells(header), []), lines)
        caption = block.removeprefix(_CAPTION) if block.startswith(_CAPTION) else ""


def _continued(grids: Iterator[Grid]) -> list[Grid]:
    """Joins the parts of a table that a long note interrupts, each of which repeats its top."""
    joined: list[Grid] = []
    for grid in grids:
        last = joined[-1] if joined else None
        top = (grid.sheet, grid.caption, grid.header)
        if last and any(grid.header) and top == (last.sheet, last.caption, last.header):
            last.rows += grid.rows
            last.guesses += grid.guesses
        else:
            joined.append(grid)
    return joined


def _cells(line: str) -> list[str]:
    if "\\|" not in line:
        return [cell.strip() for cell in line.split("|")[1:-1]]
    return [cell.strip().replace("\\|", "|") for cell in _BAR.split(line)[1:-1]]


def _with_whole_rows(grid: Grid, lines: list[str]) -> Grid:
    above: list[str] = []
    length = 0
    for line in lines:
        cells = _cells(line)
        cells = (cells + [""] * len(grid.header))[: len(grid.header)]
        if above and length + len(line) > LONGEST_SENTENCE and _is_rest(above, cells, length):
            row = grid.rows[-1]
            for at, cell in enumerate(cells):
                if cell != above[at] and not _is_elsewhere(cell):
                    row[at] = cell if _is_elsewhere(row[at]) else f"{row[at]} {cell}"
            if not any(map(_is_elsewhere, above + cells)):
                grid.guesses += 1
        else:
            grid.rows.append(list(cells))
        above, length = cells, len(line)
    return grid


def _is_elsewhere(cell: str) -> bool:
    return cell == ELSEWHERE


def _is_rest(above: list[str], cells: list[str], length: int) -> bool:
    """Whether a line takes a long row up where the line above left off."""
    differing = [at for at, cell in enumerate(cells) if cell != above[at]]
    if not differing or not all(above[at] and cells[at] for at in differing):
        return False
    # A long name of the row is repeated in short, and says nothing about the order.
    differing = [at for at in differing if not _is_short_for(cells[at], above[at])] or differing
    given = [at for at in differing if not _is_elsewhere(above[at])]
    rest = [at for at in differing if not _is_elsewhere(cells[at])]
    if not given or not rest or max(given) > min(rest):
        return False
    if any(map(_is_elsewhere, above + cells)):
        return True
    more = len(cells[rest[0]])
    return length + more > LONGEST_SENTENCE and len(above[given[0]]) + more > LONGEST_SENTENCE // 4


def _is_short_for(cell: str, above: str) -> bool:
    return cell.endswith(ELSEWHERE) and cell != ELSEWHERE and above.startswith(cell[:-1])


def _shared_columns(left: Grid, right: Grid) -> int | None:
    """If a table holds more columns of the wide one before it, how many of them it repeats."""
    is_wide = (
        len(left.header) >= MOST_COLUMNS or len(" | ".join(left.header)) > LONGEST_SENTENCE / 2
    )
    is_alike = (left.sheet, left.caption, len(left.rows)) == (
        right.sheet,
        right.caption,
        len(right.rows),
    )
    if not (is_wide and is_alike):
        return None
    pairs = enumerate(zip(left.header, right.header, strict=False))
    shared = next((at for at, (one, other) in pairs if one != other or not one), 0)
    is_same = all(a[:shared] == b[:shared] for a, b in zip(left.rows, right.rows, strict=True))
    return shared if is_same else None
