"""Reads the text of an OpenDocument file as LibreOffice shows it, with changes accepted."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from lxml import etree
from lxml.etree import _Element as Element

from doggedly.readers.archives import Archive
from doggedly.readers.html.markup import html_to_text
from doggedly.readers.office import flow
from doggedly.readers.office.flow import Block, Cell, Paragraph
from doggedly.readers.office.odf_styles import Counts, Settings, Styles
from doggedly.readers.office.parts import attribute, integer, resolve
from doggedly.readers.office.runs import Run, height_of, in_font, line_of
from doggedly.readers.sheets.values import shown_number

# Deleted text, a slide's notes, a list item's number as last drawn, and pronunciation.
_UNSEEN = ("tracked-changes", "table-of-content", "notes", "number", "ruby-text", "forms", "script")
_DRAWN = ("frame", "custom-shape", "g", "rect", "ellipse", "caption", "line", "connector")
_MARKS = {"tab": "\t", "line-break": "\n"}
_WHITE_SPACE = re.compile(r"[ \t\r\n]+")
_MOST_REPEATS = 256


class _Place(NamedTuple):
    """Where in a list a block is."""

    style: str = ""
    depth: int = 0
    counts: Counts | None = None


_NO_LIST = _Place()


class _Line(NamedTuple):
    runs: list[Run]
    following: list[Block]
    comments: list[Block]


class Reader:
    """Reads one file. `links` and `comments` fill as its blocks are read."""

    def __init__(self, archive: Archive) -> None:
        self.styles = Styles()
        self.styles.add(archive.xml("styles.xml"))
        self.links: list[tuple[str, str]] = []
        self.comments: list[Block] = []
        self._archive = archive
        self._headings = Counts()
        self._lists: dict[str, Counts] = {}  # by id, and the last one of each style

    def blocks(self, parent: Element, place: _Place = _NO_LIST) -> Iterator[Block]:
        for child in parent.iterchildren("*"):
            yield from self.block(child, place)

    def block(self, element: Element, place: _Place = _NO_LIST) -> Iterator[Block]:
        if element.tag in _UNSEEN or _is_hidden(element):
            return
        if element.tag in ("p", "h"):
            yield from self._paragraph(element, "")
        elif element.tag == "list":
            yield from self._list(element, place)
        elif element.tag == "table":
            yield from self._table(element)
        elif element.tag == "object":
            yield from self._object(element)
        elif element.tag == "desc":
            yield from flow.picture(element.text or "")
        else:
            yield from self.blocks(element, place)

    def text(self, paragraph: Element, settings: Settings) -> str:
        """Reads only the line of a paragraph, whose look is given by `settings`."""
        line = _Line([], [], [])
        self._read_inline(paragraph, settings, line)
        return line_of(line.runs)

    def _list(self, items: Element, outer: _Place) -> Iterator[Block]:
        style = items.get("style-name") or outer.style
        if not style and (first := items.find(".//p")) is not None:
            style = self.styles.settings(first.get("style-name", "")).get("list-style-name", "")
        earlier = style if items.get("continue-numbering") == "true" else ""
        counts = outer.counts or self._lists.get(items.get("continue-list", earlier)) or Counts()
        self._lists |= {key: counts for key in (style, items.get("id")) if key}
        place, levels = _Place(style, outer.depth + 1, counts), self.styles.levels(style)
        for item in items.iterchildren("list-item", "list-header"):
            is_counted = item.tag == "list-item"
            for child in item.iterchildren("*"):
                if is_counted and child.tag in ("p", "h"):
                    label = counts.advance(levels, place.depth, item.get("start-value"))
                    yield from self._paragraph(child, label)
                    is_counted = False
                else:
                    yield from self.block(child, place)

    def _paragraph(self, paragraph: Element, label: str) -> Iterator[Block]:
        settings = self.styles.settings(paragraph.get("style-name", ""))
        level = max(1, integer(paragraph.get("outline-level"))) if paragraph.tag == "h" else 0
        is_unnumbered = paragraph.get("is-list-header") == "true"
        if level and not label and not is_unnumbered and settings.get("list-style-name") != "":
            levels = self.styles.levels("Outline")
            label = self._headings.advance(levels, level, paragraph.get("start-value")).strip("-")
        if attribute(paragraph, "hidden-paragraph", "is-hidden") == "true":
            return
        line = _Line([], [], [])
        self._read_inline(paragraph, settings, line)
        text = line_of(line.runs)
        name = settings.get("name", paragraph.get("style-name", "")).replace("_20_", " ").lower()
        role = "caption" if name == "table" else flow.role_of(name, line.runs)
        if not level and (named := re.fullmatch(r"heading (\d)", name)):
            level = int(named[1])
        if text.strip() or role == "code":
            yield Paragraph(text, label, level, role)
        yield from line.following
        self.comments += flow.comments_on(text, line.comments)

    def _read_inline(self, parent: Element, settings: Settings, line: _Line) -> None:
        line.runs.append(_run(_WHITE_SPACE.sub(" ", parent.text or ""), settings))
        for child in parent.iterchildren("*"):
            if settings.get("display") != "none" or child.tag == "span":
                self._read_element(child, settings, line)
            line.runs.append(_run(_WHITE_SPACE.sub(" ", child.tail or ""), settings))

    def _read_element(self, element: Element, settings: Settings, line: _Line) -> None:
        if element.tag in _UNSEEN or _is_hidden(element):
            return
        if element.tag in _MARKS or element.tag == "s":
            spaces = " " * min(integer(element.get("c"), 1), _MOST_REPEATS)
            line.runs.append(_run(_MARKS.get(element.tag, spaces), settings))
        elif element.tag == "note":
            mark = f"[{element.findtext('note-citation') or '*'}]"
            line.runs.append(_run(mark, settings)._replace(height=""))
            line.following.extend(flow.note(mark, list(self.blocks(element))))
        elif element.tag == "annotation":
            line.comments.extend(self.blocks(element))
        elif element.tag in _DRAWN:
            if formula := self._formula(element):
                line.runs.append(Run(formula))
            else:
                line.following.extend(self.blocks(element))
        else:
            start = len(line.runs)
            own = self.styles.settings(element.get("style-name", ""))
            self._read_inline(element, settings | own, line)
            if element.tag == "a":
                self.links.append((element.get("href", ""), line_of(line.runs[start:])))

    def _embedded(self, element: Element) -> Element:
        if (formula := element.find("math")) is not None:
            return formula
        folder = resolve("content.xml", element.get("href", ""))
        return self._archive.xml(f"{folder}/content.xml")

    def _formula(self, frame: Element) -> str:
        found = frame.find("object")
        if found is None or (formula := self._embedded(found)).tag != "math":
            return ""
        etree.strip_elements(formula, "annotation")
        etree.cleanup_namespaces(formula)
        return html_to_text(etree.tostring(formula, method="html", encoding="unicode"))

    def _object(self, element: Element) -> Iterator[Block]:
        """Reads a formula that stands alone, or the title and values of a chart."""
        if (chart := self._embedded(element).find("body/chart/chart")) is not None:
            title = " ".join(chart.xpath("title//text() | subtitle//text()"))
            rows = chart.iterfind("table//table-row")
            is_dated = bool(chart.xpath(".//axis[@axis-type='date']"))
            yield flow.chart([_chart_row(row, is_dated=is_dated) for row in rows], title)
        elif (frame := element.getparent()) is not None:
            yield self._formula(frame)

    def _table(self, table: Element) -> list[Block]:
        grid: list[list[Cell]] = []
        merged: dict[tuple[int, int], Cell] = {}
        size = 0
        for row in table.xpath("table-row | */table-row | */*/table-row"):
            cells: list[Cell] = []
            for cell in row.iterchildren("table-cell", "covered-table-cell"):
                content = list(self.blocks(cell)) if cell.tag == "table-cell" else []
                down, across = (repeats(cell, f"{way}-spanned") for way in ("rows", "columns"))
                flow.check_size(size := size + down * across * repeats(cell, "columns-repeated"))
                for y in range(len(grid), len(grid) + down):
                    for x in range(len(cells), len(cells) + across):
                        merged.setdefault((y, x), content)
                for _ in range(repeats(cell, "columns-repeated")):
                    cells.append(merged.pop((len(grid), len(cells)), list(content)))
            flow.check_size(size := size + len(cells) * (repeats(row, "rows-repeated") - 1))
            grid += [cells] * repeats(row, "rows-repeated")
        stands_out = table.get("use-first-row-styles") == "true"
        header_rows = len(table.findall("table-header-rows/table-row"))
        return flow.table_blocks(grid, header_rows, expects_header=stands_out)


def _chart_row(row: Element, *, is_dated: bool) -> list[str]:
    """Reads a category, which may be a day's number, and its values. A missing one is "NaN"."""
    cells = [" ".join(cell.xpath("p//text()")) for cell in row]
    if is_dated and cells and cells[0].isdecimal():
        cells[0] = shown_number(float(cells[0]), "yyyy-mm-dd", False)
    return ["" if text.lower() == "nan" else text for text in cells]


def repeats(element: Element, name: str, most: int = _MOST_REPEATS) -> int:
    """Reads how many rows or columns an element stands for, such as by "rows-spanned"."""
    return min(max(1, integer(element.get(f"number-{name}"))), most)


def _is_hidden(element: Element) -> bool:
    return bool(element.get("is-hidden") == "true" or element.get("display") == "none")


def _run(text: str, settings: Settings) -> Run:
    if settings.get("display") == "none":
        return Run("")
    font = settings.get("font-name", "")
    shown = in_font(text, "Symbol" if re.fullmatch(r"Symbol\d", font) else font)
    height = height_of(settings.get("text-position", ""))
    return Run(shown, bool(settings.get("struck")), height, settings.get("font-weight") == "bold")
