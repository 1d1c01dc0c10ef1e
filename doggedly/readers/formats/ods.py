"""OpenDocument spreadsheets, in which each cell carries the text that it shows."""

import re
from collections.abc import Iterator
from contextlib import suppress
from copy import deepcopy

from lxml.etree import _Element as Element

from doggedly.core.evidence import Document
from doggedly.readers.archives import Archive, stated_type
from doggedly.readers.office.odf import Reader, repeats
from doggedly.readers.office.odf_styles import Settings
from doggedly.readers.office.properties import with_properties
from doggedly.readers.sheets.workbook import MOST_COLUMNS, Sheet, workbook_document
from doggedly.readers.source import Evidence, Format, Source
from doggedly.readers.tables.cells import NOT_CALCULATED

_VALUES = ("string-value", "date-value", "time-value", "boolean-value", "value")
_MOST_ROWS = 1_048_576


def _recognises(source: Source) -> bool:
    return stated_type(source).startswith("application/vnd.oasis.opendocument.spreadsheet")


def _read(source: Source) -> Document:
    archive = Archive(source, "OpenDocument spreadsheet")
    return with_properties(workbook_document(_Workbook(archive).sheets()), archive, "")


class _Workbook:
    def __init__(self, archive: Archive) -> None:
        self._archive = archive
        self._reader = Reader(archive)
        self._sheet = _new_sheet()
        self._column_styles: list[str] = []
        self._row = 0

    def sheets(self) -> Iterator[Sheet]:
        tags = ("style", "table-column", "table-row", "table")
        for element in self._archive.elements("content.xml", *tags):
            if element.tag == "style":
                self._reader.styles.add(deepcopy(element))
            elif element.tag == "table-column":
                self._add_columns(element)
            elif element.tag == "table-row":
                self._add_rows(element)
            else:
                self._sheet.name = element.get("name", "")
                # The cached copy of a sheet in another file is named by that file's address.
                is_copy = re.match(r"'.*'#", self._sheet.name)
                if self._style(element).get("display") != "false" and not is_copy:
                    yield self._sheet
                self._sheet, self._column_styles, self._row = _new_sheet(), [], 0

    def _style(self, element: Element, default: str = "") -> Settings:
        return self._reader.styles.settings(element.get("style-name", default))

    def _add_columns(self, column: Element) -> None:
        start = len(self._column_styles)
        count = repeats(column, "columns-repeated", MOST_COLUMNS - start)
        self._column_styles += [column.get("default-cell-style-name", "")] * count
        if column.get("visibility", "visible") != "visible":
            self._sheet.hide_columns(start, start + count)

    def _add_rows(self, row: Element) -> None:
        rows = range(self._row, self._row + repeats(row, "rows-repeated", _MOST_ROWS - self._row))
        self._row, start = rows.stop, 0
        for cell in row:
            columns = range(start, start + repeats(cell, "columns-repeated", MOST_COLUMNS - start))
            if cell.tag == "table-cell" and columns and rows:
                default = "".join(self._column_styles[start : start + 1])
                style = self._style(cell, row.get("default-cell-style-name", default))
                self._add_cells(cell, style, rows, columns)
            start = columns.stop
        if row.get("visibility", "visible") != "visible" and rows.start in self._sheet.rows:
            self._sheet.hidden_rows.update(rows)

    def _add_cells(self, cell: Element, style: Settings, rows: range, columns: range) -> None:
        text, is_bold = self._shown(cell, style), style.get("font-weight") in ("bold", "700")
        down, across = (repeats(cell, f"{way}-spanned", _MOST_ROWS) for way in ("rows", "columns"))
        while self._reader.links:
            self._sheet.links[rows[0], columns[0]] = self._reader.links.pop()[0]
        for row in rows if text.strip() else ():
            for column in columns:
                self._sheet.put(row, column, text, is_bold=is_bold)
                if down > 1 or across > 1:
                    covered = range(row, row + down), range(column, column + across)
                    self._sheet.merged.append(covered)

    def _shown(self, cell: Element, style: Settings) -> str:
        paragraphs = cell.findall("p")
        # A number format may hide a value. Without one, a blank is the writer's omission.
        is_blank = not any(each.text or len(each) for each in paragraphs)
        if not paragraphs or (is_blank and "data-style-name" not in style):
            paragraphs = [_value_as_paragraph(cell)]
        text = "\n".join(self._reader.text(each, style) for each in paragraphs)
        # A loss that is told only by its colour must not read as a gain.
        is_negative = cell.get("value", "").startswith("-") and re.search("[1-9]", text)
        return f"-{text}" if is_negative and not re.search(r"[-−–(<▲△▼↓\[]", text) else text


def _new_sheet() -> Sheet:
    # Covered cells are not read, so text under a merge means that its span is stated too wide.
    return Sheet("", merges_hide=False)


def _value_as_paragraph(cell: Element) -> Element:
    """Writes a cell whose text was left out, as only a program other than a spreadsheet does."""
    paragraph = cell.makeelement("p")
    paragraph.text = next(filter(None, map(cell.get, _VALUES)), "")
    if cell.get("value-type") == "percentage":
        with suppress(ValueError):
            paragraph.text = f"{float(paragraph.text) * 100:.12g}%"
    elif not paragraph.text and cell.get("formula") and not cell.get("value-type"):
        paragraph.text = NOT_CALCULATED
    return paragraph


FORMAT = Format(Evidence.SIGNATURE, _recognises, _read)
