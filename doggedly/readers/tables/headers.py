"""Finds a table's header, and the titles and units around it."""

import re
from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple

from doggedly.readers.tables.cells import (
    CURRENCY,
    Row,
    has_value,
    is_amount,
    is_figure,
    is_subheading,
    is_units,
    is_year,
    only_text,
)

_MOST_TITLES, _MOST_LEVELS, _SAMPLE_ROWS = 8, 6, 30
_LONGEST_LABEL = 60
_LONGEST_NAME = 300
_WIDEST_GROUP = 12
_OF_PERIODS = re.compile(r"(?i)\d,$|\b(?:end(?:ed|ing)?|fiscal|as (?:of|at)|thousands|millions)\b")


class Table(NamedTuple):
    titles: list[str]
    header: list[Row]
    body: list[Row]


def split_header(rows: list[Row], marked: int | None, *, is_expected: bool = False) -> Table:
    """Parts the rows. `is_expected` settles the doubt when a first row looks like the others."""
    if marked == 0:
        return Table([], [], rows)
    if all(map(is_subheading, rows)):  # one column
        depth = int(bool(marked) or (is_expected and not is_figure(rows[0][0])))
        return Table([], rows[:depth], rows[depth:])
    start = 0
    while start < min(len(rows) - 1, _MOST_TITLES) and _is_title(rows[start], rows[start + 1]):
        start += 1
    rest = rows[start:]
    if marked and marked > start:
        depth = marked - start if marked - start <= 2 * _MOST_LEVELS else 1
    else:
        depth = int(_is_header(rest, is_expected))
    while 0 < depth < _MOST_LEVELS and _continues_header(rest, depth):
        depth += 1
    header, body = rest[:depth], rest[depth:]
    header[1:] = filter(None, ({at: s for at, s in row.items() if s != "-"} for row in header[1:]))
    if not header or any(len(name) > _LONGEST_NAME for row in header for name in row.values()):
        return Table([], [], rows)
    return Table([only_text(row) for row in rows[:start]], header, body)


def with_units_in_titles(table: Table) -> Table:
    """Moves a row that gives the units of all columns from the header to the titles."""
    titles, header, body = table
    if header and len(body) > 1 and is_subheading(body[0]) and is_units(body[0][0]):
        header, body = [*header, body[0]], body[1:]
    columns = {column for row in header for column in row} - {0}
    header = [_over_all_periods(row, header, columns) for row in header]
    notes = [row for row in header[1:] if _is_note(row, columns)]
    levels = [row for row in header if row not in notes]
    spread = [_over_its_group(upper, lower) for upper, lower in pairwise(levels)]
    return Table(titles + [only_text(row) for row in notes], spread + levels[-1:], body)


def header_score(rows: list[Row]) -> int:
    """Is above 0 if the first row is of another kind than the rest, and below 0 if of the same."""
    return sum(_votes(rows[0], _sample(rows, 1), share=0.75))


def column_name(levels: Iterable[str]) -> str:
    return " ".join(dict.fromkeys(levels))


def _is_title(row: Row, following: Row) -> bool:
    text = only_text(row)
    if is_subheading(row):
        return bool(following.keys() - {0}) or not is_figure(text)
    return is_units(text) and row.keys() >= following.keys() - {0}


def _is_note(row: Row, columns: set[int]) -> bool:
    """Whether a row of the header gives the units of all columns."""
    return is_units(only_text(row)) and (is_subheading(row) or row.keys() >= columns)


def _over_all_periods(row: Row, header: list[Row], columns: set[int]) -> Row:
    """Repeats a lone "Year ended May 31," or "(in millions)" that was not merged over the years."""
    names = [name for at, name in row.items() if at]
    if len(header) < 2 or len(names) != 1 or not _OF_PERIODS.search(names[0]):
        return row
    for level in header:
        years = [at for at, name in level.items() if at and is_year(name)]
        if len(years) > 1 and row.keys() & years:
            return row | dict.fromkeys(columns if is_units(names[0]) else years, names[0])
    return row


def _over_its_group(upper: Row, lower: Row) -> Row:
    """Repeats names that were not merged, if each stands over one run of the same columns."""
    names = [(at, name) for at, name in upper.items() if at and name != lower.get(at)]
    below = [(at, name) for at, name in lower.items() if at]
    if len(names) < 2:
        return upper
    for size in range(2, min(len(below) // len(names), _WIDEST_GROUP) + 1):
        grouped = below[len(below) - size * len(names) :]
        groups = [dict(grouped[start : start + size]) for start in range(0, len(grouped), size)]
        if len({tuple(group.values()) for group in groups}) > 1:
            continue
        if all(min(each) <= at <= max(each) for (at, _), each in zip(names, groups, strict=True)):
            pairs = zip(names, groups, strict=True)
            return upper | {at: name for (_, name), group in pairs for at in group}
    return upper


def _is_header(rows: list[Row], is_expected: bool) -> bool:
    """Whether the first row names the columns. In doubt it does not: it is then still quoted."""
    first, below = rows[0], _sample(rows, 1)
    if not below or is_subheading(first):
        return False
    data = [row for row in below if any(map(is_amount, row.values()))] or below
    if 0 not in first and sum(0 in row for row in data) >= len(data) / 2:
        return True
    if first.get(0, "").endswith((":", "：")) and below[0].get(0, "").endswith((":", "：")):
        return False
    is_pairs = all(len(row) <= 2 for row in (first, *below)) and not is_expected
    votes = _votes(first, below, share=0.9 if is_pairs else 0.5)
    if any(votes):
        return sum(votes) > 0
    if is_pairs:  # a key and its value, unless a word or two stand over longer texts
        last = max(first)
        words = len(first[last].split())
        is_name = words <= 2 and not re.search(r"\d", first[last])
        return is_name and all(len(row.get(last, "").split()) > words + 1 for row in below)
    return is_expected


def _continues_header(rows: list[Row], depth: int) -> bool:
    """Whether the row after `depth` rows of header is another level of it."""
    below = _sample(rows, depth + 1)
    if not below or is_subheading(rows[depth]):
        return False
    above, row = rows[depth - 1], rows[depth]
    has_own_label = 0 in row and row[0] != above.get(0) and not is_units(row[0])
    is_grouping = any(above.get(at + 1) == name for at, name in above.items())
    adds_columns = any(at and all(at not in level for level in rows[:depth]) for at in row)
    if has_own_label and not is_grouping and not adds_columns:
        return False
    votes = _votes({at: text for at, text in row.items() if at}, below, share=0.5)
    if any(votes):
        return min(votes) >= 0 and (not has_own_label or sum(votes) >= len(votes) / 2)
    if has_own_label or any(map(is_figure, row.values())):
        return False
    signs = (at for at, text in row.items() if re.fullmatch(f"{CURRENCY}|%", text))
    return is_grouping or any(is_figure(below[0].get(at, "")) for at in signs)


def _sample(rows: list[Row], start: int) -> list[Row]:
    below = rows[start : start + _SAMPLE_ROWS]
    return [row for row in below if not is_subheading(row) and row not in rows[:start]]


def _votes(row: Row, below: list[Row], share: float) -> list[int]:
    """Gives 1 for each cell that is of another kind than its column, and -1 for one of the same."""
    votes = []
    for column, text in row.items():
        values = [each[column] for each in below if has_value(each.get(column, ""))]
        if values and has_value(text):
            # In a short list of pairs a year is rather a value, as after "Founded".
            is_pair = row.keys() == {0, 1} and len(values) <= 2
            names_period = is_year(text) and column > 0 and not is_pair
            votes.append(_vote(text, values, share, names_period))
    return votes


def _vote(text: str, values: list[str], share: float, names_period: bool) -> int:
    enough = share * len(values)
    if names_period and sum(is_amount(each) for each in values) >= enough:
        return 1
    if is_figure(text):
        return -1
    shape = _shape(text)
    is_coded = bool(re.search(r"\d|@|://", text))
    if is_coded and sum(_shape(each) == shape for each in values) >= len(values) / 2:
        return -1
    if sum(map(is_figure, values)) >= enough:
        return 1
    if not is_coded and sum(bool(re.search(r"\d|@|://", each)) for each in values) >= enough:
        return 1
    return -1 if text in values[1:] else 0


def _shape(text: str) -> str:
    return re.sub(r"\d+(?:[.,]\d+)*", "9", re.sub(r"[^\W\d]+", "a", text[:_LONGEST_LABEL]))
