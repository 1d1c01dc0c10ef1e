"""The words of a page as PDFium gives them, each with its place and type."""

import ctypes
import math
import re
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

import pypdfium2.raw as pdfium
from pypdfium2 import PdfTextPage

# PDFium puts one of these in place of a hyphen and the line break after it.
_HYPHENS = "\x02\ufffe"
_WORD = re.compile(rf"[^\s{_HYPHENS}]+[{_HYPHENS}]?")
_ACCENTS = dict(
    zip("´¨ˆ˜ˇ˘˚¸˝", "\u0301\u0308\u0302\u0303\u030c\u0306\u030a\u0327\u030b", strict=True)
)
_BOLD = re.compile(rb"bold|black|heavy|demi|-medi$|cmbx|\.B$", re.I)


class Word(NamedTuple):
    """`y` is the baseline, and grows down the page."""

    text: str
    left: float
    right: float
    y: float
    size: float
    bold: bool


def words_of(page: PdfTextPage) -> list[Word]:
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
    return round(math.degrees(angle) / 10) % 36, Word(
        text, min(edges), max(edges), down, size, bold
    )
