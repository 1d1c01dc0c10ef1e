"""PDF, by PDFium. `pdf_layout` finds the structure, and this module writes it down page by page."""

import re
from collections.abc import Iterator
from contextlib import closing

from pypdfium2 import PdfDocument, PdfiumError
from pypdfium2.raw import FPDF_ERR_PASSWORD, FPDF_ERR_SECURITY, FPDF_PAGEOBJ_IMAGE

from doggedly.core.evidence import Document
from doggedly.readers import blocks
from doggedly.readers.pdf_layout.layout import in_reading_order, without_margins
from doggedly.readers.pdf_layout.lines import lines_of
from doggedly.readers.pdf_layout.paragraphs import BULLET, Block, Hyphens, blocks_of, has_figures
from doggedly.readers.source import Evidence, Format, Source, unreadable
from doggedly.readers.tables import table_text

# Dense pages take about 30 ms each, and this many fit well within the time for one document.
MOST_PAGES = 500
# A scan may still carry a stamp or a page number as text.
_LEAST_CHARACTERS_A_PAGE = 100
_SIGNATURE = re.compile(rb"(?:\A\W*|[\r\n])%PDF-\d")
_FILE_NAME = re.compile(r"\.\w{2,4}$|^Microsoft \w+ - |^untitled|^\S*[\d_]\S*$", re.I)


def _recognises(source: Source) -> bool:
    """Whether it is a PDF, even after stray bytes. A text that quotes the signature is not."""
    found = _SIGNATURE.search(source.data, 0, 1024)
    return bool(found and (found.start() == 0 or b"%%EOF" in source.data[-1024:]))


def _read(source: Source) -> Document:

    try:
        with closing(PdfDocument(source.data)) as pdf:
            return _document(pdf)
    except PdfiumError as error:
        if error.err_code in (FPDF_ERR_PASSWORD, FPDF_ERR_SECURITY):
            raise unreadable("It is an encrypted PDF, which needs a password.") from None
        raise unreadable("It is a damaged or incomplete PDF.") from None


def _document(pdf: PdfDocument) -> Document:
    if len(pdf) > MOST_PAGES:
        raise unreadable(f"It is a PDF of {len(pdf):,} pages; the limit is {MOST_PAGES:,}.")
    found = _blocks(pdf)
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
    stated = pdf.get_metadata_dict()
    title = "" if _FILE_NAME.search(stated["Title"]) else stated["Title"].strip()
    return Document(
        text=text,
        title=title or _title(found),
        authors=tuple(re.split(r";| and |(?<=\w{2}),(?= \S+ \w{2})", stated["Author"])),
        page_starts=(*starts, *[len(text)] * (len(pdf) - len(starts))),
    )


def _blocks(pdf: PdfDocument) -> list[Block]:

    pages, scans = [], 0
    for index in range(len(pdf)):
        with closing(pdf[index]) as page:
            pages.append(lines_of(page, index + 1))
            if sum(len(line.text) for line in pages[-1]) < _LEAST_CHARACTERS_A_PAGE:
                boxes = (image.get_bounds() for image in page.get_objects([FPDF_PAGEOBJ_IMAGE]))
                covered = sum((box[2] - box[0]) * (box[3] - box[1]) for box in boxes)
                if covered > page.get_width() * page.get_height() / 2:
                    scans += 1
    if scans > 0.8 * len(pages):
        raise unreadable("It is a scanned PDF: its pages are pictures, without text.")
    if not any(pages):
        raise unreadable("It is a PDF without text, such as a scanned one.")
    return blocks_of([line for page in without_margins(pages) for line in in_reading_order(page)])


def _pieces(found: list[Block]) -> Iterator[tuple[int, str]]:
    """The text in order, each piece with the page that it is on."""

    hyphens = Hyphens(line.text for block in found for line in block.lines)
    sizes = {round(block.lines[0].size) for block in found if block.kind == "heading"}
    for block in found:
        first, texts = block.lines[0], [line.text for line in block.lines]
        if block.kind == "table":
            yield first.page, _table([line.cells for line in block.lines]) + "\n\n"
            continue
        if block.kind == "heading":
            texts[0] = blocks.heading(texts[0], sum(size >= round(first.size) for size in sizes))
        elif bullet := BULLET.match(texts[0]):
            texts[0] = f"- {texts[0][bullet.end() :]}"
        else:
            texts[0] = blocks.paragraph(texts[0])
        for line, text, following in zip(block.lines, texts, [*texts[1:], ""], strict=True):
            yield line.page, hyphens.ending(text, following) if following else f"{text}\n\n"


def _table(rows: list[tuple[str, ...]]) -> str:
    """Writes a table, or a plain block if rows are uneven or lack a header, which would mislead."""

    if len(set(map(len, rows))) == 1 and not has_figures(rows[0]):
        return table_text(rows)
    return blocks.code_block("\n".join(" | ".join(row) for row in rows))


def _title(found: list[Block]) -> str:
    """The largest heading on the first page."""
    headings = [block for block in found if block.kind == "heading" and block.lines[0].page == 1]
    largest = max(headings, key=lambda block: block.lines[0].size, default=None)
    return " ".join(line.text for line in largest.lines) if largest else ""


FORMAT = Format(Evidence.SIGNATURE, _recognises, _read)
