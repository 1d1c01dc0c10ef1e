"""Joins columns that a reader sees as one, such as "$", a figure and ")" in accounts."""

import re
from collections import defaultdict
from dataclasses import dataclass, field

from doggedly.readers.tables.cells import CURRENCY, Row, is_subheading
from doggedly.readers.tables.headers import column_name

_OPENING = re.compile(rf"{CURRENCY} ?\(?|\(")
_CLOSING = re.compile(r"[)%] ?[)%]?(?: ?\(\w\))?|\)? ?(?:pts?\.?|bps?)")


@dataclass
class _Column:
    """The levels of a column's name and its cells, both by their row."""

    levels: dict[int, str] = field(default_factory=dict)
    cells: dict[int, str] = field(default_factory=dict)


def join_columns(header: list[Row], body: list[Row]) -> tuple[list[str], list[Row]]:
    """Gives a name for each column that is left, and the rows. Spacer columns go."""
    columns: dict[int, _Column] = defaultdict(_Column)
    for number, row in enumerate(header):
        for at, text in row.items():
            columns[at].levels[number] = text
    rows: list[Row] = [dict(row) if is_subheading(row) else {} for row in body]
    for number, row in enumerate(body):
        for at, text in row.items():
            column = columns[at]
            if not rows[number]:
                column.cells[number] = text
    joined: list[_Column] = []
    for _, column in sorted(columns.items()):
        if not joined or not _absorb(joined[-1], column):
            joined.append(column)
    for at, column in enumerate(joined):
        for number, text in column.cells.items():
            rows[number][at] = text
    return [column_name(text for _, text in sorted(each.levels.items())) for each in joined], rows


def _absorb(left: _Column, right: _Column) -> bool:
    """Moves a column into the one before it, if they are one. Says whether it did."""
    if any(left.levels.get(level, name) != name for level, name in right.levels.items()):
        return False
    shared = {}
    for number, text in right.cells.items():
        if number in left.cells:
            shared[number] = _joined(left.cells[number], text)
            if not shared[number]:
                return False
    if not _are_one(left, right, shared):
        return False
    left.levels |= right.levels
    left.cells |= right.cells | shared
    return True


def _are_one(left: _Column, right: _Column, shared: dict[int, str]) -> bool:
    """Whether two columns that do not clash are one, and not a debit beside a credit."""
    if not right.cells:
        return right.levels.items() <= left.levels.items()
    if not left.cells:
        return bool(left.levels)
    return bool(shared) or (bool(left.levels) and left.levels == right.levels)


def _joined(left: str, right: str) -> str:
    """Writes two cells as one, or gives "" if each is a value of its own."""
    if left == right:
        return left
    if _OPENING.fullmatch(left):
        return f"{left} {right}" if left.isalpha() else left + right
    if _CLOSING.fullmatch(right) and not left[-1].isalpha():
        return f"{left} {right}" if right[0].isalpha() else left + right.replace(" ", "")
    return ""
