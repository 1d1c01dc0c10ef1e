"""The words that a person sees on a page, in the order in which they were drawn."""

import ctypes
import math
import re
from collections.abc import Iterator
from itertools import groupby, pairwise
from typing import NamedTuple

import pypdfium2.raw as pdfium
from pypdfium2 import PdfTextPage

from doggedly.readers.pdf_layout.bidi import RIGHT_TO_LEFT, Glyph, is_right_to_left, phrases_of
from doggedly.readers.pdf_layout.drawings import Drawings, Frame, Rectangle, is_white

# PDFium puts one of these in place of a hyphen and the line break after it.
_HYPHENS = "\x02\ufffe"
_WORD = re.compile(rf"[^\s{_HYPHENS}]+[{_HYPHENS}]?")
_ACCENTS = dict(
    zip("´¨ˆ˜ˇ˘˚¸˝", "\u0301\u0308\u0302\u0303\u030c\u0306\u030a\u0327\u030b", strict=True)
)
_BOLD = re.compile(rb"bold|black|heavy|demi|-medi$|cmbx|\.B$", re.I)
_MONOSPACED = re.compile(rb"mono(?!t)|monl|courier|consol|menlo|typewriter|(?:cm|sf|tx)tt", re.I)
_SYMBOL_FONT = re.compile(rb"Symbol|Webdings|Wingdings[ -]?([23])?", re.I)
_UNNAMED = re.compile("[\x01-\x08\x0e-\x1b\ufffd]")
_SYMBOL_CODE = re.compile(r"[\uf020-\uf0ff]|(?<!\S)[!-\xff](?!\S)")
# In font sizes.
_KERNING, _WIDE_DIGITS, _WIDE_LETTERS, _WIDE_GAP = 0.12, 0.57, 0.8, 0.6


class Word(NamedTuple):
    """`y` is the baseline, and grows down the page. Some "words" are whole phrases.

    `order` is its place in the order of drawing, which `lines_of` sets.
    """

    text: str
    left: float
    right: float
    y: float
    size: float
    bold: bool = False
    monospaced: bool = False
    struck: bool = False
    order: int = 0


class _Style(NamedTuple):
    size: float
    degrees: int
    bold: bool
    monospaced: bool
    white: bool
    invisible: bool
    symbols: str


class Characters:
    """The text of one page. Only what runs in its main direction is read: the rest are stamps."""

    def __init__(self, page: PdfTextPage, visible: Rectangle, drawings: Drawings) -> None:
        self._page, self._visible, self._drawings = page, visible, drawings
        self._styles: dict[bytes, _Style] = {}
        codes = (pdfium.FPDFText_GetUnicode(page.raw, at) for at in range(page.count_chars()))
        self._letters = [chr(code) if 0 < code < 0x110000 else "\ufffd" for code in codes]
        self._text = re.sub(r"(?<=\S)\r\n(?=\S)", self._line_break, "".join(self._letters))
        for code in _SYMBOL_CODE.finditer(self._text):
            font = self._style(code.start()).symbols
            # Symbol has true letters and digits, while Wingdings has only pictures.
            if font and (font != "Symbol" or code[0] > "\xff"):
                self._letters[code.start()] = _symbol(code[0], font)
        for unnamed in _UNNAMED.finditer(self._text):
            self._letters[unnamed.start()] = self._by_shape(unnamed.start())
        for accent in re.finditer(f"[{''.join(_ACCENTS)}]", self._text):
            self._place_accent(accent.start())
        directions: dict[int, list[tuple[list[int], _Style]]] = {}
        for part, style in self._parts():
            directions.setdefault(round(style.degrees / 10) % 36, []).append((part, style))
        self._main = max(directions.values(), key=len, default=[])
        self._turned = [
            each for part in directions.values() if part is not self._main for each in part
        ]
        degrees = sorted(style.degrees for _, style in self._main) or [0]
        self.frame = Frame(math.radians(degrees[len(degrees) // 2]), is_right_to_left(self._text))

    def words(self) -> list[Word]:
        seen = [(part, style) for part, style in self._main if self._is_seen(part[0], style)]
        if not RIGHT_TO_LEFT.search(self._text):
            return [word for part, style in seen for word in self._apart(part, style)]
        rows: list[list[tuple[list[int], _Style]]] = []
        last = math.inf
        for part, style in seen:
            y = self.frame.point(*self._origin(part[0]))[1]
            if abs(y - last) > 0.6 * style.size:
                rows.append([])
                last = y
            rows[-1].append((part, style))
        return [word for row in rows for word in self._bidirectional(row)]

    def turned(self) -> list[Word]:
        """Lists the words that stand on end, each as a point at the place of its first letter."""
        found = []
        for part, style in self._turned:
            if (style.degrees - round(math.degrees(self.frame.angle))) % 180 == 90:
                left, top, right, bottom = self.frame.box(self._page.get_charbox(part[0]))
                x, y = (left + right) / 2, (top + bottom) / 2 + 0.3 * style.size
                found.append(self._word(part, style)._replace(left=x, right=x, y=y))
        return found

    def _parts(self) -> Iterator[tuple[list[int], _Style]]:
        """The places of each word's letters. It is cut where its size changes: 10⁶ is not 106."""
        for found in _WORD.finditer(self._text):
            kept = [at for at in range(*found.span()) if self._letters[at]]
            if not kept:
                continue
            style = self._style(kept[0])
            if re.search(r"\d", found[0]) or self._style(kept[-1]).size != style.size:
                for _, same in groupby(kept, lambda at: self._style(at).size):
                    part = list(same)
                    yield part, self._style(part[0])
            else:
                yield kept, style

    def _style(self, at: int) -> _Style:
        page = self._page.raw
        owner = pdfium.FPDFText_GetTextObject(page, at)
        if style := self._styles.get(bytes(owner)):
            return style
        matrix, font = pdfium.FS_MATRIX(), ctypes.create_string_buffer(128)
        pdfium.FPDFText_GetMatrix(page, at, matrix)
        pdfium.FPDFText_GetFontInfo(page, at, font, len(font), None)
        size = abs(pdfium.FPDFText_GetFontSize(page, at)) * math.hypot(matrix.c, matrix.d)
        mode = pdfium.FPDFTextObj_GetTextRenderMode(owner)
        style = self._styles[bytes(owner)] = _Style(
            size=round(size, 1) or 1,
            degrees=round(math.degrees(math.atan2(matrix.b, matrix.a))),
            bold=bool(_BOLD.search(font.value)) or mode == pdfium.FPDF_TEXTRENDERMODE_FILL_STROKE,
            monospaced=bool(_MONOSPACED.search(font.value)),
            white=mode == pdfium.FPDF_TEXTRENDERMODE_FILL and is_white(owner),
            invisible=mode == pdfium.FPDF_TEXTRENDERMODE_INVISIBLE,
            symbols=_symbol_font(font.value),
        )
        return style

    def _origin(self, at: int) -> tuple[float, float]:
        x, y = ctypes.c_double(), ctypes.c_double()
        pdfium.FPDFText_GetCharOrigin(self._page.raw, at, x, y)
        return x.value, y.value

    def _is_seen(self, at: int, style: _Style) -> bool:
        """Whether it shows. Invisible text over a picture is a scan's transcript, and counts."""
        x, y = self._origin(at)
        grounds = [self._visible]
        if style.invisible or style.white:
            grounds = self._drawings.pictures + (self._drawings.fills if style.white else [])
        slack = style.size / 2
        return any(
            left - slack <= x <= right + slack and bottom - slack <= y <= top + slack
            for left, bottom, right, top in grounds
        )

    def _apart(self, part: list[int], style: _Style) -> list[Word]:
        """Makes a word, or several where wide spacing of its letters sets them in columns."""
        word = self._word(part, style)
        widest = _WIDE_DIGITS if word.text[0].isdigit() else _WIDE_LETTERS
        if len(part) < 2 or word.right - word.left < widest * len(part) * style.size:
            return [word]
        boxes = [self.frame.box(self._page.get_charbox(at, loose=True)) for at in part]
        gaps = [(b.left - a.right) / style.size for a, b in pairwise(boxes)]
        cuts = [at for at, gap in enumerate(gaps, 1) if gap > _WIDE_GAP]
        return [self._word(part[a:b], style) for a, b in pairwise([0, *cuts, len(part)])]

    def _word(self, part: list[int], style: _Style) -> Word:
        text = re.sub(f"[{_HYPHENS}]", "-", "".join(self._letters[at] for at in part))
        x, y = self.frame.point(*self._origin(part[0]))
        last = self.frame.box(self._page.get_charbox(part[-1], loose=True))
        left, right = min(x, last.left), max(x, last.right)
        return Word(text, left, right, y, style.size, style.bold, style.monospaced)

    def _bidirectional(self, row: list[tuple[list[int], _Style]]) -> list[Word]:
        """Reads a row from the places of its glyphs, since PDFium's order is right only by luck."""
        text = "".join(self._letters[at] for part, _ in row for at in part)
        if not (self.frame.mirrored or RIGHT_TO_LEFT.search(text)):
            return [self._word(part, style) for part, style in row]
        upright = Frame(self.frame.angle)
        glyphs = []
        for number, (part, _) in enumerate(row):
            for at in part:
                box = upright.box(self._page.get_charbox(at, loose=True))
                letter = re.sub(f"[{_HYPHENS}]", "-", self._letters[at])
                x = upright.point(*self._origin(at))[0]
                glyphs.append(Glyph(letter, x, box.left, box.right, number))
        part, style = max(row, key=lambda each: len(each[0]))
        y = upright.point(*self._origin(part[0]))[1]
        phrases = [
            Word(phrase, left, right, y, style.size, style.bold)
            for phrase, left, right in phrases_of(glyphs, style.size, self.frame.mirrored)
        ]
        if self.frame.mirrored:
            return [each._replace(left=-each.right, right=-each.left) for each in phrases[::-1]]
        return phrases

    def _line_break(self, found: re.Match[str]) -> str:
        """Drops a break inside a word. PDFium guesses that a page of narrow columns is vertical."""
        before, after = found.start() - 1, found.end()
        left, y = self._origin(after)
        gap = (left - self._page.get_charbox(before, loose=True)[2]) / self._style(before).size
        if abs(gap) > _KERNING or y != self._origin(before)[1]:
            return found[0]
        self._letters[before + 1 : after] = "", ""
        return "\0\0"

    def _by_shape(self, at: int) -> str:
        """Names a glyph that its font does not name. A short bar before a figure is its minus."""
        left, bottom, right, top = self._page.get_charbox(at)
        is_bar = right - left > 5 * (top - bottom) > 0
        if is_bar and re.match(r" ?\.?\d", self._text[at + 1 : at + 4]):
            return self._letters[at] if pdfium.FPDFText_IsHyphen(self._page.raw, at) else "−"
        return self._letters[at]

    def _place_accent(self, accent: int) -> None:
        """Puts an accent on its letter. TeX draws it apart, anywhere in the line."""
        letters = self._letters
        if letters[accent] not in _ACCENTS:
            return
        left, bottom, right, _ = self._page.get_charbox(accent)
        for at in range(max(accent - 150, 0), min(accent + 150, len(letters))):
            if letters[at].isalpha() and letters[at] not in _ACCENTS:
                box = self._page.get_charbox(at)
                rise = (bottom - box[1]) / (box[3] - box[1] or 1)
                if box[0] < (left + right) / 2 < box[2] and -0.7 < rise < 2:
                    letters[at] = letters[at].replace("ı", "i") + _ACCENTS[letters[accent]]
                    letters[accent] = ""
                    return


def _symbol_font(name: bytes) -> str:
    found = _SYMBOL_FONT.search(name)
    if found and found[1]:
        return f"Wingdings {found[1].decode()}"
    return found[0].decode().strip(" -").title() if found else ""


def _symbol(character: str, font: str) -> str:
    """Finds what a font of symbols draws for a code, such as a tick or the µ of a dose."""
    from mammoth.docx.dingbats import dingbats

    return chr(dingbats.get((font, ord(character) & 0xFF), ord(character)))
