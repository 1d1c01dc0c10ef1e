"""Tells tables of data from those that lay a page out, and puts their cells in a grid."""

import re
from collections.abc import Callable, Iterator
from itertools import groupby, islice
from typing import NamedTuple

from lxml.html import HtmlElement

from doggedly.readers.tables import table_text
from doggedly.readers.tables.cells import Row, is_figure, is_year, repeat_allowance

_WIDEST_SPAN, _TALLEST_SPAN = 1000, 65534  # as in browsers
_SAMPLE_ROWS = 50
_LONGEST_CELL = 1000
_MOST_BLOCKS = 6
_DATA_ROLES = ("table", "grid", "treegrid")


class _Cell(NamedTuple):
    text: str
    across: int
    down: int
    is_header: bool


class _Line(NamedTuple):
    cells: list[_Cell]
    is_header: bool


def holds_data(table: HtmlElement) -> bool:
    """Whether a table holds data, and does not just lay out a page or number lines of code."""
    if table.get("role") in ("presentation", "none"):
        return False
    rows = [_cells(row) for row in islice(_rows(table), _SAMPLE_ROWS)]
    cells = [cell for row in rows for cell in row]
    is_marked = any(cell.tag == "th" for cell in cells) or table.find("thead") is not None
    is_grid = sum(len(row) > 1 for row in rows) > 1
    if is_marked and is_grid:
        return not any(_holds_page(cell) for cell in cells)
    if any(_holds_page(cell) or _holds_blocks(cell) for cell in cells):
        return False
    if is_marked or table.get("role") in _DATA_ROLES or table.find("caption") is not None:
        return any(len(row) > 1 for row in rows) or len(rows) > 2
    # A bullet or a note's number beside its text is not data.
    return is_grid or (len(rows) == 1 and sum(bool(_own_text(cell)) for cell in cells) > 3)


def write_table(table: HtmlElement, one_line: Callable[[HtmlElement], str]) -> str:
    """Writes a table of data. `one_line` gives the text of a cell or a caption."""
    caption = " ".join(map(one_line, table.findall("caption")))
    lines = list(_lines(table, one_line))
    grid = _grid(lines)
    if grid is None:  # with no telling which column a cell is in, none is put under a header
        rows = [[cell.text for cell in line.cells] for line in lines]
        return table_text(rows, header_rows=0, caption=caption)
    filled = [(line, row) for line, row in zip(lines, grid, strict=True) if row]
    parts = (
        table_text([row for _, row in part], header_rows=_header_rows(part), caption=caption)
        for part in _parts(filled)
    )
    return "\n\n".join(parts) or caption


def _rows(table: HtmlElement) -> Iterator[HtmlElement]:
    """Gives a table's own rows, also those that a form or the like is wrapped around."""
    waiting = list(reversed(table))
    while waiting:
        element = waiting.pop()
        if element.tag == "tr":
            yield element
        elif element.tag not in ("table", "caption"):
            waiting += reversed(element)


def _cells(row: HtmlElement) -> list[HtmlElement]:
    return list(
        row.xpath("td | th | *[not(self::td | self::th | self::tr)]/*[self::td | self::th]")
    )


def _own_text(cell: HtmlElement) -> str:
    return str(cell.text_content()).strip()


def _holds_page(cell: HtmlElement) -> bool:
    """Whether a cell holds a headline, or a table with a header, which one line cannot show."""
    if not len(cell):
        return False
    if cell.tag == "td" and next(cell.iter("h1", "h2"), None) is not None:
        return len(_own_text(cell)) > _LONGEST_CELL / 4
    inner = next(cell.iter("table"), None)
    return inner is not None and len(_own_text(cell)) > _LONGEST_CELL


def _holds_blocks(cell: HtmlElement) -> bool:
    if not len(cell):
        return False
    if next(cell.iter("table", "pre", "h1", "h2"), None) is not None:
        return True
    blocks = islice(cell.iter("p", "br", "li", "div", "h3", "h4"), _MOST_BLOCKS)
    return len(list(blocks)) == _MOST_BLOCKS and len(_own_text(cell)) > _LONGEST_CELL


def _lines(table: HtmlElement, one_line: Callable[[HtmlElement], str]) -> Iterator[_Line]:
    """Reads the rows in the order shown. A cell spans no further down than its group of rows."""
    order = {"thead": 0, "tfoot": 2}
    groups = [(group, list(rows)) for group, rows in groupby(_rows(table), HtmlElement.getparent)]
    heads = sum(group.tag == "thead" for group, _ in groups)
    if heads > 1:
        order["thead"] = 1
    for group, rows in sorted(groups, key=lambda each: order.get(each[0].tag, 1)):
        for number, row in enumerate(rows):
            cells = [_cell(cell, one_line(cell), len(rows) - number) for cell in _cells(row)]
            named = [cell for cell in cells[1:] if cell.text] or cells
            is_header = group.tag == "thead" or all(cell.is_header for cell in named)
            yield _Line(cells, is_header and bool(cells) and group.tag != "tfoot")


def _cell(cell: HtmlElement, text: str, rows_left: int) -> _Cell:
    across, down = (_span(cell.get(name, "")) for name in ("colspan", "rowspan"))
    down = min(down or _TALLEST_SPAN, rows_left)
    is_header = cell.tag == "th" or cell.get("scope") in ("col", "colgroup")
    return _Cell(text, min(across, _WIDEST_SPAN) or 1, down, is_header)


def _span(given: str) -> int:
    number = re.match(r"\s*([0-9]{1,6})", given)
    return int(number[1]) if number else 1


def _grid(lines: list[_Line]) -> list[Row] | None:
    """Repeats each cell in the places that it covers. Gives None if that costs too much."""
    cells = [cell for line in lines for cell in line.cells]
    allowance = repeat_allowance(len(cells), sum(len(cell.text) for cell in cells))
    # No row needs more columns than cells start in, whatever a last cell's span says.
    width = max((sum(cell.across for cell in line.cells[:-1]) + 1 for line in lines), default=0)
    width += sum(cell.across for cell in cells if cell.down > 1)
    grid: list[Row] = []
    above: dict[int, tuple[str, int]] = {}  # by column, the text and the row it ends before
    for number, line in enumerate(lines):
        above = {column: span for column, span in above.items() if span[1] > number}
        row = {column: text for column, (text, _) in above.items()}
        column = 0
        for cell in line.cells:
            while column in row:
                column += 1
            is_across = len(line.cells) == cell.down == 1 and not above and cell.across >= width
            columns = range(column, min(column + (1 if is_across else cell.across), width))
            allowance -= len(columns) * cell.down * (len(cell.text) + 3)
            if allowance < 0:
                return None
            row.update(dict.fromkeys(columns, cell.text))
            if cell.down > 1:
                above.update(dict.fromkeys(columns, (cell.text, number + cell.down)))
        has_own_text = any(cell.text for cell in line.cells)
        grid.append({at: text for at, text in row.items() if text} if has_own_text else {})
    return grid


def _parts(rows: list[tuple[_Line, Row]]) -> Iterator[list[tuple[_Line, Row]]]:
    """Cuts the rows before each header that follows data and differs from the first."""
    start = 0
    header: list[Row] = []
    has_data = False
    for at, (line, row) in enumerate(rows):
        if not _names_columns(line):
            has_data = has_data or not line.is_header
        elif not has_data:
            header.append(row)
        elif row not in header and at + 1 < len(rows):
            cut = at - 1 if len(rows[at - 1][0].cells) == 1 else at  # with its title
            if cut > start:
                yield rows[start:cut]
            start, header, has_data = cut, [row], False
    if rows:
        yield rows[start:]


def _names_columns(line: _Line) -> bool:
    """Whether a line is a header of several columns, and not a title or a row of totals."""
    texts = [cell.text for cell in line.cells if cell.text]
    has_figures = any(is_figure(text) and not is_year(text) for text in texts)
    return line.is_header and len(texts) > 1 and not has_figures


def _header_rows(rows: list[tuple[_Line, Row]]) -> int | None:
    lines = [line for line, _ in rows]
    titles = next((at for at, line in enumerate(lines) if len(line.cells) > 1), 0)
    end = next((at for at in range(titles, len(lines)) if not lines[at].is_header), titles + 1)
    if end > titles:
        return end
    # Where each row starts with a header cell, the first row is one of them.
    first = lines[titles].cells
    is_pair = len(first) == 2 and first[0].is_header and bool(first[0].text)
    return 0 if is_pair else None
