"""Finds the tables, titles and notes on a sheet, which only blank rows and columns set apart."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise, takewhile
from typing import NamedTuple

from doggedly.readers.blocks import paragraph
from doggedly.readers.tables import table_text
from doggedly.readers.tables.cells import Row, has_value, is_amount, is_figure, is_year, only_text
from doggedly.readers.tables.headers import header_score

_SAMPLE_ROWS, _NEAREST_ROWS = 30, 6
_MOST_TITLES, _LONGEST_TITLE = 4, 200
_LONGEST_ITEM = 60


class Line(NamedTuple):
    number: int
    cells: Row
    is_bold: bool = False


@dataclass
class _Region:
    """A table, and the runs of lines above it that each hold one text."""

    above: list[list[Line]]
    lines: list[Line]
    columns: set[int] = field(default_factory=set)


def sheet_blocks(lines: list[Line], *, expects_header: bool = False) -> Iterator[str]:
    for region in _regions(lines):
        parts = _side_by_side(region)
        for each in [region] if len(parts) < 2 else (r for part in parts for r in _regions(part)):
            yield from _written(each, expects_header)


def _regions(lines: list[Line]) -> list[_Region]:
    """Parts tables that lie one below another. A blank row alone does not end a table."""
    regions: list[_Region] = []
    above: list[list[Line]] = []
    for run in _runs(lines):
        count = _titles_in(run)
        titles, rows = run[:count], run[count:]
        above += [titles] if titles else []
        if not rows:
            continue
        if regions and _continues(regions[-1], rows):
            regions[-1].lines += [line for each in [*above, rows] for line in each]
        else:
            regions.append(_Region(above, rows))
        regions[-1].columns.update(at for line in rows for at in line.cells)
        above = []
    return [*regions, _Region(above, [])] if above else regions


def _runs(lines: list[Line]) -> Iterator[list[Line]]:
    starts = [at for at in range(1, len(lines)) if lines[at].number > lines[at - 1].number + 1]
    return (lines[start:end] for start, end in pairwise([0, *starts, len(lines)]) if lines)


def _titles_in(run: list[Line]) -> int:
    """Counts the leading lines that are titles or notes, which fill few of the columns."""
    widths = sorted(len(line.cells) for line in run[:200])
    usual = widths[-2 if len(widths) > 2 else -1]  # among many rows, one wide one may be a stray
    first = min(min(line.cells) for line in run)

    def is_title(line: Line) -> bool:
        cells = line.cells
        if len(cells) == 1:
            return True
        is_across = bool(only_text(cells)) and not is_figure(only_text(cells))
        return first in cells and (is_across or len(cells) == 2 < usual - 1)

    return len(list(takewhile(is_title, run)))


def _continues(table: _Region, rows: list[Line]) -> bool:
    """Whether rows belong to the table above: they have no header, and they fit its columns."""
    first = _sample(rows)
    has_figures = any(is_amount(text) for text in first[0].values())
    if len(table.lines) <= 2 and not _figure_columns(_sample(table.lines), years=False):
        # So far it is only a header, which may have left its corner blank.
        is_as_wide = abs(max(table.columns) - max(map(max, first))) <= 1
        if is_as_wide and (len(table.lines) == 1 or has_figures):
            return True
    if len(rows) > 1 and not has_figures and (rows[0].is_bold or header_score(first) > 0):
        return False
    if not all(row.keys() <= table.columns for row in first):
        return False
    last = [line.cells for line in table.lines[-_NEAREST_ROWS:]]
    figures = _figure_columns(last)
    if figures:
        own = _figure_columns(first)
        is_wordy = any(has_value(row.get(at, "")) for row in first for at in figures - own)
        return own <= figures and not (is_wordy and not own)
    return max(map(len, first)) == len(table.columns) and not _figure_columns(first)


def _sample(lines: list[Line]) -> list[Row]:
    return [line.cells for line in lines[:_SAMPLE_ROWS]]


def _figure_columns(rows: list[Row], *, years: bool = True) -> set[int]:
    balance: Counter[int] = Counter()
    for row in rows:
        for at, text in row.items():
            if has_value(text):
                balance[at] += 2 if is_figure(text) and (years or not is_year(text)) else -1
    return {at for at, count in balance.items() if count > 0}


def _side_by_side(region: _Region) -> list[list[Line]]:
    """Parts tables that lie beside each other. A blank column alone does not end a table."""
    starts = [at for at in sorted(region.columns) if at - 1 not in region.columns]
    if len(starts) < 2:
        return []
    groups = _cut(region.lines, starts[1:])
    cuts, left = [], groups[0]
    for start, right in zip(starts[1:], groups[1:], strict=True):
        if _are_apart(left[:_SAMPLE_ROWS], right[:_SAMPLE_ROWS]):
            cuts.append(start)
            left = right
        elif not _figure_columns(_sample(left)):
            left = _beside(left[:_SAMPLE_ROWS], right[:_SAMPLE_ROWS])
    return _cut([*(line for run in region.above for line in run), *region.lines], cuts)


def _cut(lines: list[Line], columns: list[int]) -> list[list[Line]]:
    parts: list[list[Line]] = [[] for _ in range(len(columns) + 1)]
    for line in lines:
        cut: dict[int, Row] = {}
        for at, text in line.cells.items():
            cut.setdefault(bisect_right(columns, at), {})[at] = text
        for number, cells in cut.items():
            parts[number].append(line._replace(cells=cells))
    return parts


def _beside(left: list[Line], right: list[Line]) -> list[Line]:
    others = {line.number: line.cells for line in right}
    return [line._replace(cells=line.cells | others.get(line.number, {})) for line in left]


def _are_apart(left: list[Line], right: list[Line]) -> bool:
    """Whether columns are a table of their own: with labels, or with a header beside data."""
    left, right = ([line for line in side if len(line.cells) > 1] for side in (left, right))
    if len(left) < 2 or len(right) < 2:
        return False
    for upper, lower in ((left, right), (right, left)):
        beside = [line.cells for line in upper[1:] if line.number <= lower[0].number]
        if _figure_columns(beside, years=False) and header_score(_sample(lower)) > 0:
            return True
    first = min(min(line.cells) for line in right)
    labels = [line.cells.get(first, "") for line in right]
    if labels[0] == next(iter(left[0].cells.values())) and not is_figure(labels[0]):
        return True
    if sum(has_value(text) and not is_figure(text) for text in labels) < 0.8 * len(labels):
        return False
    have_figures = all(_figure_columns(_sample(side), years=False) for side in (left, right))
    return have_figures or abs(len(left) - len(right)) > 1


def _written(region: _Region, expects_header: bool) -> Iterator[str]:
    above = list(region.above)
    titles: list[str] = []
    while region.lines and above and _are_titles(above[-1], len(titles)):
        titles[:0] = map(_text, above.pop())
        if above and above[-1][0].number > _MOST_TITLES:  # it may be a note on an earlier table
            break
    for run in above:
        yield from _notes(run, expects_header)
    if not region.lines:
        return
    first = min(region.columns)
    rows = [_aligned(line.cells, first) for line in region.lines]
    marked = _bold_header(region.lines[:_SAMPLE_ROWS])
    # The last title may turn out to be the first of several sub-headings.
    nearest = [{first: title} for title in titles[-1:]]
    yield table_text(
        nearest + rows,
        header_rows=len(nearest) + marked if marked else None,
        caption="; ".join(titles[:-1]),
        # A sheet's lists nearly always have a header, unlike its pairs of a name and a value.
        expects_header=expects_header or len(rows[0]) > 2,
    )


def _bold_header(lines: list[Line]) -> int:
    """Counts the rows of a header that is set in bold. The labels of a form are no header."""
    bold = list(takewhile(lambda line: line.is_bold, lines))
    if len(bold) in (0, len(lines)) or any(text.endswith(":") for text in bold[0].cells.values()):
        return 0

    def names_columns(line: Line) -> bool:
        return len(line.cells) > 1 and not any(map(is_amount, line.cells.values()))

    return 1 + len(list(takewhile(names_columns, bold[1:])))


def _are_titles(run: list[Line], found: int) -> bool:
    texts = [_text(line) for line in run]
    is_short = found + len(run) <= _MOST_TITLES and max(map(len, texts)) <= _LONGEST_TITLE
    return is_short and not any(is_amount(text) for text in texts)


def _notes(run: list[Line], expects_header: bool) -> Iterator[str]:
    """Writes lines of one text each: as paragraphs, or as a table of one column if they are one."""
    texts = [_text(line) for line in run]
    is_column = len(run) > 1 and len({min(line.cells) for line in run}) == 1
    is_named = len(texts[0]) <= _LONGEST_ITEM and not texts[0].endswith(".")
    has_figures = sum(map(is_figure, texts)) >= len(texts) / 2
    is_marked = run[0].is_bold and not run[-1].is_bold
    is_list = len(run) > _MOST_TITLES and (is_marked or expects_header)
    if is_column and is_named and (has_figures or is_list):
        yield table_text([[text] for text in texts], expects_header=True)
    else:
        yield from map(paragraph, texts)


def _text(line: Line) -> str:
    return " ".join(dict.fromkeys(line.cells.values()))


def _aligned(row: Row, first: int) -> Row:
    """Moves a label that starts left of its table into the table's first column."""
    return {first: only_text(row)} if min(row) < first else row
