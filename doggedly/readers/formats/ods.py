"""OpenDocument spreadsheets, in which each cell carries the text that it shows."""

import re
from collections.abc import Iterator

from lxml.etree import _Element as Element

from doggedly.core.evidence import Document
from doggedly.readers.archives import Archive, stated_type
from doggedly.readers.office.parts import integer
from doggedly.readers.office.properties import with_properties
from doggedly.readers.office.runs import Height, Run, line_of
from doggedly.readers.sheets.streaming import elements
from doggedly.readers.sheets.workbook import MOST_COLUMNS, Sheet, workbook_document
from doggedly.readers.source import Evidence, Format, Source
from doggedly.readers.tables.cells import NOT_CALCULATED

Settings = dict[str, str]

_VALUES = ("string-value", "date-value", "time-value", "boolean-value", "value")
_LINE_THROUGH = ("text-line-through-style", "text-line-through-type")
_MOST_ROWS = 1_048_576


def _recognises(source: Source) -> bool:
    return stated_type(source).startswith("application/vnd.oasis.opendocument.spreadsheet")


def _read(source: Source) -> Document:
    archive = Archive(source, "OpenDocument spreadsheet")
    return with_properties(workbook_document(_Workbook(archive).sheets()), archive, "")


class _Workbook:
    def __init__(self, archive: Archive) -> None:
        self._archive = archive
        self._styles: dict[str, Settings] = {}
        self._sheet = Sheet("")
        self._column_styles: list[str] = []
        self._row = 0
        for style in archive.xml("styles.xml").iter("{*}style"):
            self._add_style(style)

    def sheets(self) -> Iterator[Sheet]:
        names = ("style", "table-column", "table-row", "table")
        for element in elements(self._archive, "content.xml", *names):
            name, settings = _name(element), _settings(element)
            if name == "style":
                self._add_style(element)
            elif name == "table-column":
                self._add_columns(settings)
            elif name == "table-row":
                self._add_rows(element, settings)
            else:
                self._sheet.name = settings.get("name", "")
                # The cached copy of a sheet in another file is named by that file's address.
                is_copy = re.match(r"'.*'#", self._sheet.name)
                if self._style(settings).get("display") != "false" and not is_copy:
                    yield self._sheet
                self._sheet, self._column_styles, self._row = Sheet(""), [], 0

    def _add_style(self, style: Element) -> None:
        own = _settings(style)
        settings = dict(self._styles.get(own.get("parent-style-name", ""), {}))
        for properties in style:
            settings = _overridden(settings, _settings(properties))
        self._styles[own.get("name", "")] = settings

    def _style(self, settings: Settings, default: str = "") -> Settings:
        return self._styles.get(settings.get("style-name", default), {})

    def _add_columns(self, settings: Settings) -> None:
        start = len(self._column_styles)
        count = min(_count(settings, "columns-repeated"), MOST_COLUMNS - start)
        self._column_styles += [settings.get("default-cell-style-name", "")] * count
        if _is_hidden(settings):
            self._sheet.hide_columns(start, start + count)

    def _add_rows(self, row: Element, settings: Settings) -> None:
        end = min(self._row + _count(settings, "rows-repeated"), _MOST_ROWS)
        numbers, self._row = range(self._row, end), end
        column = 0
        for cell in row:
            own = _settings(cell)
            columns = range(column, min(column + _count(own, "columns-repeated"), MOST_COLUMNS))
            column = columns.stop
            if _name(cell) == "table-cell" and columns and numbers:
                default = "".join(self._column_styles[columns.start : columns.start + 1])
                style = self._style(own, settings.get("default-cell-style-name", default))
                self._add_cells(self._shown(cell, own, style), numbers, columns, own, style)
                for link in cell.iterfind("{*}p//{*}a"):
                    self._sheet.links[numbers[0], columns[0]] = _settings(link).get("href", "")
        if _is_hidden(settings) and numbers.start in self._sheet.rows:
            self._sheet.hidden_rows.update(numbers)

    def _add_cells(
        self, text: str, rows: range, columns: range, own: Settings, style: Settings
    ) -> None:
        is_bold = style.get("font-weight") in ("bold", "700")
        down, across = _count(own, "rows-spanned"), _count(own, "columns-spanned")
        for row in rows if text.strip() else ():
            for column in columns:
                self._sheet.put(row, column, text, is_bold=is_bold)
                if down > 1 or across > 1:
                    covered = range(row, row + down), range(column, column + across)
                    self._sheet.merged.append(covered)

    def _shown(self, cell: Element, own: Settings, style: Settings) -> str:
        paragraphs = [line_of(self._runs(each, style)) for each in cell.iterchildren("{*}p")]
        if not paragraphs:  # only a program other than a spreadsheet leaves them out
            value = next((own[name] for name in _VALUES if name in own), "")
            if value and own.get("value-type") == "percentage":
                value = _percentage(value)
            is_missing = not value and "formula" in own and "value-type" not in own
            return NOT_CALCULATED if is_missing else line_of([_run(value, style)])
        text = "\n".join(paragraphs)
        # A loss that is told only by its colour must not read as a gain.
        is_unsigned = re.search("[1-9]", text) and not re.search(r"[-−–(<▲△▼↓\[]", text)
        return f"-{text}" if is_unsigned and own.get("value", "").startswith("-") else text

    def _runs(self, element: Element, style: Settings) -> Iterator[Run]:
        yield _run(element.text or "", style)
        for child in element:
            if _name(child) in ("s", "tab", "line-break"):
                yield _run(" ", style)
            elif _name(child) != "annotation":
                yield from self._runs(child, _overridden(style, self._style(_settings(child))))
            yield _run(child.tail or "", style)


def _overridden(outer: Settings, inner: Settings) -> Settings:
    """Either setting for a line through the text overrides both."""
    kept = outer.keys() - (_LINE_THROUGH if inner.keys() & _LINE_THROUGH else ())
    return {name: outer[name] for name in kept} | inner


def _run(text: str, style: Settings) -> Run:
    position = style.get("text-position", "0")
    height: Height = ""
    if not position.startswith("0"):
        height = "lowered" if position.startswith(("sub", "-")) else "raised"
    line = {style[name] for name in _LINE_THROUGH if name in style}
    return Run(text, bool(line) and "none" not in line, height)


def _percentage(value: str) -> str:
    try:
        return f"{float(value) * 100:.12g}%"
    except ValueError:
        return value


def _name(element: Element) -> str:
    return str(element.tag).rpartition("}")[2]


def _settings(element: Element) -> Settings:
    return {name.rpartition("}")[2]: value for name, value in element.items()}


def _count(settings: Settings, what: str) -> int:
    return max(integer(settings.get(f"number-{what}"), 1), 1)


def _is_hidden(settings: Settings) -> bool:
    return settings.get("visibility", "visible") != "visible"


FORMAT = Format(Evidence.SIGNATURE, _recognises, _read)
