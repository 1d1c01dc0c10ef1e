"""Joins the lines of cells that wrap, so that each record of a table is one row."""

import math
import re
from collections.abc import Iterator
from itertools import accumulate, pairwise
from statistics import median

from doggedly.readers.pdf_layout.drawings import Rule, between
from doggedly.readers.pdf_layout.lines import Extent, Line
from doggedly.readers.pdf_layout.tables.cells import (
    LOOSEST,
    STAGGERED,
    Row,
    figures_in,
    is_figure,
    step,
)
from doggedly.readers.pdf_layout.tables.columns import column_of, cut_at_gutters

Record = dict[int, list[Line]]
"""The lines of each cell that is filled, by column."""

_BY_A_SIGN = re.compile(r"(?<=[$€£¥(]) | (?=[)%])")
_OPEN_END = re.compile(r"(?:[-,–—&/]| (?:and|or|of|to|in|for|the|by))$")


def records_of(rows: list[Row], columns: list[Extent], across: list[Rule]) -> list[Record]:
    rows = _with_shared_labels(rows, columns)
    placed = [_placed(row, columns) for row in rows]
    steps = [math.inf, *(step(*pair) for pair in pairwise(rows))]
    starts = [
        distance
        for distance, cells in zip(steps[1:], placed[1:], strict=True)
        if 0 in cells and not cells[0][0].text[0].islower() and distance >= STAGGERED
    ]
    pitch = median(starts or [0])  # the usual distance from one record to the next
    together = {at for group in drawn_together(rows) for at in group[1:]}
    parts: list[tuple[float, Record]] = []
    for at, cells in enumerate(placed):
        if at in together:
            _extend(parts[-1][1], cells)
        else:
            parts.append((steps[at], cells))
    records: list[Record] = []
    for distance, cells in parts:
        # Where cells are drawn whole, one after another, only a new record goes back to the left.
        is_new = not records or (together and min(cells) < max(records[-1]))
        goes_on = not is_new and _goes_on(records[-1], cells, distance, pitch, columns)
        if goes_on and not _is_ruled_off(records[-1], cells, across):
            _extend(records[-1], cells)
        else:
            records.append(cells)
    return records


def drawn_together(rows: list[Row]) -> Iterator[range]:
    """Finds the rows that the order of drawing shows to be one record, whatever their alignment.

    Most programs draw all the lines of a cell before the next cell, and so go back up the page.
    """
    latest = list(accumulate((max(map(_order, row)) for row in rows), max))
    earliest = list(accumulate((min(map(_order, row)) for row in rows[::-1]), min))[::-1]
    cuts = [at for at in range(1, len(rows)) if latest[at - 1] < earliest[at]]
    for start, stop in pairwise([0, *cuts, len(rows)]):
        if stop - start > 1 and _is_one_record(rows[start:stop]):
            yield range(start, stop)


def _is_one_record(rows: list[Row]) -> bool:
    """Whether they hold whole cells from left to right, and not whole columns of a table."""
    cells: list[list[Line]] = []
    for line in sorted((line for row in rows for line in row), key=_order):
        if not cells or line.left >= cells[-1][-1].right:
            cells.append([line])
        elif line.y > cells[-1][-1].y and line.right > cells[-1][-1].left:
            cells[-1].append(line)
        else:
            return False
    is_close = all(step(*pair) < LOOSEST for pair in pairwise(rows))
    are_figures = any(sum(is_figure(line.text) for line in cell) > 1 for cell in cells)
    wraps = any(line.text[0].islower() for cell in cells for line in cell[1:])
    return is_close and not are_figures and (wraps or min(map(len, cells)) == 1)


def _order(cell: Line) -> int:
    return cell.words[0].order


def _extend(record: Record, cells: Record) -> None:
    for at, lines in cells.items():
        record.setdefault(at, []).extend(lines)


def _with_shared_labels(rows: list[Row], columns: list[Extent]) -> list[Row]:
    """Gives a label that stands midway between two rows of figures to both of them."""
    rows = list(rows)
    for at, (above, label, below) in enumerate(zip(rows, rows[1:], rows[2:], strict=False), 1):
        if not label or column_of(label[0], columns) or not above:
            continue
        is_beside = all(figures_in(row) and label[-1].right < row[0].left for row in (above, below))
        up, down = step(above, label), step(label, below)
        if is_beside and abs(up - down) < 0.25 and up + down < 2.6:
            for side, row in ((-1, above), (1, below)):
                rows[at + side] = [*(cell._replace(y=row[0].y) for cell in label), *row]
            rows[at] = []
    return [row for row in rows if row]


def text_of(lines: list[Line]) -> str:
    """Writes a cell line by line. The signs of a figure, often set apart, close up to it."""
    texts = (line.text for line in lines if line.text)
    return "\n".join(_BY_A_SIGN.sub("", text) if is_figure(text) else text for text in texts)


def _placed(row: Row, columns: list[Extent]) -> Record:
    record: Record = {}
    for cell in cut_at_gutters(row, columns, is_full=True):
        record.setdefault(column_of(cell, columns), []).append(cell)
    return record


def _is_ruled_off(record: Record, cells: Record, across: list[Rule]) -> bool:
    at = min(record.keys() & cells.keys(), default=None)
    if at is None:
        return False
    above, below = record[at][-1], cells[at][0]
    rules = between(across, above.y, below.y - below.size / 2)
    return any(
        rule.start < below.left + 2 and above.right + above.size < rule.end for rule in rules
    )


def _goes_on(
    record: Record, cells: Record, distance: float, pitch: float, columns: list[Extent]
) -> bool:
    """Whether a line belongs to the record above it."""
    shared = record.keys() & cells.keys()
    if any(is_figure(record[at][-1].text) and is_figure(cells[at][0].text) for at in shared):
        return False
    if distance < STAGGERED:
        return 0 not in shared or not record[0][-1].text.endswith(":")
    if distance > LOOSEST:
        return False
    has_figures = any(is_figure(lines[0].text) for lines in cells.values())
    if 0 not in cells:
        if has_figures:  # they may stand a line below their label
            at = max(record)
            is_label = at == 0 or (at == min(cells) and _wraps(record[at][-1], columns[at]))
            return len(record) == 1 and is_label and not record[at][-1].text.endswith(":")
        return len(cells) == 1 or all(_wraps(record[at][-1], columns[at]) for at in shared)
    if 0 not in record:
        # The other cells are centred beside one of several lines.
        return bool(shared) and all(
            _wraps(record[at][-1], columns[at]) and not is_figure(cells[at][0].text)
            for at in shared
        )
    above, below = record[0][-1], cells[0][0]
    if above.text.endswith(":") or above.bold != below.bold or is_figure(below.text):
        return False
    end = columns[1][0] if len(record) > 1 or len(cells) > 1 else columns[0][1]
    room = (end - above.right - (below.words[0].right - below.words[0].left)) / above.size
    is_tight = distance < pitch - 0.12
    is_open = below.text[0].islower() and not above.text[0].islower()
    if len(shared) > 1:
        return room < 2 and (is_tight or (is_open and len(cells) <= len(record)))
    if is_open or _OPEN_END.search(above.text) or above.text.count("(") > above.text.count(")"):
        return True
    if len(record) > 1:
        return room < 3 and (is_tight or below.text[0].islower()) and not below.text.endswith(":")
    return room < 2 or (is_tight and above.right > (columns[0][0] + columns[0][1]) / 2)


def _wraps(line: Line, column: Extent) -> bool:
    return line.right - line.left > (column[1] - column[0]) / 2
