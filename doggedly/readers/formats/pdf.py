"""PDF, by PDFium. `pdf_layout` finds the structure, and this module writes it down page by page."""

import re
from collections.abc import Iterator
from contextlib import closing

from pypdfium2 import PdfDocument, PdfiumError
from pypdfium2.raw import FPDF_ERR_PASSWORD, FPDF_ERR_SECURITY

from doggedly.core.evidence import Document, Link
from doggedly.readers import blocks, ocr
from doggedly.readers.metadata.papers import described
from doggedly.readers.pdf_layout.captions import with_captions
from doggedly.readers.pdf_layout.headings import levels_of
from doggedly.readers.pdf_layout.layout import in_reading_order, without_margins
from doggedly.readers.pdf_layout.lines import BULLET, Line
from doggedly.readers.pdf_layout.pages import Page, read_page, recognise_page
from doggedly.readers.pdf_layout.paragraphs import Block, Hyphens, blocks_of
from doggedly.readers.progress import advance
from doggedly.readers.source import Evidence, Format, Source, unreadable
from doggedly.readers.tables import table_text

MOST_PAGES = 5000
_SIGNATURE = re.compile(rb"(?:\A\W*|[\r\n])%PDF-\d")


def _recognises(source: Source) -> bool:
    """Whether it is a PDF, even after stray bytes. A text that quotes the signature is not."""
    found = _SIGNATURE.search(source.data, 0, 1024)
    return bool(found and (found.start() == 0 or b"%%EOF" in source.data[-1024:]))


def _read(source: Source) -> Document:
    try:
        with closing(PdfDocument(source.data)) as pdf:
            return described(_document(pdf), pdf, source.data)
    except PdfiumError as error:
        if error.err_code in (FPDF_ERR_PASSWORD, FPDF_ERR_SECURITY):
            raise unreadable("It is an encrypted PDF, which needs a password.") from None
        raise unreadable("It is a damaged or incomplete PDF.") from None


def _document(pdf: PdfDocument) -> Document:
    if len(pdf) > MOST_PAGES:
        raise unreadable(f"It is a PDF of {len(pdf):,} pages; the limit is {MOST_PAGES:,}.")
    pages = _pages(pdf)
    found = _blocks(pages)
    pieces: list[str] = []
    starts: list[int] = []
    length = 0
    for page, piece in _pieces(found):
        starts += [length] * (page - len(starts))
        pieces.append(piece)
        length += len(piece)
    text = "".join(pieces).rstrip()
    if text.count("\ufffd") > len(text) / 4:
        raise unreadable("It is a PDF whose fonts do not say which letters they show.")
    links: dict[str, Link] = {}
    for link in (link for page in pages for link in page.links):
        links.setdefault(link.url, link)
    scans = (number for number, page in enumerate(pages, 1) if page.is_scan)
    return Document(
        text=text,
        title=_title(found),
        page_starts=(*starts, *[len(text)] * (len(pdf) - len(starts))),
        ocr_pages=tuple(number for number, page in enumerate(pages, 1) if page.recognised),
        unread_pages=() if ocr.is_installed() else tuple(scans),
        links=tuple(links.values()),
    )


def _pages(pdf: PdfDocument) -> list[Page]:
    pdf.init_forms()
    pages = []
    for index in range(len(pdf)):
        with closing(pdf[index]) as page:
            pages.append(read_page(page, index + 1))
        advance()
    scans = [index for index, page in enumerate(pages) if page.is_scan]
    if ocr.is_installed() and len(scans) > ocr.MOST_PAGES:
        raise unreadable(
            f"It is a PDF with {len(scans):,} scanned pages; the limit is {ocr.MOST_PAGES:,}."
        )
    if not ocr.is_installed() and len(scans) > 0.8 * len(pages):
        raise ocr.missing("It is a scanned PDF: its pages are pictures, without text")
    for index in scans if ocr.is_installed() else []:
        with closing(pdf[index]) as page:
            pages[index] = recognise_page(page, index + 1, pages[index])
    if not any(page.lines for page in pages):
        raise unreadable("It is a PDF without text.")
    return pages


def _blocks(pages: list[Page]) -> list[Block]:
    lines = []
    for page in without_margins([page.lines for page in pages]):
        lines += in_reading_order(page)
        advance()
    return with_captions(blocks_of(lines))


def _pieces(found: list[Block]) -> Iterator[tuple[int, str]]:
    """The text in order, each piece with the page that it is on."""
    hyphens = Hyphens(line.text for block in found for line in block.lines)
    levels = levels_of(found)
    for block in found:
        first, texts = block.lines[0], [line.text for line in block.lines]
        if table := first.table:
            rows = [[hyphens.joined(cell) for cell in row] for row in table.rows]
            caption = hyphens.joined(table.caption)
            written = table_text(rows, header_rows=table.header_rows, caption=caption)
            yield first.page, f"{written}\n\n"
            advance()
            continue
        if block.kind == "code":
            yield first.page, f"{blocks.code_block(_indented(block.lines))}\n\n"
            continue
        if block.kind == "heading":
            texts[0] = blocks.heading(texts[0], next(levels))
        elif bullet := BULLET.match(texts[0]):
            texts[0] = f"- {texts[0][bullet.end() :]}"
        else:
            texts[0] = blocks.paragraph(texts[0])
        for line, text, following in zip(block.lines, texts, [*texts[1:], ""], strict=True):
            yield line.page, hyphens.ending(text, following) if following else f"{text}\n\n"


def _indented(listing: list[Line]) -> str:
    margin, letter = min(line.left for line in listing), 0.6 * listing[0].size
    return "\n".join(" " * min(round((x.left - margin) / letter), 40) + x.text for x in listing)


def _title(found: list[Block]) -> str:
    """The largest heading on the first page."""
    headings = [block for block in found if block.kind == "heading" and block.lines[0].page == 1]
    largest = max(headings, key=lambda block: block.lines[0].size, default=None)
    return " ".join(line.text for line in largest.lines) if largest else ""


FORMAT = Format(Evidence.SIGNATURE, _recognises, _read)
