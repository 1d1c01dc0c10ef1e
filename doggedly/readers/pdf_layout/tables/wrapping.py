"""Joins the lines of cells that wrap, so that each record of a table is one row."""

from itertools import pairwise
from statistics import median

from doggedly.readers.pdf_layout.drawings import Rule, between
from doggedly.readers.pdf_layout.lines import Extent, Line
from doggedly.readers.pdf_layout.tables.cells import LOOSEST, STAGGERED, Row, is_figure, step
from doggedly.readers.pdf_layout.tables.columns import column_of, cut_at_gutters

Record = dict[int, list[Line]]
"""The lines of each cell that is filled, by column."""

_OPEN_ENDS = (
    ",",
    "-",
    "–",
    "—",
    "&",
    "/",
    " and",
    " or",
    " of",
    " to",
    " in",
    " for",
    " the",
    " by",
)


def records_of(rows: list[Row], columns: list[Extent], across: list[Rule]) -> list[Record]:
    placed = [_placed(row, columns) for row in rows]
    starts = [
        step(*pair)
        for pair, cells in zip(pairwise(rows), placed[1:], strict=True)
        if 0 in cells and not cells[0][0].text[0].islower() and step(*pair) >= STAGGERED
    ]
    pitch = _pitch(starts)
    records: list[Record] = []
    for above, row, cells in zip([[], *rows], rows, placed, strict=False):
        goes_on = above and _goes_on(records[-1], cells, step(above, row), pitch, columns)
        if goes_on and not _is_ruled_off(records[-1], cells, across):
            for at, lines in cells.items():
                records[-1].setdefault(at, []).extend(lines)
        else:
            records.append(cells)
    return records


def text_of(lines: list[Line]) -> str:
    return "\n".join(line.text for line in lines if line.text)


def _pitch(steps: list[float]) -> float:
    """The usual distance from one record to the next."""
    return median(steps) if steps else 0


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
        return True
    if distance > LOOSEST:
        return False
    has_figures = any(is_figure(lines[0].text) for lines in cells.values())
    if 0 not in cells:
        # Figures may stand a line below their label.
        return not has_figures or (record.keys() == {0} and not record[0][-1].text.endswith(":"))
    if 0 not in record:
        return not shared and not has_figures and cells[0][0].text[0].islower()
    above, below = record[0][-1], cells[0][0]
    if above.text.endswith(":") or above.bold != below.bold or is_figure(below.text):
        return False
    end = columns[1][0] if len(record) > 1 or len(cells) > 1 else columns[0][1]
    room = (end - above.right - (below.words[0].right - below.words[0].left)) / above.size
    is_tight = distance < pitch - 0.12
    is_open = below.text[0].islower() and not above.text[0].islower()
    if len(shared) > 1:
        return room < 2 and (is_tight or (is_open and len(cells) <= len(record)))
    if is_open or above.text.endswith(_OPEN_ENDS) or above.text.count("(") > above.text.count(")"):
        return True
    if len(record) > 1:
        return room < 3 and (is_tight or below.text[0].islower()) and not below.text.endswith(":")
    return room < 2 or (is_tight and above.right > (columns[0][0] + columns[0][1]) / 2)
