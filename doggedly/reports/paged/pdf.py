"""Lays a report out on A4 pages."""

from dataclasses import replace

from fpdf import FPDF

from doggedly.core.report import Report
from doggedly.reports.languages import language_of
from doggedly.reports.outline import outline
from doggedly.reports.paged.styled_text import (
    RULE,
    SHADE,
    Cells,
    Kind,
    StyledLine,
    StyledText,
    flow,
    is_right_to_left,
)
from doggedly.reports.paged.typesetting import Typesetter
from doggedly.reports.printable import one_line

# Lengths are in points.
_MARGIN, _INDENT, _PADDING, _LEADING, _GAP, _TABLE_SIZE = 60, 18, 5, 1.45, 5, 9
_SIZES: dict[Kind, float] = {
    "title": 17,
    "heading": 12.5,
    "body": 10,
    "small": 8.5,
    "code": 9.5,
    "notice": 9,
}


def write(report: Report) -> bytes:
    pdf, language = FPDF(unit="pt", format="A4"), language_of(report.question)
    pdf.set_title(one_line(report.question))
    pdf.set_creator("Doggedly")
    pdf.set_creation_date(report.created_at)
    pdf.set_lang(language)
    pieces = list(map(_styled, flow(outline(report))))
    runs = [run for piece in pieces for run in _runs_in(piece)]
    pages = _Pages(pdf, Typesetter(pdf, runs, language))
    for piece in pieces:
        if isinstance(piece, StyledLine):
            pages.paragraph(piece)
        else:
            pages.table(piece)
    return bytes(pdf.output())


class _Pages:
    def __init__(self, pdf: FPDF, typesetter: Typesetter) -> None:
        self._pdf, self._type = pdf, typesetter
        self._right, self._bottom = pdf.w - _MARGIN, pdf.h - _MARGIN
        pdf.set_auto_page_break(False)
        pdf.alias_nb_pages("")  # or "{nb}" in a quote would become the number of pages
        pdf.c_margin = 0
        pdf.set_draw_color(f"#{RULE}")
        pdf.set_fill_color(f"#{SHADE}")
        self._turn()

    def paragraph(self, line: StyledLine) -> None:
        pdf, size = self._pdf, _SIZES[line.kind]
        height, left = size * _LEADING, _MARGIN + line.depth * _INDENT
        shaded = line.kind in ("code", "notice")
        inset = 2 * _PADDING if shaded or line.quoted else 0
        width = self._right - left - (2 * inset if shaded else inset)
        self._y += 2 * _GAP if line.kind == "heading" else 0
        # A heading is never the last thing on its page.
        self._make_room(height * (4.5 if line.kind == "heading" else 1))
        self._mark(line, left, height)
        padding = [None] if shaded else []
        for words in [*padding, *self._type.lines(line.runs, size, width), *padding]:
            step = _PADDING if words is None else height
            self._make_room(step)
            if shaded:
                pdf.rect(left, self._y, self._right - left, step + 0.5, style="F")
            if line.quoted:
                self._rule((left + 1, self._y), (left + 1, self._y + step), 2)
            if words:
                at, backwards = (left + inset, self._y), _backwards(line.runs)
                self._type.draw(words, at, (width, height), size, backwards=backwards)
            self._y += step
        if line.kind == "heading":
            self._rule((left, self._y + 1), (self._right, self._y + 1))
        self._y += _GAP + (3 if line.kind in ("title", "heading") else 0)

    def table(self, cells: Cells) -> None:
        left, height = _MARGIN + cells.depth * _INDENT, _TABLE_SIZE * _LEADING
        widths = [share * (self._right - left) for share in cells.shares()]
        for index, row in enumerate(cells.rows):
            wrapped = self._wrapped(row, widths)
            needed = max(map(len, wrapped)) * height + 2 * _PADDING
            turned = self._make_room(min(needed + (0 if index else 2 * height), self._bottom / 2))
            if turned and index:
                self._row(self._wrapped(cells.rows[0], widths), left, widths, shaded=True)
            self._row(wrapped, left, widths, shaded=not index)
        self._y += 2 * _GAP

    def _wrapped(
        self, row: list[list[StyledText]], widths: list[float]
    ) -> list[list[list[StyledText]]]:
        pairs = zip(row, widths, strict=True)
        return [self._type.lines(cell, _TABLE_SIZE, width - 2 * _PADDING) for cell, width in pairs]

    def _row(
        self, cells: list[list[list[StyledText]]], left: float, widths: list[float], *, shaded: bool
    ) -> None:
        height, count = _TABLE_SIZE * _LEADING, max(map(len, cells))
        if shaded:
            self._pdf.rect(left, self._y, sum(widths), count * height + 2 * _PADDING, style="F")
        self._y += _PADDING
        for number in range(count):
            self._make_room(height)
            for column, lines in enumerate(cells):
                if number < len(lines):
                    at = (left + sum(widths[:column]) + _PADDING, self._y)
                    box, backwards = (widths[column] - 2 * _PADDING, height), _backwards(lines[0])
                    self._type.draw(lines[number], at, box, _TABLE_SIZE, backwards=backwards)
            self._y += height
        self._y += _PADDING
        self._rule((left, self._y), (self._right, self._y))

    def _mark(self, line: StyledLine, left: float, height: float) -> None:
        """Bullets and numbers, and what a reader can jump to."""
        self._pdf.set_xy(left, self._y)
        if line.kind == "heading":
            self._pdf.start_section("".join(run.text for run in line.runs))
        if isinstance(line.marker, int):
            self._pdf.add_link(y=self._y, name=f"source-{line.marker}")
        if line.marker:
            text = f"{line.marker}." if isinstance(line.marker, int) else line.marker
            self._label(
                StyledText(text), left - _INDENT + (6 if text == "•" else 0), self._y, height
            )

    def _label(self, run: StyledText, x: float, y: float, height: float) -> None:
        (words,) = self._type.lines([run], _SIZES["body"], _MARGIN)
        self._type.draw(words, (x, y), (_MARGIN, height), _SIZES["body"], backwards=False)

    def _rule(
        self, start: tuple[float, float], end: tuple[float, float], weight: float = 0.6
    ) -> None:
        self._pdf.set_line_width(weight)
        self._pdf.line(*start, *end)

    def _make_room(self, height: float) -> bool:
        if full := self._y + height > self._bottom:
            self._turn()
        return full

    def _turn(self) -> None:
        self._pdf.add_page()
        self._label(
            StyledText(str(self._pdf.page), "quiet"), self._pdf.w / 2, self._bottom + 20, 12
        )
        self._y: float = _MARGIN


def _styled(piece: StyledLine | Cells) -> StyledLine | Cells:
    def strong(runs: list[StyledText]) -> list[StyledText]:
        return [run._replace(style="strong") for run in runs]

    if isinstance(piece, Cells):
        header, *body = piece.rows
        rows = [list(map(strong, header)), *([strong(row[0]), *row[1:]] for row in body)]
        return replace(piece, rows=rows)
    if piece.kind == "small":
        return replace(piece, runs=[run._replace(style="quiet") for run in piece.runs])
    return replace(piece, runs=strong(piece.runs)) if piece.kind in ("title", "heading") else piece


def _runs_in(piece: StyledLine | Cells) -> list[StyledText]:
    if isinstance(piece, StyledLine):
        return piece.runs
    return [run for row in piece.rows for cell in row for run in cell]


def _backwards(runs: list[StyledText]) -> bool:
    return is_right_to_left("".join(run.text for run in runs))
