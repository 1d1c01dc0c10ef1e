"""Tells tables of data from those that lay a page out, and puts their cells in a grid."""

import re
from collections.abc import Callable, Iterator
from itertools import accumulate, groupby, islice, takewhile
from typing import NamedTuple

from lxml import etree
from lxml.html import Element, HtmlElement

from doggedly.readers.blocks import paragraph
from doggedly.readers.html.tree import text_of
from doggedly.readers.tables import table_text
from doggedly.readers.tables.cells import Row, is_amount, repeat_allowance
from doggedly.readers.tables.writing import shortened_caption

_WIDEST_SPAN, _TALLEST_SPAN = 1000, 65534  # as in browsers
_SAMPLE_ROWS = 50
_LONGEST_LABEL, _LONGEST_CELL = 60, 1000
_MOST_BLOCKS = 6
_OWN_TAGS = ("td", "th", "caption")
_GROUPS = ("thead", "tbody", "tfoot")
_CAPTION = re.compile(r"Tab(?:le|elle|la|leau) [\w.-]*\d[.:] .{1,200}")
_TABLE_ROLES = {"table": "table", "grid": "table", "row": "tr", "cell": "td", "gridcell": "td"}
_TABLE_ROLES |= {"columnheader": "th", "rowheader": "th"}
_DATA_ROLES = ("table", "grid", "treegrid")


class _Row(NamedTuple):
    cells: list[HtmlElement]
    group: HtmlElement


class _Cell(NamedTuple):
    text: str
    across: int
    down: int
    is_header: bool
    is_bold: bool


class _Line(NamedTuple):
    cells: list[_Cell]
    is_header: bool


def complete_tables(root: HtmlElement) -> None:
    """Supplies the tags that roles stand for, a header's missing row, and a caption set outside."""
    for grid in root.xpath("descendant::div[@role='table' or @role='grid'][not(.//table)]"):
        for element in grid.iter():
            element.tag = _TABLE_ROLES.get(element.get("role"), element.tag)
    for grid in root.xpath("descendant::div[div[1][contains(@class, 'table-header')]]"):
        _fill_rows(grid)
    for group in root.xpath("descendant::thead[th or td]"):
        row = group.makeelement("tr")
        row.extend(list(group.iterchildren("th", "td")))
        group.insert(0, row)
    for table in root.xpath("descendant::table[not(caption)]"):
        caption = _caption_beside(table)
        if caption is not None and not (caption.tail or "").strip() and holds_data(table):
            caption.tag = "caption"
            table.insert(0, caption)


def _fill_rows(grid: HtmlElement) -> None:
    """Makes a table of cells that a style sheet sets in rows, as wide as the header's cells."""
    cells = list(grid)
    width = len(list(takewhile(lambda cell: "table-header" in cell.get("class", ""), cells)))
    if width > 1 and len(cells) % width == 0 and {each.tag for each in (grid, *cells)} == {"div"}:
        grid.tag = "table"
        for at, cell in enumerate(cells):
            if at % width == 0:
                row = etree.SubElement(grid, "tr")
            cell.tag = "th" if at < width else "td"
            row.append(cell)


def _caption_beside(table: HtmlElement) -> HtmlElement | None:
    wrapper = table.getparent()
    is_wrapped = wrapper.tag == "div" and table.getprevious() is None and table.getnext() is None
    block = wrapper if is_wrapped else table
    before, after = block.getprevious(), block.getnext()
    if before is not None and before.tag == "p" and _CAPTION.fullmatch(text_of(before)):
        return before
    figure_captions = (each for each in (before, after) if each is not None)
    return next((each for each in figure_captions if each.tag == "figcaption"), None)


def holds_data(table: HtmlElement) -> bool:
    """Whether a table holds data, and does not just lay out a page or number lines of code."""
    if table.get("role") in ("presentation", "none"):
        return False
    rows = [row.cells for row in islice(_rows(table), _SAMPLE_ROWS)]
    cells = [cell for row in rows for cell in row]
    if any(map(_holds_page, cells)):
        return False
    has_header = any(cell.tag == "th" for cell in cells) or table.find("thead") is not None
    is_grid = sum(len(row) > 1 for row in rows) > 1
    if has_header and is_grid:
        return True
    if any(map(_holds_blocks, cells)):
        return False
    if any(_holds(cell, "table") for cell in cells):
        return is_grid and all(map(_is_label, rows[0])) and not _holds(table, "th")
    if has_header or table.get("role") in _DATA_ROLES or table.find("caption") is not None:
        return len(cells) > 1
    filled = [sum(_is_longer(cell, 0) for cell in row) for row in rows]
    # One row with a few cells is a bullet or a picture beside its text.
    return max(filled, default=0) > (1 if is_grid else 3)


def write_table(table: HtmlElement, one_line: Callable[[HtmlElement], str]) -> str:
    """Writes a table of data. `one_line` gives the text of a cell or a caption."""
    caption = " ".join(map(one_line, table.findall("caption")))
    strays = (each for each, _, _ in _contents(table) if each.tag not in _OWN_TAGS)
    above = [paragraph(one_line(each)) for each in strays]
    tables = list(filter(None, _tables(list(_lines(table, one_line)), caption)))
    return "\n\n".join(filter(None, [*above, *(tables or [paragraph(caption)])]))


def _tables(lines: list[_Line], caption: str) -> Iterator[str]:
    grid = _grid(lines)
    if grid is None:  # with no telling which column a cell is in, none is put under a header
        rows = [[cell.text for cell in line.cells] for line in lines]
        yield table_text(rows, header_rows=0, caption=caption)
        return
    filled = [(line, row) for line, row in zip(lines, grid, strict=True) if row]
    for number, part in enumerate(_parts(filled)):
        shown = shortened_caption(caption) if number else caption
        yield table_text([row for _, row in part], header_rows=_header_rows(part), caption=shown)


def _rows(table: HtmlElement) -> Iterator[_Row]:
    """Gives a table's own rows. As in a browser, cells need no `tr`, and may be in a form."""
    cells = (each for each in _contents(table) if each[0].tag in ("td", "th"))
    for (_, group), row in groupby(cells, lambda each: each[1:]):
        yield _Row([cell for cell, _, _ in row], group)


def _contents(table: HtmlElement) -> Iterator[tuple[HtmlElement, HtmlElement, HtmlElement]]:
    """Gives each cell, or whatever strayed between the cells, with its row and group of rows."""
    waiting = [(child, table, table) for child in reversed(table)]
    while waiting:
        element, row, group = waiting.pop()
        if element.tag in _GROUPS:
            row = group = element
        elif element.tag == "tr":
            row = element
        elif element.tag in ("td", "th", "table", "caption") or not _holds(element, "td", "th"):
            yield element, row, group
            continue
        if element.tag == "tr" and not len(element):
            yield Element("td"), row, group  # a cell that spans rows counts this one too
        waiting += ((child, row, group) for child in reversed(element))


def _is_longer(cell: HtmlElement, length: int) -> bool:
    """Stops early, since the tables that lay a page out hold one another."""
    lengths = accumulate(len(text.strip()) for text in cell.itertext())
    return any(total > length for total in lengths)


def _holds(cell: HtmlElement, *tags: str) -> bool:
    return next(cell.iterdescendants(*tags), None) is not None


def _is_label(cell: HtmlElement) -> bool:
    is_short = _is_longer(cell, 0) and not _is_longer(cell, _LONGEST_LABEL)
    return is_short and not _holds(cell, "table", "a")


def _holds_page(cell: HtmlElement) -> bool:
    """Whether a cell holds an article or a long table, which one line cannot show."""
    if cell.tag == "td" and _holds(cell, "h1", "h2"):
        return _is_longer(cell, _LONGEST_CELL // 4)
    return _holds(cell, "table") and _is_longer(cell, _LONGEST_CELL)


def _holds_blocks(cell: HtmlElement) -> bool:
    if _holds(cell, "pre", "h1", "h2"):
        return True
    blocks = islice(cell.iter("p", "br", "li", "div", "h3", "h4"), _MOST_BLOCKS)
    return len(list(blocks)) == _MOST_BLOCKS and _is_longer(cell, _LONGEST_CELL)


def _lines(table: HtmlElement, one_line: Callable[[HtmlElement], str]) -> Iterator[_Line]:
    """Reads the rows in the order shown. A cell spans no further down than its group of rows."""
    order = {"thead": 0, "tfoot": 2}
    groups = [(group, list(rows)) for group, rows in groupby(_rows(table), lambda row: row.group)]
    heads = sum(group.tag == "thead" for group, _ in groups)
    if heads > 1:
        order["thead"] = 1
    for group, rows in sorted(groups, key=lambda each: order.get(each[0].tag, 1)):
        for number, row in enumerate(rows):
            cells = [_cell(cell, one_line(cell), len(rows) - number) for cell in row.cells]
            named = [cell for cell in cells[1:] if cell.text] or cells
            is_header = group.tag == "thead" or all(cell.is_header for cell in named)
            yield _Line(cells, is_header and bool(cells) and group.tag != "tfoot")


def _cell(cell: HtmlElement, text: str, rows_left: int) -> _Cell:
    across, down = (_span(cell.get(name, "")) for name in ("colspan", "rowspan"))
    down = min(down or _TALLEST_SPAN, rows_left)
    is_header = cell.tag == "th" or cell.get("scope") in ("col", "colgroup")
    bold = next(cell.iter("b", "strong"), None)
    is_bold = bold is not None and text_of(bold) == text
    return _Cell(text, min(across, _WIDEST_SPAN) or 1, down, is_header, is_bold)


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
    return line.is_header and len(texts) > 1 and not any(map(is_amount, texts))


def _header_rows(rows: list[tuple[_Line, Row]]) -> int | None:
    lines = [line for line, _ in rows]
    titles = next((at for at, line in enumerate(lines) if len(line.cells) > 1), 0)
    end = next((at for at in range(titles, len(lines)) if not lines[at].is_header), titles + 1)
    if end > titles:
        return end
    first, *others = [[cell for cell in line.cells if cell.text] for line in lines[titles:][:3]]
    is_bold = [all(cell.is_bold for cell in cells) for cells in (first, *others)]
    if is_bold[0] and not all(is_bold) and not any(is_amount(cell.text) for cell in first):
        return titles + 1
    # In a list of pairs whose keys are header cells, the first row is one of the pairs.
    is_pair = len(lines[titles].cells) == len(first) == 2 and (
        first[0].is_header or first[0].is_bold
    )
    is_pair = is_pair and not is_bold[0]
    return 0 if is_pair else None
