"""Tells tables of data from those that lay a page out, and puts their cells in a grid."""

import re
from collections.abc import Callable

from lxml.html import HtmlElement

from doggedly.readers.tables import table_text

_WIDEST_SPAN = 50


def write_table(table: HtmlElement, one_line: Callable[[HtmlElement], str]) -> str:
    """Writes a table of data. `one_line` gives the text of a cell or a caption."""
    rows = _rows(table, one_line)
    caption = " ".join(map(one_line, table.findall("caption")))
    return table_text(rows, caption=caption) if rows else ""


def holds_data(table: HtmlElement) -> bool:
    """Whether a table holds data, and does not just lay out a page or number lines of code."""
    if table.xpath("boolean(.//table | .//h1 | .//h2)"):
        return False
    has_header = table.find(".//th") is not None
    return has_header or bool(table.xpath("count(.//tr) > 1 and .//tr/td[2] and not(.//pre)"))


def _rows(table: HtmlElement, one_line: Callable[[HtmlElement], str]) -> list[list[str]]:
    """Lists the rows, repeating a cell that spans several so that each stays under its header."""
    lines = table.xpath("./*[not(self::tfoot)]/descendant-or-self::tr") + table.xpath("./tfoot/tr")
    grid: list[dict[int, str]] = [{} for _ in lines]
    for number, line in enumerate(lines):
        column = 0
        for cell in line.iterchildren("td", "th"):
            while column in grid[number]:
                column += 1
            text, columns = one_line(cell), range(column, column + _span(cell, "colspan"))
            for row in grid[number : number + _span(cell, "rowspan")]:
                row.update(dict.fromkeys(columns, text))
    filled = (row for row in grid if any(row.values()))
    return [[row.get(column, "") for column in range(max(row) + 1)] for row in filled]


def _span(cell: HtmlElement, attribute: str) -> int:
    given = re.match(r"[1-9]\d{0,3}", cell.get(attribute, ""))
    return min(int(given[0]), _WIDEST_SPAN) if given else 1
