"""Reads one page: its words from its text or else its picture, and then its lines and tables."""

import math
from contextlib import closing
from statistics import median_low
from typing import NamedTuple

from pypdfium2 import PdfPage

from doggedly.core.evidence import Link
from doggedly.readers import ocr
from doggedly.readers.pdf_layout.annotations import annotations_of, links_of, with_values
from doggedly.readers.pdf_layout.drawings import Box, Drawings, Frame, Rules, drawings_of
from doggedly.readers.pdf_layout.lines import Line, lines_of
from doggedly.readers.pdf_layout.tables.page import with_tables
from doggedly.readers.pdf_layout.words import Characters, Word

# A scan may still carry a stamp or a page number as text.
_LEAST_CHARACTERS = 100
_MOST_BULLETS = 100
_EDGE = 0.035


class Page(NamedTuple):
    """The text of a page that `is_scan` is in a picture, and not yet among its lines."""

    lines: list[Line]
    links: list[Link]
    is_scan: bool = False
    recognised: bool = False


def read_page(page: PdfPage, number: int) -> Page:
    drawings = drawings_of(page)
    words, turned, frame = _words(page, drawings)
    notes, rules = annotations_of(page, frame), drawings.rules(frame)
    rules = rules._replace(across=sorted(rules.across + notes.strokes))
    words = with_values(_with_bullets(words, [*map(frame.box, drawings.dots)]), notes.values)
    lines = _laid_out(words, turned, rules, frame.box(page.get_bbox()), number)
    covered = sum((right - left) * (top - bottom) for left, bottom, right, top in drawings.pictures)
    is_covered = covered > page.get_width() * page.get_height() / 2
    # Letters may also be drawn as shapes.
    is_drawn = not words and bool(drawings.pictures or len(drawings.fills) > _LEAST_CHARACTERS)
    is_scan = is_drawn or (is_covered and _length(lines) < _LEAST_CHARACTERS)
    return Page(lines, links_of(words, notes.links), is_scan)


def recognise_page(page: PdfPage, number: int, read: Page) -> Page:
    """Reads a page from its picture. A title over a photograph stays as it was `read`."""
    lines = _laid_out(_recognised(page), [], Rules([], []), Box(0, 0, *page.get_size()), number)
    has_more = _length(lines) > 1.2 * _length(read.lines)
    return read._replace(lines=lines, recognised=True) if has_more else read


def _with_bullets(words: list[Word], dots: list[Box]) -> list[Word]:
    """Writes the bullets that are drawn as shapes, as a browser's are. A chart has more dots."""
    if len(dots) > _MOST_BULLETS:
        return words
    found: list[Word] = []
    for word in words:
        if not found or abs(word.y - found[-1].y) > word.size:
            before = Box(word.left - word.size, word.y - 0.35 * word.size, word.left - 2, word.y)
            near = [dot for dot in dots if before.holds(dot.right, dot.bottom - 0.5)]
            found += [word._replace(text="•", left=x.left, right=x.right) for x in near[:1]]
        found.append(word)
    return found


def _length(lines: list[Line]) -> int:
    return sum(len(line.text) for line in lines)


def _words(page: PdfPage, drawings: Drawings) -> tuple[list[Word], list[Word], Frame]:
    """Lists the words in the page's main direction, and those that stand on end."""
    shown = page.get_rotation()
    for _ in range(2):
        with closing(page.get_textpage()) as text:
            characters = Characters(text, page.get_bbox(), drawings)
            found = characters.words(), characters.turned(), characters.frame
        # PDFium keeps the order of the text only if the page shows it upright.
        upright = round(math.degrees(characters.frame.angle) / 90) % 4 * 90
        if page.get_rotation() == upright:
            break
        page.set_rotation(upright)
    if page.get_rotation() != shown:
        page.set_rotation(shown)
    return found


def _laid_out(
    words: list[Word], turned: list[Word], rules: Rules, sheet: Box, number: int
) -> list[Line]:
    lines = lines_of(words, rules.across, number)
    # What a browser prints at the very edge, such as an address and a page number, is no row.
    edge = _EDGE * (sheet.bottom - sheet.top)
    usual = median_low([line.size for line in lines] or [0])
    small = [line for line in lines if line.size < 0.95 * usual]
    head = [line for line in small if line.y < sheet.top + edge]
    foot = [line for line in small if line.y > sheet.bottom - edge]
    body = [line for line in lines if line not in head and line not in foot]
    # The words of thousands of pages would not fit in memory.
    return [
        line if line.spaced else line._replace(words=())
        for line in (*head, *with_tables(body, rules, turned), *foot)
    ]


def _recognised(page: PdfPage) -> list[Word]:
    scale = ocr.LONGEST_SIDE / max(page.get_size())
    phrases = [each for each in ocr.recognise(page.render(scale=scale).to_pil()) if each.text]
    heights = sorted(phrase.bottom - phrase.top for phrase in phrases)
    words = []
    for text, left, top, right, bottom in phrases:
        # The boxes of one size of type differ in height with their letters.
        usual = heights[len(heights) // 2]
        height = bottom - top if bottom - top > 1.4 * usual else usual
        baseline = (top + bottom) / 2 + 0.25 * height
        size = round(0.8 * height / scale, 1) or 1
        words.append(Word(text, left / scale, right / scale, baseline / scale, size))
    return words
