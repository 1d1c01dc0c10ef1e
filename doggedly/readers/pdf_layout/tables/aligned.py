"""Finds tables by the way in which their cells line up. Distances are in font sizes."""

import re
from collections.abc import Iterator
from itertools import pairwise, takewhile
from statistics import median, median_low

from doggedly.readers.pdf_layout.drawings import Rules, between
from doggedly.readers.pdf_layout.lines import Extent, Table
from doggedly.readers.pdf_layout.tables.cells import (
    LABEL,
    LOOSEST,
    STAGGERED,
    UNITS,
    Row,
    figures_in,
    is_year,
    overlap,
    step,
)
from doggedly.readers.pdf_layout.tables.checks import is_table
from doggedly.readers.pdf_layout.tables.columns import (
    column_of,
    columns_of,
    covered,
    cut_at_gutters,
)
from doggedly.readers.pdf_layout.tables.headers import header_of
from doggedly.readers.pdf_layout.tables.wrapping import Record, drawn_together, records_of, text_of

_NEAR, _FAR = 2.3, 4.5
_MOST_HEADER_LINES, _MOST_LABEL_LINES = 9, 8
_MOST_COLUMNS = 60
_SMALL_NUMBER = re.compile(r"\d{1,3}%?")


def aligned_tables(rows: list[Row], rules: Rules) -> Iterator[tuple[Table, list[Row]]]:
    """Finds the tables among the rows of one column of a page, each with the rows that it takes."""
    done = 0
    tops = {at: group.start for group in drawn_together(rows) for at in group}
    pieces = [piece for run in _runs(rows) for piece in _cut_at_headers(rows, run)]
    for piece, following in pairwise([*pieces, range(len(rows), len(rows))]):
        start = max(piece.start, done)
        if start >= piece.stop or max(map(len, rows[start : piece.stop])) > _MOST_COLUMNS:
            continue
        body = start + _header_length(rows[start : piece.stop], rules)
        columns = columns_of(rows[start:body], rows[body : piece.stop])
        if len(columns) < 2:
            continue
        if body == start and not is_year(rows[start][0].text):
            start = body = _with_first_lines(rows, done, start, columns, rules)
        body = max(tops.get(body, body), done)
        start = min(start, body)
        if body > start or any(map(figures_in, rows[body : piece.stop])):
            start, body = _with_upper_header(rows, done, start, body, columns)
        stop = _with_last_lines(rows, body, piece.stop, following.start, columns, rules)
        records = records_of(rows[body:stop], columns, rules.across)
        if is_table(records, columns, body > start):
            grid = [[text_of(each.get(at, [])) for at in range(len(columns))] for each in records]
            table = Table(grid, 1, columns, rows[stop - 1][0].y)
            if body > start:
                names, table.caption = header_of(rows[start:body], columns, rules.across)
                grid.insert(0, names)
            else:
                table.header_rows = _header_rows(records, rules)
            yield table, rows[start:stop]
            done = stop


def _runs(rows: list[Row]) -> Iterator[range]:
    """The stretches of rows that have several cells, with the single lines among them."""
    spaced = [at for at, row in enumerate(rows) if len(row) > 1]
    stretches = [rows[last : at + 1] for last, at in pairwise(spaced)]
    widest = [max(step(*pair) for pair in pairwise(stretch)) for stretch in stretches]
    first = 0
    for at, stretch in enumerate(stretches):
        recent = [rows[each] for each in spaced[max(first, at - 11) : at + 1]]
        usual = median_low(widest[max(at - 3, 0) : at + 4])
        if not _is_same_table(recent, stretch, widest[at], usual):
            yield range(spaced[first], spaced[at] + 1)
            first = at + 1
    if spaced:
        yield range(spaced[first], spaced[-1] + 1)


def _is_same_table(recent: list[Row], stretch: list[Row], widest: float, usual: float) -> bool:
    """Whether the last row of `stretch` goes on from the first, which is the last of `recent`.

    `widest` is the longest step within it, and `usual` is that of the stretches around it.
    """
    above, *singles, row = stretch
    smaller, larger = sorted((above[-1].size, row[-1].size))
    has_heading = any(line.size > 1.2 * larger for (line,) in singles)
    if widest > _FAR or larger > 1.45 * smaller or has_heading:
        return False
    labels = [each[0].text for each in recent if each[0].left < row[0].right]
    is_past_header = sum(text[0].isupper() for text in labels) > 2 or any(map(_has_data, recent))
    is_new_kind = larger > 1.2 * smaller or not (figures_in(row) or len(row) in map(len, recent))
    if widest > _NEAR and is_past_header and is_new_kind:
        return False
    extents = [(cell.left, cell.right) for each in recent for cell in each[1:]]
    lines_up = all(any(overlap(cell, extent) > 0 for extent in extents) for cell in row[1:])
    # A figure may be the first in its column, if no more than the usual space sets it off.
    is_set_off = widest > 1.15 * usual and any(map(figures_in, recent))
    if widest > _NEAR and not lines_up and (is_set_off or not figures_in(row)):
        return False
    second = max(min(left for left, _ in extents), row[1].left)
    start = min(each[0].right for each in (*recent, row))
    lines = [line for (line,) in singles if line.left < start + line.size]
    if all(line.right < second + line.size for line in lines):
        return len(lines) <= _MOST_LABEL_LINES
    # A sub-heading may reach over the columns, but so does a paragraph between two tables.
    is_paragraph = len(lines) > 4 or widest > 2.7 or any(line.text[-1] == "." for line in lines)
    return lines_up and bool(figures_in(row)) and not is_paragraph


def _cut_at_headers(rows: list[Row], run: range) -> Iterator[range]:
    """Cuts a run where a new header follows figures."""
    filled = [at for at in run if figures_in(rows[at])]
    steps = [step(rows[at - 1], rows[at]) for at in filled if at > run.start]
    start, usual = run.start, median(steps or [0])
    for last, following in pairwise([*filled, run.stop]):
        figures = [(cell.left, cell.right) for cell in figures_in(rows[last])]
        for at in range(last + 1, following):
            row = rows[at]
            is_over_figures = any(overlap(cell, each) > 0 for cell in row for each in figures)
            if len(row) == 1 or not is_over_figures:
                continue
            is_set_off = max(step(*pair) for pair in pairwise(rows[last : at + 1])) > 1.3 * usual
            has_label = row[0].left < rows[last][0].right
            is_bolder = row[-1].bold and not rows[last][-1].bold
            is_dated = sum(is_year(cell.text[-4:]) for cell in row) > 1
            is_wrapped = step(rows[at - 1], row) < LOOSEST and not (is_dated or is_bolder)
            if is_set_off or (is_bolder and is_dated) or not (has_label or is_wrapped):
                spaced = [each for each in range(last, at) if len(rows[each]) > 1]
                yield range(start, max(spaced, default=last) + 1)
                start = at
                break
    yield range(start, run.stop)


def _header_length(rows: list[Row], rules: Rules) -> int:
    """Counts the lines of a header: those before the figures, or else those in bold type."""
    first = next((at for at, row in enumerate(rows) if _has_data(row)), len(rows))
    if first in (0, len(rows)) or first > _MOST_HEADER_LINES:
        return _bold_lines(rows)
    label, left = rows[first][0], figures_in(rows[first])[0].left
    left = (left + max((cell.right for cell in rows[first] if cell.left < left), default=left)) / 2
    over = [
        at
        for at, row in enumerate(rows[:first])
        if row[-1].right > left and row[-1].left > label.left + 4 * label.size
    ]
    labelled = [at for at in over if len(rows[at]) > 1 and rows[at][0].left < label.right]
    # The first records may have words where later ones have figures.
    end = next((at for at in labelled[1:] if _is_record(rows, at, first, rules)), first)
    names = [rows[at][0].text for at in labelled if at < end]
    if sum(text[0].isupper() for text in names) > 3 or _is_form(rows[:first]):
        return _bold_lines(rows[:first])
    length = max((at + 1 for at in over if at < end), default=0)
    while 0 < length < end and _ends_header(rows[length - 1], rows[length]):
        length += 1
    return length


def _is_record(rows: list[Row], at: int, first: int, rules: Rules) -> bool:
    """Whether a line of words is like the `first` with figures, and not more of the header."""
    above, row = rows[at - 1 : at + 1]
    is_period_or_units = (is_year(cell.text[-4:]) or UNITS.fullmatch(cell.text) for cell in row[1:])
    if any(is_period_or_units) or row[0].text[0] == "(":
        return False
    if (above[-1].bold and not row[-1].bold) or step(above, row) > LOOSEST:
        return True
    is_ruled_off = any(_has_rule_between(*pair, rules) for pair in pairwise(rows[at : first + 1]))
    is_evenly_set = step(above, row) > 0.95 * step(row, rows[at + 1])
    is_alike = is_evenly_set and row[-1].bold == rows[first][-1].bold and not is_ruled_off
    return len(row) >= len(rows[first]) and (is_alike or _has_rule_between(above, row, rules))


def _is_form(rows: list[Row]) -> bool:
    return sum(cell.text[-1] == ":" for row in rows for cell in row[:-1]) > 1


def _has_data(row: Row) -> bool:
    """Whether it has figures, other than a bracket among the words of a header."""
    figures = figures_in(row)
    is_remark = len(figures) < len(row) / 3 and all(cell.text[0] == "(" for cell in figures)
    return bool(figures) and not is_remark


def _bold_lines(rows: list[Row]) -> int:
    count = len(list(takewhile(lambda row: all(cell.bold for cell in row), rows)))
    if any(map(_has_data, rows[1:count])):
        return 0
    for at, row in enumerate(rows[1:count], 1):
        is_record = len(row) == len(rows[0]) and abs(row[0].left - rows[0][0].left) < 1
        if is_record and row[0].text[0].isupper() and step(rows[at - 1], row) > 1.3:
            return 0
    # A sub-heading may be bold too.
    while count > 1 and len(rows[count - 1]) == 1 and step(*rows[count - 2 : count]) > 1.3:
        count -= 1
    # Small numbers may name columns, while a bold row of amounts is a total.
    is_total = any(not _SMALL_NUMBER.fullmatch(cell.text) for cell in figures_in(rows[0]))
    return count if count < min(len(rows), _MOST_HEADER_LINES) and not is_total else 0


def _has_rule_between(above: Row, row: Row, rules: Rules) -> bool:
    """Whether a rule runs all the way between two rows."""
    found = between(rules.across, above[0].y, row[0].y - row[0].size / 2)
    return any(rule.start < row[0].middle and row[-1].middle < rule.end for rule in found)


def _ends_header(above: Row, row: Row) -> bool:
    is_lower_line = len(row) > 1 and step(above, row) < LOOSEST and row[0].bold and above[0].bold
    return step(above, row) < 0.7 or is_lower_line


def _with_upper_header(
    rows: list[Row], done: int, start: int, body: int, columns: list[Extent]
) -> tuple[int, int]:
    """Takes in the single lines that stand over the columns of figures, such as "Year ended"."""
    centre, first, top = (columns[0][0] + columns[-1][1]) / 2, columns[1][0], start
    if start == body and (figures := figures_in(rows[body])):
        first = columns[max(column_of(figures[0], columns), 1)][0]
    # Sub-headings may stand between a header of one line and the first figures.
    while start == body and top > max(done, start - 3) and rows[top - 1][-1].right < first:
        if step(rows[top - 1], rows[top]) > _NEAR:
            break
        top -= 1
    lowest = top
    while top > max(done, body - _MOST_HEADER_LINES):
        row, distance = rows[top - 1], step(rows[top - 1], rows[top])
        cell = row[0]
        is_over = cell.left + cell.size > columns[0][1] and cell.middle + 2 * cell.size > first
        is_centred = abs(cell.middle - centre) < cell.size and cell.is_prose
        is_title = is_centred or cell.size > 1.2 * rows[start][-1].size
        is_inside = row[-1].right < columns[-1][1] + 4 * cell.size
        if distance > _NEAR + 0.3 or not is_inside or figures_in(row) or LABEL.match(cell.text):
            break
        # The names of narrow columns may stand as close as words.
        names = cut_at_gutters(row, columns) if top == body else []
        is_names = len(names) >= max(len(columns) - 1, 2) and not any(n.is_prose for n in names)
        if not (distance < STAGGERED or is_names or (is_over and not is_title)):
            break
        top -= 1
    if top == lowest:
        return start, body
    return top, lowest if start == body else body


def _with_first_lines(
    rows: list[Row], done: int, start: int, columns: list[Extent], rules: Rules
) -> int:
    """Takes in the lines from which a cell of the first row wraps."""
    top = start
    while top > max(done, start - _MOST_LABEL_LINES) and len(rows[top - 1]) == 1:
        is_in_a_column = len(covered(rows[top - 1][0], columns)) == 1
        if (
            not is_in_a_column
            or len(records_of(rows[top - 1 : start + 1], columns, rules.across)) > 1
        ):
            break
        top -= 1
    return top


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


def _header_rows(records: list[Record], rules: Rules) -> int | None:
    """Counts the first record as a header if a rule sets off only that one. None leaves it open."""
    rows = [[record[at][0] for at in sorted(record)] for record in records[:3]]
    if len(rows[0]) < 2 or figures_in(rows[0]) or rows[0][0].text.endswith(":"):
        return 0
    ruled = [_has_rule_between(above, row, rules) for above, row in pairwise(rows)]
    return 1 if ruled == [True, False] else None
