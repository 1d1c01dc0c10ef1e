"""A workbook's visible cells, gathered within a bound, and written as one section a sheet."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from doggedly.core.evidence import Document
from doggedly.readers import LONGEST_TEXT, blocks
from doggedly.readers.links import web_links
from doggedly.readers.progress import advance
from doggedly.readers.sheets.layout import Line, sheet_blocks
from doggedly.readers.source import unreadable
from doggedly.readers.tables.cells import Row, repeat_allowance

MOST_COLUMNS = 16384
_MOST_CELLS = 1_500_000
_CELLS_A_STEP = 10_000


@dataclass
class Sheet:
    """Rows and columns count from 0. A merged cell is given by the rows and columns it covers."""

    name: str
    rows: dict[int, Row] = field(default_factory=lambda: defaultdict(dict))
    merged: list[tuple[range, range]] = field(default_factory=list)
    hidden_rows: set[int] = field(default_factory=set)
    links: dict[tuple[int, int], str] = field(default_factory=dict)
    merges_hide: bool = True  # whether a merged cell hides the text of those that it covers
    text_boxes: list[str] = field(default_factory=list)
    cells: int = 0
    characters: int = 0
    plain_rows: set[int] = field(default_factory=set)
    _hidden_columns: bytearray = field(default_factory=lambda: bytearray(MOST_COLUMNS))

    def put(self, row: int, column: int, text: str, *, is_bold: bool) -> None:
        if not text.strip() or not 0 <= column < MOST_COLUMNS:
            return
        self.cells += 1
        self.characters += len(text)
        _check_size(self.cells, self.characters)
        if self.cells % _CELLS_A_STEP == 0:
            advance()
        self.rows[row][column] = blocks.unwrap(text)
        if not is_bold:
            self.plain_rows.add(row)

    def hide_columns(self, start: int, stop: int) -> None:
        count = len(range(MOST_COLUMNS)[start:stop])
        self._hidden_columns[start:stop] = b"\1" * count

    def lines(self) -> Iterator[Line]:
        """Gives the rows that are seen, as if the hidden rows and columns were not there."""
        self._repeat_merged()
        width = max(map(max, self.rows.values()), default=-1) + 1
        seen = (column for column in range(width) if not self._hidden_columns[column])
        places = {column: place for place, column in enumerate(seen)}
        hidden = sorted(self.hidden_rows)
        for number in sorted(self.rows.keys() - self.hidden_rows):
            row = sorted(self.rows[number].items())
            if cells := {places[column]: text for column, text in row if column in places}:
                place = number - bisect_left(hidden, number)
                yield Line(place, cells, is_bold=number not in self.plain_rows)

    def seen_links(self) -> Iterator[tuple[str, str]]:
        for (row, column), url in self.links.items():
            text = self.rows.get(row, {}).get(column)
            if text and row not in self.hidden_rows and not self._hidden_columns[column]:
                yield url, text

    def _repeat_merged(self) -> None:
        """Repeats each merged cell in the rows that have text, for as long as that costs little."""
        numbers = sorted(self.rows)
        width = max(map(max, self.rows.values()), default=-1) + 1
        allowance = repeat_allowance(self.cells, self.characters)
        for rows, columns in reversed(self.merged):
            text = self.rows.get(rows.start, {}).get(columns.start, "")
            down = range(bisect_left(numbers, rows.start), bisect_left(numbers, rows.stop))
            across = range(columns.start, min(columns.stop, width))
            cost = len(down) * len(across) * (len(text) + 3)
            if text and cost <= allowance:
                allowance -= cost
                for at in down:
                    row = self.rows[numbers[at]]
                    row |= {e: text for e in across if self.merges_hide or e not in row}


def workbook_document(sheets: Iterable[Sheet]) -> Document:
    parts: list[str] = []
    links: list[tuple[str, str]] = []
    cells = characters = 0
    for sheet in sheets:
        cells, characters = cells + sheet.cells, characters + sheet.characters
        _check_size(cells, characters)
        advance()
        content = [*sheet_blocks(list(sheet.lines())), *map(blocks.paragraph, sheet.text_boxes)]
        if any(content):
            parts += [blocks.heading(sheet.name.strip() or "Sheet", 1), *filter(None, content)]
        links += sheet.seen_links()
        advance()
    return Document(text="\n\n".join(parts), links=web_links(links))


def _check_size(cells: int, characters: int) -> None:
    if cells > _MOST_CELLS:
        raise unreadable(f"It has more than {_MOST_CELLS:,} filled cells.")
    if characters > LONGEST_TEXT:
        raise unreadable(f"It holds more than {LONGEST_TEXT:,} characters of text.")
