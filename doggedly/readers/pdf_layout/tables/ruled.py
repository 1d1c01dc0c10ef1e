"""Finds the tables that have a rule around every cell."""

from bisect import bisect
from collections.abc import Iterator
from itertools import groupby, pairwise, product

from doggedly.readers.pdf_layout.drawings import Box, Rule, Rules, between
from doggedly.readers.pdf_layout.lines import Line, Table, joined
from doggedly.readers.pdf_layout.tables.cells import Row, figures_in, is_figure, rows_of
from doggedly.readers.pdf_layout.tables.wrapping import text_of
from doggedly.readers.pdf_layout.words import Word

# In points: rules nearer than this meet, or are one double rule.
_SLACK = 3.5
# More rules than this draw a map or a chart.
_MOST_RULES = 1500
_MOST_LINES_A_CELL, _MOST_HEADER_ROWS = 40, 4

_Place = tuple[int, int]


def ruled_tables(
    lines: list[Line], rules: Rules, turned: list[Word]
) -> Iterator[tuple[Table, list[Row]]]:
    """Finds the tables that are drawn as grids, each with the rows of text that it takes."""
    if len(rules.across) + len(rules.down) > _MOST_RULES:
        return
    taken: set[Word] = set()
    for grid in _grids(rules):
        xs = _edges(grid.down, grid.across)
        ys = _edges(grid.across, grid.down)
        box = Box(xs[0], ys[0], xs[-1], ys[-1])
        inside = [line for line in lines if any(box.holds(*_centre(word)) for word in line.words)]
        words = [word for line in inside for word in line.words]
        if len(xs) < 3 or len(ys) < 3 or not taken.isdisjoint(words):
            continue
        is_whole = all(box.holds(*_centre(word)) for word in words)
        sideways = [word for word in turned if box.holds(*_centre(word))]
        if is_whole and (table := _table(inside, sideways, grid, xs, ys)):
            taken.update(words)
            yield table, [[line] for line in sorted(inside, key=lambda line: line.y)]


def _centre(word: Word) -> tuple[float, float]:
    return (word.left + word.right) / 2, word.y - 0.3 * word.size


def _grids(rules: Rules) -> list[Rules]:
    """Groups the rules that cross or meet."""
    groups: list[tuple[set[Rule], list[Rule]]] = []
    for down in rules.down:
        near = between(rules.across, down.start - _SLACK, down.end + _SLACK)
        across = {rule for rule in near if rule.start - _SLACK < down.at < rule.end + _SLACK}
        if len(across) > 1 and down.end - down.start > 2 * _SLACK:
            met = [group for group in groups if not across.isdisjoint(group[0])]
            groups = [group for group in groups if across.isdisjoint(group[0])]
            downs = [down, *(rule for group in met for rule in group[1])]
            groups.append((across.union(*(group[0] for group in met)), downs))
    return [Rules(sorted(across), sorted(down)) for across, down in groups]


def _edges(along: list[Rule], crossing: list[Rule]) -> list[float]:
    """Where the cells end. A table may be open at its sides."""
    ends = min(rule.start for rule in crossing), max(rule.end for rule in crossing)
    edges: list[float] = []
    for at in sorted([*ends, *(rule.at for rule in along)]):
        if not edges or at - edges[-1] > _SLACK:
            edges.append(at)
    return edges


def _has_rule(rules: list[Rule], at: float, low: float, high: float) -> bool:
    near = between(rules, at - 0.1, at + _SLACK + 0.1)
    return any(rule.start < (low + high) / 2 < rule.end for rule in near)


def _owners(grid: Rules, xs: list[float], ys: list[float]) -> dict[_Place, _Place]:
    """Maps each place to the first place of the cell that covers it."""
    owners: dict[_Place, _Place] = {}
    for row, column in product(range(len(ys) - 1), range(len(xs) - 1)):
        if column and not _has_rule(grid.down, xs[column], ys[row], ys[row + 1]):
            owners[row, column] = owners[row, column - 1]
        elif row and not _has_rule(grid.across, ys[row], xs[column], xs[column + 1]):
            owners[row, column] = owners[row - 1, column]
        else:
            owners[row, column] = row, column
    return owners


def _place(word: Word, xs: list[float], ys: list[float]) -> _Place:
    x, y = _centre(word)
    return bisect(ys, y, 1, len(ys) - 1) - 1, bisect(xs, x, 1, len(xs) - 1) - 1


def _table(
    lines: list[Line], turned: list[Word], grid: Rules, xs: list[float], ys: list[float]
) -> Table | None:
    owners = _owners(grid, xs, ys)
    parts: dict[_Place, list[Line]] = {}
    for line in lines:
        for place, words in groupby(line.words, lambda word: owners[_place(word, xs, ys)]):
            parts.setdefault(place, []).append(joined(list(words), line.page))
    cells = {place: rows for place, each in parts.items() if (rows := rows_of(each, []))}
    for place, words in groupby(turned, lambda word: owners[_place(word, xs, ys)]):
        first, *rest = words
        whole = first._replace(text=" ".join(word.text for word in (first, *rest)))
        cells.setdefault(place, []).append([joined([whole], 0)])
    filled_rows = sorted({row for row, _ in cells})
    filled_columns = sorted({column for _, column in cells})
    height, width = len(filled_rows), len(filled_columns)
    is_sparse = min(height, width) < 2 or len(cells) < max(3, 0.25 * height * width)
    if not lines or is_sparse or not _holds_single_values(cells):
        return None
    texts = {
        place: text_of([cell for row in rows for cell in row]) for place, rows in cells.items()
    }
    grid_of_texts = [
        [texts.get(owners[row, at], "") for at in filled_columns] for row in filled_rows
    ]
    bold = [
        all(cells[row, at][0][0].bold for at in filled_columns if (row, at) in cells)
        for row in filled_rows
    ]
    columns = [each for at, each in enumerate(pairwise(xs)) if at in filled_columns]
    return Table(grid_of_texts, _header_rows(grid_of_texts, bold), columns, ys[-1])


def _header_rows(rows: list[list[str]], bold: list[bool]) -> int | None:
    """Counts the bold rows at the top, short of figures and sub-headings."""
    count = 0
    while count < len(rows) and bold[count] and not any(map(is_figure, rows[count])):
        count += 1
    if count > min(len(rows) - 1, _MOST_HEADER_ROWS):
        return None
    while count and len(set(rows[count - 1]) - {""}) == 1:
        count -= 1
    return count or None


def _holds_single_values(cells: dict[_Place, list[Row]]) -> bool:
    """Whether the rules part every cell. Many tables have them only around groups of cells."""
    stacked: list[int] = []
    for (row, _), rows in cells.items():
        figures = sum(bool(figures_in(each)) and not each[0].text.startswith("(") for each in rows)
        are_side_by_side = any(len(figures_in(each)) > 1 for each in rows)
        if figures > 2 or are_side_by_side or len(rows) > _MOST_LINES_A_CELL:
            return False
        stacked += [row] if figures > 1 else []
    has_two_labels = any(len(cells.get((row, 0), [])) > 1 for row in stacked)
    return not has_two_labels and len(set(stacked)) == len(stacked)
