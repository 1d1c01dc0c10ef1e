"""The words of a page as PDFium gives them, and its lines. Distances are in font sizes."""

import ctypes
import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from itertools import groupby, pairwise, takewhile
from typing import NamedTuple

import pypdfium2.raw as pdfium
from pypdfium2 import PdfPage, PdfTextPage

from doggedly.core.text.decoding import clean
from doggedly.readers.blocks import unwrap

# PDFium puts one of these in place of a hyphen and the line break after it.
_HYPHENS = "\x02\ufffe"
_WORD = re.compile(rf"[^\s{_HYPHENS}]+[{_HYPHENS}]?")
_ACCENTS = dict(
    zip("´¨ˆ˜ˇ˘˚¸˝", "\u0301\u0308\u0302\u0303\u030c\u0306\u030a\u0327\u030b", strict=True)
)
_BOLD = re.compile(rb"bold|black|heavy|demi|-medi$|cmbx|\.B$", re.I)

FIGURE = re.compile(r"[-−+<>$€£(]?\d[\d.,]*[%)*]*")
_DECIMAL = re.compile(r"[-−]?\d+\.\d+")
_LIGATURE = re.compile("[\ufb00-\ufb06]")
_NO_GAP, _CELL_GAP, _WIDE_GAP = 0.08, 0.7, 2.5
_NARROWEST_PROSE = 10


class Word(NamedTuple):
    """`y` is the baseline, and grows down the page."""

    text: str
    left: float
    right: float
    y: float
    size: float
    bold: bool


def _words_of(page: PdfTextPage) -> list[Word]:
    """Lists the words in the page's main direction. The rest are stamps and axis labels."""
    codes = (pdfium.FPDFText_GetUnicode(page.raw, at) for at in range(page.count_chars()))
    letters = [chr(code) if 0 < code < 0x110000 else "\ufffd" for code in codes]
    text = "".join(letters)
    for accent in re.finditer(f"[{''.join(_ACCENTS)}]", text):
        _place_accent(page, letters, accent.start())
    directions: dict[int, list[Word]] = {}
    for found in _WORD.finditer(text):
        for part in _of_one_size(page, letters, range(*found.span())):
            spelling = re.sub(f"[{_HYPHENS}]", "-", "".join(letters[at] for at in part))
            degrees, word = _measured(page, spelling, part[0], part[-1])
            directions.setdefault(degrees, []).append(word)
    return max(directions.values(), key=len, default=[])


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
    for word in _words_of(page.get_textpage()):
        if rows and abs(word.y - rows[-1][-1].y) < 0.6 * max(rows[-1][-1].size, word.size):
            rows[-1].append(word)
        else:
            rows.append([word])
    return [line for row in rows for line in _parted(row, number) if line.text]


def _place_accent(page: PdfTextPage, letters: list[str], accent: int) -> None:
    """Puts an accent on its letter. TeX draws it apart, anywhere in the line."""
    left, bottom, right, _ = page.get_charbox(accent)
    for at in range(max(accent - 150, 0), min(accent + 150, len(letters))):
        if letters[at].isalpha() and letters[at] not in _ACCENTS:
            box = page.get_charbox(at)
            height = box[3] - box[1]
            if (
                box[0] < (left + right) / 2 < box[2]
                and -0.7 < (bottom - box[1]) / (height or 1) < 2
            ):
                letters[at] = letters[at].replace("ı", "i") + _ACCENTS[letters[accent]]
                letters[accent] = ""
                return


def _of_one_size(page: PdfTextPage, letters: list[str], word: range) -> Iterator[list[int]]:
    """Splits a word where its size changes, so that 10⁶ is never 106."""
    kept = [at for at in word if letters[at]]
    if any(letters[at].isdigit() for at in kept):
        yield from (list(part) for _, part in groupby(kept, lambda at: _type_at(page, at)[0]))
    elif kept:
        yield kept


def _type_at(page: PdfTextPage, at: int) -> tuple[float, float]:
    """The size of a character, and the angle of its baseline."""
    matrix = pdfium.FS_MATRIX()
    pdfium.FPDFText_GetMatrix(page.raw, at, matrix)
    size = abs(pdfium.FPDFText_GetFontSize(page.raw, at)) * math.hypot(matrix.c, matrix.d)
    return round(size, 1) or 1, math.atan2(matrix.b, matrix.a)


def _measured(page: PdfTextPage, text: str, first: int, last: int) -> tuple[int, Word]:
    x, y, font = ctypes.c_double(), ctypes.c_double(), ctypes.create_string_buffer(128)
    pdfium.FPDFText_GetCharOrigin(page.raw, first, x, y)
    pdfium.FPDFText_GetFontInfo(page.raw, first, font, len(font), None)
    size, angle = _type_at(page, first)
    cos, sin = math.cos(angle), math.sin(angle)
    box = page.get_charbox(last, loose=True)
    edges = [
        x.value * cos + y.value * sin,
        box[0] * cos + box[1] * sin,
        box[2] * cos + box[3] * sin,
    ]
    down, bold = x.value * sin - y.value * cos, bool(_BOLD.search(font.value))
    direction = round(math.degrees(angle) / 10) % 36
    return direction, Word(text, min(edges), max(edges), down, size, bold)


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
