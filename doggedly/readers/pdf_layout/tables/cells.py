"""Cuts lines into cells, and gathers the cells into rows by their baselines."""

import re
from collections.abc import Iterable, Iterator
from itertools import pairwise

from doggedly.readers.pdf_layout.drawings import Rule, between
from doggedly.readers.pdf_layout.lines import BULLET, CELL_GAP, Extent, Line, gap, joined
from doggedly.readers.pdf_layout.words import Word

Row = list[Line]
"""The cells on one baseline, from left to right. A cell that wraps is in several rows."""

_CURRENCY = r"(?:[A-Z]{0,2}[$€£¥₹₩])"
_DIGITS = r"\.?\d(?:e[-+−]?\d|[\d.,'’]| \d{3})*"
_AMOUNT = rf"[-−–+<>~≈(\s]*{_CURRENCY}?[-−–+(\s]*{_DIGITS}[\s)%×x*†‡¢€KMB]*(?:bps|pts?)?"
_NOTHING = rf"{_CURRENCY}?\s*(?:[-–—−]+|\*+|n/?[am]|n\.[am]\.)\s*%?"
_FIGURE = re.compile(
    rf"(?:{_AMOUNT}(?:[±/(–-]{_AMOUNT}){{0,2}}|{_NOTHING})(?:\s?\[.{{1,9}}\])*", re.I
)
_YEAR = re.compile(r"(?:19|20)\d\d(?:\s?[-–/]\s?\d{2,4})?\**(?:\s?[\[(].{1,9}[\])])*")
_LONGEST_FIGURE = 40
_SIGN = re.compile(rf"{_CURRENCY}\(?|\(")
_SUFFIX = re.compile(r"[)%]+|\)?(?:pts?|bps)|\[.{1,9}\]")
_DECIMAL = re.compile(r"[-−($]*\d+(?:[.,]\d+)+[)%*]*")
_LEADER = re.compile(r"[.·…_]{4,}$|^[.·…]+$")
_MARKER = re.compile(
    r"[^\w\s]|o|\(?(?:\d{1,3}|[a-zA-Z]|[ivx]{1,5})[.)]|\[\w{1,3}\]|\d+(?:\.\d+)+\.?"
    r"|[A-Z]\w+ [\dIVX.]+[A-Z]?\."
)
LABEL = re.compile(r"(?:Table|Figure|Fig\.|Example|Listing) [\d.-]+:?", re.I)
_SCALE = r"\b(?:thousands|millions|billions|000s)\b|['’]000\b"
UNITS = re.compile(
    rf"\(.*(?:{_SCALE}).*\)|[^\d.]{{0,30}}\bin (?:\S+ )?(?:{_SCALE})[^.]*|\(?unaudited\)?", re.I
)

# In font sizes: lines that overlap in height, and the loosest that a cell's lines are set.
STAGGERED, LOOSEST = 0.92, 1.6
_ALWAYS_A_GAP = 1.5


def is_figure(text: str) -> bool:
    """Whether it is a number or stands for a missing one. Years head columns, so they are not."""
    return len(text) < _LONGEST_FIGURE and bool(_FIGURE.fullmatch(text)) and not is_year(text)


def is_year(text: str) -> bool:
    return bool(_YEAR.fullmatch(text))


def figures_in(row: Row) -> Row:
    """Picks a row's figures. A first cell with words after it only numbers the row or a note."""
    figures = [cell for cell in row if is_figure(cell.text)]
    is_mark = len(row) > 1 or re.fullmatch(r"\(\d\)", row[0].text)
    return [] if figures == row[:1] and is_mark else figures


def overlap(cell: Line, extent: Extent) -> float:
    return min(cell.right, extent[1]) - max(cell.left, extent[0])


def step(above: Row, row: Row) -> float:
    """How far below the one row the other is, in font sizes."""
    return (row[0].y - above[0].y) / max(above[0].size, row[0].size)


def rows_of(lines: Iterable[Line], down: list[Rule]) -> list[Row]:
    rows: list[Row] = []
    for cell in sorted((cell for line in lines for cell in _cells(line, down)), key=lambda c: c.y):
        if rows and cell.y - rows[-1][0].y < 0.42 * max(cell.size, rows[-1][0].size):
            rows[-1].append(cell)
        else:
            rows.append([cell])
    return [_closed_up(sorted(row, key=lambda cell: cell.left), down) for row in rows]


def _cells(line: Line, down: list[Rule]) -> Iterator[Line]:
    words = _without_leaders(line.words)
    gaps = [gap(*pair) for pair in pairwise(words)]
    # The spaces of justified text are wide, but all alike.
    usual = sorted(gaps)[(len(gaps) - 1) // 4] if len(gaps) > 2 else 0
    widest = min(max(CELL_GAP, 1.6 * usual), _ALWAYS_A_GAP)
    cuts = [
        at
        for at, width in enumerate(gaps, 1)
        if width > widest or _has_rule_between(words[at - 1], words[at], down)
    ]
    # Columns of figures may stand as close as words.
    if cuts or (len(words) > 2 and all(_DECIMAL.fullmatch(word.text) for word in words[-3:])):
        close = [at for at in range(1, len(words)) if _are_figures(words[at - 1], words[at])]
        cuts = sorted({*cuts, *close})
    if not cuts and len(words) == len(line.words):
        yield line
    elif words:
        parts = (joined(words[a:b], line.page) for a, b in pairwise([0, *cuts, len(words)]))
        yield from (part for part in parts if part.text)


def _without_leaders(words: tuple[Word, ...]) -> list[Word]:
    marks = "".join(word.text for word in words).replace("…", "...")
    is_led = marks.count(".") + marks.count("_") > 3
    kept = []
    for word in words:
        if not is_led or (text := _LEADER.sub("", word.text[:500])) == word.text[:500]:
            kept.append(word)
        elif text:
            right = min(word.right, word.left + 0.5 * word.size * len(text))
            kept.append(word._replace(text=text, right=right))
    return kept


def _has_rule_between(before: Word, word: Word, down: list[Rule]) -> bool:
    rules = between(down, before.right - 0.5, word.left + 0.5)
    return any(rule.start < word.y - 0.6 * word.size and word.y < rule.end for rule in rules)


def _are_figures(before: Word, word: Word) -> bool:
    if before.size != word.size or gap(before, word) < 0.15 or before.text.endswith(","):
        return False
    if word.text[0] in "$£¥":
        is_after_figure = (
            is_figure(before.text) or is_year(before.text) or before.text in (")", "%")
        )
        return is_after_figure or gap(before, word) > 0.5
    if _DECIMAL.fullmatch(word.text) and word.text[0] != "(":
        return is_figure(before.text) and not (before.text.isdigit() or len(before.text) == 1)
    return gap(before, word) > 0.5 and is_figure(before.text) and is_figure(word.text)


def _closed_up(row: Row, down: list[Rule]) -> Row:
    """Joins what belongs to one cell: a figure and its signs, an item and its bullet."""
    closed: Row = []
    for cell in row:
        if closed and _belong_together(closed[-1], cell, row, down):
            closed[-1] = joined([*closed[-1].words, *cell.words], cell.page)
        else:
            closed.append(cell)
    return closed


def _belong_together(before: Line, cell: Line, row: Row, down: list[Rule]) -> bool:
    if LABEL.match(row[0].text) and not any(is_figure(each.text) for each in row):
        return cell.left - before.right < 4 * cell.size
    if _SIGN.fullmatch(before.text):
        return is_figure(cell.text) or is_year(cell.text)
    if _has_rule_between(before.words[-1], cell.words[0], down):
        return False
    width = (cell.left - before.right) / max(before.size, cell.size)
    is_note = cell.size < 0.85 * before.size and cell.y < before.y - 0.15 * before.size
    is_note |= cell.size < 0.75 * before.size and len(cell.text) < 5
    if _SUFFIX.fullmatch(cell.text) or is_note:
        return width < _ALWAYS_A_GAP if is_note else width < 3 and is_figure(before.text)
    if BULLET.fullmatch(before.text):
        return width < 4
    is_heading = before.text.isdigit() and before.bold and cell.bold and width < 2
    is_marker = _MARKER.fullmatch(before.text) or before.size < 0.85 * cell.size or is_heading
    if is_marker and len(row) == 2 and not is_figure(cell.text) and width < 5:
        return True
    return width < 0.4 and not (
        is_figure(before.text) or is_figure(cell.text) or _SIGN.fullmatch(cell.text)
    )
