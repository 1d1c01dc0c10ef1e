"""Gives a sheet's tables what SQL needs: names, a type for each column, and no rows of totals."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice

from doggedly.readers.tables.cells import NOT_CALCULATED, has_value
from doggedly.toolbox.sheets.grids import Grid, grids_in
from doggedly.toolbox.sheets.numbers import comma_votes, is_code, number_in

# A column is one of numbers if at least this share of its values are.
_SHARE_OF_NUMBERS = 0.75
_LONGEST_NAME = 60
_VALUES_POLLED = 5000
_TOTAL = re.compile(
    r"\b(?:(?:sub)?total\w{0,2}|totaux|sum|\w*summe|(?:ins)?gesamt|итого)\b|[合总總小][计計]",
    re.IGNORECASE,
)


@dataclass
class Column:
    """`doubts` say why a figure worked out from the column may be wrong."""

    name: str
    values: Sequence[float | str | None]
    is_number: bool = False
    unit: str = ""
    doubts: list[str] = field(default_factory=list)


@dataclass
class Table:
    """`place` says where it is in which file. `totals` counts the rows of sums left out."""

    name: str
    place: str
    columns: list[Column]
    totals: int = 0
    doubts: list[str] = field(default_factory=list)


def sql_names(texts: Iterable[str], fallback: str) -> list[str]:
    """Makes a different plain name of each text."""
    names: dict[str, None] = {}
    for at, text in enumerate(texts, 1):
        words = re.findall(r"[^\W_]+", text.lower().replace("%", " percent "))
        base = "_".join(words)[:_LONGEST_NAME] or f"{fallback}_{at}"
        base = name = f"{fallback}_{base}" if base[0].isdigit() else base
        count = 1
        while name in names:
            count += 1
            name = f"{base}_{count}"
        names[name] = None
    return list(names)


def tables_in(name: str, file: str, text: str) -> Iterator[Table]:
    """Each table's name starts with the file's `name`, and has `__` before any more."""
    grids = grids_in(text)
    parts = sql_names((grid.sheet for grid in grids), "table")
    counts = Counter(grid.sheet for grid in grids)
    for grid, part in zip(grids, parts, strict=True):
        among = f"one of {counts[grid.sheet]} tables" if counts[grid.sheet] > 1 else ""
        place = ", ".join(filter(None, (file, grid.sheet, among, grid.caption)))
        yield _table(f"{name}__{part}" if len(grids) > 1 else name, place, grid)


def _table(name: str, place: str, grid: Grid) -> Table:
    cells = list(zip(*grid.rows, strict=True))
    votes = [comma_votes(islice(dict.fromkeys(texts), _VALUES_POLLED)) for texts in cells]
    # "1.234" alone could be either, so such a column goes with the rest of its table.
    usual = max(votes) > 0 and min(votes) >= 0
    columns = [
        _column(title, texts, decimal_comma=vote > 0 if vote else usual)
        for title, texts, vote in zip(sql_names(grid.header, "column"), cells, votes, strict=True)
    ]
    table = Table(name, place, columns)
    if grid.guesses:
        table.doubts.append(
            f"{grid.guesses} lines of {name} were taken for the rest of a long row above them, "
            "so a count of rows may be too low."
        )
    if len(cells) > 2 and (lone := sum(row.count("") == len(row) - 1 for row in grid.rows)):
        table.doubts.append(f"{lone} rows of {name} have only one cell, and may be notes.")
    _set_totals_aside(table, len(grid.rows))
    return table


def _column(name: str, texts: Sequence[str], *, decimal_comma: bool) -> Column:
    read = {t: number_in(t, decimal_comma=decimal_comma) for t in set(texts) if has_value(t)}
    filled = [text for text in texts if text in read]
    odd = [text for text in filled if read[text] is None]
    doubts = []
    if missing := texts.count(NOT_CALCULATED):
        doubts.append(f"{missing} formulas in {name} have no saved result, and count as empty.")
    if not filled or len(odd) > (1 - _SHARE_OF_NUMBERS) * len(filled) or any(map(is_code, read)):
        words = [None if text in ("", NOT_CALCULATED) else text for text in texts]
        return Column(name, words, doubts=doubts)
    if odd:
        doubts.append(
            f"{len(odd)} of the values of {name} are not numbers, such as “{odd[0][:40]}”, "
            "and count as empty."
        )
    units = sorted({number.unit for number in read.values() if number} - {""})
    if len(units) > 1:
        doubts.append(f"{name} mixes {' and '.join(units)}, which were not converted.")
    values = [number.value if (number := read.get(text)) else None for text in texts]
    return Column(name, values, True, " or ".join(units), doubts)


def _set_totals_aside(table: Table, count: int) -> None:
    """A row of totals would be added in twice. It is one if it says so and the figures agree."""
    numbers = [each.values for each in table.columns if each.is_number]
    labels = [each.values for each in table.columns if not each.is_number]
    kept: list[int] = []
    group = 0
    unproven: list[str] = []
    for at in range(count):
        label = next((str(values[at]) for values in labels if values[at]), "")
        says_so = len(label) <= _LONGEST_NAME and bool(_TOTAL.search(label))
        may_be = says_so or (at == count - 1 and not label and at > 1)
        # A list of things that are all called "Total …" is not searched again for each.
        if may_be and len(unproven) < 20 and _is_sum(numbers, at, kept[group:], kept):
            group = len(kept)
            continue
        if says_so and numbers:
            unproven.append(label)
        kept.append(at)
    if unproven:
        table.doubts.append(
            f"{table.name} has rows such as “{unproven[0]}”, which may be totals of other rows."
        )
    if len(kept) < count:
        table.totals = count - len(kept)
        for column in table.columns:
            column.values = [column.values[at] for at in kept]


def _is_sum(columns: list[Sequence[float | str | None]], row: int, *groups: list[int]) -> bool:
    """One column that adds up will do, as others may hold rates or years. But a single row sums to
    itself, so its total must repeat all of it."""
    figures = [(each, total) for each in columns if isinstance(total := each[row], float) and total]
    for rows in filter(None, groups):
        sums = (
            math.fsum(v for at in rows if isinstance(v := each[at], float)) for each, _ in figures
        )
        # Shown figures are rounded.
        agree = [
            math.isclose(s, total, rel_tol=1e-3)
            for s, (_, total) in zip(sums, figures, strict=True)
        ]
        if any(agree) and (len(rows) > 1 or all(agree)):
            return True
    return False
