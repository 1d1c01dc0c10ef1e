"""Finds tables by the way in which their cells line up. Distances are in font sizes."""

from collections.abc import Iterator
from itertools import pairwise
from statistics import median

from doggedly.readers.pdf_layout.drawings import Rules, between
from doggedly.readers.pdf_layout.lines import Extent, Line, Table
from doggedly.readers.pdf_layout.tables.cells import Row, figures_in, is_year, overlap, step
from doggedly.readers.pdf_layout.tables.columns import columns_of, covered
from doggedly.readers.pdf_layout.tables.headers import header_grid
from doggedly.readers.pdf_layout.tables.wrapping import (
    LOOSEST,
    STAGGERED,
    Record,
    records_of,
    text_of,
)

_NEAR, _FAR = 2.3, 4.5
_MOST_HEADER_LINES, _MOST_LABEL_LINES = 9, 8
_MOST_COLUMNS = 60


def aligned_tables(rows: list[Row], rules: Rules) -> Iterator[tuple[Table, list[Row]]]:
    """Finds the tables among the rows of one column of a page, each with the rows that it takes."""
    done = 0
    pieces = [piece for run in _runs(rows) for piece in _at_headers(rows, run)]
    for piece, following in pairwise([*pieces, range(len(rows), len(rows))]):
        start, body = max(piece.start, done), _body_start(rows, piece)
        if start >= piece.stop or max(map(len, rows[start : piece.stop])) > _MOST_COLUMNS:
            continue
        body = start if body is None else max(start, body)
        columns = columns_of(rows[start:body], rows[body : piece.stop])
        if len(columns) < 2:
            continue
        has_figures = any(map(figures_in, rows[body : piece.stop]))
        if has_figures:
            start, body = _with_upper_header(rows, done, start, body, columns)
        stop = _with_last_lines(rows, body, piece.stop, following.start, columns, rules)
        records = records_of(rows[body:stop], columns, rules.across)
        if _is_table(records, columns, body > start):
            grid = header_grid(rows[start:body], columns, rules.across)
            header_rows = len(grid) or _header_rows(records, rules)
            grid += [[text_of(each.get(at, [])) for at in range(len(columns))] for each in records]
            yield Table(grid, header_rows, columns, rows[stop - 1][0].y), rows[start:stop]
            done = stop


def _runs(rows: list[Row]) -> Iterator[range]:
    """The stretches of rows that have several cells, with the single lines among them."""
    spaced = [at for at, row in enumerate(rows) if len(row) > 1]
    first = 0
    for number, (last, at) in enumerate(pairwise([*spaced, -1])):
        recent = [rows[each] for each in spaced[max(first, number - 11) : number + 1]]
        if at < 0 or not _is_same_table(recent, rows[last : at + 1]):
            yield range(spaced[first], last + 1)
            first = number + 1


def _is_same_table(recent: list[Row], stretch: list[Row]) -> bool:
    """Whether the last row of `stretch` goes on from the first, which is the last of `recent`."""
    above, *singles, row = stretch
    widest = max(step(*pair) for pair in pairwise(stretch))
    if widest > _FAR or not 0.7 < above[-1].size / row[-1].size < 1.45:
        return False
    extents = [(cell.left, cell.right) for each in recent for cell in each[1:]]
    lines_up = all(any(overlap(cell, extent) > 0 for extent in extents) for cell in row[1:])
    if widest > _NEAR and not lines_up and (any(map(figures_in, recent)) or not figures_in(row)):
        return False
    second = max(min(left for left, _ in extents), row[1].left)
    start = min(each[0].right for each in (*recent, row))
    labels = [line for (line,) in singles if line.left < start + line.size]
    if all(line.right < second + line.size for line in labels):
        return len(labels) <= _MOST_LABEL_LINES
    # A sub-heading may reach over the columns, but so does a paragraph between two tables.
    is_sentence = any(line.text.endswith(".") for line in labels)
    return (
        lines_up and bool(figures_in(row)) and len(labels) < 5 and widest < 2.7 and not is_sentence
    )


def _at_headers(rows: list[Row], run: range) -> Iterator[range]:
    """Cuts a run where a new header follows figures."""
    filled = [at for at in run if figures_in(rows[at])]
    steps = [step(rows[at - 1], rows[at]) for at in filled if at > run.start]
    start, usual = run.start, median(steps or [0])
    for last, following in pairwise([*filled, run.stop]):
        figures = [(cell.left, cell.right) for cell in figures_in(rows[last])]
        for at in range(last + 1, following):
            row = rows[at]
            if len(row) == 1 or not any(
                overlap(cell, each) > 0 for cell in row for each in figures
            ):
                continue
            is_set_off = max(step(*pair) for pair in pairwise(rows[last : at + 1])) > 1.3 * usual
            has_label = row[0].left < rows[last][0].right
            is_bolder = row[-1].bold and not rows[last][-1].bold
            is_dated = sum(is_year(cell.text[-4:]) for cell in row) > 1
            is_wrapped = step(rows[at - 1], row) < LOOSEST and not (is_dated or is_bolder)
            if is_set_off or (is_bolder and is_dated) or not (has_label or is_wrapped):
                yield range(
                    start,
                    max(each for each in range(last, at) if len(rows[each]) > 1 or each == last)
                    + 1,
                )
                start = at
                break
    yield range(start, run.stop)


def _body_start(rows: list[Row], piece: range) -> int | None:
    """Finds the end of the header of a table of figures. Any other table gives None."""
    first = next((at for at in piece if figures_in(rows[at])), None)
    if first is None or first - piece.start > _MOST_HEADER_LINES:
        return None
    left = figures_in(rows[first])[0].left
    if len(rows[first]) > len(figures_in(rows[first])):
        left = (
            left + max(c.right for c in rows[first] if c.left < left or c is rows[first][0])
        ) / 2
    over = [
        at
        for at in range(piece.start, first)
        if rows[at][-1].right > left
        and rows[at][-1].left > rows[first][0].left + rows[first][0].size * 4
    ]
    labelled = [at for at in over if len(rows[at]) > 1 and rows[at][0].left < rows[first][0].right]
    if len(labelled) > 3 or (
        len(labelled) > 1 and sum(1 for at in piece if figures_in(rows[at])) < len(labelled)
    ):
        return None
    body = over[-1] + 1 if over else piece.start
    while piece.start < body < first and _ends_header(rows[body - 1], rows[body]):
        body += 1
    return body


def _ends_header(above: Row, row: Row) -> bool:
    is_lower_line = len(row) > 1 and step(above, row) < LOOSEST and row[0].bold and above[0].bold
    return step(above, row) < 0.7 or is_lower_line


def _with_upper_header(
    rows: list[Row], done: int, start: int, body: int, columns: list[Extent]
) -> tuple[int, int]:
    """Takes in the single lines that stand over the columns of figures, such as "Year ended"."""
    centre, top = (columns[0][0] + columns[-1][1]) / 2, start
    # A table of one column of figures has sub-headings between its header and its first figure.
    while start == body and top > max(done, start - 3) and _is_label(rows[top - 1], columns):
        if step(rows[top - 1], rows[top]) > _NEAR:
            break
        top -= 1
    lowest = top
    while top > max(done, body - _MOST_HEADER_LINES):
        row, distance = rows[top - 1], step(rows[top - 1], rows[top])
        cell = row[0]
        is_over = (
            cell.left > columns[0][1] - cell.size and cell.middle > columns[1][0] - 2 * cell.size
        )
        is_title = cell.size > 1.3 * rows[start][0].size or (
            abs(cell.middle - centre) < cell.size and cell.right - cell.left > 10 * cell.size
        )
        is_inside = row[-1].right < columns[-1][1] + 4 * cell.size
        if distance > _NEAR + 0.3 or not is_inside or figures_in(row):
            break
        if not (distance < STAGGERED or (is_over and not is_title)):
            break
        top -= 1
    if top == lowest:
        return start, body
    return top, lowest if start == body else body


def _is_label(row: Row, columns: list[Extent]) -> bool:
    return len(row) == 1 and row[0].right < columns[1][0] and row[0].left < columns[0][1]


def _with_last_lines(
    rows: list[Row], body: int, stop: int, limit: int, columns: list[Extent], rules: Rules
) -> int:
    """Takes in the lines to which the cells of the last row wrap, or a total without a label."""
    end = stop
    while end < limit and len(covered(rows[end][0], columns)) == 1:
        distance = step(rows[end - 1], rows[end])
        if distance > (_NEAR if figures_in(rows[end]) else LOOSEST):
            break
        end += 1
    if end == stop:
        return stop
    count = len(records_of(rows[body:stop], columns, rules.across))
    for at in range(stop, min(end, stop + 30)):
        is_total = figures_in(rows[at]) and covered(rows[at][0], columns) != [0]
        now = len(records_of(rows[body : at + 1], columns, rules.across))
        if now > count and not (is_total and rows[at][0].right > columns[-1][1] - 6):
            return at
        count = now
    return min(end, stop + 30)


def _is_table(records: list[Record], columns: list[Extent], has_header: bool) -> bool:
    """Whether it is a table, and not a list, a formula, a chart's labels or columns of prose."""
    full = [record for record in records if len(record) > 1]
    cells = [lines for record in full for lines in record.values()]
    if not full or len(full) + has_header < 2 or len(cells) < 0.3 * len(full) * len(columns):
        return False
    crowded = sum(any(abs(a.y - b.y) < 1 for a, b in pairwise(lines)) for lines in cells)
    crossing = sum(len(covered(lines[0], columns)) > 1 for lines in cells)
    if crowded + crossing > 0.25 * len(cells):
        return False
    if (
        sum(bool(figures_in([lines[0] for lines in each.values()])) for each in full)
        > len(full) / 2
    ):
        return True
    lines = [line for cell in cells for line in cell]
    if sum(len(line.text) < 3 for line in lines) > 0.6 * len(lines):
        return False
    firsts = [record[0][0] for record in full if 0 in record]
    is_prose = sum(line.is_prose for line in lines) > 0.7 * len(lines)
    flows = sum(line.is_prose and line.text[0].islower() for line in firsts) > len(firsts) / 4
    return len(firsts) > 1 and not (flows or (is_prose and len(full) < 3))


def _header_rows(records: list[Record], rules: Rules) -> int | None:
    """Counts the first record as a header if bold type or a rule sets it off."""
    first, second = ([line for cell in each.values() for line in cell] for each in records[:2])
    if len(records[0]) < 2 or figures_in(sorted(first, key=lambda line: line.left)):
        return 0
    if all(line.bold for line in first) and not all(line.bold for line in second):
        return 1
    if first[0].text.endswith(":"):
        return 0
    rules_below = between(
        rules.across, max(line.y for line in first), second[0].y - second[0].size / 2
    )
    return 1 if any(_runs_under(rule.start, rule.end, first) for rule in rules_below) else None


def _runs_under(start: float, end: float, lines: list[Line]) -> bool:
    return all(start < line.middle < end for line in lines)
