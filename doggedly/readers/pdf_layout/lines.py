"""From the words of a page to its lines. Distances are in font sizes."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise
from typing import NamedTuple

from doggedly.core.text.decoding import clean
from doggedly.readers import blocks
from doggedly.readers.pdf_layout.drawings import Rule, between
from doggedly.readers.pdf_layout.words import Word
from doggedly.readers.raised import raised_text

BULLET = re.compile(r"[•◦▪‣●■⚫◼⬥◆❖➢⮚\uf0b7\uf0a7]\s*|· |·$")
_FIGURE = re.compile(r"[-−+<>$€£(]?\d[\d.,]*[%)*]*")
_LIGATURE = re.compile("[\ufb00-\ufb06]")
_NO_GAP, CELL_GAP, _WIDE_GAP = 0.08, 0.7, 2.5
_NARROWEST_PROSE = 10

Extent = tuple[float, float]


@dataclass(eq=False)
class Table:
    """`header_rows` is None if the page does not show whether there is a header."""

    rows: list[list[str]]
    header_rows: int | None
    columns: list[Extent]
    bottom: float
    caption: str = ""


class Line(NamedTuple):
    """`y` is the baseline, and grows down the page. A `spaced` line has gaps too wide for prose.

    A whole `table` stands among the lines as one, at the place of its first row.
    """

    text: str
    page: int
    left: float
    right: float
    y: float
    size: float
    bold: bool
    monospaced: bool
    words: tuple[Word, ...] = ()
    spaced: bool = False
    table: Table | None = None

    @property
    def is_prose(self) -> bool:
        return not self.spaced and self.right - self.left >= _NARROWEST_PROSE * self.size

    @property
    def middle(self) -> float:
        return (self.left + self.right) / 2

    @property
    def bottom(self) -> float:
        return self.table.bottom if self.table else self.y


def lines_of(words: list[Word], strokes: list[Rule], page: int) -> list[Line]:
    """Lists a page's lines in the order in which they were drawn. `strokes` are sorted."""
    rows: list[list[Word]] = []
    for word in (word._replace(order=at) for at, word in enumerate(words)):
        if rows and abs(word.y - rows[-1][-1].y) < 0.6 * max(rows[-1][-1].size, word.size):
            rows[-1].append(word)
        else:
            rows.append([word])
    return [line for row in rows for line in _parted(_struck(row, strokes), page) if line.text]


def gap(before: Word, word: Word) -> float:
    return max(word.left - before.right, before.left - word.right) / max(before.size, word.size)


def _struck(row: list[Word], strokes: list[Rule]) -> list[Word]:
    """Marks the words that a stroke runs through. One that runs far past them is a drawing's."""
    y, size = max((word.y, word.size) for word in row)
    for stroke in between(strokes, y - 0.45 * size, y - 0.17 * size):
        crossed = {
            word
            for word in row
            if min(word.right, stroke.end) - max(word.left, stroke.start)
            > 0.6 * (word.right - word.left)
            and 0.17 < (word.y - stroke.at) / word.size < 0.45
        }
        width = sum(word.right - word.left + word.size for word in crossed)
        if stroke.end - stroke.start < width and any(w.text.strip("-–—−=") for w in crossed):
            row = [word._replace(struck=True) if word in crossed else word for word in row]
    return row


def _parted(row: list[Word], page: int) -> Iterator[Line]:
    """Splits a row that was drawn across the columns of a page."""
    gaps = [gap(*pair) for pair in pairwise(row)]
    cuts = [at for at, width in enumerate(gaps, 1) if width > CELL_GAP]
    parts = [joined(row[start:end], page) for start, end in pairwise([0, *cuts, len(row)])]
    if len(parts) == 1 or all(part.is_prose for part in parts):
        yield from parts
        return
    # Justified text may be loose too, and so is the space after a heading's number.
    has_figures = sum(bool(_FIGURE.fullmatch(part.text)) for part in parts[1:]) >= len(parts) / 2
    is_item = len(parts) == 2 and len(parts[0].text) < 6 and parts[1].is_prose
    yield joined(row, page)._replace(spaced=has_figures or (max(gaps) > _WIDE_GAP and not is_item))


def joined(words: Sequence[Word], page: int) -> Line:
    sizes: Counter[float] = Counter()
    for word in words:
        sizes[word.size] += len(word.text)
    size = max(sizes, key=sizes.__getitem__)
    if len(sizes) > 1 and words[0].size > size and _touch(words[0], words[1]):
        size = words[0].size if sizes[size] < 8 else size  # the raised part may be the longer
    y = next(word.y for word in words if word.size == size)
    text = _written(words, y, size)
    left, right = min(word.left for word in words), max(word.right for word in words)
    lettered = [word for word in words if word.size == size and word.text[0].isalpha()]
    bold = all(word.bold for word in lettered or words)
    monospaced = all(word.monospaced for word in lettered or words)
    return Line(_spelt(text), page, left, right, y, size, bold, monospaced, tuple(words))


def _written(words: Sequence[Word], y: float, size: float) -> str:
    """Joins words, and writes those that are raised or struck out so that they keep their sense."""
    spaces = ["", *("" if _touch(*pair) else " " for pair in pairwise(words))]

    def manner(each: tuple[str, Word]) -> str:
        word = each[1]
        is_raised = word.size < 0.9 * size and word.y < y - 0.2 * size
        return "struck" if word.struck else "raised" if is_raised else ""

    runs = [
        (kind, "".join(space + word.text for space, word in run))
        for kind, run in groupby(zip(spaces, words, strict=True), manner)
    ]
    text = ""
    for (kind, run), (_, after) in pairwise([*runs, ("", "")]):
        if kind == "struck":
            text += f" {blocks.struck(run)}"
        elif kind == "raised":
            is_prefix = run[0] == " " and after[:1].isalnum()
            text += " " * is_prefix
            text += raised_text(text, run.strip(), after)
        else:
            text += run
    return text


def _touch(before: Word, word: Word) -> bool:
    """Whether PDFium only guessed the space between them. An italic f spans a real one."""
    return abs(word.left - before.right) < _NO_GAP * word.size and not before.text.endswith("f")


def _spelt(text: str) -> str:
    if not text.isascii():
        text = re.sub("\xad$", "-", text)
        text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        text = _LIGATURE.sub(lambda found: unicodedata.normalize("NFKC", found[0]), text)
    return blocks.unwrap(clean(text))
