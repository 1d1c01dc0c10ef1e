"""A Word document with real styles, tables and links. The reader's program finds the fonts."""

import io
import re
from itertools import groupby

import docx
from docx.document import Document
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.opc.constants import RELATIONSHIP_TYPE
from docx.oxml import OxmlElement
from docx.oxml.ns import qn
from docx.oxml.xmlchemy import BaseOxmlElement
from docx.shared import Emu, Mm, Pt, RGBColor
from docx.text.paragraph import Paragraph

from doggedly.core.report import Report
from doggedly.reports.languages import language_of
from doggedly.reports.outline import outline
from doggedly.reports.paged.styled_text import (
    ACCENT,
    INK,
    MUTED,
    RULE,
    SHADE,
    Cells,
    Kind,
    StyledLine,
    StyledText,
    flow,
    is_right_to_left,
)
from doggedly.reports.printable import one_line

_WIDTH_MM, _MARGIN_MM, _INDENT_PT = 210, 22, 18
_NOT_IN_XML = re.compile("[\ufffe\uffff]")
_RIGHT_TO_LEFT = re.compile("([\u0590-\u08ff]+(?: +[\u0590-\u08ff]+)*)")
_STYLES: dict[Kind, str] = {
    "title": "Title",
    "heading": "Heading 1",
    "body": "Normal",
    "small": "Small",
    "code": "Code",
    "notice": "Notice",
}
# The size, and the space before and after, in points.
_METRICS = {
    "Normal": (10.5, 0, 6), "Title": (19, 0, 10), "Heading 1": (13, 16, 5), "Small": (8.5, 6, 0),
    "Code": (9, 2, 8), "Notice": (9.5, 4, 6), "Quote": (10, 0, 5), "Cell": (9.5, 3, 3),
}  # fmt: skip


def write(report: Report) -> bytes:
    document = docx.Document()
    _set_up(document, report)
    for piece in flow(outline(report)):
        if isinstance(piece, StyledLine):
            _paragraph(document, piece)
        else:
            _table(document, piece)
    document.save(file := io.BytesIO())
    return file.getvalue()


def _set_up(document: Document, report: Report) -> None:
    language = language_of(report.question)
    about, page = document.core_properties, document.sections[0]
    about.title = _NOT_IN_XML.sub("", one_line(report.question))[:255]
    about.author, about.comments, about.language = "Doggedly", "", language
    about.created = about.modified = report.created_at
    page.page_width, page.page_height = Mm(_WIDTH_MM), Mm(297)
    page.left_margin = page.right_margin = page.top_margin = page.bottom_margin = Mm(_MARGIN_MM)
    footer = page.footer.paragraphs[0]
    footer.alignment = WD_ALIGN_PARAGRAPH.CENTER
    footer._p.append(_element("fldSimple", instr="PAGE"))
    for name, (size, before, after) in _METRICS.items():
        if name in document.styles and name != "Normal":
            document.styles[name].delete()
        if name != "Normal":
            ours = name in ("Small", "Code", "Notice", "Cell")
            added = document.styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH, builtin=not ours)
            added.base_style = document.styles["Normal"]
        style = document.styles[name]
        _decorate(style.element.get_or_add_pPr(), name)
        style.font.name = "Courier New" if name == "Code" else "Arial"
        style.font.size, style.font.bold = Pt(size), name in ("Title", "Heading 1")
        style.font.color.rgb = RGBColor.from_string(MUTED if name == "Small" else INK)
        layout = style.paragraph_format
        layout.space_before, layout.space_after, layout.line_spacing = Pt(before), Pt(after), 1.15
        layout.keep_with_next = name == "Heading 1"
    east_asian, font = ("ja-JP", "Yu Gothic") if language == "ja" else ("zh-CN", "Microsoft YaHei")
    # Given as the language of Latin text, these would let a line break inside a number.
    latin = "en" if language in ("ja", "zh") else language
    normal = document.styles["Normal"].element.get_or_add_rPr()
    normal.get_or_add_rFonts().set(qn("w:eastAsia"), font)
    normal.append(_element("lang", val=latin, eastAsia=east_asian))


def _decorate(properties: BaseOxmlElement, style: str) -> None:
    if style in ("Quote", "Heading 1"):
        side, weight = ("left", "18") if style == "Quote" else ("bottom", "4")
        properties.append(border := _element("pBdr"))
        border.append(_element(side, val="single", sz=weight, space="4", color=RULE))
    if style in ("Code", "Notice"):
        properties.append(_element("shd", val="clear", fill=SHADE))
    if style == "Heading 1":
        properties.append(_element("outlineLvl", val="0"))


def _paragraph(document: Document, line: StyledLine) -> None:
    style = "Quote" if line.quoted and line.kind == "body" else _STYLES[line.kind]
    paragraph = document.add_paragraph(
        style="List Bullet" if line.marker == "•" and style == "Normal" else style
    )
    number = [StyledText(f"{line.marker}.\t")] if isinstance(line.marker, int) else []
    _write(paragraph, [*number, *line.runs])
    layout = paragraph.paragraph_format
    layout.left_indent = Pt(line.depth * _INDENT_PT + (8 if line.quoted else 0))
    if line.marker and style == "Normal":
        layout.first_line_indent = Pt(-_INDENT_PT)
    if isinstance(line.marker, int):
        mark = str(line.marker)
        paragraph._p.append(_element("bookmarkStart", id=mark, name=f"source_{mark}"))
        paragraph._p.append(_element("bookmarkEnd", id=mark))


def _table(document: Document, cells: Cells) -> None:
    shares = cells.shares()
    table = document.add_table(len(cells.rows), len(shares))
    table.autofit = False
    indent = Pt(cells.depth * _INDENT_PT + 5)
    layout = table._tbl.tblPr.get_or_add_tblLayout()
    layout.addprevious(_element("tblInd", w=str(indent.twips), type="dxa"))
    widths = [
        Emu(int(share * (Mm(_WIDTH_MM - 2 * _MARGIN_MM) - indent + Pt(5)))) for share in shares
    ]
    for column, width in zip(table.columns, widths, strict=True):
        column.width = width
    for index, (row, contents) in enumerate(zip(table.rows, cells.rows, strict=True)):
        row._tr.get_or_add_trPr().append(_element("cantSplit" if index else "tblHeader"))
        for place, (cell, runs) in enumerate(zip(row.cells, contents, strict=True)):
            cell.width = widths[place]
            cell._tc.get_or_add_tcPr().append(borders := _element("tcBorders"))
            borders.append(_element("bottom", val="single", sz="4", color=RULE))
            if not index:
                cell._tc.get_or_add_tcPr().append(_element("shd", val="clear", fill=SHADE))
            cell.paragraphs[0].style = "Cell"
            bold = [run._replace(style="strong") for run in runs]
            _write(cell.paragraphs[0], runs if index and place else bold)
    # Word would join this table to one that follows it.
    document.add_paragraph(style="Cell").paragraph_format.line_spacing = Pt(2)


def _write(paragraph: Paragraph, runs: list[StyledText]) -> None:
    if is_right_to_left("".join(run.text for run in runs)):
        paragraph._p.get_or_add_pPr().append(_element("bidi"))
    for link, linked in groupby(runs, lambda run: run.link):
        holder = _link(paragraph, link) if link else paragraph._p
        for run in linked:
            for text in filter(None, _RIGHT_TO_LEFT.split(_NOT_IN_XML.sub("", run.text))):
                written = paragraph.add_run(text)
                written.bold = run.style == "strong" or None
                written.font.rtl = is_right_to_left(text) or None
                if run.style == "code":
                    written.font.name = "Courier New"
                if run.style == "quiet":
                    written.font.size = Pt(9)
                if link or run.style == "quiet":
                    written.font.color.rgb = RGBColor.from_string(ACCENT if link else MUTED)
                holder.append(written._r)


def _link(paragraph: Paragraph, target: str | int) -> BaseOxmlElement:
    if isinstance(target, int):
        link = _element("hyperlink", anchor=f"source_{target}")
    else:
        link = _element("hyperlink")
        relation = paragraph.part.relate_to(target, RELATIONSHIP_TYPE.HYPERLINK, is_external=True)
        link.set(qn("r:id"), relation)
    paragraph._p.append(link)
    return link


def _element(tag: str, **attributes: str) -> BaseOxmlElement:
    return OxmlElement(f"w:{tag}", {qn(f"w:{name}"): value for name, value in attributes.items()})
