"""Cuts a table where a header comes again in its body, so that no row stands under a false one."""

from collections.abc import Iterator

from doggedly.readers.tables.cells import (
    Row,
    has_value,
    is_amount,
    is_subheading,
    is_units,
    only_text,
)
from doggedly.readers.tables.headers import Table, with_units_in_titles

_LONGEST_NAME = 100
_MOST_SUBHEADINGS = 8


def table_parts(table: Table) -> Iterator[Table]:
    """Drops each repeat of the header, and starts a new table at each other header."""
    titles, header, rows = table
    body: list[Row] = []
    run: list[Row] = []
    is_titled = False
    for row in rows:
        if header and _names_columns(row, table.header):
            run.append(row)
            continue
        if run and not _heads(run, row, header, body):
            body += run
        elif run:
            moved = [body.pop()] if body and is_subheading(body[-1]) else []
            if moved and titles and not is_titled and moved[0][0] not in titles:
                # Each part has a title, so the first title is not that of the whole.
                body.insert(0, {0: titles[-1]})
                titles, is_titled = titles[:-1], True
            if any(each not in header for each in run):
                yield with_units_in_titles(Table(titles, header, body))
                header, body = _next_header(header, run), []
            body += [each for each in moved if each[0] not in titles]
        run = []
        body.append(row)
    yield with_units_in_titles(Table(titles, header, body + [r for r in run if r not in header]))


def _names_columns(row: Row, header: list[Row]) -> bool:
    """Whether a row might be a header: it has no figures, and no label of its own."""
    if is_subheading(row):
        return False
    label = row.get(0, "")
    if label and not is_units(label) and all(label != level.get(0) for level in header):
        return False
    names = [text for at, text in row.items() if at]
    return row in header or all(
        has_value(name) and len(name) <= _LONGEST_NAME and not is_amount(name) for name in names
    )


def _heads(run: list[Row], following: Row, header: list[Row], body: list[Row]) -> bool:
    if all(row in header for row in run):
        return True
    if all(map(is_subheading, body[-_MOST_SUBHEADINGS:])):
        return False
    named = {at for row in run for at in row} - {0}
    if len(named) < 2 or len(run) > len(header) + 2:
        return False
    if is_subheading(following):
        return any(char.isdigit() for row in run for name in row.values() for char in name)
    values = [text for at, text in following.items() if at in named and has_value(text)]
    figures = [text for text in values if is_amount(text)]
    return len(figures) > len(values) / 2


def _next_header(header: list[Row], run: list[Row]) -> list[Row]:
    """A header that tells no columns apart, such as one date across them, keeps the old names."""

    def is_across(level: Row) -> bool:
        return bool(only_text({at: name for at, name in level.items() if at}))

    if not all(map(is_across, run)):
        return run
    are_units = {is_units(level[max(level)]) for level in run}
    replaced = [row for row in header if is_across(row) and is_units(row[max(row)]) in are_units]
    kept = [level for level in header if level not in replaced]
    return [*kept, *run] if are_units == {True} else [*run, *kept]
