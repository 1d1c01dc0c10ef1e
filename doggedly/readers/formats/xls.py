"""Workbooks of Excel 2003 and earlier, as Excel shows them. xlrd parses them."""

import io
from collections.abc import Iterator
from typing import Any

import xlrd

from doggedly.core.errors import DoggedlyError
from doggedly.core.evidence import Document
from doggedly.readers.office.runs import Height, Run, line_of
from doggedly.readers.sheets.values import built_in_format, shown_number, shown_text
from doggedly.readers.sheets.workbook import Sheet, workbook_document
from doggedly.readers.source import Evidence, Format, Source, unreadable

_COMPOUND_FILE = b"\xd0\xcf\x11\xe0"
# A stream's entry in the file's directory: its name, padded, and the length of that name.
_ENTRIES = [
    name.encode("utf-16-le").ljust(64, b"\0") + bytes([2 * len(name) + 2, 0, 2])
    for name in ("Workbook", "WORKBOOK", "Book", "BOOK")
]
_HEIGHTS: dict[int, Height] = {1: "raised", 2: "lowered"}
_DAMAGED = "It is a damaged or incomplete Excel workbook."


def _recognises(source: Source) -> bool:
    """A Word file or a message that holds a workbook is refused before this is asked."""
    if not source.data.startswith(_COMPOUND_FILE):
        return False
    return source.suffix == ".xls" or any(entry in source.data for entry in _ENTRIES)


def _read(source: Source) -> Document:
    try:
        book = xlrd.open_workbook(
            file_contents=source.data,
            formatting_info=True,
            on_demand=True,
            ragged_rows=True,
            logfile=io.StringIO(),
        )
        return workbook_document(_sheets(book))
    except (DoggedlyError, MemoryError):
        raise
    except Exception as error:  # noqa: BLE001 - it raises anything on a malformed file
        if "encrypted" in str(error):
            raise unreadable("It is an encrypted Excel workbook, which needs a password.") from None
        raise unreadable(_DAMAGED) from None


def _sheets(book: Any) -> Iterator[Sheet]:
    for index in range(book.nsheets):
        parsed = book.sheet_by_index(index)
        if not parsed.visibility:
            yield _sheet(book, parsed)
        book.unload_sheet(index)


def _sheet(book: Any, parsed: Any) -> Sheet:
    sheet = Sheet(parsed.name)
    for row in range(parsed.nrows):
        for column, kind in enumerate(parsed.row_types(row)):
            if kind not in (xlrd.XL_CELL_EMPTY, xlrd.XL_CELL_BLANK):
                cell = parsed.cell(row, column)
                style = book.xf_list[cell.xf_index]
                changes = parsed.rich_text_runlist_map.get((row, column), [])
                text = _in_fonts(book, _shown(book, cell), [(0, style.font_index), *changes])
                sheet.put(row, column, text, is_bold=book.font_list[style.font_index].weight > 500)
    sheet.hidden_rows = {row for row, info in parsed.rowinfo_map.items() if info.hidden}
    for column, info in parsed.colinfo_map.items():
        if info.hidden or not info.width:
            sheet.hide_columns(column, column + 1)
    for link in parsed.hyperlink_list:
        if link.type == "url":
            sheet.links[link.frowx, link.fcolx] = link.url_or_path
    sheet.merged = [(range(*each[:2]), range(*each[2:])) for each in parsed.merged_cells]
    return sheet


def _shown(book: Any, cell: Any) -> str:
    key = book.xf_list[cell.xf_index].format_key
    code = book.format_map[key].format_str if key in book.format_map else None
    if not code or key in (14, 22):  # the two dates that follow the reader's locale
        code = built_in_format(key)
    if cell.ctype == xlrd.XL_CELL_TEXT:
        return shown_text(cell.value, code)
    if cell.ctype == xlrd.XL_CELL_BOOLEAN:
        return "TRUE" if cell.value else "FALSE"
    if cell.ctype == xlrd.XL_CELL_ERROR:
        return str(xlrd.error_text_from_code.get(cell.value, "#N/A"))
    return shown_number(float(cell.value), code, bool(book.datemode))


def _in_fonts(book: Any, text: str, changes: list[tuple[int, int]]) -> str:
    """Marks what is struck or raised. `changes` has each offset at which another font starts."""
    if len(changes) == 1:
        is_struck = book.font_list[changes[0][1]].struck_out
        return line_of([Run(text, struck=True)]) if is_struck else text
    ends = [start for start, _ in changes[1:]] + [len(text)]
    fonts = (book.font_list[index] for _, index in changes)
    return line_of(
        Run(text[start:end], bool(font.struck_out), _HEIGHTS.get(font.escapement, ""))
        for (start, _), end, font in zip(changes, ends, fonts, strict=True)
    )


FORMAT = Format(Evidence.SIGNATURE, _recognises, _read)
