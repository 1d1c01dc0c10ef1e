"""Replaces the lines of a page's tables with the tables."""

from collections.abc import Iterable

from doggedly.readers.pdf_layout.drawings import Rules
from doggedly.readers.pdf_layout.layout import page_columns
from doggedly.readers.pdf_layout.lines import Line, Table, joined
from doggedly.readers.pdf_layout.tables.aligned import aligned_tables
from doggedly.readers.pdf_layout.tables.cells import UNITS, Row, rows_of
from doggedly.readers.pdf_layout.tables.ruled import ruled_tables
from doggedly.readers.pdf_layout.words import Word

_LONGEST_UNITS = 160


def with_tables(lines: list[Line], rules: Rules, turned: list[Word]) -> list[Line]:
    """Puts each table in the place of its lines. `turned` words are read only in a ruled cell."""
    lines = _replaced(lines, ruled_tables(lines, rules, turned))
    found: list[tuple[Table, list[Row]]] = []
    for column in page_columns(lines):
        # A table that was found already parts the lines above it from those below.
        rows = rows_of([line for line in column if not line.table], rules.down)
        for bottom in [*sorted(line.y for line in column if line.table), float("inf")]:
            found += aligned_tables([row for row in rows if row[0].y < bottom], rules)
            rows = [row for row in rows if row[0].y >= bottom]
    return _with_units(_replaced(lines, found))


def _replaced(lines: list[Line], found: Iterable[tuple[Table, list[Row]]]) -> list[Line]:
    owners: dict[tuple[float, float], Line] = {}
    for table, rows in found:
        cells = [cell for row in rows for cell in row]
        whole = cells[0]._replace(
            text=" ".join(cell.text for cell in cells),
            left=min(cell.left for cell in cells),
            right=max(cell.right for cell in cells),
            words=(),
            spaced=False,
            table=table,
        )
        owners |= {(word.left, word.y): whole for cell in cells for word in cell.words}
    if not owners:
        return lines
    kept: dict[Line, None] = {}
    for line in lines:
        tables = [owners[word.left, word.y] for word in line.words if (word.left, word.y) in owners]
        rest = [word for word in line.words if (word.left, word.y) not in owners]
        kept |= dict.fromkeys(tables or [line])
        if tables and any(word.text.strip(".·…_") for word in rest):
            kept[joined(rest, line.page)] = None
    return [line for line in kept if line.text]


def _with_units(lines: list[Line]) -> list[Line]:
    """Gives each table the line above it that names its units, before that can join a title."""
    taken, tops = set(), {}
    for line in lines:
        if table := line.table:
            beside = (each for each in lines if each.left < line.right and line.left < each.right)
            above = [each for each in beside if 0 < line.y - each.y < 9 * line.size]
            for number, each in enumerate(sorted(above, key=lambda each: -each.y)[:3]):
                if each.table:
                    break
                if len(each.text) < _LONGEST_UNITS and UNITS.fullmatch(each.text):
                    table.caption = f"{each.text} {table.caption}".strip()
                    taken.add(each)
                    if not number:
                        tops[line] = line._replace(y=each.y)
    return [tops.get(line, line) for line in lines if line not in taken]
