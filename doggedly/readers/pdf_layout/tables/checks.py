"""Tells a table from what else lines up: lists, formulas, the labels of charts, loose prose."""

import re
from itertools import pairwise
from statistics import median

from doggedly.readers.pdf_layout.lines import Extent, Line
from doggedly.readers.pdf_layout.tables.cells import figures_in
from doggedly.readers.pdf_layout.tables.columns import covered
from doggedly.readers.pdf_layout.tables.wrapping import Record

_MATHEMATICS = re.compile("^=|=$|\ufffd")
_MOST_LINES = 15


def is_table(records: list[Record], columns: list[Extent], has_header: bool) -> bool:
    full = [record for record in records if len(record) > 1]
    cells = [lines for record in full for lines in record.values()]
    if len(full) < (1 if has_header else 2) or len(cells) < 0.3 * len(full) * len(columns):
        return False
    crowded = sum(any(abs(a.y - b.y) < 1 for a, b in pairwise(lines)) for lines in cells)
    crossing = sum(len(covered(lines[0], columns)) > 1 for lines in cells)
    formulas = sum(any(_MATHEMATICS.search(line.text) for line in lines) for lines in cells)
    if crowded + crossing + 2 * formulas > 0.25 * len(cells):
        return False
    with_figures = [each for each in records if figures_in([each[at][0] for at in sorted(each)])]
    if sum(len(record) > 1 for record in with_figures) > len(full) / 2:
        # A chart's scale is a column of figures with nothing beside them.
        is_scale = sum(record.keys() == {0} for record in with_figures) > len(full) / 2
        return not is_scale and _lined_up(full, 2) > 0.7
    return _is_table_of_words(full, len(columns), has_header) and len(full) >= len(records) / 2


def _is_table_of_words(full: list[Record], width: int, has_header: bool) -> bool:
    lines = [line for record in full for cell in record.values() for line in cell]
    firsts = [record[0][0] for record in full if 0 in record]
    # Code lines up too, but its parts do not start with capitals as a typed table's cells do.
    is_code = sum(line.monospaced and not line.text[0].isupper() for line in lines) > len(lines) / 3
    if not firsts or _lined_up(full, 0.6) < 0.8 or is_code:
        return False
    if has_header or (len(firsts) > 1 and all(line.text.endswith(":") for line in firsts)):
        return True
    are_symbols = sum(len(line.text) < 3 for line in lines) > 0.6 * len(lines)
    flows = sum(line.is_prose and line.text[0].islower() for line in firsts) > len(firsts) / 4
    is_long_enough = len(firsts) > 2 or (len(firsts) == 2 and width > 2 and len(lines) < 6 * width)
    flows |= any(len(cell) > _MOST_LINES for record in full for cell in record.values())
    return is_long_enough and not (are_symbols or flows)


def _lined_up(records: list[Record], slack: float) -> float:
    """The share of cells that are flush left, flush right or centred with their column."""
    columns: dict[int, list[Line]] = {}
    for record in records:
        for at in record.keys() - {0}:
            columns.setdefault(at, []).append(record[at][0])
    count = 0
    for lines in columns.values():
        edges = [(line.left, line.middle, line.right) for line in lines]
        usual = [median(each) for each in zip(*edges, strict=True)]
        for line, own in zip(lines, edges, strict=True):
            off = min(abs(a - b) for a, b in zip(own, usual, strict=True))
            count += off < slack * line.size / (1 if len(lines) > 2 else 2)
    return count / sum(map(len, columns.values()))
