"""Writes a table of any format, so that each figure stays under its header."""

from collections.abc import Iterable, Sequence
from functools import cache

from doggedly.readers.blocks import paragraph, unwrap
from doggedly.readers.tables.cells import Row, has_value, is_figure, only_text
from doggedly.readers.tables.columns import join_columns
from doggedly.readers.tables.headers import split_header
from doggedly.readers.tables.parts import table_parts
from doggedly.readers.tables.writing import shortened_caption, table_blocks


def table_text(
    rows: Iterable[Sequence[str] | Row],
    *,
    header_rows: int | None = None,
    caption: str = "",
    expects_header: bool = False,
) -> str:
    """Writes a grid in which a merged cell is repeated in every place that it covers.

    A row lists its cells, or gives the filled ones by their column.
    `header_rows` is how many rows the source marks as its header, or None if it does not say.
    Then the rows decide, and `expects_header` decides if they cannot. Gives "" for a blank grid.
    """
    one_line = cache(unwrap)
    grid = [
        {at: text for at, cell in _cells(row) if cell and (text := one_line(cell))} for row in rows
    ]
    marked = None if header_rows is None else sum(map(bool, grid[:header_rows]))
    grid = _from_first_column(list(filter(None, grid)))
    if not grid:
        return ""
    whole = split_header(_with_subheadings(grid), marked, is_expected=expects_header)
    caption = unwrap(caption)
    # A long caption is said in full once, in sentences that can be quoted.
    blocks = [
        paragraph(text) for text in (caption, *whole.titles) if shortened_caption(text) != text
    ]
    for titles, header, body in table_parts(whole):
        line = _caption([shortened_caption(text) for text in (caption, *titles)])
        blocks += table_blocks(*join_columns(header, body), line)
    return "\n\n".join(blocks)


def _caption(titles: list[str]) -> str:
    caption = ""
    for title in dict.fromkeys(filter(None, titles)):
        runs_on = not caption or caption[-1] in ".,:;" or title[0] == "("
        caption += f" {title}" if runs_on else f"; {title}"
    return caption.lstrip()


def _cells(row: Sequence[str] | Row) -> Iterable[tuple[int, str]]:
    return sorted(row.items()) if isinstance(row, dict) else enumerate(row)


def _from_first_column(grid: list[Row]) -> list[Row]:
    first = min(map(min, grid), default=0)
    return [{at - first: text for at, text in row.items()} for row in grid] if first else grid


def _with_subheadings(grid: list[Row]) -> list[Row]:
    """Leaves the text of a row that spans the table in its first cell only."""
    # In a row such as "yes, yes, yes" the cells are equal, not merged: other rows have them too.
    values = {text for row in grid if not only_text(row) for at, text in row.items() if at}

    def spans(row: Row) -> bool:
        text = only_text(row)
        is_words = has_value(text) and not is_figure(text) and text not in values
        return is_words and 0 in row and (len(row) > 2 or row is grid[0])

    return [{0: row[0]} if spans(row) else row for row in grid]
