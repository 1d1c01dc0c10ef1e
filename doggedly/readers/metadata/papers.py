"""What a PDF says of itself, in its properties, in its XMP record and on its first page."""

import re
from collections.abc import Iterator
from contextlib import closing
from statistics import median
from unicodedata import normalize

import pypdfium2.raw as pdfium
from lxml import etree
from pypdfium2 import PdfDocument, PdfTextPage

from doggedly.core.evidence import Document, Name
from doggedly.core.text.decoding import clean_line
from doggedly.readers.metadata import authors
from doggedly.readers.metadata.dates import stated_date
from doggedly.readers.metadata.first_page import FirstPage, doi_in_text, largest_text
from doggedly.readers.metadata.headline import key

_NO_TITLE = re.compile(
    r"\.[a-z]{2,4}\d?$|^Microsoft \w+ - |^untitled|^(?=\S*$)\S*[\d_:-]|^\d{6}|^\W*$|^doi\b"
    r"|^[(<\[].*[)>\]]$|^(?:PowerPoint.Pr\w+|(?:Slide|Document|Presentation|Layout) ?\d*|Title)$",
    re.I,
)
# A hyphen that ends a line, and accents that TeX draws apart from their letters.
_LOOSE_MARKS = re.compile("[\x02\ufffe]| ?[´¨ˆ˜ˇ˘˚¸˝]")
_LONGEST_FIELD, _LONGEST_PAGE, _LONGEST_PACKET = 1000, 20_000, 2_000_000


def described(document: Document, pdf: PdfDocument, data: bytes) -> Document:
    """Adds a PDF's record to its text. `document.title` is the first page's largest heading."""
    info, xmp = pdf.get_metadata_dict(), _xmp(data)
    page, heading = _first_page(pdf, document)
    subject = clean_line(info["Subject"][:_LONGEST_FIELD])
    doi = doi_in_text(" ".join([_first(xmp, "doi"), _first(xmp, "identifier"), subject]))
    is_paper = bool(doi) or page.is_of_a_paper
    title = _title([info["Title"], *xmp.get("title", [])], heading, page, is_paper)
    names = _stated_authors(info["Author"], xmp, f"{page.text} {document.text[:_LONGEST_PAGE]}")
    venue, published = _first(xmp, "publicationName"), None
    if dated := _first(xmp, "publicationDate") or _first(xmp, "coverDate"):
        published = stated_date(dated)
    if is_paper:
        journal, year = page.journal(subject)
        venue, doi = venue or journal or "", doi or page.doi()
        published = published or page.published() or year
        names = max([*filter(None, page.byline(title))], names, key=len)
    record = {"title": title, "venue": venue or None, "doi": doi, **authors.fields(names)}
    return document.model_copy(update=record | {"published": published or page.dateline()})


def _first_page(pdf: PdfDocument, document: Document) -> tuple[FirstPage, str]:
    """Reads the page anew, since the text leaves out its margins. Gives its largest text too."""
    if 1 in document.ocr_pages:
        end = min([*document.page_starts[1:2], _LONGEST_PAGE])
        texts = [line.lstrip("# ") for line in document.text[:end].splitlines()]
        # The lines of a recognised title may differ in size, and so be headings of their own.
        on_top = " ".join(re.findall("# (.+)", re.split(r"\n\n(?!#)", document.text[:end])[0]))
        title = on_top if document.title in on_top else document.title
        return FirstPage(list(filter(None, texts))), title
    with closing(pdf[0]) as page, closing(page.get_textpage()) as drawn:
        lines = [(text, size) for text, size in _lines(drawn) if text.strip("._-")]
    texts = [text for text, _ in lines]
    return FirstPage(texts), largest_text(lines, document.title)


def _lines(page: PdfTextPage) -> Iterator[tuple[str, float]]:
    """Lists the lines with the usual size of their letters."""
    count = min(page.count_chars(), _LONGEST_PAGE)
    codes = (pdfium.FPDFText_GetUnicode(page.raw, at) for at in range(count))
    text = "".join(chr(code) if code < 0x110000 else " " for code in codes)
    for line in re.finditer(r"[^\r\n]+", text):
        letters = [at for at in range(*line.span()) if text[at].isalpha()] or [line.start()]
        size = median(_size(page, at) for at in letters[:: len(letters) // 5 + 1])
        yield normalize("NFKC", clean_line(_LOOSE_MARKS.sub("", line[0]))), size


def _size(page: PdfTextPage, at: int) -> float:
    """The height of a letter. One that runs up the margin has none."""
    matrix = pdfium.FS_MATRIX()
    pdfium.FPDFText_GetMatrix(page.raw, at, matrix)
    return float(abs(pdfium.FPDFText_GetFontSize(page.raw, at) * matrix.d))


def _xmp(data: bytes) -> dict[str, list[str]]:
    """Reads the document's latest XMP packet. Pictures in it may have packets of their own."""
    end = len(data)
    while (end := data.rfind(b"</rdf:RDF>", 0, end)) > 0:
        start = data.rfind(b"<rdf:RDF", max(end - _LONGEST_PACKET, 0), end)
        if start < 0:
            break
        packet, end = data[start:end] + b"</rdf:RDF>", start
        if (
            re.search(rb"application/pdf|pdf:Producer|prism:", packet)
            and b"illustrator" not in packet
        ):
            root = etree.fromstring(packet, etree.XMLParser(recover=True, resolve_entities=False))
            return {} if root is None else dict(_properties(root))
    return {}


def _properties(root: etree._Element) -> Iterator[tuple[str, list[str]]]:
    for description in root.iterchildren("{*}Description"):
        for name, value in description.items():
            yield name.rpartition("}")[2], [clean_line(value)]
        for each in description.iterchildren("{*}*"):
            values = (clean_line(item.text or "") for item in each.findall(".//{*}li") or [each])
            yield each.tag.rpartition("}")[2], list(filter(None, values))


def _first(xmp: dict[str, list[str]], name: str) -> str:
    return next(iter(xmp.get(name, [])), "")


def _title(stated: list[str], heading: str, page: FirstPage, is_paper: bool) -> str:
    """Trusts the stated title, unless it is a file's name, or a template's that a paper kept."""
    for title in (clean_line(each[:_LONGEST_FIELD]) for each in stated):
        is_stale = is_paper and heading and key(title) not in key(page.text)
        if not (_NO_TITLE.search(title) or is_stale):
            return title
    return heading


def _stated_authors(field: str, xmp: dict[str, list[str]], text: str) -> list[str | Name]:
    """Lists the authors in the metadata. A lone name must be in the text too.

    Programs fill the field with their own name, or with that of whoever saved the file.
    """
    creators = [name for each in xmp.get("creator", []) for name in authors.listed_authors(each)]
    longest = max(creators, authors.listed_authors(field), key=len)
    names = [name for name in longest if name]
    if len(names) != 1:
        return names
    name = str(authors.one_author(str(names[0])))
    is_word = name.isascii() and " " not in name
    return names if key(name) in key(text) and not is_word else []
