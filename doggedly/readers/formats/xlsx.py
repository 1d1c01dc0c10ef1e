"""Excel workbooks, as Excel shows them. Sheets are streamed, so only filled cells cost memory."""

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from lxml.etree import _Element as Element

from doggedly.core.evidence import Document
from doggedly.readers.archives import Archive, member_names
from doggedly.readers.office.parts import YES, Part, attribute, integer, is_on
from doggedly.readers.office.properties import with_properties
from doggedly.readers.office.runs import Run, height_of, line_of, shape_runs
from doggedly.readers.sheets.values import built_in_format, shown_number, shown_text
from doggedly.readers.sheets.workbook import Sheet, workbook_document
from doggedly.readers.source import Evidence, Format, Source, unreadable
from doggedly.readers.tables.cells import NOT_CALCULATED

_ADDRESS = re.compile(r"\$?([A-Z]{1,3})\$?([0-9]{1,7})")
_ESCAPE = re.compile("_x([0-9A-Fa-f]{4})_")


class _Style(NamedTuple):
    code: str = "General"
    is_bold: bool = False
    is_struck: bool = False


def _recognises(source: Source) -> bool:
    return any(name.startswith("xl/") or name == "workbook.xml" for name in member_names(source))


def _read(source: Source) -> Document:
    archive = Archive(source, "Excel workbook")
    name = Part(archive, "").related("officeDocument") or "xl/workbook.xml"
    if name.endswith(".bin"):
        raise unreadable("It is a binary Excel workbook (.xlsb). Save it as .xlsx.")
    try:
        document = workbook_document(_Workbook(Part(archive, name, required=True)).sheets())
    except (ValueError, IndexError):
        raise archive.damaged() from None
    return with_properties(document, archive, "")


class _Workbook:
    def __init__(self, main: Part) -> None:
        self._main = main
        self._archive = main.archive
        self._from_1904 = attribute(main.root, "workbookPr", "date1904") in YES
        # Programs that cannot calculate save 0 for each formula, and ask Excel to do it.
        self._is_uncalculated = attribute(main.root, "calcPr", "fullCalcOnLoad") in YES
        self._styles = _styles(self._archive.xml(main.related("styles")))
        shared = main.related("sharedStrings")
        items = self._archive.elements(shared, "si") if shared in self._archive else ()
        self._strings = [_runs(item) for item in items]

    def sheets(self) -> Iterator[Sheet]:
        for listed in self._main.root.iterfind("sheets/sheet"):
            if listed.get("state", "visible") == "visible" and listed.get("r_id"):
                yield self._sheet(listed.get("name", ""), self._main.follow(listed.get("r_id")))

    def _sheet(self, name: str, part: Part) -> Sheet:
        sheet = Sheet(name)
        number = -1
        tags = ("row", "col", "mergeCell", "hyperlink", "drawing", "tablePart")
        for element in self._archive.elements(part.name, *tags):
            size = element.get("ht", element.get("width"))
            is_hidden = element.get("hidden") in YES or size == "0"
            rows, columns = _area(element.get("ref", ""))
            if element.tag == "row":
                number = integer(element.get("r"), number + 2) - 1
                self._read_row(element, number, sheet)
                if is_hidden:
                    sheet.hidden_rows.add(number)
            elif element.tag == "col" and is_hidden:
                sheet.hide_columns(integer(element.get("min")) - 1, integer(element.get("max")))
            elif element.tag == "mergeCell":
                sheet.merged.append((rows, columns))
            elif element.tag == "hyperlink":
                sheet.links[rows.start, columns.start] = part.target(element.get("r_id"))
            elif element.tag == "drawing":
                sheet.text_boxes += _text_boxes(part.follow(element.get("r_id")).root)
            elif element.tag == "tablePart":
                table = part.follow(element.get("r_id")).root
                if table.get("headerRowCount") != "0":  # its style sets the header in bold
                    sheet.plain_rows.discard(_area(table.get("ref", ""))[0].start)
        return sheet

    def _read_row(self, row: Element, number: int, sheet: Sheet) -> None:
        column = -1
        for cell in row:
            address = _ADDRESS.fullmatch(cell.get("r", ""))
            column = _column(address[1]) if address else column + 1
            if len(cell):
                style = self._styles.get(cell.get("s", "0"), _Style())
                sheet.put(number, column, self._shown(cell, style), is_bold=style.is_bold)

    def _shown(self, cell: Element, style: _Style) -> str:
        parts = {child.tag: child for child in cell}
        kind = cell.get("t", "n")
        value = (parts["v"].text or "") if "v" in parts else ""
        if "is" in parts or (kind == "s" and value):
            runs = _runs(parts["is"]) if "is" in parts else self._strings[int(value)]
            return shown_text(_line(runs, style.is_struck), style.code)
        is_missing = not value and (kind != "str" or "v" not in parts)
        if "f" in parts and (is_missing or (self._is_uncalculated and value == "0")):
            return NOT_CALCULATED
        if kind == "b":
            value = "TRUE" if value in YES else "FALSE"
        elif kind == "d":
            value = re.sub(r"T00:00:00[.0Z]*$", "", value).replace("T", " ")
        elif kind == "n" and value:
            value = shown_number(float(value), style.code, self._from_1904)
        else:
            value = shown_text(_unescaped(value), style.code)
        return _line(value, style.is_struck)


def _styles(root: Element) -> dict[str, _Style]:
    codes = {each.get("numFmtId"): each.get("formatCode") for each in root.iterfind("numFmts/*")}
    fonts = dict(enumerate(root.iterfind("fonts/font")))
    styles = {}
    for number, style in enumerate(root.iterfind("cellXfs/xf")):
        code = codes.get(style.get("numFmtId")) or built_in_format(integer(style.get("numFmtId")))
        font = fonts.get(integer(style.get("fontId")), style)
        styles[str(number)] = _Style(code, is_on(font.find("b")), is_on(font.find("strike")))
    return styles


def _runs(item: Element) -> str | list[tuple[Run, bool]]:
    """Reads plain text, or runs, each with whether it has a font of its own."""
    if len(item) == 1 and item[0].tag == "t":
        return _unescaped(item[0].text or "")
    runs = [(Run(_unescaped(item.findtext("t") or "")), False)]
    for run in item.iterfind("r"):
        height = height_of(attribute(run, "rPr/vertAlign"))
        text, is_struck = _unescaped(run.findtext("t") or ""), is_on(run.find("*/strike"))
        runs.append((Run(text, is_struck, height), run.find("rPr") is not None))
    return runs


def _line(runs: str | list[tuple[Run, bool]], is_struck: bool) -> str:
    if isinstance(runs, str):
        return line_of([Run(runs, is_struck)]) if is_struck else runs
    return line_of(run if has_font else run._replace(struck=is_struck) for run, has_font in runs)


def _unescaped(text: str) -> str:
    return _ESCAPE.sub(lambda found: chr(int(found[1], 16)), text)


def _area(reference: str) -> tuple[range, range]:
    """Gives the rows and columns of a reference such as "B2:D9"."""
    if not (corners := _ADDRESS.findall(reference)):
        return range(0), range(0)
    (left, top), (right, bottom) = corners[0], corners[-1]
    return range(int(top) - 1, int(bottom)), range(_column(left), _column(right) + 1)


@cache
def _column(letters: str) -> int:
    return sum((ord(letter) - 64) * 26**at for at, letter in enumerate(reversed(letters))) - 1


def _text_boxes(drawing: Element) -> Iterator[str]:
    for shape in drawing.iter("sp"):
        if shape.getparent().tag != "Fallback" and attribute(shape, "*/cNvPr", "hidden") not in YES:
            yield from (line_of(shape_runs(each)) for each in shape.iterfind("txBody/p"))


FORMAT = Format(Evidence.SIGNATURE, _recognises, _read)
