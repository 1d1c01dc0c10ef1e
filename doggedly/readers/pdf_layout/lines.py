"""The lines of a page. Distances are in font sizes."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise, takewhile
from typing import NamedTuple

from pypdfium2 import PdfPage

from doggedly.core.text.decoding import clean
from doggedly.readers.blocks import unwrap
from doggedly.readers.pdf_layout.words import Word, words_of

FIGURE = re.compile(r"[-−+<>$€£(]?\d[\d.,]*[%)*]*")
_DECIMAL = re.compile(r"[-−]?\d+\.\d+")
_LIGATURE = re.compile("[\ufb00-\ufb06]")
_NO_GAP, _CELL_GAP, _WIDE_GAP = 0.08, 0.7, 2.5
_NARROWEST_PROSE = 10


class Line(NamedTuple):
    """`y` is the baseline, and grows down the page. Only a table's row has `cells`."""

    text: str
    page: int
    left: float
    right: float
    y: float
    size: float
    bold: bool
    cells: tuple[str, ...] = ()

    @property
    def is_prose(self) -> bool:
        return not self.cells and self.right - self.left >= _NARROWEST_PROSE * self.size


def lines_of(page: PdfPage, number: int) -> list[Line]:
    """Lists a page's lines in the order in which they were drawn."""
    rows: list[list[Word]] = []
    for word in words_of(page.get_textpage()):
        if rows and abs(word.y - rows[-1][-1].y) < 0.6 * max(rows[-1][-1].size, word.size):
            rows[-1].append(word)
        else:
            rows.append([word])
    return [line for row in rows for line in _parted(row, number) if line.text]


def _parted(row: list[Word], page: int) -> Iterator[Line]:
    """Splits a row at wide gaps, which part cells, or columns that were drawn across the page."""
    gaps = [max(b.left - a.right, a.left - b.right) / max(a.size, b.size) for a, b in pairwise(row)]
    # Columns of figures may stand as close as words.
    figures = len(list(takewhile(lambda word: _DECIMAL.fullmatch(word.text), reversed(row))))
    close = len(row) - figures if figures > 2 else len(row)
    cuts = [at for at, gap in enumerate(gaps, 1) if gap > _CELL_GAP or at >= close]
    parts = [_joined(row[start:end], page) for start, end in pairwise([0, *cuts, len(row)])]
    if len(parts) == 1 or all(part.is_prose for part in parts):
        yield from parts
        return
    # Justified text may be loose too, and so is the space after a heading's number.
    has_figures = sum(bool(FIGURE.fullmatch(part.text)) for part in parts[1:]) >= len(parts) / 2
    if has_figures or max(gaps) > _WIDE_GAP:
        yield _joined(row, page)._replace(cells=tuple(part.text for part in parts))
    else:
        yield _joined(row, page)


def _joined(words: list[Word], page: int) -> Line:
    sizes: Counter[float] = Counter()
    for word in words:
        sizes[word.size] += len(word.text)
    size = sizes.most_common(1)[0][0]
    y = next(word.y for word in words if word.size == size)
    text, was_raised = "", False
    for before, word in zip([None, *words], words, strict=False):
        is_raised = word.size < 0.9 * size and word.y < y - 0.2 * size
        if is_raised and not was_raised and any(map(str.isdigit, word.text)):
            text += "^"
        elif before and (not _touch(before, word) or (was_raised and word.text[0].isalnum())):
            text += " "
        text, was_raised = text + word.text, is_raised
    left, right = min(word.left for word in words), max(word.right for word in words)
    bold = words[-1].bold and all(word.bold for word in words if word.text[0].isalpha())
    return Line(_spelt(text), page, left, right, y, size, bold)


def _touch(before: Word, word: Word) -> bool:
    """Whether PDFium only guessed the space between them. An italic f spans a real one."""
    return abs(word.left - before.right) < _NO_GAP * word.size and not before.text.endswith("f")


def _spelt(text: str) -> str:
    text = re.sub("\xad$", "-", text).encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    text = _LIGATURE.sub(lambda found: unicodedata.normalize("NFKC", found[0]), text)
    return unwrap(clean(text))
