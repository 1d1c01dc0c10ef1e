"""Gives each table its caption, and the header of the table that it continues."""

import re
from collections.abc import Iterator
from itertools import pairwise

from doggedly.readers.pdf_layout.lines import Extent, Line, Table
from doggedly.readers.pdf_layout.paragraphs import CAPTION, FINISHED, Block, before_last_sentence
from doggedly.readers.pdf_layout.tables.cells import figures_in, is_figure, rows_of
from doggedly.readers.pdf_layout.tables.columns import column_of
from doggedly.readers.pdf_layout.tables.headers import header_of
from doggedly.readers.tables.headers import split_header

_LONGEST_CAPTION, _LONGEST_TITLE = 300, 100
# In font sizes.
_FARTHEST = 5
_CONTINUED = re.compile(r"\bcont(?:inued\b|['’]d\b|\.)", re.I)


def with_captions(blocks: list[Block]) -> list[Block]:
    """Moves into each table's caption the text that names it, to be quoted with its rows."""
    for label, block in pairwise(blocks):
        # "Table 2" may have a line to itself.
        is_label = CAPTION.fullmatch(_text(label.lines)) and block.kind != "table"
        if is_label and _distance(label, block) < 2:
            label.lines, block.lines = [], label.lines + block.lines
    blocks = [block for block in blocks if block.lines]
    for above, block in pairwise(blocks):
        _take_stranded_header(above, block.lines[0])
    for first, between, second in _neighbours(blocks):
        _take_stray_lines(first, between, second)
    blocks = [block for block in blocks if block.lines]
    for at, block in enumerate(blocks):
        if block.lines and (table := block.lines[0].table):
            named = _numbered_caption(blocks, at) or _lead_in(blocks, at)
            table.caption = f"{named} {table.caption}".strip()
    kept = [block for block in blocks if block.lines]
    for first, between, second in _neighbours(kept):
        if first.table and second.table and _runs_on(first, between):
            _continue(first.table, second.table)
    return kept


def _neighbours(blocks: list[Block]) -> Iterator[tuple[Line, list[Block], Line]]:
    """Pairs the last table of each page with the first of the next, and gives what lies between."""
    tables = [at for at, block in enumerate(blocks) if block.kind == "table"]
    for before, after in pairwise(tables):
        first, second = blocks[before].lines[0], blocks[after].lines[0]
        if second.page == first.page + 1:
            yield first, [block for block in blocks[before + 1 : after] if block.lines], second


def _text(lines: list[Line]) -> str:
    return "\n".join(line.text for line in lines)


def _distance(above: Block, below: Block) -> float:
    """How far one block stands over another, in font sizes. It is infinite if it does not."""
    if above.lines and below.lines:
        last, first = above.lines[-1], below.lines[0]
        if last.page == first.page and last.bottom < first.y:
            return (first.y - last.bottom) / first.size
    return float("inf")


def _numbered_caption(blocks: list[Block], at: int) -> str:
    """Takes a caption such as "Table 2: Yields" from above or below, unless it is another's."""
    for side in (-1, 1):
        trio = [blocks[each] for each in (at, at + side, at + 2 * side) if 0 <= each < len(blocks)]
        if len(trio) < 2 or trio[1].kind == "table":
            continue
        text = _text(trio[1].lines)
        near, *far = (_distance(*pair[::side]) for pair in pairwise(trio))
        is_anothers = far and trio[2].kind == "table" and side == 1 and far[0] < near
        names_a_table = CAPTION.match(text.replace("\n", " ")) and text[0] in "Tt"
        if names_a_table and near < _FARTHEST and not is_anothers:
            if len(text) <= _LONGEST_CAPTION:
                trio[1].lines = []
                return text
            return f"{text[:_LONGEST_CAPTION].rpartition(' ')[0]}…"
    return ""


def _lead_in(blocks: list[Block], at: int) -> str:
    """Takes the short lines over a table, or the sentence that leads up to it with a colon."""
    taken: list[str] = []
    below = blocks[at]
    for block in reversed(blocks[max(at - 3, 0) : at]):
        if block.kind not in ("body", "aside") or _distance(block, below) > _FARTHEST:
            break
        text, below = _text(block.lines), Block(block.kind, block.lines)
        if text.endswith(":"):
            head, tail = before_last_sentence(block.lines)
            if len(_text(tail)) <= _LONGEST_CAPTION:
                taken.append(_text(tail))
                block.lines = head
            break
        if len(text) > _LONGEST_TITLE or FINISHED.search(text) or block.lines[0].spaced:
            break
        taken.append(text)
        block.lines = []
    return " ".join(reversed(taken))


def _take_stranded_header(above: Block, first: Line) -> None:
    """Gives a table the header that a wide gap or the end of a page has cut off from it."""
    table, line = first.table, above.lines[-1]
    if table and not table.header_rows and line.spaced and line.page >= first.page - 1:
        header = rows_of([line], [])
        names, _ = header_of(header, table.columns, [])
        if all(names[1:]) and len(set(names)) == len(names) and not any(map(figures_in, header)):
            table.rows.insert(0, names)
            table.header_rows = 1
            above.lines = []


def _take_stray_lines(first: Line, between: list[Block], second: Line) -> None:
    """Makes rows of the sub-headings and the ends of cells that a page break leaves in a table."""
    lines = [line for block in between for line in block.lines]
    if not (first.table and second.table and 0 < len(lines) < 4) or second.table.header_rows:
        return
    columns = second.table.columns
    if not 0 <= len(first.table.columns) - len(columns) <= 1:
        return
    pitch = (second.bottom - second.y) / max(len(second.table.rows) - 1, 1)
    rows, farthest = [], max(2.3 * second.size, 1.15 * pitch)
    for line, following in pairwise([*lines, second]):
        at = column_of(line, columns)
        fits = at + 1 < len(columns) and line.right < columns[at + 1][0]
        is_note = line.page == first.page and not (line.bold or line.text.endswith(":"))
        is_near = following.page > line.page or following.y - line.y < farthest
        if is_note or not (fits and is_near) or line.size > 1.1 * second.size:
            return
        rows.append([line.text if each == at else "" for each in range(len(columns))])
    second.table.rows[:0] = rows
    for block in between:
        block.lines = []


def _runs_on(first: Line, between: list[Block]) -> bool:
    """Whether only notes or a repeated title part a page's last table from the next's first."""
    for block in between:
        text = _text(block.lines)
        is_small = block.kind == "aside" or (block.kind == "body" and len(text) < _LONGEST_TITLE)
        is_note = is_small and block.lines[0].page == first.page and not block.lines[0].spaced
        if not (is_note or _CONTINUED.search(text)):
            return False
    return True


def _continue(first: Table, second: Table) -> None:
    count = first.header_rows
    if count is None:
        grid = [{at: text for at, text in enumerate(row) if text} for row in first.rows if any(row)]
        count = len(grid) - len(split_header(grid, None).body)
    header = first.rows[:count]
    if not header or any(map(is_figure, header[-1])):
        return
    if second.rows[:count] != header:
        places = [_matching_column(column, first.columns) for column in second.columns]
        is_new = second.caption and not _CONTINUED.search(second.caption)
        is_alike = len(set(places) - {None}) == len(places) >= len(first.columns) - 1
        if second.header_rows or is_new or not is_alike:
            return
        rows = (dict(zip(places, row, strict=True)) for row in second.rows)
        width = range(len(first.columns))
        second.rows = [*header, *([row.get(at, "") for at in width] for row in rows)]
        second.columns = first.columns
    second.header_rows = first.header_rows
    while len(second.rows) > count + 1 and _is_rest_of_row(first, second.rows[count]):
        halves = zip(first.rows[-1], second.rows.pop(count), strict=True)
        first.rows[-1] = ["\n".join(each).strip() for each in halves]
    if not second.caption or _CONTINUED.search(second.caption):
        second.caption = first.caption or second.caption


def _is_rest_of_row(table: Table, row: list[str]) -> bool:
    """Whether a row holds only the end of a long cell in a table's last row."""
    at, *others = [at for at, text in enumerate(row) if text] or [0]
    if others or not at or len(row) < 3 or is_figure(row[at]):
        return False
    widest = max(len(line) for each in table.rows[-30:] for line in each[at].split("\n"))
    return len(table.rows[-1][at]) > 0.6 * widest


def _matching_column(column: Extent, columns: list[Extent]) -> int | None:
    shared = [min(column[1], right) - max(column[0], left) for left, right in columns]
    return shared.index(max(shared)) if max(shared) > 0 else None
