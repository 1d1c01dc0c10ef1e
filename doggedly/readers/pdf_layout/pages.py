"""Reads one page: its words from its text or else its picture, and then its lines and tables."""

from contextlib import closing
from typing import NamedTuple

from pypdfium2 import PdfPage

from doggedly.core.evidence import Link
from doggedly.readers import ocr
from doggedly.readers.pdf_layout.annotations import annotations_of, links_of, with_values
from doggedly.readers.pdf_layout.drawings import Rules, drawings_of
from doggedly.readers.pdf_layout.lines import Line, lines_of
from doggedly.readers.pdf_layout.tables.page import with_tables
from doggedly.readers.pdf_layout.words import Characters, Word

# A scan may still carry a stamp or a page number as text.
_LEAST_CHARACTERS = 100


class Page(NamedTuple):
    """A scan has lines of its own only where OCR is installed, and is then `recognised`."""

    lines: list[Line]
    links: list[Link]
    is_scan: bool
    recognised: bool = False


def read_page(page: PdfPage, number: int) -> Page:
    drawings = drawings_of(page)
    with closing(page.get_textpage()) as text:
        characters = Characters(text, page.get_bbox(), drawings)
        words, turned, frame = characters.words(), characters.turned(), characters.frame
    covered = sum((right - left) * (top - bottom) for left, bottom, right, top in drawings.pictures)
    length = sum(len(word.text) for word in words)
    is_scan = length < _LEAST_CHARACTERS and covered > page.get_width() * page.get_height() / 2
    if is_scan and ocr.is_installed():
        found = _recognised(page)
        # A title over a photograph is better read as it is.
        if sum(len(word.text.replace(" ", "")) for word in found) > 1.2 * length:
            return Page(_laid_out(found, [], Rules([], []), number), [], True, recognised=True)
    notes, rules = annotations_of(page, frame), drawings.rules(frame)
    rules = rules._replace(across=sorted(rules.across + notes.strokes))
    lines = _laid_out(with_values(words, notes.values), turned, rules, number)
    return Page(lines, links_of(words, notes.links), is_scan)


def _laid_out(words: list[Word], turned: list[Word], rules: Rules, number: int) -> list[Line]:
    lines = with_tables(lines_of(words, rules.across, number), rules, turned)
    # The words of thousands of pages would not fit in memory.
    return [line._replace(words=()) for line in lines]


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
