"""Tells which columns each cell of a header stands over."""

import re
from itertools import groupby, pairwise

from doggedly.readers.pdf_layout.drawings import Rule, between
from doggedly.readers.pdf_layout.lines import Extent, Line
from doggedly.readers.pdf_layout.tables.cells import UNITS, Row, is_year, overlap, step
from doggedly.readers.pdf_layout.tables.columns import covered, cut_at_gutters, nearest_column

_Span = list[int]


def header_of(
    header: list[Row], columns: list[Extent], across: list[Rule]
) -> tuple[list[str], str]:
    """Names each column by all that stands over it, line by line, and gives the units apart."""
    names, units = [""] * len(columns), ""
    below: list[_Span] = []
    for row, lower in reversed(list(pairwise([*header, []]))):
        is_tight = bool(lower) and step(row, lower) < 1.3
        cells = cut_at_gutters(row, columns, is_full=not any(names))
        over = [cell for cell in cells if not _is_stub(cell, columns)]
        if len(over) == 1 and len(header) > 1 and UNITS.fullmatch(over[0].text):
            units = f"{over[0].text} {units}".strip()
            cells.remove(over.pop())
        tiled = _by_repeats(over, columns, names) or _by_centres(over, columns, names, is_tight)
        spans = {}
        for cell in over:
            ruled = _underlined(cell, cells, columns, across)
            # A rule under one column may be a piece of a longer one.
            if len(ruled) > 1 or (ruled and not names[ruled[0]]):
                spans[cell] = ruled
            elif cell in tiled:
                spans[cell] = tiled[cell]
            else:
                spans[cell] = _spanned(cell, over, columns, names, below, is_ruled=bool(ruled))
        for cell in reversed(cells):
            for at in spans.get(cell, [0]):
                names[at] = f"{cell.text}\n{names[at]}".strip()
        below = [span for span in spans.values() if len(span) > 1] or below
    return names, units


def _is_stub(cell: Line, columns: list[Extent]) -> bool:
    """Whether it heads the column of labels."""
    return nearest_column(cell, columns) == 0 or cell.left <= columns[0][0] + cell.size


def _underlined(cell: Line, row: Row, columns: list[Extent], across: list[Rule]) -> _Span:
    """The columns over which the cell's own rule runs."""
    for _, start, end in between(across, cell.y, cell.y + 1.1 * cell.size):
        above = [each for each in row if start < each.middle < end]
        under = [at for at, (left, right) in enumerate(columns) if start < (left + right) / 2 < end]
        off = min(abs(cell.middle - (start + end) / 2), cell.left - start, end - cell.right)
        is_its_own = off < cell.size + 0.08 * (end - start) or is_year(cell.text[-4:])
        if above == [cell] and under and under[0] > 0 and is_its_own:
            return under
    return []


def _off_centre(cell: Line, span: _Span, columns: list[Extent]) -> float:
    """How far a cell is from the middle of some columns. Up to 1 counts as centred."""
    pitch = min(b[1] - a[1] for a, b in pairwise(columns))
    middle = (columns[span[0]][0] + columns[span[-1]][1]) / 2
    return abs(middle - cell.middle) / max(0.35 * pitch, cell.size)


def _by_repeats(cells: Row, columns: list[Extent], names: list[str]) -> dict[Line, _Span]:
    """Gives each cell an equal group of columns, if the cells are years or the groups are alike."""
    if len({cell.text for cell in cells}) < max(len(cells), 2):
        return {}
    plain = [re.sub(r"\[.*?\]|\s", "", name) for name in names]
    places = [nearest_column(cell, columns) for cell in cells]
    for length in range((len(columns) - 1) // len(cells), 1, -1):
        for first in range(1, len(columns) - length * len(cells) + 1):
            starts = range(first, first + length * len(cells), length)
            offsets = {place - start for place, start in zip(places, starts, strict=True)}
            kinds = {tuple(plain[start : start + length]) for start in starts}
            is_dated = all(is_year(cell.text) for cell in cells) and len(offsets) == 1
            is_whole = first == 1 and starts.stop == len(columns)
            are_alike = len(kinds) == 1 and all(plain[first : first + length])
            if offsets <= set(range(length)) and (are_alike or (is_dated and is_whole)):
                spans = (list(range(start, start + length)) for start in starts)
                return dict(zip(cells, spans, strict=True))
    return {}


def _by_centres(
    cells: Row, columns: list[Extent], names: list[str], is_tight: bool
) -> dict[Line, _Span]:
    """Shares the columns out among cells that are centred over groups which adjoin."""
    named = [at for at in range(1, len(columns)) if names[at]]
    is_period = len(cells) == 1 and is_year(cells[0].text[-4:]) and not is_tight
    if is_period and named and not re.search(r"\d{4}", "".join(names)):
        return {cells[0]: named}
    if not 1 < len(cells) < len(named):
        return {}
    # Cells that each fit one column may be the first lines of those columns' names.
    are_narrow = all(len(covered(cell, columns)) == 1 for cell in cells)
    if are_narrow and (is_tight or len({cell.text for cell in cells}) < len(cells)):
        return {}
    for first in range(1, min(4, len(columns))):
        spans: dict[Line, _Span] = {}
        start = first
        for cell in cells:
            choices = [list(range(start, stop)) for stop in range(start + 1, len(columns) + 1)]
            best = min(choices, key=lambda span: _off_centre(cell, span, columns), default=None)
            if not best or _off_centre(cell, best, columns) > 1:
                break
            spans[cell], start = best, best[-1] + 1
        groups = [span for span in spans.values() if len(span) > 1]
        repeats = any(len({names[at] for at in span}) < len(span) for span in groups)
        is_whole = len(spans) == len(cells) and start >= len(columns) - 2
        is_even = len(set(map(len, groups))) == 1 or not are_narrow
        if is_whole and is_even and len(groups) > len(cells) / 2 and not repeats:
            return spans
    return {}


def _spanned(
    cell: Line,
    row: Row,
    columns: list[Extent],
    names: list[str],
    below: list[_Span],
    *,
    is_ruled: bool,
) -> _Span:
    """The columns of a cell with no rule of its own. `names` and `below` are from under it."""
    met, nearest = [at for at in covered(cell, columns) if at], nearest_column(cell, columns)
    named = [at for at in range(1, len(columns)) if names[at]]
    if not names[nearest] or len(row) >= len(named):
        most = [at for at in met if overlap(cell, columns[at]) > 0.3 * (cell.right - cell.left)]
        return most or [nearest]
    taken = {nearest_column(each, columns) for each in row if each is not cell}
    for group in _runs_of_years(named, names):
        if nearest in group and taken.isdisjoint(group):
            return group
    # What fits within one column is the first line of that column's name, unless that spans.
    free = (span for span in below if taken.isdisjoint(span))
    own = next((span for span in free if _off_centre(cell, span, columns) < 1), None)
    if len(met) == 1 and not (own or (is_ruled and len(row) == 1)):
        return met
    spans = (
        list(range(first, last + 1))
        for first in range(1, nearest + 1)
        for last in range(nearest, len(columns))
    )
    centred = [
        span
        for span in spans
        if taken.isdisjoint(span)
        and _off_centre(cell, span, columns) < 1
        and not any(_splits(span, each) for each in below)
    ]
    # Beside other cells it keeps to the columns that it needs.
    wide = [span for span in centred if len(span) >= len(met)]
    return (min if taken else max)(wide, key=len, default=own or met or [nearest])


def _splits(span: _Span, other: _Span) -> bool:
    return 0 < len(set(span) & set(other)) < len(other)


def _runs_of_years(named: _Span, names: list[str]) -> list[_Span]:
    """The runs of columns that are named by nothing but years, each once."""
    runs = [list(run) for dated, run in groupby(named, lambda at: is_year(names[at])) if dated]
    return [run for run in runs if len({names[at] for at in run}) == len(run)]
