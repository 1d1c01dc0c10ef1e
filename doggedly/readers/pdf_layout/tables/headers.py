"""Tells which columns each cell of a header stands over."""

from itertools import pairwise

from doggedly.readers.pdf_layout.drawings import Rule, between
from doggedly.readers.pdf_layout.lines import Extent, Line
from doggedly.readers.pdf_layout.tables.cells import Row, overlap
from doggedly.readers.pdf_layout.tables.columns import covered, cut_at_gutters


def header_grid(header: list[Row], columns: list[Extent], across: list[Rule]) -> list[list[str]]:
    """Writes a header's rows, with a cell that spans columns repeated over each of them."""
    grid: list[list[str]] = []
    leaves = [""] * len(columns)
    for row in reversed(header):
        cells, texts = cut_at_gutters(row, columns), [""] * len(columns)
        spans = [_underlined(cell, cells, columns, across) for cell in cells]
        for cell, span in zip(cells, spans, strict=True):
            for at in span or _spanned(cell, cells, columns, leaves):
                texts[at] = f"{texts[at]} {cell.text}".strip()
        leaves = [f"{text} {leaf}".strip() for text, leaf in zip(texts, leaves, strict=True)]
        grid.insert(0, texts)
    return grid


def _underlined(cell: Line, row: Row, columns: list[Extent], across: list[Rule]) -> list[int]:
    """The columns over which the cell's own rule runs."""
    for rule in between(across, cell.y, cell.y + 0.9 * cell.size):
        above = [each for each in row if rule.start < each.middle < rule.end]
        under = [at for at, (a, b) in enumerate(columns) if rule.start < (a + b) / 2 < rule.end]
        if above == [cell] and under and under[0] > 0:
            return under
    return []


def _spanned(cell: Line, row: Row, columns: list[Extent], leaves: list[str]) -> list[int]:
    """The columns of a cell without a rule of its own. `leaves` is the header below it."""
    met = covered(cell, columns)
    nearest = max(range(len(columns)), key=lambda at: overlap(cell, columns[at]))
    if cell.left < columns[0][1] and (nearest == 0 or cell.left <= columns[0][0] + cell.size):
        return [0]
    named = [at for at in range(1, len(columns)) if leaves[at]]
    others = [each for each in row if each is not cell and each.left >= columns[0][1]]
    if not leaves[nearest] or len(others) + 1 >= len(named):
        well_covered = [at for at in met if overlap(cell, columns[at]) > _width(columns[at]) / 2]
        return well_covered if len(well_covered) > 1 else [nearest]
    for group in _repeats(named, leaves):
        extent = (columns[group[0] - 1][1], columns[group[-1]][1])
        is_alone = not any(extent[0] < each.middle < extent[1] for each in others)
        if extent[0] < cell.middle < extent[1] and is_alone and _heads(cell, group, leaves, met):
            return group
    return _centred(cell, others, columns, len(met) == 1) or [at for at in met if at] or [nearest]


def _repeats(named: list[int], leaves: list[str]) -> list[list[int]]:
    """Groups the columns by their names' repeating, as in `2024 2023 2024 2023`, or by years."""
    starts = [at for at, column in enumerate(named) if leaves[column] == leaves[named[0]]]
    if len(starts) > 1:
        length = starts[1]
        return [named[start : start + length] for start in starts] if length > 1 else []
    runs: list[list[int]] = [[]]
    for at in named:
        if leaves[at][:2] in ("19", "20") and leaves[at][:4].isdigit():
            runs[-1].append(at)
        elif runs[-1]:
            runs.append([])
    return [run for run in runs if len(run) > 1]


def _heads(cell: Line, group: list[int], leaves: list[str], met: list[int]) -> bool:
    """Whether it heads a group, and is not just the first line of one column's name."""
    is_inside_one = len(met) == 1 and not leaves[met[0]][:4].isdigit()
    is_middle = len(group) % 2 == 1 and met == [group[len(group) // 2]]
    return not is_inside_one or is_middle or any(map(str.isdigit, cell.text))


def _centred(cell: Line, others: Row, columns: list[Extent], fits_one: bool) -> list[int]:
    """The widest run of columns in whose middle the cell stands, short of its neighbours."""
    if fits_one and not (others and all(map(_is_period, (cell, *others)))):
        return []
    low = max(
        ((each.middle + cell.middle) / 2 for each in others if each.left < cell.left), default=-1e9
    )
    high = min(
        ((each.middle + cell.middle) / 2 for each in others if each.left > cell.left), default=1e9
    )
    middles = [(left + right) / 2 for left, right in columns]
    pitch = min(b - a for a, b in pairwise(middles))
    free = [at for at in range(1, len(columns)) if low - pitch / 2 < middles[at] < high + pitch / 2]
    taken = {at for each in others for at in covered(each, columns)}
    best: list[int] = []
    for first in free:
        for last in range(first + len(best), free[-1] + 1):
            off = abs((columns[first][0] + columns[last][1]) / 2 - cell.middle)
            if off < max(0.3 * pitch, cell.size) and taken.isdisjoint(range(first, last + 1)):
                best = list(range(first, last + 1))
    return best


def _is_period(cell: Line) -> bool:
    return any(map(str.isdigit, cell.text))


def _width(extent: Extent) -> float:
    return extent[1] - extent[0]
