"""PowerPoint presentations. Each slide that is shown is a section, with its speaker notes."""

from collections.abc import Iterator
from functools import cache

from lxml.etree import _Element as Element

from doggedly.core.evidence import Document
from doggedly.readers.archives import Archive, member_names
from doggedly.readers.links import web_links
from doggedly.readers.office import flow
from doggedly.readers.office.charts import graphic_blocks
from doggedly.readers.office.counters import counter
from doggedly.readers.office.flow import Block, Cell, Paragraph
from doggedly.readers.office.parts import YES, Part, attribute, integer
from doggedly.readers.office.properties import with_properties
from doggedly.readers.office.runs import line_of, shape_runs
from doggedly.readers.office.slides import Box, Shape, in_reading_order, slide_text
from doggedly.readers.progress import advance
from doggedly.readers.source import Evidence, Format, Source

_MAIN_PART = "ppt/presentation.xml"
_SERIES = {"alphaLc": "a", "alphaUc": "A", "romanLc": "i", "romanUc": "I"}
_PUNCTUATION = {"ParenBoth": "({})", "ParenR": "{})", "Plain": "{}"}
_SHAPES = ("sp", "pic", "graphicFrame", "grpSp", "AlternateContent")


def _recognises(source: Source) -> bool:
    return any(name.startswith("ppt/") for name in member_names(source))


def _read(source: Source) -> Document:
    archive = Archive(source, "PowerPoint presentation")
    main = Part(archive, _MAIN_PART, required=True)
    layout = cache(lambda name: _placeholders(archive, name))
    first = integer(main.root.get("firstSlideNum"), 1)
    size = [integer(attribute(main.root, "sldSz", side), 10**12) for side in ("cx", "cy")]
    texts, titles, links = [], [], []
    for number, listed in enumerate(main.root.iterfind("sldIdLst/sldId"), first):
        advance()
        part = Part(archive, main.target(listed.get("r_id")), required=True)
        if part.root.get("show") in ("0", "false"):
            continue
        slide = _Slide(part, layout(part.related("slideLayout")))
        shapes = slide.shapes(part.root.find("cSld/spTree"), Box(0, 0, *size))
        body = in_reading_order(list(shapes))
        texts.append(slide_text(number, slide.title, body, _notes(part)))
        titles.append(slide.title)
        links += slide.links
    document = Document(text=flow.write(texts), links=web_links(links))
    return with_properties(document, archive, titles[0] if titles else "")


def _placeholders(archive: Archive, name: str) -> dict[str, Box]:
    """Finds where a layout, or else its master, puts each placeholder, by index and by type."""
    layout = Part(archive, name)
    boxes: dict[str, Box] = {}
    for part in (Part(archive, layout.related("slideMaster")), layout):
        for shape in part.root.iter("sp"):
            kind = attribute(shape, "*/nvPr/ph", "type") or "body"
            if shape.find("*/nvPr/ph") is not None and (box := _box(shape) or boxes.get(kind)):
                boxes[kind] = boxes[attribute(shape, "*/nvPr/ph", "idx") or kind] = box
    return boxes


def _box(shape: Element) -> Box | None:
    frame = next(iter(shape.findall("xfrm") or shape.findall("*/xfrm")), None)
    if frame is None or frame.find("off") is None:
        return None
    sides = (("off", "x"), ("off", "y"), ("ext", "cx"), ("ext", "cy"))
    return Box(*(integer(attribute(frame, *side)) for side in sides))


def _notes(slide: Part) -> list[Block]:
    part = Part(slide.archive, slide.related("notesSlide"))
    reader = _Slide(part, {})
    bodies = (e for e in part.root.iter("sp") if attribute(e, "*/nvPr/ph", "type") == "body")
    return [block for shape in bodies for block in reader.paragraphs(shape)]


class _Slide:
    """Reads one slide. `title` and `links` fill as its shapes are read."""

    def __init__(self, part: Part, placeholders: dict[str, Box]) -> None:
        self.title = ""
        self.links: list[tuple[str, str]] = []
        self._part = part
        self._placeholders = placeholders

    def shapes(self, group: Element | None, page: Box | None = None) -> Iterator[Shape]:
        for shape in () if group is None else group.iterchildren(*_SHAPES):
            if shape.tag == "AlternateContent":
                yield from self.shapes(shape.find("Choice"), page)
                continue
            kind, index = (attribute(shape, "*/nvPr/ph", name) for name in ("type", "idx"))
            if attribute(shape, "*/cNvPr", "hidden") in YES or kind in ("sldNum", "dt"):
                continue
            inherited = self._placeholders.get(index) or self._placeholders.get(kind)
            box = _box(shape) or inherited or Box(0, 0, 0, 0)
            if kind in ("title", "ctrTitle") and not self.title:
                self.title = " ".join(each.text for each in self.paragraphs(shape))
            elif page is None or _overlaps(box, page):
                is_list = bool(index) and kind in ("", "body", "obj")
                yield Shape(box, self._content(shape, "-" if is_list else ""))

    def _content(self, shape: Element, bullet: str) -> list[Block]:
        if shape.tag == "grpSp":
            return in_reading_order(list(self.shapes(shape)))
        if shape.tag == "pic":
            return flow.picture(attribute(shape, "*/cNvPr", "descr"))
        if (graphic := shape.find("graphic/graphicData")) is None:
            return list(self.paragraphs(shape, bullet))
        table = graphic.find("tbl")
        return graphic_blocks(graphic, self._part) if table is None else self._table(table)

    def _table(self, table: Element) -> list[Block]:
        grid: list[list[Cell]] = []
        for row in table.iterfind("tr"):
            cells: list[Cell] = []
            for cell in row.iterfind("tc"):
                if cell.get("hMerge") in YES and cells:
                    cells.append(cells[-1])
                elif cell.get("vMerge") in YES and grid and len(cells) < len(grid[-1]):
                    cells.append(grid[-1][len(cells)])
                else:
                    cells.append(list(self.paragraphs(cell)))
            grid.append(cells)
        # Every new table has its first row marked as a header, so the mark is only a hint.
        is_marked = attribute(table, "tblPr", "firstRow") in YES
        return flow.table_blocks(grid, 0, expects_header=is_marked)

    def paragraphs(self, shape: Element, bullet: str = "") -> Iterator[Paragraph]:
        counts: dict[int, int] = {}
        for paragraph in shape.iterfind("txBody/p"):
            text = line_of(shape_runs(paragraph))
            if not text.strip():
                continue
            for link in paragraph.iterfind("r/rPr/hlinkClick"):
                url = self._part.target(link.get("r_id"))
                self.links.append((url, link.xpath("string(../../t)")))
            depth = integer(attribute(paragraph, "pPr", "lvl"))
            counts = {at: count for at, count in counts.items() if at <= depth}
            count = counts.pop(depth, 0)
            if (numbered := paragraph.find("pPr/buAutoNum")) is not None:
                counts[depth] = count + 1
                yield Paragraph(text, _label(numbered, count))
            elif paragraph.find("pPr/buNone") is not None:
                yield Paragraph(text)
            else:
                yield Paragraph(text, bullet if paragraph.find("pPr/buChar") is None else "-")


def _overlaps(box: Box, page: Box) -> bool:
    """Whether a shape is on the slide. Authors park scraps beside it, where no audience looks."""
    return -box.width <= box.left <= page.width and -box.height <= box.top <= page.height


def _label(numbered: Element, earlier: int) -> str:
    scheme = numbered.get("type", "")
    number = counter(integer(numbered.get("startAt"), 1) + earlier, _SERIES.get(scheme[:7], "1"))
    forms = (form for ending, form in _PUNCTUATION.items() if scheme.endswith(ending))
    return next(forms, "{}.").format(number)


FORMAT = Format(Evidence.SIGNATURE, _recognises, _read)
