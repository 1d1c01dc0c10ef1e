"""Finds the columns of a table without rules, and the column of each cell."""

from itertools import pairwise

from doggedly.readers.pdf_layout.lines import Extent, Line, gap, joined
from doggedly.readers.pdf_layout.tables.cells import STAGGERED, Row, is_figure, overlap, step
from doggedly.readers.pdf_layout.words import Word


def columns_of(header: list[Row], body: list[Row]) -> list[Extent]:
    """Finds the columns from the fullest rows first, since the others may have cells that span."""
    columns: list[Extent] = []
    for row in sorted(body, key=lambda row: -len(row)):
        for cell in row:
            met = covered(cell, columns)
            if not met:
                columns = sorted([*columns, (cell.left, cell.right)])
            elif len(met) == 1 and len(row) > 1:
                left, right = columns[met[0]]
                columns[met[0]] = min(left, cell.left), max(right, cell.right)
    # A column may be blank all the way down.
    for cell in max(header[::-1], key=len, default=[]):
        below = [row for row in header if row[0].y > cell.y + cell.size / 2]
        spans = any(row[0].left < cell.left and cell.right < row[-1].right for row in below)
        if not (spans or covered(cell, columns)):
            columns = sorted([*columns, (cell.left, cell.right)])
    return _with_halves_joined(columns, header, body)


def covered(cell: Line, columns: list[Extent]) -> list[int]:
    return [at for at, column in enumerate(columns) if overlap(cell, column) > 0]


def column_of(cell: Line, columns: list[Extent]) -> int:
    """Picks the column in which a label starts, or in which most of a figure lies."""
    met = covered(cell, columns)
    return met[0] if met and not is_figure(cell.text) else nearest_column(cell, columns)


def nearest_column(cell: Line, columns: list[Extent]) -> int:
    return max(range(len(columns)), key=lambda at: overlap(cell, columns[at]))


def cut_at_gutters(row: Row, columns: list[Extent], *, is_full: bool = False) -> Row:
    """Parts the cells that stood too close to be told apart before the columns were known.

    In a row that `is_full`, with a cell for each column, a plain space is enough to part them.
    """
    cut: Row = []
    for cell in row:
        met, words = covered(cell, columns), cell.words
        cuts = _cuts(cell, [columns[at] for at in met], is_full and len(row) > 1)
        ends = pairwise([0, *cuts, len(words)])
        cut += [joined(words[start:end], cell.page) for start, end in ends] if cuts else [cell]
    return [cell for cell in cut if cell.text]


def _cuts(cell: Line, met: list[Extent], is_full: bool) -> list[int]:
    words = cell.words
    if len(met) < 2:
        return []
    middles = [(word.left + word.right) / 2 for word in words]
    is_word_each = len(words) == len(met) and all(
        left < middle < right for middle, (left, right) in zip(middles, met, strict=True)
    )
    if is_full and is_word_each:
        return list(range(1, len(words)))
    gaps = [0, *(gap(*pair) for pair in pairwise(words))]
    least = max(0.38, 1.3 * min(gaps[1:])) if len(words) > len(met) else 0.38
    cuts = set()
    for before, after in pairwise(met):
        inside = [
            at
            for at in range(1, len(words))
            if words[at].left > before[1] - cell.size and words[at - 1].right < after[0] + cell.size
            if gaps[at] > least or (is_full and _fills(words[at], after))
        ]
        cuts.update(sorted(inside, key=gaps.__getitem__)[-1:])
    return sorted(cuts)


def _fills(word: Word, column: Extent) -> bool:
    return is_figure(word.text) and word.left > column[0] - 1 and abs(word.right - column[1]) < 2


def _with_halves_joined(columns: list[Extent], header: list[Row], body: list[Row]) -> list[Extent]:
    """Joins neighbours that are one column, as when a centred header tops right-aligned figures."""
    names = [cut_at_gutters(row, columns) for row in header]
    places = [[set(covered(cell, columns)) for cell in row] for row in (*names, *body)]
    alone = [{min(met) for met in row if len(met) == 1} for row in places]
    named = {at for row in places[: len(header)] for met in row if len(met) == 1 for at in met}
    filled = set().union(*alone[len(header) :])
    # A cell that spans two rows stands half a line from each.
    rows = zip(pairwise(body), pairwise(alone[len(header) :]), strict=True)
    alone += [above | below for two, (above, below) in rows if step(*two) < STAGGERED]
    for at in range(len(columns) - 1):
        pair = {at, at + 1}
        if any(pair <= row for row in alone):
            continue
        is_bridged = any(met == pair for row in places for met in row)
        # A name with nothing below it takes a nameless neighbour, unless that holds the labels.
        is_half = len(pair & named) == 1 and (pair <= filled or at > 0 or at not in filled)
        is_indent = at == 0 and not pair & named and columns[1][0] - columns[0][1] < 30
        if is_bridged or is_half or is_indent:
            whole = (columns[at][0], columns[at + 1][1])
            return _with_halves_joined([*columns[:at], whole, *columns[at + 2 :]], header, body)
    return columns
