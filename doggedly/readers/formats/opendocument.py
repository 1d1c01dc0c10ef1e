"""OpenDocument texts (.odt) and presentations (.odp)."""

import re

from lxml.etree import _Element as Element

from doggedly.core.evidence import Document
from doggedly.readers.archives import Archive, stated_type
from doggedly.readers.links import web_links
from doggedly.readers.office import flow
from doggedly.readers.office.flow import Block, Paragraph
from doggedly.readers.office.odf import Reader
from doggedly.readers.office.properties import with_properties
from doggedly.readers.office.slides import Box, Shape, in_reading_order, slide_text
from doggedly.readers.progress import advance
from doggedly.readers.source import Evidence, Format, Source

_TYPE = re.compile(r"application/vnd\.oasis\.opendocument\.(?:text|presentation)")
_LENGTH = re.compile(r"(-?\d+\.?\d*)(cm|mm|in|pt)")
_POINTS = {"cm": 72 / 2.54, "mm": 72 / 25.4, "in": 72, "pt": 1}


def _read(source: Source) -> Document:
    archive = Archive(source, "OpenDocument file")
    reader, content = Reader(archive), archive.xml("content.xml", required=True)
    reader.styles.add(content)
    if pages := content.findall("body/presentation/page"):
        slides = [_slide(reader, page, number) for number, page in enumerate(pages, 1)]
        text, title = flow.write(text for _, text in slides), ""
        heading = next((title for title, text in slides if text), "")
    else:
        body = [e for text in content.iterfind("body/text") for e in reader.blocks(text)]
        text, title = flow.write(flow.with_bold_headings(body)), flow.title_of(body)
        heading = flow.opening_heading(body)
    text = flow.write([text, *flow.section("Comments", reader.comments)])
    document = Document(text=text, title=title, links=web_links(reader.links))
    return with_properties(document, archive, heading)


def _slide(reader: Reader, page: Element, number: int) -> tuple[str, str]:
    """Gives a slide's title and its text. A hidden slide has neither."""
    advance()
    if reader.styles.settings(page.get("style-name", "")).get("visibility") == "hidden":
        return "", ""
    title, shapes = "", []
    for shape in page.iterchildren("*"):
        if shape.get("class") == "title" and not title:
            title = " ".join(e.text for e in reader.block(shape) if isinstance(e, Paragraph))
        elif shape.get("class") not in ("page-number", "date-time") and shape.tag != "annotation":
            shapes.append(Shape(_box(shape), list(reader.block(shape))))
    frames = page.iterfind("notes/frame[@class='notes']")
    notes: list[Block] = [block for frame in frames for block in reader.blocks(frame)]
    return title, slide_text(number, title, in_reading_order(shapes), notes)


def _box(shape: Element) -> Box:
    placed = next((each for each in shape.iter("*") if each.get("x")), shape)  # a group has none
    lengths = (_LENGTH.fullmatch(placed.get(side, "")) for side in ("x", "y", "width", "height"))
    return Box(*(float(each[1]) * _POINTS[each[2]] if each else 0 for each in lengths))


FORMAT = Format(Evidence.SIGNATURE, lambda source: bool(_TYPE.match(stated_type(source))), _read)
